"""What forgetting a node or restoring it brings along, and the way back from forgetting."""

from memgraph.errors import Refused
from memgraph.features.browsing import queries
from memgraph.features.browsing.cards import Data, card, mention
from memgraph.graph import nodes, validity
from memgraph.graph.documents import tree
from memgraph.graph.queries import nodes_among, nodes_named
from memgraph.graph.resolve import resolve
from memgraph.graph.revival import outdated_by, revived_by_forgetting
from memgraph.graph.transaction import Change, Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.writing import transact, write
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

_PER_PAGE = 50
_SET_BY_FORGETTING = ("invalidated", "invalidatedAt", "invalidationReason", Sys.HEIR)


def forgotten(view: View, offset: int = 0) -> Data:
    """Those forgotten last come first."""
    found = queries.last_forgotten(view, _PER_PAGE + 1, offset)
    return {
        "nodes": [card(view, node) | {"forgotten": when_and_why(view, node)} for node in found[:_PER_PAGE]],
        "more": len(found) > _PER_PAGE,
    }


def when_and_why(view: View, node: Node) -> Data:
    resource = view.content(node.id)
    return {"time": resource.time("invalidatedAt"), "why": resource.text("invalidationReason")}


def consequences(session: Session, reference: str) -> Data:
    """Of forgetting the node, or of restoring it if it is forgotten."""

    def look(view: View) -> tuple[Node, Data]:
        node = resolve(view, reference, forgotten=True)
        found = {
            "revives": revived_by_forgetting(view, node),
            "reopens": [] if node.forgotten else _closed_only_by(view, node),
            "outdates": _outdated_by_restoring(view, node) if node.forgotten else [],
        }
        shown: Data = {name: [mention(view, other) for other in others] for name, others in found.items()}
        return node, shown | {"passages": len(_forgotten_with(view, node))}

    node, found = session.read(look)
    if node.model == tree.DOCUMENT and not node.forgotten and not session.rights.read_only:
        found["passages"] = _count_passages_going(session, node)
    return found


def _closed_only_by(view: View, node: Node) -> list[Node]:
    """The questions and other matters that nothing else answers."""
    closed = []
    for link in view.links(source=node.id):
        matter = view.node(link.target)
        if matter and view.is_current(matter):
            relations = validity.CLOSED_BY.get(matter.trigger, ())
            closers = {closer.id for relation in relations for closer in view.pointing_at(matter.id, relation)}
            if closers == {node.id}:
                closed.append(matter)
    return list(dict.fromkeys(closed))


def _outdated_by_restoring(view: View, node: Node) -> list[Node]:
    others = nodes_among(view, outdated_by(view, node.id))
    return [other for other in others if view.is_current(other)]


def _count_passages_going(session: Session, document: Node) -> int:
    """A dry run tells, since a review of the commit decides which passages go."""

    def stage(tx: Transaction) -> dict[str, Change]:
        nodes.forget(tx, document, None)
        return tx.changes

    changes = transact(session.for_call(dry_run=True), stage).value
    passages = [change.latest for change in changes.values() if change.latest.type == tree.DOCUMENT]
    return sum(passage.flag("invalidated") and passage.id != document.id for passage in passages)


def _forgotten_with(view: View, document: Node) -> list[Node]:
    if document.model != tree.DOCUMENT or not document.forgotten:
        return []
    time = view.content(document.id).time("invalidatedAt")
    passages = nodes_among(view, view.having(Sys.HEIR, document.id))
    return [passage for passage in passages if view.content(passage.id).time("invalidatedAt") == time]


def restore(session: Session, reference: str, why: str | None) -> Result:
    """Unlike a revert, it leaves alone whatever else the commit that forgot the node did."""

    def stage(tx: Transaction) -> Result:
        node = resolve(tx, reference, forgotten=True)
        if not node.forgotten:
            return Result("")
        _require_its_place(tx, node)
        for restored in (node, *_forgotten_with(tx, node)):
            resource = tx.content(restored.id)
            for name in _SET_BY_FORGETTING:
                resource.set(name, None)
            tx.put(resource)
        tx.message = f"Restored {clip(node.name, 80)}" + (f": {session.without_secrets(why)}" if why else "")
        return Result("")

    return write(session, stage)


def _require_its_place(view: View, node: Node) -> None:
    if node.model == tree.DOCUMENT:
        heir = view.node(view.content(node.id).text(Sys.HEIR))
        if heir and heir.forgotten:
            raise Refused(f"It belongs to “{heir.name}”, which is forgotten. Restore that first.", code="restore")
        return
    related = {*validity.predecessors(view.catalog, node.id), *validity.successors(view.catalog, node.id)}
    for other in nodes_named(view, node.name, node.model):
        if other.id not in related and view.is_current(other):
            raise Refused(f"Another node is now called “{other.name}”. Rename or forget that first.", code="restore")
