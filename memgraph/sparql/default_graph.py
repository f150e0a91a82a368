"""SPARQL's default graph is a set of triples, but Oxigraph gives a triple once for each graph that holds it."""

from collections.abc import Iterable

from pyoxigraph import NamedNode, Quad, Store

from memgraph.sparql import guard, queries
from memgraph.sparql.schedule import Corrections
from memgraph.storage import ontology
from memgraph.storage.index.index import Index
from memgraph.storage.terms import ref


def overlapping_graphs(index: Index, sparql: str) -> list[str]:
    """The only graphs that can repeat another's triple. A query that looks into graphs must find each link whole."""
    graphs = queries.own_terms(index.catalog)
    return graphs if guard.looks_into_graphs(sparql) else graphs + queries.parallel_links(index.catalog)


def repeats(store: Store, graphs: Iterable[str]) -> Corrections:
    """What to leave out so that each triple of the graphs stands once. A project's term beats the base schema's."""
    base = _name(ontology.SCHEMA_GRAPH)
    extra: set[Quad] = set()
    for graph in graphs:
        for quad in list(store.quads_for_pattern(None, None, None, _name(graph))):
            copies = store.quads_for_pattern(quad.subject, quad.predicate, quad.object)
            extra.update(sorted(copies, key=lambda copy: (copy.graph_name == base, str(copy.graph_name)))[1:])
    return Corrections(lacking=[], early=list(extra))


def merged(store: Store, default_graphs: list[NamedNode], named_graphs: list[NamedNode]) -> Store:
    """A store of just that dataset, whose own default graph is the merge of the first."""
    dataset = Store()
    for graph in default_graphs:
        dataset.extend(Quad(*quad.triple) for quad in store.quads_for_pattern(None, None, None, graph))
    for graph in named_graphs:
        dataset.extend(store.quads_for_pattern(None, None, None, graph))
    return dataset


def _name(graph: str) -> NamedNode:
    return NamedNode(ref(graph)[1:-1])
