"""What a session is started with."""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from memgraph.graph.committing import wall_clock
from memgraph.limits import Limits
from memgraph.runtime.modes import FULL
from memgraph.storage.index.indexer import Progress
from memgraph.storage.postgres.address import Address
from memgraph.storage.stores import DEFAULT_PROJECT

# The values that turn a setting off.
OFF_VALUES = ("0", "false", "off", "no")


class Settings(NamedTuple):
    """Everything a facade learns from its surroundings. Nothing below the facades reads the environment."""

    store: Path
    project: str = DEFAULT_PROJECT
    mode: str = FULL
    agent: str = "unknown"
    limits: Limits = Limits()
    redact: bool = True
    working_folder: Path | None = None
    # The per-user store, whose default project recall and search also consult.
    personal_store: Path | None = None
    # Many callers use it, so none may switch its project or reach the host's files.
    shared_server: bool = False
    # A server, which may do background work unasked.
    long_lived: bool = False
    read_only: bool = False
    # The per-user folder, for the registry of stores, models and hook state. None in the library.
    user_folder: Path | None = None
    # Environment variables that features read, such as MEMGRAPH_* and UG_*. Empty in the library.
    options: Mapping[str, str] = MappingProxyType({})
    # True if `agent` was configured, and so outranks the name that an MCP client gives itself.
    agent_is_fixed: bool = False
    # How the store and the project were chosen, and what to tell the caller once.
    reasons: tuple[str, str] = ("given", "given")
    notices: tuple[str, ...] = ()
    clock: Callable[[], datetime] = wall_clock
    progress: Progress | None = None
    # True if nobody named the store, and it was chosen by the working folder.
    store_is_implied: bool = False
    # Gives the name of the person whom the agent works for. Only writes call it, as it may start git.
    find_person: Callable[[], str] = str
    # If the store is a database, `store` is only the folder of this machine's indexes.
    database: Address | None = None

    @property
    def in_database(self) -> bool:
        return bool(self.database and self.database.holds(self.store))

    @property
    def store_name(self) -> str:
        """For people to read. It has no password."""
        return str(self.database if self.in_database else self.store)

    @property
    def person(self) -> str:
        return self.find_person()
