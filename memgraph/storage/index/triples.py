"""The current graphs as Oxigraph stores, for SPARQL."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyoxigraph import Store

from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.generations import Clone, Generations, catch_up
from memgraph.storage.index.indexer import Progress
from memgraph.storage.index.versions import OutOfStep

# How many changed graphs may pile up before a reader publishes a generation.
READER_LAG = 1_000
TRIPLES = "the triple index"


class TripleIndex:
    """Follows one catalog. Call every method inside a catalog transaction."""

    def __init__(self, catalog: Catalog, folder: Path | None, progress: Progress | None) -> None:
        self._catalog, self.progress = catalog, progress
        self.generations = Generations(folder) if folder else None
        self._base: Store | None = None
        self._base_sequence = 0
        self._whole: Store | None = None
        self._whole_sequence = 0
        self._clone: Clone | None = None
        self._was_ahead = 0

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
            self.generations.publish(self._catalog, self.progress, wait_seconds=math.inf)
        newest = self._whole_sequence = self.usable_generation()
        if not self.generations or not newest:
            self._whole = Store()
        elif newest == sequence and not writable:
            self._whole = self._base = Store.read_only(str(self.generations.folder(newest)))
            self._base_sequence = newest
        else:
            self._clone = self.generations.clone(newest)
            self._whole = self._clone.store

    def usable_generation(self) -> int:
        """The published one, or 0. Raises OutOfStep if it is ahead of this snapshot of the catalog."""
        published = self.generations.published() if self.generations else []
        if not self.generations or not published:
            return 0
        if published[-1] <= self._catalog.sequence:
            return published[-1]
        if published[-1] == self._was_ahead:  # of a new snapshot too: a power cut took the catalog's last changes
            self.generations.retire(published[-1])
        self._was_ahead = published[-1]
        raise OutOfStep(TRIPLES)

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
