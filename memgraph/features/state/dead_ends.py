"""What already failed: recorded negative knowledge, and predictions that were invalidated."""

from typing import TYPE_CHECKING, Any, NamedTuple

from memgraph.features.state.model import DEAD_END, NegativeKnowledge, gist
from memgraph.graph import render
from memgraph.graph.learned import is_learned
from memgraph.graph.view import Node, View
from memgraph.search import queries
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, first_few

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex
    from memgraph.search.relevance import Match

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


def newest_dead_ends(view: View, most: int, *, learned: bool = True) -> list[Node]:
    found = queries.newest_of_model(view, DEAD_END, most, learned=learned) + queries.newest_refuted(view, most)
    return sorted(found, key=lambda node: (node.created, node.id), reverse=True)[:most]


def describe_dead_end(view: View, node: Node, score: float = 0.0) -> DeadEnd:
    if is_learned(node):
        return DeadEnd(
            node.id, node.name, f"{view.label(node)}: {clip(main_text(view.content(node.id)), 400)}", [], score
        )
    if node.model != DEAD_END:
        refuting = view.pointing_at(node.id, "invalidates")
        found = gist(main_text(view.content(refuting[0].id))) if refuting else ""
        sources = first_few([view.mention(other) for other in refuting], 2)
        doubts = "".join(f" ({doubt})" for doubt in render.doubts(view, node))
        line = f"{view.mention(node)}{doubts} was invalidated by {sources}{f': {found}' if found else ''}"
        return DeadEnd(node.id, node.name, line, [other.id for other in refuting], score)
    content = view.content(node.id)
    known = NegativeKnowledge.of(content)
    if not content.has(Sys.NEGATIVE):  # a note, with no record behind it and no claim to wait for
        line = view.label(node._replace(name=clip(known.statement, 300)))
        why = content.text("why")
        return DeadEnd(node.id, node.name, f"{line} Why: {clip(why)}" if why else line, [], score)
    cited = [view.label(other) for other in map(view.node, known.evidence[:4]) if other]
    facts = f"scope: {clip(known.scope, 80)}; confidence: {known.confidence}; evidence: {first_few(cited, 3)}"
    line = f"{clip(known.statement, 300)} [{DEAD_END} {view.short(node.id)}] ({facts}"
    return DeadEnd(
        node.id, node.name, line + (")" if known.claim else "; not reconciled yet)"), [*known.evidence], score
    )


def dead_ends_to_compare(view: View, text: str, vectors: "VectorIndex | None" = None) -> list[Node]:
    """All of them, or if they are many, the newest and those most like the text."""
    newest = newest_dead_ends(view, _COMPARED_IN_FULL + 1)
    if len(newest) <= _COMPARED_IN_FULL:
        return newest
    from memgraph.search.candidates import best_matches

    alike = best_matches(view, text, _SHORTLIST, queries.refuted_or_of_model(DEAD_END), vectors)
    return list(dict.fromkeys(newest[:_SHORTLIST] + alike))


def repeated_dead_ends(view: View, text: str, vectors: "VectorIndex | None" = None) -> list["Match"]:
    """The dead ends that `text` seems about to repeat, likeliest first. Usually there are none."""
    if not (compared := dead_ends_to_compare(view, text, vectors)):
        return []
    from memgraph.features.state.retries import retried

    return retried(view, text, compared, vectors)


def resembling_dead_ends(view: View, text: str, limit: int = 3, vectors: "VectorIndex | None" = None) -> list[DeadEnd]:
    """`repeated_dead_ends`, described."""
    matches = repeated_dead_ends(view, text, vectors)[:limit]
    return [describe_dead_end(view, match.node, match.score) for match in matches]
