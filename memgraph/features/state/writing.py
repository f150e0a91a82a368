"""The only way to stage a record, a claim or a dead end. The review refuses what came any other way."""

from collections.abc import Iterable

from memgraph.features.state.companions import MIRROR, MIRRORED, mirror_link, wanted_links
from memgraph.graph.links import WORLD_CHANGE, close_link
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Link
from memgraph.storage.anchors import without_anchors
from memgraph.storage.merge import CONFLICT
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys

# On a commit: the views it reconciled.
RECONCILES = Sys.RECONCILES
_KEPT = ("createdAt", "capturedBy", "prov:wasGeneratedBy")


def approve(tx: Transaction, resource: Resource) -> None:
    """Stage exactly this content. A later operation of the batch that alters it is still refused."""
    tx.put(resource)
    tx.approved[resource.id] = without_anchors(resource).triples()


def is_approved(tx: Transaction, resource: Resource) -> bool:
    return tx.approved.get(resource.id) == without_anchors(resource).triples()


def stage(
    tx: Transaction, node: Resource, earlier_form: Resource | None = None, *, still_cited: Iterable[str] = ()
) -> None:
    """Stage a node and bring its links into line. Whatever the stored node has beyond `earlier_form` is kept.

    `still_cited` may name citations that the node itself no longer lists.
    """
    if stored := tx.get(node.id):
        replaced = {*(earlier_form or stored).properties, term(CONFLICT)} - {*map(term, _KEPT)}
        node.properties |= {
            key: values
            for key, values in stored.properties.items()
            if key not in replaced and (key not in node.properties or key in {*map(term, _KEPT)})
        }
    else:
        node.set("capturedBy", tx.agent)
        node.set("prov:wasGeneratedBy", ref(tx.commit_id))
    approve(tx, node)
    wanted = {*wanted_links(node), *(("cites", cited) for cited in still_cited)}
    for link in _links_to_compare(tx, stored, wanted) if stored else ():
        if (link.relation, link.target) in wanted:
            wanted.remove((link.relation, link.target))
        elif tx.content(link.id).flag(MIRROR):
            close_link(tx, link, WORLD_CHANGE)
            approve(tx, tx.content(link.id))
    for relation, target in sorted(wanted):
        if tx.node(target):
            made = mirror_link(tx.unused_id(node.id, relation, target), node, relation, target)
            made.set("linkCreatedAt", tx.now)
            made.set("linkValidFrom", tx.now)
            approve(tx, made)


def _links_to_compare(tx: Transaction, stored: Resource, wanted: set[tuple[str, str]]) -> list[Link]:
    """Leaves out the links to citations that were set aside: they never change, and may be many."""
    relations = [relation for relation in MIRRORED.values() if relation != "cites"]
    cited = {*stored.texts(Sys.CITES), *(target for relation, target in wanted if relation == "cites")}
    links = [link for relation in relations for link in tx.links(source=stored.id, relation=relation)]
    return links + [
        link for node in sorted(cited) for link in tx.links(source=stored.id, relation="cites", target=node)
    ]
