"""The terms under which a text is indexed, and by which a query looks for it.

A word is indexed by its stem, and also by its pieces: the parts of an identifier, the start of a hash, or, outside
English, its runs of four characters, which stand in for a stemmer of that language.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from memgraph.text.language import OTHER_STOP_WORDS, STOP_WORDS, is_english, is_other_language
from memgraph.text.memo import memoised
from memgraph.text.tokens import identifier_parts, is_unspaced, stem, tokens, unaccented

# The term that every text in another language than English has. It also sets n-grams apart from words.
NOT_ENGLISH = "§"
_GRAM, _LONGEST_WORD, _SHORT_HASH = 4, 40, 7
_HASH = re.compile(r"(?=.*\d)[0-9a-f]{7,}")
_LAST_LATIN_LETTER = "\u024f"


class Word(NamedTuple):
    spelling: str
    term: str
    parts: tuple[str, ...]
    grams: tuple[str, ...]


@lru_cache(maxsize=1_000)  # a prompt is read several times
def analyse(token: str, with_grams: bool = False) -> Word:
    spelling = token.casefold()
    whole = spelling.replace("_", "") or spelling
    if whole.startswith("0x") and _HASH.fullmatch(whole[2:]):
        whole = whole[2:]
    if _HASH.fullmatch(whole) and (len(whole) > 2 * _SHORT_HASH or not whole.isdigit()):
        return Word(spelling, whole, (whole[:_SHORT_HASH],) if len(whole) > _SHORT_HASH else (), ())
    parts = identifier_parts(token)
    if len(parts) > 1:
        return Word(spelling, stem(whole), tuple(stem(part) for part in parts if part not in STOP_WORDS), ())
    return Word(spelling, stem(whole), (), _grams(whole, with_grams))


def is_from_code(word: Word) -> bool:
    """A hash, or an identifier that is unlikely to be a product's name as `GitHub` is."""
    is_hash = bool(_HASH.fullmatch(word.term))
    return is_hash or len(word.parts) > 2 or (len(word.parts) > 1 and "_" in word.spelling)


def _grams(word: str, also_of_latin: bool) -> tuple[str, ...]:
    bare = unaccented(word)
    is_latin = bare[0] <= _LAST_LATIN_LETTER
    if (is_latin and not also_of_latin) or not bare[0].isalpha() or is_unspaced(word) or len(word) > _LONGEST_WORD:
        return ()
    padded = f"_{bare}_"
    grams = [padded[start : start + _GRAM] for start in range(max(len(padded) - _GRAM, 0) + 1)]
    if is_latin and bare != word:  # in Vietnamese, only the marks tell many words apart
        grams.append(word)
    return tuple(NOT_ENGLISH + gram for gram in grams)


@memoised
def _terms(token: str) -> str:
    if token.isascii() and token.isalpha() and token[1:].islower():  # a plain word has no pieces
        return stem(token.lower())
    if token.isascii() and token.isdigit() and len(token) <= 2 * _SHORT_HASH:  # nor has a number
        return token
    return _all_terms(analyse(token))


@memoised
def _terms_with_grams(token: str) -> str:
    return _all_terms(analyse(token, with_grams=True))


def _all_terms(word: Word) -> str:
    return " ".join([word.term, *word.parts, *word.grams])


def terms_of(text: str) -> str:
    """Its stems and the parts of its identifiers, with spaces between them."""
    return " ".join(map(_terms, tokens(text)))


def written_in_english(text: str) -> bool | None:
    """Judged by its opening. None where nothing tells."""
    return is_english(_opening(text))


def _opening(text: str) -> list[str]:
    return tokens(text[:600].lower())


def index_terms(name: str, body: str) -> tuple[str, str]:
    """The terms of each, with spaces between them."""
    if not is_other_language(_opening(f"{name} {body[:600]}")):
        return terms_of(name), terms_of(body)
    of_name, of_body = (" ".join(map(_terms_with_grams, tokens(text))) for text in (name, body))
    return of_name, f"{of_body} {NOT_ENGLISH}"


def query_words(text: str, with_grams: bool = False) -> list[Word]:
    """Each word once, in order, without stop words."""
    stop_words = STOP_WORDS | OTHER_STOP_WORDS if written_in_english(text) is False else STOP_WORDS
    found: dict[str, Word] = {}
    previous = ""
    for token in tokens(text):
        ends_a_run = is_unspaced(token) and token == previous[1:]
        previous = token
        if token.casefold() not in stop_words and not ends_a_run:
            word = analyse(token, with_grams)
            found.setdefault(word.term, word)
    return list(found.values())


def quoted(word: str) -> str:
    """A word as the full-text index holds it. Words have only letters, digits and marks, so none is FTS5 syntax."""
    return f'"{stem(word)}"'
