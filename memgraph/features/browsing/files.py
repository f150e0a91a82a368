"""The repository's files and folders, with what is known about each in any scope."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from memgraph.features.browsing.cards import Data, card
from memgraph.features.browsing.scopes import with_scope
from memgraph.graph import learned
from memgraph.graph.anchors import lookup
from memgraph.graph.anchors.staleness import stale_anchors
from memgraph.graph.queries import nodes_among
from memgraph.graph.view import Node, View
from memgraph.runtime.scopes import read_scopes
from memgraph.runtime.session import Session
from memgraph.storage.anchors import WHOLE_REPOSITORY, Anchor

_PER_PAGE = 30


def tree(session: Session) -> Data:
    """Every anchored path, with its folders. A folder counts each note at or below it once."""
    notes: dict[str, set[str]] = defaultdict(set)
    stale: dict[str, set[str]] = defaultdict(set)
    for _, (by_path, stale_by_path) in read_scopes(session, _anchored):
        for found, totals in ((by_path, notes), (stale_by_path, stale)):
            for path, ids in found.items():
                for place in _with_folders(path):
                    totals[place].update(ids)
    return {"paths": [{"path": path, "notes": len(notes[path]), "stale": len(stale[path])} for path in sorted(notes)]}


def _anchored(view: View) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    stale: dict[str, list[str]] = defaultdict(list)
    for note in lookup.anchored_notes(view):
        if not learned.is_learned(note):  # what is learned follows its source, and may be thousands of notes
            for check in stale_anchors(view, note.id):
                stale[check.anchor.path].append(note.id)
    return lookup.notes_by_path(view), stale


def _with_folders(path: str) -> set[str]:
    parts = path.split("/")
    return {WHOLE_REPOSITORY, *filter(None, ("/".join(parts[:end]) for end in range(1, len(parts) + 1)))}


def file(session: Session, path: str, offset: int = 0) -> Data:
    """What is known about a file or about anything in a folder, and `around` it: in its folders and globs."""
    path = Anchor.parse(path).path

    def own(view: View) -> list[Node]:
        if Anchor(path).is_glob:
            return nodes_among(view, lookup.notes_by_path(view).get(path, ()))[::-1]
        found = lookup.notes_at(view, path) + learned.learned_from(view, path) + lookup.notes_below(view, path)
        return list(dict.fromkeys(found))

    def around(view: View) -> list[Node]:
        shown = set(own(view))
        return [note for note in lookup.notes_about(view, path) if note not in shown]

    notes, total = _page(session, own, offset)
    inherited, inherited_total = _page(session, around, 0)
    return {
        "path": path,
        "nodes": notes,
        "total": total,
        "more": offset + len(notes) < total,
        "around": inherited,
        "aroundTotal": inherited_total,
    }


def _page(session: Session, find: Callable[[View], list[Node]], offset: int) -> tuple[list[Data], int]:
    """What someone wrote comes before what was learned."""
    found = [(scope, note) for scope, notes in read_scopes(session, find) for note in notes]
    found.sort(key=lambda entry: learned.is_learned(entry[1]))
    shown = found[offset : offset + _PER_PAGE]
    cards = [with_scope(session.read(partial(card, node=note), scope.project), scope) for scope, note in shown]
    return cards, len(found)
