"""Vectors for an index that is held in memory, saved so that the next opening need not embed again."""

from contextlib import suppress

import msgspec

from memgraph.errors import StoreError
from memgraph.search.embeddings.model import Model
from memgraph.search.embeddings.vectors import Vectors
from memgraph.storage import durable
from memgraph.storage.project import Project

Entry = tuple[str, int | None, bytes | None]


class SavedVectors(Vectors):
    """Such an index numbers its graphs anew each time, so they follow it from the start and skip unchanged texts."""

    def __init__(self, model: Model, project: Project) -> None:
        super().__init__(model, None)
        self._project = project
        # Named like an index, so that an erasure purges it with those.
        self._file = project.cache.path / "index-small" / f"vectors-{model.tag}.msgpack"
        self._entries: dict[str, Entry] = {}
        with suppress(OSError, ValueError, StoreError):
            self._refuse_links()
            self._take(msgspec.msgpack.decode(self._file.read_bytes(), type=list[Entry]))
        self._saved = dict(self._entries)

    def save(self) -> None:
        with self._mutex:
            entries = dict(self._entries)
        if entries != self._saved and self._project.exists:
            with suppress(OSError, StoreError):  # as on a read-only disk: they are made again
                self._refuse_links()
                self._project.cache.prepare()
                durable.write_file(self._file, msgspec.msgpack.encode([*entries.values()]), self._file.parent)
            self._saved = entries

    def _refuse_links(self) -> None:
        durable.refuse_links(self._project.cache.path, self._file.parent, self._file)

    def _take(self, entries: list[Entry]) -> None:
        super()._take(entries)
        self._entries.update((entry[0], entry) for entry in entries)
