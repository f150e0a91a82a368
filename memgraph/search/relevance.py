"""Whether to speak: how likely a memory is what a prompt is about, or a dead end what a proposal repeats.

A logistic model turns the measurements of a candidate into that probability, which is comparable between
projects. Unlike search, it usually leads to silence. `python -m benchmarks.fit` writes its weights.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from memgraph.graph.view import Node, View
from memgraph.search import decision, queries
from memgraph.search.candidates import Candidate, Candidates, Measurer
from memgraph.search.filters import EVERYTHING, Filter
from memgraph.search.keyword import Document, TextIndex
from memgraph.text.language import ACKNOWLEDGEMENTS
from memgraph.text.sentences import sentences
from memgraph.text.terms import index_terms, query_words
from memgraph.text.tokens import jaccard

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

_WANTED = 20
JUDGED = 3
_PASSAGE_WORDS, _MOST_SENTENCES = 24, 4
_WORTH_LISTING = 0.02
_TIE, _TIE_BY_SIZE = 0.01, 0.04
_VARIANT_OVERLAP = 0.6
_NO_GUESSES = ("guesses", "subjects")


class Match(NamedTuple):
    score: float  # a probability
    node: Node
    terms: list[str]  # the prompt's words that it shares
    clear: bool  # whether it is worth saying unasked


def has_topic(prompt: str) -> bool:
    """False for "ok, thanks" and the like, which is not worth loading a model for."""
    ends = f"{prompt[:2_000]} {prompt[-2_000:]}"
    return any(word.spelling not in ACKNOWLEDGEMENTS for word in query_words(ends))


def passages(text: str) -> list[str]:
    """A long text is also judged by the sentences at its ends, where the request stands beside what was pasted."""
    text = text if len(text) <= 4_000 else f"{text[:2_000]}\n{text[-1_999:]}"
    if len(query_words(text)) <= _PASSAGE_WORDS:
        return [text] if has_topic(text) else []
    parts = [part.strip() for part in sentences(text) if len(query_words(part)) > 1]
    from_both_ends = dict.fromkeys(chain(*zip(reversed(parts), parts, strict=True)))
    return list(dict.fromkeys([text, *list(from_both_ends)[:_MOST_SENTENCES]]))


def search_passages(index: TextIndex, prompt: str, vectors: "VectorIndex | None") -> list[Candidates]:
    return [Candidates(index, passage, _WANTED, vectors, _NO_GUESSES) for passage in passages(prompt)]


def measure_best(found: Candidates) -> list[tuple[Node, Candidate, decision.Features]]:
    """The few best candidates, with all that the decision goes by."""
    numbers = list(found.found)[:JUDGED]
    nodes = queries.nodes_numbered(found.index.view, numbers)
    scores = [candidate.score for candidate in found.found.values()]
    measured = []
    for place, number in enumerate(numbers):
        node, candidate = nodes[number], found.found[number]
        others = scores[:place] + scores[place + 1 :]
        measured.append((node, candidate, _features(found, candidate, node.name, others)))
    return measured


def _features(found: Candidates, candidate: Candidate, title: str, others: list[float]) -> decision.Features:
    title_cosine = found.vectors.cosine_to_text(found.embedding, title) if found.vectors else -1.0
    return decision.features(found.query, candidate, others, title_cosine)


def relevant(view: View, prompt: str, vectors: "VectorIndex | None" = None, only: Filter = EVERYTHING) -> list[Match]:
    """The likeliest few nodes, clear or not, likeliest first. The cost is bounded however large the project."""
    searches = search_passages(TextIndex(view, only), prompt, vectors)
    return likeliest_first([match for found in searches for match in _judge(found)])


def _judge(found: Candidates) -> Iterator[Match]:
    """The model judges the best. Another is clear if it all but ties, is a variant of it, or answers other words."""
    model = decision.model("prompt", bool(found.vectors))
    measured = measure_best(found)
    if not measured:
        return
    _, best, best_features = measured[0]
    threshold = model.threshold_in(found.index)
    most = model.probability(best_features)
    for node, candidate, features in measured:
        probability = min(model.probability(features), most)
        ties = most >= threshold and (ties_with(found, candidate, best) or _is_variant(candidate, best))
        words = candidate.keywords.words.keys()
        adds = probability >= threshold and len(words) > 1 and words.isdisjoint(best.keywords.words)
        if words or probability >= _WORTH_LISTING:
            yield Match(probability, node, shared_words(candidate), ties or adds)


def ties_with(found: Candidates, candidate: Candidate, best: Candidate) -> bool:
    """The larger the project, the less often the first of two near scores is the right one."""
    return best.score - candidate.score < _TIE + _TIE_BY_SIZE * decision.size_of(found.index)


def _is_variant(candidate: Candidate, best: Candidate) -> bool:
    """Nearly the same text, and the prompt does not tell the two apart. Giving only one could hide a contradiction."""
    if candidate.keywords.words.keys() != best.keywords.words.keys():
        return False
    one, other = (set(" ".join(document).split()) for document in (candidate.document, best.document))
    return jaccard(one, other) >= _VARIANT_OVERLAP


def likeliest_first(matches: list[Match]) -> list[Match]:
    """Each node once, the clear ones first."""
    best: dict[str, Match] = {}
    for match in sorted(matches, key=lambda match: (match.clear, match.score), reverse=True):
        best.setdefault(match.node.id, match)
    return list(best.values())


def shared_words(candidate: Candidate) -> list[str]:
    return sorted(word.spelling for word, held in candidate.keywords.words.items() if held >= 0.5)


def relevant_texts(view: View, prompt: str, texts: Sequence[str]) -> dict[str, tuple[float, list[str]]]:
    """Of texts that are no nodes, those that the prompt is clearly about, by their words: probability and terms."""
    model = decision.model("prompt", False)
    documents = {text: Document(*index_terms("", text)) for text in texts}
    clear: dict[str, tuple[float, list[str]]] = {}
    index = TextIndex(view)
    for passage in passages(prompt):
        found = Measurer.among(index, passage, documents.values(), None)
        measured = {text: found.measure_document(document, None) for text, document in documents.items()}
        for text, candidate in measured.items():
            others = sorted((other.score for other in measured.values() if other is not candidate), reverse=True)
            probability = model.probability(decision.features(found.query, candidate, others))
            if probability >= max(model.threshold, clear.get(text, (0.0,))[0]):
                clear[text] = probability, shared_words(candidate)
    return clear
