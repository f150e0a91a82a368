"""Whether a proposal is an earlier attempt in other words."""

import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from memgraph.graph.state.model import DEAD_END, NegativeKnowledge
from memgraph.graph.view import Node, View
from memgraph.storage.index.catalog import unpack
from memgraph.storage.index.projection import main_text
from memgraph.storage.text import STOP_WORDS, is_unspaced, words

# Words that any proposal or report may use, whatever it is about.
_EMPTY = STOP_WORDS | frozenset(
    "add added adding adopt again against already always another approach attempt attempted because become better "
    "both cannot chose choose dead decide decided doesn don each end enough even every fail failed fails failure "
    "get give go good got idea instead just keep know let lets like made make makes making many may maybe might more "
    "most much must need needs never new no not now off once one only other out over own per plan propose put "
    "rather same see set since still such switch t take through too tried tries try trying under until up use used "
    "uses using very via want way well whole without work worked works yet result method test tested".split()
)
# Words that say little alone, since most software has them.
_BROAD = (
    "api app application build call change client code config data database error fast faster file fix job large "
    "less load log message move page performance process production query read reduce request run server service "
    "single slow slower small speed start store system table time update user value version write"
)
_SUFFIX = re.compile(r"(?:ations?|ions?|ments?|ings?|ed|ly|ers?|(?<!s)s)$")
_PASSAGE_WORDS, _MOST_WORDS = 30, 600
_ENOUGH = 1.0


class _Wording(NamedTuple):
    stems: frozenset[str]
    pairs: frozenset[frozenset[str]]


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()) or len(word) < 4:
        return word
    root = _SUFFIX.sub("", re.sub(r"ie[sd]$", "y", word))
    root = (root if len(root) >= 3 else word).replace("iz", "is")
    root = root[:-1] if len(root) > 3 and (root[-1] == "e" or root[-1] == root[-2]) else root
    return root[:7]


_BROAD_STEMS = frozenset(map(_stem, _BROAD.split()))


def _stems(text: str) -> list[str]:
    said = words(text[:6_000])
    return [_stem(word) for word in said if word not in _EMPTY and (len(word) > 1 or not word.isascii())][:_MOST_WORDS]


def _wording(*passages: Sequence[str]) -> _Wording:
    pairs = (frozenset(pair) for passage in passages for pair in itertools.pairwise(passage) if pair[0] != pair[1])
    return _Wording(frozenset(itertools.chain(*passages)), frozenset(pairs))


@lru_cache(maxsize=2_000)
def _parts(node_id: str, body: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a dead end says, and the evidence whose titles say what was tried."""
    node = unpack(node_id, body)
    if node.type != DEAD_END:
        return (node.text("name"), main_text(node)[:400]), ()
    known = NegativeKnowledge.of(node)
    return (known.statement[:600], known.scope), tuple(known.evidence[:2])


@lru_cache(maxsize=2_000)
def _attempt(texts: tuple[str, ...]) -> _Wording:
    return _wording(*map(_stems, texts))


def _attempt_of(view: View, node: Node) -> _Wording:
    texts, evidence = _parts(node.id, view.catalog.scalar("SELECT body FROM graphs WHERE id = ?", node.id))
    titles = (view.catalog.scalar("SELECT name FROM nodes WHERE id = ?", cited) or "" for cited in evidence)
    return _attempt((*texts, *titles))


def resemblances(
    view: View, text: str, candidates: Sequence[Node], meaning: Mapping[str, float]
) -> list[tuple[float, Node]]:
    """The candidates that are alike enough, best first.

    Shared words count by how particular they are, and more if they stand together in both texts. A long text is
    compared a passage at a time, or it would share a few words with everything.
    """
    stems = _stems(text)
    starts = range(0, max(len(stems) - _PASSAGE_WORDS // 2, 1), _PASSAGE_WORDS // 2)
    passages = [_wording(stems[start : start + _PASSAGE_WORDS]) for start in starts]
    attempts = {node: _attempt_of(view, node) for node in candidates}
    proposed = frozenset(stems)
    spread = Counter(stem for attempt in attempts.values() for stem in attempt.stems & proposed)
    usual = max(3.0, len(attempts) / 10)
    weights = {stem: _weight(stem) * min(1.0, usual / seen) ** 0.5 for stem, seen in spread.items()}
    scored = [
        (max(_overlap(passage, attempt, weights) for passage in passages) + _kinship(meaning.get(node.id)), node)
        for node, attempt in attempts.items()
    ]
    return sorted(((round(score, 3), node) for score, node in scored if score >= _ENOUGH), reverse=True)


def _weight(stem: str) -> float:
    return 0.4 if stem in _BROAD_STEMS or stem.isdigit() else 0.5 if is_unspaced(stem) else 1.0


def _overlap(proposal: _Wording, attempt: _Wording, weights: Mapping[str, float]) -> float:
    shared = proposal.stems & attempt.stems
    if not shared:
        return 0.0
    together = sum(min(weights[stem] for stem in pair) for pair in proposal.pairs & attempt.pairs)
    chance = (len(proposal.stems) * len(attempt.stems)) ** 0.5
    return float((sum(weights[stem] for stem in shared) + 0.5 * together) / (1.5 + 0.08 * chance))


def _kinship(similarity: float | None) -> float:
    return 0.0 if similarity is None else max(0.0, similarity - 0.3) * 2.5
