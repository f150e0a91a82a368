"""The neighbours of a node in the order that recall shows them, now or on either clock."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import Literal, NamedTuple

from pyoxigraph import NamedNode, QuerySolutions

from memgraph.graph.past import Past
from memgraph.graph.recall.excerpt import (
    Touching,
    is_hub,
    links_by_relation,
    links_of_hub,
    links_touching,
    load_excerpt,
)
from memgraph.graph.recall.sparql import recall_query
from memgraph.graph.view import Node, View
from memgraph.storage.resource import Resource
from memgraph.storage.terms import id_of
from memgraph.text.dates import timestamp

# Only so many neighbours are followed to their own.
MOST_FOLLOWED = 200
_FIRST_SLICE = 200
_SLICE_GROWTH = 4


class AsOf(NamedTuple):
    """valid: what held then, by today's knowledge. believed: what the memory said then."""

    moment: datetime
    clock: Literal["valid", "believed"]


class Neighbour(NamedTuple):
    link: Resource
    outgoing: bool
    node: Node
    content: Resource
    holds: bool  # False for a link that starts later
    current: bool
    onward: list["Neighbour"] | None = None  # its own neighbours, if it was followed

    @property
    def relation(self) -> str:
        return self.link.text("linkRelation")


def _id(iri: NamedNode) -> str:
    return id_of(f"<{iri.value}>")


class Traversal:
    def __init__(self, view: View, as_of: AsOf | None = None) -> None:
        self._view, self._as_of = view, as_of
        self._past = Past(view, timestamp(as_of.moment) if as_of else None)

    def content(self, node: Node) -> Resource | None:
        """The node as it stood then, or None if it was forgotten or, on the believed clock, not yet known."""
        if self._as_of and self._as_of.clock == "believed":
            resource = self._past.get(node.id)
            return resource if resource and not resource.flag("invalidated") else None
        if node.forgotten:
            return None
        return self._past.get(node.id) or self._view.get(node.id)

    def sparql(self, node_id: str, depth: int) -> str:
        return recall_query(node_id, depth, self._view.now, self._as_of.moment if self._as_of else None)

    def neighbours(self, node_id: str, depth: int) -> tuple[Counter[str], Iterator[Neighbour]]:
        """How many there are of each relation, and the neighbours. A hub's are read only as they are taken."""
        if self._as_of and self._as_of.clock == "believed":
            found = self._believed(node_id, depth)
        else:
            reader = links_of_hub if is_hub(self._view, node_id) else links_touching
            read_slice = partial(reader, self._view, node_id)
            first = read_slice(_FIRST_SLICE, 0)
            slices = self._in_slices(node_id, depth, first, read_slice)
            if len(first) == _FIRST_SLICE and not self._as_of:
                return links_by_relation(self._view, node_id), slices
            found = list(slices)
        return Counter(neighbour.relation for neighbour in found), iter(found)

    def _in_slices(
        self, start: str, depth: int, links: list[Touching], read_slice: Callable[[int, int], list[Touching]]
    ) -> Iterator[Neighbour]:
        followed: set[str] = set()
        size, taken = _FIRST_SLICE, 0
        while True:
            follows = depth == 2 and len(followed) < MOST_FOLLOWED
            by_way_of = self._select(start, links, 2 if follows else 1)
            for neighbour in by_way_of[None]:
                node_id = neighbour.node.id
                if follows and node_id != start and node_id not in followed and len(followed) < MOST_FOLLOWED:
                    followed.add(node_id)
                    yield neighbour._replace(onward=by_way_of[node_id])
                else:
                    yield neighbour
            if len(links) < size:
                return
            taken += size
            size *= _SLICE_GROWTH
            links = read_slice(size, taken)

    def _select(self, start: str, links: list[Touching], depth: int) -> dict[str | None, list[Neighbour]]:
        """Runs the query on these of the node's links. The rows come by their `?via`."""
        view, reached = self._view, list(links)
        if depth == 2:
            for other_end in {link.other_end for link in links} - {start}:
                reached += [link for link in links_touching(view, other_end) if link.other_end != start]
        store, resources = load_excerpt(view, start, reached)
        rows = store.query(self.sparql(start, depth))
        assert isinstance(rows, QuerySolutions)
        found: dict[str | None, list[Neighbour]] = defaultdict(list)
        for node_iri, _name, via, direction, _relation, link, link_holds, current in rows:
            if link is None or not (node := view.node(_id(node_iri))):
                continue
            neighbour = Neighbour(
                link=resources[_id(link)],
                outgoing=direction.value == "out",
                node=node,
                content=(self._as_of and self._past.get(node.id)) or resources[node.id],
                holds=link_holds.value == "true",
                current=current.value == "true",
            )
            found[None if via is None else _id(via)].append(neighbour)
        return found

    def _believed(self, node_id: str, depth: int) -> list[Neighbour]:
        """SPARQL sees only the latest version of each graph, so this clock reads the history."""
        view, found = self._view, []
        for known in self._past.links(view.links_of(node_id, state=None)):
            link, node = self._past.get(known.id), view.node(known.other_end(node_id))
            if link and node and (content := self.content(node)):
                found.append(Neighbour(link, known.source == node_id, node, content, True, view.is_current(node)))
        found.sort(key=lambda near: (not near.current, not near.outgoing, near.relation, near.node.name, near.link.id))
        followed = {node_id}
        for place, near in enumerate(found if depth == 2 else ()):
            if near.node.id not in followed and len(followed) <= MOST_FOLLOWED:
                followed.add(near.node.id)
                onward = [far for far in self._believed(near.node.id, 1) if far.node.id != node_id]
                found[place] = near._replace(onward=onward)
        return found
