"""Loads the first generation on a second core while a rebuild is still reading the commit files."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from pyoxigraph import RdfFormat

from memgraph.storage import durable
from memgraph.storage.index.catalog import Catalog, as_nquads
from memgraph.storage.index.generations import Generations, remove_graph, schema_nquads

_GRAPHS_PER_LOAD = 40_000  # smaller loads leave Oxigraph more to compact; larger ones take more memory


class BulkLoader:
    def __init__(self, catalog: Catalog, index: Path) -> None:
        self._catalog, self._generations = catalog, Generations(index)
        self._clone = self._generations.clone(0)
        self._thread = ThreadPoolExecutor(1, "memgraph-load")
        self._loading: Future[None] = self._thread.submit(self._load, [], schema_nquads())
        self._sequence = 0
        self._loaded: set[str] = set()

    def keep_up(self) -> None:
        """Call often while the catalog fills."""
        if not self._catalog.is_inserting and self._catalog.sequence - self._sequence >= _GRAPHS_PER_LOAD:
            self._hand_over()

    def publish(self) -> None:
        self._hand_over()
        self._loading.result()
        self._clone.seal()
        durable.replace(self._clone.folder, self._generations.folder(self._sequence))

    def close(self) -> None:
        self._thread.shutdown()
        self._clone.discard()

    def _hand_over(self) -> None:
        changed = self._catalog.changed_since(self._sequence)
        while rows := changed.fetchmany(_GRAPHS_PER_LOAD * 3 // 2):
            outdated = [graph for graph, _ in rows if graph in self._loaded]
            self._loaded.update(graph for graph, _ in rows)
            self._loading.result()  # one load at a time bounds the memory
            text = "".join(as_nquads(graph, body) for graph, body in rows if body)
            self._loading = self._thread.submit(self._load, outdated, text)
        self._sequence = self._catalog.sequence

    def _load(self, outdated: list[str], text: str) -> None:
        store = self._clone.store
        assert store is not None
        for graph in outdated:
            remove_graph(store, graph)
        store.bulk_load(text, RdfFormat.N_QUADS, lenient=True)
