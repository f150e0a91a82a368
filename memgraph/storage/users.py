"""The users of an application. Each has a store of their own inside the application's, named by a hash of their id."""

import os
import re
from contextlib import suppress
from pathlib import Path

from memgraph.errors import InvalidInput, StoreError
from memgraph.limits import Limits
from memgraph.storage import durable, locks
from memgraph.storage.ids import random_id
from memgraph.storage.index.cache import CacheFolder
from memgraph.storage.stores import list_projects

USERS_FOLDER = ".users"  # no project can have this name
_USER_STORE = re.compile(re.escape(USERS_FOLDER) + "/[0-9a-f]{2}/[0-9a-f]{38}")
# About 60 notes. Up to here, reading the commits again costs less than index files are worth.
_SMALL_BYTES = 250_000


def user_store(store: Path, user: str) -> Path:
    """Ids are compared exactly, so `Ada` and `ada` are two users on every file system."""
    import hashlib  # loads OpenSSL, which reads do not need

    if not isinstance(user, str) or not user:
        raise InvalidInput(f"user is {user!r}. Give the user's id as text that is not empty.", code="user")
    digest = hashlib.sha256(user.encode("utf-8", "surrogatepass")).hexdigest()
    users = store / USERS_FOLDER
    own = users / digest[:2] / digest[2:40]
    durable.refuse_links(users, own.parent, own)
    return own


def belongs_to_user(project: Path) -> bool:
    return bool(_USER_STORE.fullmatch("/".join(project.parts[-4:-1])))


def keep_out_of_git(project: Path) -> None:
    """The application's store may be committed; its users' memories must not be."""
    ignore = project.parents[2] / ".gitignore"
    if not os.path.lexists(ignore):
        ignore.write_text("*\n")


def is_small(commits: Path) -> bool:
    size = 0
    for file in commits.glob("*/*"):
        with suppress(OSError):
            size += file.stat().st_size
        if size > _SMALL_BYTES:
            return False
    return True


def erase_store(store: Path, limits: Limits) -> None:
    """Each project's commits go at one stroke, between two writes, so that no reader sees a part of them."""
    try:
        for name in list_projects(store):
            project = store / name
            durable.refuse_links(project)
            cache = CacheFolder(project, reserved=False)
            cache.prepare()
            with locks.write_lock(cache.path, limits):
                durable.replace(project / "commits", cache.path / f"erased-{random_id()}")
    except OSError as error:
        raise _not_erased(store) from error
    if os.path.lexists(store):
        durable.remove_folder(store)
        durable.sync_folder(store.parent)
    if os.path.lexists(store):
        raise _not_erased(store)


def _not_erased(store: Path) -> StoreError:
    return StoreError(
        f"Part of this user's memory is left in {store}. Another process may be using it, or the folder may be "
        "read-only. Try again.",
        code="not_erased",
    )
