"""Centrality, bridges and cycles of a sample."""

from collections import Counter
from typing import TYPE_CHECKING

from memgraph.graph.regions import communities
from memgraph.graph.sample import Sample

if TYPE_CHECKING:
    import networkx

SAMPLE_SIZE = 5_000
_DAMPING, _ROUNDS, _SETTLED = 0.85, 100, 1e-7
# Betweenness searches from as many nodes as make about this many steps along links.
_BETWEENNESS_STEPS = 300_000
_FEWEST_PIVOTS = 8


def pagerank(sample: Sample) -> list[float]:
    """Rank flows along each link's direction. networkx's own needs SciPy, which is large for so short a loop."""
    size = len(sample.ids)
    pairs = sorted({(source, target) for source, _, target in sample.links})
    leaving = Counter(source for source, _ in pairs)
    ranks = [1 / max(size, 1)] * size
    for _ in range(_ROUNDS if pairs else 0):
        stranded = sum(rank for node, rank in enumerate(ranks) if node not in leaving)
        earlier, ranks = ranks, [(1 - _DAMPING + _DAMPING * stranded) / size] * size
        for source, target in pairs:
            ranks[target] += _DAMPING * earlier[source] / leaving[source]
        if sum(abs(new - old) for new, old in zip(ranks, earlier, strict=True)) < _SETTLED:
            break
    return ranks


def pivots_for(graph: "networkx.Graph[int]") -> int | None:
    """How many nodes to search from, or None if all can be afforded."""
    affordable = max(_BETWEENNESS_STEPS // max(graph.number_of_edges(), 1), _FEWEST_PIVOTS)
    return affordable if affordable < len(graph) else None


def betweenness(sample: Sample) -> tuple[dict[int, float], int | None]:
    """The share of shortest paths through each node, ignoring direction, and the pivots if it is an estimate."""
    import networkx

    graph = sample.undirected()
    pivots = pivots_for(graph)
    return networkx.betweenness_centrality(graph, k=pivots, seed=0), pivots


def bridges(sample: Sample) -> list[tuple[int, int]]:
    """Each node that links to a region other than its own, with how many regions it touches; most first."""
    region = {node: number for number, group in enumerate(communities(sample)) for node in group}
    touched: dict[int, set[int]] = {}
    for source, _, target in sample.links:
        for end in (source, target):
            touched.setdefault(end, set()).update((region[source], region[target]))
    found = [(node, len(numbers)) for node, numbers in touched.items() if len(numbers) > 1]
    return sorted(found, key=lambda entry: (-entry[1], entry[0]))


def cycles(sample: Sample) -> list[list[int]]:
    """One shortest cycle through the first node of each knot (strongly connected group), shortest first."""
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph([(source, target) for source, _, target in sample.links])
    found = []
    for knot in networkx.strongly_connected_components(graph):
        if len(knot) > 1:
            inside, start = graph.subgraph(knot), min(knot)
            steps = networkx.single_source_shortest_path_length(inside, start)
            last = min(inside.predecessors(start), key=lambda node: (steps[node], node))
            found.append(list(networkx.shortest_path(inside, start, last)))
    return sorted(found, key=lambda cycle: (len(cycle), cycle))


def islands(sample: Sample) -> list[list[int]]:
    """Linked groups that are cut off from the largest, largest first, each with its most linked node first."""
    import networkx

    graph = sample.undirected()
    linked = (group for group in networkx.connected_components(graph) if len(group) > 1)
    groups = [sorted(group, key=lambda node: (-graph.degree[node], node)) for group in linked]
    return sorted(groups, key=lambda group: (-len(group), group))[1:]
