"""What is known about a file, as a reply."""

import os

from memgraph.errors import NotFound
from memgraph.graph import render
from memgraph.graph.anchors import lookup
from memgraph.graph.anchors.staging import nearest_path
from memgraph.graph.anchors.staleness import check_anchors, what_changed
from memgraph.graph.learned import heading_of, is_learned, learned_from
from memgraph.graph.view import Node, View
from memgraph.runtime.result import Record, Result
from memgraph.runtime.scopes import read_scopes
from memgraph.runtime.session import Session
from memgraph.storage.anchors import WHOLE_REPOSITORY, Anchor, anchors_of
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.globs import glob_matches
from memgraph.text.wording import clip, count, first_few

_LONGEST_TEXT = 600
_MOST_GENERAL = 5


def recall_file(session: Session, given: str) -> Result:
    wanted = session.read(lambda view: as_anchor(view, given)) if not _is_source(session, given) else Anchor(given)

    def describe(view: View) -> tuple[list[tuple[str, Record]], list[str]]:
        found = notes_on(view, wanted)
        general = {note: place for note in found if (place := _wider_place(view, note, wanted))}
        left_out = general if len(general) > _MOST_GENERAL else {}
        return [describe_note(view, note, wanted) for note in found if note not in left_out], [*left_out.values()]

    lines, notes, wider = [], [], []
    for scope, (entries, places) in read_scopes(session, describe):
        wider += places
        lines += [f"- {scope.mark}{line.removeprefix('- ')}" for line, _ in entries]
        notes += [Record(note, scope=scope.name) for _, note in entries]
    if not notes:
        session.read(lambda view: _require_file(view, wanted))
    heading = f"{count(len(notes), 'note')} on {wanted}:" if notes else f"Nothing is known about {wanted}."
    if wider:
        heading = heading if notes else f"No note is on {wanted} itself."
        where = first_few(list(dict.fromkeys(wider)), 5)
        lines.append(f"Also {count(len(wider), 'learned note')} on {where}. Give that as the file to read them.")
    return Result("\n".join([heading, *lines]), file=str(wanted), notes=notes)


def _wider_place(view: View, note: Node, wanted: Anchor) -> str:
    """The glob or folder through which alone a learned note bears on the path. A file of rules gives dozens."""
    content = view.content(note.id)
    if not is_learned(note) or wanted.is_glob or content.text(Sys.LEARNED_FROM) == wanted.path:
        return ""
    paths = [anchor.path for anchor in anchors_of(content)]
    if wanted.path == WHOLE_REPOSITORY or any(f"{path}/".startswith(f"{wanted.path}/") for path in paths):
        return ""
    around = (path for path in paths if path == WHOLE_REPOSITORY or wanted.path.startswith(f"{path}/"))
    return next(around, "") or next((path for path in paths if glob_matches(path, wanted.path)), "")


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
    name, text = note.name, main_text(content)
    files = [str(anchor) for anchor in anchors_of(content)]
    if is_learned(note):
        note = note._replace(name=heading_of(content) or name)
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
    return line, Record(id=note.id, name=name, model=note.model, text=text, files=files, stale=stale)
