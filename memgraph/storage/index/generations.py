"""Published, immutable copies of the Oxigraph store, and private clones of them.

An on-disk store admits one writer and no reader beside it. So nobody writes a published
generation: a process clones it, brings the clone up to date, and publishes that as the next.
Only callers' SPARQL reads a generation, so a project that is never asked any has none.
"""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pyoxigraph import NamedNode, RdfFormat, Store

from memgraph.storage import durable, locks, ontology
from memgraph.storage.ids import random_id
from memgraph.storage.index.catalog import Catalog, as_nquads
from memgraph.storage.index.indexer import Progress
from memgraph.storage.nquads import quad_lines
from memgraph.storage.terms import ref

_GRAPHS_PER_LOAD = 2_000
_BULK_GRAPHS = 5_000
# Smaller loads leave Oxigraph more to compact, and larger ones take more memory. A load keeps one core busy.
_CHARS_PER_LOAD, _LOADS_AT_ONCE = 40_000_000, 2
_COMPACT_ABOVE_FILES = 400


def catch_up(store: Store, catalog: Catalog, since: int, *, on_disk: bool, progress: Progress | None = None) -> None:
    """Give `store`, which reflects the catalog at sequence `since`, everything that changed after."""
    if on_disk and catalog.sequence - since > _BULK_GRAPHS:
        _load_in_bulk(store, catalog, since, progress)
    else:
        for text, _ in _batches(store, catalog, since, _GRAPHS_PER_LOAD):
            store.load(text, RdfFormat.N_QUADS, lenient=True)


def _load_in_bulk(store: Store, catalog: Catalog, since: int, progress: Progress | None) -> None:
    from concurrent.futures import Future, ThreadPoolExecutor  # too slow an import for every command

    total = catalog.sequence - since

    def load(text: str, done: int) -> int:
        store.bulk_load(text, RdfFormat.N_QUADS, lenient=True)
        return done

    def await_oldest() -> None:
        done = loading.popleft().result()
        if progress:
            progress("Loading triples", done, total)

    loading: deque[Future[int]] = deque()
    with ThreadPoolExecutor(_LOADS_AT_ONCE, "memgraph-load") as threads:
        for text, done in _batches(store, catalog, since, total // _LOADS_AT_ONCE + 1):
            if len(loading) == _LOADS_AT_ONCE:
                await_oldest()
            loading.append(threads.submit(load, text, done))
        while loading:
            await_oldest()


def _batches(store: Store, catalog: Catalog, since: int, most_graphs: int) -> Iterator[tuple[str, int]]:
    """The changed graphs as N-Quads, and how many changes are done with each batch. Removes their old content."""
    total = catalog.sequence - since
    batch = [] if since else [schema_nquads()]
    size = 0
    for done, (graph, body) in enumerate(catalog.changed_since(since), 1):
        if since:
            remove_graph(store, graph)
        if body:
            batch.append(as_nquads(graph, body))
            size += len(batch[-1])
        if size > _CHARS_PER_LOAD or len(batch) > most_graphs:
            yield "".join(batch), done
            batch, size = [], 0
    yield "".join(batch), total


def schema_nquads() -> str:
    return "".join(quad_lines(ref(ontology.SCHEMA_GRAPH), ontology.schema_triples()))


def remove_graph(store: Store, graph: str) -> None:
    with suppress(ValueError):  # a graph name that is no IRI
        name = NamedNode(ref(graph)[1:-1])
        if store.contains_named_graph(name):
            store.remove_graph(name)


class Clone:
    """A private, writable store. Its lock tells sweepers that the owner lives."""

    def __init__(self, parent: Path, source: Path | None) -> None:
        self.folder = parent / f"clone-{random_id()[:12]}"
        self._lock_path = self.folder.with_suffix(".lock")
        self._lock = locks.acquire(self._lock_path, 1)
        self.store: Store | None = None
        try:
            self.folder.mkdir()
            for file in source.iterdir() if source else ():
                _link_or_copy(file, self.folder / file.name)
            self.store = Store(self.folder)
        except BaseException:
            self.discard()
            raise

    def seal(self, *, compact: bool = False) -> None:
        """Write everything out and close the store, so that its folder can be published."""
        assert self.store is not None
        self.store.flush()
        if compact:
            self.store.optimize()
        self.store = None

    def discard(self) -> None:
        self.store = None
        durable.remove_folder(self.folder)
        if self._lock:
            self._lock.release()
        with suppress(OSError):
            self._lock_path.unlink()


def _link_or_copy(source: Path, target: Path) -> None:
    if source.name.startswith(("LOG", "LOCK")):
        return None
    if source.suffix == ".sst":  # never changed once written
        with suppress(OSError):
            return os.link(source, target)
    import shutil

    shutil.copyfile(source, target)
    return None


class Generations:
    def __init__(self, index: Path) -> None:
        self._index = index

    def published(self) -> list[int]:
        """The catalog sequence that each generation reflects, oldest first."""
        try:
            names = os.listdir(self._index)
        except OSError:
            return []
        return sorted(int(name[8:]) for name in names if name.startswith("triples-") and name[8:].isdecimal())

    def newest(self, up_to: int) -> int:
        """0 if there is none."""
        return max((sequence for sequence in self.published() if sequence <= up_to), default=0)

    def folder(self, sequence: int) -> Path:
        return self._index / f"triples-{sequence}"

    def clone(self, sequence: int) -> Clone:
        for dead in self._dead_clones():
            durable.remove_folder(dead)
        return Clone(self._index, self.folder(sequence) if sequence else None)

    def _dead_clones(self) -> Iterator[Path]:
        for name in {path.stem for path in self._index.glob("clone-*")}:
            path = self._index / f"{name}.lock"
            if lock := locks.acquire(path):
                yield self._index / name
                lock.release()
                with suppress(OSError):
                    path.unlink()

    def publish(self, catalog: Catalog, progress: Progress | None = None, *, wait_seconds: float = 0) -> bool:
        """Publish the catalog's snapshot, unless a later one is there. False if another process is publishing."""
        lock = locks.acquire(self._index / "publish.lock", wait_seconds, 0.1)
        if not lock:
            return False
        try:
            sequence = catalog.sequence
            base = max(self.published(), default=0)
            if base < sequence:
                self._publish(catalog, base, sequence, progress)
            for old in self.published()[:-1]:
                self.retire(old)
        finally:
            lock.release()
        return True

    def _publish(self, catalog: Catalog, base: int, sequence: int, progress: Progress | None) -> None:
        clone = self.clone(base)
        try:
            assert clone.store is not None
            catch_up(clone.store, catalog, base, on_disk=True, progress=progress)
            clone.seal(compact=bool(base) and len(os.listdir(clone.folder)) > _COMPACT_ABOVE_FILES)
            durable.replace(clone.folder, self.folder(sequence))
        finally:
            clone.discard()

    def retire(self, sequence: int) -> None:
        # Renamed first, so that no process clones half a generation. Windows refuses while one reads it.
        doomed = self._index / f"clone-{random_id()[:12]}"
        with suppress(OSError):
            os.replace(self.folder(sequence), doomed)
        durable.remove_folder(doomed)
