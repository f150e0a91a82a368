"""Reads a context file. Of one that has only grown since a clean run, the entries of that run are passed over."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec

from memgraph.features.distill.grammar import ContextFile, Entry, parse
from memgraph.features.distill.promotion import subject_name
from memgraph.features.distill.receipts import receipt_ids
from memgraph.runtime.scopes import scopes_to_read
from memgraph.runtime.session import Session
from memgraph.storage import durable
from memgraph.storage.ids import derived_id
from memgraph.text.tokens import fold

# Redaction and the grammar both begin afresh at a line that starts so.
_BULLETS = ("- ", "* ", "+ ")


class Bookmark(msgspec.Struct):
    """What the last run without residue read. It is derived, and holds none of the file's text."""

    lines: int
    digest: str  # of those lines, and of the graph's receipts for them
    first: int  # the line of the first bullet
    last: int  # the line of the last bullet, which may have gained fields since
    subjects: set[str]  # digests of the names between the two


class Reading:
    def __init__(self, session: Session, path: Path, text: str) -> None:
        self._session, self._name = session, path.name
        self._lines = text.rstrip("\n").split("\n")
        self._note = session.project.cache.path / "context-bookmarks" / derived_id(ascii(str(path)))
        durable.refuse_links(self._note.parent.parent, self._note.parent, self._note)
        self._bookmark = self._valid_bookmark()
        self.file = self._parse()
        if self._bookmark and self._returns_to_a_subject(self._bookmark):
            self._bookmark = None
            self.file = self._parse()

    @property
    def is_partial(self) -> bool:
        return self._bookmark is not None

    def set_bookmark(self) -> None:
        """Once every entry is applied."""
        bullets = [entry.line for entry in self.file.entries if self._lines[entry.line - 1].startswith(_BULLETS)]
        if not bullets:
            return
        first = self._bookmark.first if self._bookmark else bullets[0]
        subjects = self._bookmark.subjects if self._bookmark else set()
        subjects.update(_subject(entry) for entry in self.file.entries if first <= entry.line < bullets[-1])
        bookmark = Bookmark(len(self._lines), self._digest(len(self._lines)), first, bullets[-1], subjects)
        with suppress(OSError):
            self._note.parent.mkdir(exist_ok=True)
            self._note.write_bytes(msgspec.json.encode(bookmark))

    def drop_bookmark(self) -> None:
        with suppress(OSError):
            self._note.unlink()

    def _valid_bookmark(self) -> Bookmark | None:
        try:
            bookmark = msgspec.json.decode(self._note.read_bytes(), type=Bookmark)
        except (OSError, msgspec.DecodeError):
            return None
        is_in_range = 0 < bookmark.first <= bookmark.last <= bookmark.lines <= len(self._lines)
        return bookmark if is_in_range and bookmark.digest == self._digest(bookmark.lines) else None

    def _digest(self, lines: int) -> str:
        """The receipts differ on another git branch, which may lack what was applied."""
        receipts: list[str] = []
        for scope in scopes_to_read(self._session):
            receipts += self._session.read(lambda view: receipt_ids(view, self._name), scope.project)
        return derived_id("\n".join(self._lines[:lines]), " ".join(receipts))

    def _returns_to_a_subject(self, bookmark: Bookmark) -> bool:
        """All that a file says of one node is read together."""
        return not bookmark.subjects.isdisjoint(map(_subject, self.file.entries))

    def _parse(self) -> ContextFile:
        lines, bookmark = self._lines, self._bookmark
        if bookmark and bookmark.first < bookmark.last:
            # A rule ends the entry before it, and empty lines keep the line numbers.
            passed_over = ["***"] + [""] * (bookmark.last - bookmark.first - 1)
            lines = lines[: bookmark.first - 1] + passed_over + lines[bookmark.last - 1 :]
        return parse(re.sub(r"(?m)^.+(?:\n(?![-*+] ).+)*", self._redact, "\n".join(lines)))

    def _redact(self, block: re.Match[str]) -> str:
        """Keeps the line numbers, although a private key spans lines."""
        cleaned = self._session.without_secrets(block[0])
        return cleaned + "\n" * (block[0].count("\n") - cleaned.count("\n"))


def _subject(entry: Entry) -> str:
    return derived_id(fold(subject_name(entry)))[:12]
