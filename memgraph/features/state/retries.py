"""Whether a proposal is an earlier attempt in other words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from memgraph.features.state.model import DEAD_END, NegativeKnowledge
from memgraph.graph.view import Node, View
from memgraph.search.vocabulary import EMPTY, idea, particularity, stem
from memgraph.storage.index.catalog import unpack
from memgraph.storage.index.projection import main_text
from memgraph.text.tokens import is_unspaced, words

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import Meaning

_HUMP = re.compile(r"\b([a-z]+)([A-Z][a-z]+)\b")
_PASSAGE_WORDS, _MOST_WORDS, _SHORT_PASSAGE = 20, 600, 9
# A dead end's statement opens with what failed, and goes on to how.
_SUBJECT_WORDS = 3
# What it is worth to repeat all of the approach, all of the subject, and any one word of the dead end.
_APPROACH, _SUBJECT, _WORD = 1.8, 0.7, 0.46
# However tersely a dead end is put, one word is not most of it.
_LEAST_APPROACH, _LEAST_SUBJECT = 4.0, 2.0
# A word beyond the proposal's first line is more often an aside.
_ASIDE = 0.3
# One shared word is enough only if the passage is about little else: its factor, by the number of words there.
_ALONE = (1.3, 1.1, 0.9, 0.85)
# Beside meaning, words count for less. Texts about one area reach a cosine of about 0.3, which says nothing.
_WORDS_BESIDE_MEANING, _SAME_AREA, _MEANING = 0.75, 0.25, 2.3
_PARAPHRASE = 0.6
# A word in this many nodes of a project is part of its everyday talk.
_EVERYDAY = 40


class _Attempt(NamedTuple):
    approach: frozenset[str]  # the subject, and the titles of the evidence, which say what was tried
    subject: frozenset[str]
    spelling: Mapping[str, str]  # of every word, the scope's too
    evidence: tuple[str, ...]


def _telling_words(text: str) -> list[str]:
    said = words(_HUMP.sub(r"\1 \2", text[:6_000]))
    return [word for word in said if word not in EMPTY and (len(word) > 1 or not word.isascii())][:_MOST_WORDS]


@lru_cache(maxsize=20_000)
def _key(word: str) -> str:
    """Cut short, so that "synthetic" meets "synthesised"."""
    return idea(word)[:6] if word.isascii() and word.isalpha() else word


@lru_cache(maxsize=2_000)
def _parts(node_id: str, body: str) -> tuple[str, str, tuple[str, ...]]:
    """What failed, its scope, and its evidence."""
    node = unpack(node_id, body)
    if node.type != DEAD_END:
        return main_text(node)[:400], "", (node_id,)
    known = NegativeKnowledge.of(node)
    return known.statement[:600], known.scope, tuple(known.evidence[:2])


@lru_cache(maxsize=2_000)
def _attempt(titles: str, statement: str, scope: str, evidence: tuple[str, ...]) -> _Attempt:
    tried, failed = _telling_words(titles), _telling_words(statement)
    opening = _SUBJECT_WORDS * (2 if failed and is_unspaced(failed[0]) else 1)
    subject = frozenset(map(_key, failed[:opening]))
    spelling = {_key(word): word for word in (*_telling_words(scope), *failed, *tried)}
    return _Attempt(subject.union(map(_key, tried)), subject, spelling, evidence)


def _attempt_of(view: View, node: Node) -> _Attempt:
    failed, scope, evidence = _parts(node.id, view.catalog.scalar("SELECT body FROM graphs WHERE id = ?", node.id))
    titles = (view.catalog.scalar("SELECT name FROM nodes WHERE id = ?", cited) or "" for cited in evidence)
    return _attempt(" ".join(titles), failed, scope, evidence)


def _passages(text: str) -> Iterator[dict[str, float]]:
    """Each word with its emphasis. A long text goes a passage at a time, or it would share words with everything."""
    keys, step = [*map(_key, _telling_words(text))], _PASSAGE_WORDS // 2
    heading = [*map(_key, _telling_words(text.strip().partition("\n")[0]))][:_PASSAGE_WORDS]
    yield dict.fromkeys(heading, 1.0)
    for start in range(0, max(len(keys) - step, 1), step):
        yield {key: 1.0 if key in heading else _ASIDE for key in keys[start : start + _PASSAGE_WORDS]}


def resemblances(
    view: View, text: str, candidates: Sequence[Node], meaning: "Meaning | None"
) -> list[tuple[float, Node]]:
    """The candidates that are alike enough, which is a score of 1, best first.

    What counts most is how much of the failed approach the text repeats. A word counts by how particular it is, and
    for less if many dead ends have it.
    """
    passages = list(_passages(text))
    attempts = {node: _attempt_of(view, node) for node in candidates}
    spread = Counter(key for attempt in attempts.values() for key in attempt.spelling)
    usual = max(2.0, len(attempts) / 25)
    cosines = _cosines(meaning, text, attempts) if meaning else {}
    familiar: dict[str, float] = {}

    def score(node: Node) -> float:
        attempt = attempts[node]

        def weight(key: str) -> float:
            return float((particularity(stem(attempt.spelling[key])) * min(1.0, usual / spread[key])) ** 0.5)

        by_words = max(_overlap(passage, attempt, weight, familiar) for passage in passages)
        if node not in cosines:
            return by_words
        nearest, farthest = max(cosines[node]), min(cosines[node])
        kinship = max(0.7 * nearest + 0.3 * farthest - _SAME_AREA, 0.0)
        return max(_WORDS_BESIDE_MEANING * by_words + _MEANING * kinship, nearest / _PARAPHRASE)

    likely = [node for node in attempts if score(node) >= 1]
    proposed = set().union(*passages)
    for key, word in {k: w for node in likely for k, w in attempts[node].spelling.items() if k in proposed}.items():
        familiar[key] = 1 - 0.35 * _familiarity(view, word)
    return sorted(((round(found, 3), node) for node in likely if (found := score(node)) >= 1), reverse=True)


def _familiarity(view: View, word: str) -> float:
    uses = "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)"
    return max(0.0, 2 * int(view.catalog.scalar(uses, f'"{word}"', _EVERYDAY)) / _EVERYDAY - 1)


def _overlap(
    passage: Mapping[str, float], attempt: _Attempt, weight: Callable[[str], float], familiar: Mapping[str, float]
) -> float:
    if not (shared := {key: weight(key) * familiar.get(key, 1.0) for key in sorted(passage.keys() & attempt.spelling)}):
        return 0.0

    def share_of(keys: Iterable[str], least: float) -> float:
        return sum(shared.get(key, 0.0) for key in sorted(keys)) / max(sum(map(weight, sorted(keys))), least)

    found = (
        _APPROACH * share_of(attempt.approach, _LEAST_APPROACH)
        + _SUBJECT * share_of(attempt.subject, _LEAST_SUBJECT)
        + _WORD * sum(passage[key] * strength for key, strength in shared.items())
    )
    if len(shared) == 1:
        found *= _ALONE[min(len(passage), len(_ALONE)) - 1]
    return float(found * min(1.0, _SHORT_PASSAGE / len(passage)) ** 0.4)


def _cosines(meaning: "Meaning", text: str, attempts: Mapping[Node, _Attempt]) -> dict[Node, list[float]]:
    """To the dead end and to its evidence, since either may be the one that says what was tried."""
    vectors = meaning.vectors({each for node, attempt in attempts.items() for each in (node.id, *attempt.evidence)})
    if not vectors:
        return {}
    [proposed], found = meaning.embed([text]), {}
    for node, attempt in attempts.items():
        if near := [float(vectors[each] @ proposed) for each in (node.id, *attempt.evidence) if each in vectors]:
            found[node] = near
    return found
