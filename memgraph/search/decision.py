"""The measurements that the decision to speak goes by, and the fitted logistic models over them."""

import json
import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from memgraph.search.candidates import Candidate
from memgraph.search.keyword import Document, Query, TextIndex
from memgraph.text.terms import NOT_ENGLISH, Word, is_from_code
from memgraph.text.tokens import STOP_WORDS, is_unspaced, stem

WEIGHTS = Path(__file__).with_name("weights.json")
# How rare common stems are in ordinary text, from 0 to 1. A small project cannot tell that by counting.
RARITY = Path(__file__).with_name("rarity.json")

Features = dict[str, float]

_USUAL_RARITY = 0.65
_SMALLEST_PROJECT, _LARGEST_PROJECT = 30, 3_000
# Where a project has too few nodes, the next best and the tenth are taken to score this, given a model.
_USUAL_RIVALS = 0.25, 0.15
_SHORT_QUERY = 8
_CHANCE_TOKENS, _NEAR_TOKENS = 0.15, 0.45
# A long text has more tokens that are near by chance.
_TOKENS_COUNTED = 6


class Model(NamedTuple):
    weights: dict[str, float]
    intercept: float
    threshold: float
    # A large project holds more that is nearly right, so it takes more to speak there.
    threshold_by_size: float = 0.0

    def threshold_in(self, index: TextIndex) -> float:
        return self.threshold + self.threshold_by_size * size_of(index)

    def probability(self, measured: Features) -> float:
        logit = self.intercept + sum(weight * measured[name] for name, weight in self.weights.items())
        return round(1 / (1 + math.exp(-max(logit, -50))), 3)


@cache
def _stored(path: Path) -> Any:
    return json.loads(path.read_bytes())


def model(question: str, with_embeddings: bool) -> Model:
    """`question` is "prompt" or "retry"."""
    return Model(**_stored(WEIGHTS)[question]["embeddings" if with_embeddings else "keywords"])


def rarity(term: str) -> float:
    """Of other languages nothing is known, so each word is taken to be as rare as the usual English one."""
    if is_unspaced(term):  # a word gives several overlapping terms
        return 0.5 if len(term) <= 2 else 0.2
    return float(_stored(RARITY).get(term, 1.0 if term.isascii() else _USUAL_RARITY))


def _weight(query: Query, word: Word) -> float:
    known = rarity(word.term)
    if query.in_english is False and word.grams:
        known = min(known, _USUAL_RARITY)
    return known * _rarity_in(query.index, word.term)


def _rarity_in(index: TextIndex, term: str) -> float:
    """From 1, for a term of one node, down. Two nodes in a project of three are no sign that it is common."""
    size = index.size + _SMALLEST_PROJECT
    return math.log(size / max(index.postings(term).frequency, 1)) / math.log(size)


def size_of(index: TextIndex) -> float:
    """0 for a small project, and then its logarithm, up to the largest that the weights can speak for."""
    return math.log(min(max(index.size, _SMALLEST_PROJECT), _LARGEST_PROJECT) / _SMALLEST_PROJECT)


def features(query: Query, candidate: Candidate, rivals: Sequence[float], title_cosine: float = -1.0) -> Features:
    """`rivals` are the scores of the other candidates, best first."""
    weights = {word: _weight(query, word) for word in query.words}
    # Unrelated words often have an n-gram or two in common.
    shared = [weights[word] * held for word, held in candidate.keywords.words.items() if held >= 0.5 or word.parts]
    evidence, asked = sum(shared), sum(weights.values())
    # Nobody types a name from the code by chance, so it tells as much as two words.
    shared += [weights[word] for word, held in candidate.keywords.words.items() if held == 1 and is_from_code(word)]
    usual_next, usual_tenth = (0.0, 0.0) if candidate.cosine is None else _USUAL_RIVALS
    next_best = rivals[0] if rivals else usual_next
    tenth = rivals[8] if len(rivals) > 8 else min(usual_tenth, next_best)
    found = {
        # The words that they share, by how rare those are: all, the rarest two, their share, and the others.
        "evidence": math.log1p(sum(shared)),
        "rarest": max(shared, default=0.0),
        "second_rarest": sorted(shared)[-2] if len(shared) > 1 else 0.0,
        "share": evidence / asked if asked else 0.0,
        "missing": math.log1p(max(asked - evidence, 0.0)),
        "title_share": share_asked(query, candidate.document.name),
        "phrases": math.log1p(_in_phrases(weights, candidate.document)),
        "lead": min(max(candidate.score - next_best, 0.0), 1.0),
        "lead_over_tenth": min(candidate.score - tenth, 1.0),
        "size": size_of(query.index),
        "length": math.log(max(len(query.words) / _SHORT_QUERY, 1.0)),
    }
    if candidate.cosine is not None:
        found["cosine"] = max(candidate.cosine, title_cosine)
    return found


def alignment(token_cosines: Sequence[float]) -> float:
    """How many of a text's tokens have a near one in another. Each is capped, since one word is only a topic."""
    counted = [min(max(cosine, _CHANCE_TOKENS), _NEAR_TOKENS) - _CHANCE_TOKENS for cosine in token_cosines]
    return math.log1p(sum(sorted(counted)[-_TOKENS_COUNTED:]))


def _content_terms(terms: str) -> list[str]:
    return [term for term in terms.split() if term not in _stop_terms() and not term.startswith(NOT_ENGLISH)]


@cache
def _stop_terms() -> frozenset[str]:
    return frozenset(map(stem, STOP_WORDS))


def share_asked(query: Query, terms: str) -> float:
    """How much of a title, or the like, the query has."""
    title = set(_content_terms(terms))
    asked = {term for word in query.words for term in (word.term, *word.parts)}
    return math.fsum(map(rarity, title & asked)) / math.fsum(map(rarity, title)) if title else 0.0


def _in_phrases(weights: dict[Word, float], document: Document) -> float:
    """The weight of words that stand side by side in both. "Error codes" is one thing in common, not two."""
    pairs = {frozenset(pair) for terms in document for pair in pairwise(_content_terms(terms))}
    return sum(min(weights[a], weights[b]) for a, b in pairwise(weights) if frozenset((a.term, b.term)) in pairs)
