"""Whether new reasoning is tied to what was known before."""

from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.storage.vocabulary import Sys

FOUNDS_GRAPH = Sys.FOUNDS_GRAPH


def reach_of_new_nodes(tx: Transaction) -> dict[str, bool]:
    """For each new reasoning node, whether the batch's links lead from it to an existing node.

    In a graph with no reasoning yet, the first group of nodes stands in for the graph, and is marked.
    """
    new = {graph: change.after for graph, change in tx.changes.items() if change.before is None and change.after}
    reasoning = [graph for graph, node in new.items() if node.flag(Sys.REASONING) and not node.flag("invalidated")]
    if not reasoning:
        return {}
    neighbours: dict[str, set[str]] = {}
    for link in filter(None, map(tx.link, new)):
        if link.state == "open":
            neighbours.setdefault(link.source, set()).add(link.target)
            neighbours.setdefault(link.target, set()).add(link.source)
    # A missing end counts, so that the refusal names the missing end alone.
    reached = _spread({end for end in neighbours if end not in new}, neighbours)
    if reached.isdisjoint(reasoning):
        held = tx.catalog.column("SELECT id FROM nodes WHERE reasoning AND forgotten = 0 LIMIT ?", len(reasoning) + 1)
        if all(node in new for node in held):
            founder = new[reasoning[0]].copy()
            founder.set(FOUNDS_GRAPH, True)
            tx.put(founder)
            reached = _spread({founder.id}, neighbours)
    return {node: node in reached for node in reasoning}


def _spread(reached: set[str], neighbours: dict[str, set[str]]) -> set[str]:
    pending = list(reached)
    while pending:
        fresh = neighbours.get(pending.pop(), set()) - reached
        reached |= fresh
        pending += fresh
    return reached


def ever_reached(view: View, node_id: str) -> bool:
    """For a stored node: whether links, open or not, lead out of the commit that created it."""
    origin = view.content(node_id).text("prov:wasGeneratedBy")
    seen, pending = {node_id}, [node_id]
    while pending:
        node = view.get(pending.pop())
        if not node or node.flag(FOUNDS_GRAPH) or node.text("prov:wasGeneratedBy") != origin:
            return True
        fresh = {link.other_end(node.id) for link in view.links_of(node.id, state=None)} - seen
        seen |= fresh
        pending += fresh
    return False
