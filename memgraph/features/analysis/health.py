"""The measures behind graph_score and graph_thermostat. docs/analysis.md gives the formulas."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from memgraph.features.analysis import queries
from memgraph.graph.census import census
from memgraph.graph.view import Link, View

SAMPLE_SIZE = 3_000
WEIGHTS = {
    "integration": 25,
    "depth": 15,
    "backReferences": 10,
    "revision": 10,
    "resolution": 10,
    "chain": 5,
    "coherence": 10,
    "specificity": 5,
    "connectivity": 5,
    "explanation": 5,
}
_FULL_CHAIN = 5


class Pulse(NamedTuple):
    entropy: float
    temperature: float
    phase: str
    directive: str


class Health:
    """Shares are measured on the nodes and links with the lowest ids, which are a uniform sample."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.census = census(view)
        self.partial = self.census.nodes > SAMPLE_SIZE

    @property
    def caveat(self) -> str:
        return f"Sampled: shares are from {SAMPLE_SIZE:,} of {self.census.nodes:,} nodes." if self.partial else ""

    @cached_property
    def unlinked(self) -> list[str]:
        return queries.sampled_unlinked(self.view, SAMPLE_SIZE)

    @property
    def unlinked_share(self) -> float:
        return len(self.unlinked) / max(min(self.census.nodes, SAMPLE_SIZE), 1)

    @property
    def open_share(self) -> float:
        return len(self.census.unresolved) / max(self.census.nodes, 1)

    @cached_property
    def links(self) -> list[Link]:
        return queries.sampled_links(self.view, SAMPLE_SIZE)

    def pulse(self) -> Pulse:
        if not self.census.nodes:
            return Pulse(0.0, 1.0, "VOID", "SEED")
        entropy = 0.6 * self.open_share + 0.4 * self.unlinked_share
        temperature = 1 - min(2 * entropy, 1)
        if temperature > 0.7:
            return Pulse(entropy, temperature, "GAS", "DIVERGE")
        if temperature < 0.3:
            return Pulse(entropy, temperature, "SOLID", "CONVERGE")
        return Pulse(entropy, temperature, "LIQUID", "MAINTAIN")

    def metrics(self, coherence: float) -> dict[str, float]:
        """Each from 0 to 1, under the names of WEIGHTS."""
        links = self.links
        schema = self.view.schema
        thoughts = queries.sampled_thoughts(self.view, SAMPLE_SIZE)
        ties = [queries.count_ties(self.view, thought) for thought in thoughts]
        matters = queries.sampled_matters(self.view, SAMPLE_SIZE)
        relations = Counter(link.relation for link in links)
        generic = [name for name in relations if (known := schema.relation(name)) and known.source.flag("generic")]
        return {
            "integration": _mean([amount > 0 for amount in ties], 1),
            "depth": min(_mean(ties, 0) / 3, 1),
            "backReferences": min(queries.count_back_references(self.view, links) / 10, 1),
            "revision": min(relations["supersedes"] / 5, 1),
            "resolution": _mean([node not in self.census.unresolved for node in matters], 1),
            "chain": self._longest_chain(set(thoughts)) / _FULL_CHAIN,
            "coherence": coherence,
            "specificity": _mean([link.relation not in generic for link in links], 1),
            "connectivity": 1 - self.unlinked_share,
            "explanation": _mean([self._is_explained(link) for link in links], 0),
        }

    def _longest_chain(self, thoughts: set[str]) -> int:
        """In nodes, up to _FULL_CHAIN. A cycle does not count twice."""
        onward: dict[str, list[str]] = {}
        for link in self.links:
            if link.source in thoughts and link.target in thoughts:
                onward.setdefault(link.source, []).append(link.target)
        chains: dict[str, tuple[str, ...]] = {node: (node,) for node in sorted(thoughts)}
        length = 0
        while chains and length < _FULL_CHAIN:
            length += 1
            chains = {
                target: (*chain, target)
                for end, chain in chains.items()
                for target in onward.get(end, ())
                if target not in chain
            }
        return length

    def _is_explained(self, link: Link) -> bool:
        resource = self.view.content(link.id)
        return resource.has("why") or resource.has("explanation")


def _mean(values: list[int] | list[bool], if_none: float) -> float:
    return sum(values) / len(values) if values else if_none
