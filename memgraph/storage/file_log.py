"""The commit log as a folder of files, which git can carry."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from memgraph.limits import Limits
from memgraph.storage import durable, locks
from memgraph.storage.ids import random_id
from memgraph.storage.index.cache import CacheFolder
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.read_ahead import read_each
from memgraph.storage.index.scan import FolderScanner
from memgraph.storage.log import ERASURES_FOLDER, CommitLog, FileStat, NewFile

FILES_PER_FOLDER = 1_000


class FileLog(CommitLog):
    def __init__(self, project: Path, limits: Limits) -> None:
        self.root = project / "commits"
        self._cache = CacheFolder(project, reserved=False)
        self._limits = limits
        self.most_bytes = limits.max_commit_bytes

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.root)

    def place(self, path: str = "") -> str:
        return str(self.root / path if path else self.root.parent)

    def scanner(self) -> FolderScanner:
        return _Scanner(self.root, self._limits.max_commit_bytes)

    def paths(self) -> list[str]:
        found = (Path(parent, name) for parent, _, names in os.walk(self.root) for name in names)
        files = (path for path in found if path.suffix in (".nq", ".txt") and path.is_file() and not path.is_symlink())
        return sorted(path.relative_to(self.root).as_posix() for path in files)

    def holds_more_than(self, files: int, size: int) -> bool:
        total = 0
        for seen, path in enumerate(self.root.glob("*/*.nq"), 1):
            total += path.lstat().st_size
            if seen > files or total > size:
                return True
        return False

    def read_each(self, paths: Sequence[str]) -> Iterator[bytes | OSError]:
        return read_each((f"{self.root}/{path}" for path in paths), self.most_bytes)

    def last_erasure(self) -> float:
        erasures = self.root / ERASURES_FOLDER
        return erasures.stat().st_mtime if erasures.is_dir() else 0

    def write_lock(self) -> AbstractContextManager[None]:
        return locks.write_lock(self._cache.path, self._limits)

    def add(self, file: NewFile, catalog: Catalog) -> FileStat:
        self._check_size(file)
        folder = ERASURES_FOLDER if file.is_erasure else _open_folder(catalog)
        path = self.root / folder / file.name
        try:
            self._write(path, file.data)
            stat = path.stat()
        except OSError:
            with suppress(OSError):  # renamed, but the folder could not be synced
                path.unlink()
            raise
        return FileStat(folder, file.name, stat.st_size, stat.st_mtime_ns)

    def add_unsealed(self, files: Iterable[NewFile]) -> None:
        number = max((int(folder.name) for folder in self.root.glob("*") if folder.name.isdecimal()), default=0)
        room = 0
        for file in files:
            self._check_size(file)
            while not room:
                folder = self.root / f"{number:04}"
                durable.refuse_links(self.root, folder)
                durable.make_folder(folder)
                room = max(0, FILES_PER_FOLDER - len(os.listdir(folder)))
                number += 1
            durable.write_file(folder / file.name, file.data, self._cache.path)
            room -= 1

    def add_together(self, files: Iterable[NewFile]) -> None:
        """They are written aside and appear by one rename."""
        staging = self._cache.path / "restoring"
        durable.refuse_links(staging, self.root)
        durable.remove_folder(staging)  # a killed restore's
        try:
            for number, file in enumerate(files):
                self._check_size(file)
                folder = ERASURES_FOLDER if file.is_erasure else f"{number // FILES_PER_FOLDER:04}"
                durable.write_file(staging / folder / file.name, file.data, self._cache.path)
            with self.write_lock():
                self._publish(staging)
        finally:
            durable.remove_folder(staging)

    def _publish(self, staging: Path) -> None:
        target = self.root
        if self.exists:
            target /= f"restored-{random_id()[:8]}"
            # An erasure counts only in its own folder, and must be there before what it hides.
            for erasure in sorted((staging / ERASURES_FOLDER).glob("*.nq")):
                self._write(self.root / ERASURES_FOLDER / erasure.name, erasure.read_bytes())
            durable.remove_folder(staging / ERASURES_FOLDER)
        durable.replace(staging, target)
        durable.sync_folder(target.parent)

    def replace(self, path: str, data: bytes) -> None:
        self._write(self.root / path, data)

    def remove(self, paths: Sequence[str]) -> None:
        for path in paths:
            (self.root / path).unlink(missing_ok=True)
        for emptied in (*{(self.root / path).parent for path in paths}, self.root):
            with suppress(OSError):
                emptied.rmdir()

    def _check_size(self, file: NewFile) -> None:
        self._limits.check("max_commit_bytes", len(file.data), "Bytes in one commit", "Write it in smaller parts.")

    def _write(self, path: Path, data: bytes) -> None:
        durable.refuse_links(self.root, path.parent)
        self._cache.sweep_scratch()
        durable.write_file(path, data, self._cache.scratch)


class _Scanner(FolderScanner):
    """Tries an oversized file again only once the limit allows it."""

    def __init__(self, root: Path, most_bytes: int) -> None:
        super().__init__(root)
        self._most_bytes = most_bytes

    def _opens(self, file: FileStat) -> bool:
        return file.size <= self._most_bytes and super()._opens(file)


def _open_folder(catalog: Catalog) -> str:
    last = catalog.scalar("SELECT max(CAST(path AS INT)) FROM folders WHERE path GLOB '[0-9]*'") or 0
    full = catalog.scalar("SELECT count(*) FROM files WHERE folder = ?", f"{last:04}") >= FILES_PER_FOLDER
    return f"{last + full:04}"
