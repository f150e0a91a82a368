"""The SPARQL that the lookup tools run in each project."""

from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.storage.terms import id_of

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
    return _nodes(view, f"{_NEWEST} LIMIT {most:d}")


def referring_nodes(view: View) -> list[Node]:
    """Those with a reference to a page or to a node of another project, newest first."""
    return _nodes(view, _REFERRING)


def _nodes(view: View, sparql: str) -> list[Node]:
    rows = view.index.triples.select(sparql, staged=isinstance(view, Transaction))
    return list(filter(None, (view.node(id_of(str(row["node"]))) for row in rows)))
