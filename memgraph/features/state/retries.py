"""Whether a proposal is an earlier attempt in other words. The matcher measures; this says what to compare."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from memgraph.features.state.model import DEAD_END, NegativeKnowledge
from memgraph.graph.view import Node, View
from memgraph.search import decision
from memgraph.search.candidates import Candidate, Measurer
from memgraph.search.keyword import Document, TextIndex
from memgraph.search.relevance import JUDGED, Match, likeliest_first, passages, shared_words
from memgraph.storage.index.projection import main_text
from memgraph.text.terms import index_terms

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

_MOST_CITED, _MOST_CHARACTERS = 2, 600


class _Attempt(NamedTuple):
    # Its name is what was tried, and its body how that failed.
    document: Document
    # The dead end and its evidence. Only together do they say what was tried and how it failed.
    node_ids: tuple[str, ...]


@lru_cache(maxsize=2_000)
def _document(tried: str, outcome: str) -> Document:
    return Document(*index_terms(tried, outcome[:_MOST_CHARACTERS]))


def _attempts(view: View, nodes: Sequence[Node]) -> dict[Node, _Attempt]:
    contents = {resource.id: resource for resource in view.get_all(node.id for node in nodes)}
    attempts = {}
    for node in nodes:
        if node.model == DEAD_END:
            known = NegativeKnowledge.of(contents[node.id])
            cited = known.evidence[:_MOST_CITED]
            tried = " ".join(evidence.name for evidence in map(view.node, cited) if evidence)
            attempts[node] = _Attempt(_document(tried, f"{known.statement} {known.scope}"), (node.id, *cited))
        else:
            attempts[node] = _Attempt(_document(node.name, main_text(contents[node.id])), (node.id,))
    return attempts


def wordings(proposal: str) -> list[str]:
    """What is compared of it. The first line says what is proposed, and the rest may be an aside."""
    heading = proposal.strip().partition("\n")[0]
    return list(dict.fromkeys([*passages(heading)[:1], *passages(proposal)]))


def measure_retries(
    view: View, proposal: str, dead_ends: Sequence[Node], vectors: "VectorIndex | None"
) -> Iterator[tuple[Node, Candidate, decision.Features]]:
    """For each wording, the few dead ends that are most like it, with all that the decision goes by."""
    attempts, index = _attempts(view, dead_ends), TextIndex(view)
    # Where vectors are on disk, one read is cheaper than many.
    held = vectors.vectors(node for attempt in attempts.values() for node in attempt.node_ids) if vectors else {}
    embedded = {node: attempt for node, attempt in attempts.items() if node.id in held}
    if embedded:
        yield from _measure(index, proposal, embedded, vectors)
    if len(embedded) < len(attempts):  # those whose vectors are yet to be made are judged as if there were no model
        yield from (found for found in _measure(index, proposal, attempts, None) if found[0] not in embedded)


def _measure(
    index: TextIndex, proposal: str, attempts: dict[Node, _Attempt], vectors: "VectorIndex | None"
) -> Iterator[tuple[Node, Candidate, decision.Features]]:
    documents = [attempt.document for attempt in attempts.values()]
    for wording in wordings(proposal):
        measurer = Measurer.among(index, wording, documents, vectors)
        measured = {
            node: measurer.measure_document(attempt.document, measurer.cosine_to_all(attempt.node_ids))
            for node, attempt in attempts.items()
        }
        best_first = sorted(measured, key=lambda node: -measured[node].score)
        for node in best_first[:JUDGED]:
            candidate = measured[node]
            rivals = [measured[other].score for other in best_first if other != node]
            yield node, candidate, decision.features(measurer.query, candidate, rivals)


def retried(view: View, proposal: str, dead_ends: Sequence[Node], vectors: "VectorIndex | None") -> list[Match]:
    """The dead ends that the proposal clearly repeats, likeliest first."""
    matches = []
    for node, candidate, features in measure_retries(view, proposal, dead_ends, vectors):
        model = decision.model("retry", candidate.cosine is not None)
        if (probability := model.probability(features)) >= model.threshold:
            matches.append(Match(probability, node, shared_words(candidate), True))
    return likeliest_first(matches)
