"""Cuts a project into periods, and its regions into groups small enough to draw."""

import re
from datetime import datetime
from typing import NamedTuple

from memgraph.features.browsing import queries
from memgraph.features.browsing.queries import Place
from memgraph.graph.regions import communities_among, regions
from memgraph.graph.view import Node, View

_WITHOUT_PERIODS = 4_000
_SMALLEST_PERIOD = 1_000
_MOST_PERIODS = 32
_SMALLEST_GROUP = 6
_LARGEST_GROUP = 200


class Period(NamedTuple):
    """Nodes that follow each other in time. `start` and `end` are the places of its first and last."""

    offset: int
    size: int
    start: Place
    end: Place

    @staticmethod
    def is_id(text: str) -> bool:
        return bool(re.fullmatch(r"p[0-9]{1,12}", text))

    @property
    def id(self) -> str:
        return f"p{self.offset}"

    @property
    def last(self) -> str:
        return self.end[0]

    @property
    def name(self) -> str:
        """In UTC."""
        if not self.start[0]:
            return "Undated"
        first, last = datetime.fromisoformat(self.start[0]), datetime.fromisoformat(self.last)
        if first.date() == last.date():
            return f"{first.day} {first:%b %Y, %H:%M}" + (
                f"–{last:%H:%M}" if self.start[0][:16] != self.last[:16] else ""
            )
        start = f"{first:%b %Y}" if first.year != last.year else f"{first:%b}"
        return f"{first.day} {start} – {last.day} {last:%b %Y}"

    def answers_to(self, text: str) -> bool:
        return self.is_id(text) and self.offset <= int(text[1:]) < self.offset + self.size

    def contains(self, place: Place) -> bool:
        return self.start <= place <= self.end

    def nodes(self, view: View, most: int = -1) -> list[Node]:
        return queries.nodes_between(view, self.start, self.end, most)


class Group(NamedTuple):
    members: list[str]  # best connected first
    part: int  # from 1: what is too large to draw at once is cut into parts
    region: int | None  # its number in graph_skeleton
    loose: bool  # of nodes that are in no region large enough to draw


def periods(view: View) -> list[Period]:
    """Oldest first, all but the last of one size. None at all if the project can be read whole."""
    total = queries.count_all_nodes(view)
    if total <= _WITHOUT_PERIODS:
        return []
    size = _SMALLEST_PERIOD
    while size * _MOST_PERIODS < total and size < _WITHOUT_PERIODS:
        size *= 2
    found = []
    end = ("", -1)
    for offset in range(0, total, size):
        amount = min(size, total - offset)
        start = queries.place_after(view, end, 0)
        end = queries.place_after(view, end, amount - 1)
        found.append(Period(offset, amount, start, end))
    return found


def project_groups(view: View, ids: list[str]) -> list[Group]:
    """The regions that agents see. Each node is in one group."""
    found = regions(view)
    members = {region.number: dict.fromkeys(region.members) for region in found.all}
    unplaced = []
    for node in ids:
        number = found.number_of(view, node)
        if number is None:
            unplaced.append(node)
        else:
            members[number][node] = None
    groups: list[Group] = []
    for number, region in members.items():
        if len(region) < _SMALLEST_GROUP:
            unplaced += region
        else:
            groups += _in_parts(list(region), region=number)
    left_over = set(unplaced)
    return groups + local_groups(view, [node for node in ids if node in left_over])


def local_groups(view: View, ids: list[str]) -> list[Group]:
    """Regions found among these nodes alone, such as a period's. Each node is in one group."""
    found = [members for members in communities_among(view, ids) if len(members) >= _SMALLEST_GROUP]
    placed = {node for members in found for node in members}
    groups = [group for members in found for group in _in_parts(members)]
    return groups + _in_parts([node for node in ids if node not in placed], loose=True)


def _in_parts(members: list[str], *, region: int | None = None, loose: bool = False) -> list[Group]:
    starts = range(0, len(members), _LARGEST_GROUP)
    return [Group(members[start : start + _LARGEST_GROUP], part, region, loose) for part, start in enumerate(starts, 1)]
