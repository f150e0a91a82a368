"""Only the publish branch is mirrored: a mirror has one state, and branches would overwrite each other's."""

from pathlib import Path

from memgraph.storage.git import ask_git, find_commit
from memgraph.storage.stores import repository_root


def reason_to_stand_down(store: Path, branch: str | None) -> str | None:
    """None on the publish branch, and for a store outside git."""
    if not (root := repository_root(store)):
        return None
    if ask_git(root, "rev-parse", "--git-dir") is None:
        return f"git cannot say which branch {root} is on; see `git status` there"
    current = (ask_git(root, "symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")
    wanted = branch or _default_branch(root, current)
    if current:
        return None if current == wanted else f"this is the branch {current}, and only {wanted} is published"
    head = find_commit(root, "HEAD")  # CI often checks out a commit, not a branch
    tip = find_commit(root, f"refs/remotes/origin/{wanted}") or find_commit(root, f"refs/heads/{wanted}")
    return None if head and head == tip else f"the checked-out commit is not the tip of {wanted}, which is published"


def _default_branch(root: Path, current: str) -> str:
    if named := ask_git(root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return named.removeprefix("refs/remotes/origin/")
    for name in ("main", "master"):
        if (
            name == current
            or find_commit(root, f"refs/heads/{name}")
            or find_commit(root, f"refs/remotes/origin/{name}")
        ):
            return name
    return "main"
