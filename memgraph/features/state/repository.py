"""The git repository that records speak of: where it stands, and paths within it."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from memgraph.errors import InvalidInput
from memgraph.runtime.session import Session
from memgraph.storage.git import ask_git
from memgraph.storage.stores import repository_root
from memgraph.text.wording import clip, first_few


def local_repository(session: Session) -> Path | None:
    """None on a shared server, whose own checkout is not the caller's."""
    settings = session.settings
    if settings.shared_server:
        return None
    return (settings.working_folder and repository_root(settings.working_folder)) or repository_root(settings.store)


def require_repository(session: Session) -> Path:
    if root := local_repository(session):
        return root
    raise InvalidInput("This is not inside a git repository. Run it in one, or give --repo.", code="no_repository")


def position_of(root: Path) -> dict[str, str]:
    commit, _, branch = (ask_git(root, "rev-parse", "HEAD", "--abbrev-ref", "HEAD") or "").partition("\n")
    # A remote's URL may carry a password or token.
    remote = re.sub(r"(?<=://)[^/]*@", "", ask_git(root, "config", "--get", "remote.origin.url") or "")
    found = {"repo": remote, "branch": branch if branch != "HEAD" else "", "commit": commit}
    return {name: value for name, value in found.items() if value}


def artifact_path(root: Path | None, given: str) -> str:
    """Relative to the repository and with forward slashes, so that it means the same in every clone."""
    path = given.strip()
    if root and os.path.isabs(path) and (real := Path(os.path.realpath(path))).is_relative_to(root.resolve()):
        path = real.relative_to(root.resolve()).as_posix()
    path = posixpath.normpath(path.replace("\\", "/"))
    if re.match(r"/|~/|[A-Za-z]:/|\w+:/|\.\.(/|$)|\.$", path) or not path.isprintable():
        raise InvalidInput(
            f"The artifact {clip(given, 120)!r} is not a path inside the repository. Copy it there, and give its path "
            "from the repository's top."
        )
    return path


def missing_artifacts(root: Path | None, paths: list[str]) -> list[str]:
    return [path for path in paths if not os.path.lexists(root / path)] if root else []


def typed_artifact_paths(folder: Path, typed: Sequence[str], *, allow_missing: bool) -> list[str]:
    """In a terminal, a path is taken from the working folder if it leads to something from there."""
    root = repository_root(folder)
    paths = []
    for given in typed:
        is_local = root and os.path.lexists(folder / given)
        paths.append(artifact_path(root, os.path.abspath(folder / given) if is_local else given))
    missing = missing_artifacts(root, paths)
    if missing and not allow_missing:
        raise InvalidInput(
            f"Not found in the repository: {first_few(missing, 5)}. Mend the path, or pass --allow-missing."
        )
    return paths
