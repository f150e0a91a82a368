"""Whatever write makes an outdated node current again says so."""

from memgraph.graph.remarks import Remark
from memgraph.graph.revival import revived_in
from memgraph.graph.transaction import Transaction
from memgraph.runtime.session import Session


def review(tx: Transaction, session: Session) -> list[Remark]:
    return [Remark("revived", f"{tx.label(node)} is current again.", node=node.id) for node in revived_in(tx)]
