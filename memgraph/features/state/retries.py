"""Whether a proposal is an earlier attempt in other words. The matcher measures; this says what to compare."""

import re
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
from memgraph.text.terms import index_terms, terms_of

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

_MOST_CITED, _MOST_CHARACTERS = 2, 600
# Below this cosine, a dead end is not worth a run of the model.
_UNRELATED = 0.2
_CLAUSE_END = re.compile(r"[.;:?!]\s")

_Measured = tuple[Node, Candidate, decision.Features]


class _Attempt(NamedTuple):
    tried: str
    outcome: str
    scope: str
    # The dead end and its evidence. Only together do they say what was tried and how it failed.
    node_ids: tuple[str, ...]

    @property
    def document(self) -> Document:
        return _document(self.tried, f"{self.outcome} {self.scope}")

    @property
    def halves(self) -> list[str]:
        """What was tried, and how it failed. A note is one text, which mostly says them in that order."""
        if self.outcome.startswith(self.tried.rstrip("…")):
            return _CLAUSE_END.split(self.outcome, maxsplit=1)
        return [self.tried, self.outcome]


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
            attempts[node] = _Attempt(tried, known.statement, known.scope, (node.id, *cited))
        else:
            attempts[node] = _Attempt(node.name, main_text(contents[node.id]), "", (node.id,))
    return attempts


def wordings(proposal: str) -> list[str]:
    """What is compared of it. The first line says what is proposed, and the rest may be an aside."""
    heading = proposal.strip().partition("\n")[0]
    return list(dict.fromkeys([*passages(heading)[:1], *passages(proposal)]))


def measure_retries(
    view: View, proposal: str, dead_ends: Sequence[Node], vectors: "VectorIndex | None"
) -> list[_Measured]:
    """For each wording, the few dead ends that are most like it, with all that the decision goes by."""
    attempts, index = _attempts(view, dead_ends), TextIndex(view)
    # Where vectors are on disk, one read is cheaper than many.
    held = vectors.vectors(node for attempt in attempts.values() for node in attempt.node_ids) if vectors else {}
    embedded = {node: attempt for node, attempt in attempts.items() if node.id in held}
    try:
        measured = list(_measure(index, proposal, embedded, vectors)) if embedded else []
    except TimeoutError:
        measured, embedded = [], {}
    if len(embedded) < len(attempts):  # those whose vectors are yet to be made are judged as if there were no model
        measured += [found for found in _measure(index, proposal, attempts, None) if found[0] not in embedded]
    return measured


def _measure(
    index: TextIndex, proposal: str, attempts: dict[Node, _Attempt], vectors: "VectorIndex | None"
) -> Iterator[_Measured]:
    documents = [attempt.document for attempt in attempts.values()]
    for place, wording in enumerate(wordings(proposal)):
        measurer = Measurer.among(index, wording, documents, vectors)
        measured = {
            node: measurer.measure_document(attempt.document, measurer.cosine_to_all(attempt.node_ids))
            for node, attempt in attempts.items()
        }
        best_first = sorted(measured, key=lambda node: -measured[node].score)
        for node in best_first[:JUDGED]:
            candidate, attempt = measured[node], attempts[node]
            if candidate.cosine is not None and candidate.cosine < _UNRELATED:
                continue
            rivals = [measured[other].score for other in best_first if other != node]
            features = decision.features(measurer.query, candidate, rivals)
            # Whatever is proposed for the same part of the system names it, be that a retry or not.
            features["scope_share"] = decision.share_asked(measurer.query, terms_of(attempt.scope))
            features["beyond_heading"] = float(place > 0)
            if measurer.vectors:
                by_token = measurer.vectors.compare_tokens(wording, attempt.halves)
                features |= {"token_cosine": by_token.overall, "alignment": decision.alignment(by_token.nearest)}
            yield node, candidate, features


def retried(view: View, proposal: str, dead_ends: Sequence[Node], vectors: "VectorIndex | None") -> list[Match]:
    """The dead ends that the proposal clearly repeats, likeliest first."""
    matches = []
    for node, candidate, features in measure_retries(view, proposal, dead_ends, vectors):
        model = decision.model("retry", candidate.cosine is not None)
        if (probability := model.probability(features)) >= model.threshold:
            matches.append(Match(probability, node, shared_words(candidate), True))
    return likeliest_first(matches)
