"""The graph as something to draw, at a cost that does not grow with the project.

A small project is all nodes. A larger one is regions of closely linked nodes, and a very large one is
periods of time, each of which opens into regions. Grouping ignores the moment and the filters, so the
picture keeps its shape while they change.
"""

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from memgraph.features.browsing.cards import FORGOTTEN, Data, heading, phrase, summary
from memgraph.features.browsing.grouping import IN_PERIOD, Period, periods, regions
from memgraph.features.browsing.past import Past
from memgraph.features.browsing.timeline import Moment
from memgraph.graph.resolve import resolve
from memgraph.graph.view import Link, Node, View
from memgraph.text.wording import clip

DRAWN_AT_ONCE = 300
NO_TRIGGER = "none"
_MOST_OPEN_PERIODS, _MOST_OPEN_REGIONS = 2, 5
_SAMPLED_PER_PERIOD = 12
_TIES_PER_GROUP = 2
_LEAST_SHARE_WITH_TRIGGER = 1 / 3
_MOST_LINKS_READ, _MOST_LINKS_DRAWN = 30_000, 3_000
_AMONG = "IN (SELECT value FROM json_each(?))"


class Filters(NamedTuple):
    by: str = "trigger"  # or "model"
    hidden: frozenset[str] = frozenset()
    agent: str | None = None
    outdated: bool = True

    def key(self, node: Node) -> str:
        return node.model if self.by == "model" else node.trigger or NO_TRIGGER

    def admits(self, node: Node) -> bool:
        return self.key(node) not in self.hidden and self.agent in (None, node.agent)


def telling_colours(view: View) -> str:
    """By trigger, a memory of people and projects would be all grey."""
    share = view.catalog.scalar(
        "SELECT avg(trigger != '') FROM (SELECT trigger FROM nodes ORDER BY created DESC LIMIT ?)", DRAWN_AT_ONCE
    )
    return "model" if share is not None and share < _LEAST_SHARE_WITH_TRIGGER else "trigger"


def picture(view: View, moment: Moment, only: Filters, *, opened: list[str], focus: str | None = None) -> Data:
    """`opened` holds ids of periods, and of nodes whose regions are open. `focus` shows one node's surroundings."""
    drawing = _Drawing(view, moment, only)
    centre = resolve(view, focus, forgotten=True) if focus else None
    if centre:
        drawing.add_nodes(_surroundings(view, centre.id), None)
    elif spans := periods(view):
        drawing.add_periods(spans, opened)
    else:
        nodes = view.nodes("ORDER BY created, id")
        drawing.add_nodes(nodes, opened if len(nodes) > DRAWN_AT_ONCE else None)
    return drawing.finish() | {
        "by": only.by,
        "focus": {"id": centre.id, "name": clip(centre.name, 200)} if centre else None,
        "position": moment.position,
        "commits": moment.total,
        "commit": heading(view, moment.commit, 200),
    }


def _surroundings(view: View, centre: str) -> list[Node]:
    """Up to two links away, nearest first."""
    found, ring = {centre: None}, [centre]
    for _ in range(2):
        near = view.catalog.column(
            f"SELECT target FROM links WHERE source {_AMONG} UNION ALL SELECT source FROM links WHERE target {_AMONG}"
            " LIMIT ?",
            *[json.dumps(ring)] * 2,
            DRAWN_AT_ONCE * 4,
        )
        ring = [node for node in dict.fromkeys(near) if node not in found][: DRAWN_AT_ONCE - len(found)]
        found.update(dict.fromkeys(ring))
    return view.nodes(f"WHERE id {_AMONG} ORDER BY created, id", json.dumps(list(found)))


def _links_from(view: View, nodes: list[Node]) -> list[Link]:
    rows = view.catalog.rows(
        f"SELECT id, source, relation, target, state FROM links WHERE source {_AMONG} LIMIT ?",
        json.dumps([node.id for node in nodes]),
        _MOST_LINKS_READ,
    )
    return [Link(*row) for row in rows]


class _Drawing:
    def __init__(self, view: View, moment: Moment, only: Filters) -> None:
        self.view, self.moment, self.only, self.past = view, moment, only, Past(view, moment)
        self.nodes: list[Data] = []
        self.groups: list[Data] = []
        self.open: list[Data] = []
        self.links: list[Link] = []
        self.shown_as: dict[str, str] = {}  # node id to the id of what stands for it
        self.legend: Counter[str] = Counter()
        self.agents: set[str] = set()
        self.closed_periods: list[Period] = []

    def add_nodes(self, nodes: list[Node], opened: list[str] | None, within: str | None = None) -> None:
        """As regions, unless `opened` is None."""
        links = _links_from(self.view, nodes)
        self.links += self.past.links(links)
        remembered = self.past.nodes(nodes)
        self.legend.update(map(self.only.key, remembered))
        self.agents.update(node.agent for node in nodes)
        outdated = self._outdated(remembered)
        visible = {n.id: n for n in remembered if self.only.admits(n) and (self.only.outdated or n.id not in outdated)}
        if opened is None:
            self._draw(list(visible.values()), outdated, within)
            return
        wanted = set([entry for entry in opened if not Period.is_id(entry)][-_MOST_OPEN_REGIONS:])
        for region, loose in regions(nodes, links):
            members, group = [visible[member] for member in region if member in visible], f"r{region[0]}"
            # Named after a node that it holds at this moment, under these filters.
            name = clip(members[0].name, 80) if members else "An empty region"
            if loose:
                name = "Loosely linked" + f", part {loose}" * (loose > 1)
            if keys := wanted.intersection(region):
                self.open.append({"id": min(keys), "name": name})
                self._draw(members, outdated, group)
            elif members:
                self.shown_as.update((member.id, group) for member in members)
                self._group(group, region[0], name, len(members), members, within)

    def _outdated(self, nodes: list[Node]) -> dict[str, str]:
        rows = self.view.catalog.rows(
            f"SELECT id, source, relation, target, state FROM links WHERE target {_AMONG}"
            " AND relation IN ('invalidates', 'supersedes') AND source != target ORDER BY relation",
            json.dumps([node.id for node in nodes]),
        )
        links = self.past.links([Link(*row) for row in rows])
        sources = self.view.nodes(f"WHERE id {_AMONG}", json.dumps([link.source for link in links]))
        remembered = {node.id for node in self.past.nodes(sources)}
        return {link.target: link.relation[:-1] + "d" for link in links if link.source in remembered}

    def _draw(self, nodes: list[Node], outdated: dict[str, str], within: str | None) -> None:
        self.shown_as.update((node.id, node.id) for node in nodes)
        self.nodes += [
            {
                "id": node.id,
                "name": clip(node.name, 200),
                "model": node.model,
                "trigger": node.trigger or None,
                "key": self.only.key(node),
                "status": outdated.get(node.id, "current"),
                "text": summary(self.past.content(node)),
                "within": within,
            }
            for node in nodes
        ]

    def _group(self, group: str, opens: str, name: str, size: int, sample: list[Node], within: str | None) -> None:
        mix = Counter(map(self.only.key, sample)).most_common()
        self.groups.append({"id": group, "open": opens, "name": name, "size": size, "mix": mix, "within": within})

    def add_periods(self, spans: list[Period], opened: list[str]) -> None:
        chosen = [span for entry in opened for span in spans if span.answers_to(entry)][-_MOST_OPEN_PERIODS:]
        forgotten = self._places(node.id for node in self._forgotten()).values()
        for span in spans:
            if span in chosen:
                self.open.append({"id": next(filter(span.answers_to, opened)), "name": span.name})
                self.add_nodes(span.nodes(self.view), opened, span.id)
                continue
            sample = self.past.nodes(span.nodes(self.view, _SAMPLED_PER_PERIOD))
            self.legend.update(dict.fromkeys(map(self.only.key, sample), 0))
            self.agents.update(node.agent for node in sample)
            size = self._size(span) - sum(map(span.holds, forgotten))
            if size > 0:
                self.closed_periods.append(span)
                self._group(span.id, span.id, span.name, size, list(filter(self.only.admits, sample)), None)
                self.links += self.past.links(_links_from(self.view, sample))
                self.shown_as.update((node.id, span.id) for node in sample)

    def _forgotten(self) -> list[Node]:
        """Those that `_size` counts although they had been forgotten by then."""
        found = self.view.nodes(f"WHERE {FORGOTTEN} AND created <= ?", self._until)
        remembered = {node.id for node in self.past.nodes(found)}
        return [node for node in found if node.id not in remembered and self.only.admits(node)]

    @property
    def _until(self) -> str:
        return "~" if self.moment.is_now else self.moment.time

    def _size(self, span: Period) -> int:
        only = self.only
        if not only.hidden and not only.agent and span.last <= self._until:
            return span.size
        key = "model" if only.by == "model" else f"coalesce(nullif(trigger, ''), '{NO_TRIGGER}')"
        size: int = self.view.catalog.scalar(
            f"SELECT count(*) FROM nodes WHERE {IN_PERIOD} AND created <= ? AND {key} NOT {_AMONG}"
            " AND agent = coalesce(?, agent)",
            *span.bounds,
            self._until,
            json.dumps(sorted(only.hidden)),
            only.agent,
        )
        return size

    def finish(self) -> Data:
        self._place_far_ends()
        drawn = {node["id"] for node in self.nodes}
        links, ties = [], Counter[tuple[str, str]]()
        for link in self.links:
            source, target = self.shown_as.get(link.source), self.shown_as.get(link.target)
            if source in drawn and target in drawn:
                links.append({"source": source, "target": target, "phrase": phrase(link.relation)})
            elif source and target and source != target:
                ties[min(source, target), max(source, target)] += 1
        return {
            "nodes": self.nodes,
            "groups": self.groups,
            "open": self.open,
            "links": links[:_MOST_LINKS_DRAWN],
            "linksLeftOut": max(len(links) - _MOST_LINKS_DRAWN, 0),
            "ties": _strongest(ties, drawn),
            # Closed periods are only sampled, so their kinds have no count.
            "legend": [
                {"key": key, "count": None if self.closed_periods else amount}
                for key, amount in sorted(self.legend.items(), key=lambda entry: (entry[0] == NO_TRIGGER, entry[0]))
            ],
            "agents": sorted(filter(None, self.agents))[:200],
        }

    def _place_far_ends(self) -> None:
        if self.closed_periods:
            starts = [span.start for span in self.closed_periods]
            for node, place in self._places({link.target for link in self.links} - self.shown_as.keys()).items():
                if (span := self.closed_periods[bisect_right(starts, place) - 1]).holds(place):
                    self.shown_as[node] = span.id

    def _places(self, nodes: Iterable[str]) -> dict[str, tuple[str, int]]:
        """Where each falls in the order that periods cut."""
        rows = self.view.catalog.rows(f"SELECT id, created, number FROM nodes WHERE id {_AMONG}", json.dumps([*nodes]))
        return {node: (created, number) for node, created, number in rows}


def _strongest(ties: Counter[tuple[str, str]], drawn: set[str]) -> list[Data]:
    """A few ties of each group. All of them would be one grey web."""
    taken: Counter[str] = Counter()
    kept = []
    for (source, target), weight in ties.most_common():
        if any(taken[end] < _TIES_PER_GROUP for end in (source, target) if end not in drawn):
            taken.update((source, target))
            kept.append({"source": source, "target": target, "weight": weight})
    return kept
