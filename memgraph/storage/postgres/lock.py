"""Advisory locks. One lasts no longer than its connection, so what is sent on that connection is sent under it."""

import hashlib
import time
from functools import partial

from psycopg.errors import LockNotAvailable

from memgraph.errors import StoreError
from memgraph.storage.cancellation import stop_if_cancelled
from memgraph.storage.postgres.connections import Connection, Connections

_LONGEST_WAIT_MS = 1_000  # at a stretch, as the caller may give up meanwhile
_RETRY_SECONDS = 0.1

_TAKE = "SELECT set_config('lock_timeout', %(wait)s, true), pg_advisory_lock(%(key)s)"
_HOLDER = """
SELECT concat_ws(' at ', application_name, host(client_addr)), pid FROM pg_locks JOIN pg_stat_activity USING(pid)
WHERE locktype = 'advisory' AND granted AND datname = current_database()
    AND (classid::bigint << 32 | objid::bigint) = %(key)s
"""


class Lock:
    """Taken when it is made."""

    def __init__(self, database: Connections, purpose: str, project: str) -> None:
        self._database = database
        self._title = f"the {purpose} lock of project {project} in {database.address}"
        self._key = int.from_bytes(hashlib.sha256(f"memgraph {purpose} {project}".encode()).digest()[:7])
        self.connection, _ = database.begin(self._take)

    def release(self) -> None:
        try:
            self._database.run(self.connection, "SELECT pg_advisory_unlock_all()")
        except StoreError:
            self.connection.close()
        self._database.give_back(self.connection)

    def take_again(self, deadline: float) -> None:
        """After the connection was lost. Once this returns, nothing that was sent on it can still take effect."""
        while True:
            try:
                self.connection, _ = self._database.begin(partial(self._take, cancellable=False))
                return
            except StoreError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_SECONDS)

    def _take(self, connection: Connection, *, cancellable: bool = True) -> None:
        database = self._database
        deadline = time.monotonic() + database.limits.max_lock_seconds
        while (left := deadline - time.monotonic()) > 0:
            wait = min(int(left * 1_000) + 1, _LONGEST_WAIT_MS)
            try:
                database.run(connection, _TAKE, {"wait": str(wait), "key": self._key})
                return
            except StoreError as error:
                if error.details.get("state") != LockNotAvailable.sqlstate:
                    raise
            if cancellable:
                stop_if_cancelled()
        holders = database.run(connection, _HOLDER, {"key": self._key})
        holder = next((f"{client} (database process {pid})" for client, pid in holders), "Another writer")
        raise StoreError(
            f"{holder} has held {self._title} past {database.limits.describe('max_lock_seconds')} seconds. "
            "Nothing was stored. Try again; if that process is stopped or stuck, resume or end it.",
            code="locked",
        )
