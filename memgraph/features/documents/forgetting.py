"""Whichever tool forgets a document or a passage, what it contains is forgotten in the same commit."""

from itertools import takewhile

from memgraph.features.documents.editing import name_heir
from memgraph.graph import nodes
from memgraph.graph.documents import tree
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.session import Session
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import count


def review(tx: Transaction, session: Session) -> list[Remark]:
    remarks = []
    for node in _just_forgotten(tx):
        parent = tree.parent_of(tx, tree.slot_of(tx, node).id)
        is_replaced = tx.content(node.id).has(Sys.HEIR) or len(tree.predecessors(tx, node)) > 1
        passages = _forget_contents(tx, node)
        if parent and not is_replaced and tree.current(tx, node) == node:
            name_heir(tx, node.id, parent.id)
        if passages:
            message = f"Also forgot {count(passages, 'passage')} of {tx.mention(node)}. graph_revert undoes it all."
            remarks.append(Remark("passages_forgotten", message, node=node.id))
    return remarks


def _just_forgotten(tx: Transaction) -> list[Node]:
    remembered_before = [
        graph
        for graph, change in tx.changes.items()
        if change.before and change.before.type == tree.DOCUMENT and not change.before.flag("invalidated")
    ]
    return [node for node in map(tx.node, remembered_before) if node and node.forgotten]


def _forget_contents(tx: Transaction, top: Node) -> int:
    """Returns how many passages it forgot."""
    forgotten = 0
    pending = _contents(tx, top)
    while pending:
        passage = tx.node(pending.pop().id)
        if not passage or passage.forgotten or _stands_alone(tx, passage):
            continue
        name_heir(tx, passage.id, top.id)
        nodes.forget(tx, passage, f"Forgotten with {tx.short(top.id)}")
        forgotten += 1
        pending += _contents(tx, passage)
        pending += [later for later in tx.successors(passage.id) if later.model == tree.DOCUMENT]
    return forgotten


def _contents(view: View, forgotten: Node) -> list[Node]:
    """The children that lose their place. A successor takes them over, and a predecessor takes its own back."""
    if tree.current(view, forgotten) != forgotten:
        return []
    earlier = takewhile(lambda node: node.forgotten, tree.predecessors(view, forgotten)[1:])
    slots = [slot for holder in (forgotten, *earlier) for slot in tree.slots(view, holder.id)]
    slots += tree.stranded(view, forgotten.id)
    return [tree.current(view, slot) if slot.forgotten else slot for slot in slots]


def _stands_alone(view: View, passage: Node) -> bool:
    """It is a document of its own, or part of another that is remembered."""
    return view.content(passage.id).flag(tree.ROOT) or tree.parent_of(view, passage.id) is not None
