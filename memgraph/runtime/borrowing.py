"""No link crosses scopes. So a private link to someone or something of the team's gets a namesake as its end."""

from memgraph.graph.nodes import find_or_make
from memgraph.graph.resolve import find_node
from memgraph.graph.transaction import Transaction
from memgraph.runtime.scopes import locate
from memgraph.runtime.session import Session
from memgraph.storage.vocabulary import Sys

# Their name is all that they need to say.
_BORROWED = ("Person", "Project", "Company", "Technology", "Task", "Concept", "Skill", "Constraint")


def borrow_node(tx: Transaction, session: Session, reference: str, model: str | None = None) -> str:
    """What to call the node in this transaction. Nothing is ever copied into the call's own project."""
    if tx.project is session.project or find_node(tx, reference, model):
        return reference
    located = locate(session, reference, model)
    if not located or located.node.model not in _BORROWED:
        return reference
    namesake = find_or_make(tx, located.node.model, located.node.name)
    namesake.set(Sys.IMPLIED, True)
    tx.put(namesake)
    tx.twin_overrides.add(namesake.id)
    return namesake.id
