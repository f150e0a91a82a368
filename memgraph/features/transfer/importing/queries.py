"""What an import asks of another program's SQLite database."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import Any


def distrust_schema(database: Connection) -> None:
    database.execute("PRAGMA trusted_schema = OFF")


def table_names(database: Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def rows_of(database: Connection, table: str) -> Iterator[dict[str, Any]]:
    cursor = database.execute(f"SELECT * FROM {_quoted(table)}")
    columns = [column[0] for column in cursor.description]
    return (dict(zip(columns, values, strict=True)) for values in cursor)


def count_rows(database: Connection, table: str) -> int:
    return int(database.execute(f"SELECT count(*) FROM {_quoted(table)}").fetchone()[0])


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
