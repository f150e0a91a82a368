"""The graph as something to draw, at a cost that does not grow with the project.

A small project is all nodes. A larger one is regions of closely linked nodes, and a very large one is
periods of time, each of which opens into regions. Grouping ignores the moment and the filters, so the
picture keeps its shape while they change.
"""

from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

from memgraph.features.browsing import queries, timeline
from memgraph.features.browsing.cards import Data, doubts, heading, phrase, source_of, summary
from memgraph.features.browsing.grouping import Group, Period, local_groups, periods, project_groups
from memgraph.features.browsing.timeline import Moment
from memgraph.graph import render
from memgraph.graph.past import Past
from memgraph.graph.queries import nodes_among
from memgraph.graph.resolve import resolve
from memgraph.graph.view import Link, Node, View
from memgraph.text.wording import clip

DRAWN_AT_ONCE = 300
NO_TRIGGER = "none"
_MOST_OPEN_PERIODS = 2
_MOST_OPEN_REGIONS = 5
_SAMPLED_PER_PERIOD = 12
_TIES_PER_GROUP = 2
_LEAST_SHARE_WITH_TRIGGER = 1 / 3
_MOST_LINKS_READ = 30_000
_MOST_LINKS_DRAWN = 3_000


class Filters(NamedTuple):
    by: str | None = None  # "trigger" or "model". Default: whichever tells more nodes apart
    hidden: frozenset[str] = frozenset()
    agent: str | None = None
    outdated: bool = True

    def key(self, node: Node) -> str:
        return self._key(node.model, node.trigger)

    def _key(self, model: str, trigger: str) -> str:
        return model if self.by == "model" else trigger or NO_TRIGGER

    def admits(self, node: Node) -> bool:
        return self.admits_kind(node.model, node.trigger, node.agent)

    def admits_kind(self, model: str, trigger: str, agent: str) -> bool:
        return self._key(model, trigger) not in self.hidden and self.agent in (None, agent)


def _default_colours(view: View) -> str:
    """By trigger, a memory of people and projects would be all grey."""
    share = queries.share_with_trigger(view, DRAWN_AT_ONCE)
    return "model" if share is not None and share < _LEAST_SHARE_WITH_TRIGGER else "trigger"


def picture(view: View, *, only: Filters, at: str | None, position: int, opened: list[str], focus: str | None) -> Data:
    """`opened` holds ids of periods, and of nodes whose regions are open. `focus` shows one node's surroundings."""
    moment = timeline.moment(view, at, position)
    only = only._replace(by=only.by or _default_colours(view))
    drawing = _Drawing(view, moment, only)
    centre = resolve(view, focus, forgotten=True) if focus else None
    if centre:
        drawing.add_nodes(_surroundings(view, centre.id))
    elif spans := periods(view):
        drawing.add_periods(spans, opened)
    elif len(nodes := queries.all_nodes(view)) > DRAWN_AT_ONCE:
        drawing.add_groups(nodes, project_groups(view, [node.id for node in nodes]), opened)
    else:
        drawing.add_nodes(nodes)
    return drawing.finish() | {
        "by": only.by,
        "focus": {"id": centre.id, "name": clip(centre.name, 200)} if centre else None,
        "position": moment.position,
        "commits": moment.total,
        "commit": heading(view, moment.commit, 200),
    }


def _surroundings(view: View, centre: str) -> list[Node]:
    """Up to two links away, nearest first."""
    found = {centre: None}
    ring = [centre]
    for _ in range(2):
        near = queries.ever_linked_to(view, ring, DRAWN_AT_ONCE * 4)
        ring = [node for node in dict.fromkeys(near) if node not in found][: DRAWN_AT_ONCE - len(found)]
        found.update(dict.fromkeys(ring))
    return nodes_among(view, found)


class _Drawing:
    def __init__(self, view: View, moment: Moment, only: Filters) -> None:
        self.view = view
        self.moment = moment
        self.only = only
        self.past = Past(view, None if moment.is_now else moment.time, moment.commit)
        self.nodes: list[Data] = []
        self.groups: list[Data] = []
        self.open: list[Data] = []
        self.links: list[Link] = []
        self.shown_as: dict[str, str] = {}  # node id to the id of what stands for it
        self.legend: Counter[str] = Counter()
        self.agents: set[str] = set()
        self.outdated: dict[str, str] = {}  # node id to its standing
        self.closed_periods: list[Period] = []

    def add_nodes(self, nodes: list[Node]) -> None:
        self._draw(self._take_in(nodes), None)

    def add_groups(self, nodes: list[Node], groups: list[Group], opened: list[str], within: str | None = None) -> None:
        visible = {node.id: node for node in self._take_in(nodes)}
        wanted = set([entry for entry in opened if not Period.is_id(entry)][-_MOST_OPEN_REGIONS:])
        for group in groups:
            members = [visible[member] for member in group.members if member in visible]
            group_id = f"r{group.members[0]}"
            name = self._name(group, members)
            if keys := wanted.intersection(group.members):
                self.open.append({"id": min(keys), "name": name})
                self._draw(members, group_id)
            elif members:
                self.shown_as.update((member.id, group_id) for member in members)
                entry = self._group(group_id, name, len(members), members)
                self.groups.append(entry | {"open": group.members[0], "within": within, "region": group.region})

    def _name(self, group: Group, members: list[Node]) -> str:
        """A group is named after one of its nodes that is visible at this moment, under these filters."""
        if not members:
            return "An empty region"
        head = next((node for node in members if node.id not in self.outdated), members[0])
        months = sorted(node.created[:7] for node in members if node.created)
        if group.loose and months and months[0] != months[-1]:
            return f"{months[0]} to {months[-1]}"
        name = "Loosely linked" if group.loose else clip(head.name, 80)
        return f"{name}, part {group.part}" if group.part > 1 else name

    def _take_in(self, nodes: list[Node]) -> list[Node]:
        """Notes their links, kinds and agents, and returns those that the moment and the filters let through."""
        self._add_links_from(nodes)
        remembered = self.past.nodes(nodes)
        self.agents.update(node.agent for node in nodes)
        self.outdated |= self.past.outdated(remembered)
        admitted = filter(self.only.admits, remembered)
        shown = [node for node in admitted if self.only.outdated or node.id not in self.outdated]
        self.legend.update(map(self.only.key, shown))
        return shown

    def _add_links_from(self, nodes: list[Node]) -> None:
        self.links += self.past.links(queries.all_links_from(self.view, [node.id for node in nodes], _MOST_LINKS_READ))

    def _draw(self, nodes: list[Node], within: str | None) -> None:
        self.shown_as.update((node.id, node.id) for node in nodes)
        self.nodes += [
            {
                "id": node.id,
                "name": clip(node.name, 200),
                "model": node.model,
                "trigger": node.trigger or None,
                "key": self.only.key(node),
                "status": self.outdated.get(node.id, render.CURRENT),
                "doubts": doubts(self.view, node) if self.moment.is_now else [],
                "text": summary(self.past.content(node)),
                "textAsOf": self._text_as_of(node),
                "source": source_of(self.past.content(node)),
                "within": within,
            }
            for node in nodes
        ]

    def _text_as_of(self, node: Node) -> str | None:
        """Set if its text is known only as of a later import."""
        if self.moment.is_now:
            return None
        content = self.past.content(node)
        time = timeline.dated_by_import(self.view, content, content.text("prov:wasGeneratedBy"))
        return time if time and time > self.moment.time else None

    def _group(self, group_id: str, name: str, size: int, sample: list[Node]) -> Data:
        return {"id": group_id, "name": name, "size": size, "mix": Counter(map(self.only.key, sample)).most_common()}

    def add_periods(self, spans: list[Period], opened: list[str]) -> None:
        chosen = [span for entry in opened for span in spans if span.answers_to(entry)][-_MOST_OPEN_PERIODS:]
        forgotten = queries.places(self.view, [node.id for node in self._forgotten()]).values()
        for span in spans:
            if span in chosen:
                self.open.append({"id": next(filter(span.answers_to, opened)), "name": span.name})
                nodes = span.nodes(self.view)
                self.add_groups(nodes, local_groups(self.view, [node.id for node in nodes]), opened, span.id)
                continue
            sample = self.past.nodes(span.nodes(self.view, _SAMPLED_PER_PERIOD))
            self.legend.update(dict.fromkeys(map(self.only.key, sample), 0))
            self.agents.update(node.agent for node in sample)
            size = self._size(span) - sum(map(span.contains, forgotten))
            if size > 0:
                self.closed_periods.append(span)
                entry = self._group(span.id, span.name, size, list(filter(self.only.admits, sample)))
                self.groups.append(entry | {"open": span.id, "within": None, "region": None})
                self._add_links_from(sample)
                self.shown_as.update((node.id, span.id) for node in sample)

    def _forgotten(self) -> list[Node]:
        """Those that `_size` counts although they had been forgotten by then."""
        found = queries.forgotten_nodes(self.view, self._until)
        remembered = {node.id for node in self.past.nodes(found)}
        return [node for node in found if node.id not in remembered and self.only.admits(node)]

    @property
    def _until(self) -> str:
        return "~" if self.moment.is_now else self.moment.time

    def _size(self, span: Period) -> int:
        only = self.only
        if not only.hidden and not only.agent and span.last <= self._until:
            return span.size
        tally = queries.tally_between(self.view, span.start, span.end, self._until)
        return sum(amount for model, trigger, agent, amount in tally if only.admits_kind(model, trigger, agent))

    def finish(self) -> Data:
        self._place_far_ends()
        drawn = {node["id"] for node in self.nodes}
        links = []
        ties: Counter[tuple[str, str]] = Counter()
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
            far_ends = {link.target for link in self.links} - self.shown_as.keys()
            for node, place in queries.places(self.view, far_ends).items():
                if (span := self.closed_periods[bisect_right(starts, place) - 1]).contains(place):
                    self.shown_as[node] = span.id


def _strongest(ties: Counter[tuple[str, str]], drawn: set[str]) -> list[Data]:
    """A few ties of each group. All of them would be one grey web."""
    taken: Counter[str] = Counter()
    kept = []
    for (source, target), weight in ties.most_common():
        if any(taken[end] < _TIES_PER_GROUP for end in (source, target) if end not in drawn):
            taken.update((source, target))
            kept.append({"source": source, "target": target, "weight": weight})
    return kept
