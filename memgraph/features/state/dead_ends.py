"""What already failed: recorded negative knowledge, and predictions that were invalidated."""

from typing import TYPE_CHECKING, Any, NamedTuple

from memgraph.features.state.model import DEAD_END, NegativeKnowledge, gist
from memgraph.graph import render
from memgraph.graph.view import Node, View
from memgraph.storage.index.projection import main_text
from memgraph.text.wording import clip, first_few

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import Meaning

_REFUTABLE = "('prediction', 'hypothesis', 'decision')"
_REFUTED = "SELECT target FROM holding_links WHERE relation = 'invalidates'"
_COMPARED_IN_FULL = 200
_SHORTLIST = 40


class DeadEnd(NamedTuple):
    id: str
    name: str
    line: str  # the knowledge with its scope, confidence and evidence
    evidence: list[str]
    score: float = 0.0

    def data(self) -> dict[str, Any]:
        return self._asdict()


def newest_dead_ends(view: View, most: int) -> list[Node]:
    declared = view.nodes("WHERE model = ? AND forgotten = 0 ORDER BY created DESC LIMIT ?", DEAD_END, most)
    refuted = view.nodes(
        f"WHERE id IN ({_REFUTED} LIMIT ?) AND +trigger IN {_REFUTABLE} AND NOT forgotten", _COMPARED_IN_FULL * 5
    )
    refuted.sort(key=lambda node: (node.created, node.id), reverse=True)
    standing = [node for node in refuted[:most] if view.pointing_at(node.id, "invalidates")]
    return sorted(declared + standing, key=lambda node: (node.created, node.id), reverse=True)[:most]


def describe_dead_end(view: View, node: Node, score: float = 0.0) -> DeadEnd:
    if node.model != DEAD_END:
        refuting = view.pointing_at(node.id, "invalidates")
        found = gist(main_text(view.content(refuting[0].id))) if refuting else ""
        sources = first_few([view.mention(other) for other in refuting], 2)
        doubts = "".join(f" ({doubt})" for doubt in render.doubts(view, node))
        line = f"{view.mention(node)}{doubts} was invalidated by {sources}{f': {found}' if found else ''}"
        return DeadEnd(node.id, node.name, line, [other.id for other in refuting], score)
    known = NegativeKnowledge.of(view.content(node.id))
    cited = [view.label(other) for other in map(view.node, known.evidence[:4]) if other]
    facts = f"scope: {clip(known.scope, 80)}; confidence: {known.confidence}; evidence: {first_few(cited, 3)}"
    line = f"{clip(known.statement, 300)} [{DEAD_END} {view.short(node.id)}] ({facts}"
    return DeadEnd(
        node.id, node.name, line + (")" if known.claim else "; not reconciled yet)"), [*known.evidence], score
    )


def resembling_dead_ends(view: View, text: str, limit: int = 3, meaning: "Meaning | None" = None) -> list[DeadEnd]:
    """The dead ends that `text` seems about to repeat, likeliest first. Usually there are none."""
    candidates = newest_dead_ends(view, _COMPARED_IN_FULL + 1)
    if not candidates:
        return []
    from memgraph.features.state.retries import resemblances

    if len(candidates) > _COMPARED_IN_FULL:
        candidates = list(dict.fromkeys(candidates[:_SHORTLIST] + _sharing_words(view, text)))
    alike = resemblances(view, text, candidates, meaning)
    return [describe_dead_end(view, node, score) for score, node in alike[:limit]]


def _sharing_words(view: View, text: str) -> list[Node]:
    from memgraph.search.keyword import Filter, keyword_scores

    refuted = f"trigger IN {_REFUTABLE} AND EXISTS({_REFUTED} AND target = nodes.id)"
    only = Filter().also(f"(model = ? OR ({refuted}))", DEAD_END)
    return [node for node in map(view.node, keyword_scores(view, text, _SHORTLIST, only)) if node]
