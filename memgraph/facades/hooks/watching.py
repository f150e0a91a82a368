"""The files that an agent has seen. Their notes are checked again only when they change, by whatever means."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from memgraph.facades.hooks.hook import Hook
from memgraph.features.briefing.by_file import Touched
from memgraph.graph.anchors.checkout import Checkout
from memgraph.runtime.checkouts import checkout_root, local_home
from memgraph.storage.stores import repository_project, repository_root

_PREFIX = "file "
_MOST_WATCHED = 300


def version_key(path: str) -> str:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return f"{_PREFIX}gone {json.dumps(path)}"
    return f"{_PREFIX}{status.st_mtime_ns}:{status.st_size} {json.dumps(path)}"


def watched(hook: Hook) -> list[str]:
    paths = dict.fromkeys(key.split(" ", 2)[2] for key in hook.given.keys if key.startswith(_PREFIX))
    return [json.loads(path) for path in list(paths)[-_MOST_WATCHED:] if path.endswith('"')]


def working_tree(hook: Hook) -> Path | None:
    root = checkout_root(hook.settings, hook.session.project.path)
    home = None if root else local_home(hook.settings)
    return home.root if home else root


def by_working_tree(hook: Hook, opened: Iterable[str], changed: Iterable[str]) -> list[Touched]:
    """Leaves out what is in no working tree of the store's repository, or of the one that the agent works in."""
    local = local_home(hook.settings)
    homes = dict.fromkeys(filter(None, [working_tree(hook), local.root if local else None]))
    groups: dict[Path, tuple[list[str], list[str]]] = {}
    for place, paths in enumerate((opened, changed)):
        for path in paths:
            for root in dict.fromkeys(_tree_of(Path(path), home) for home in homes):
                if relative := Checkout(root).relative(path):
                    groups.setdefault(root, ([], []))[place].append(relative)
    return [Touched(*paths, root) for root, paths in groups.items()]


def _tree_of(path: Path, home: Path) -> Path:
    if path.drive != home.drive and path.drive.startswith("\\\\"):  # looking there would connect to another machine
        return home
    root = repository_root(path.parent)
    is_worktree = root and root != home and repository_project(root) == repository_project(home)
    return root if root and is_worktree else home
