"""Tells whoever writes a node that another holder has locked it."""

from memgraph.features.solvers import locks
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.runtime.session import Session


def review(tx: Transaction, session: Session) -> list[Remark]:
    others = [lock for lock in locks.live_locks(tx) if not locks.is_held_by(lock, tx.agent)]
    if not others:
        return []
    written: set[str] = set()
    for graph, change in tx.changes.items():
        link = change.latest
        # A link speaks of its source; one that supersedes changes its target too.
        written.update((graph, link.text("linkSource")))
        if link.text("linkRelation") in ("supersedes", "contains"):
            written.add(link.text("linkTarget"))
    met = {lock.id: lock for node in sorted(written) if tx.node(node) for lock in locks.covering(tx, others, node)}
    advice = f"You write as {tx.agent}; agree this change with the holder."
    return [Remark("locked", f"{locks.show_lock(tx, lock)}. {advice}", "Locked") for lock in met.values()]
