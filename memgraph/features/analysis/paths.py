"""The shortest way from one node to another, searched from both ends without loading the graph."""

from collections.abc import Collection
from typing import NamedTuple

from memgraph.graph.sample import neighbours
from memgraph.graph.view import View

MOST_VISITED = 50_000


class Route(NamedTuple):
    nodes: list[str]  # empty if none was found
    gave_up: bool = False


def shortest_route(
    view: View, start: str, goal: str, most_visited: int = MOST_VISITED, *, avoiding: Collection[str] | None = None
) -> Route:
    """Over open links in either direction, and never through a forgotten node.

    With `avoiding`, a detour: through none of those nodes, nor along a link between the two ends.
    """
    if start == goal:
        return Route([start])
    came_from: tuple[dict[str, str], dict[str, str]] = {start: ""}, {goal: ""}
    frontiers = [[start], [goal]]
    while all(frontiers):
        side = len(frontiers[1]) < len(frontiers[0])
        own, other, reached = came_from[side], came_from[not side], []
        for node in frontiers[side]:
            if len(own) + len(other) > most_visited:
                return Route([], gave_up=True)
            for neighbour in neighbours(view, node):
                barred = avoiding is not None and (neighbour in avoiding or {node, neighbour} == {start, goal})
                if neighbour not in own and not barred:
                    own[neighbour] = node
                    reached.append(neighbour)
                    if neighbour in other:
                        return Route(_trail(came_from[0], neighbour)[::-1] + _trail(came_from[1], neighbour)[1:])
        frontiers[side] = reached
    return Route([])


def _trail(came_from: dict[str, str], node: str) -> list[str]:
    trail = [node]
    while node := came_from[node]:
        trail.append(node)
    return trail
