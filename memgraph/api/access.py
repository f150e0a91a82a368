"""How the library holds its sessions. A process may have thousands of users, so only the last few stay open."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from memgraph.errors import InvalidInput
from memgraph.limits import Limits
from memgraph.runtime.foreground import ForegroundEmbeddings
from memgraph.runtime.modes import FULL, parse_mode
from memgraph.runtime.rights import Rights
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.sparql.sandbox import Sandbox
from memgraph.storage import users
from memgraph.storage.postgres.address import Address, cache_folder, is_url
from memgraph.storage.stores import DEFAULT_PROJECT, configured_project, only_project

if TYPE_CHECKING:
    from memgraph.storage.postgres.store import Database

# The library heeds these too: a user who turns the model off, or names its folder, expects that everywhere.
_MODEL_VARIABLES = ("MEMGRAPH_EMBEDDINGS", "MEMGRAPH_EMBEDDING_MODEL")
_HOST_FOLDERS = ("CLAUDE_CONTEXT_DIR", "MEMGRAPH_OUTPUT_DIR", "MEMGRAPH_SOURCE_ROOT", "UG_SOURCE_ROOT")
_MOST_OPEN_USERS = 32


class Access:
    """One object's session. Every call runs inside `use`."""

    def __init__(self, settings: Settings) -> None:
        self.session = Session(settings)

    @contextmanager
    def use(self) -> Iterator[Session]:
        yield self.session

    def close(self) -> None:
        self.session.close()

    def embed_in_foreground(self) -> None:
        self.session.pool.providers["embeddings"] = partial(ForegroundEmbeddings, self.session.settings)


class UserAccess(Access):
    """Reaches one project of one user's store, and like a shared server none of the host's files."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings._replace(shared_server=True, working_folder=None, find_person=str))
        self.session.rights = Rights(only_project=settings.project)
        pool = self.session.pool
        pool.providers["sparql"] = partial(_open_users.sandbox, settings.limits)
        if settings.database and pool.database:
            key = (settings.database.secret_url, settings.database.cache, settings.limits)
            pool.database = _open_users.databases.setdefault(key, pool.database)
        self.embed_in_foreground()
        self.calls_running = 0

    @contextmanager
    def use(self) -> Iterator[Session]:
        _open_users.begin_call(self)
        try:
            yield self.session
        finally:
            _open_users.end_call(self)

    def close(self) -> None:
        _open_users.close(self)

    def erase(self) -> None:
        store = self.session.settings.store
        _open_users.let_go_of(store)
        if database := self.session.pool.database:
            database.drop_store(store)
            database.close()
        users.erase_store(store, self.session.limits)


class _SharedSandbox(Sandbox):
    def close(self) -> None:
        """Does nothing: other users share the worker. `stop` ends it."""

    def stop(self) -> None:
        with self._worker.turn:
            super().close()


class _OpenUsers:
    """Those with an open index, least recently used first. One that is closed opens again with its next call."""

    def __init__(self) -> None:
        self._open: dict[UserAccess, None] = {}
        self._sandboxes: dict[Limits, _SharedSandbox] = {}
        # Shared, since a connection for each user would soon be more than PostgreSQL admits.
        self.databases: WeakValueDictionary[tuple[str, Path, Limits], Database] = WeakValueDictionary()
        self._mutex = threading.Lock()

    def sandbox(self, limits: Limits) -> Sandbox:
        return self._sandboxes.setdefault(limits, _SharedSandbox(limits))

    def begin_call(self, access: UserAccess) -> None:
        with self._mutex:
            access.calls_running += 1
            self._open.pop(access, None)
            self._open[access] = None

    def end_call(self, access: UserAccess) -> None:
        with self._mutex:
            access.calls_running -= 1
            for oldest in list(self._open)[:-_MOST_OPEN_USERS]:
                self._release(oldest)

    def close(self, access: UserAccess) -> None:
        with self._mutex:
            self._release(access)
            if not self._open:
                self._stop_sandboxes()
                for reference in self.databases.valuerefs():
                    if database := reference():
                        database.close()

    def let_go_of(self, store: Path) -> None:
        """So that nothing of it stays in memory, and because Windows removes no file that is open."""
        with self._mutex:
            for access in list(self._open):
                if access.session.settings.store == store:
                    self._release(access)
        self._stop_sandboxes()

    def _release(self, access: UserAccess) -> None:
        if not access.calls_running:
            self._open.pop(access, None)
            access.session.pool.release()

    def _stop_sandboxes(self) -> None:
        for sandbox in list(self._sandboxes.values()):
            sandbox.stop()


_open_users = _OpenUsers()


def open_access(
    path: str | os.PathLike[str],
    project: str | None,
    *,
    user: str | None,
    agent: str,
    mode: str = FULL,
    redact: bool = True,
    limits: Mapping[str, float] | None = None,
    options: Mapping[str, str] | None = None,
) -> Access:
    named = os.fspath(path)
    if not named.strip():  # as from a variable that is not set
        raise InvalidInput("The store's path is empty. Name a folder or a postgresql:// address.", code="store_address")
    home = (options or {}).get("MEMGRAPH_HOME") or os.environ.get("MEMGRAPH_HOME")
    database = Address(named, cache_folder(home)) if is_url(named) else None
    store = database.folder if database else Path(path).expanduser().absolute()
    inherited = {name: os.environ[name] for name in _MODEL_VARIABLES if os.environ.get(name)}
    settings = Settings(
        store,
        mode=parse_mode(mode),
        agent=agent,
        limits=_limits(limits or {}),
        redact=redact,
        options=inherited | dict(options or {}),
        database=database,
    )
    if user is None:
        name = project or configured_project(store) or only_project(store) or DEFAULT_PROJECT
        return Access(settings._replace(project=name, working_folder=Path.cwd()))
    for option in _HOST_FOLDERS:
        if settings.options.get(option):
            raise InvalidInput(f"Users would meet in the folder of {option}. Leave that option out.", code="user")
    return UserAccess(settings._replace(store=users.user_store(store, user), project=project or DEFAULT_PROJECT))


def _limits(given: Mapping[str, Any]) -> Limits:
    for field, value in given.items():
        if field not in Limits._fields:
            raise InvalidInput(f"Unknown limit {field!r}. Limits: {', '.join(Limits._fields)}.")
        if not isinstance(value, int | float) or not value > 0:
            raise InvalidInput(f"The limit {field} is {value!r}. Give a number above 0.")
    return Limits(**given)
