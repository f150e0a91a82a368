"""Finds out which commit files changed, without listing folders that did not."""

import os
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memgraph.storage.index.catalog import Catalog
from memgraph.storage.log import Changes, Depth, FileStat, relative_path

UNREADABLE = "it cannot be read"
_UNREADABLE_FILES = (
    "SELECT folder, name, size, mtime FROM files WHERE state != 'held' AND state = 'damaged' AND instr(detail, ?) = 1"
)


def listing_digest(names: Iterable[bytes]) -> int:
    """A sum, so that a writer can add its own file without listing the folder."""
    return sum(map(zlib.crc32, names))


def _is_settled(mtime: int) -> bool:
    """A change within the same clock tick leaves a folder's time as it was, so a fresh time proves nothing."""
    tick = 3_000_000_000 if mtime % 1_000_000 == 0 else 50_000_000
    return abs(time.time_ns() - mtime) > tick


class FolderScanner:
    """Its position is rows for the `folders` table, by folder, with None for a vanished one."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._settled: set[tuple[str, int, int]] = set()
        # If the last scan found every folder settled and unchanged: the catalog's revision then, and their times.
        self._quiet_at: tuple[int, int] | None = None
        self._quiet_paths: list[bytes] = []
        self._quiet_times: list[int] = []

    def changes(self, catalog: Catalog, depth: Depth = "folders") -> Changes:
        revision = catalog.revision
        if depth == "folders" and revision == self._quiet_at:
            with suppress(OSError):
                if [os.stat(path).st_mtime_ns for path in self._quiet_paths] == self._quiet_times:
                    return Changes([], [], {})
        self._quiet_at = None
        known = {row[0]: row[1:] for row in catalog.execute("SELECT path, mtime, listing, settled FROM folders")}
        newest = max((folder for folder in known if folder.isdigit()), default="")
        changes = Changes([], [], {})
        pending = list(known) if "" in known else ["", *known]
        for folder in pending:
            path = f"{self._root}/{folder}"
            recorded_mtime, listing, was_settled = known.get(folder, (None, 0, False))
            try:
                mtime = os.stat(path).st_mtime_ns
                if mtime == recorded_mtime and depth != "all" and (depth, folder) != ("recent", newest):
                    if depth == "times" or was_settled or (folder, mtime, listing) in self._settled:
                        continue
                    settled = _is_settled(mtime)
                    if listing_digest(os.listdir(os.fsencode(path))) == listing:
                        if settled:
                            self._settled.add((folder, mtime, listing))
                        continue
                subfolders = self._compare(catalog, folder, mtime, changes, reread=depth == "all")
                pending += [subfolder for subfolder in subfolders if subfolder not in known]
            except (FileNotFoundError, NotADirectoryError):
                if folder in known:
                    changes.position[folder] = None
                    changes.vanished.extend(catalog.rows("SELECT folder, name FROM files WHERE folder = ?", folder))
        unreadable = list(map(FileStat._make, catalog.execute(_UNREADABLE_FILES, (UNREADABLE,))))
        if unreadable:  # a permission or a virus scanner's lock comes and goes without a change of time
            noticed = {*changes.vanished, *(file[:2] for file in changes.arrived)}
            changes.arrived.extend(file for file in unreadable if file[:2] not in noticed and self._opens(file))
        elif "" in known and not any(changes):
            self._remember_if_quiet(known, revision)
        return changes

    def _opens(self, file: FileStat) -> bool:
        try:
            with open(f"{self._root}/{file.folder}/{file.name}", "rb") as handle:
                handle.read()
        except OSError:
            return False
        return True

    def _remember_if_quiet(self, known: dict[str, tuple[int, int, bool]], revision: tuple[int, int]) -> None:
        if all(settled or (folder, mtime, names) in self._settled for folder, (mtime, names, settled) in known.items()):
            self._quiet_at = revision
            self._quiet_paths = [os.fsencode(f"{self._root}/{folder}") for folder in known]
            self._quiet_times = [row[0] for row in known.values()]

    def _compare(self, catalog: Catalog, folder: str, mtime: int, changes: Changes, *, reread: bool) -> list[str]:
        settled = _is_settled(mtime)
        with os.scandir(f"{self._root}/{folder}") as listing:
            entries = list(listing)
        held = {row[0]: row[1:] for row in catalog.rows("SELECT name, size, mtime FROM files WHERE folder = ?", folder)}
        subfolders = []
        for entry in entries:
            if entry.name.startswith(".") or not entry.name.isprintable():
                continue
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(relative_path(folder, entry.name))
            elif entry.name.endswith(".nq") and entry.is_file(follow_symlinks=False):
                try:
                    stat = entry.stat()
                except FileNotFoundError:
                    continue
                if held.pop(entry.name, None) != (stat.st_size, stat.st_mtime_ns) or reread:
                    changes.arrived.append(FileStat(folder, entry.name, stat.st_size, stat.st_mtime_ns))
        changes.vanished.extend((folder, name) for name in held)
        row = (mtime, listing_digest(os.fsencode(entry.name) for entry in entries), settled)
        if [row] != catalog.rows("SELECT mtime, listing, settled FROM folders WHERE path = ?", folder):
            changes.position[folder] = row
        return subfolders

    def record(self, catalog: Catalog, position: dict[str, tuple[int, int, bool] | None]) -> None:
        catalog.executemany(
            "UPDATE folders SET settled = 1 WHERE path = ? AND mtime = ? AND listing = ?", self._settled
        )
        self._settled.clear()
        for folder, row in position.items():
            if row:
                catalog.execute("REPLACE INTO folders VALUES(?, ?, ?, ?)", (folder, *row))
            else:
                catalog.execute("DELETE FROM folders WHERE path = ?", (folder,))

    def record_own_file(self, catalog: Catalog, file: FileStat) -> None:
        """The catalog is the writers' journal: with this row, no process compares the folder's files again."""
        known = catalog.scalar("SELECT listing FROM folders WHERE path = ?", file.folder) or 0
        listing = known + listing_digest([os.fsencode(file.name)])
        # As it is not settled, the next scan lists the folder, and so finds a file that git added meanwhile.
        self.record(catalog, {file.folder: (os.stat(f"{self._root}/{file.folder}").st_mtime_ns, listing, False)})
