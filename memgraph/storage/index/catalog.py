"""The SQLite catalog: which commits are held, each graph's current content, and lookup tables."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from memgraph.storage.erasure import Erasures
from memgraph.storage.index.inserting import Insertion, Rows, insert_rows
from memgraph.storage.intervals import milliseconds
from memgraph.storage.lineage import Tip
from memgraph.storage.resource import Resource
from memgraph.storage.terms import PREFIXES, ref

SCHEMA = """
CREATE TABLE meta(key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE folders(path TEXT PRIMARY KEY, mtime INT, listing INT, settled INT) WITHOUT ROWID;
CREATE TABLE files(folder TEXT, name TEXT, size INT, mtime INT, state TEXT, detail TEXT, commit_id TEXT,
    PRIMARY KEY(folder, name)) WITHOUT ROWID;
CREATE INDEX files_set_aside ON files(state, detail) WHERE state != 'held';

CREATE TABLE commits(id TEXT PRIMARY KEY, time TEXT, agent TEXT, path TEXT, checksum TEXT, wrote TEXT,
    member_of TEXT, seals TEXT) WITHOUT ROWID;
CREATE INDEX commits_by_time ON commits(time, id);
CREATE INDEX commits_by_seal ON commits(seals) WHERE seals IS NOT NULL;
CREATE INDEX commits_by_group ON commits(member_of) WHERE member_of IS NOT NULL;
CREATE TABLE parents(child TEXT, parent TEXT, PRIMARY KEY(child, parent)) WITHOUT ROWID;
CREATE INDEX parents_by_parent ON parents(parent);
CREATE TABLE tips(id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE versions(graph TEXT, commit_id TEXT, counter INT, replaces TEXT, missed TEXT, erased INT,
    PRIMARY KEY(graph, commit_id)) WITHOUT ROWID;

-- A removed graph keeps its row, without a body, so that followers learn of the removal.
CREATE TABLE graphs(sequence INTEGER PRIMARY KEY, id TEXT UNIQUE, type TEXT, heads TEXT, counter INT,
    gaps TEXT, conflicted INT, body TEXT);
CREATE INDEX graphs_by_type ON graphs(type, sequence);
CREATE INDEX graphs_in_conflict ON graphs(id) WHERE conflicted;

CREATE TABLE nodes(number INTEGER PRIMARY KEY, id TEXT UNIQUE, name TEXT, model TEXT, trigger TEXT,
    agent TEXT, created TEXT, reasoning INT, forgotten INT, retired INT);
CREATE INDEX nodes_by_model ON nodes(model, forgotten, created);
CREATE INDEX nodes_by_trigger ON nodes(trigger, created) WHERE trigger != '';
CREATE INDEX nodes_by_time ON nodes(created);
CREATE INDEX nodes_reasoning ON nodes(forgotten) WHERE reasoning;
CREATE TABLE names(folded TEXT, node TEXT, kind INT, PRIMARY KEY(folded, node)) WITHOUT ROWID;
CREATE TABLE name_words(word TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE sketches(key INT, node INT, PRIMARY KEY(key, node)) WITHOUT ROWID;
CREATE TABLE attributes(name TEXT, value TEXT, graph TEXT, PRIMARY KEY(name, value, graph)) WITHOUT ROWID;
-- Holds the terms of text.terms, so a query must use those too.
CREATE VIRTUAL TABLE search USING fts5(name, body, tokenize = "ascii tokenchars '_'");

-- Read through LINK_VIEWS. `starts` and `ends` are the link's present_interval.
-- closure: NULL, outranked (lost a merge to a rival single-valued link) or removed.
CREATE TABLE link_rows(id TEXT PRIMARY KEY, source TEXT, relation TEXT, target TEXT, single_valued INT,
    closure TEXT, starts INT, ends INT) WITHOUT ROWID;
CREATE INDEX links_by_source ON link_rows(source, relation, target, closure, starts, ends);
CREATE INDEX links_by_target ON link_rows(target, relation, source, closure, starts, ends);
CREATE INDEX links_invalidating ON link_rows(target) WHERE relation = 'invalidates';
CREATE INDEX links_challenging ON link_rows(target) WHERE relation IN ('supersedes', 'invalidates');
CREATE INDEX links_scheduled ON link_rows(starts, ends) WHERE starts IS NOT NULL OR ends > 0;
"""

# The links as of `Catalog.set_moment`. state: open (it holds), scheduled, closed, outranked or removed.
LINK_VIEWS = """
CREATE TEMP VIEW links AS SELECT id, source, relation, target, single_valued,
    CASE WHEN closure IS NOT NULL THEN closure WHEN ends <= now() THEN 'closed'
        WHEN starts > now() THEN 'scheduled' ELSE 'open' END AS state
    FROM link_rows;
CREATE TEMP VIEW holding_links AS SELECT * FROM links WHERE state = 'open';
"""

# Canonical N-Quads never holds a raw control character, so these can stand for common prefixes.
_SHORTHAND = [(f"<{PREFIXES[name]}", chr(code)) for code, name in enumerate(("mem", "sys", "xsd", "rdf"), 2)]
_OWN_IRI = "\x01"
_BUILDING_CACHE_KIB = 120_000  # ids are random, so a build keeps returning to every page of every table


def join_ids(ids: Iterable[str] | None) -> str | None:
    return None if ids is None else " ".join(ids)


def split_ids(text: str | None) -> tuple[str, ...] | None:
    return None if text is None else tuple(text.split())


def pack(graph: str, triples: Sequence[str]) -> str:
    body = "\n".join(triples).replace(ref(graph), _OWN_IRI)
    for prefix, code in _SHORTHAND:
        body = body.replace(prefix, code)
    return body


def _expand(graph: str, body: str) -> str:
    for prefix, code in _SHORTHAND:
        body = body.replace(code, prefix)
    return body.replace(_OWN_IRI, ref(graph))


def unpack(graph: str, body: str) -> Resource:
    return Resource.from_triples(graph, _expand(graph, body).split("\n"))


def as_nquads(graph: str, body: str) -> str:
    return (_expand(graph, body) + "\n").replace("\n", f" {ref(graph)} .\n")


class Catalog:
    """A connection. The caller keeps threads apart and opens the transactions."""

    def __init__(self, path: Path | None) -> None:
        # SQLite takes no host name in a URI, so a Windows network path goes after an empty one.
        location = re.sub("^file://(?!/)", "file:////", path.absolute().as_uri()) + "?mode=rw" if path else ":memory:"
        self._db = sqlite3.connect(
            location, uri=True, timeout=0.25, isolation_level=None, check_same_thread=False, cached_statements=512
        )
        self._insertion: Insertion | None = None
        self._clock = clock = [0]
        try:
            self.execute("PRAGMA trusted_schema = OFF")
            self.execute("PRAGMA synchronous = NORMAL")
            self.execute("PRAGMA cache_size = -24000")  # KiB: holds the inner pages of a large catalog
            self._db.create_function("now", 0, lambda: clock[0], deterministic=True)
            self._db.executescript(LINK_VIEWS)
        except sqlite3.Error:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path | None) -> "Catalog":
        """Without a journal: a catalog on disk is shared only after `share`."""
        if path:
            path.touch()
        catalog = cls(path)
        if path:
            catalog._db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            catalog.execute(f"PRAGMA cache_size = -{_BUILDING_CACHE_KIB}")
        catalog._db.executescript(SCHEMA)
        return catalog

    def set_moment(self, moment: datetime) -> None:
        """What `now()` is to the statements that follow."""
        self._clock[0] = milliseconds(moment)

    def share(self) -> None:
        self._settled().executescript("PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL")

    def close(self) -> None:
        self._abandon_insertion()
        self._db.close()

    def rollback(self) -> None:
        self._abandon_insertion()
        self._db.rollback()

    def execute(self, sql: str, arguments: Sequence[Any] = ()) -> sqlite3.Cursor:
        return (self._settled() if self._insertion else self._db).execute(sql, arguments)

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]]) -> sqlite3.Cursor:
        return self._settled().executemany(sql, rows)

    def insert(self, rows: Rows, *, meanwhile: bool = False) -> None:
        """With `meanwhile` another thread does it, and the next use of the catalog waits for that thread."""
        if meanwhile:
            self._insertion = Insertion(self._settled(), rows)
        else:
            insert_rows(self._settled(), rows)

    def _settled(self) -> sqlite3.Connection:
        if insertion := self._insertion:
            insertion.join()
            self._insertion = None
            if insertion.error:
                raise insertion.error
        return self._db

    def _abandon_insertion(self) -> None:
        with suppress(sqlite3.Error):
            self._settled()

    def scalar(self, sql: str, *arguments: Any) -> Any:
        row = self.execute(sql, arguments).fetchone()
        return row[0] if row else None

    def column(self, sql: str, *arguments: Any) -> list[Any]:
        return [row[0] for row in self.execute(sql, arguments)]

    def rows(self, sql: str, *arguments: Any) -> list[Any]:
        return self.execute(sql, arguments).fetchall()

    def meta(self, key: str) -> Any:
        return self.scalar("SELECT value FROM meta WHERE key = ?", key)

    def set_meta(self, key: str, value: Any) -> None:
        self.execute("REPLACE INTO meta VALUES(?, ?)", (key, value))

    @property
    def revision(self) -> tuple[int, int]:
        """Differs after any write, by this connection or another."""
        return self.scalar("PRAGMA data_version"), self._db.total_changes

    @property
    def sequence(self) -> int:
        """Rises with every change to any graph. Indexes that follow the catalog remember it."""
        return int(self.scalar("SELECT max(sequence) FROM graphs") or 0)

    def get(self, graph: str) -> Resource | None:
        body = self.scalar("SELECT body FROM graphs WHERE id = ?", graph)
        return unpack(graph, body) if body else None

    def heads(self, graph: str) -> tuple[tuple[str, ...], int]:
        """The commits whose versions of the graph nothing replaces, and their highest counter."""
        row = self.execute("SELECT heads, counter FROM graphs WHERE id = ?", (graph,)).fetchone()
        return (tuple(row[0].split()), row[1]) if row else ((), 0)

    def tip(self, graph: str) -> Tip:
        row = self.execute("SELECT heads, counter, gaps FROM graphs WHERE id = ?", (graph,)).fetchone()
        return Tip(tuple(row[0].split()), row[1], split_ids(row[2])) if row else Tip()

    def erasures(self) -> Erasures:
        return Erasures.from_json(self.meta("erasures"))

    def set_erasures(self, erasures: Erasures) -> None:
        self.set_meta("erasures", erasures.as_json())

    def changed_since(self, sequence: int) -> sqlite3.Cursor:
        """Id and packed body of each graph that changed; the body is None for a removed one."""
        return self.execute("SELECT id, body FROM graphs WHERE sequence > ?", (sequence,))
