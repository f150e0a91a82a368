"""The tables of an Understanding Graph store.db, read from a copy."""

import json
import re
import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memgraph.features.transfer.importing import queries
from memgraph.features.transfer.importing.files import as_text, read_head, unreadable
from memgraph.features.transfer.importing.plan import Plan
from memgraph.text.wording import count

Row = dict[str, Any]

_READ = ("nodes", "edges", "commits", "text_sources")
_READ_FOR_SOLVERS = ("solvers", "tasks", "solver_feedback", "enforcement_log", "resource_locks")
_JSON_COLUMNS = ("revisions", "references", "metadata", "source_elements", "node_ids", "edge_ids", "pure_json")
_INDEX_TABLE = re.compile(r"^sqlite_|_fts(_|$)")
_NOT_READ = {
    "event_log": "event",
    "conversations": "conversation record",
    "chat_history": "chat message",
    "tool_calls": "logged tool call",
    "documents": "upload record",
}


def read_tables(path: Path, plan: Plan) -> dict[str, list[Row]]:
    """SQLite writes beside a database even to read it, and a running server's last writes are in the -wal file."""
    _refuse_short_file(path)
    with tempfile.TemporaryDirectory(prefix="memgraph-import-") as folder:
        try:
            for suffix in ("", "-wal", "-journal"):
                if (part := path.with_name(path.name + suffix)).is_file():
                    shutil.copyfile(part, Path(folder, f"store.db{suffix}"))
            with closing(sqlite3.connect(Path(folder, "store.db"))) as database:
                return _tables(path, database, plan)
        except (sqlite3.Error, OSError, UnicodeError) as error:
            raise unreadable(
                path,
                f"the database is cut short, damaged or unreadable ({error})",
                "If its server is running, stop it and try again; otherwise import a whole copy",
            ) from error


def _refuse_short_file(path: Path) -> None:
    """SQLite reads a missing part of the last page as zeros, without complaint."""
    header = read_head(path, 100)
    page = int.from_bytes(header[16:18])
    if len(header) < 100 or (page and path.stat().st_size % (65_536 if page == 1 else page)):
        raise unreadable(path, "the database is cut short, or is not SQLite")


def _tables(path: Path, database: sqlite3.Connection, plan: Plan) -> dict[str, list[Row]]:
    database.text_factory = _text
    queries.distrust_schema(database)
    names = queries.table_names(database)
    if not {"nodes", "edges"} <= names:
        raise unreadable(path, "it has no nodes and edges tables", "Check that it is Understanding Graph's store.db")
    tables: dict[str, list[Row]] = {}
    for name in (*_READ, *_READ_FOR_SOLVERS):
        tables[name] = []
        if name in names:
            for row in queries.rows_of(database, name):
                row.pop("embedding", None)
                tables[name].append({column: _value(column, value) for column, value in row.items()})
            _give_ids(name, tables[name], plan)
    _report_unread(database, names - tables.keys(), plan)
    return tables


def _give_ids(table: str, rows: list[Row], plan: Plan) -> None:
    """A table that was copied or merged by hand can lose its primary key."""
    seen: Counter[str] = Counter()
    for row in rows:
        given = as_text(row.get("id"))
        seen[given] += 1
        if seen[given] > 1 or not given:
            row["id"] = f"{given or table}-{seen[given]}"
            plan.adjust("A row whose id is missing or repeated got its own", row["id"])


def _report_unread(database: sqlite3.Connection, names: set[str], plan: Plan) -> None:
    logs = []
    for name in sorted(name for name in names if not _INDEX_TABLE.search(name)):
        with suppress(sqlite3.OperationalError):  # a virtual table whose extension is not loaded
            amount = queries.count_rows(database, name)
            if amount and name in _NOT_READ:
                logs.append(count(amount, _NOT_READ[name]))
            elif amount:
                plan.leave_out("A table that memgraph has no place for", f"{name} ({count(amount, 'row')})")
    if logs:
        plan.remarks.append(
            f"The server's logs did not come in ({', '.join(logs)}); history comes from its commits and revisions."
        )


def _text(data: bytes) -> str:
    return data.decode("utf-8", "replace")


def _value(column: str, value: Any) -> Any:
    value = _text(value) if isinstance(value, bytes) else value
    if column in _JSON_COLUMNS and isinstance(value, str):
        try:
            return json.loads(value, parse_constant=str, parse_float=_finite)
        except (ValueError, RecursionError):
            return value
    return value


def _finite(text: str) -> float | str:
    return number if abs(number := float(text)) != float("inf") else text
