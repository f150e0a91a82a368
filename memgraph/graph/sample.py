"""The graph in memory: all of it if it is small, and otherwise a part that depends only on what is stored."""

from collections import deque
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from memgraph.graph.census import AMONG, census, listed
from memgraph.graph.view import View

if TYPE_CHECKING:
    import networkx

ANY_TIME = "~"  # sorts after every timestamp
_FAN_OUT = 8
_NODES_PER_START = 25
_NEIGHBOURS = (
    "SELECT DISTINCT id FROM (SELECT target AS other FROM holding_links WHERE source = ?1 UNION ALL"
    " SELECT source FROM holding_links WHERE target = ?1) CROSS JOIN nodes ON id = other"
    " WHERE id != ?1 AND NOT forgotten AND created <= ?3 ORDER BY id LIMIT ?2"
)


def neighbours(view: View, node: str, most: int = -1, until: str = ANY_TIME) -> list[str]:
    """Remembered nodes one link away, in either direction. Ids are hashes, so the first few are a uniform sample."""
    return view.catalog.column(_NEIGHBOURS, node, most, until)


class Sample(NamedTuple):
    """Nodes are numbered by their place in `ids`, which makes every algorithm's ties fall the same way."""

    ids: list[str]
    links: list[tuple[int, str, int]]  # open links between different nodes of the sample
    total: int
    partial: bool

    @property
    def caveat(self) -> str:
        return f"Sampled: {len(self.ids):,} of {self.total:,} nodes." if self.partial else ""

    def undirected(self) -> "networkx.Graph[int]":
        import networkx

        graph: networkx.Graph[int] = networkx.Graph()
        graph.add_nodes_from(range(len(self.ids)))
        graph.add_edges_from((source, target) for source, _, target in self.links)
        return graph


def draw_sample(view: View, size: int, *, around: Iterable[str] = (), until: str = ANY_TIME) -> Sample:
    """Of the nodes created by `until`. A partial sample grows along links, from `around` and from the lowest ids."""
    lowest = "SELECT id FROM nodes WHERE NOT forgotten AND +created <= ? ORDER BY id LIMIT ?"
    ids = view.catalog.column(lowest, until, size + 1)
    partial = len(ids) > size
    if partial:
        ids = sorted(_grow(view, list(around), ids, size, until))
    return Sample(ids, links_among(view, ids), census(view).nodes, partial)


def links_among(view: View, ids: list[str]) -> list[tuple[int, str, int]]:
    """As `Sample.links`."""
    place = {node: number for number, node in enumerate(ids)}
    leaving = f"SELECT source, relation, target FROM holding_links WHERE source IN {AMONG}"
    return sorted(
        (place[source], relation, place[target])
        for source, relation, target in view.catalog.execute(leaving, (listed(ids),))
        if target in place and target != source
    )


def _grow(view: View, around: list[str], starts: list[str], size: int, until: str) -> set[str]:
    chosen = set(around)

    def spread(first: list[str], room: int) -> None:
        pending = deque(first)
        while pending and len(chosen) < room:
            fresh = [node for node in neighbours(view, pending.popleft(), _FAN_OUT, until) if node not in chosen]
            chosen.update(fresh[: room - len(chosen)])
            pending += fresh

    spread(around, size // 2)
    step = max(size // _NODES_PER_START, 1)
    for offset in range(0, len(starts), step):
        if len(chosen) >= size:
            break
        first = [node for node in starts[offset : offset + step] if node not in chosen][: size - len(chosen)]
        chosen.update(first)
        spread(first, size)
    return chosen
