"""One model's vectors for one index: a file beside the catalog, and a matrix in memory that follows it."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memgraph.errors import StoreError
from memgraph.search.embeddings.model import Model, Vector, unit
from memgraph.storage.durable import refuse_links
from memgraph.storage.index.catalog import Catalog, unpack
from memgraph.storage.index.index import is_busy, is_damage
from memgraph.storage.index.projection import is_node, main_text, searchable_texts
from memgraph.storage.resource import Resource

# A node that has gone keeps its row, without a vector, so that other processes learn of it.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors(stamp INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, digest INT, vector BLOB);
CREATE TABLE IF NOT EXISTS followed(only INTEGER PRIMARY KEY, sequence INT);
"""
_CHANGED = "FROM graphs WHERE sequence > ? AND type NOT IN ('CrossLink', 'Commit')"
_SELECT_LISTED = "SELECT id, digest, vector FROM vectors WHERE id IN (SELECT value FROM json_each(?))"
_SHORT_TEXT = 80


class Changes(NamedTuple):
    """Graphs that changed after one catalog sequence number, up to another. No text means no vector."""

    after: int
    until: int
    texts: dict[str, str | None]


def text_of(node: Resource) -> str:
    """What is embedded: the name and the main text, and other properties if those say little."""
    name, text = node.text("name"), main_text(node)
    parts = [text] if text.startswith(name.rstrip("…")) else [name, text]
    if len(text) < _SHORT_TEXT:
        parts += [*node.texts("aliases"), *(t for t in searchable_texts(node) if t not in (text, node.text("trigger")))]
    return ". ".join(filter(None, parts))


def changes_after(catalog: Catalog, sequence: int, most: int) -> Changes:
    rows = catalog.rows(f"SELECT sequence, id, body {_CHANGED} ORDER BY sequence LIMIT ?", sequence, most)
    resources = {graph: unpack(graph, body) if body else None for _, graph, body in rows}
    texts = {
        graph: text_of(node) if node and is_node(node) and not node.flag("invalidated") else None
        for graph, node in resources.items()
    }
    return Changes(sequence, rows[-1][0] if len(rows) == most else catalog.sequence, texts)


def count_waiting(catalog: Catalog, sequence: int, most: int = -1) -> int:
    """Nodes that changed after the sequence number, counted up to `most`."""
    alive = "EXISTS(SELECT 1 FROM nodes WHERE nodes.id = graphs.id AND NOT forgotten)"
    return int(catalog.scalar(f"SELECT count(*) FROM (SELECT 1 {_CHANGED} AND {alive} LIMIT ?)", sequence, most))


class Vectors:
    """Safe to share between threads, and the file between processes. Without a folder, they stay in memory."""

    def __init__(self, model: Model, folder: Path | None, indexes: Iterable[Path] = ()) -> None:
        """`indexes` are the project's folders of any layout, such as an earlier release's. Their vectors are reused."""
        self.model, self.folder = model, folder
        self.path = folder / f"vectors-{model.tag}.db" if folder else None
        self._other_files = [other / f"vectors-{model.tag}.db" for other in indexes if other != folder]
        self._mutex = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        # The catalog sequence number up to which every node has its vector.
        self.followed = 0
        self._stamp = 0
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._digests: dict[str, int] = {}
        self._matrix: Vector = np.zeros((0, self.model.dimensions), np.float32)

    def __len__(self) -> int:
        return len(self._digests)

    def refresh(self) -> None:
        """Take in what any process has added to the file."""
        if self.path and self.path.exists():
            self._use_file(self._load)

    def follow(self, changes: Changes, stop: Callable[[], bool] = bool) -> int:
        """Embed the changes and keep them, unless `stop` or another process comes first. Returns how many."""
        made: list[tuple[str, int | None, bytes | None]] = []
        known = self._made_before(list(changes.texts))
        for graph, text in changes.texts.items():
            if stop():
                return 0
            digest = zlib.crc32(text.encode()) if text else None
            if digest != self._digests.get(graph):
                vector = known.get((graph, digest)) or (_pack(self.model.embed(text)) if text else None)
                made.append((graph, digest, vector))

        def save(file: sqlite3.Connection) -> None:
            file.execute("BEGIN IMMEDIATE")
            if _followed(file) == changes.after:
                file.executemany("REPLACE INTO vectors(id, digest, vector) VALUES(?, ?, ?)", made)
                file.execute("REPLACE INTO followed VALUES(1, ?)", (changes.until,))
            file.execute("COMMIT")
            self._load(file)

        if not self._use_file(save):
            with self._mutex:
                if self.followed == changes.after:
                    self._take(made)
                    self.followed = changes.until
        return sum(vector is not None for _, _, vector in made)

    def _made_before(self, node_ids: list[str]) -> dict[tuple[str, int | None], bytes]:
        """By id and digest, so that nothing is taken over of a text that has changed or gone."""
        known: dict[tuple[str, int | None], bytes] = {}
        sql = f"{_SELECT_LISTED} AND length(vector) = {self.model.dimensions}"
        for path in self._other_files:
            with suppress(sqlite3.Error, StoreError):  # whatever cannot be read is made again
                refuse_links(path)
                with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as file:
                    rows = file.execute(sql, (json.dumps(node_ids),))
                    known |= {(node, digest): vector for node, digest, vector in rows}
        return known

    def get(self, node_ids: Iterable[str]) -> dict[str, Vector]:
        """Of those that have one."""
        with self._mutex:
            known = [node for node in node_ids if node in self._digests]
            return dict(zip(known, self._matrix[[self._rows[node] for node in known]], strict=True))

    def nearest(self, query: Vector, most: int, among: Iterable[str] | None = None) -> dict[str, float]:
        """Cosines of the nearest nodes, in no order."""
        with self._mutex:
            ids, rows, matrix = self._ids, self._rows, self._matrix[: len(self._ids)]
            chosen = np.arange(len(ids)) if among is None else np.array([rows[i] for i in among if i in rows], int)
        cosines = _dots(matrix[chosen], query) if len(chosen) < len(matrix) // 8 else _dots(matrix, query)[chosen]
        best = np.argpartition(cosines, -most)[-most:] if len(cosines) > most else range(len(cosines))
        return {ids[chosen[place]]: float(cosines[place]) for place in best if cosines[place]}

    def _use_file(self, work: Callable[[sqlite3.Connection], None]) -> bool:
        """False if the file is of no use. It is opened each time: Windows cannot purge a folder with an open file."""
        if not (path := self.path):
            return False
        try:
            refuse_links(path, path.with_name(f"{path.name}-journal"))
            with closing(sqlite3.connect(path, timeout=5, isolation_level=None)) as file:
                file.executescript(f"PRAGMA trusted_schema = OFF; PRAGMA synchronous = NORMAL; {_SCHEMA}")
                work(file)
        except (sqlite3.Error, ValueError, StoreError) as error:
            if isinstance(error, ValueError) or is_damage(error):
                with self._mutex, suppress(OSError):
                    self._forget()
                    path.unlink()
                    return True
            elif is_busy(error):
                return True
            self.path = None  # as on a full disk: this process carries on in memory
        return self.path is not None

    def _load(self, file: sqlite3.Connection) -> None:
        with self._mutex:
            file.execute("BEGIN")
            if (followed := _followed(file)) < self.followed:  # the file was replaced
                self._forget()
            found = file.execute("SELECT * FROM vectors WHERE stamp > ? ORDER BY stamp", (self._stamp,))
            while rows := found.fetchmany(5_000):
                self._take([row[1:] for row in rows])
                self._stamp = rows[-1][0]
            self.followed = followed

    def _take(self, entries: list[tuple[str, int | None, bytes | None]]) -> None:
        size = self.model.dimensions
        packed = b"".join(vector or bytes(size) for _, _, vector in entries)
        vectors = unit(np.frombuffer(packed, np.int8).reshape(len(entries), size))
        for graph, digest, _ in entries:
            if graph not in self._rows:
                self._rows[graph] = len(self._ids)
                self._ids.append(graph)
            if digest is None:
                self._digests.pop(graph, None)
            else:
                self._digests[graph] = digest
        if len(self._ids) > len(self._matrix):
            grown = np.zeros((len(self._ids) * 3 // 2, size), np.float32)
            grown[: len(self._matrix)] = self._matrix
            self._matrix = grown
        self._matrix[[self._rows[graph] for graph, _, _ in entries]] = vectors


class VectorsOnDisk(Vectors):
    """For a process that asks once, of a project too large to load. Reads what is asked for, and finds no nearest."""

    def __len__(self) -> int:
        return self._stamp

    def _load(self, file: sqlite3.Connection) -> None:
        self.followed = _followed(file)
        self._stamp = file.execute("SELECT coalesce(max(stamp), 0) FROM vectors").fetchone()[0]

    def get(self, node_ids: Iterable[str]) -> dict[str, Vector]:
        wanted = list(node_ids)
        if unread := [node for node in wanted if node not in self._rows]:
            self._use_file(lambda file: self._take(file.execute(_SELECT_LISTED, (json.dumps(unread),)).fetchall()))
        return super().get(wanted)

    def nearest(self, query: Vector, most: int, among: Iterable[str] | None = None) -> dict[str, float]:
        return {}


def _dots(matrix: Vector, query: Vector) -> Vector:
    """Row by row: one large product is no quicker, and leaves BLAS threads spinning on every core."""
    return (matrix[:, None, :] @ query[:, None]).ravel()


def _followed(file: sqlite3.Connection) -> int:
    return int(file.execute("SELECT coalesce(max(sequence), 0) FROM followed").fetchone()[0])


def _pack(vector: Vector) -> bytes:
    """A byte for each dimension, which moves a cosine by less than 0.01."""
    return bytes(np.round(vector * (127 / max(float(np.abs(vector).max()), 1e-9))).astype(np.int8).tobytes())
