"""The one ranking behind every way to search: words, meaning if there is a model, and links."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from memgraph.graph.view import NODE_COLUMNS, Node, View
from memgraph.search.keyword import EVERYTHING, Filter, Matches, query_words, stem
from memgraph.search.propagation import Surroundings
from memgraph.storage.index.projection import main_text, searchable_texts
from memgraph.text.wording import clip

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import Meaning

_SNIPPET_LENGTH = 160
_FEWEST_LENDERS, _MOST_LENDERS = 10, 60
_NEAREST = 60
_MEANING_WEIGHT = 0.3
# Words yield to meaning where no node has many of them: they are then likely to match by chance.
_YIELDING, _DOUBT_POWER = 20, 8
# Below this cosine, texts have nothing in common.
_UNRELATED = 0.2
# Even gibberish comes this near to some node, so it takes more if no word matches either.
_CHANCE = 0.3
# A word that more of the nodes hold says little about the query's meaning.
_EVERYDAY_WORD = 0.25
_COVERAGE_POWER = 0.5
# Words are trusted in full once one node holds this share of them, or this many.
_ENOUGH_SHARE, _ENOUGH_WORDS, _HELD_POWER = 0.6, 3, 3
_SIBLING_SHARE = 0.2
# BM25 gives a common word next to no weight. Yet a node about the query's subject beats one that only mentions it.
_PROMINENT, _OPENING = 1.25, 1.3
_LENGTH_POWER = 0.15
_SUPERSEDED = 0.6
_LONGEST_SUCCESSION = 2_000


class Hit(NamedTuple):
    node: Node
    # Comparable between projects, for one query.
    score: float
    # The match that brought this node in, if it has neither the words nor the meaning itself.
    via: Node | None = None
    # The cosine to the query, if the node is among the nearest.
    similarity: float | None = None


def rank(view: View, text: str, limit: int, only: Filter = EVERYTHING, meaning: "Meaning | None" = None) -> list[Hit]:
    """Best first. A superseded node comes after its successor, which is added if the query missed it."""
    lenders = min(max(3 * limit, _FEWEST_LENDERS), _MOST_LENDERS)
    matches = Matches(view, text, max(lenders, limit), only)
    by_words = matches.best()
    cosines = _nearest(view, text, matches, meaning, max(_NEAREST, limit), only) if meaning else {}
    scores, lent_by = _score(view, matches, by_words, cosines, lenders, only)
    top = max(scores.values(), default=1.0)
    for number in matches.named(limit):
        scores[number] = scores.get(number, 0.0) + top
        lent_by.pop(number, None)
    best = sorted(scores, key=scores.__getitem__, reverse=True)[: 2 * limit]
    nodes = _nodes(view, [*best, *(lent_by[number] for number in best if number in lent_by)])
    hits = [Hit(nodes[n], scores[n], nodes.get(lent_by.get(n, 0)), cosines.get(n)) for n in best if n in nodes]
    return _successors_first(view, hits, limit, only)


def _nodes(view: View, numbers: list[int]) -> dict[int, Node]:
    rows = view.catalog.rows(
        f"SELECT number, {NODE_COLUMNS} FROM nodes WHERE number IN (SELECT value FROM json_each(?))",
        json.dumps(numbers),
    )
    return {number: Node(*row) for number, *row in rows}


def _nearest(view: View, text: str, matches: Matches, meaning: "Meaning", most: int, only: Filter) -> dict[int, float]:
    if not matches.words:
        return {}
    everyday = {term.word for term in matches.terms if term.frequency > _EVERYDAY_WORD and len(term.holders) > 20}
    telling = " ".join(word for word in matches.words if word not in everyday)
    found = meaning.nearest([text, telling] if everyday and telling else text, most, only)
    if not matches.terms and max(found.values(), default=0.0) < _CHANCE:
        return {}
    numbers = "SELECT number, id FROM nodes WHERE id IN (SELECT value FROM json_each(?))"
    return {number: found[node] for number, node in view.catalog.rows(numbers, json.dumps(list(found)))}


def _meaning_scores(cosines: dict[int, float]) -> dict[int, float]:
    """From 0, for the last of the nearest nodes, to the weight of meaning for a clear best."""
    floor = max(min(cosines.values()) if len(cosines) >= _NEAREST else 0.0, _UNRELATED)
    span = max(max(cosines.values(), default=0.0) - floor, 0.15)
    return {number: _MEANING_WEIGHT * (cosine - floor) / span for number, cosine in cosines.items() if cosine > floor}


def _word_scale(matches: Matches, by_words: dict[int, float]) -> float:
    """Makes the best score 1, or less if no node has much of the query: one word in four is often chance."""
    if not (best := max(by_words.values(), default=0.0)):
        return 0.0
    held = max(sum(map(bool, matches.strengths[number])) for number in by_words)
    trust = min(max(held / len(matches.words) / _ENOUGH_SHARE, held / _ENOUGH_WORDS), 1.0)
    coverage = min(best / matches.attainable, 1.0)
    return float(coverage**_COVERAGE_POWER * trust**_HELD_POWER / best)


def _score(
    view: View, matches: Matches, by_words: dict[int, float], cosines: dict[int, float], lenders: int, only: Filter
) -> tuple[dict[int, float], dict[int, int]]:
    """Each candidate's score, and for those that match only through a link, the node at its other end."""
    by_meaning = _meaning_scores(cosines)
    matches.read(by_meaning)
    strengths, nothing = matches.strengths, [0.0] * len(matches.terms)
    scale = _word_scale(matches, by_words)
    if by_meaning:
        scale /= 1 + _YIELDING * (1 - scale * max(by_words.values(), default=0.0)) ** _DOUBT_POWER
    prominent = set().union(*(term.prominent for term in matches.terms if term.is_subject))

    alone = {n: scale * sum(strengths.get(n, ())) + by_meaning.get(n, 0.0) for n in by_words | by_meaning}
    direct = sorted(alone, key=alone.__getitem__, reverse=True)
    around = Surroundings(view, direct[:lenders], only)
    matches.read(around.loans)

    own = dict(alone)
    for number, loans in around.loans.items():
        held = strengths.get(number, nothing)
        for lender, share, _ in loans:
            held = list(map(max, held, [share.words * strength for strength in strengths.get(lender, nothing)]))
        own[number] = scale * sum(held) + by_meaning.get(number, 0.0)
    best_child: dict[str, float] = {}
    for number, parent in around.parents.items():
        best_child[parent] = max(best_child.get(parent, 0.0), own[number])

    scores, lent_by = {}, {}
    for number, score in own.items():
        score += _SIBLING_SHARE * best_child.get(around.parents.get(number, ""), score)
        if loans := around.loans.get(number, []):
            # Of its ordinary links only the best counts, or well-linked nodes would always win.
            score += sum(share.score * own[lender] for lender, share, in_sequence in loans if in_sequence)
            score += max((share.score * own[lender] for lender, share, chained in loans if not chained), default=0.0)
            if number not in strengths and number not in by_meaning:
                lent_by[number] = max(loans, key=lambda loan: loan.share.score * own[loan.lender]).lender
        score *= (_PROMINENT if number in prominent else 1.0) * (_OPENING if number in matches.opening else 1.0)
        scores[number] = score * min(max(matches.lengths.get(number, 1.0), 0.3), 2.0) ** _LENGTH_POWER
    return scores, lent_by


def _successors_first(view: View, hits: list[Hit], limit: int, only: Filter) -> list[Hit]:
    """A superseded node hands its score to the current one, and ranks lower itself."""
    successors: dict[str, list[Node]] = {}
    replaced = set(
        view.catalog.column(
            "SELECT value FROM json_each(?) WHERE EXISTS("
            "SELECT 1 FROM holding_links WHERE target = value AND relation = 'supersedes')",
            json.dumps([hit.node.id for hit in hits]),
        )
    )
    if not replaced:
        return hits[:limit]

    def later(node: Node) -> list[Node]:
        if node.id not in successors:
            successors[node.id] = view.successors(node.id) if len(successors) < _LONGEST_SUCCESSION else []
        return successors[node.id]

    def lineage(node: Node, seen: set[str]) -> Iterator[Node]:
        """The node after everything that replaced it. Merged branches can make a cycle."""
        path = [(node, iter(later(node)))] if node.id not in seen else []
        seen.add(node.id)
        while path:
            if following := next((other for other in path[-1][1] if other.id not in seen), None):
                seen.add(following.id)
                path.append((following, iter(later(following))))
            else:
                yield path.pop()[0]

    found = {hit.node.id: hit for hit in hits}
    ranked: dict[str, Hit] = {}
    seen: set[str] = set()
    for hit in hits:  # best first, so each node takes the best score of those it replaced
        for node in lineage(hit.node, seen):
            score = hit.score * (_SUPERSEDED if later(node) else 1.0)
            ranked[node.id] = found.get(node.id, Hit(node, score, hit.node))._replace(score=score)
    # The sort is stable, and a lineage is already in order.
    ordered = sorted(ranked.values(), key=lambda hit: -hit.score)
    if only.sql:
        ordered = [hit for hit in ordered if view.nodes(f"WHERE id = ? {only.sql}", hit.node.id, *only.arguments)]
    return ordered[:limit]


def snippet(view: View, node: Node, text: str) -> str:
    """The part of the node's text where a word of the query first appears."""
    resource = view.content(node.id)
    stems = [stem(word) for word in query_words(text)]

    def passages() -> Iterator[str]:
        yield main_text(resource)
        yield from (other for other in searchable_texts(resource) if other != node.trigger)

    for passage in passages():
        lowered = passage.lower()
        if places := [place for start in stems if (place := lowered.find(start)) >= 0]:
            start = lowered.rfind(" ", 0, min(places) - 30) + 1 if min(places) > _SNIPPET_LENGTH - 40 else 0
            start = start if min(places) - start < _SNIPPET_LENGTH - 20 else min(places) - 30
            return ("…" if start else "") + clip(passage[start:], _SNIPPET_LENGTH)
    return clip(next(filter(None, passages()), ""), _SNIPPET_LENGTH)
