"""One project's commit files as rows. Each change gets the project's next revision, by which machines follow it."""

import errno
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memgraph.errors import StoreError
from memgraph.storage import locks
from memgraph.storage.index.cache import CacheFolder
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.log import ERASURES_FOLDER, CommitLog, FileStat, LockLost, NewFile, relative_path
from memgraph.storage.postgres.connections import ConnectionLost, Connections
from memgraph.storage.postgres.lock import Lock
from memgraph.storage.postgres.scan import RevisionScanner, Row

_FILES_PER_STATEMENT, _BYTES_PER_STATEMENT = 50, 8_000_000

_PRESENT = "FROM memgraph.files WHERE project = %(project)s AND data IS NOT NULL"
_MICROSECONDS = "(extract(epoch FROM written) * 1000000)::bigint"
_SINCE = f"""
SELECT revision, {_MICROSECONDS}, path, octet_length(data) FROM memgraph.files
WHERE project = %(project)s AND revision >= %(revision)s ORDER BY revision
"""
# The project's row stays locked until the statement commits, so revisions appear in their order.
_PUT = f"""
WITH head AS (
    INSERT INTO memgraph.projects AS old VALUES(%(project)s, %(owner)s, %(name)s, cardinality(%(paths)s::text[]))
    ON CONFLICT(key) DO UPDATE SET revision = old.revision + excluded.revision RETURNING revision)
INSERT INTO memgraph.files(project, path, revision, data)
SELECT %(project)s, path, revision - cardinality(%(paths)s::text[]) + number, data
FROM head, unnest(%(paths)s::text[], %(contents)b::bytea[]) WITH ORDINALITY AS given(path, data, number)
ON CONFLICT(project, path) DO UPDATE SET revision = excluded.revision, written = excluded.written, data = excluded.data
RETURNING {_MICROSECONDS}
"""


class _ThreadState(threading.local):
    lock: Lock | None = None


class PostgresLog(CommitLog):
    """`project` is this machine's folder for it. A FileStat's `mtime` is when the row was written."""

    def __init__(self, database: Connections, project: Path, owner: str) -> None:
        self.address = database.address
        self._database = database
        self._name = project.name
        self._owner = owner
        name = unicodedata.normalize("NFC", project.name).casefold()
        self._key = f"{owner}/{name}" if owner else name
        self._cache = CacheFolder(project, reserved=False)
        self._seen_to_exist = False
        self._this_thread = _ThreadState()

    @property
    def exists(self) -> bool:
        if not self._seen_to_exist:
            self._seen_to_exist = bool(self._ask(f"SELECT 1 {_PRESENT} LIMIT 1"))
        return self._seen_to_exist

    def place(self, path: str = "") -> str:
        return f"{self.address} ({self._name}/{path})" if path else f"{self.address} ({self._name})"

    def scanner(self) -> RevisionScanner:
        return RevisionScanner(self._rows_since)

    def paths(self) -> list[str]:
        return [path for (path,) in self._ask(f"SELECT path {_PRESENT} ORDER BY path")]

    def holds_more_than(self, files: int, size: int) -> bool:
        sizes = self._ask(f"SELECT octet_length(data) {_PRESENT} LIMIT %(most)s", most=files + 1)
        return len(sizes) > files or sum(each for (each,) in sizes) > size

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes | OSError]:
        for start in range(0, len(paths), _FILES_PER_STATEMENT):
            some = list(paths[start : start + _FILES_PER_STATEMENT])
            rows = self._ask(f"SELECT path, data {_PRESENT} AND path = ANY(%(paths)s)", paths=some)
            found = dict(rows)
            for path in some:
                yield found.get(path, FileNotFoundError(errno.ENOENT, "it is not in the database"))

    def last_erasure(self) -> float:
        statement = f"SELECT max({_MICROSECONDS}) {_PRESENT} AND path LIKE %(pattern)s"
        [(written,)] = self._ask(statement, pattern=f"{ERASURES_FOLDER}/%")
        return float(written or 0) / 1e6

    def _rows_since(self, revision: int) -> list[Row]:
        return list(map(Row._make, self._ask(_SINCE, revision=revision)))

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        """This machine's writers queue here first, as they share its index."""
        self._cache.prepare()
        with locks.write_lock(self._cache.path, self._database.limits):
            lock = self._this_thread.lock = Lock(self._database, "write", self._key)
            try:
                yield
            finally:
                self._this_thread.lock = None
                lock.release()

    @contextmanager
    def import_lock(self) -> Iterator[None]:
        lock = Lock(self._database, "import", self._key)
        try:
            yield
        finally:
            lock.release()

    def add(self, file: NewFile, catalog: Catalog) -> FileStat:
        folder = _folder_of(file)
        path = relative_path(folder, file.name)
        try:
            written = self._put({path: file.data})
        except LockLost:
            arrived = self._find_after_loss(path)
            if arrived is None:
                raise
            written = arrived
        self._seen_to_exist = True
        return FileStat(folder, file.name, len(file.data), written)

    def _find_after_loss(self, path: str) -> int | None:
        """When the file was written, or None if it was not and never will be."""
        lock = self._this_thread.lock
        assert lock is not None
        deadline = time.monotonic() + self._database.limits.max_lock_seconds
        statement = f"SELECT {_MICROSECONDS} {_PRESENT} AND path = %(path)s"
        with suppress(StoreError):
            while time.monotonic() < deadline:
                lock.take_again(deadline)
                with suppress(LockLost):
                    return next((written for (written,) in self._ask(statement, path=path)), None)
        commit = path.removesuffix(".nq").rpartition("-")[2]
        raise StoreError(
            f"The connection to {self.address} was lost while commit {commit} was being stored, and has not come back. "
            f"It was stored whole or not at all. Before you repeat the write, see whether `memgraph show {commit}` "
            "finds it.",
            code="unconfirmed",
            commit=commit,
        )

    def add_unsealed(self, files: Iterable[NewFile]) -> None:
        for batch in _batches(files):
            self._put(batch)

    def add_together(self, files: Iterable[NewFile]) -> None:
        with self.write_lock():
            self._ask("BEGIN")
            try:
                for batch in _batches(files):
                    self._put(batch)
            except BaseException:
                with suppress(StoreError):
                    self._ask("ROLLBACK")
                raise
            self._ask("COMMIT")

    def replace(self, path: str, data: bytes) -> None:
        self._put({path: data})

    def remove(self, paths: Sequence[str]) -> None:
        if paths:
            self._put(dict.fromkeys(paths))
            self._seen_to_exist = False

    def drop(self) -> None:
        """Deletes the whole project, between two writes."""
        with self.write_lock():
            self._ask("DELETE FROM memgraph.projects WHERE key = %(project)s")

    def _put(self, contents: dict[str, bytes | None]) -> int:
        rows = self._ask(_PUT, owner=self._owner, name=self._name, paths=[*contents], contents=[*contents.values()])
        return int(rows[0][0])

    def _ask(self, statement: str, **values: Any) -> list[tuple[Any, ...]]:
        """Under the write lock, on its connection and only once. Otherwise on any, and again if that is lost."""
        values["project"] = self._key
        lock = self._this_thread.lock
        if not lock:
            return self._database.ask(statement, values)
        try:
            return self._database.run(lock.connection, statement, values)
        except ConnectionLost as error:
            raise LockLost(error.message) from None


def _folder_of(file: NewFile) -> str:
    return ERASURES_FOLDER if file.is_erasure else ""


def _batches(files: Iterable[NewFile]) -> Iterator[dict[str, bytes | None]]:
    batch: dict[str, bytes | None] = {}
    size = 0
    for file in files:
        batch[relative_path(_folder_of(file), file.name)] = file.data
        size += len(file.data)
        if len(batch) >= _FILES_PER_STATEMENT or size >= _BYTES_PER_STATEMENT:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch
