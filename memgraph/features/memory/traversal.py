"""The links of a node, now or on either clock, by SPARQL."""

from datetime import datetime
from typing import Literal, NamedTuple

from memgraph.graph.transaction import Transaction
from memgraph.graph.validity import has_not_ended, held_at, holds
from memgraph.graph.view import Node, View
from memgraph.storage.resource import Resource
from memgraph.text.dates import timestamp

# A link is described in its own graph, so one pattern finds the links at either end of ?node.
_LINKS_OF_NODE = """
PREFIX mem: <urn:memgraph:ns:>
SELECT ?node ?link WHERE {
  GRAPH ?link { { ?link mem:linkSource ?node } UNION { ?link mem:linkTarget ?node } }
}"""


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
        found = []
        for link in filter(self._holds, self._links(node_id)):
            outgoing = link.text("linkSource") == node_id
            node = self._view.node(link.text("linkTarget" if outgoing else "linkSource"))
            if node and (not node.forgotten or self._as_of):
                found.append(Neighbour(link, outgoing, node))
        return found

    def _links(self, node_id: str) -> list[Resource]:
        view = self._view
        if self._as_of and self._as_of.clock == "believed":
            # The triple index holds only the present, so links that are gone come from the catalog.
            return list(filter(None, (self._version_then(link.id) for link in view.links_of(node_id, state=None))))
        triples, staged = view.index.triples, isinstance(view, Transaction)
        try:
            found = triples.select_links(_LINKS_OF_NODE, node_id, may_publish=not staged)
        finally:
            if staged:  # these links may yet be rolled back
                triples.forget_overlay()
        return view.get_all(found)

    def _version_then(self, graph: str) -> Resource | None:
        assert self._as_of is not None
        versions = self._view.versions
        return versions.fold(graph, versions.lineage(graph, timestamp(self._as_of.moment)))

    def _holds(self, link: Resource) -> bool:
        if not self._as_of or self._as_of.clock == "believed":
            return holds(link, self._as_of.moment) if self._as_of else has_not_ended(link, self._view.now)
        return held_at(link, self._as_of.moment)
