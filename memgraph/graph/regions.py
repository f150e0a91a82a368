"""Regions: groups of nodes that link more to each other than to the rest (Louvain communities)."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from memgraph.graph.census import AMONG, census, changed_graphs, following, last_followed, listed
from memgraph.graph.sample import ANY_TIME, Sample, draw_sample, links_among, neighbours
from memgraph.graph.view import View

SAMPLE_SIZE = 1_500
_ALWAYS_FRESH = 256
_ASKED_NEIGHBOURS = 50


class Region(NamedTuple):
    number: int
    members: list[str]  # the most linked first


def communities(sample: Sample) -> list[list[int]]:
    """Largest first, each with its most linked node first. A node with no link is in none."""
    return _communities(tuple((source, target) for source, _, target in sample.links))


def communities_among(view: View, ids: list[str]) -> list[list[str]]:
    """Like `communities`, for nodes that the project's regions do not reach."""
    sample = Sample(ids, links_among(view, ids), len(ids), partial=False)
    return [[ids[node] for node in group] for group in communities(sample)]


@lru_cache(maxsize=4)
def _communities(links: tuple[tuple[int, int], ...]) -> list[list[int]]:
    if not links:
        return []
    import networkx

    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(sorted({end for link in links for end in link}))
    graph.add_edges_from(links)
    # Stopping when a level gains little saves most of the time on graphs with no clear regions.
    found = networkx.community.louvain_communities(graph, seed=0, threshold=1e-3)
    groups = [sorted(group, key=lambda node: (-graph.degree[node], node)) for group in found]
    return sorted(groups, key=lambda group: (-len(group), group[0]))


class Regions:
    """Found among the settled nodes, so that most writes leave them as they are. Newer nodes join a neighbour's."""

    def __init__(self) -> None:
        self.all: list[Region] = []
        self.sample = Sample([], [], 0, False)
        self._numbers: dict[str, int] = {}
        self._groups: list[list[int]] = []
        self._sequence = 0
        self._until = ""

    def catch_up(self, view: View) -> None:
        if view.catalog.sequence == self._sequence:
            return
        until = _settled_until(view)
        if until != self._until or self._is_disturbed(view):
            self.sample = draw_sample(view, SAMPLE_SIZE, until=until)
            self._groups = communities(self.sample)
        self.sample = self.sample._replace(total=census(view).nodes)
        self.all = [Region(n, [self.sample.ids[node] for node in group]) for n, group in enumerate(self._groups)]
        self._numbers = {node: region.number for region in self.all for node in region.members}
        if not self.sample.partial:
            self._place_newcomers(view, until)
        self._sequence = view.catalog.sequence
        self._until = until

    def _is_disturbed(self, view: View) -> bool:
        if (changed := changed_graphs(view, self._sequence)) is None:
            return True
        newer = set(view.catalog.column("SELECT id FROM nodes WHERE created > ?", self._until))
        links = view.catalog.rows(f"SELECT id, source, target FROM links WHERE id IN {AMONG}", listed(changed))
        sampled = set(self.sample.ids)
        if any(newer.isdisjoint(ends) and not sampled.isdisjoint(ends) for _, *ends in links):
            return True
        return not set(changed) <= newer.union(link for link, _, _ in links)

    def _place_newcomers(self, view: View, until: str) -> None:
        for node in view.catalog.column(
            "SELECT id FROM nodes WHERE created > ? AND NOT forgotten ORDER BY created, id", until
        ):
            if (number := self.number_of(view, node)) is not None:
                self._numbers[node] = number
                self.all[number].members.append(node)

    def number_of(self, view: View, node: str) -> int | None:
        """The node's region, or that of most of the nearest nodes that have one, up to two links away."""
        if node in self._numbers:
            return self._numbers[node]
        near = neighbours(view, node, _ASKED_NEIGHBOURS)
        votes = Counter(self._numbers[other] for other in near if other in self._numbers)
        if not votes and self.sample.partial:
            further = (other for middle in near for other in neighbours(view, middle, _ASKED_NEIGHBOURS))
            votes = Counter(self._numbers[other] for other in further if other in self._numbers)
        return min(votes, key=lambda number: (-votes[number], number), default=None)


def _settled_until(view: View) -> str:
    """The creation time of the newest settled node. It moves in steps, and leaves at most 1 node in 16 after it."""
    total = view.catalog.scalar("SELECT count(*) FROM nodes")
    if total <= _ALWAYS_FRESH:
        return ANY_TIME
    step = min(1 << (total.bit_length() - 5), _ALWAYS_FRESH)
    return str(view.catalog.scalar("SELECT created FROM nodes ORDER BY created DESC LIMIT 1 OFFSET ?", total % step))


def regions_at_hand(view: View) -> Regions | None:
    """Without a wait: fresh in a small graph, and otherwise as they were last shown, if they were."""
    small = (view.catalog.scalar("SELECT max(number) FROM nodes") or 0) <= _ALWAYS_FRESH
    return regions(view) if small else last_followed(view, Regions)


def regions(view: View) -> Regions:
    return following(view, Regions)
