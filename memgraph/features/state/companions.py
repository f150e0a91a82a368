"""What goes with records and claims: the links that show them to every tool, and a receipt for each impact."""

from collections.abc import Collection, Sequence

from memgraph.features.state.ancestry import covered_by
from memgraph.features.state.model import RECEIPT, SEALED, Impact, NegativeKnowledge, ViewRoot, WorkRecord
from memgraph.features.state.notation import title_of
from memgraph.features.state.queries import awaiting_key
from memgraph.graph.links import make_link
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys

# Marks a link that only repeats a property of its source, and so changes only with it.
MIRROR = Sys.MIRROR
MIRRORED = {Sys.FOLLOWS: "followsFrom", Sys.CITES: "cites", Sys.UNDER: "partOf", Sys.OF_CLAIM: "appliesTo"}


def wanted_links(node: Resource) -> list[tuple[str, str]]:
    """Relation and target."""
    return [(relation, target) for name, relation in MIRRORED.items() for target in node.texts(name)]


def mirror_link(link_id: str, source: Resource, relation: str, target: str) -> Resource:
    link = make_link(link_id, source.id, relation, target, source.time("createdAt"))
    link.set(MIRROR, True)
    return link


def receipt(record: WorkRecord, number: int) -> Resource:
    """Says what became of an impact. While it waits it is indexed by claim, so orient walks no ancestry."""
    impact = record.impacts[number - 1]
    waiting = Resource(record.receipt_id(number), RECEIPT)
    waiting.set(Sys.DECLARED_BY, ref(record.id))
    waiting.set(Sys.IMPACT_NUMBER, number)
    waiting.set(Sys.AWAITING, awaiting_key(impact.view, impact.target))
    waiting.set(Sys.NEW_CLAIM, title_of(impact.new) if impact.new else None)
    waiting.set(Sys.DECLARES, ref(impact.target) if impact.new else None)
    waiting.set(Sys.DECLARED_STATUS, impact.status or None)
    return waiting


def declared_dead_end(record: WorkRecord, number: int, claim_title: str) -> NegativeKnowledge:
    impact: Impact = record.impacts[number - 1]
    return NegativeKnowledge(
        record.dead_end_id(number),
        impact.dead_end,
        record.created,
        impact.scope or claim_title,
        impact.confidence or "medium",
        [record.id, *record.cites],
        decision=impact.decision,
    )


def companions(nodes: Sequence[Resource], also_present: Collection[str] = ()) -> list[Resource]:
    """For an import of whole graphs: their links, and receipts and dead ends for the impacts beyond each mark."""
    names = {node.id: node.text("name") for node in nodes}
    records = [WorkRecord.of(node) for node in nodes if node.flag(SEALED)]
    parents = {record.id: record.parents for record in records}
    roots = [ViewRoot.of(node) for node in nodes if node.has(Sys.VIEW_NAME)]
    covered = {root.name: covered_by(root.mark, parents) for root in roots}
    made = []
    for record in records:
        for number, impact in enumerate(record.impacts, 1):
            if record.id not in covered.get(impact.view, ()):
                made.append(receipt(record, number))
                if impact.dead_end:
                    made.append(declared_dead_end(record, number, names.get(impact.target, impact.new)).resource())
    return made + [
        mirror_link(derived_id(node.id, relation, target, 0), node, relation, target)
        for node in (*nodes, *made)
        for relation, target in wanted_links(node)
        if target in names or target in also_present
    ]
