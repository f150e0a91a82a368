"""The part of a node's text that a hit shows."""

import re

from memgraph.graph.view import Node, View
from memgraph.storage.index.projection import main_text, searchable_texts
from memgraph.text.terms import query_words, terms_of
from memgraph.text.wording import clip

_LENGTH, _LEAD_IN, _CHARACTERS_READ = 160, 30, 20_000


def snippet(view: View, node: Node, text: str) -> str:
    """Where a word of the query first appears, or else the opening."""
    resource = view.content(node.id)
    wanted = {term for word in query_words(text[:4_000]) for term in (word.term, *word.parts)}
    passages = [main_text(resource), *(other for other in searchable_texts(resource) if other != node.trigger)]
    for passage in dict.fromkeys(passages):
        place = _first_place(passage, wanted)
        if place is None:
            continue
        if place <= _LENGTH - 40:
            return clip(passage, _LENGTH)
        start = passage.rfind(" ", 0, place - _LEAD_IN) + 1
        if place - start >= _LENGTH - 20:
            start = place - _LEAD_IN
        return "…" + clip(passage[start:], _LENGTH)
    return clip(next(filter(None, passages), ""), _LENGTH)


def _first_place(passage: str, terms: set[str]) -> int | None:
    for piece in re.finditer(r"\S{1,60}", passage[:_CHARACTERS_READ]):
        if not terms.isdisjoint(terms_of(piece[0]).split()):
            return piece.start()
    return None
