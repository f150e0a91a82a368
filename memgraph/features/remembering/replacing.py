"""A note takes the place of another, which may be in another scope."""

from typing import NamedTuple

from memgraph.errors import InvalidInput, MemgraphError
from memgraph.features.remembering.kinds import kind_of
from memgraph.features.state.writing import approve
from memgraph.graph import nodes, validity
from memgraph.graph.anchors.staging import inherit_anchors
from memgraph.graph.documents.tree import DOCUMENT
from memgraph.graph.links import open_link
from memgraph.graph.queries import nodes_named
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.scopes import Scope
from memgraph.runtime.session import Session
from memgraph.runtime.writing import transact
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

_CLOSED_BY = {"question": "answers", "task": "resolves"}
# These pass judgement on the earlier note, or place it among others of its own sort.
_NOT_KEPT = ("supersedes", "followsFrom", "contains", "next", "cites")
_NOT_KEPT_INCOMING = (*_NOT_KEPT, "invalidates", "validates", "contradicts", "answers", "resolves", "learnedFrom")


class KeptLink(NamedTuple):
    relation: str
    other: Node
    outgoing: bool
    why: str


class Earlier(NamedTuple):
    """What a successor needs of the note that it replaces."""

    node: Node
    content: Resource
    mention: str
    links: list[KeptLink]


def read_earlier(view: View, node: Node) -> Earlier:
    if later := view.successors(node.id):
        raise InvalidInput(f"{view.mention(node)} is already replaced. Replace {view.label(later[0])} instead.")
    if node.model == DOCUMENT:
        raise InvalidInput(f"{view.mention(node)} is a passage of a document, and no note. doc_revise changes it.")
    content = view.content(node.id)
    if content.has(Sys.NEGATIVE):
        raise InvalidInput(
            f"{view.mention(node)} came from a work record. Dismiss it in state_reconcile, and leave replaces out."
        )
    links = []
    for link in view.links_of(node.id):
        outgoing, other = link.source == node.id, view.node(link.other_end(node.id))
        if not other or other.forgotten or link.relation in (_NOT_KEPT if outgoing else _NOT_KEPT_INCOMING):
            continue
        if outgoing or not view.content(other.id).has(Sys.IN_VIEW):  # only a reconcile writes a claim's links
            links.append(KeptLink(link.relation, other, outgoing, view.content(link.id).text("why")))
    return Earlier(node, content, view.mention(node), links)


def supersede(tx: Transaction, successor: Node, earlier: Earlier, why: str) -> None:
    """Within one scope."""
    open_link(tx, successor.id, "supersedes", earlier.node.id, why=why or None)
    kind = kind_of(earlier.content)
    if kind in _CLOSED_BY and kind_of(tx.content(successor.id)) != kind:
        open_link(tx, successor.id, _CLOSED_BY[kind], earlier.node.id)
    _inherit(tx, successor, earlier)
    for link in earlier.links:
        _keep(tx, successor, link, link.other)


def move(tx: Transaction, session: Session, successor: Node, earlier: Earlier, source: Scope) -> None:
    """No link crosses scopes. So links go to the namesakes that are here, and the earlier note is forgotten there."""
    _inherit(tx, successor, earlier)
    for link in earlier.links:
        namesakes = nodes_named(tx, link.other.name, link.other.model)
        if len(namesakes) == 1 and tx.schema.relation(link.relation):
            _keep(tx, successor, link._replace(why=""), namesakes[0])
    # The team's store is committed, so it is told nothing of a private note.
    reason = "Moved to a private scope" if source.name == "team" else f"Replaced by {tx.mention(successor)}"

    def forget(there: Transaction) -> None:
        # What it had superseded would otherwise be current again.
        chain = [earlier.node.id, *validity.predecessors(there.catalog, earlier.node.id)]
        for node in map(there.node, chain):
            if node and not node.forgotten:
                nodes.forget(there, node, reason)

    def afterwards() -> str:
        try:
            transact(session.for_call(), forget, source.project)
        except MemgraphError as error:
            return f"{earlier.mention} is still in the {source.name} scope, as it could not be forgotten: {error}"
        return ""

    if not session.dry_run:
        tx.afterwards.append(afterwards)


def _inherit(tx: Transaction, successor: Node, earlier: Earlier) -> None:
    inherit_anchors(tx, successor.id, earlier.content)
    if tx.is_new(successor.id):
        approve(tx, tx.content(successor.id))  # a dead end is approved as it stands, aliases included


def _keep(tx: Transaction, successor: Node, link: KeptLink, other: Node) -> None:
    source, target = (successor.id, other.id) if link.outgoing else (other.id, successor.id)
    if other.model == "Project" and tx.links(source=source, target=target):
        return  # it has the link that fits its own kind
    relation = tx.schema.relation(link.relation)
    usual = relation.models("domainIncludes" if link.outgoing else "rangeIncludes") if relation else []
    if source != target and (not usual or successor.model in usual):
        open_link(tx, source, link.relation, target, why=link.why or None)
