"""The review list, with each node as a card, and the remedies that the page may apply."""

from functools import partial

from memgraph.errors import InvalidInput
from memgraph.features.browsing.cards import Data, card, disputes, summary
from memgraph.features.browsing.corrections import outcome
from memgraph.features.browsing.node import as_note
from memgraph.features.browsing.scopes import with_scope
from memgraph.graph import conflicts
from memgraph.graph.queries import nodes_among
from memgraph.graph.view import View
from memgraph.runtime import runner
from memgraph.runtime.scopes import scopes_to_read
from memgraph.runtime.session import Session

_MOST_ITEMS = 50
_LONGEST_TEXT = 600
# Those that memory_review names, and the one that undoes them.
_TOOLS = (
    "memory_confirm",
    "memory_forget",
    "memory_keep",
    "memory_merge",
    "memory_remember",
    "memory_settle_conflict",
    "graph_revert",
)


def inbox(session: Session, kind: str | None) -> Data:
    review = runner.call(session, "memory_review", {"kind": kind, "limit": _MOST_ITEMS})
    scopes = {scope.name: scope for scope in scopes_to_read(session)}
    items = []
    for item in review["items"]:
        scope = scopes[item["scope"]]
        items.append(with_scope(session.read(partial(_shown, item), scope.project), scope))
    return {"items": items, "notices": review.notices} | {name: review[name] for name in ("total", "counts", "partial")}


def _shown(item: Data, view: View) -> Data:
    ids = [node["id"] for node in item["nodes"]]
    cards = [
        card(view, node) | {"text": summary(view.content(node.id), _LONGEST_TEXT), "asNote": as_note(view, node)}
        for node in sorted(nodes_among(view, ids), key=lambda node: ids.index(node.id))
    ]
    return {**item, "nodes": cards, "sides": _sides(view, item)}


def _sides(view: View, item: Data) -> Data | None:
    """Of a merge conflict between two branches."""
    settling = [remedy["arguments"] for remedy in item["remedies"] if remedy["action"] == "keep_other"]
    if not settling:
        return None
    graph, name = settling[0]["node"], settling[0].get("property")
    found = [
        entry for resource in conflicts.conflicted(view) if resource.id == graph for entry in disputes(view, resource)
    ]
    return next((entry for entry in found if name in (None, entry["property"])), None)


def apply_remedy(session: Session, tool: str, arguments: dict[str, str]) -> Data:
    if tool not in _TOOLS:
        raise InvalidInput(f"tool must be one of: {', '.join(_TOOLS)}.", code="argument_type")
    return outcome(runner.call(session, tool, arguments))
