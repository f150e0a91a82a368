"""Merge conflicts in words, and settling them."""

from typing import Any

from memgraph.graph.history import show_term
from memgraph.graph.links import CORRECTION, close_link
from memgraph.graph.properties import property_key
from memgraph.graph.transaction import Transaction, settle
from memgraph.graph.view import View
from memgraph.storage import merge
from memgraph.storage.resource import Resource
from memgraph.storage.terms import id_of, ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

_CONFLICTED = f"""
WITH RECURSIVE own(id) AS (
    SELECT ?1 UNION SELECT graph FROM own CROSS JOIN attributes ON name = '{Sys.HEIR}' AND value = own.id)
SELECT id FROM graphs LEFT JOIN links USING(id)
WHERE conflicted AND (?1 IS NULL OR id IN own OR ?1 IN (source, target)) ORDER BY id"""


def conflicted(view: View, node_id: str | None = None) -> list[Resource]:
    """Resources with an unsettled conflict: all, or one node, its links and the passages that it took over from."""
    return [view.content(graph) for graph in view.catalog.column(_CONFLICTED, node_id)]


def explain(view: View, resource: Resource) -> list[str]:
    link = view.link(resource.id)
    about = f"{view.in_words(link)}: " if link else ""
    if resource.has(Sys.HEIR) and resource.flag("invalidated"):
        about = f"the passage {resource.text('name')!r}, whose own text is {clip(resource.text('content'), 300)!r}: "
    remedy = f"memory_settle_conflict {view.short(resource.id)}"
    return [f"{about}{in_words(view, entry)} (settle with {remedy})" for entry in merge.conflicts_of(resource)]


def in_words(view: View, entry: dict[str, Any]) -> str:
    if entry["property"] == merge.EXISTENCE and entry["lost"] == [merge.NEVER_MADE]:
        return "the commit that added it was reverted or is not on this branch, but a later one changed it; it is kept"
    if entry["property"] == merge.ENDED and not entry["lost"]:
        return "one branch ended it while another made it; it stays ended"
    if entry["property"] == merge.ENDED and not entry["kept"]:
        return "one branch ended it while another opened it again; it holds"
    if entry["property"] == merge.FORGOTTEN and not entry["kept"]:
        return "one branch forgot it while another brought it back; it is kept"
    if entry["property"] == merge.EXISTENCE:
        return "one branch removed it while another changed it; it is kept"
    if entry["property"] == merge.FORGOTTEN:
        return "one branch forgot it while another changed it; it stays forgotten"
    if entry["property"] == Sys.SPLIT_INTO:
        return "two branches split it differently, and the pieces of both are kept; forget those that repeat"
    if entry["property"] == Sys.HEIR:
        return "two branches merged, split or forgot it differently, so its text may stand twice or against a wish"
    if entry["property"] == merge.RIVAL_LINK:
        winner = view.link(id_of(entry["kept"][0]))
        return f"set on another branch, and outranked by {view.in_words(winner) if winner else 'a rival link'}"
    kept, lost = (
        repr(clip(", ".join(map(show_term, entry[side])), 300)) if entry[side] else "unset" for side in ("kept", "lost")
    )
    return f"{property_key(entry['property'])} is {kept}, but another branch has {lost}"


def settle_conflict(tx: Transaction, resource_id: str, entry: dict[str, Any], *, keep_current: bool) -> None:
    name = entry["property"]
    resource = tx.content(resource_id)
    settle(resource, name)
    if name == merge.RIVAL_LINK:
        loser = tx.link(resource_id)
        assert loser is not None
        rivals = tx.links(source=loser.source, relation=loser.relation, state=None)
        for link in [loser] if keep_current else rivals:
            if link.state in ("open", "scheduled", "outranked") and (keep_current or link != loser):
                close_link(tx, link, CORRECTION, reason="Lost a merge conflict")
        if keep_current:
            return
        for part in merge.CLOSURE:
            resource.set(part, None)
    elif name == merge.EXISTENCE and not keep_current:
        tx.remove(resource_id)
        return
    elif name == merge.ENDED and not keep_current and not entry["lost"]:
        for part in merge.CLOSURE:
            resource.set(part, None)
    elif name == merge.FORGOTTEN and not keep_current and not entry["lost"]:
        for part in ("invalidated", "invalidatedAt", "invalidationReason"):
            resource.set(part, None)
    elif not keep_current:
        resource.set_terms(name if name.startswith("<") else term(name), entry["lost"])
    if link_row := tx.link(resource_id):
        direct = f"{ref(link_row.source)} {term(link_row.relation)} {ref(link_row.target)}"
        resource.others = [] if resource.has("linkInvalidatedAt") else [direct]
    tx.put(resource, {"why": "Settled a merge conflict"})
