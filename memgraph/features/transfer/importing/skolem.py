"""Gives blank nodes IRIs that depend on what is said about them, not on their labels or the file."""

from collections import Counter
from collections.abc import Iterator

from memgraph.storage.ids import derived_id
from memgraph.storage.terms import BASE

Quad = tuple[str, str, str, str]
# RDFC-1.0 would be exact, but takes exponential time on some small graphs. Nodes that these rounds
# cannot tell apart are numbered in the file's order, so they still stay distinct.
_ROUNDS = 6


def _is_blank(value: str) -> bool:
    return value.startswith("_:")


def skolemise(quads: list[Quad]) -> Iterator[Quad]:
    yield from (quad for quad in quads if not any(map(_is_blank, quad)))
    copies: Counter[str] = Counter()
    for cluster in _clusters(quads):
        labels = _labels(cluster)
        shape = derived_id(*sorted(" ".join(labels.get(value, value) for value in quad) for quad in cluster))
        copies[shape] += 1
        iris = {blank: f"<{BASE}genid:{derived_id(shape, copies[shape], label)}>" for blank, label in labels.items()}
        for subject, predicate, value, graph in cluster:
            yield iris.get(subject, subject), predicate, iris.get(value, value), iris.get(graph, graph)


def _clusters(quads: list[Quad]) -> list[list[Quad]]:
    """The quads with blank nodes, grouped so that no two groups share one."""
    from networkx.utils import UnionFind

    with_blanks = [(blanks, quad) for quad in quads if (blanks := [*filter(_is_blank, quad)])]
    joined: UnionFind[str] = UnionFind()
    for blanks, _ in with_blanks:
        joined.union(*blanks)
    clusters: dict[str, list[Quad]] = {}
    for blanks, quad in with_blanks:
        clusters.setdefault(joined[blanks[0]], []).append(quad)
    return list(clusters.values())


def _labels(cluster: list[Quad]) -> dict[str, str]:
    colours = {value: "" for quad in cluster for value in quad if _is_blank(value)}
    for _ in range(_ROUNDS):
        if len({*colours.values()}) == len(colours):
            break
        around: dict[str, list[str]] = {blank: [] for blank in colours}
        for quad in cluster:
            seen = " ".join(f"_:{colours[value]}" if value in colours else value for value in quad)
            for place, value in enumerate(quad):
                if value in colours:
                    around[value].append(f"{place} {seen}")
        colours = {blank: derived_id(*sorted(lines)) for blank, lines in around.items()}
    ties: Counter[str] = Counter()
    labels = {}
    for blank, colour in colours.items():
        ties[colour] += 1
        labels[blank] = f"_:{colour}-{ties[colour]}"
    return labels
