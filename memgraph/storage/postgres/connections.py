"""Connections to one database: opened when needed, kept for the next call, and replaced when lost."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from memgraph.errors import InvalidInput, StoreError
from memgraph.limits import Limits
from memgraph.storage.ids import random_id
from memgraph.storage.postgres import schema
from memgraph.storage.postgres.address import MALFORMED, Address

T = TypeVar("T")

_RESTART_SECONDS = 3.0
_RETRY_SECONDS = 0.05
_ATTEMPTS = 3
_MOST_IDLE = 4

# Each end notices within half a minute that the other has gone. The URL may choose otherwise.
_DEFAULT_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
_SET_UP_SESSION = """
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SET tcp_user_timeout = 25000; SET default_transaction_isolation = 'read committed';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
_END_SESSIONS = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = ANY(%(names)s)"


class Connection(psycopg.Connection[tuple[Any, ...]]):
    name = ""  # its application_name, which no other has


class ConnectionLost(StoreError):
    """Whether the database carried out the last statement is not known."""

    code = "unreachable"


class Connections:
    """Safe to share between threads. No error of psycopg's leaves it, as those carry the password."""

    def __init__(self, address: Address, limits: Limits) -> None:
        self.address, self.limits = address, limits
        self._options = _DEFAULT_OPTIONS | _options_in(address)
        self._idle: list[Connection] = []
        self._lost: set[str] = set()
        self._mutex = threading.Lock()
        self._process = os.getpid()
        self._was_reached = False
        self._down_since: float | None = None

    def _forget_inherited(self) -> None:
        """After a fork they are the parent's: using one would mix up the replies, and closing it would end it."""
        if self._process != os.getpid():
            self._process, self._idle = os.getpid(), []

    def close(self) -> None:
        with self._mutex:
            self._forget_inherited()
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def ask(self, statement: str, values: Mapping[str, Any] | None = None) -> list[tuple[Any, ...]]:
        """For a statement that may be run twice."""
        connection, rows = self.begin(lambda connection: self.run(connection, statement, values))
        self.give_back(connection)
        return rows

    def begin(self, first: Callable[[Connection], T]) -> tuple[Connection, T]:
        """A connection on which `first` has succeeded. Give it back or close it."""
        attempts_left = _ATTEMPTS
        while True:
            with self._mutex:
                self._forget_inherited()
                kept = self._idle.pop() if self._idle else None
            connection = kept or self._connect()
            try:
                if self._lost:
                    self._end_lost_sessions(connection)
                return connection, first(connection)
            except BaseException as error:
                connection.close()
                attempts_left -= 1
                if not isinstance(error, ConnectionLost) or not attempts_left:
                    raise

    def give_back(self, connection: Connection) -> None:
        with self._mutex:
            if not connection.closed and len(self._idle) < _MOST_IDLE:
                self._idle.append(connection)
                return
        connection.close()

    def run(
        self, connection: Connection, statement: str, values: Mapping[str, Any] | None = None
    ) -> list[tuple[Any, ...]]:
        try:
            cursor = connection.execute(statement, values, binary=True)
            return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            if not connection.closed:
                raise self._refusal(error) from None
            with self._mutex:
                self._lost.add(connection.name)
            self.close()  # the others have most likely gone with it
            raise ConnectionLost(f"The connection to {self.address} was lost: {_cause(error)}. Try again.") from None

    def _end_lost_sessions(self, connection: Connection) -> None:
        """The database may not have noticed their loss, and so keep their locks."""
        with self._mutex:
            names = list(self._lost)
        self.run(connection, _END_SESSIONS, {"names": names})
        with self._mutex:
            self._lost.difference_update(names)

    def _connect(self) -> Connection:
        """Waits out a restart of a database that was reached before, but not for each call of a long outage."""
        while True:
            try:
                connection = self._open_session()
            except psycopg.OperationalError as error:
                self._down_since = down_since = self._down_since or time.monotonic()
                if not self._was_reached or time.monotonic() - down_since > _RESTART_SECONDS:
                    raise StoreError(
                        f"Cannot connect to {self.address}: {_cause(error)}. Until that works, nothing is stored or "
                        "read. Check the address, the password and that the database is running, then try again.",
                        code="unreachable",
                    ) from None
                time.sleep(_RETRY_SECONDS)
            except psycopg.Error as error:
                raise self._refusal(error) from None
            else:
                self._was_reached, self._down_since = True, None
                return connection

    def _open_session(self) -> Connection:
        name = f"memgraph {os.getpid()} {random_id()[:8]}"
        options: dict[str, Any] = self._options | {"application_name": name, "client_encoding": "utf8"}
        connection = Connection.connect(autocommit=True, prepare_threshold=None, **options)
        connection.name = name
        try:
            connection.execute(_SET_UP_SESSION)
            schema.prepare(connection, str(self.address))
        except BaseException:
            connection.close()
            raise
        return connection

    def _refusal(self, error: psycopg.Error) -> StoreError:
        remedy = "Its own log says more."
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            remedy = "The role must own the database or its schema `memgraph`, or be granted the use of its tables."
        return StoreError(
            f"The database {self.address} refused: {_cause(error)}. {remedy}", code="database", state=error.sqlstate
        )


def _options_in(address: Address) -> dict[str, Any]:
    with suppress(psycopg.Error, UnicodeError):  # its message would quote the password
        return conninfo_to_dict(address.secret_url)
    raise InvalidInput(MALFORMED, code="store_address")


def _cause(error: psycopg.Error) -> str:
    first_line = (error.diag.message_primary or str(error)).partition("\n")[0]
    return " ".join(first_line.rpartition("failed: ")[2].split()).rstrip(".")
