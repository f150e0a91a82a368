"""Which entries distill last saw in each context file.

`distilled: true` settles those, but not the ones that a session goes on to append.
"""

from contextlib import suppress
from pathlib import Path

from memgraph.features.distill.grammar import Entry
from memgraph.storage import durable
from memgraph.storage.ids import derived_id
from memgraph.text.tokens import fold


class SeenEntries:
    def __init__(self, cache: Path) -> None:
        self._folder = cache / "context-entries"

    def _note(self, file: Path) -> Path:
        note = self._folder / derived_id(ascii(str(file)))
        durable.refuse_links(self._folder.parent, self._folder, note)
        return note

    def _marks(self, file: Path) -> set[str] | None:
        try:
            return {*self._note(file).read_bytes().decode("ascii", "replace").split()}
        except OSError:
            return None

    def unpromoted(self, file: Path, entries: list[Entry]) -> list[Entry]:
        """Without the bullets that distill has dealt with, so that a forgotten one does not come back from its file."""
        seen = self._marks(file) or set()
        return [entry for entry in entries if not (entry.is_listed and _mark(entry) in seen)]

    def added_since(self, file: Path, entries: list[Entry]) -> list[Entry]:
        """With the earlier entries about the same nodes. A file that came already marked has none."""
        seen = self._marks(file)
        if seen is None:
            return []
        subjects = {fold(entry.text) for entry in entries if _mark(entry) not in seen}
        return [entry for entry in entries if fold(entry.text) in subjects]

    def remember(self, file: Path, entries: list[Entry], *, in_addition: bool) -> None:
        earlier = self._marks(file) if in_addition else None
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            self._note(file).write_text("\n".join({*(earlier or ()), *map(_mark, entries)}))

    def forget(self, file: Path) -> None:
        with suppress(OSError):
            self._note(file).unlink()


def _mark(entry: Entry) -> str:
    return derived_id(entry.text, *(f"{field.key}: {field.value}" for field in entry.fields))
