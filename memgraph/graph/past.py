"""Nodes and links as the memory had them at an earlier moment."""

import json
from collections.abc import Iterable
from datetime import datetime

from memgraph.graph import render
from memgraph.graph.census import AMONG, listed
from memgraph.graph.queries import nodes_among
from memgraph.graph.validity import CURRENT, OVERRULING, holds
from memgraph.graph.view import Link, Node, View
from memgraph.storage.index.projection import is_node, is_retired
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

# The graphs written after a moment, each with the commits that had written it by then.
_CHANGED_SINCE = """
SELECT graph, json_group_array(commit_id) FILTER (WHERE (time, id) <= (?2, ?3))
FROM versions JOIN commits ON id = commit_id WHERE graph IN (SELECT value FROM json_each(?1))
GROUP BY graph HAVING max((time, id) > (?2, ?3))"""
_EVER_CHALLENGED = f"SELECT DISTINCT target FROM links WHERE target IN {AMONG} AND relation IN {OVERRULING}"
_AFTER_EVERY_ID = "~"


class Past:
    """Only a graph with versions on both sides of the moment is read from the commit files."""

    def __init__(self, view: View, time: str | None, commit: str = _AFTER_EVERY_ID) -> None:
        """`time` is a timestamp, or None for now. `commit` is the last that counts of those with that time."""
        self._view, self._time, self._commit = view, time, commit
        self._changed: dict[str, Resource | None] = {}

    def _note(self, graphs: Iterable[str]) -> None:
        if not self._time:
            return
        versions = self._view.versions
        unseen = [graph for graph in graphs if graph not in self._changed]
        for graph, commits in self._view.catalog.rows(_CHANGED_SINCE, listed(unseen), self._time, self._commit):
            earlier = set(json.loads(commits))
            lineage = versions.lineage(graph) if earlier else {}
            kept = {commit: version for commit, version in lineage.items() if commit in earlier}
            self._changed[graph] = versions.fold(graph, kept)

    def get(self, graph: str) -> Resource | None:
        """None if it was not yet known, or had been removed."""
        self._note([graph])
        return self._changed[graph] if graph in self._changed else self._view.get(graph)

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
        return [node for node in found if not node.forgotten and not self._precedes_its_evidence(node)]

    def _precedes_its_evidence(self, node: Node) -> bool:
        """Earlier releases gave an imported dead end the date of its claim."""
        if node.model != "DeadEnd" or not self._time or not self.content(node).flag(Sys.IMPORTED):
            return False
        evidence = self.content(node).texts(Sys.CITES)
        self._note(evidence)
        return any(cited in self._changed and not self._changed[cited] for cited in evidence)

    def links(self, links: list[Link]) -> list[Link]:
        """Those that held then, even with an end date still to come."""
        self._note(link.id for link in links)
        return [link for link in links if self._was_open(link)]

    def _was_open(self, link: Link) -> bool:
        if not self._time:
            return link.state == "open"
        time = datetime.fromisoformat(self._time)
        if link.id in self._changed:
            then = self._changed[link.id]
            return then is not None and holds(then, time)
        if link.state == "removed":
            return False
        content = self._view.content(link.id)
        if link.state == "outranked":  # closed by a rival's commit, not by its own
            closed = content.time("linkInvalidatedAt")
            return closed is not None and closed > time
        return holds(content, time)

    def outdated(self, nodes: list[Node]) -> dict[str, str]:
        """The standing of those that were not current, among nodes that `nodes` returned."""
        view = self._view
        ids = [node.id for node in nodes]
        if not self._time:
            outdated = view.nodes(f"WHERE id IN {AMONG} AND NOT {CURRENT}", listed(ids))
            return {node.id: render.standing(view, node).state for node in outdated}
        # The catalog knows only the present, so validity's rules are replayed on the links that held then.
        found = {
            node.id: render.SUPERSEDED for node in nodes if node.model == "State" and is_retired(self.content(node))
        }
        for node in view.catalog.column(_EVER_CHALLENGED, listed(ids)):
            if self._was_superseded(node):
                found[node] = render.SUPERSEDED
            elif self.nodes(self._pointing_at(node, "invalidates")):
                found[node] = render.INVALIDATED
        return found

    def _was_superseded(self, node_id: str) -> bool:
        chain = [node_id]
        for earlier in chain:  # it grows by successors that had been forgotten
            later = [node for node in self._pointing_at(earlier, "supersedes") if node.id not in chain]
            if self.nodes(later):
                return True
            chain += [node.id for node in later]
        return False

    def _pointing_at(self, node_id: str, relation: str) -> list[Node]:
        links = self.links(self._view.links(target=node_id, relation=relation, state=None))
        return nodes_among(self._view, {link.source for link in links} - {node_id})

    def content(self, node: Node) -> Resource:
        """For a node that `nodes` returned."""
        return self._changed.get(node.id) or self._view.content(node.id)
