"""What every reader gives."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from memgraph.text.sentences import sentence_ends

_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\0\ufeff\u200b]")


class Item(NamedTuple):
    key: str  # the same in every run, so that the item keeps its node
    kind: str  # one of those in graph/learned.py
    title: str
    text: str
    source: str  # a path from the repository's root, an absolute path, or "commit 1a2b3c4"
    date: datetime | None = None
    why: str = ""
    consequences: str = ""
    status: str = ""
    status_text: str = ""  # the status in the record's own words
    rejected_options: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()  # a relation and the key of its target
    withheld_from: tuple[str, ...] = ()  # clients that may search it, but are not told it unasked
    position: int | None = None  # of a passage in its conversation


class Reading:
    """What one reader found, and what it passed over."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.left_out: Counter[str] = Counter()
        # Files that could not be read, with the cause. What was learned from them before stays.
        self.unreadable: dict[str, str] = {}


class Unreadable(Exception):
    """The file is skipped. The message gives the cause and the remedy."""


def tidy_text(text: str) -> str:
    """Without terminal colours and characters that cannot be seen, and with accents and spaces in one form."""
    return unicodedata.normalize("NFC", _UNSEEN.sub("", text)).replace("\xa0", " ")


def pack(pieces: Iterable[str], length: int, separator: str = "\n\n") -> list[str]:
    """The pieces joined into as few texts of at most `length` characters as keep their order."""
    texts: list[str] = []
    for piece in pieces:
        for part in _cut(piece, length):
            if texts and len(texts[-1]) + len(separator) + len(part) <= length:
                texts[-1] += separator + part
            else:
                texts.append(part)
    return texts


def _cut(text: str, length: int) -> Iterator[str]:
    """At the end of a sentence if there is one, else of a line, else of a word."""
    start = 0
    while len(text) - start > length:
        room = text[start : start + length + 1]  # one more, to see what follows a stop
        last_sentence = max((end for end in sentence_ends(room) if end <= length), default=0)
        ends = (last_sentence, room.rfind("\n", 0, length) + 1, room.rfind(" ", 0, length) + 1)
        end = start + next((found for found in ends if found > length // 3), length)
        yield text[start:end].strip()
        start = end
    if text[start:].strip():
        yield text[start:].strip()
