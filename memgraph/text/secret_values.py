"""Whether the value after a word such as `password` is a credential, or code, a name or a placeholder."""

import re

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PART = re.compile(r"[A-Za-z0-9]+")
_UNSPEAKABLE = re.compile(r"[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]{2}|[^aeiouyn][jqxz][^aeiouy]|[jqxz]{2}(?<!zz)")
_SHORT_WORDS = {"to", "of", "id", "by", "db", "str", "cfg", "ctx", "jwt", "http", "https", "next", "text"}
_HEX = re.compile(r"(?:0x)?[0-9a-fA-F]{16,}")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_NOT_A_VALUE = re.compile(
    r"""
      \$[A-Z_][A-Z0-9_]*(?:\W.*)? | \$[a-z_]+\d*(?:\W.*)? | [$%\#]?[{(].*[})]s? | \$?\{\{.* | <.*> | %\w+%  # a variable
    | \[redacted.* | .*(?:\.\.\.|…|\*\*\*|[xX]{4}).*                      # removed already
    | (?:~|\.\.?|/[a-z]+|[A-Z]:)[/\\].* | [\w+]+://.* | arn:.*            # where it is kept
    | [\w.+-]+@[\w-]+\.[a-z.]+ | \d{4}-\d\d-\d\d.* | v?\d+(?:\.\d+)+.*    # an address, a date, a version
    | 0x[0-9a-fA-F]{40} | (?:sha\d+|md5)[:-].* | pk_(?:live|test)_.*      # public by design
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"[*&!@]?[A-Za-z_][\w.:>?-]*(?:[(\[<{].*[)\]>}].*|[(\[<{][\w.]*)")
_CHOSEN = re.compile(r"[A-Za-z].*(?:\d\d|[!@#$%^&*])[!@#$%^&*?]*|.*[A-Za-z][@$!013457][a-z]+[@$!013457][a-z].*")
_ABOUT_PASSWORDS = re.compile(
    r"(?i)pass(?:word|wd)|secret|hash|^(?:sha|md|aes|rsa|hmac|pbkdf|argon|[bs]crypt|base|utf|u?int|n?(?:var)?char"
    r"|bytes|string|rfc|iso|nist)[\d_-]"
)


def is_generated(value: str) -> bool:
    """Made by a machine: hex digits, a UUID, or characters that spell nothing."""
    if len(value) < 8 or _NOT_A_VALUE.fullmatch(value):
        return False
    if is_hex(value):
        return True
    parts = _PART.findall(value)
    if re.search(r"[!@#$%^&*]", value[1:-1]) and not _CODE.fullmatch(value):
        parts = ["".join(parts)]  # here symbols are characters like any other, and do not separate words
    scrambled = sum(len(part) for part in parts if _is_scrambled(part))
    if _CODE.fullmatch(value):
        return scrambled >= max(12, len(value) // 2)
    return scrambled >= max(7, len(value) // 2) or _is_base64(value)


def is_hex(value: str) -> bool:
    return bool(_HEX.fullmatch(value) or _UUID.fullmatch(value)) and len(set(value)) > 5


def is_chosen_password(value: str, *, literal: bool) -> bool:
    """Made up by a person, such as a word and a year. A `literal` cannot be a variable's name, so less will do."""
    if len(value) < 6 or _NOT_A_VALUE.fullmatch(value) or _CODE.fullmatch(value) or not re.search("[A-Za-z]", value):
        return False
    if _ABOUT_PASSWORDS.search(value) and not (literal and re.search(r"\d\d|[!@#]", value)):
        return False
    if re.fullmatch(r"[A-Z0-9]+(?:_[A-Z0-9]+)+|\w+(?:(?:\.|::|->|/|\|)[\w:-]++)+!?", value):
        return False
    if literal:
        return bool(re.search(r"[\d!@#$%^&*]", value))
    is_name_or_ticket = re.fullmatch(r"[a-z0-9]+([-_][a-z0-9]+)+|[A-Z]+-\d+", value)
    return len(value) >= 8 and bool(_CHOSEN.fullmatch(value)) and not is_name_or_ticket


def _is_base64(value: str) -> bool:
    """Its own symbols can cut it into parts that are too short to judge, but its case still changes all the time."""
    changes = len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", value))
    is_mixed = value not in (value.lower(), value.upper())
    longest_mean_run = 5 if "+" in value else 3.5  # names and paths have no plus
    return is_mixed and bool(re.fullmatch(r"[\w+/-]{16,}=*", value)) and len(value) <= longest_mean_run * changes


def _is_scrambled(part: str) -> bool:
    """A name in code is mostly words, with a number or an acronym between them: OAuth2Token, ERC721Enumerable."""
    pieces = _PIECE.findall(part)
    if len(part) < 6 or part.isdigit():
        return False
    if len(pieces) <= 2:
        return len(part) >= 12 and len(_UNSPEAKABLE.findall(part.lower())) >= 2
    if re.fullmatch(r"[A-Z]{2,6}\d{1,5}[A-Za-z]{0,2}", part):  # a standard: ES256K, PBKDF2
        return False
    letters = [piece for piece in pieces if not piece.isdigit()]
    words = [piece for piece in letters if _is_word(piece)]
    acronyms = [piece for piece in letters if piece.isupper() and 2 <= len(piece) <= 6 and piece not in words]
    in_words = sum(map(len, words))
    strays = sum(map(len, letters)) - in_words - max(map(len, acronyms), default=0)
    numbers = len(pieces) - len(letters)
    has_long_word = any(len(word) >= 4 for word in words)
    return not has_long_word or numbers > 2 or 2 * strays > in_words or len(part) < 2.3 * len(pieces)


def _is_word(piece: str) -> bool:
    lowered = piece.lower()
    vowels = sum(map(lowered.count, "aeiouy"))
    shortest = 5 if piece.isupper() else 3
    is_speakable = 6 * vowels >= len(piece) and not _UNSPEAKABLE.search(lowered)
    return lowered in _SHORT_WORDS or (len(piece) >= shortest and is_speakable)
