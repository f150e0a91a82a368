"""Several projects as one Oxigraph store, so that a query can join between them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from pyoxigraph import RdfFormat, Store

from memgraph.graph.references import references_of
from memgraph.sparql import queries
from memgraph.storage import ontology
from memgraph.storage.index.catalog import Catalog, as_nquads, unpack
from memgraph.storage.index.generations import Clone, remove_graph
from memgraph.storage.index.index import Index
from memgraph.storage.nquads import quad_lines
from memgraph.storage.project import Project
from memgraph.storage.terms import quote, ref, term
from memgraph.storage.vocabulary import Sys

# Up to this many graphs are held in memory. Beyond it the largest project's index is cloned, which costs little.
IN_MEMORY_GRAPHS = 20_000
_CHARS_PER_LOAD, _BULK_CHARS = 20_000_000, 2_000_000


class Union:
    """Follows the projects' catalogs. Each node also gets `sys:project "label"`, and `sys:refersTo` its references."""

    def __init__(self, projects: Mapping[str, Project]) -> None:
        self.projects = dict(projects)
        self._store: Store | None = None
        self._clone: Clone | None = None
        self._held: dict[str, tuple[Catalog, int]] = {}

    def close(self) -> None:
        self._store, self._held = None, {}
        if self._clone:
            self._clone.discard()
            self._clone = None

    def current(self) -> Store:
        try:
            now = {label: project.read(_position) for label, project in self.projects.items()}
            # Another catalog is a rebuilt index: its sequence starts again, and it may lack what was erased.
            if self._store is None or any(now[label][0] is not self._held[label][0] for label in now):
                self._fill(now)
            elif now != self._held:
                self._follow(self._store)
        except BaseException:
            self.close()
            raise
        self._held = now
        assert self._store is not None
        return self._store

    def _fill(self, now: Mapping[str, tuple[Catalog, int]]) -> None:
        self.close()
        largest = max(now, key=lambda label: now[label][1])
        if sum(sequence for _, sequence in now.values()) > IN_MEMORY_GRAPHS:
            self.projects[largest].read(partial(self._start_from, largest))
        cloned = largest if self._clone else None
        if not self._clone:
            self._store = Store()
            self._load(quad_lines(ref(ontology.SCHEMA_GRAPH), ontology.schema_triples()))
        for label, project in self.projects.items():
            if label != cloned:
                project.read(partial(self._add, label, None))

    def _start_from(self, label: str, index: Index) -> None:
        generations, catalog = index.triples.generations, index.catalog
        if not generations:
            return
        self.close()
        generations.publish(catalog, index.triples.progress, wait_seconds=math.inf)
        self._clone = generations.clone(index.triples.usable_generation())
        self._store = self._clone.store
        self._load(_membership(node, label) for node in queries.node_ids(catalog))
        self._load(_references(*row) for row in queries.nodes_with_references(catalog))

    def _follow(self, store: Store) -> None:
        changed: set[str] = set()
        for label, project in self.projects.items():
            changed.update(project.read(partial(_changed_since, self._held[label][1])))
        for graph in changed:
            remove_graph(store, graph)
        # Copies of one project share ids, so a graph that one of them changed is loaded again from all.
        for label, project in self.projects.items():
            project.read(partial(self._add, label, changed))

    def _add(self, label: str, graphs: set[str] | None, index: Index) -> None:
        self._load(
            as_nquads(graph, body) + (_membership(graph, label) + _references(graph, body) if is_node else "")
            for graph, body, is_node in queries.graphs(index.catalog, graphs)
        )

    def _load(self, pieces: Iterable[str]) -> None:
        assert self._store is not None
        for text in _joined(pieces):
            load = self._store.bulk_load if self._clone and len(text) > _BULK_CHARS else self._store.load
            load(text, RdfFormat.N_QUADS, lenient=True)


def _position(index: Index) -> tuple[Catalog, int]:
    return index.catalog, index.catalog.sequence


def _changed_since(sequence: int, index: Index) -> list[str]:
    return queries.changed_since(index.catalog, sequence)


def _membership(node: str, label: str) -> str:
    return f"{ref(node)} {term(Sys.PROJECT)} {quote(label)} {ref(node)} .\n"


def _references(node: str, body: str) -> str:
    if "nodeId" not in body:
        return ""
    targets = (str(reference.get("nodeId", "")) for reference in references_of(unpack(node, body)))
    return "".join(
        f"{ref(node)} {term(Sys.REFERS_TO)} {ref(target)} {ref(node)} .\n"
        for target in targets
        if target.isascii() and target.isalnum()
    )


def _joined(pieces: Iterable[str]) -> Iterator[str]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece)
        if size > _CHARS_PER_LOAD:
            yield "".join(batch)
            batch, size = [], 0
    yield "".join(batch)
