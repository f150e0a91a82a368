"""Finding nodes while their name is still being typed, and listing those of a kind."""

from memgraph.features.browsing import queries
from memgraph.features.browsing.cards import Data, card, without_markup
from memgraph.features.state.model import STATE
from memgraph.graph import validity
from memgraph.graph.resolve import kind_filter
from memgraph.graph.view import Node, View
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.text.tokens import fold, fold_key, words

_USUAL_HITS = 8
_MOST_HITS = 100
_PER_PAGE = 50


def search(session: Session, text: str, limit: int = 0) -> Data:
    """Names that begin as typed, then memory_search's hits, then names with a word that begins as typed."""
    limit = min(limit or _USUAL_HITS, _MOST_HITS)
    text = text.strip()[:500]
    if not text:
        return {"hits": []}
    hits = runner.call(session, "memory_search", {"text": text, "limit": limit})["hits"]
    snippets = {hit["id"]: hit["snippet"] for hit in hits}

    def look(view: View) -> Data:
        beginning = queries.named_from(view, fold(text), max(limit // 2, 1))
        typed = words(text)[:8]
        completed = queries.completions(view, typed, limit) if typed else []
        # An outdated node keeps the place that ranking gives it, after its successor.
        first = [found for found in beginning if validity.is_current(view.catalog, found)]
        ordered = dict.fromkeys([*first, *snippets, *beginning, *completed])
        # memory_search also looks in the personal store, whose nodes this project cannot show.
        cards = [card(view, node) for node in map(view.node, ordered) if node][:limit]
        for hit in cards:
            hit["text"] = without_markup(view.content(hit["id"]), snippets.get(hit["id"]) or hit["text"])
        return {"hits": cards}

    return session.read(look)


def by_kind(view: View, kind: str, offset: int = 0) -> Data:
    """The nodes of a model or trigger, newest first."""
    model = view.schema.model(kind)
    trigger = view.schema.triggers.get(fold_key(kind))
    if model:
        name = model.name
        nodes = queries.of_model(view, name, _PER_PAGE + 1, offset)
    else:
        name = fold_key(kind) if trigger else fold(kind)  # imports bring triggers of their own
        nodes = queries.of_trigger(view, name, _PER_PAGE + 1, offset)
    if not nodes and not offset:
        kind_filter(view, kind)
    return {
        "kind": name,
        "description": known.description if (known := model or trigger) else "",
        "nodes": [card(view, node) | {"standing": _standing(view, node)} for node in nodes[:_PER_PAGE]],
        "more": len(nodes) > _PER_PAGE,
    }


def _standing(view: View, node: Node) -> str | None:
    """A claim's status, or whether a question or tension is still open."""
    if node.trigger in ("question", "tension") and view.is_current(node):
        return "open" if validity.is_open(view.catalog, node.id) else "settled"
    return view.content(node.id).text("status") or None if node.model == STATE else None
