"""Finding nodes while their name is still being typed, and listing those of a kind."""

from memgraph.features.browsing import queries
from memgraph.features.browsing.cards import Data, card, summary
from memgraph.features.browsing.scopes import with_scope
from memgraph.features.state.model import STATE
from memgraph.graph import validity
from memgraph.graph.queries import nodes_among
from memgraph.graph.resolve import kind_filter
from memgraph.graph.view import Node, View
from memgraph.runtime import runner
from memgraph.runtime.scopes import read_scopes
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

    def by_name(view: View) -> tuple[list[str], list[str]]:
        beginning = queries.named_from(view, fold(text), max(limit // 2, 1))
        typed = words(text)[:8]
        completed = queries.completions(view, typed, limit) if typed else []
        # An outdated node keeps the place that ranking gives it, after its successor.
        return [found for found in beginning if validity.is_current(view.catalog, found)], beginning + completed

    named = [found for _, found in read_scopes(session, by_name)]
    first = [node_id for current, _ in named for node_id in current][: max(limit // 2, 1)]
    last = [node_id for _, others in named for node_id in others]
    ordered = list(dict.fromkeys([*first, *snippets, *last]))[:limit]

    def cards(view: View) -> list[Data]:
        return [
            card(view, node) | {"text": summary(view.content(node.id), excerpt=snippets.get(node.id) or "")}
            for node in nodes_among(view, ordered)
        ]

    found = [hit for scope, shown in read_scopes(session, cards) for hit in with_scope(shown, scope)]
    return {"hits": sorted(found, key=lambda hit: ordered.index(hit["id"]))}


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
