"""A server's turn at the write lock, which writes that follow each other closely share.

Each of them is durable before it is answered. Only the catalog's commit, which the log can always make good, is shared.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TypeVar

from memgraph.storage.index.index import WRITTEN_HERE, Index

T = TypeVar("T")

# How long a turn waits for another write, and how long it may keep other processes waiting.
# They are timed by perf_counter, as monotonic ticks only every 16 ms on Windows.
IDLE_SECONDS, LONGEST_SECONDS = 0.005, 0.025


class MustEndTurn(Exception):
    """This write cannot share a turn. It is run again in one of its own."""


class Turn:
    """Begins after a write that was stored, with its catalog transaction still open. Call with `mutex` held."""

    def __init__(self, index: Index, write_lock: ExitStack, mutex: "threading.RLock") -> None:
        self.index = index
        self.is_over = False
        self._write_lock, self._mutex = write_lock, mutex
        self._began = self._last_write = time.perf_counter()
        threading.Thread(target=self._end_when_idle, name="memgraph-turn", daemon=True).start()

    def run(self, work: Callable[[Index], T]) -> T:
        """A write that stores nothing ends the turn."""
        index, catalog = self.index, self.index.catalog
        index.has_appended = False
        revision, last_commit = catalog.revision, catalog.meta(WRITTEN_HERE)
        try:
            return work(index)
        finally:
            self._last_write = time.perf_counter()
            if not index.has_appended and catalog.revision != revision:
                # A savepoint would cost every write a tenth more. The next call reads the turn's files again.
                catalog.rollback()
                with suppress(sqlite3.Error):
                    catalog.set_meta(WRITTEN_HERE, last_commit)
            if not index.has_appended or self._last_write - self._began > LONGEST_SECONDS:
                self.end()

    def end(self) -> None:
        if not self.is_over:
            self.is_over = True
            with self._write_lock:
                self.index.commit_appended()

    def _end_when_idle(self) -> None:
        while not self.is_over:
            time.sleep(IDLE_SECONDS)
            with self._mutex:
                if time.perf_counter() - self._last_write >= IDLE_SECONDS:
                    with suppress(OSError):
                        self.end()
