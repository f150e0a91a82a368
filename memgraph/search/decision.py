"""The measurements that the decision to speak goes by, and the fitted logistic models over them."""

import json
import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from memgraph.search.candidates import Candidate
from memgraph.search.keyword import Query, TextIndex
from memgraph.text.tokens import is_unspaced

WEIGHTS = Path(__file__).with_name("weights.json")
# How rare common stems are in ordinary text, from 0 to 1. A small project cannot tell that by counting.
RARITY = Path(__file__).with_name("rarity.json")

Features = dict[str, float]

_SMALLEST_PROJECT, _LARGEST_PROJECT = 30, 3_000
# Where a project has too few nodes, the missing rivals are taken to have this cosine.
_UNRELATED = 0.15


class Model(NamedTuple):
    weights: dict[str, float]
    intercept: float
    threshold: float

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
    if is_unspaced(term):  # a word gives several overlapping terms
        return 0.5
    return float(_stored(RARITY).get(term, 1.0))


def size_of(index: TextIndex) -> float:
    """0 for a small project, and then its logarithm, up to the largest that the weights can speak for."""
    return math.log(min(max(index.size, _SMALLEST_PROJECT), _LARGEST_PROJECT) / _SMALLEST_PROJECT)


def features(query: Query, candidate: Candidate, title_cosine: float | None, others: Sequence[float]) -> Features:
    """`others` are the scores of its rivals, best first."""
    index, shared = query.index, candidate.keywords.words
    weights = {word: rarity(word.term) * query.idf(word) / index.idf(1) for word in query.words}
    evidence = sum(weights[word] * held for word, held in shared.items())
    title = {term for term in candidate.document.name.split() if not term.startswith("§")}
    asked = {term for word in query.words for term in (word.term, *word.parts)}
    in_title = sum(weights[word] for word in shared if word.term in title)
    from memgraph.text.tokens import STOP_WORDS, stem

    stops = set(map(stem, STOP_WORDS))
    seq = [t for t in f"{candidate.document.name} . {candidate.document.body}".split() if t not in stops]
    pairs = {frozenset(p) for p in pairwise(seq)}
    together = sum(
        min(weights[a], weights[b]) for a, b in pairwise(query.words) if frozenset((a.term, b.term)) in pairs
    )
    title -= stops
    floor = 0.0 if candidate.cosine is None else _UNRELATED
    rivals = [*others[:10], *[floor] * 10]
    found = {
        "coverage": min(candidate.keywords.bm25 / (query.attainable or 1), 2.0),
        "share": evidence / (sum(weights.values()) or 1),
        "evidence": math.log1p(evidence),
        "missing": math.log1p(max(sum(weights.values()) - evidence, 0)),
        "rarest": max((weights[word] * held for word, held in shared.items()), default=0.0),
        "in_title": math.log1p(in_title),
        "title_share": sum(map(rarity, title & asked)) / (sum(map(rarity, title)) or 1),
        "together": math.log1p(together),
        "words": math.log1p(sum(shared.values())),
        "length": math.log(len(query.words) or 1),
        "doclen": math.log(candidate.document.length),
        "lead": min(max(candidate.score - rivals[0], 0.0), 1.0),
        "lag": min(max(rivals[0] - candidate.score, 0.0), 1.0),
        "lead_over_third": min(candidate.score - rivals[1], 1.0),
        "lead_over_tenth": min(candidate.score - rivals[8], 1.0),
        "tenth": rivals[8],
        "size": size_of(index),
    }
    if candidate.cosine is not None and title_cosine is not None:
        found |= {
            "cosine": candidate.cosine,
            "title_cosine": title_cosine,
            "best_cosine": max(candidate.cosine, title_cosine),
        }
    return found
