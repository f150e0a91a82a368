"""Whether the code that a node speaks of has changed since the node was written."""

import re
from pathlib import Path

from memgraph.storage.git import ask_git
from memgraph.storage.resource import Resource
from memgraph.storage.stores import repository_root
from memgraph.text.wording import count


def code_drift(node: Resource, *near: Path) -> str:
    """A warning, or "" if the code is unchanged or nothing can be said. Looks in the repositories around `near`."""
    path, commit = node.text("anchorPath"), node.text("anchorCommit").strip()
    # A store can be a stranger's: only something shaped like a revision reaches git.
    if not path or not re.fullmatch(r"\w[\w./-]*", commit) or ".." in commit:
        return ""
    path = re.sub(r"(:\d+([-:]\d+)?|#L\d+(-L?\d+)?)$", "", path.strip()).replace("\\", "/")
    roots = list(dict.fromkeys(filter(None, map(repository_root, near))))
    for root in roots:
        changes = ask_git(root, "rev-list", "--count", f"{commit}..HEAD", "--", path)
        if changes == "0":
            return ""
        if changes:
            return f"{path} changed in {count(int(changes), 'commit')} since {commit[:12]}; check that this still holds"
    return f"cannot check {path}: this repository does not have it at {commit[:12]}" if roots else ""
