"""The links of a node, now or on either clock, by SPARQL."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from pyoxigraph import NamedNode, RdfFormat, Store, Variable

from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.storage.index.triples import select
from memgraph.storage.nquads import quad_lines
from memgraph.storage.resource import Resource
from memgraph.storage.terms import from_oxigraph, id_of, ref, timestamp

# A link is described in its own graph, so one pattern finds the links at either end of ?node.
_LINKS_OF_NODE = """
SELECT ?node ?link ?property ?value WHERE {
  GRAPH ?link {
    { ?link mem:linkSource ?node } UNION { ?link mem:linkTarget ?node }
    LATERAL { ?link ?property ?value }
  }
}"""
_NODE = Variable("node")


class AsOf(NamedTuple):
    """valid: what held then, by today's knowledge. believed: what the memory said then."""

    moment: datetime
    clock: Literal["valid", "believed"]


class Neighbour(NamedTuple):
    link: Resource
    outgoing: bool
    node: Node

    @property
    def relation(self) -> str:
        return self.link.text("linkRelation")


class Traversal:
    def __init__(self, view: View, as_of: AsOf | None = None) -> None:
        self._view, self._as_of = view, as_of

    def content(self, node: Node) -> Resource | None:
        """The node as it stood then, or None if it was forgotten or, on the believed clock, not yet known."""
        if not self._as_of:
            return None if node.forgotten else self._view.get(node.id)
        resource = self._version_then(node.id)
        if self._as_of.clock == "valid":
            resource = resource or self._view.get(node.id)
            return None if node.forgotten else resource
        return resource if resource and not resource.flag("invalidated") else None

    def neighbours(self, node_id: str) -> list[Neighbour]:
        links: dict[str, Resource] = {}
        for row in self._rows(node_id):
            link_id = id_of(str(row["link"]))
            link = links.get(link_id) or links.setdefault(link_id, Resource(link_id))
            values, value = link.properties.setdefault(str(row["property"]), []), from_oxigraph(row["value"])
            if value not in values:
                values.append(value)
        found = []
        for link in filter(self._holds, links.values()):
            outgoing = link.text("linkSource") == node_id
            node = self._view.node(link.text("linkTarget" if outgoing else "linkSource"))
            if node and (not node.forgotten or self._as_of):
                found.append(Neighbour(link, outgoing, node))
        return found

    def _rows(self, node_id: str) -> list[Any]:
        bindings = {_NODE: NamedNode(ref(node_id)[1:-1])}
        if self._as_of and self._as_of.clock == "believed":
            then = Store()
            for known in self._view.links_of(node_id, state=None):
                if link := self._version_then(known.id):
                    then.load("".join(quad_lines(ref(link.id), link.triples())), RdfFormat.N_QUADS, lenient=True)
            return select(then, _LINKS_OF_NODE, bindings)
        triples, staged = self._view.index.triples, isinstance(self._view, Transaction)
        try:
            return triples.select_links(_LINKS_OF_NODE, bindings, may_publish=not staged)
        finally:
            if staged:  # these links may yet be rolled back
                triples.forget_overlay()

    def _version_then(self, graph: str) -> Resource | None:
        assert self._as_of is not None
        versions = self._view.versions
        return versions.fold(graph, versions.lineage(graph, timestamp(self._as_of.moment)))

    def _holds(self, link: Resource) -> bool:
        if not self._as_of or self._as_of.clock == "believed":
            return not link.has("linkInvalidatedAt")
        start, until, moment = link.time("linkValidFrom"), link.time("linkValidUntil"), self._as_of.moment
        never_held = link.has("linkInvalidatedAt") and not until
        return not never_held and not (start and start > moment) and not (until and until <= moment)
