"""Which working tree a project's anchors are about."""

import re
from pathlib import Path
from typing import NamedTuple

from memgraph.graph.anchors.checkout import Checkout
from memgraph.runtime.settings import Settings
from memgraph.storage.stores import STORE_FOLDER, project_for_folder, repository_project, repository_root


class LocalHome(NamedTuple):
    project: str  # in the per-user store
    root: Path


def local_home(settings: Settings) -> LocalHome | None:
    """What the `local` scope is about: the working folder's repository, or else the folder that has the store."""
    folder = settings.working_folder
    root = repository_root(folder) if folder else None
    if not root and settings.store.name == STORE_FOLDER:
        root = repository_root(settings.store) or settings.store.parent
    if not root:
        return None
    return LocalHome(repository_project(root) or project_for_folder(root.resolve(), root.name), root)


def find_checkout(settings: Settings, project: Path) -> Checkout | None:
    root = checkout_root(settings, project)
    return Checkout(root, settings.working_folder) if root else None


def checkout_root(settings: Settings, project: Path) -> Path | None:
    """None where it is not known, or where callers must not reach the host's files."""
    if settings.shared_server and not settings.working_folder:
        return None
    store, folder = project.parent, settings.working_folder
    working = repository_root(folder) if folder else None
    if settings.in_database and store == settings.store:
        return working
    if store == settings.personal_store:  # a repository around it, as for dotfiles, is not its checkout
        local = local_home(settings)
        if local and project.name == local.project:
            return local.root
        is_chosen = store == settings.store and project.name == settings.project
        is_another_repositorys = re.search(r"-[0-9a-f]{8}$", project.name)
        return working if is_chosen and not is_another_repositorys else None
    home = repository_root(store)
    if home and working and home != working and repository_project(home) == repository_project(working):
        return working  # a worktree is checked against its own files
    if home or store.name == STORE_FOLDER:
        return home or store.parent
    return working if store == settings.store else None
