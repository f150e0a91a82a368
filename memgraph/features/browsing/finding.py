"""Finding nodes while their name is still being typed, and listing those of a kind."""

from memgraph.features.browsing.cards import Data, card, without_markup
from memgraph.features.state.model import STATE
from memgraph.graph.resolve import kind_filter
from memgraph.graph.view import Node, View
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.text.tokens import fold, fold_key, words

_USUAL_HITS, _MOST_HITS = 8, 100
_PER_PAGE = 50


def search(session: Session, text: str, limit: int = 0) -> Data:
    """Names that begin as typed, then memory_search's hits, then names with a word that begins as typed."""
    limit, text = min(limit or _USUAL_HITS, _MOST_HITS), text.strip()[:500]
    if not text:
        return {"hits": []}
    hits = runner.call(session, "memory_search", {"text": text, "limit": limit})["hits"]
    snippets = {hit["id"]: hit["snippet"] for hit in hits}

    def look(view: View) -> Data:
        beginning = view.catalog.column(
            "SELECT id FROM names JOIN nodes ON id = node WHERE folded >= ?1 AND folded < ?1 || x'f7bfbfbf'"
            " AND kind < 2 AND NOT forgotten LIMIT ?2",
            fold(text),
            max(limit // 2, 1),
        )
        # An outdated node keeps the place that ranking gives it, after its successor.
        first = [found for found in beginning if not view.successors(found)]
        ordered = dict.fromkeys([*first, *snippets, *beginning, *_completions(view, text, limit)])
        # memory_search also looks in the personal store, whose nodes this project cannot show.
        cards = [card(view, node) for node in map(view.node, ordered) if node][:limit]
        for hit in cards:
            hit["text"] = without_markup(view.content(hit["id"]), snippets.get(hit["id"]) or hit["text"])
        return {"hits": cards}

    return session.read(look)


def _completions(view: View, text: str, limit: int) -> list[str]:
    if not (typed := words(text)[:8]):
        return []
    endings = view.catalog.column(
        "SELECT word FROM name_words WHERE word >= ?1 AND word < ?1 || x'f7bfbfbf' LIMIT 12", typed[-1]
    )
    last = " OR ".join(f'"{word}"' for word in endings or typed[-1:])
    query = " AND ".join([*(f'"{word}"' for word in typed[:-1]), f"({last})"])
    within = "WHERE number IN (SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?)"
    return [node.id for node in view.nodes(within, f"name: ({query})", limit)]


def by_kind(view: View, kind: str, offset: int = 0) -> Data:
    """The nodes of a model or trigger, newest first."""
    model, trigger = view.schema.model(kind), view.schema.triggers.get(fold_key(kind))
    where = "model = ? AND forgotten = 0" if model else "trigger = ? AND trigger != '' AND NOT forgotten"
    name = model.name if model else fold_key(kind) if trigger else fold(kind)  # imports bring triggers of their own
    nodes = view.nodes(f"WHERE {where} ORDER BY created DESC LIMIT ? OFFSET ?", name, _PER_PAGE + 1, offset)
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
    if node.trigger in ("question", "tension") and not view.status(node):
        return "settled" if any(view.pointing_at(node.id, end) for end in ("answers", "resolves")) else "open"
    return view.content(node.id).text("status") or None if node.model == STATE else None
