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
from memgraph.text.intent import only_orders_work, states_a_rule
from memgraph.text.terms import query_words

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

# These were set on the tuning half of benchmarks.planted.
_NEAR, _LEAST_SCORE, _LEAST_EVIDENCE = 150, 0.33, 0.3
_FEW_FILES, _FOR_EACH_FILE = 4, 0.02
_FOR_AN_ORDER, _FOR_EARLIER_WORK, _ALL_BUT_CERTAIN = 0.27, 0.5, 0.9
_FOR_A_RULE = 0.15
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
    matches = relevant(view, prompt, vectors, only)
    if only_orders_work(prompt):
        matches = [match._replace(clear=match.clear and _bears_on_an_order(view, match)) for match in matches]
    return matches, [node for node in near if node.id not in echoes]


def _bears_on_an_order(view: View, match: Match) -> bool:
    """A long history holds earlier work on every topic, and that is no help with more of it."""
    return match.score >= _ALL_BUT_CERTAIN or _binds(view.content(match.node.id))


def _binds(content: Resource) -> bool:
    """Whether it says how things are to be done, and not only what was done once."""
    if learned.is_passage(content):
        return states_a_rule(main_text(content))
    return not learned.is_past_work(content)


def _near(view: View, prompt: str, vectors: "VectorIndex | None", only: Filter) -> list[Node]:
    is_order = only_orders_work(prompt)
    scores: dict[Node, float] = {}
    index = TextIndex(view, only)
    for passage in passages(prompt):
        found = Candidates(index, passage, _NEAR, vectors, ("guesses", "subjects"))
        near = [number for number, candidate in found.found.items() if _margin(found, candidate) >= 0][:_NEAR]
        for number, node in queries.nodes_numbered(view, near).items():
            candidate, content = found.found[number], view.content(node.id)
            binds = _binds(content)
            # What is about many files says little of any one.
            spread = _FOR_EACH_FILE * max(len(content.texts(Sys.ANCHOR)) - _FEW_FILES, 0)
            needed = spread
            if is_order:
                needed += _FOR_AN_ORDER if binds else _FOR_EARLIER_WORK
            if _margin(found, candidate) >= needed:
                score = candidate.score - spread + (_FOR_A_RULE if binds else 0.0)
                scores[node] = max(score, scores.get(node, score))
    return sorted(scores, key=scores.__getitem__, reverse=True)[:_NEAR]


def _margin(found: Candidates, candidate: Candidate) -> float:
    """By how much it is nearer than the least that counts."""
    if found.vectors:
        return candidate.score - _LEAST_SCORE
    return decision.features(found.query, candidate, ())["evidence"] - _LEAST_EVIDENCE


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
