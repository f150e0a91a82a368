"""Stores, the projects in them, and the git repositories around them."""

import os
import re
import unicodedata
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memgraph.errors import InvalidInput, StoreError
from memgraph.storage.files import read_toml
from memgraph.storage.git import ask_git
from memgraph.storage.paths import folded

STORE_FOLDER = ".memgraph"
DEFAULT_PROJECT = "default"
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def project_folder(store: Path, name: str) -> Path:
    """Names that differ only in case or in how accents are encoded are one project, as they would be on macOS."""
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w[\w-]{0,99}", name) or _WINDOWS_DEVICES.fullmatch(name):
        from memgraph.storage.postgres.address import is_url

        shown = "An address" if is_url(name) else repr(name)  # it may hold a password
        raise InvalidInput(
            f"{shown} cannot name a project. Use up to 100 letters, digits, hyphens and underscores.",
            code="project_name",
        )
    # Only the listing gives the folder's own spelling: some file systems open it by any.
    with suppress(OSError):
        if name not in (listed := os.listdir(store)):
            alike = (known for known in listed if folded(known) == folded(name))
            name = min((known for known in alike if (store / known / "commits").is_dir()), default=name)
    return store / name


def list_projects(store: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in store.iterdir() if (entry / "commits").is_dir())
    except OSError:
        return []


def nearest_store(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        store = folder / STORE_FOLDER
        refuse_committed_link(store, "name that folder with --store")
        if os.path.isdir(store):
            return store
    return None


def refuse_committed_link(path: Path, alternative: str) -> None:
    """A link that the user made is their choice. One that came with a clone is a stranger's."""
    root = repository_root(path.parent) if os.path.islink(path) else None
    if root and not stays_in_repository(path) and ask_git(path.parent, "ls-files", "--", path.name) != "":
        raise StoreError(
            f"{path} is a committed link that leads out of the repository, to {os.path.realpath(path)}, so it is not "
            f"followed. Remove it, or {alternative} if you trust it.",
            code="symlink",
        )


def stays_in_repository(link: Path) -> bool:
    """Whether it leads to something in the working tree of the repository that holds it."""
    root = repository_root(link.parent)
    if not root:
        return False
    target, top = Path(os.path.realpath(link)), Path(os.path.realpath(root))
    return target.is_relative_to(top) and ".git" not in map(str.casefold, target.relative_to(top).parts)


def refuse_links_out(*paths: Path) -> None:
    """For what a store only reads. A link may lead to a file of the same type elsewhere in the repository."""
    for path in filter(os.path.islink, paths):
        if not stays_in_repository(path) or Path(os.path.realpath(path)).suffix != path.suffix:
            raise StoreError(
                f"{path} is a link that leads out of the store, so it is not followed. Put a copy in its place.",
                code="symlink",
            )


def configured_project(store: Path) -> str | None:
    path = store / "config.toml"
    if not os.path.isfile(path):
        return None
    refuse_links_out(path)
    try:
        name = read_toml(path).get("default_project")
    except (OSError, ValueError) as error:
        raise StoreError(
            f'Cannot read {path}: {error}. It should look like: default_project = "name"', code="config"
        ) from error
    return str(name) if name else None


def only_project(store: Path) -> str | None:
    """Of a store that `init` made, where its config.toml is missing.

    Many a .gitignore has that name, and a branch from before `init` leaves only the project's cache.
    """
    if store.name != STORE_FOLDER or os.path.exists(store / "config.toml"):
        return None
    names = {*list_projects(store), *(cache.parent.name for cache in store.glob("[!.]*/.cache"))}
    if len(names) != 1 or DEFAULT_PROJECT in names:
        return None
    mark = ".gitattributes"  # only init writes it
    is_from_init = os.path.exists(store / mark) or ask_git(store, "rev-list", "--all", "-1", "--", mark)
    return names.pop() if is_from_init else None


def repository_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)


class GitFolders(NamedTuple):
    """They differ in a linked worktree, whose own folder is `worktrees/NAME` in the common one."""

    own: Path
    common: Path


def git_folders(root: Path) -> GitFolders:
    own = common = root / ".git"
    try:
        if own.is_file():
            own = common = root / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
            if (own / "commondir").is_file():
                common = own / os.fsdecode((own / "commondir").read_bytes()).strip()
    except OSError:
        own = common = root / ".git"
    return GitFolders(own.resolve(), common.resolve())


def repository_project(start: Path) -> str | None:
    """One project name for a repository, its subfolders and its worktrees; another for a namesake."""
    if not (root := repository_root(start)):
        return None
    git_folder = git_folders(root).common
    name = git_folder.parent.name if git_folder.name == ".git" else git_folder.stem
    return project_for_folder(git_folder, name)


def project_for_folder(folder: Path, name: str) -> str:
    """A project name that is like `name`, and that differs from folder to folder."""
    readable = re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "repository"
    return f"{readable}-{zlib.crc32(os.fsencode(os.path.normcase(folder))):08x}"
