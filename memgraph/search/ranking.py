"""The one ranking behind every way to search: a fusion of BM25 and cosine, then links, then succession."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from memgraph.graph.learned import WRITTEN, is_learned
from memgraph.graph.view import Node, View
from memgraph.search import propagation, queries
from memgraph.search.candidates import Candidate, Candidates
from memgraph.search.filters import EVERYTHING, Filter
from memgraph.search.keyword import TextIndex
from memgraph.search.learned import may_change

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

# What ranking adds to the plain fusion. benchmarks.retrieval can leave out each.
RULES = {
    "guesses": "An unknown word stands for a name's word that it starts or misspells.",
    "trust": "BM25 counts for less where no node has many of the query's words.",
    "subjects": "A node that opens with a subject of the query beats one that mentions it.",
    "sequences": "A match passes part of its score along `next`.",
    "siblings": "The steps of a sequence share in the best match of the same whole.",
    "length": "A short step of a sequence, such as a mere reply, counts for less.",
    "links": "The best matches pass a little of their score to their neighbours.",
    "names": "A node that the whole query names comes first.",
    "succession": "A successor takes the place of what it superseded.",
}

_FEWEST_ORIGINS, _MOST_ORIGINS = 10, 60
# An ordinary link passes on so little that only the very best matches are worth following.
_LINK_ORIGINS = 4
_SIBLING_SHARE, _SUBJECT_FACTOR, _SUPERSEDED = 0.3, 1.8, 0.6
# Below the first cosine, texts have nothing in common. Even gibberish comes as near as the second to some node.
_LEARNED, _CLOSE, _RULES_COMPARED = 0.7, 0.4, 6
_UNRELATED, _CHANCE = 0.2, 0.3
_LENGTH_POWER = 0.4
_BACKGROUND_RANK = 60
_LONGEST_SUCCESSION = 2_000


class Hit(NamedTuple):
    node: Node
    # Comparable between projects, for one query.
    score: float
    # The match that brought this node in, if it does not match by itself.
    via: Node | None = None
    # The cosine to the query, where a model took part.
    similarity: float | None = None


def rank(
    view: View,
    text: str,
    limit: int,
    only: Filter = EVERYTHING,
    vectors: "VectorIndex | None" = None,
    without: Collection[str] = (),
) -> list[Hit]:
    """Best first. A superseded node comes after its successor, which is added if the query missed it."""
    origins = min(max(3 * limit, _FEWEST_ORIGINS), _MOST_ORIGINS)
    candidates = Candidates(TextIndex(view, only, limit), text, max(origins, limit), vectors, without)
    matching = _matching(candidates.found)
    scores, via = _propagate(candidates, matching, origins, without)
    if "names" not in without:
        top = max(scores.values(), default=1.0)
        for number in queries.called(view, text[:4_000], limit, only):
            scores[number] = scores.get(number, 0.0) + top + 0.01
            via.pop(number, None)
    best = sorted(scores, key=scores.__getitem__, reverse=True)[: 2 * limit]
    nodes = queries.nodes_numbered(view, [*best, *(via[number] for number in best if number in via)])
    cosines = {number: candidate.cosine for number, candidate in matching.items()}
    hits = [Hit(nodes[n], scores[n], nodes.get(via.get(n, 0)), cosines.get(n)) for n in best]
    if any(is_learned(hit.node) for hit in hits):
        hits = _learned_lower(view, hits, _written(view, text, limit, only, vectors, without))
    return hits[:limit] if "succession" in without else _successors_first(view, hits, limit, only)


def _written(
    view: View, text: str, limit: int, only: Filter, vectors: "VectorIndex | None", without: Collection[str]
) -> list[Hit]:
    """Ranked apart, since learned nodes are so many that they would crowd these out."""
    return rank(view, text, limit, only.also(WRITTEN), vectors, without) if queries.has_written(view) else []


def _learned_lower(view: View, hits: list[Hit], written: list[Hit]) -> list[Hit]:
    """What someone chose to write comes first unless it matches much worse, and so does the later of two rules."""
    learned = [hit._replace(score=hit.score * _LEARNED) for hit in hits if is_learned(hit.node)]
    for place, hit in enumerate(learned[:_RULES_COMPARED]):
        for earlier in learned[:place]:
            if hit.score >= earlier.score * _CLOSE and may_change(view, hit.node, earlier.node):
                learned[place] = hit._replace(score=earlier.score + 0.001)
                break
    return sorted(written + learned, key=lambda hit: -hit.score)


def _matching(found: dict[int, Candidate]) -> dict[int, Candidate]:
    if not any(one.keywords.words or one.score >= _CHANCE for one in found.values()):
        return {}
    return {number: one for number, one in found.items() if one.keywords.words or one.score > _UNRELATED}


def _propagate(
    candidates: Candidates, matching: dict[int, Candidate], origins: int, without: Collection[str]
) -> tuple[dict[int, float], dict[int, int]]:
    """Each node's score, and for those that match only through a link, the node at its other end."""
    view, only, best_first = candidates.index.view, candidates.index.only, list(matching)
    steps = [] if "sequences" in without else list(propagation.along_sequences(view, best_first[:origins], only))
    links = [] if "links" in without else list(propagation.along_links(view, best_first[:_LINK_ORIGINS], only))
    measured = matching | candidates.measure({edge.neighbour for edge in steps + links} - matching.keys())

    # Any two texts have some cosine. Only what a node has above that background is passed on.
    background = 0.0
    if candidates.vectors and matching:
        lowest = matching[best_first[:_BACKGROUND_RANK][-1]].score
        background = lowest if len(matching) >= _BACKGROUND_RANK else min(lowest, _UNRELATED)
    own = {number: max(one.score - background, 0.0) for number, one in measured.items()}
    gains: dict[int, float] = defaultdict(float)
    for edge in links:  # only its best link counts, or well-linked nodes would always win
        gains[edge.neighbour] = max(gains[edge.neighbour], edge.share * own[edge.origin])
    for edge in steps:
        gains[edge.neighbour] += edge.share * own[edge.origin]
    if steps and "siblings" not in without:
        for number, best in _best_siblings(view, steps, own).items():
            gains[number] += _SIBLING_SHARE * best

    in_sequence = {number for edge in steps for number in (edge.origin, edge.neighbour)}
    scores = {}
    for number, one in measured.items():
        is_about_subject = one.document.body.partition(" ")[0] in candidates.subjects
        excess = (own[number] + gains[number]) * (_SUBJECT_FACTOR if is_about_subject else 1.0)
        if number in in_sequence and "length" not in without:
            excess *= min(one.document.length / candidates.index.usual_length, 2.0) ** _LENGTH_POWER
        scores[number] = excess + (background if excess else min(one.score, background))
    weakest_first = sorted(steps + links, key=lambda edge: edge.share * own[edge.origin])
    indirect = measured.keys() - _matching(measured).keys()
    return scores, {edge.neighbour: edge.origin for edge in weakest_first if edge.neighbour in indirect}


def _best_siblings(view: View, steps: list[propagation.Edge], own: dict[int, float]) -> dict[int, float]:
    """For each step of a sequence, the best score among the steps of the same whole."""
    parents = propagation.parents(view, {number for edge in steps for number in (edge.origin, edge.neighbour)})
    best: dict[str, float] = defaultdict(float)
    for number, parent in parents.items():
        best[parent] = max(best[parent], own[number])
    return {number: best[parent] for number, parent in parents.items()}


def _successors_first(view: View, hits: list[Hit], limit: int, only: Filter) -> list[Hit]:
    """A superseded node hands its score to the current one, and ranks lower itself."""
    successors: dict[str, list[Node]] = {}
    if not queries.superseded_among(view, [hit.node.id for hit in hits]):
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
        allowed = set(queries.passing(view, ranked, only))
        ordered = [hit for hit in ordered if hit.node.id in allowed]
    return ordered[:limit]
