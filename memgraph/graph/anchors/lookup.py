"""Which nodes are anchored where. Hooks call this on every file event, so it only asks the index."""

import json
import posixpath

from memgraph.graph.learned import WRITTEN
from memgraph.graph.validity import CURRENT
from memgraph.graph.view import Node, View
from memgraph.storage.anchors import ANCHORED, BY_GLOB, BY_PATH, WHOLE_REPOSITORY
from memgraph.text.globs import glob_matches

_ANCHORED_AT = (
    f"WHERE id IN (SELECT graph FROM attributes WHERE name = ? AND value IN (SELECT value FROM json_each(?)))"
    f" AND {CURRENT} ORDER BY +created DESC, id"
)
_ANCHORED = (
    f"WHERE id IN (SELECT graph FROM attributes WHERE name = '{ANCHORED}') AND {WRITTEN} AND {CURRENT}"
    " ORDER BY +created, id"
)
_IS_USED = f"SELECT 1 FROM attributes WHERE name IN ('{BY_PATH}', '{BY_GLOB}') AND value = ? LIMIT 1"
_DISTINCT = "SELECT DISTINCT value FROM attributes WHERE name = ?"
_BELOW = "SELECT DISTINCT value FROM attributes WHERE name = ?1 AND value > ?2 || '/' AND value < ?2 || '0'"
_PATHS = f"""
SELECT value, graph FROM attributes CROSS JOIN nodes ON nodes.id = graph
WHERE attributes.name IN ('{BY_PATH}', '{BY_GLOB}') AND {CURRENT} ORDER BY value, created DESC"""


def notes_at(view: View, path: str) -> list[Node]:
    """The current nodes anchored to just this path or to a symbol in it, newest first."""
    return _anchored_at(view, BY_PATH, [path])


def notes_about(view: View, path: str) -> list[Node]:
    """The current nodes that bear on a file: its own, then those of its folders from the nearest, then of globs.

    `path` is spelled as `Checkout.relative` gives it.
    """
    found = notes_at(view, path)
    folder = posixpath.dirname(path)
    while folder.strip("/"):
        found += notes_at(view, folder)
        folder = posixpath.dirname(folder)
    globs = [glob for glob in view.catalog.column(_DISTINCT, BY_GLOB) if glob_matches(glob, path)]
    found += _anchored_at(view, BY_GLOB, globs)
    found += notes_at(view, WHOLE_REPOSITORY)
    return list(dict.fromkeys(found))


def notes_below(view: View, folder: str) -> list[Node]:
    """The current nodes anchored to anything in the folder, newest first."""
    if folder == WHOLE_REPOSITORY:
        return anchored_notes(view)[::-1]
    found = [_anchored_at(view, kind, view.catalog.column(_BELOW, kind, folder)) for kind in (BY_PATH, BY_GLOB)]
    return list(dict.fromkeys(found[0] + found[1]))


def notes_matching(view: View, glob: str) -> list[Node]:
    """The current nodes anchored to this glob, or to a path that it matches."""
    paths = [path for path in anchored_paths(view) if glob_matches(glob, path)]
    return list(dict.fromkeys(_anchored_at(view, BY_GLOB, [glob]) + _anchored_at(view, BY_PATH, paths)))


def anchored_notes(view: View) -> list[Node]:
    """Every current node that has an anchor, oldest first. Learned ones follow their files, so they are left out."""
    return view.nodes(_ANCHORED)


def anchored_paths(view: View) -> list[str]:
    """Every file and folder that a node, current or not, is anchored to."""
    return view.catalog.column(_DISTINCT, BY_PATH)


def notes_by_path(view: View) -> dict[str, list[str]]:
    """Each file, folder and glob in order, with the ids of its current nodes, newest first."""
    found: dict[str, list[str]] = {}
    for path, node_id in view.catalog.rows(_PATHS):
        found.setdefault(path, []).append(node_id)
    return found


def _anchored_at(view: View, kind: str, values: list[str]) -> list[Node]:
    return view.nodes(_ANCHORED_AT, kind, json.dumps(values)) if values else []


def is_anchored_to(view: View, path: str) -> bool:
    """Whether any node, current or not, is anchored to this file, folder or glob."""
    return bool(view.catalog.scalar(_IS_USED, path))
