"""The SPARQL that the lookup tools run in each project, on the nodes that the catalog puts forward."""

from collections.abc import Iterable

from pyoxigraph import QuerySolutions, RdfFormat, Store

from memgraph.graph import queries
from memgraph.graph.view import Node, View
from memgraph.storage.resource import Resource
from memgraph.storage.terms import PREFIXES, id_of
from memgraph.storage.vocabulary import Sys

_NEWEST = """
SELECT ?node WHERE {
  ?node mem:name []
  OPTIONAL { ?node mem:createdAt ?created }
  MINUS { ?node mem:invalidated true }
}
ORDER BY DESC(?created) ?node"""

_REFERRING = """
SELECT DISTINCT ?node WHERE {
  ?node sys:reference []
  OPTIONAL { ?node mem:createdAt ?created }
  FILTER NOT EXISTS { ?node mem:invalidated true }
}
ORDER BY DESC(?created) ?node"""


def newest_nodes(view: View, most: int) -> list[Node]:
    return _nodes(view, _NEWEST, view.get_all(node.id for node in queries.newest_nodes(view, most)))


def referring_nodes(view: View) -> list[Node]:
    """Those with a reference to a page or to a node of another project, newest first."""
    return _nodes(view, _REFERRING, queries.nodes_with(view, Sys.REFERENCE))


def _nodes(view: View, sparql: str, candidates: Iterable[Resource]) -> list[Node]:
    excerpt = Store()
    lines = (f"{triple} .\n" for resource in candidates for triple in resource.triples())
    excerpt.load("".join(lines), RdfFormat.N_TRIPLES, lenient=True)
    rows = excerpt.query(sparql, prefixes=PREFIXES)
    assert isinstance(rows, QuerySolutions)
    return list(filter(None, (view.node(id_of(str(row["node"]))) for row in rows)))
