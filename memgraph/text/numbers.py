"""English numbers that are written as words."""

import re

_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen
""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {word: value for value, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_VALUES |= {"twice": 2, "thrice": 3}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1_000, "million": 1_000_000, "billion": 1_000_000_000}

_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})[ -](?:{'|'.join(_SMALL[1:10])})|{'|'.join(_VALUES)})\b"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_NUMBER = rf"(?i)(?a:\b(?:(?:{_BELOW_100}|a)[ -])?{_SCALE}(?:[ -](?:{_SCALE}|(?:and )?{_BELOW_100})){{0,12}}"
_NUMBER += rf"|\b{_BELOW_100})"


def spelled_numbers(text: str) -> list[int]:
    """Such as "forty", "twenty-five", "a dozen" and "two hundred and fifty"."""
    return [_value(spelled) for spelled in re.findall(_NUMBER, text)]


def with_digits(text: str) -> str:
    return re.sub(_NUMBER, lambda spelled: str(_value(spelled[0])), text)


def _value(spelled: str) -> int:
    thousands = rest = 0
    for word in re.split("[ -]", spelled.lower()):
        if word not in _SCALES:
            rest += _VALUES.get(word, 0)
        elif _SCALES[word] < 1_000:
            rest = (rest or 1) * _SCALES[word]
        else:
            thousands, rest = thousands + (rest or 1) * _SCALES[word], 0
    return thousands + rest
