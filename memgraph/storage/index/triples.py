"""The current graphs as Oxigraph stores, for SPARQL."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyoxigraph import QuerySolution, QuerySolutions, Store

from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.generations import Clone, Generations, catch_up
from memgraph.storage.index.indexer import Progress
from memgraph.storage.index.versions import OutOfStep
from memgraph.storage.terms import PREFIXES

# How many changed graphs may pile up before a writer publishes in the background, and before a reader does.
WRITER_LAG, READER_LAG = 600, 4_000
TRIPLES = "the triple index"


class TripleIndex:
    """Follows one catalog. Call every method inside a catalog transaction."""

    def __init__(self, catalog: Catalog, folder: Path | None, progress: Progress | None) -> None:
        self._catalog, self._progress = catalog, progress
        self.generations = Generations(folder) if folder else None
        self._base: Store | None = None
        self._base_sequence = 0
        self._whole: Store | None = None
        self._whole_sequence = 0
        self._clone: Clone | None = None

    def close(self) -> None:
        self._base = self._whole = None
        self._base_sequence = self._whole_sequence = 0
        if self._clone:
            self._clone.discard()
            self._clone = None

    @property
    def lag(self) -> int:
        sequence = self._catalog.sequence
        return sequence - (self.generations.newest(sequence) if self.generations else 0)

    def select(self, sparql: str, *, staged: bool = False) -> list[QuerySolution]:
        """The rows of one of our own queries. A `staged` catalog may yet be rolled back, so nothing is kept of it."""
        if staged:
            store = Store()
            catch_up(store, self._catalog, 0, on_disk=False)
        else:
            store = self.whole()
        with self._recovering():
            rows = store.query(sparql, prefixes=PREFIXES, use_default_graph_as_union=True)
            assert isinstance(rows, QuerySolutions)
            return list(rows)

    def whole(self, *, writable: bool = False) -> Store:
        """One store with every current graph and the base schema."""
        sequence = self._catalog.sequence
        with self._recovering():
            read_only = self._whole is self._base
            if (
                self._whole is None
                or ((writable or sequence > self._whole_sequence) and read_only)
                or sequence - self._whole_sequence > READER_LAG
            ):
                self._open_whole(sequence, writable)
            assert self._whole is not None
            if self._whole_sequence < sequence or not sequence:
                catch_up(self._whole, self._catalog, self._whole_sequence, on_disk=self._clone is not None)
                self._whole_sequence = sequence
        return self._whole

    def _open_whole(self, sequence: int, writable: bool) -> None:
        self.close()
        if self.generations and self.lag > READER_LAG:
            self.generations.publish(self._catalog, self._progress, wait_seconds=math.inf)
        newest = self._whole_sequence = self.generations.newest(sequence) if self.generations else 0
        if not self.generations or not newest:
            self._whole = Store()
        elif newest == sequence and not writable:
            self._whole = self._base = Store.read_only(str(self.generations.folder(newest)))
            self._base_sequence = newest
        else:
            self._clone = self.generations.clone(newest)
            self._whole = self._clone.store

    @contextmanager
    def _recovering(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError) as error:
            raise self.recover() from error

    def recover(self) -> OutOfStep:
        """After an Oxigraph error: a generation was swept or is damaged, or the disk is full."""
        generations, in_use = self.generations, self._base_sequence
        self.close()
        published = generations.published() if generations else []
        if not generations or not published:
            self.generations = None  # nothing to blame but the disk: carry on in memory
        elif not in_use or in_use in published:
            for sequence in published:
                generations.retire(sequence)
        return OutOfStep(TRIPLES)
