"""The current graphs as Oxigraph stores, for SPARQL."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pyoxigraph import QuerySolutions, RdfFormat, Store

from memgraph.storage.index.catalog import Catalog, as_nquads
from memgraph.storage.index.generations import Clone, Generations, catch_up, remove_graph
from memgraph.storage.index.indexer import Progress
from memgraph.storage.index.projection import LINK
from memgraph.storage.index.versions import OutOfStep
from memgraph.storage.terms import PREFIXES, id_of

# How many changed graphs may pile up before a writer publishes in the background, and before a reader does.
WRITER_LAG, READER_LAG = 600, 4_000
TRIPLES = "the triple index"


def select(store: Store, sparql: str, bindings: Mapping[Any, Any]) -> list[Any]:
    solutions = store.query(sparql, prefixes=PREFIXES, substitutions=dict(bindings))
    assert isinstance(solutions, QuerySolutions)
    return list(solutions)  # the iterator must not outlive this thread's turn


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
        self.forget_overlay()

    def forget_overlay(self) -> None:
        self._overlay = Store()
        self._overlaid: set[str] = set()
        self._overlay_sequence = self._base_sequence

    def close(self) -> None:
        self._base = self._whole = None
        self._base_sequence = self._whole_sequence = 0
        self.forget_overlay()
        if self._clone:
            self._clone.discard()
            self._clone = None

    @property
    def lag(self) -> int:
        sequence = self._catalog.sequence
        return sequence - (self.generations.newest(sequence) if self.generations else 0)

    def select_links(self, sparql: str, bindings: Mapping[Any, Any], *, may_publish: bool) -> list[Any]:
        """Run a query whose pattern stays inside one link's graph, which it selects as ?link.

        Such a query needs no clone: the published generation answers for the links that are
        unchanged since, and a small store in memory for the rest.
        """
        with self._recovering():
            if self._overlay_sequence != self._catalog.sequence:
                self._follow_links(may_publish)
            rows = select(self._base, sparql, bindings) if self._base is not None else []
        if not self._overlaid:
            return rows
        unchanged = [row for row in rows if id_of(str(row["link"])) not in self._overlaid]
        return unchanged + select(self._overlay, sparql, bindings)

    def _follow_links(self, may_publish: bool) -> None:
        sequence = self._catalog.sequence
        if self.generations and (self._base is None or sequence - self._base_sequence > READER_LAG):
            if may_publish and self.lag > READER_LAG:
                with suppress(OSError):  # a full disk: carry on in memory
                    self.generations.publish(self._catalog, self._progress)
            if (newest := self.generations.newest(sequence)) > self._base_sequence:
                self._base = Store.read_only(str(self.generations.folder(newest)))
                self._base_sequence = newest
                self.forget_overlay()
        changed = self._catalog.rows(
            "SELECT id, body FROM graphs WHERE type = ? AND sequence > ?", LINK, self._overlay_sequence
        )
        for link in self._overlaid.intersection(link for link, _ in changed):
            remove_graph(self._overlay, link)
        self._overlaid.update(link for link, _ in changed)
        self._overlay.load(
            "".join(as_nquads(link, body) for link, body in changed if body), RdfFormat.N_QUADS, lenient=True
        )
        self._overlay_sequence = sequence

    def whole(self) -> Store:
        """One store with every current graph and the base schema."""
        sequence = self._catalog.sequence
        with self._recovering():
            read_only = self._whole is self._base
            if (
                self._whole is None
                or (sequence > self._whole_sequence and read_only)
                or sequence - self._whole_sequence > READER_LAG
            ):
                self._open_whole(sequence)
            assert self._whole is not None
            if self._whole_sequence < sequence or not sequence:
                catch_up(self._whole, self._catalog, self._whole_sequence, on_disk=self._clone is not None)
                self._whole_sequence = sequence
        return self._whole

    def _open_whole(self, sequence: int) -> None:
        self.close()
        if self.generations and self.lag > READER_LAG:
            self.generations.publish(self._catalog, self._progress, wait_seconds=math.inf)
        newest = self._whole_sequence = self.generations.newest(sequence) if self.generations else 0
        if not self.generations or not newest:
            self._whole = Store()
        elif newest == sequence:
            self._whole = self._base = Store.read_only(str(self.generations.folder(newest)))
            self._base_sequence = self._overlay_sequence = newest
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
