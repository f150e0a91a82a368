"""One process's handle on a project's indexes: opens or builds them, and keeps them current."""

import math
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from memgraph.errors import StoreError
from memgraph.storage import durable, locks
from memgraph.storage.index.cache import CacheFolder
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.indexer import Indexer, Progress
from memgraph.storage.index.triples import TripleIndex
from memgraph.storage.log import Changes, CommitLog, Depth

# The catalog's note of the last commit that was made on this machine.
WRITTEN_HERE = "written here"

_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_UNWRITABLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


def _code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def is_damage(error: BaseException) -> bool:
    return _code(error) in _DAMAGED


def is_unwritable(error: BaseException) -> bool:
    return isinstance(error, OSError) or _code(error) in _UNWRITABLE


def is_busy(error: BaseException) -> bool:
    return _code(error) in _BUSY


class Index:
    """`folder` is None for an index in memory, which serves a read-only disk or a project with no files."""

    def __init__(
        self, catalog: Catalog, folder: Path | None, log: CommitLog, reserved: bool, progress: Progress | None
    ) -> None:
        self.catalog, self.folder = catalog, folder
        self.scanner = log.scanner()
        self.triples = TripleIndex(catalog, folder, progress)
        self._log, self._reserved, self._progress = log, reserved, progress
        self.next_depth: Depth = "recent"
        # Whether the open transaction holds a new commit, and so must be kept.
        self.has_appended = False

    @classmethod
    def in_memory(cls, log: CommitLog, reserved: bool, progress: Progress | None) -> "Index":
        index = cls(Catalog.create(None), None, log, reserved, progress)
        index.fill()
        return index

    @classmethod
    def open(cls, cache: CacheFolder, log: CommitLog, reserved: bool, progress: Progress | None) -> "Index | None":
        """The published index, or None if there is none or it is damaged."""
        if not (name := cache.current()):
            return None
        folder = cache.path / name
        durable.refuse_links(cache.path, folder, *(folder / f"catalog.db{end}" for end in ("", "-wal", "-shm")))
        catalog = None
        try:
            catalog = Catalog(folder / "catalog.db")
            catalog.rows("SELECT * FROM folders LIMIT 1")
        except sqlite3.Error as error:
            if catalog:
                catalog.close()
            if is_busy(error) or (is_unwritable(error) and (folder / "catalog.db").is_file()):
                raise
            cache.discard(name)
            return None
        return cls(catalog, folder, log, reserved, progress)

    @classmethod
    def build(cls, cache: CacheFolder, log: CommitLog, reserved: bool, progress: Progress | None) -> "Index":
        """Build and publish an index, unless another process does so first."""
        cache.prepare()
        lock = locks.acquire(cache.build_lock, math.inf, 0.02)
        assert lock is not None
        try:
            if index := cls.open(cache, log, reserved, progress):
                return index
            cache.sweep()
            folder = cache.new_index()
            try:
                with closing(cls(Catalog.create(folder / "catalog.db"), folder, log, reserved, progress)) as new:
                    new.fill()
                    new.catalog.share()
                cache.point_to(folder)
            except BaseException:
                durable.remove_folder(folder)
                raise
            cache.sweep(other_kinds_before=log.last_erasure() + 1)
        finally:
            lock.release()
        return cls(Catalog(folder / "catalog.db"), folder, log, reserved, progress)

    def fill(self) -> None:
        """Read every file into a new catalog."""
        self.catalog.execute("BEGIN")
        self._apply(self.scanner.changes(self.catalog), self._progress, from_scratch=True)
        self.catalog.execute("COMMIT")

    def close(self) -> None:
        self.triples.close()
        self.catalog.close()

    def indexer(self, *, from_scratch: bool = False) -> Indexer:
        return Indexer(self.catalog, self._log, reserved=self._reserved, from_scratch=from_scratch)

    def _apply(self, changes: Changes, progress: Progress | None, *, from_scratch: bool = False) -> None:
        if changes.arrived or changes.vanished:
            self.indexer(from_scratch=from_scratch).apply(changes, progress)
        if any(changes):
            self.scanner.record(self.catalog, changes.position)

    def begin_reading(self, patience: float) -> bool:
        """Open a snapshot. False if it is behind the files, because another process holds the catalog."""
        deadline = time.monotonic() + patience
        awaited: set[tuple[str, str]] | None = None
        while True:
            self.catalog.execute("BEGIN")
            changes = self.scanner.changes(self.catalog, self.next_depth)
            if not any(changes):
                self.next_depth = "folders"
                return True
            self.catalog.rollback()
            # A busy writer always has newer files. Only those that were there at the start must be waited for.
            changed = {*changes.vanished, *(file[:2] for file in changes.arrived)}
            awaited = changed if awaited is None else awaited & changed
            current = not awaited
            if self._try_begin():
                self._catch_up()
                self.catalog.execute("COMMIT")
                current = True
            if current or time.monotonic() > deadline:
                self.catalog.execute("BEGIN")
                return current
            time.sleep(0.005)

    def begin_writing(self, patience: float) -> None:
        """Open a write transaction on a current catalog. Call with the write lock held."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            if not self._try_begin():
                time.sleep(0.005)
            elif self._catch_up():
                self.catalog.execute("COMMIT")  # kept even if the write is refused
                deadline = time.monotonic() + patience
            else:
                return
        raise StoreError(
            f"Another process has been updating the index of {self._log.place()} for over {patience:g} "
            "seconds. Nothing was stored. Try again; if that process is stopped, resume or end it.",
            code="locked",
        )

    def commit_appended(self) -> None:
        """This cannot fail a write: a catalog that missed a file picks it up at the next call."""
        with suppress(sqlite3.Error):
            self.catalog.execute("COMMIT")
        self.catalog.rollback()

    def _catch_up(self) -> bool:
        """Whether any file had changed."""
        changes = self.scanner.changes(self.catalog, self.next_depth)
        self._apply(changes, self._progress)
        self.next_depth = "folders"
        return bool(changes.arrived or changes.vanished)

    def _try_begin(self) -> bool:
        self.catalog.execute("PRAGMA busy_timeout = 0")
        try:
            self.catalog.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
            return False
        finally:
            self.catalog.execute("PRAGMA busy_timeout = 2000")
        return True
