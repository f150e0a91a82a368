"""The tables, which the first connection creates."""

from typing import Any

from psycopg import Connection

from memgraph.errors import StoreError

VERSION = 1

_TABLES = f"""
CREATE TABLE memgraph.version(version integer NOT NULL);
INSERT INTO memgraph.version VALUES({VERSION});

-- `owner` stands for an application's user, or is empty. `key` is that and the name without its case.
-- `revision` counts the changes to the project's files.
CREATE TABLE memgraph.projects(
    key text PRIMARY KEY, owner text NOT NULL, name text NOT NULL, revision bigint NOT NULL);
CREATE INDEX projects_by_owner ON memgraph.projects(owner);

-- A removed file keeps its row, without data, so that every machine learns of the removal.
CREATE TABLE memgraph.files(
    project text NOT NULL REFERENCES memgraph.projects ON DELETE CASCADE,
    path text COLLATE "C" NOT NULL,
    revision bigint NOT NULL,
    written timestamptz NOT NULL DEFAULT clock_timestamp(),
    data bytea,
    PRIMARY KEY(project, path));
CREATE INDEX files_by_revision ON memgraph.files(project, revision);
"""
_HAS_TABLES = "SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'memgraph' AND tablename = 'version'"
_HAS_SCHEMA = "SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'memgraph'"
_CREATION_LOCK = int.from_bytes(b"memgraph")


def prepare(connection: Connection[Any], shown: str) -> None:
    """Creates the tables if they are missing, and refuses those of a later memgraph."""
    if not connection.execute(_HAS_TABLES).rowcount:
        _create(connection)
    [(version,)] = connection.execute("SELECT coalesce(max(version), 0) FROM memgraph.version")
    if version > VERSION:
        raise StoreError(
            f"The tables in {shown} have version {version}, and this memgraph knows version {VERSION}. "
            "Upgrade memgraph-memory; the database is untouched.",
            code="newer_format",
        )


def _create(connection: Connection[Any]) -> None:
    connection.execute("SELECT pg_advisory_lock(%s)", [_CREATION_LOCK])
    with connection.transaction():
        # An administrator may have made the schema, for a role that has no right to.
        if not connection.execute(_HAS_SCHEMA).rowcount:
            connection.execute("CREATE SCHEMA memgraph")
        if not connection.execute(_HAS_TABLES).rowcount:
            connection.execute(_TABLES)
    connection.execute("SELECT pg_advisory_unlock_all()")
