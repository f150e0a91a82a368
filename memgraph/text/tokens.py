"""How names and text are folded for comparison and cut into words."""

import re
import unicodedata
import zlib
from bisect import bisect
from collections.abc import Iterable

STOP_WORDS = frozenset(
    "a about after all also am an and any are as at be been before being but by can could did do does for from "
    "had has have he her hers him his how i if in into is it its me my of on or our ours s she should so some "
    "than that the their them then there these they this those to us was we were what when where which while "
    "who whom why will with would you your".split()
)

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul. Slow to compile.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+"
)
_ASCII_WORDS_ONLY = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_SYMBOL_SUFFIX = re.compile(r"(?<=[a-z])(\+\+|#)(?![a-z0-9])")
_RING_POINTS = range(0, 2**32, 2**32 // 6 + 1)


def fold(text: str) -> str:
    """Equal for names that differ only in letter case, spacing or Unicode form. Ids depend on it."""
    if text.isascii():
        return " ".join(text.lower().split())
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).split())


def fold_key(name: str) -> str:
    """Equal for `learned_from`, `learnedFrom` and `Learned from`."""
    return re.sub(r"[\s_-]+", "", fold(name))


def words(text: str) -> list[str]:
    """Lower-case words in any script. Unspaced scripts give overlapping pairs; C++ and F# stay distinct."""
    text = text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()
    if "+" in text or "#" in text:
        text = _SYMBOL_SUFFIX.sub(lambda match: "sharp" if match[0] == "#" else "plusplus", text)
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS_ONLY).decode().split()
    text = re.sub(_UNSPACED, _pairs, text)
    return text.translate({ord(character): _separate(character) for character in set(text)}).split()


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(_UNSPACED, word))


def _pairs(run: re.Match[str]) -> str:
    # The last character stands alone, so a prefix query finds any single character.
    return " " + " ".join(run[0][start : start + 2] for start in range(len(run[0]))) + " "


def _separate(character: str) -> str:
    category = unicodedata.category(character)
    if category == "So":
        return f" {character} "
    return character if category[0] in "LNM" and character != "\ufe0f" else " "


def singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" else word


def content_words(all_words: Iterable[str]) -> set[str]:
    return {singular(word) if word[-1] == "s" else word for word in set(all_words) - STOP_WORDS}


def sketch(model: str, name: str, text: str) -> set[int]:
    """Keys that a node probably shares with any near copy of itself, so twins are found without a scan.

    The word hashes lie on a ring, and each text key sums the three that follow one of a few fixed points.
    """
    spelled = [word for word in words(name) if word not in ("a", "an", "the")]
    name_words = list(map(singular, spelled))
    numbers = " ".join(word for word in name_words if not word.isalpha())
    ends = (f"{' '.join(end)}#{numbers}" for end in (name_words[:2], name_words[-2:]))
    keys = list(_hashes(["".join(spelled), " ".join(sorted(name_words)) + "=", *ends]))
    hashes = set(_hashes(content_words(words(text))))
    if hashes:
        keys.append(sum(hashes))
    if ring := sorted(hashes.union(_hashes(name_words))):
        starts = [bisect(ring, point) for point in _RING_POINTS]
        ring *= 2
        keys += [sum(ring[start : start + min(3, len(ring) // 2)]) for start in starts]
    of_model = zlib.crc32(model.encode())
    return {(key ^ of_model) & 0xFFFFFFFF for key in keys}


def _hashes(texts: Iterable[str]) -> Iterable[int]:
    return map(zlib.crc32, map(str.encode, texts))
