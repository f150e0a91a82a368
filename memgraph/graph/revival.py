"""Which outdated nodes are current again once what outdated them is gone."""

from memgraph.graph import validity
from memgraph.graph.transaction import Change, Transaction
from memgraph.graph.view import Node, View
from memgraph.storage.index.projection import is_retired


def revived_by_forgetting(view: View, node: Node) -> list[Node]:
    """What forgetting the node would make current again. It only reads, so a person can be asked first."""
    if node.forgotten:
        return []
    later = set(validity.successors(view.catalog, node.id))
    revived = []
    for other in _nodes(view, outdated_by(view, node.id) - {node.id}):
        successors = set(validity.successors(view.catalog, other.id))
        if node.id in successors:
            successors |= later
        evidence = {found.id for found in view.pointing_at(other.id, "invalidates")}
        still_outdated = (successors | evidence) - {node.id, other.id}
        if not still_outdated and not other.forgotten and not is_retired(view.content(other.id)):
            revived.append(other)
    return revived


def revived_in(tx: Transaction) -> list[Node]:
    """What the staged changes make current again."""
    released: set[str] = set()
    for change in tx.changes.values():
        released |= _released_by(tx, change)
    return [node for node in _nodes(tx, released) if tx.is_current(node) and not tx.is_new(node.id)]


def _released_by(tx: Transaction, change: Change) -> set[str]:
    """Nodes that were not current before the change, and may be now."""
    before, after = change.before, change.after
    if before is None:
        return set()
    relation = before.text("linkRelation")
    if relation not in validity.OVERRULING:
        is_gone = after is None or after.flag("invalidated")
        if before.flag("invalidated"):
            return set() if is_gone else {before.id}
        return outdated_by(tx, before.id) if is_gone else set()

    source, target = before.text("linkSource"), before.text("linkTarget")
    if source == target or not validity.holds(before, tx.now):
        return set()
    if relation == "invalidates":
        return {target} if _was_remembered(tx, source) else set()
    if _was_remembered(tx, source) or validity.successors(tx.catalog, source):
        return {target, *validity.predecessors(tx.catalog, target)}
    return set()


def _was_remembered(tx: Transaction, node_id: str) -> bool:
    before = tx.changes[node_id].before if node_id in tx.changes else tx.get(node_id)
    return before is not None and not before.flag("invalidated")


def outdated_by(view: View, node_id: str) -> set[str]:
    """The nodes that it supersedes, directly or not, or invalidates."""
    invalidated = (link.target for link in view.links(source=node_id, relation="invalidates"))
    return {*validity.predecessors(view.catalog, node_id), *invalidated}


def _nodes(view: View, ids: set[str]) -> list[Node]:
    return sorted(filter(None, map(view.node, ids)), key=lambda node: (node.name, node.id))
