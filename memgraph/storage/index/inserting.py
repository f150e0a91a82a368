"""Puts many rows into SQLite in few steps."""

import sqlite3
import threading
from itertools import chain

# By the statement that takes them, in the order to run them.
Rows = dict[str, list[tuple[object, ...]]]

_FEW_ROWS, _ROWS_PER_STEP = 30, 500


def insert_rows(database: sqlite3.Connection, rows: Rows) -> None:
    for statement, waiting in rows.items():
        _, has_values, one_row = statement.rpartition("VALUES")
        if len(waiting) <= _FEW_ROWS or not has_values:
            database.executemany(statement, waiting)
            continue
        most = min(_ROWS_PER_STEP, database.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // len(waiting[0]))
        for start in range(0, len(waiting), most):
            step = waiting[start : start + most]
            database.execute(statement + f", {one_row}" * (len(step) - 1), tuple(chain.from_iterable(step)))


class Insertion(threading.Thread):
    """Starts at once. SQLite works without Python's lock during a step, so wide steps overlap with the caller."""

    def __init__(self, database: sqlite3.Connection, rows: Rows) -> None:
        super().__init__(name="memgraph-insert")
        self._database, self._rows = database, rows
        self.error: Exception | None = None
        self.start()

    def run(self) -> None:
        try:
            insert_rows(self._database, self._rows)
        except Exception as error:
            self.error = error
