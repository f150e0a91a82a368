"""Publishes generations beside a writer, so that no write waits for one."""

import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

from memgraph.errors import StoreError
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.generations import Generations

_IDLE_SECONDS = 0.5


class Publisher:
    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._hurry = threading.Event()
        self._requests = 0

    def request(self, index: Path, *, urgent: bool) -> None:
        """Publish once writes pause, or at once if `urgent`."""
        self._requests += 1
        if urgent:
            self._hurry.set()
        if not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._publish, args=(index,), name="memgraph-publish")
            self._thread.start()

    def finish(self) -> None:
        self._hurry.set()
        if self._thread:
            self._thread.join()

    def _publish(self, index: Path) -> None:
        seen = -1
        while seen != self._requests:
            seen = self._requests
            if self._hurry.wait(_IDLE_SECONDS):
                break
        # A generation only saves time. If this one fails, readers carry on from the last.
        with (
            suppress(OSError, RuntimeError, sqlite3.Error, StoreError),
            closing(Catalog(index / "catalog.db")) as catalog,
        ):
            catalog.execute("BEGIN")
            Generations(index).publish(catalog)
        self._hurry.clear()
