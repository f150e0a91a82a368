"""The one ranking behind every way to search."""

from typing import NamedTuple

from memgraph.graph.view import Node, View
from memgraph.graph.wording import clip
from memgraph.search.keyword import Filter, keyword_scores, query_words
from memgraph.storage.index.projection import main_text, searchable_texts

_SNIPPET_LENGTH = 160


class Hit(NamedTuple):
    node: Node
    score: float


def rank(view: View, text: str, limit: int, only: Filter) -> list[Hit]:
    """Best first. A superseded node comes after its successor, which is added if the words missed it."""
    hits: dict[str, Hit] = {}

    def add(node: Node, score: float, seen: frozenset[str]) -> None:
        for successor in view.successors(node.id) if len(seen) < limit * 4 + 100 else ():
            if successor.id not in seen and successor.id not in hits:
                add(successor, score, seen | {successor.id})
        if view.nodes(f"WHERE id = ? {only.sql}", node.id, *only.arguments):
            hits.setdefault(node.id, Hit(node, score))

    for node_id, score in keyword_scores(view, text, limit, only).items():
        if node := view.node(node_id):
            add(node, score, frozenset([node_id]))
    return list(hits.values())[:limit]


def snippet(view: View, node: Node, text: str) -> str:
    """The part of the node's text where a word of the query first appears."""
    resource = view.content(node.id)
    stems = [word[: max(4, len(word) - 3)] for word in query_words(text)]
    for passage in (main_text(resource), *searchable_texts(resource)):
        lowered = passage.lower()
        if places := [place for stem in stems if (place := lowered.find(stem)) >= 0]:
            start = lowered.rfind(" ", 0, min(places) - 30) + 1 if min(places) > _SNIPPET_LENGTH - 40 else 0
            start = start if min(places) - start < _SNIPPET_LENGTH - 20 else min(places) - 30
            return ("…" if start else "") + clip(passage[start:], _SNIPPET_LENGTH)
    return clip(main_text(resource), _SNIPPET_LENGTH)
