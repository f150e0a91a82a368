"""The twins that a transaction brings about: by adding a node, by editing one, or by reviving one."""

from memgraph.gates import facts, thresholds
from memgraph.gates.twins import Twin
from memgraph.graph import validity
from memgraph.graph.transaction import Change, Transaction
from memgraph.graph.validity import OVERRULING
from memgraph.graph.view import View
from memgraph.storage.index.projection import LINK, is_retired, main_text
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.text.tokens import fold


def new_twins(tx: Transaction, change: Change) -> list[Twin]:
    node, before = change.latest, change.before
    if not before or before.flag("invalidated") or (before.text("name"), before.type) != (node.text("name"), node.type):
        return facts.twins_of(tx, node, tx.paraphrases)
    if _compared(before) == _compared(node):
        return []
    # An edit answers only for the twins that it makes.
    twins = _twins_for_check(tx, node)
    earlier = {twin.node.id for twin in _twins_for_check(tx, before)} if twins else set()
    return [twin for twin in twins if twin.node.id not in earlier]


def _compared(node: Resource) -> tuple[object, ...]:
    return main_text(node), node.terms("aliases"), node.text("trigger"), is_retired(node)


def _twins_for_check(view: View, node: Resource) -> list[Twin]:
    """Those that `check` would hold against the node or against the other, if the node is current."""
    if not validity.is_current(view.catalog, node.id):
        return []
    twins = facts.twins_of(view, node)
    for alias in node.texts("aliases"):
        renamed = node.copy()
        renamed.set("name", alias)
        namesakes = [twin for twin in facts.twins_of(view, renamed) if fold(twin.node.name) == fold(alias)]
        twins += [twin for twin in namesakes if _is_later(view, twin, node)]
    return [twin for twin in twins if twin.similarity >= thresholds.twin()]


def _is_later(view: View, twin: Twin, node: Resource) -> bool:
    stored = view.node(node.id)
    return bool(stored and (twin.node.created, twin.node.id) > (stored.created, stored.id))


def record_override(tx: Transaction, node: Resource, twins: list[Twin]) -> None:
    if twins:
        node.set_all(facts.TWIN_OVERRIDE, map(ref, [*node.texts(facts.TWIN_OVERRIDE), *(t.node.id for t in twins)]))
        tx.put(node)


def excuse_revived_twins(tx: Transaction) -> dict[str, list[Twin]]:
    """Forgetting a successor is never refused because what it revives has a twin. The pair is recorded and reported."""
    freed: set[str] = set()
    for graph, change in tx.changes.items():
        if not change.before:
            continue
        if change.before.type == LINK and change.before.text("linkRelation") in OVERRULING:
            freed.add(change.before.text("linkTarget"))
        elif change.latest.flag("invalidated") or not change.after:
            freed.update(link.target for link in tx.links(source=graph) if link.relation in OVERRULING)
    if not freed:
        return {}
    freed.update(*(validity.predecessors(tx.catalog, node_id) for node_id in list(freed)))
    excused = {}
    for node in tx.get_all(freed):
        if twins := [twin for twin in _twins_for_check(tx, node) if not facts.is_acknowledged(tx, node, twin)]:
            record_override(tx, node, twins)
            excused[node.id] = twins
    return excused
