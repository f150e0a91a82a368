"""Whether a proposal is an earlier attempt in other words."""

import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from memgraph.graph.state.model import DEAD_END, NegativeKnowledge
from memgraph.graph.view import Node, View
from memgraph.search.vocabulary import EMPTY, particularity, stem
from memgraph.storage.index.catalog import unpack
from memgraph.storage.index.projection import main_text
from memgraph.storage.text import words

_HUMP = re.compile(r"\b([a-z]+)([A-Z][a-z]+)\b")
_PASSAGE_WORDS, _MOST_WORDS = 24, 600
# How much a word counts by where the dead end has it. One that is both in what was tried and in how it failed
# names the approach. One that is only in the scope names the area, which counts only beside the approach.
_TRIED_AND_FAILED, _TRIED_OR_FAILED, _SCOPE_TOO, _SAME_AREA = 1.3, 1.0, 0.8, 0.6
_TOGETHER, _ALONE = 0.5, 0.7
# What a short proposal must share, and how much more for each further word in either text.
_ENOUGH, _PER_PROPOSED_WORD, _PER_KNOWN_WORD = 1.15, 0.05, 0.02
_SHORT_PROPOSAL, _SHORT_ATTEMPT = 6, 14
# A word in this many nodes of a project is part of its everyday talk.
_EVERYDAY = 40

Pairs = frozenset[frozenset[str]]


class _Attempt(NamedTuple):
    emphasis: Mapping[str, float]
    pairs: Pairs


def _telling_words(text: str) -> list[str]:
    said = words(_HUMP.sub(r"\1 \2", text[:6_000]))
    return [word for word in said if word not in EMPTY and (len(word) > 1 or not word.isascii())][:_MOST_WORDS]


def _pairs(stems: Sequence[str]) -> Pairs:
    return frozenset(frozenset(pair) for pair in itertools.pairwise(stems) if pair[0] != pair[1])


@lru_cache(maxsize=2_000)
def _parts(node_id: str, body: str) -> tuple[str, str, tuple[str, ...]]:
    """What failed, its scope, and the evidence whose titles say what was tried."""
    node = unpack(node_id, body)
    if node.type != DEAD_END:
        return main_text(node)[:400], "", (node_id,)
    known = NegativeKnowledge.of(node)
    return known.statement[:600], known.scope, tuple(known.evidence[:2])


@lru_cache(maxsize=2_000)
def _attempt(*texts: str) -> _Attempt:
    tried, failed, scope = ([*map(stem, _telling_words(text))] for text in texts)
    # Where the title only repeats the statement, it does not single out any of its words.
    core = {*tried} & {*failed} if len({*tried} & {*failed}) <= 3 else set()
    emphasis = dict.fromkeys(scope, 0.0) | {
        word: _SCOPE_TOO if word in scope else _TRIED_AND_FAILED if word in core else _TRIED_OR_FAILED
        for word in (*tried, *failed)
    }
    return _Attempt(emphasis, _pairs(tried) | _pairs(failed))


def _attempt_of(view: View, node: Node) -> _Attempt:
    failed, scope, evidence = _parts(node.id, view.catalog.scalar("SELECT body FROM graphs WHERE id = ?", node.id))
    titles = (view.catalog.scalar("SELECT name FROM nodes WHERE id = ?", cited) or "" for cited in evidence)
    return _attempt(" ".join(titles), failed, scope)


def resemblances(
    view: View, text: str, candidates: Sequence[Node], cosines: Mapping[str, float]
) -> list[tuple[float, Node]]:
    """The candidates that are alike enough, which is a score of 1, best first.

    Shared words count by how particular they are, and more if they stand together in both texts. A long text is
    compared a passage at a time, or it would share a few words with everything.
    """
    said = _telling_words(text)
    stems, step = [*map(stem, said)], _PASSAGE_WORDS // 2
    slices = [stems[start : start + _PASSAGE_WORDS] for start in range(0, max(len(stems) - step, 1), step)]
    passages = [(frozenset(passage), _pairs(passage)) for passage in slices]
    spelling = dict(zip(stems, said, strict=True))
    attempts = {node: _attempt_of(view, node) for node in candidates}
    spread = Counter(word for attempt in attempts.values() for word in attempt.emphasis.keys() & spelling.keys())
    usual = max(2.0, len(attempts) / 10)
    weights = {word: particularity(word) * min(1.0, usual / seen) ** 0.5 for word, seen in spread.items()}

    def score(node: Node) -> float:
        return max(_overlap(*passage, attempts[node], weights) for passage in passages) + _kinship(cosines.get(node.id))

    likely = [node for node in attempts if score(node) >= 1]
    for word in {word for node in likely for word in attempts[node].emphasis.keys() & weights.keys()}:
        weights[word] *= 1 - 0.35 * _familiarity(view, spelling[word])
    return sorted(((round(found, 3), node) for node in likely if (found := score(node)) >= 1), reverse=True)


def _familiarity(view: View, word: str) -> float:
    uses = "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)"
    return max(0.0, 2 * int(view.catalog.scalar(uses, f'"{word}"', _EVERYDAY)) / _EVERYDAY - 1)


def _overlap(stems: frozenset[str], pairs: Pairs, attempt: _Attempt, weights: Mapping[str, float]) -> float:
    common = stems & attempt.emphasis.keys()
    approach = sum(weights[word] * attempt.emphasis[word] for word in common)
    area = sum(weights[word] for word in common if not attempt.emphasis[word])
    shared = approach + _SAME_AREA * min(area, approach)
    if len(common) == 1 < len(stems):
        shared *= _ALONE
    together = sum(min(weights[word] for word in pair) for pair in pairs & attempt.pairs)
    needed = (
        _ENOUGH
        + _PER_PROPOSED_WORD * max(0, len(stems) - _SHORT_PROPOSAL)
        + _PER_KNOWN_WORD * max(0, len(attempt.emphasis) - _SHORT_ATTEMPT)
    )
    return (shared + _TOGETHER * together) / needed


def _kinship(cosine: float | None) -> float:
    """Texts about one area reach about 0.35, which says nothing; a paraphrase is enough by itself."""
    return 0.0 if cosine is None else max(0.0, cosine - 0.35) * 3
