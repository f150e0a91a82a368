"""How names and text are folded for comparison, cut into words and stemmed."""

import re
import unicodedata
from collections.abc import Iterable

from memgraph.text.language import BASE_FORMS
from memgraph.text.language import STOP_WORDS as STOP_WORDS
from memgraph.text.memo import memoised

# Scripts written without spaces. These patterns are slow to compile, so only text that is not ASCII uses them.
_SYLLABIC = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"  # kana, Han, Hangul
_ALPHABETIC = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
_UNSPACED = f"([{_SYLLABIC}]+)|[{_ALPHABETIC}]+"
# Marks that people leave out when they type Latin, Greek, Cyrillic, Hebrew, Arabic or Devanagari.
_OPTIONAL_MARKS = "[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u093c]"
# Letters that Unicode does not take apart.
_PLAIN_LETTERS = str.maketrans("łøđðħıŧɨىةیک", "loddhitiيهيك") | str.maketrans({"æ": "ae", "œ": "oe", "þ": "th"})
_INVISIBLE_IN_A_WORD = "\u00ad\u200d\u2060"  # soft hyphen and joiners
_ASCII_WORDS_ONLY = bytes(code if chr(code).isalnum() or chr(code) == "_" else ord(" ") for code in range(256))
_SYMBOL_SUFFIX = re.compile(r"(?<=[A-Za-z])(\+\+|#)(?![A-Za-z0-9])")
_PART_BOUNDARY = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=\D)(?=\d)|(?<=\d)(?=\D)")


def fold(text: str) -> str:
    """Equal for names that differ only in letter case, spacing or Unicode form. Ids depend on it."""
    if text.isascii():
        return " ".join(text.lower().split())
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).split())


def fold_key(name: str) -> str:
    """Equal for `learned_from`, `learnedFrom` and `Learned from`."""
    return re.sub(r"[\s_-]+", "", fold(name))


def tokens(text: str) -> list[str]:
    """Words and identifiers as they are written, in any script. C++ and F# stay distinct.

    Scripts without spaces give overlapping pairs or triples of characters.
    """
    return _spaced(text).split()


def _spaced(text: str) -> str:
    """With nothing but spaces between its tokens."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    if "+" in text or "#" in text:
        text = _SYMBOL_SUFFIX.sub(lambda match: "sharp" if match[0] == "#" else "plusplus", text)
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS_ONLY).decode()
    text = re.sub(_UNSPACED, _overlapping, text)
    return text.translate({ord(character): _separate(character) for character in set(text)})


def words(text: str) -> list[str]:
    """The tokens in lower case, cut at underscores too."""
    return _spaced(text).casefold().replace("_", " ").split()


def identifier_parts(token: str) -> list[str]:
    """`computeInvoice_total2` gives compute, invoice, total and 2."""
    if token.isascii():
        return [part.casefold() for part in _PART_BOUNDARY.split(token) if part]
    # The pattern knows only the cases of ASCII, so it reads a stand-in of the same shape.
    shape = "".join("A" if letter.isupper() else "a" if letter.islower() else letter for letter in token)
    edges = [0, *(edge for boundary in _PART_BOUNDARY.finditer(shape) for edge in boundary.span()), len(token)]
    return [token[start:end].casefold() for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(_UNSPACED, word))


def _overlapping(run: re.Match[str]) -> str:
    # The last characters stand alone, so a prefix query finds any single character.
    size = 2 if run[1] else 3
    return " " + " ".join(run[0][start : start + size] for start in range(len(run[0]))) + " "


def _separate(character: str) -> str:
    category = unicodedata.category(character)
    if character in _INVISIBLE_IN_A_WORD:
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category == "So":
        return f" {character} "
    return character if (category[0] in "LNM" or character == "_") and character != "\ufe0f" else " "


def unaccented(word: str) -> str:
    """A lower-case word as it is typed without its marks."""
    if word.isascii():
        return word
    bare = re.sub(_OPTIONAL_MARKS, "", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS) or word


@memoised
def stem(word: str) -> str:
    """Equal for the forms of a lower-case English word, and for any word with and without its marks."""
    import Stemmer

    word = unaccented(word)
    if not (word.isascii() and word.isalpha()):
        return word
    # A stemmer may not be shared between threads, and one without a cache costs next to nothing to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(BASE_FORMS.get(word, word)))


def content_words(all_words: Iterable[str]) -> set[str]:
    """The stems of all but the stop words."""
    return set(map(stem, set(all_words) - STOP_WORDS))


def jaccard(first: set[str], second: set[str]) -> float:
    """The share of their words that both have."""
    return len(first & second) / len(first | second) if first or second else 0.0
