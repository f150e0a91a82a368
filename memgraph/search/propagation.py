"""Which nodes take a share of a good match's score, because they are linked to it. Nodes are row numbers."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memgraph.graph.view import View
from memgraph.search.filters import Filter

# A node with more links than this, in one direction, says little about any one neighbour.
_HUB_LINKS = 12
_LINK_SHARE = 0.08
# By distance along `next`. A step is read in the light of the ones before it, more than of those after.
_SHARES_FORWARD, _SHARES_BACKWARD = (0.4, 0.3), (0.25, 0.2)
_FORWARD, _BACKWARD = ("source", "target"), ("target", "source")


class Edge(NamedTuple):
    origin: int
    neighbour: int
    share: float


def _number_of(end: str, only: Filter) -> str:
    return f"(SELECT number FROM nodes WHERE id = {end} AND NOT forgotten {only.sql})"


def along_links(view: View, origins: list[int], only: Filter) -> Iterator[Edge]:
    for origin in origins:
        for near, far in (_FORWARD, _BACKWARD):
            # Ranking puts a successor in its place, and what it replaced gains nothing by it.
            others = view.catalog.column(
                f"SELECT {_number_of(far, only)} FROM holding_links"
                f" WHERE {near} = (SELECT id FROM nodes WHERE number = ?)"
                " AND relation NOT IN ('next', 'supersedes') LIMIT ?",
                *only.arguments,
                origin,
                _HUB_LINKS + 1,
            )
            if len(others) <= _HUB_LINKS:
                yield from (Edge(origin, other, _LINK_SHARE) for other in others if other and other != origin)


def along_sequences(view: View, origins: list[int], only: Filter) -> Iterator[Edge]:
    for (near, far), shares in ((_FORWARD, _SHARES_FORWARD), (_BACKWARD, _SHARES_BACKWARD)):
        step = (
            f"SELECT number, (SELECT {_number_of(far, only)} FROM holding_links WHERE {near} = start.id"
            " AND relation = 'next' AND source != target) FROM nodes start"
            " WHERE number IN (SELECT value FROM json_each(?))"
        )
        reached = {origin: origin for origin in origins}
        for share in shares:
            following = dict(view.catalog.rows(step, *only.arguments, json.dumps([*reached.values()])))
            reached = {
                origin: following[last] for origin, last in reached.items() if following[last] not in (None, origin)
            }
            yield from (Edge(origin, other, share) for origin, other in reached.items())


def parents(view: View, numbers: Iterable[int]) -> dict[int, str]:
    """The id of the whole that each step of a sequence belongs to."""
    rows = view.catalog.rows(
        "SELECT number, coalesce("
        "(SELECT source FROM holding_links WHERE target = nodes.id AND relation = 'contains'),"
        "(SELECT target FROM holding_links WHERE source = nodes.id AND relation = 'partOf'))"
        " FROM nodes WHERE number IN (SELECT value FROM json_each(?))",
        json.dumps([*numbers]),
    )
    return {number: parent for number, parent in rows if parent}
