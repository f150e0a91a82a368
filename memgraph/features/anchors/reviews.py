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
    # Fingerprints that came with the change, as after a revert or a confirmation, belong to it.
    earlier = fingerprints_of(before)
    brought = {one.anchor for one in fingerprints_of(node) if one not in earlier}
    fingerprinted = {one.anchor for one in earlier}
    paths = anchor_paths_of(node)
    known_paths = anchor_paths_of(before) if before.text("anchorCommit") == node.text("anchorCommit") else []
    remarks = []
    for anchor in anchors_of(node):
        if not tx.checkout or str(anchor) in brought:
            continue
        if anchor in paths and anchor not in known_paths:
            staging.fingerprint_anchor_path(tx.checkout, node, anchor)
            try:
                staging.resolve_anchors(tx.checkout, str(anchor))
            except (InvalidInput, NotFound) as error:  # anchorPath takes any text, so this only warns
                remarks.append(Remark("anchor_path", error.message, "anchorPath", node.id))
        elif is_rewritten(tx, node.id) and (anchor in paths or str(anchor) in fingerprinted):
            staging.confirm_anchor(tx.checkout, node, anchor)
    staging.put_anchored(tx, node)
    return remarks
