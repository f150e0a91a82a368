"""Warns when a new decision, hypothesis, experiment or record resembles something that already failed."""

from memgraph.features.state.dead_ends import newest_dead_ends, resembling_dead_ends
from memgraph.features.state.model import RECORD
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.runtime.embeddings import embeddings_of, vector_index_of
from memgraph.runtime.session import Session
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

_PROPOSING = ("decision", "hypothesis", "experiment", "prediction")
_SHOWN = 2
# The write lock is held meanwhile.
_MOST_PROPOSALS, _MOST_EMBEDDED = 50, 5


def review(tx: Transaction, session: Session) -> list[Remark]:
    proposals = [c.after for c in tx.changes.values() if c.after and not c.before and _proposes(c.after)]
    if not proposals or not newest_dead_ends(tx, 1):
        return []
    from memgraph.features.state.retries import wordings

    remarks, vectors = [], vector_index_of(session, tx)
    for position, node in enumerate(proposals[:_MOST_PROPOSALS]):
        text = "\n".join([node.text("name"), node.text("summary"), main_text(node)])
        may_embed = vectors and position < _MOST_EMBEDDED
        embedded = may_embed and embeddings_of(session).embed_for(tx, wordings(text), as_queries=True)
        found = resembling_dead_ends(tx, text, _SHOWN + 8, vectors if embedded else None)
        # The write that reports a failure is no retry of it.
        earlier = [known for known in found if not any(map(tx.is_new, (known.id, *known.evidence)))]
        # Nor is the one that replaces what failed: its author is acting on that knowledge.
        replaced = {link.target for link in tx.links(source=node.id, relation="supersedes")}
        earlier = [known for known in earlier if replaced.isdisjoint((known.id, *known.evidence))]
        for known in earlier[:_SHOWN]:
            message = f"{clip(node.text('name'), 60)!r} resembles what already failed: {known.line}"
            remarks.append(Remark("dead_end", message, "Dead end", node.id))
    return remarks


def _proposes(node: Resource) -> bool:
    return (node.type == RECORD or node.text("trigger") in _PROPOSING) and not node.flag(Sys.IMPORTED)
