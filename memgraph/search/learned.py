"""Which learned nodes to tell unasked, and in what order."""

import json
from typing import TYPE_CHECKING

from memgraph.graph import learned
from memgraph.graph.view import Node, View
from memgraph.search import decision, queries
from memgraph.search.candidates import Candidate, Candidates, best_matches
from memgraph.search.filters import Filter
from memgraph.search.keyword import TextIndex
from memgraph.search.relevance import Match, passages, relevant
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.terms import query_words

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

# These were set on the tuning half of benchmarks.planted.
_NEAR, _LEAST_SCORE, _LEAST_EVIDENCE = 60, 0.35, 0.35
_SAME_SUBJECT, _LEAST_SHARED = 0.2, 1.5
_ECHOES_CHECKED, _REPEATED, _LITTLE = 20, 0.7, 4.0
_LATER_CHECKED = 5
_HAS = "EXISTS(SELECT 1 FROM attributes WHERE attributes.name = ? AND value IN (?, ?) AND graph = nodes.id)"


def for_client(client: str, transcript: str) -> Filter:
    """The learned nodes that are not in the agent's context anyway, through its client or its own conversation."""
    only = Filter().also(learned.LEARNED).also(f"NOT {_HAS}", Sys.WITHHELD_FROM, learned.EVERY_CLIENT, client)
    return only.also(f"NOT {_HAS}", Sys.LEARNED_FROM, transcript, transcript) if transcript else only


def weigh(view: View, prompt: str, vectors: "VectorIndex | None", only: Filter) -> tuple[list[Match], list[Node]]:
    """What `relevant` gives, and the nodes that are near enough to be told once one of their files is opened."""
    near = _near(view, prompt, vectors, only)
    echoes = [node.id for node in near[:_ECHOES_CHECKED] if _only_echoes(view.content(node.id), prompt)]
    only = only.also("nodes.id NOT IN (SELECT value FROM json_each(?))", json.dumps(echoes))
    return relevant(view, prompt, vectors, only), [node for node in near if node.id not in echoes]


def _near(view: View, prompt: str, vectors: "VectorIndex | None", only: Filter) -> list[Node]:
    scores: dict[int, float] = {}
    index = TextIndex(view, only)
    for passage in passages(prompt):
        found = Candidates(index, passage, _NEAR, vectors, ("guesses", "subjects"))
        for number, candidate in found.found.items():
            if _is_near(found, candidate):
                scores[number] = max(candidate.score, scores.get(number, 0.0))
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:_NEAR]
    nodes = queries.nodes_numbered(view, best)
    return [nodes[number] for number in best]


def _is_near(found: Candidates, candidate: Candidate) -> bool:
    if found.vectors:
        return candidate.score >= _LEAST_SCORE
    return decision.features(found.query, candidate, ())["evidence"] >= _LEAST_EVIDENCE


def _only_echoes(content: Resource, prompt: str) -> bool:
    """The same request in an earlier session is the best match of all, and tells nothing."""
    if not learned.is_passage(content):
        return False
    asked = _weighted_terms(prompt)
    request = _weighted_terms(main_text(content).partition("\nAgent: ")[0])
    repeated = sum(weight for term, weight in request.items() if term in asked)
    added = sum(weight for term, weight in _weighted_terms(main_text(content)).items() if term not in asked)
    return repeated >= _REPEATED * sum(request.values()) and added < _LITTLE


def later_word(view: View, node: Node, vectors: "VectorIndex | None", only: Filter) -> Node | None:
    """The latest passage that may change what this one settled. It need not share a word with the prompt."""
    content = view.content(node.id)
    if not _settles(content):
        return None
    alike = best_matches(
        view, _said(main_text(content)), _LATER_CHECKED, only.also("created > ?", node.created), vectors
    )
    return max((other for other in alike if may_change(view, other, node)), key=lambda one: one.created, default=None)


def may_change(view: View, later: Node, earlier: Node) -> bool:
    """Whether a later passage speaks of what an earlier one settled. If it overrules it is for the reader to see."""
    contents = [view.content(node.id) for node in (later, earlier)]
    if later.created <= earlier.created or not all(map(_settles, contents)):
        return False
    one, other = (_weighted_terms(main_text(content)) for content in contents)
    shared = sum(weight for term, weight in one.items() if term in other)
    return shared >= max(_LEAST_SHARED, _SAME_SUBJECT * min(sum(one.values()), sum(other.values())))


def _settles(content: Resource) -> bool:
    return learned.is_passage(content) and not content.has(Sys.WITHHELD_FROM)


def _said(text: str) -> str:
    return text.replace("User: ", "").replace("Agent: ", "")


def _weighted_terms(text: str) -> dict[str, float]:
    return {word.term: decision.rarity(word.term) for word in query_words(_said(text))}
