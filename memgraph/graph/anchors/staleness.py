"""Whether the code that a node is anchored to still looks as it did."""

from typing import NamedTuple

from memgraph.graph.anchors.checkout import Checkout, is_revision
from memgraph.graph.anchors.fingerprints import (
    Fingerprint,
    changes_since,
    fingerprints_of,
    take_fingerprint,
    what_it_says,
)
from memgraph.graph.anchors.renames import new_place
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.storage.anchors import Anchor, anchor_paths_of, anchors_of
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.text.code_lines import code_lines
from memgraph.text.wording import clip, count, first_few


class Check(NamedTuple):
    anchor: Anchor
    path: str  # where the file is now, which differs from the anchor's after a rename
    changes: tuple[str, ...] = ()  # in words; none if the anchor is fresh

    def __str__(self) -> str:
        """The first change, with its place."""
        if not self.changes:
            return f"{self.path} is unchanged"
        first = self.changes[0]
        said = first if first.startswith(f"{clip(self.path)} ") else f"in {clip(self.path)}, {first}"
        return said if len(self.changes) == 1 else f"{said}, and {count(len(self.changes) - 1, 'more change')}"


def what_changed(view: View, node_id: str) -> str:
    """In one short line, or "" if the node is fresh."""
    if is_rewritten(view, node_id):
        return ""
    return first_few([str(check) for check in stale_anchors(view, node_id)], 2, "; ")


def is_rewritten(view: View, node_id: str) -> bool:
    """Whether a write in progress changes the note's main text. It will get new fingerprints before the commit."""
    change = view.changes.get(node_id) if isinstance(view, Transaction) else None
    return bool(change and change.before and main_text(change.before) != main_text(change.latest))


def stale_anchors(view: View, node_id: str) -> list[Check]:
    """Empty if the node is fresh, or if there is no working tree to compare it with."""
    return [check for check in check_anchors(view, node_id) if check.changes]


def check_anchors(view: View, node_id: str) -> list[Check]:
    node = view.get(node_id)
    if not node or not view.checkout:
        return []
    return [check_anchor(view.checkout, node, anchor) for anchor in anchors_of(node)]


def check_anchor(checkout: Checkout, node: Resource, anchor: Anchor) -> Check:
    if anchor.is_glob or not checkout.holds(anchor.path):
        return Check(anchor, anchor.path)
    stored = [fingerprint for fingerprint in fingerprints_of(node) if fingerprint.anchor == str(anchor)]
    if not stored and (commit := anchor_commit(node, anchor)):
        return _check_since_commit(checkout, node, anchor, commit)
    # After a merge there may be one from each branch, and the code may be either's.
    checks = [_check(checkout, anchor, fingerprint) for fingerprint in stored or [Fingerprint(str(anchor))]]
    return min(checks, key=lambda check: len(check.changes))


def anchor_commit(node: Resource, anchor: Anchor) -> str:
    commit = node.text("anchorCommit").strip()
    return commit if is_revision(commit) and anchor in anchor_paths_of(node) else ""


def _check(checkout: Checkout, anchor: Anchor, fingerprint: Fingerprint) -> Check:
    path = anchor.path
    if fingerprint.unchecked:
        return Check(anchor, path)
    if not checkout.exists(path):
        moved = new_place(checkout, path, fingerprint.signature)
        if not moved:
            return Check(anchor, path, (f"{clip(path)} is gone",))
        path = moved
    if not fingerprint.body and not fingerprint.lines:
        return Check(anchor, path)
    changes = changes_since(fingerprint, Anchor(path, anchor.symbol), checkout.text(path) or "")
    if changes and checkout.is_ignored(path):
        changes = [f"{clip(path)} has changed"]
    return Check(anchor, path, tuple(changes))


def _check_since_commit(checkout: Checkout, node: Resource, anchor: Anchor, commit: str) -> Check:
    """For an `anchorCommit` that has no fingerprint, the file in that commit stands in."""
    then = checkout.text_at(commit, anchor.path)
    fingerprint = take_fingerprint(anchor, then, what_it_says(node)) if then is not None else None
    if fingerprint and (fingerprint.body or fingerprint.lines):
        return _check(checkout, anchor, fingerprint)
    check = _check(checkout, anchor, fingerprint or Fingerprint(str(anchor)))
    if check.changes or check.path != anchor.path:
        return check
    # The note names nothing in it, and its author asked to be warned of any change.
    if not _differs_from(checkout, anchor.path, commit):
        return check
    commits = int(checkout.ask_git("rev-list", "--count", f"{commit}..HEAD", "--", anchor.path) or 0)
    how = f" in {count(commits, 'commit')}" if commits else ""
    return check._replace(changes=(f"{clip(anchor.path)} changed{how} since {commit[:12]}",))


def _differs_from(checkout: Checkout, path: str, commit: str) -> bool:
    if checkout.is_folder(path):
        return bool(checkout.ask_git("diff-tree", "-r", commit, "HEAD", "--", path))
    then, now = checkout.text_at(commit, path), checkout.text(path)
    return then is not None and now is not None and _tokens(then, path) != _tokens(now, path)


def _tokens(text: str, path: str) -> list[str]:
    return [token for line in code_lines(text, path).lines for token in line.tokens]
