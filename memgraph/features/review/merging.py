"""Merging a duplicate into the node that is kept."""

from memgraph.features.review.keeping import withdraw_contradiction
from memgraph.graph.anchors.fingerprints import fingerprints_of
from memgraph.graph.anchors.staging import put_anchored, set_fingerprint
from memgraph.graph.links import open_link
from memgraph.graph.nodes import forget
from memgraph.graph.properties import own_properties, property_name
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Link, Node, View
from memgraph.storage.anchors import anchors_of
from memgraph.storage.intervals import stated_start
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold

# What the kept node says and what kind it is stay its own.
_NOT_CARRIED = ("label", "trigger", "understanding", "rationale", "description", "anchorPath", "anchorCommit")
_MERGED_INTO = "Merged into "


def merge_nodes(tx: Transaction, duplicate: Node, kept: Node, why: str) -> int:
    """Returns how many links the kept node took over.

    The duplicate is superseded, which joins the two histories, and forgotten, which gives its name to the kept node.
    """
    earlier, node = tx.content(duplicate.id), tx.content(kept.id)
    _carry_properties(earlier, node)
    _carry_anchors(earlier, node)
    put_anchored(tx, node)
    withdraw_contradiction(tx, duplicate, kept, "They say the same")
    carried = sum(_carry_link(tx, link, duplicate, kept) for link in tx.links_of(duplicate.id))
    open_link(tx, kept.id, "supersedes", duplicate.id, why=why)
    tx.about.setdefault(Sys.MERGES, []).append(ref(duplicate.id))
    forget(tx, duplicate, _MERGED_INTO + kept.name)
    return carried


def was_merged(view: View, node: Node) -> bool:
    return view.content(node.id).text("invalidationReason").startswith(_MERGED_INTO)


def _carry_properties(earlier: Resource, node: Resource) -> None:
    for name in map(property_name, own_properties(earlier)):
        if name not in _NOT_CARRIED and not node.has(name):
            node.set_terms(term(name), earlier.terms(name))
    for name in ("aliases", "tags", Sys.REFERENCE, Sys.FORMER_NAME):
        node.set_terms(term(name), [*node.terms(name), *earlier.terms(name)])
    if fold(earlier.text("name")) != fold(node.text("name")):
        node.add("aliases", earlier.text("name"))


def _carry_anchors(earlier: Resource, node: Resource) -> None:
    """With their fingerprints: to merge a stale note is not to confirm it."""
    own = anchors_of(node)
    fingerprints = {fingerprint.anchor: fingerprint for fingerprint in fingerprints_of(earlier)}
    for anchor in anchors_of(earlier):
        if anchor not in own:
            node.add(Sys.ANCHOR, str(anchor))
            set_fingerprint(node, anchor, fingerprints.get(str(anchor)))


def _carry_link(tx: Transaction, link: Link, duplicate: Node, kept: Node) -> bool:
    other = tx.node(link.other_end(duplicate.id))
    content = tx.content(link.id)
    # What the duplicate superseded stays superseded, through the chain.
    if not other or other.forgotten or other.id in (kept.id, duplicate.id) or link.relation == "supersedes":
        return False
    is_outgoing = link.source == duplicate.id
    if is_outgoing and content.flag(Sys.SINGLE_VALUED) and tx.links(source=kept.id, relation=link.relation):
        return False
    source, target = (kept.id, other.id) if is_outgoing else (other.id, kept.id)
    why = content.text("why") or None
    until = content.time("linkValidUntil")
    return open_link(
        tx, source, link.relation, target, why=why, valid_from=stated_start(content), valid_until=until
    ).created
