"""The measures behind graph_score and graph_thermostat. docs/analysis.md gives the formulas."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from memgraph.graph.census import AMONG, census, listed
from memgraph.graph.schema import RESERVED_TRIGGER
from memgraph.graph.validity import CURRENT, UNLINKED, pointed_at
from memgraph.graph.view import Link, Node, View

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
        self.view, self.census = view, census(view)
        self.partial = self.census.nodes > SAMPLE_SIZE
        self._sampled = "id IN (SELECT id FROM nodes WHERE NOT forgotten ORDER BY id LIMIT ?)"

    def nodes(self, condition: str) -> list[Node]:
        """Of the sample, newest first."""
        found = self.view.nodes(f"WHERE {self._sampled} AND {condition}", SAMPLE_SIZE)
        return sorted(found, key=lambda node: (node.created, node.id), reverse=True)

    @property
    def caveat(self) -> str:
        return f"Sampled: shares are from {SAMPLE_SIZE:,} of {self.census.nodes:,} nodes." if self.partial else ""

    @cached_property
    def unlinked(self) -> list[Node]:
        return self.nodes(UNLINKED)

    @property
    def unlinked_share(self) -> float:
        return len(self.unlinked) / max(min(self.census.nodes, SAMPLE_SIZE), 1)

    @property
    def open_share(self) -> float:
        return len(self.census.unresolved) / max(self.census.nodes, 1)

    @cached_property
    def links(self) -> list[Link]:
        """Open links from the sampled nodes to other remembered nodes."""
        rows = self.view.catalog.rows(
            "SELECT links.id, source, relation, target, state FROM links CROSS JOIN nodes ON nodes.id = target WHERE"
            " source IN (SELECT id FROM nodes WHERE NOT forgotten ORDER BY id LIMIT ?1) AND state = 'open'"
            " AND source != target AND NOT forgotten ORDER BY links.id LIMIT 3 * ?1",
            SAMPLE_SIZE,
        )
        return [Link(*row) for row in rows]

    def pulse(self) -> Pulse:
        if not self.census.nodes:
            return Pulse(0.0, 1.0, "VOID", "SEED")
        entropy = 0.6 * self.open_share + 0.4 * self.unlinked_share
        temperature = 1 - min(2 * entropy, 1)
        state = ("GAS", "DIVERGE") if temperature > 0.7 else ("SOLID", "CONVERGE") if temperature < 0.3 else None
        return Pulse(entropy, temperature, *(state or ("LIQUID", "MAINTAIN")))

    def metrics(self, coherence: float) -> dict[str, float]:
        """Each from 0 to 1, under the names of WEIGHTS."""
        links, schema = self.links, self.view.schema
        thoughts = self.nodes(f"+trigger = '{RESERVED_TRIGGER}'") or self.nodes("+reasoning")
        ties = [self._ties(thought) for thought in thoughts]
        matters = self.nodes(f"+trigger IN ('question', 'tension') AND {CURRENT}")
        relations = Counter(link.relation for link in links)
        generic = [name for name in relations if (known := schema.relation(name)) and known.source.flag("generic")]
        return {
            "integration": _mean([amount > 0 for amount in ties], 1),
            "depth": min(_mean(ties, 0) / 3, 1),
            "backReferences": min(self._back_references() / 10, 1),
            "revision": min(relations["supersedes"] / 5, 1),
            "resolution": _mean([node.id not in self.census.unresolved for node in matters], 1),
            "chain": self._longest_chain({thought.id for thought in thoughts}) / _FULL_CHAIN,
            "coherence": coherence,
            "specificity": _mean([link.relation not in generic for link in links], 1),
            "connectivity": 1 - self.unlinked_share,
            "explanation": _mean([self._is_explained(link) for link in links], 0),
        }

    def _ties(self, thought: Node) -> int:
        one_way = (
            "SELECT 1 FROM links CROSS JOIN nodes ON nodes.id = {far} WHERE {near} = ?1 AND state = 'open'"
            " AND relation != 'next' AND source != target AND NOT forgotten AND trigger != ?2"
        )
        both = " UNION ALL ".join(
            one_way.format(near=a, far=b) for a, b in (("source", "target"), ("target", "source"))
        )
        return int(self.view.catalog.scalar(f"SELECT count(*) FROM ({both})", thought.id, RESERVED_TRIGGER))

    def _back_references(self) -> int:
        return int(
            self.view.catalog.scalar(
                "SELECT count(*) FROM links CROSS JOIN nodes new ON new.id = source CROSS JOIN nodes old ON old.id ="
                f" target WHERE links.id IN {AMONG} AND relation != 'next' AND new.created > old.created",
                listed(link.id for link in self.links),
            )
        )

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


def unchecked_serendipity(view: View) -> list[str]:
    """Newest first."""
    ids = view.catalog.column(
        f"SELECT id FROM nodes WHERE trigger = 'serendipity' AND trigger != '' AND {CURRENT}"
        f" AND NOT {pointed_at('validates', 'invalidates')} ORDER BY created DESC, id LIMIT ?",
        SAMPLE_SIZE,
    )
    return [node for node in ids if not view.content(node).flag("validated")]
