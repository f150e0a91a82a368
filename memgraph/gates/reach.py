"""Whether new reasoning is tied to what was known before."""

from memgraph.gates import queries
from memgraph.graph.transaction import Change, Transaction
from memgraph.graph.validity import NOT_ENDED
from memgraph.graph.view import View
from memgraph.storage.vocabulary import Sys


def reach_of_new_reasoning(tx: Transaction) -> dict[str, bool]:
    """For each node that is new as reasoning, whether links lead from it to an existing node.

    In a graph with no reasoning yet, the first group of nodes stands in for the graph, and is marked.
    """
    reasoning = [graph for graph, change in tx.changes.items() if _becomes_reasoning(change)]
    if not reasoning:
        return {}
    created = {graph for graph, change in tx.changes.items() if change.before is None}
    links = [link for link in map(tx.link, created) if link]
    for node in set(reasoning) - created:
        links += tx.links_of(node, state=None)
    neighbours: dict[str, set[str]] = {}
    for link in links:
        if link.state in NOT_ENDED:
            neighbours.setdefault(link.source, set()).add(link.target)
            neighbours.setdefault(link.target, set()).add(link.source)
    new = created.union(reasoning)
    # A missing end counts, so that the refusal names the missing end alone.
    anchored = {node for node in reasoning if tx.content(node).has(Sys.ANCHOR)}  # its file was there before it
    reached = _spread((neighbours.keys() - new) | anchored, neighbours)
    if reached.isdisjoint(reasoning) and new.issuperset(queries.some_reasoning(tx, len(reasoning) + 1)):
        founder = tx.content(reasoning[0])
        founder.set(Sys.FOUNDS_GRAPH, True)
        tx.put(founder)
        reached = _spread({founder.id}, neighbours)
    return {node: node in reached for node in reasoning}


def _becomes_reasoning(change: Change) -> bool:
    if not change.after or change.after.flag("invalidated") or not change.after.flag(Sys.REASONING):
        return False
    return not (change.before and change.before.flag(Sys.REASONING))


def _spread(reached: set[str], neighbours: dict[str, set[str]]) -> set[str]:
    pending = list(reached)
    while pending:
        fresh = neighbours.get(pending.pop(), set()) - reached
        reached |= fresh
        pending += fresh
    return reached


def ever_reached(view: View, node_id: str) -> bool:
    """For a stored node: whether links, open or not, lead out of the commit that made it reasoning."""
    origin = view.content(node_id).text("prov:wasGeneratedBy")
    seen, pending = {node_id}, [node_id]
    while pending:
        node = view.get(pending.pop())
        if not node or node.flag(Sys.FOUNDS_GRAPH) or node.text("prov:wasGeneratedBy") != origin:
            return True
        if node.has(Sys.ANCHOR):
            return True
        fresh = {link.other_end(node.id) for link in view.links_of(node.id, state=None)} - seen
        seen |= fresh
        pending += fresh
    if len(seen) == 1:
        return False
    # If it became reasoning later, the nodes that were made with it were there before.
    first = view.versions.after(node_id, next(iter(view.versions.lineage(node_id))))
    return bool(first and not first.flag(Sys.REASONING))
