"""Anchoring a node, finding the stale ones, and confirming one."""

from memgraph.errors import InvalidInput, NotFound
from memgraph.graph.anchors.lookup import anchored_notes
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.scopes import read_scopes
from memgraph.runtime.session import Session
from memgraph.storage.anchors import WHOLE_REPOSITORY, Anchor, anchors_of
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count, first_few

_NODE = {"nodeId": "node", "name": "node", "id": "node"}
_NO_CHECKOUT = "There is no working tree here to compare the notes with. Run this in a checkout of the repository."


@operation(
    Kind.WRITE, modes=EVERY_MODE, listed=False, aliases=_NODE, example={"node": "Poll the queue", "files": ["."]}
)
def memory_anchor(
    tx: Transaction, *, node: str, files: list[str] | None = None, remove: list[str] | None = None
) -> Result:
    """Tie a node to files, so that it comes up with them and is marked stale when their code changes.

    Args:
        node: The node.
        files: Files, folders, globs or PATH#SYMBOL.
        remove: Anchors to take away. A path stands for its symbols too.
    """
    from memgraph.graph.anchors import staging

    if not files and not remove:
        raise InvalidInput("Give files to anchor the node to, or anchors to remove.", code="missing_argument")
    found = resolve(tx, node)
    resource = tx.content(found.id)
    for unwanted in map(Anchor.parse, remove or ()):
        held = anchors_of(resource)
        matching = [anchor for anchor in held if unwanted in (anchor, Anchor(anchor.path))]
        if not matching:
            raise NotFound(f"{tx.mention(found)} has no anchor {clip(str(unwanted))!r}. It has: {_listed(held)}.")
        for anchor in matching:
            staging.remove_anchor(resource, anchor)
    tx.put(resource)
    staging.anchor_node(tx, found.id, files or ())
    anchors = anchors_of(tx.content(found.id))
    return Result(
        f"{tx.label(found)} is anchored to {_listed(anchors)}.",
        id=found.id,
        name=found.name,
        files=[str(anchor) for anchor in anchors],
    )


@operation(Kind.WRITE, modes=EVERY_MODE, listed=False, aliases=_NODE, example={"node": "Poll the queue"})
def memory_confirm(tx: Transaction, *, node: str) -> Result:
    """Say that a stale note still holds for the code as it is now.

    If it no longer holds, replace or forget it instead. Anchors follow a renamed file.

    Args:
        node: The note.
    """
    from memgraph.graph.anchors.staging import confirm_anchor, has_gone, put_anchored
    from memgraph.graph.anchors.staleness import check_anchors

    found = resolve(tx, node)
    resource = tx.content(found.id)
    if not anchors_of(resource):
        text = f"{tx.label(found)} is not anchored to any file, so it cannot be stale."
        return Result(text, id=found.id, name=found.name, files=[], changes=[])
    if not tx.checkout:
        raise InvalidInput(_NO_CHECKOUT, code="no_checkout")
    checks = check_anchors(tx, found.id)
    changes = [str(check) for check in checks if check.changes]
    if changes or any(check.path != check.anchor.path for check in checks) or not resource.has(Sys.FINGERPRINT):
        for check in checks:
            confirm_anchor(tx.checkout, resource, check.anchor)
        put_anchored(tx, resource)
        tx.message = tx.message or f"Confirm {found.name}"
    anchors = anchors_of(resource)
    text = f"Confirmed {tx.label(found)} against {_listed(anchors)}."
    if gone := [anchor for anchor in anchors if has_gone(tx.checkout, anchor)]:
        text += f" Nothing is at {_listed(gone)}. If it moved, memory_anchor ties the note to the new place."
    return Result(
        text,
        id=found.id,
        name=found.name,
        files=[str(anchor) for anchor in anchors],
        changes=changes,
    )


@operation(Kind.READ_PROJECTS, modes=EVERY_MODE, listed=False, example={})
def memory_stale(session: Session) -> Result:
    """The current notes whose code has changed or gone, with what changed."""
    lines, stale, checked = [], [], 0
    for scope, (anchored, found) in read_scopes(session, _stale_notes):
        if found is None and not scope.mark:
            raise InvalidInput(_NO_CHECKOUT, code="no_checkout")
        if found is not None:
            checked += anchored
            lines += [scope.mark + line for line, _ in found]
            stale += [Record(note, scope=scope.name) for _, note in found]
    notes = count(checked, "anchored note")
    if stale:
        lines.append(f"Out of date: {len(stale):,} of {notes}. Confirm what still holds; replace or forget the rest.")
    else:
        lines.append(f"Checked {notes}: none is out of date.")
    return Result("\n".join(lines), stale=stale, checked=checked)


def _stale_notes(view: View) -> tuple[int, list[tuple[str, Record]] | None]:
    """How many notes are anchored, and the stale ones: None if there is no working tree to tell by."""
    from memgraph.graph.anchors.staleness import stale_anchors

    notes = anchored_notes(view)
    if notes and not view.checkout:
        return len(notes), None
    stale = []
    for note in notes:
        if checks := stale_anchors(view, note.id):
            first = checks[0]
            changes = [change for check in checks for change in check.changes]
            about = Record(id=note.id, name=note.name, path=first.path, symbol=first.anchor.symbol or None)
            stale.append((view.label(note), Record(about, changes=changes)))
    return len(notes), stale


def _listed(anchors: list[Anchor]) -> str:
    names = ["the repository" if anchor.path == WHOLE_REPOSITORY else str(anchor) for anchor in anchors]
    return first_few(names, 6) or "nothing"
