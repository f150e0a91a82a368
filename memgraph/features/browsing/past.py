"""Nodes and links as the memory had them just after a commit."""

import json
from collections.abc import Iterable
from datetime import datetime

from memgraph.features.browsing.timeline import Moment
from memgraph.graph.validity import holds
from memgraph.graph.view import Link, Node, View
from memgraph.storage.index.projection import is_node
from memgraph.storage.resource import Resource
from memgraph.text.dates import timestamp


class Past:
    """Only a graph with versions on both sides of the moment is read from the commit files."""

    def __init__(self, view: View, moment: Moment) -> None:
        self._view, self._moment = view, moment
        self._changed: dict[str, Resource | None] = {}

    def _note(self, graphs: Iterable[str]) -> None:
        if self._moment.is_now:
            return
        view, until = self._view, (self._moment.time, self._moment.commit)
        rows = view.catalog.rows(
            "SELECT graph, json_group_array(commit_id) FILTER (WHERE (time, id) <= (?2, ?3))"
            " FROM versions JOIN commits ON id = commit_id WHERE graph IN (SELECT value FROM json_each(?1))"
            " GROUP BY graph HAVING max((time, id) > (?2, ?3))",
            json.dumps([graph for graph in graphs if graph not in self._changed]),
            *until,
        )
        for graph, listed in rows:
            earlier = set(json.loads(listed))
            lineage = view.versions.lineage(graph) if earlier else {}
            self._changed[graph] = view.versions.fold(graph, {c: v for c, v in lineage.items() if c in earlier})

    def nodes(self, nodes: list[Node]) -> list[Node]:
        """Those that were remembered then, under the name and kind they had."""
        self._note(node.id for node in nodes)
        found = []
        for node in nodes:
            if node.id not in self._changed:
                found.append(node)
            elif (then := self._changed[node.id]) and is_node(then):
                name, trigger, forgotten = then.text("name"), then.text("trigger"), then.flag("invalidated")
                found.append(node._replace(name=name, model=then.type, trigger=trigger, forgotten=forgotten))
        return [node for node in found if not node.forgotten]

    def links(self, links: list[Link]) -> list[Link]:
        """Those that held then, even with an end date still to come."""
        self._note(link.id for link in links)
        return [link for link in links if self._was_open(link)]

    def _was_open(self, link: Link) -> bool:
        if link.id in self._changed:
            return (then := self._changed[link.id]) is not None and holds(then, self._time())
        if link.state == "outranked" and not self._moment.is_now:  # closed by a rival's commit, not by its own
            closed = self._view.content(link.id).time("linkInvalidatedAt")
            return closed is not None and timestamp(closed) > self._moment.time
        if self._moment.is_now or link.state == "removed":
            return link.state == "open"
        return holds(self._view.content(link.id), self._time())

    def _time(self) -> datetime:
        return (
            self._view.now if self._moment.is_now else datetime.fromisoformat(self._moment.time.replace("Z", "+00:00"))
        )

    def content(self, node: Node) -> Resource:
        """For a node that `nodes` returned."""
        return self._changed.get(node.id) or self._view.content(node.id)
