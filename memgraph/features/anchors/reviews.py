"""Keeps anchors right through writes that do not mention them."""

from memgraph.errors import InvalidInput, NotFound
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Change, Transaction
from memgraph.runtime.session import Session
from memgraph.storage.anchors import anchor_paths_of, anchors_of
from memgraph.storage.index.projection import is_node
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys


def review(tx: Transaction, session: Session) -> list[Remark]:
    remarks = []
    for change in list(tx.changes.values()):
        resource = change.latest
        if resource.flag(Sys.IMPORTED) and not change.before:
            continue
        if resource.type == Sys.FILE_CLASS and not change.after:
            _keep_if_needed(tx, resource)
        elif change.after and not change.before and resource.text("linkRelation") == "supersedes":
            _pass_on(tx, resource)
        elif change.after and is_node(resource) and (resource.has(Sys.ANCHORED_TO) or resource.has("anchorPath")):
            remarks += _follow_edit(tx, change)
    return remarks


def _keep_if_needed(tx: Transaction, file: Resource) -> None:
    """Reverting the first note about a file must not take the file from later ones."""
    from memgraph.graph.anchors.lookup import is_anchored_to

    if is_anchored_to(tx, file.text(Sys.PATH)):
        tx.put(file)


def _pass_on(tx: Transaction, link: Resource) -> None:
    successor, earlier = tx.get(link.text("linkSource")), tx.get(link.text("linkTarget"))
    if not successor or not earlier or not (anchors_of(earlier) or earlier.has("aliases")):
        return
    if successor.has(Sys.SEALED) and not tx.is_new(successor.id):
        return
    from memgraph.graph.anchors.staging import inherit_anchors

    inherit_anchors(tx, successor.id, earlier)


def _follow_edit(tx: Transaction, change: Change) -> list[Remark]:
    """A new `anchorPath` gets its fingerprint, and a rewritten note speaks of the code as it is now."""
    from memgraph.graph.anchors import staging
    from memgraph.graph.anchors.fingerprints import fingerprints_of
    from memgraph.graph.anchors.staleness import is_rewritten

    node = tx.content(change.latest.id)
    before = change.before or Resource(node.id)
    if node.flag("invalidated"):
        return []
    remarks = []
    # Fingerprints that came with the change, as after a revert or a confirmation, belong to it.
    brought = {one.anchor for one in fingerprints_of(node) if one not in fingerprints_of(before)}
    if tx.checkout and is_rewritten(tx, node.id):
        fingerprinted = {one.anchor for one in fingerprints_of(node)} - brought
        for anchor in anchors_of(node):
            is_dated_path = anchor in anchor_paths_of(node) and str(anchor) not in brought
            if (str(anchor) in fingerprinted or is_dated_path) and tx.checkout.exists(anchor.path):
                staging.refresh_fingerprint(tx.checkout, node, anchor)
    commit_changed = before.text("anchorCommit") != node.text("anchorCommit")
    for anchor in anchor_paths_of(node):
        if tx.checkout and str(anchor) not in brought and (commit_changed or anchor not in anchor_paths_of(before)):
            staging.fingerprint_anchor_path(tx.checkout, node, anchor)
            try:
                staging.resolve_anchors(tx.checkout, str(anchor))
            except (InvalidInput, NotFound) as error:  # this property has always been free text
                remarks.append(Remark("anchor_path", error.message, "anchorPath", node.id))
    staging.put_anchored(tx, node)
    return remarks
