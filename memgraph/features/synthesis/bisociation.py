"""Finds what joins two contexts that otherwise have little to do with each other. docs/synthesis.md has the method."""

import heapq
import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from memgraph.features.analysis.paths import shortest_route
from memgraph.features.analysis.structure import pivots_for
from memgraph.graph.regions import communities
from memgraph.graph.sample import Sample
from memgraph.graph.view import View
from memgraph.search.similarity import Similarities

SAMPLE_SIZE = 1_500
_STEPS, _DECAY, _SPREADING, _FAN_OUT = 4, 0.7, 20, 60
_CONTEXT, _SMALLEST_CONTEXT, _TOPIC_NODES = 10, 3, 6
_CANDIDATES, _SIDES_PER_NODE, _DETOUR_VISITS = 100, 4, 2_000
_LEAST_GAIN, _LEAST_CONTRAST, _LEAST_CONTRAST_T = 0.6, 0.5, 3.3
_FAR, _DENSE, _STAR = 7, 2.4, 3
_BY_CHANCE, _LEAST_COSINE, _LEAST_DEVIATIONS = 0.02, 0.5, 4.0
_MEDIAN_TO_STANDARD, _SMALLEST_DEVIATION = 1.4826, 0.05

Activation = dict[int, float]


class Candidate(NamedTuple):
    path: tuple[int, ...]  # the two ends, with the node that joins them, if any, between
    kind: str  # node, link, words or meaning
    strength: float
    shared: tuple[str, ...] = ()


class Bridge(NamedTuple):
    candidate: Candidate
    score: float
    gain: float
    contrast: float
    contexts: tuple[list[int], list[int]]


class Comparison(NamedTuple):
    certainty: float  # Welch's t
    contrast: float  # how much less alike nodes are across two groups than within them
    across: float


def _comparison(within: list[float], across: list[float]) -> Comparison:
    (inner, inner_error), (outer, outer_error) = _mean_and_error(within or [0.0]), _mean_and_error(across)
    contrast = 1 - outer / inner if inner >= outer + 0.01 else 0.0
    # Pairs share their nodes, so t alone is too easily impressed by a small difference.
    certainty = (inner - outer) / math.sqrt(inner_error + outer_error + 1e-9) if contrast >= _LEAST_CONTRAST else 0.0
    return Comparison(certainty, contrast, outer)


def information_gain(one: Activation, other: Activation) -> float:
    """Jensen-Shannon divergence in bits: how much seeing a lit node tells about which side lit it."""
    gain = 0.0
    for own, rest in ((one, other), (other, one)):
        gain += sum(share * math.log2(2 * share / (share + rest.get(node, 0.0))) for node, share in own.items()) / 2
    return gain


class Bisociation:
    def __init__(self, view: View, sample: Sample, similarities: Similarities, seed: int = 0) -> None:
        self.view, self.sample, self.similarities, self.seed = view, sample, similarities, seed
        self.graph = sample.undirected()
        self.near = {node: sorted(self.graph[node]) for node in self.graph}

    def bridges(self, focus: list[int]) -> list[Bridge]:
        """Best first. With a focus, only those that it reaches, and the nearer the better."""
        import networkx

        hops = networkx.multi_source_dijkstra_path_length(self.graph, set(focus)) if focus else None
        found = []
        for candidate in (*self._linked(focus), *self._unlinked()):
            away = min(hops.get(node, math.inf) for node in candidate.path) if hops else 0
            if away < math.inf and (bridge := self._judge(candidate)):
                found.append(bridge._replace(score=round(bridge.score / (1 + away / 8), 4)))
        kept: list[Bridge] = []
        for bridge in sorted(found, key=lambda bridge: (-bridge.score, bridge.candidate)):
            if not any(_is_same_crossing(bridge, better) for better in kept):
                kept.append(bridge)
        return kept

    def _linked(self, focus: list[int]) -> Iterator[Candidate]:
        """Whatever joins two contexts carries many shortest paths, so only the busiest links and nodes are tried."""
        import networkx

        load = networkx.edge_betweenness_centrality(self.graph, k=pivots_for(self.graph), seed=self.seed)
        load = {(min(pair), max(pair)): round(amount, 9) for pair, amount in load.items()}
        inner = [pair for pair in sorted(load) if all(len(self.near[end]) > 1 for end in pair)]
        busiest = heapq.nlargest(_CANDIDATES, inner, key=load.__getitem__)
        nearby = {node for start in focus for node in self._spread(start, (), ())}
        busiest += heapq.nlargest(_CANDIDATES, filter(nearby.issuperset, inner), key=load.__getitem__)
        yield from (Candidate(pair, "link", 0.9) for pair in sorted(set(busiest)))
        for middle in sorted({end for pair in busiest for end in pair}):
            sides = [node for node in self.near[middle] if len(self.near[node]) > 1]
            sides.sort(key=lambda node: -load[min(node, middle), max(node, middle)])
            # Everything meets at a hub, so meeting there says less.
            strength = (2 / len(self.near[middle])) ** 0.25
            for one, other in combinations(sorted(sides[:_SIDES_PER_NODE]), 2):
                if not self.graph.has_edge(one, other):
                    yield Candidate((one, middle, other), "node", strength)

    def _unlinked(self) -> Iterator[Candidate]:
        region = {self.sample.ids[node]: n for n, group in enumerate(self._topics()) for node in group}
        sizes = Counter(region.values())
        if crossing := (len(region) ** 2 - sum(size**2 for size in sizes.values())) // 2:
            place = {node: number for number, node in enumerate(self.sample.ids)}
            found = [*self._sharing_rare_words(region, crossing), *self._near_by_embedding(region)]
            for strength, kind, one, other in heapq.nlargest(_CANDIDATES, found):
                if not self.graph.has_edge(place[one], place[other]):
                    shared = self.similarities.shared(one, other, self._rare)
                    yield Candidate((place[one], place[other]), kind, strength, tuple(shared[:6]))

    def _topics(self) -> list[list[int]]:
        """Regions, joined where they are linked and speak alike: one long topic is often cut into several."""
        from networkx.utils import UnionFind

        groups = communities(self.sample)
        number = {node: place for place, group in enumerate(groups) for node in group}
        joined = UnionFind(range(len(groups)))
        for one, other in sorted({(number[source], number[target]) for source, _, target in self.sample.links}):
            if joined[one] != joined[other]:
                compared = self._compare(groups[one][:_TOPIC_NODES], groups[other][:_TOPIC_NODES])[0]
                if compared.across > 0.02 and compared.contrast < _LEAST_CONTRAST:
                    joined.union(one, other)
        return sorted(sorted(node for place in places for node in groups[place]) for places in joined.to_sets())

    @property
    def _rare(self) -> int:
        return max(3, len(self.sample.ids) // 50)

    def _sharing_rare_words(self, region: dict[str, int], crossing: int) -> Iterator[tuple[float, str, str, str]]:
        """Pairs that share more than chance would give any of the `crossing` pairs from different regions."""
        shared: Counter[tuple[str, str]] = Counter()
        held: Counter[str] = Counter()
        for holders in self.similarities.holders.values():
            if len(holders) <= self._rare:
                placed = [node for node in holders if node in region]
                held.update(placed)
                shared.update(pair for pair in combinations(placed, 2) if region[pair[0]] != region[pair[1]])
        total, usual = shared.total(), held.total() / len(region)
        for (one, other), amount in shared.items():
            expected = (total - amount + 1) / crossing * max(held[one] * held[other] / usual**2, 1)
            if amount > 1 and _poisson_tail(expected, amount) * crossing < _BY_CHANCE:
                yield 1 - 0.5**amount, "words", one, other

    def _near_by_embedding(self, region: dict[str, int]) -> Iterator[tuple[float, str, str, str]]:
        if not self.similarities.vectors:
            return
        some = sorted(region)[:60]
        usual = [
            self.similarities.between(*pair) for pair in combinations(some, 2) if region[pair[0]] != region[pair[1]]
        ]
        if len(usual) > 1:
            # By medians, or the very pair that is sought would widen the spread and hide in it.
            middle = statistics.median(usual)
            deviation = _MEDIAN_TO_STANDARD * statistics.median(abs(cosine - middle) for cosine in usual)
            floor = max(middle + _LEAST_DEVIATIONS * max(deviation, _SMALLEST_DEVIATION), _LEAST_COSINE)
            for cosine, one, other in self.similarities.alike_pairs(floor):
                if one in region and other in region and region[one] != region[other]:
                    yield cosine, "meaning", one, other

    def _spread(self, start: int, blocked: tuple[int, ...], cut: tuple[int, ...]) -> Activation:
        """Each step hands a fading share to the neighbours, except to `blocked` nodes and along the `cut` link."""
        total, wave = {start: 1.0}, {start: 1.0}
        for _ in range(_STEPS):
            sending, wave = heapq.nlargest(_SPREADING, wave.items(), key=lambda entry: entry[1]), {}
            for node, energy in sending:
                near = [n for n in self.near[node][:_FAN_OUT] if n not in blocked and not (n in cut and node in cut)]
                for other in near:
                    wave[other] = wave.get(other, 0.0) + _DECAY * energy / len(near)
            for node, energy in wave.items():
                total[node] = total.get(node, 0.0) + energy
        del total[start]  # it would make any two nodes look distinct
        energy = sum(total.values())
        return {node: amount / energy for node, amount in total.items()}

    def _judge(self, candidate: Candidate) -> Bridge | None:
        one, other, middle = candidate.path[0], candidate.path[-1], candidate.path[1:-1]
        lit = self._spread(one, middle, (one, other)), self._spread(other, middle, (one, other))
        if min(map(len, lit)) + 1 < _SMALLEST_CONTEXT or (gain := information_gain(*lit)) < _LEAST_GAIN:
            return None
        first, second = _context(one, other, *lit), _context(other, one, *lit[::-1])
        if min(len(first), len(second)) < _SMALLEST_CONTEXT:
            return None
        linked = candidate.kind in ("node", "link")
        certainty, contrast, _ = max(self._compare(first[not linked :], second[not linked :]))
        if certainty < _LEAST_CONTRAST_T:
            knit = not linked or (self._is_knit(first) and self._is_knit(second))
            if not knit or self._is_near(one, other, middle):
                return None
            contrast *= certainty / _LEAST_CONTRAST_T
        breadth = 1 - 1 / (len(first) + len(second))
        return Bridge(
            candidate, candidate.strength * gain * (1 + contrast) / 2 * breadth, gain, contrast, (first, second)
        )

    def _compare(self, first: list[int], second: list[int]) -> list[Comparison]:
        """By words, leaving out a template that both groups share, and by embeddings too if there are any."""
        one, other = ([self.sample.ids[node] for node in context] for context in (first, second))
        template = self.similarities.usual_words(one) & self.similarities.usual_words(other)
        measures: list[Callable[[str, str], float]] = [partial(self.similarities.by_words, ignoring=template)]
        measures += [self.similarities.between] if self.similarities.vectors else []
        return [
            _comparison(
                [measure(*pair) for side in (one, other) for pair in combinations(side, 2)],
                [measure(*pair) for pair in product(one, other)],
            )
            for measure in measures
        ]

    def _is_knit(self, context: list[int]) -> bool:
        """Whether its links make it a group: they are dense, close a ring, or meet at one hub."""
        inside = [sum(self.graph.has_edge(node, other) for other in context) for node in context]
        closed = sum(len(self.near[node]) for node in context) <= sum(inside) + 2
        return sum(inside) >= (2 if closed else _DENSE) * len(context) or max(inside) >= max(_STAR, 0.7 * len(context))

    def _is_near(self, one: int, other: int, middle: tuple[int, ...]) -> bool:
        """Whether a short way joins them without the bridge. The whole graph is asked, as a sample may lack the way."""
        ids = self.sample.ids
        detour = shortest_route(
            self.view, ids[one], ids[other], _DETOUR_VISITS, avoiding=[ids[node] for node in middle]
        )
        return detour.gave_up or 0 < len(detour.nodes) <= _FAR


def _context(end: int, far_end: int, own: Activation, rest: Activation) -> list[int]:
    mine = [node for node in sorted(own) if own[node] > rest.get(node, 0.0) and node != far_end]
    return [end, *heapq.nlargest(_CONTEXT - 1, mine, key=own.__getitem__)]


def _is_same_crossing(bridge: Bridge, better: Bridge) -> bool:
    """A step to one side of a bridge still sees the same two contexts."""
    ours, theirs = set(bridge.candidate.path), set(better.candidate.path)
    if bridge.candidate.kind in ("words", "meaning"):
        return ours == theirs
    beside = any(theirs <= {*context, *ours} for context in bridge.contexts) and better.candidate.kind in (
        "node",
        "link",
    )
    return len(ours & theirs) > 1 or (beside and bridge.contrast <= better.contrast)


def _mean_and_error(values: list[float]) -> tuple[float, float]:
    """The mean, and the square of its standard error."""
    mean = sum(values) / len(values)
    return mean, sum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1) / len(values)


def _poisson_tail(expected: float, seen: int) -> float:
    """An upper bound on the chance of at least `seen`."""
    if seen <= expected:
        return 1.0
    exactly = math.exp(seen * math.log(expected) - expected - math.lgamma(seen + 1))
    return exactly / (1 - expected / (seen + 1))
