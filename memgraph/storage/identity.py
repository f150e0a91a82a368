"""What the clones of a repository must agree on without having met, and who is writing."""

import re
from pathlib import Path

from memgraph.storage.git import ask_git
from memgraph.storage.stores import repository_root

_MOST_HOPS = 5


def git_user(folder: Path) -> str:
    return " ".join((ask_git(folder, "config", "user.name") or "").split())


def first_uuid(project: Path) -> str:
    """Clones that each begin the same project agree on it, unless one is shallow and so lacks the root commit."""
    import uuid  # slow to import

    root = repository_root(project.resolve())
    if root and (first_commits := ask_git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD")):
        path = project.resolve().relative_to(root).as_posix()
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"git:{first_commits}/{path}"))
    return str(uuid.uuid4())


def shared_seed(project: Path) -> str | None:
    """A seed for ids on which shallow clones agree too: the project's path in its repository."""
    root = repository_root(project.resolve())
    return f"git:{project.resolve().relative_to(root).as_posix()}" if root else None


def shared_name(folder: Path) -> str:
    """The name that a folder has for everyone: for a repository's top, that of the repository it was cloned from."""
    if repository_root(folder) != folder:
        return folder.name
    for _ in range(_MOST_HOPS):
        remotes = (ask_git(folder, "remote") or "").split()
        if not remotes:
            break
        remote = next((name for name in ("origin", "upstream") if name in remotes), remotes[0])
        address = ask_git(folder, "config", f"remote.{remote}.url") or ""
        source = folder / address.removeprefix("file://")
        if address and not address.startswith(("//", "\\\\")) and ask_git(source, "rev-parse", "--git-dir"):
            folder = source  # a clone of a clone
        else:
            return _last_name(address) or folder.name
    shared = ask_git(folder, "rev-parse", "--git-common-dir")  # a worktree goes by its main folder
    return _last_name(str((folder / shared).resolve())) if shared else folder.name


def _last_name(address: str) -> str:
    return re.split(r"[/\\:]", address.rstrip("/\\").removesuffix(".git").rstrip("/\\"))[-1]
