"""Which working tree a project's anchors are about."""

import re
from pathlib import Path

from memgraph.graph.anchors.checkout import Checkout
from memgraph.runtime.settings import Settings
from memgraph.storage.stores import STORE_FOLDER, repository_project, repository_root


def find_checkout(settings: Settings, project: Path) -> Checkout | None:
    root = checkout_root(settings, project)
    return Checkout(root, settings.working_folder) if root else None


def checkout_root(settings: Settings, project: Path) -> Path | None:
    """None where it is not known, or where callers must not reach the host's files."""
    if settings.shared_server and not settings.working_folder:
        return None
    store, folder = project.parent, settings.working_folder
    working = repository_root(folder) if folder else None
    if store == settings.personal_store:  # which may lie in a repository of dotfiles
        if working and project.name == repository_project(working):
            return working
        is_chosen = store == settings.store and project.name == settings.project
        is_another_repositorys = re.search(r"-[0-9a-f]{8}$", project.name)
        return working if is_chosen and not is_another_repositorys else None
    home = repository_root(store)
    if home and working and home != working and repository_project(home) == repository_project(working):
        return working  # a worktree is checked against its own files
    if home or store.name == STORE_FOLDER:
        return home or store.parent
    return working if store == settings.store else None
