"""The folders under .cache/. An index is built under a new name and then pointed to, never replaced in place."""

import os
import re
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from memgraph.storage import durable, ontology
from memgraph.storage.ids import random_id
from memgraph.storage.index import catalog

# Raise this when the same files would give other index content.
_INDEX_VERSION = 8
_UNUSED_SECONDS = 14 * 86_400
_BIRTH_FILE = "built-here"


@cache
def _fingerprint() -> str:
    layout = f"{_INDEX_VERSION}{catalog.SCHEMA}".encode()
    return f"{zlib.crc32(layout + b''.join(path.read_bytes() for path in ontology.schema_files())):08x}"


def _birth(index: Path | str) -> str:
    """When its marker came to be on this disk, which neither git nor an archive can set."""
    return str(os.lstat(f"{index}/{_BIRTH_FILE}").st_ctime_ns // 1_000_000)


class CacheFolder:
    """Installed versions with different index layouts, and the reserved mode, each keep an index of their own."""

    def __init__(self, project: Path, *, reserved: bool) -> None:
        self._project = project
        self.path = project / ".cache"
        self.scratch = self.path / "scratch"
        self._ignore = self.path / ".gitignore"
        self._kind = _fingerprint() + ("r" if reserved else "")
        self._pointer = self.path / f"current-{self._kind}"
        self.build_lock = self.path / f"build-{self._kind}.lock"

    def prepare(self) -> None:
        durable.refuse_links(self._project, self.path, self.scratch, self._ignore)
        if not self.scratch.is_dir():
            durable.make_folder(self.path.parent)
            self.scratch.mkdir(parents=True, exist_ok=True)
        if not os.path.exists(self._ignore) or not os.path.getsize(self._ignore):
            self._ignore.write_text("*\n")

    def current(self) -> str | None:
        """The published index, if it was built here. One that came with a clone or an archive could say anything."""
        return self._named_by(self._pointer)

    def published(self) -> list[Path]:
        """The current index of every kind."""
        return [self.path / name for name in map(self._named_by, self.path.glob("current-*")) if name]

    def _named_by(self, file: Path) -> str | None:
        try:
            if os.path.islink(file):  # to a pipe or a terminal, reading it would never end
                return None
            with open(file, "rb", buffering=0) as pointer:
                name, _, birth = pointer.read(96).decode("ascii", "replace").partition(" ")
            return name if re.fullmatch(r"index-\w+-\w+", name) and birth == _birth(f"{self.path}/{name}") else None
        except OSError:
            return None

    def new_index(self) -> Path:
        folder = self.path / f"index-{self._kind}-{random_id()[:8]}"
        folder.mkdir()
        return folder

    def point_to(self, folder: Path) -> None:
        (folder / _BIRTH_FILE).touch()
        durable.write_file(self._pointer, f"{folder.name} {_birth(folder)}".encode(), folder)

    def discard(self, name: str) -> None:
        if self.current() == name:
            with suppress(OSError):
                self._pointer.unlink()

    def sweep(self, *, other_kinds_before: float = 0) -> None:
        """Call with the build lock held. Indexes of other kinds go when unused, or if older than the given time."""
        current = self.current()
        for folder in self.path.glob("index-*"):
            with suppress(OSError):
                if folder.name.startswith(f"index-{self._kind}-"):
                    obsolete = folder.name != current
                else:
                    obsolete = folder.stat().st_mtime < max(time.time() - _UNUSED_SECONDS, other_kinds_before)
                if obsolete:
                    durable.remove_folder(folder)

    def other_indexes(self) -> list[Path]:
        current = self.current()
        return sorted(folder for folder in self.path.glob("index-*") if folder.name != current)

    def purge_other_kinds(self) -> None:
        for folder in self.path.glob("index-*"):
            if not folder.name.startswith(f"index-{self._kind}-"):
                durable.remove_folder(folder)

    def sweep_scratch(self) -> None:
        """Call with the write lock held: any temporary file is then a dead writer's."""
        for leftover in self.scratch.iterdir():
            with suppress(OSError):
                leftover.unlink()
