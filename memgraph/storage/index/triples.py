"""The current graphs as Oxigraph stores, for SPARQL."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyoxigraph import NamedNode, QuerySolutions, RdfFormat, Store, Variable

from memgraph.storage.index.catalog import Catalog, as_nquads
from memgraph.storage.index.generations import Clone, Generations, catch_up, remove_graph
from memgraph.storage.index.indexer import Progress
from memgraph.storage.index.projection import LINK
from memgraph.storage.index.versions import OutOfStep
from memgraph.storage.terms import id_of, ref

# How many changed graphs may pile up before a writer publishes in the background, and before a reader does.
WRITER_LAG, READER_LAG = 600, 4_000
TRIPLES = "the triple index"


def _select_links(store: Store, sparql: str, node: str) -> set[str]:
    solutions = store.query(sparql, substitutions={Variable("node"): NamedNode(ref(node)[1:-1])})
    assert isinstance(solutions, QuerySolutions)
    return {id_of(str(solution["link"])) for solution in solutions}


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
        self._overlaid_ends: set[str] = set()
        # A changed link is loaded when one of its ends is first asked about.
        self._unloaded: dict[str, set[str]] = {}
        self._loaded: set[str] = set()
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

    def select_links(self, sparql: str, node: str, *, may_publish: bool) -> set[str]:
        """Ids of the ?link that a query selects, given one of its ends as ?node.

        The pattern must stay inside the link's graph. It then needs no clone: the published generation
        answers for the links that are unchanged since, and a small store in memory for the rest.
        """
        with self._recovering():
            if self._overlay_sequence != self._catalog.sequence:
                self._follow_links(may_publish)
            found = _select_links(self._base, sparql, node) - self._overlaid if self._base is not None else set()
        if unloaded := [link for link in self._unloaded.pop(node, ()) if link not in self._loaded]:
            self._loaded.update(unloaded)
            bodies = ((link, self._catalog.scalar("SELECT body FROM graphs WHERE id = ?", link)) for link in unloaded)
            self._overlay.load("".join(as_nquads(*row) for row in bodies if row[1]), RdfFormat.N_QUADS, lenient=True)
        return found | _select_links(self._overlay, sparql, node) if node in self._overlaid_ends else found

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
        for link, *ends in self._catalog.rows(
            "SELECT id, source, target FROM graphs LEFT JOIN links USING(id) WHERE type = ? AND sequence > ?",
            LINK,
            self._overlay_sequence,
        ):
            if link in self._loaded:
                self._loaded.remove(link)
                remove_graph(self._overlay, link)
            self._overlaid.add(link)
            self._overlaid_ends.update(ends)
            for end in ends:
                self._unloaded.setdefault(end, set()).add(link)
        self._overlay_sequence = sequence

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
