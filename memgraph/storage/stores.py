"""Stores, the projects in them, and the git repositories around them."""

import os
import re
import unicodedata
import zlib
from contextlib import suppress
from pathlib import Path

from memgraph.errors import InvalidInput, StoreError

STORE_FOLDER = ".memgraph"
DEFAULT_PROJECT = "default"
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def project_folder(store: Path, name: str) -> Path:
    """Names that differ only in case or in how accents are encoded are one project, as they would be on macOS."""
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w[\w-]{0,99}", name) or _WINDOWS_DEVICES.fullmatch(name):
        raise InvalidInput(
            f"{name!r} cannot name a project. Use up to 100 letters, digits, hyphens and underscores.",
            code="project_name",
        )
    # Only the listing gives the folder's own spelling: some file systems open it by any.
    with suppress(OSError):
        if name not in (listed := os.listdir(store)):
            alike = (known for known in listed if unicodedata.normalize("NFC", known).casefold() == name.casefold())
            name = min((known for known in alike if (store / known / "commits").is_dir()), default=name)
    return store / name


def list_projects(store: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in store.iterdir() if (entry / "commits").is_dir())
    except OSError:
        return []


def nearest_store(start: Path) -> Path | None:
    return next((f / STORE_FOLDER for f in (start, *start.parents) if os.path.isdir(f / STORE_FOLDER)), None)


def configured_project(store: Path) -> str | None:
    path = store / "config.toml"
    if not os.path.isfile(path):
        return None
    import tomllib

    from memgraph.text.decode import decode_unicode

    try:
        name = tomllib.loads(decode_unicode(path.read_bytes())).get("default_project")
    except (OSError, ValueError) as error:
        raise StoreError(
            f'Cannot read {path}: {error}. It should look like: default_project = "name"', code="config"
        ) from error
    return str(name) if name else None


def repository_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)


def repository_project(start: Path) -> str | None:
    """One project name for a repository, its subfolders and its worktrees; another for a namesake."""
    if not (root := repository_root(start)):
        return None
    git_folder = root / ".git"
    try:
        if git_folder.is_file():
            git_folder = root / os.fsdecode(git_folder.read_bytes()).removeprefix("gitdir:").strip()
            if (git_folder / "commondir").is_file():
                git_folder /= os.fsdecode((git_folder / "commondir").read_bytes()).strip()
    except OSError:
        git_folder = root / ".git"
    git_folder = git_folder.resolve()
    name = git_folder.parent.name if git_folder.name == ".git" else git_folder.stem
    readable = re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "repository"
    return f"{readable}-{zlib.crc32(os.fsencode(os.path.normcase(git_folder))):08x}"
