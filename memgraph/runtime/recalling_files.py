"""What is known about a file, as a reply."""

import os

from memgraph.errors import NotFound
from memgraph.graph import render
from memgraph.graph.anchors import lookup
from memgraph.graph.anchors.staging import nearest_path
from memgraph.graph.anchors.staleness import check_anchors, what_changed
from memgraph.graph.learned import is_learned, learned_from
from memgraph.graph.view import Node, View
from memgraph.runtime.result import Record, Result
from memgraph.runtime.scopes import read_scopes
from memgraph.runtime.session import Session
from memgraph.storage.anchors import Anchor, anchors_of
from memgraph.storage.index.projection import main_text
from memgraph.text.wording import clip, count, first_few

_LONGEST_TEXT = 600


def recall_file(session: Session, given: str) -> Result:
    wanted = session.read(lambda view: as_anchor(view, given)) if not _is_source(session, given) else Anchor(given)

    def describe(view: View) -> list[tuple[str, Record]]:
        return [describe_note(view, note, wanted) for note in notes_on(view, wanted)]

    lines, notes = [], []
    for scope, entries in read_scopes(session, describe):
        lines += [f"- {scope.mark}{line.removeprefix('- ')}" for line, _ in entries]
        notes += [Record(note, scope=scope.name) for _, note in entries]
    if not notes:
        session.read(lambda view: _require_file(view, wanted))
    heading = f"{count(len(notes), 'note')} on {wanted}:" if notes else f"Nothing is known about {wanted}."
    return Result("\n".join([heading, *lines]), file=str(wanted), notes=notes)


def _is_source(session: Session, given: str) -> bool:
    """Whether it is a file outside the repository that something was learned from."""
    return os.path.isabs(given) and any(
        found for _, found in read_scopes(session, lambda view: learned_from(view, given))
    )


def _require_file(view: View, wanted: Anchor) -> None:
    checkout = view.checkout
    if checkout and not wanted.is_glob and not checkout.exists(wanted.path):
        advice = nearest_path(checkout, wanted.path)
        raise NotFound(
            f"There is no {clip(wanted.path)!r} in the repository, nor a note on it.{advice}", code="no_file"
        )


def as_anchor(view: View, given: str) -> Anchor:
    """Unlike a write, this takes a path that no longer exists."""
    anchor = Anchor.parse(given)
    if not view.checkout:
        return anchor
    literal = view.checkout.relative(given.strip())
    if literal and view.checkout.exists(literal):
        return Anchor(literal)
    path = view.checkout.require_relative(anchor.path, given)
    return Anchor(path, anchor.symbol)


def notes_on(view: View, wanted: Anchor) -> list[Node]:
    """The current notes that bear on it, the closest first. Unlike `lookup.notes_about`, this follows renames."""
    if wanted.is_glob:
        return lookup.notes_matching(view, wanted.path)
    own = [*learned_from(view, wanted.path), *lookup.notes_at(view, wanted.path), *_moved_to(view, wanted.path)]
    notes = dict.fromkeys([*own, *lookup.notes_below(view, wanted.path), *lookup.notes_about(view, wanted.path)])
    bearing = [note for note in notes if not wanted.symbol or _bears_on_symbol(view, note, wanted)]
    return sorted(bearing, key=is_learned)


def _moved_to(view: View, path: str) -> list[Node]:
    checkout = view.checkout
    if not checkout or checkout.text(path) is None:
        return []
    moved = []
    for gone in lookup.anchored_paths(view):
        notes = [] if checkout.exists(gone) else lookup.notes_at(view, gone)
        checks = check_anchors(view, notes[0].id) if notes else []
        if any(check.anchor.path == gone and check.path == path for check in checks):
            moved += notes
    return moved


def _bears_on_symbol(view: View, note: Node, wanted: Anchor) -> bool:
    """Leaves out the notes that are only about other symbols of the file."""
    parts = set(wanted.symbol.replace("::", ".").split("."))
    symbols = [anchor.symbol for anchor in anchors_of(view.content(note.id)) if anchor.path == wanted.path]
    return not symbols or any(
        not symbol or parts <= set(symbol.split(".")) or parts >= set(symbol.split(".")) for symbol in symbols
    )


def describe_note(view: View, note: Node, wanted: Anchor) -> tuple[str, Record]:
    content = view.content(note.id)
    text = main_text(content)
    files = [str(anchor) for anchor in anchors_of(content)]
    shown = render.named_by(note, clip(text, _LONGEST_TEXT))
    line = f"- {view.label(shown)}"
    if text and clip(text, _LONGEST_TEXT) != shown.name:
        line += f": {clip(text, _LONGEST_TEXT)}"
    why = content.text("why") or content.text("rationale")
    if why not in ("", text):
        line += f" Why: {clip(why)}"
    # A commit's other files say little about this one.
    if files and files != [str(wanted)] and not (is_learned(note) and str(wanted) in files):
        line += f" (on {first_few(files, 3)})"
    stale = what_changed(view, note.id) or None
    return line, Record(id=note.id, name=note.name, model=note.model, text=text, files=files, stale=stale)
