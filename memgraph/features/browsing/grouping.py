"""Cuts a project into periods, and a period into regions small enough to draw."""

import re
from collections import deque
from datetime import datetime
from typing import NamedTuple

from memgraph.graph.view import Link, Node, View

_WITHOUT_PERIODS = 4_000
_SMALLEST_PERIOD, _MOST_PERIODS = 1_000, 32
_USUAL_REGION, _LARGEST_REGION, _SMALLEST_REGION = 80, 200, 6
_FEWEST_HUBS, _ROUNDS = 8, 2
_Bound = tuple[str, int]
IN_PERIOD = "(created, number) BETWEEN (?, ?) AND (?, ?)"


class Period(NamedTuple):
    """Nodes that follow each other in time. `start` and `end` are the (created, number) of its first and last."""

    offset: int
    size: int
    start: _Bound
    end: _Bound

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
    def bounds(self) -> tuple[str | int, ...]:
        return (*self.start, *self.end)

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

    def holds(self, place: _Bound) -> bool:
        return self.start <= place <= self.end

    def nodes(self, view: View, most: int = -1) -> list[Node]:
        return view.nodes(f"WHERE {IN_PERIOD} ORDER BY created, number LIMIT ?", *self.bounds, most)


class Region(NamedTuple):
    members: list[str]  # best connected first
    loose: int = 0  # from 1, for nodes that belong to no hub


def periods(view: View) -> list[Period]:
    """Oldest first, all but the last of one size. None at all if the project can be read whole."""
    total = view.catalog.scalar("SELECT count(*) FROM nodes")
    if total <= _WITHOUT_PERIODS:
        return []
    size = _SMALLEST_PERIOD
    while size * _MOST_PERIODS < total and size < _WITHOUT_PERIODS:
        size *= 2
    following = "SELECT created, number FROM nodes WHERE (created, number) > (?, ?) ORDER BY 1, 2 LIMIT 1 OFFSET ?"
    found, end = [], ("", -1)
    for offset in range(0, total, size):
        amount = min(size, total - offset)
        start, end = (view.catalog.rows(following, *end, skipped)[0] for skipped in (0, amount - 1))
        found.append(Period(offset, amount, start, end))
    return found


def regions(nodes: list[Node], links: list[Link]) -> list[Region]:
    """Every node is in one. A region grows outwards from a hub until it meets another.

    Unlike a search for the best cut, this takes milliseconds, and one more commit barely changes it.
    """
    near: dict[str, list[str]] = {node.id: [] for node in nodes}
    for link in links:
        if link.source in near and link.target in near and link.source != link.target:
            near[link.source].append(link.target)
            near[link.target].append(link.source)
    by_degree = sorted(near, key=lambda node: -len(near[node]))
    found: list[list[str]] = []
    free = set(near)
    for _ in range(_ROUNDS):
        grown = _grow(_hubs([node for node in by_degree if node in free], near), near, free)
        found += [
            sorted(region, key=lambda node: -len(near[node])) for region in grown if region[_SMALLEST_REGION - 1 :]
        ]
        free = set(near).difference(*found)
    rest = [node for node in by_degree if node in free]
    starts = enumerate(range(0, len(rest), _LARGEST_REGION), 1)
    return [*map(Region, found), *(Region(rest[start : start + _LARGEST_REGION], number) for number, start in starts)]


def _hubs(candidates: list[str], near: dict[str, list[str]]) -> list[str]:
    hubs: list[str] = []
    beside_a_hub: set[str] = set()
    wanted = max(len(candidates) // _USUAL_REGION, _FEWEST_HUBS)
    for node in candidates:
        if len(hubs) < wanted and near[node] and node not in beside_a_hub:
            hubs.append(node)
            beside_a_hub.update(near[node])
    return hubs


def _grow(hubs: list[str], near: dict[str, list[str]], free: set[str]) -> list[list[str]]:
    grown = [[hub] for hub in hubs]
    free = free - {*hubs}
    waiting = deque(zip(hubs, grown, strict=True))
    while waiting:
        node, region = waiting.popleft()
        for other in near[node]:
            if other in free and len(region) < _LARGEST_REGION:
                free.remove(other)
                region.append(other)
                waiting.append((other, region))
    return grown
