"""Says where a write went, when that is not where someone in this folder would look for it."""

from memgraph.runtime.settings import Settings
from memgraph.storage.git import ask_git
from memgraph.storage.stores import DEFAULT_PROJECT, STORE_FOLDER, repository_root


def unexpected_destination(settings: Settings, project: str) -> str | None:
    """None if someone named the store, or if it is this repository's own."""
    if not settings.store_is_implied or not settings.working_folder:
        return None
    root = repository_root(settings.working_folder)
    is_personal = settings.store == settings.personal_store
    if not is_personal and (not root or settings.store.is_relative_to(root)):
        return None

    if not is_personal:
        place = f"Stored in {settings.store}, outside this repository."
    elif project == DEFAULT_PROJECT:
        place = f"Stored in your personal memory, {settings.store / project}, which every project recalls."
    else:
        place = f"Stored for you alone, in {settings.store / project}."
    if root and ask_git(root, "ls-tree", "--name-only", "HEAD", STORE_FOLDER):
        return f"{place} This repository's {STORE_FOLDER} is not checked out: `git sparse-checkout add {STORE_FOLDER}`."
    return f"{place} `memgraph init` gives this {'repository' if root else 'folder'} a store of its own."
