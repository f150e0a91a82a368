"""A database as a store: its projects and their logs."""

from pathlib import Path

from memgraph.limits import Limits
from memgraph.storage.postgres.address import Address
from memgraph.storage.postgres.connections import Connections
from memgraph.storage.postgres.log import PostgresLog

_PROJECT_NAMES = """
SELECT name FROM memgraph.projects
WHERE owner = %(owner)s AND EXISTS(SELECT FROM memgraph.files WHERE project = key AND data IS NOT NULL)
"""


class Database:
    """Stores and projects go by their local folders: the address's own, and below it one store for each user."""

    def __init__(self, address: Address, limits: Limits) -> None:
        self._address = address
        self._connections = Connections(address, limits)

    def log(self, project: Path) -> PostgresLog | None:
        """None for a project of another store."""
        if not self._address.holds(project):
            return None
        return PostgresLog(self._connections, project, self._owner(project.parent))

    def project_names(self, store: Path) -> list[str]:
        return sorted(name for (name,) in self._connections.ask(_PROJECT_NAMES, {"owner": self._owner(store)}))

    def drop_store(self, store: Path) -> None:
        for name in self.project_names(store):
            PostgresLog(self._connections, store / name, self._owner(store)).drop()

    def close(self) -> None:
        """The next call connects again."""
        self._connections.close()

    def _owner(self, store: Path) -> str:
        return "/".join(store.relative_to(self._address.folder).parts)
