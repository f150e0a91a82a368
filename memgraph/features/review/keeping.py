"""A person's word that two nodes are both right, or that a question is still worth asking.

Each is a resource of its own, whose id and content every branch would agree on. So it never causes a merge conflict.
"""

from datetime import timedelta

from memgraph.gates.facts import twins_of
from memgraph.gates.new_twins import record_override
from memgraph.graph.conflicts import settle_conflict
from memgraph.graph.links import CORRECTION, close_link
from memgraph.graph.queries import links_between
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.search.similarity import text_of
from memgraph.storage.ids import derived_id
from memgraph.storage.merge import FORGOTTEN, conflicts_of
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import day

QUIET_DAYS = 90


def withdraw_contradiction(tx: Transaction, one: Node, other: Node, reason: str) -> None:
    for link in links_between(tx, one.id, other.id):
        if link.relation == "contradicts":
            close_link(tx, link, CORRECTION, reason=reason)


def end_standoff(tx: Transaction, right: Node, wrong: Node, reason: str) -> bool:
    """If each supersedes the other, only the right one still does afterwards. Returns whether they did."""
    links = [link for link in links_between(tx, right.id, wrong.id) if link.relation == "supersedes"]
    if len({link.source for link in links}) < 2:
        return False
    for link in links:
        if link.source == wrong.id:
            close_link(tx, link, CORRECTION, reason=reason)
    # Where a branch merged one into the other, it also forgot that one.
    for node in (right, wrong):
        for entry in conflicts_of(tx.content(node.id)):
            if entry["property"] == FORGOTTEN:
                settle_conflict(tx, node.id, entry, keep_current=True)
    if right.forgotten:
        revived = tx.content(right.id)
        for name in ("invalidated", "invalidatedAt", "invalidationReason"):
            revived.set(name, None)
        tx.put(revived)
    return True


def _pair_id(view: View, one: Node, other: Node) -> str:
    """It depends on what the two say, so the pair is judged afresh once either is rewritten."""
    ids = sorted((one.id, other.id))
    return derived_id(Sys.KEPT_CLASS, *ids, *(text_of(view.content(node_id)) for node_id in ids))


def are_both_kept(view: View, one: Node, other: Node) -> bool:
    return view.get(_pair_id(view, one, other)) is not None


def keep_both(tx: Transaction, one: Node, other: Node) -> None:
    kept = Resource(_pair_id(tx, one, other), Sys.KEPT_CLASS)
    kept.set_all(Sys.KEEPS, [ref(one.id), ref(other.id)])
    tx.put(kept)
    withdraw_contradiction(tx, one, other, "Both are right")
    # So that `check` stops objecting too.
    node = tx.content(one.id)
    record_override(tx, node, [twin for twin in twins_of(tx, node) if twin.node.id == other.id])


def keep_open(tx: Transaction, question: Node) -> str:
    """Returns the day on which it is listed again."""
    until = day(tx.now + timedelta(days=QUIET_DAYS))
    kept = Resource(derived_id(Sys.KEPT_CLASS, question.id, until), Sys.KEPT_CLASS)
    kept.set(Sys.KEEPS, ref(question.id))
    kept.set(Sys.KEPT_UNTIL, until)
    tx.put(kept)
    return until


def questions_kept_open(view: View) -> set[str]:
    today = day(view.now)
    return {kept.text(Sys.KEEPS) for kept in view.of_type(Sys.KEPT_CLASS) if kept.text(Sys.KEPT_UNTIL) > today}
