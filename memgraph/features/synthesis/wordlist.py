"""The host's word list, and putting its words into a text."""

import random
import re
import unicodedata
from pathlib import Path

from memgraph.errors import InvalidInput, NotFound
from memgraph.text.decode import decode
from memgraph.text.tokens import STOP_WORDS, is_unspaced, words

VARIABLE = "UG_ANI_DICTIONARY_PATH"
USUAL_PLACES = (
    "/usr/share/dict/words",
    "/usr/dict/words",
    "/usr/share/dict/american-english",
    "/usr/share/dict/british-english",
    "/usr/share/dict/web2",
)
_MOST_BYTES = 64 << 20
_REMEDY = f"Set {VARIABLE} to a file with one word a line, or pass source=graph to use this graph's own words."
_PIECE = re.compile(r"[^\s.,;:!?()\[\]{}\"“”…，。、！？：；]+")


def read_word_list(named: str | None) -> list[str]:
    """Sorted and without repeats, so that a seed draws the same words however the file is ordered or saved."""
    path = Path(named).expanduser() if named else next(filter(Path.is_file, map(Path, USUAL_PLACES)), None)
    if not path:
        raise NotFound(f"This machine has no word list at {USUAL_PLACES[0]}. {_REMEDY}", code="word_list")
    try:
        if not path.is_file():
            raise NotFound(f"The word list {path} is not a file. {_REMEDY}", code="word_list")
        if path.stat().st_size > _MOST_BYTES:
            raise InvalidInput(f"The word list {path} is over {_MOST_BYTES >> 20} MiB. {_REMEDY}", code="word_list")
        text = decode(path.read_bytes(), errors="replace")
    except OSError as error:
        raise InvalidInput(
            f"Cannot read the word list {path}: {error.strerror}. {_REMEDY}", code="word_list"
        ) from error
    # A Hunspell list has a count first, and flags after a slash.
    lines = (line.partition("/")[0].strip(" \t\ufeff\x1a\xa0") for line in text.splitlines())
    found = {line.casefold() for line in lines if 1 < len(line) <= 40 and (line.isalpha() or _is_one_word(line))}
    if "\0" in text or not found:
        raise InvalidInput(f"The word list {path} is empty or is not text. {_REMEDY}", code="word_list")
    return sorted({word if word.isascii() else unicodedata.normalize("NFC", word) for word in found})


def _is_one_word(line: str) -> bool:
    """Also in scripts that write vowels and accents as separate marks."""
    return not line.isascii() and all(unicodedata.category(character)[0] in "LM" for character in line)


def perturb(text: str, intensity: float, vocabulary: list[str], dice: random.Random) -> tuple[str, list[str]]:
    """Swap that share of the text's telling words for [RANDOM] ones. Returns the new text and the words put in."""
    spans: list[tuple[int, int]] = []
    for piece in _PIECE.finditer(text):
        if is_unspaced(piece[0]):
            spans += [(start, min(start + 2, piece.end())) for start in range(piece.start(), piece.end(), 2)]
        elif words(piece[0]):
            spans.append(piece.span())
    spans = [(start, end) for start, end in spans if text[start:end].lower() not in STOP_WORDS] or spans
    amount = max(round(len(spans) * intensity), 1) if spans and intensity else 0
    pieces, drawn, done = [], dice.choices(vocabulary, k=amount), 0
    for (start, end), word in zip(sorted(dice.sample(spans, amount)), drawn, strict=True):
        pieces += [text[done:start], f"[{word.upper()}]"]
        done = end
    return "".join([*pieces, text[done:]]), drawn
