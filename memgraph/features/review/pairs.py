"""Pairs of current nodes that seem to be about one fact: they say the same, or they contradict each other."""

from itertools import combinations
from typing import NamedTuple

from memgraph.features.review import queries, same_fact
from memgraph.features.review.keeping import are_both_kept
from memgraph.gates import thresholds
from memgraph.gates.twins import find_twins
from memgraph.graph.history import is_structural
from memgraph.graph.queries import links_between
from memgraph.graph.validity import contested_nodes
from memgraph.graph.view import Node, View
from memgraph.runtime.embeddings import vector_index_of
from memgraph.runtime.session import Session
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

# The newest are compared with each other, and the very newest also with their twins among the rest.
MOST_COMPARED, _MOST_LOOKED_UP = 2_000, 200
# Nodes of these models state something, and a decision may well contradict a fact. Others name a thing.
_STATEMENTS = frozenset({"Insight", "Decision", "Pattern", "Preference", "Constraint", "Concept", "Entity"})
_SENTENCES = _STATEMENTS | {"DeadEnd", "Task"}
# Only their own tools change these, in the way that is named.
FIXED_MODELS = {
    "Document": "doc_merge joins passages",
    **dict.fromkeys(("Record", "State"), "record what is true now, and reconcile"),
    **dict.fromkeys((Sys.ITEM_CLASS, Sys.MEMORY_FILE_CLASS), "use the adapter that stored it"),
}


class Pair(NamedTuple):
    likelihood: float
    newer: Node
    older: Node
    disagreement: str  # in words; empty for duplicates

    @property
    def is_probable(self) -> bool:
        return self.likelihood >= 0.5


class Pairs(NamedTuple):
    found: list[Pair]  # likeliest first
    method: str  # embeddings or keywords
    is_partial: bool


def find_pairs(session: Session, view: View) -> Pairs:
    nodes, is_partial = _nodes_to_compare(view)
    contents = {node.id: node for node in view.get_all(nodes) if not _belongs_to_a_claim(node)}
    sentences = {key: node for key, node in contents.items() if node.type in _SENTENCES}
    alike = same_fact.compare(sentences, vector_index_of(session, view))
    found = {}
    for likelihood, one, other in same_fact.likely_pairs(sentences, alike):
        if _family(nodes[one]) == _family(nodes[other]):
            pair = _pair(likelihood, nodes[one], nodes[other], "")
            disagreement = same_fact.disagreement(sentences[pair.newer.id], sentences[pair.older.id])
            found[frozenset((one, other))] = pair._replace(disagreement=disagreement)
    for key, node in contents.items():
        if node.type not in _SENTENCES:
            for twin in find_twins(view, node):
                if twin.similarity >= thresholds.twin():
                    found[frozenset((key, twin.node.id))] = _pair(twin.similarity, nodes[key], twin.node, "")
    unsettled = {key: pair for key, pair in found.items() if not _is_settled(view, pair)}
    for link in view.links(relation="contradicts"):
        ends = [node for node in map(view.node, {link.source, link.target}) if node and _can_be_settled(view, node)]
        if len(ends) == 2:
            unsettled[frozenset((link.source, link.target))] = _pair(1.0, ends[0], ends[1], "a link says so")
    for rivals in contested_nodes(view.catalog).values():  # listed as a conflict
        for both in combinations(rivals, 2):
            unsettled.pop(frozenset(both), None)
    ranked = sorted(unsettled.values(), key=lambda pair: (-pair.likelihood, pair.newer.id, pair.older.id))
    return Pairs(_without_repeats(ranked), alike.method, is_partial)


def _nodes_to_compare(view: View) -> tuple[dict[str, Node], bool]:
    """And whether there are more."""
    repeatable = {name for name, model in view.schema.models.items() if model.source.flag("allowsTwins")}
    newest = queries.newest_current(view, FIXED_MODELS.keys() | (repeatable - _SENTENCES), MOST_COMPARED + 1)
    nodes = {node.id: node for node in newest[:MOST_COMPARED]}
    is_partial = len(newest) > MOST_COMPARED
    if is_partial:
        for node in view.get_all(node.id for node in newest[:_MOST_LOOKED_UP]):
            nodes |= {twin.node.id: twin.node for twin in find_twins(view, node) if twin.node.model == node.type}
    return nodes, is_partial


def _family(node: Node) -> str:
    """A question does not repeat its answer, nor a task the fact that it is about."""
    if node.trigger == "question":
        return "question"
    return "statement" if node.model in _STATEMENTS else node.model


def _pair(likelihood: float, one: Node, other: Node, disagreement: str) -> Pair:
    older, newer = sorted((one, other), key=lambda node: (node.created, node.id))
    return Pair(likelihood, newer, older, disagreement)


def _can_be_settled(view: View, node: Node) -> bool:
    is_fixed = node.model in FIXED_MODELS or _belongs_to_a_claim(view.content(node.id))
    return not is_fixed and view.is_current(node)


def _belongs_to_a_claim(node: Resource) -> bool:
    """A dead end that only reconciling may change."""
    return node.has(Sys.NEGATIVE) or is_structural(node)


def _is_settled(view: View, pair: Pair) -> bool:
    """Whoever linked the two in some particular way has seen them together."""
    if any(link.relation != "relatesTo" for link in links_between(view, pair.newer.id, pair.older.id)):
        return True
    return are_both_kept(view, pair.newer, pair.older)


def _without_repeats(ranked: list[Pair]) -> list[Pair]:
    """Ten copies of one note are nine items, not forty-five."""
    groups: dict[str, set[str]] = {}
    kept = []
    for pair in ranked:
        one, other = (groups.setdefault(node.id, {node.id}) for node in (pair.newer, pair.older))
        if one is not other:
            kept.append(pair)
            one |= other
            groups.update(dict.fromkeys(other, one))
    return kept
