"""Finds out which rows changed since a catalog last looked, in one query."""

from collections.abc import Callable
from typing import NamedTuple

from memgraph.storage.index.catalog import Catalog
from memgraph.storage.log import Changes, Depth, FileStat

_POSITION = "log position"
_OWN_FILE = "own file since"
_START = "0 0"
_HELD = "SELECT folder, name, size, mtime FROM files"


class Row(NamedTuple):
    revision: int
    written: int
    path: str
    size: int | None  # None once it is removed

    @property
    def position(self) -> str:
        return f"{self.revision} {self.written}"

    @property
    def file(self) -> tuple[str, str]:
        folder, _, name = self.path.rpartition("/")
        return folder, name


class RevisionScanner:
    """Its position is that of the last row which the catalog has taken in."""

    def __init__(self, rows_since: Callable[[int], list[Row]]) -> None:
        self._rows_since = rows_since

    def changes(self, catalog: Catalog, depth: Depth = "folders") -> Changes:
        recorded = catalog.meta(_POSITION) or _START
        rows = [] if depth == "all" or recorded == _START else self._rows_since(int(recorded.split()[0]))
        own_file = catalog.meta(_OWN_FILE)
        has_own_file = not own_file or any(row.path == own_file for row in rows)
        if rows and rows[0].position == recorded and has_own_file:
            position = rows[-1].position
            rows = rows[1:]
            held = [file for row in rows for file in catalog.rows(f"{_HELD} WHERE folder = ? AND name = ?", *row.file)]
        else:
            # A database that was restored from a backup gives the same revisions to other files, so compare them all.
            rows = self._rows_since(0)
            position = rows[-1].position if rows else _START
            held = catalog.rows(_HELD)

        unmatched = {(folder, name): (size, mtime) for folder, name, size, mtime in held}
        arrived = []
        for row in rows:
            if row.size is not None and (unmatched.pop(row.file, None) != (row.size, row.written) or depth == "all"):
                arrived.append(FileStat(*row.file, row.size, row.written))
        return Changes(arrived, list(unmatched), None if position == recorded else position)

    def record(self, catalog: Catalog, position: str | None) -> None:
        catalog.set_meta(_OWN_FILE, None)
        if position:
            catalog.set_meta(_POSITION, position)

    def record_own_file(self, catalog: Catalog, file: FileStat) -> None:
        """The position stays, as other rows may lie between. The next scan must list this one too."""
        catalog.set_meta(_OWN_FILE, file.path)
