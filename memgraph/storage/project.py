"""A project folder: the one read path and the one commit path."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memgraph.errors import StoreError
from memgraph.limits import Limits
from memgraph.storage import durable, users
from memgraph.storage.commit import Commit
from memgraph.storage.erasure import is_tombstone
from memgraph.storage.file_log import FileLog
from memgraph.storage.index.cache import CacheFolder
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.index import WRITTEN_HERE, Index, is_busy, is_damage, is_unwritable
from memgraph.storage.index.indexer import MustRebuild, Progress
from memgraph.storage.index.triples import TRIPLES
from memgraph.storage.index.versions import OutOfStep
from memgraph.storage.log import CommitLog, LockLost, NewFile, relative_path
from memgraph.storage.turn import MustEndTurn, Turn

_READ_PATIENCE_SECONDS = 1.0
_ATTEMPTS = 4
_BUILDER = "builder"
# Files and bytes. A larger project is indexed by a process of its own where a client is waiting.
QUICK_TO_INDEX = 300, 1_500_000

T = TypeVar("T")


class _ThreadState(threading.local):
    projects_in_use = 0


_this_thread = _ThreadState()


class Problem(NamedTuple):
    path: str  # for people to read
    state: str
    reason: str
    file: str  # its path in the log


class Project:
    """Safe to share between threads. With `reserved`, the index also holds the reserved graphs.

    The indexes are kept under `path`, and so are the commits unless another `log` is given.
    With `keeps_turn`, commits that follow each other closely share a `Turn`.
    """

    def __init__(
        self,
        path: Path,
        limits: Limits,
        *,
        reserved: bool = False,
        progress: Progress | None = None,
        log: CommitLog | None = None,
        keeps_turn: bool = False,
    ) -> None:
        self.path, self.name, self.limits, self.reserved = path, path.name, limits, reserved
        self.log = log or FileLog(path, limits)
        self.cache = CacheFolder(path, reserved=reserved)
        self.problems: list[Problem] = []
        self.behind = False
        # What higher layers keep for this project, by name. Each has a `close` method, and is closed with it.
        self.attached: dict[str, Any] = {}
        self._progress = progress
        self._index: Index | None = None
        self._memory_only = False
        self._is_a_users = users.belongs_to_user(path)
        self._mutex = threading.RLock()
        self._user: int | None = None
        self._keeps_turn = keeps_turn and not self.log.address  # a database's lock belongs to one thread
        self._turn: Turn | None = None

    @property
    def exists(self) -> bool:
        return self.log.exists

    @property
    def indexed(self) -> bool:
        """False if the next call would have to build the index first."""
        return not self.exists or self.cache.current() is not None or self._needs_no_index_files(writing=False)

    @property
    def is_ready(self) -> bool:
        """Whether a read would start at once: the index is open and no other thread is using it."""
        return self._user is None and self._index is not None

    def build_ahead(self) -> None:
        """If a large folder has no index, have another process start on it now."""
        with suppress(OSError):
            if self.log.address or self.indexed or not os.access(self.path, os.W_OK):
                return
            if self.log.holds_more_than(*QUICK_TO_INDEX):
                from memgraph.storage.builder import Builder

                self.attached[_BUILDER] = Builder(self.path, self.limits, reserved=self.reserved)

    def close(self) -> None:
        with self._mutex:
            self._detach()
            while self.attached:
                self.attached.popitem()[1].close()

    def read(self, work: Callable[[Index], T]) -> T:
        """Run `work` on a current snapshot. It is run again if the index turns out to need mending."""

        if self._user == threading.get_ident() and self._index:
            return work(self._index)  # inside another read or write, which keeps its snapshot

        # A thread that holds another project must not wait for this one, whose user may be waiting for that.
        if not self._mutex.acquire(timeout=0.05 if _this_thread.projects_in_use else -1):
            with closing(Project(self.path, self.limits, reserved=self.reserved, log=self.log)) as spare:
                return spare.read(work)

        def attempt() -> T:
            with self._in_use(), self._mending(writing=False):
                self._end_turn()
                index = self._attach(writing=False)
                try:
                    self.behind = not index.begin_reading(_READ_PATIENCE_SECONDS)
                    self._note_problems(index.catalog)
                    return work(index)
                finally:
                    index.catalog.rollback()

        try:
            return self._retrying(attempt)
        finally:
            self._mutex.release()

    def write(self, work: Callable[[Index], T], *, dry_run: bool = False, shares_turn: bool = False) -> T:
        """Run `work` under the write lock. Whatever it stages in the catalog is undone unless it calls `append`."""
        assert self._user != threading.get_ident(), "a write cannot start inside a read or another write"
        shares_turn = shares_turn and self._keeps_turn and not dry_run

        def attempt() -> T:
            with self._mending(writing=True):
                with self._in_use(), suppress(MustEndTurn):
                    if shares_turn and self._turn and self._can_go_on(self._turn):
                        return self._turn.run(work)
                    self._end_turn()
                return self._write_under_lock(work, rehearsal=dry_run and not self.exists, keep_turn=shares_turn)

        return self._retrying(attempt)

    def _write_under_lock(self, work: Callable[[Index], T], *, rehearsal: bool, keep_turn: bool) -> T:
        """A `rehearsal` must not create the store."""
        with ExitStack() as held:
            if not rehearsal:
                self.cache.prepare()
                if self._is_a_users and not self.log.address:
                    users.keep_out_of_git(self.path)
                with self._mutex:
                    self._attach(writing=True)  # a rebuild is slow, so it stays outside the lock
                held.enter_context(self.log.write_lock())
            with self._in_use():
                self._end_turn()
                index = self._attach(writing=not rehearsal)
                index.has_appended = False
                try:
                    index.begin_writing(self.limits.max_lock_seconds)
                    self._note_problems(index.catalog)
                    return work(index)
                finally:
                    if not index.has_appended:
                        index.catalog.rollback()
                    elif keep_turn:
                        self._turn = Turn(index, held.pop_all(), self._mutex)
                    else:
                        index.commit_appended()

    def _can_go_on(self, turn: Turn) -> bool:
        """Not once git has changed the files, or the index was deleted."""
        index = turn.index
        if turn.is_over or not index.folder or not self._is_current(index.folder):
            return False
        return not any(index.scanner.changes(index.catalog, "times"))

    def _end_turn(self) -> None:
        if turn := self._turn:
            self._turn = None
            turn.end()

    def require_own_turn(self) -> None:
        """Call inside a read or a write, before slow work: other processes see a turn's writes only once it ends."""
        if self._turn and not self._turn.is_over:
            raise MustEndTurn

    def append(self, index: Index, commit: Commit) -> None:
        """Write the commit, from inside `write`. When this returns, it is durable."""
        file = self.log.add(NewFile(commit.file_name, commit.serialise(), is_tombstone(commit)), index.catalog)
        # From here on nothing may fail the call: an index that missed the file picks it up at the next.
        with suppress(sqlite3.Error, OSError, OutOfStep, MustRebuild, StoreError):
            indexer = index.indexer()
            indexer.add_file(file, commit)
            indexer.finish(self._progress)
            index.scanner.record_own_file(index.catalog, file)
            index.catalog.set_meta(WRITTEN_HERE, commit.id)
            index.has_appended = True

    def append_group(self, members: Iterable[Commit]) -> None:
        """Write commits that carry a sys:group. They need no lock: nothing sees them until a commit seals them."""
        self.cache.prepare()
        try:
            self.log.add_unsealed(NewFile(commit.file_name, commit.serialise()) for commit in members)
        except OSError as error:
            raise durable.cannot_write(self.path, error) from error

    def verify_files(self) -> None:
        """Read every file again, which finds edits made in place."""
        self.read(lambda index: setattr(index, "next_depth", "all"))
        self.read(lambda index: None)

    def discard_index(self) -> None:
        with self._mutex:
            if name := self._index.folder.name if self._index and self._index.folder else self.cache.current():
                self.cache.discard(name)
            self._detach()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._mutex:
            self._user = threading.get_ident()
            _this_thread.projects_in_use += 1
            try:
                yield
            finally:
                self._user = None
                _this_thread.projects_in_use -= 1

    def _attach(self, *, writing: bool) -> Index:
        on_disk = writing or (not self._memory_only and self.exists)
        on_disk = on_disk and not self._needs_no_index_files(writing=writing)
        index, arguments = self._index, (self.log, self.reserved, self._progress)
        if index and (self._is_current(index.folder) if index.folder else not on_disk):
            return index
        self._detach()
        if builder := self.attached.pop(_BUILDER, None):
            builder.wait(self._progress)
        durable.refuse_links(self.path, self.path / "commits")
        if on_disk:
            self._index = Index.open(self.cache, *arguments) or Index.build(self.cache, *arguments)
            self._memory_only = False
        else:
            self._index = Index.in_memory(*arguments)
        return self._index

    def _needs_no_index_files(self, *, writing: bool) -> bool:
        """An application may have thousands of small users. Whether one has outgrown that is asked at each write."""
        if not self._is_a_users:
            return False
        if self.log.address:
            return True  # so that no machine's disk has anything left when another erases the user
        if self._index and not writing:
            return not self._index.folder
        return users.is_small(self.path / "commits")

    def _is_current(self, folder: Path) -> bool:
        return folder.name == self.cache.current()

    def _detach(self) -> None:
        self._end_turn()
        if self._index:
            self._index.close()
            if (folder := self._index.folder) and self.cache.current() not in (None, folder.name):
                durable.remove_folder(folder)  # Windows kept its replacer from doing so while it was open here
            self._index = None

    def _note_problems(self, catalog: Catalog) -> None:
        rows = catalog.rows(
            "SELECT folder, name, state, detail FROM files WHERE state != 'held' AND state IN ('damaged', "
            "'edited', 'newer')"
        )
        files = sorted((relative_path(folder, name), state, reason) for folder, name, state, reason in rows)
        self.problems = [Problem(self.log.place(file), state, reason, file) for file, state, reason in files]
        for problem in self.problems:
            if problem.state == "newer":
                raise StoreError(
                    f"{problem.path} was written by a newer memgraph: {problem.reason}. "
                    "Upgrade memgraph-memory; the store is untouched.",
                    code="newer_format",
                )

    @contextmanager
    def _mending(self, *, writing: bool) -> Iterator[None]:
        """Mends what made the block fail and raises OutOfStep, or explains why it cannot."""
        try:
            yield
        except OutOfStep as error:
            if self._index and error.args != (TRIPLES,):
                self._index.next_depth = "all"
            raise
        except (MustRebuild, sqlite3.Error, OSError) as error:
            if isinstance(error, MustRebuild) or is_damage(error):
                self.discard_index()
                self.cache.purge_other_kinds()
            elif is_unwritable(error) and writing:
                if not isinstance(error, FileNotFoundError):  # .cache/ was deleted meanwhile: try again
                    raise durable.cannot_write(self.path, error) from error
            elif (is_unwritable(error) or is_busy(error)) and not writing and not self._memory_only:
                self._memory_only = True
                self._detach()
            elif not is_busy(error):
                raise
            raise OutOfStep(str(error)) from error

    def _retrying(self, attempt: Callable[[], T]) -> T:
        for _ in range(_ATTEMPTS):
            try:
                return attempt()
            except (OutOfStep, LockLost) as error:
                cause = error
        if isinstance(cause, LockLost):
            raise cause
        if isinstance(cause.__cause__, FileNotFoundError):  # on Windows: no such drive, or too long a path
            raise durable.cannot_write(self.path, cause.__cause__) from cause
        raise StoreError(
            f"The index of {self.path} cannot be brought in step with its files ({cause}). If git is changing "
            "them, try again when it is done; otherwise delete the .cache folder there, which loses nothing.",
            code="index",
        ) from cause
