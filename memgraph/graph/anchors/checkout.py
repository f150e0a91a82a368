"""The files of one working tree. Paths come from stores, so nothing here reads outside the root."""

import os
import re
import sys
import unicodedata
from functools import cached_property
from itertools import islice
from pathlib import Path

from memgraph.errors import InvalidInput
from memgraph.storage.git import ask_git
from memgraph.storage.paths import as_listed
from memgraph.storage.stores import STORE_FOLDER
from memgraph.text.decode import decode_unicode
from memgraph.text.wording import clip

_LARGEST_FILE = 1_000_000
_MOST_FILES_WITHOUT_GIT = 20_000


class Checkout:
    """It remembers what it has read, so it lives no longer than one view."""

    def __init__(self, root: Path, working_folder: Path | None = None) -> None:
        self._given_root = root
        self._working_folder = working_folder
        self.new_places: dict[object, str | None] = {}  # what renames.py has found
        self._texts: dict[str, str | None] = {}
        self._answers: dict[tuple[str, ...], str | None] = {}

    @cached_property
    def root(self) -> Path:
        return Path(os.path.realpath(self._given_root))

    def relative(self, given: str | Path) -> str | None:
        """A caller's path as anchors spell it, or None if it is outside. It is tried from the working folder first."""
        path = self._find(given)
        # macOS opens a file by any spelling, and unlike Windows does not give the file's own as its real path.
        if sys.platform == "darwin" and path and os.path.exists(self.root / path):
            return as_listed(self.root, path)
        return path

    def _find(self, given: str | Path) -> str | None:
        if self._working_folder:
            near = self._inside(self._working_folder / given)
            if near and os.path.exists(self.root / near):
                return near
        return self._inside(self.root / given)

    def require_relative(self, path: str, given: str) -> str:
        """Like `relative`, but refuses a path that is outside. `given` is what the caller wrote."""
        relative = self.relative(path)
        if relative is None:
            raise InvalidInput(
                f"{clip(given)!r} is not among the files of the repository {self.root}. Name one that is.",
                code="outside_repository",
            )
        return relative

    def _inside(self, path: Path) -> str | None:
        # Windows would connect to another machine to resolve a path on it.
        if path.drive.startswith("\\\\") and path.drive != self.root.drive:
            return None
        try:
            relative = Path(os.path.realpath(path)).relative_to(self.root)
        except (OSError, ValueError):
            return None
        return None if ".git" in map(str.lower, relative.parts) else relative.as_posix()

    def holds(self, path: str) -> bool:
        """Whether the path stays inside, symbolic links included. It need not exist."""
        return self._inside(self.root / path) is not None

    def exists(self, path: str) -> bool:
        return self.holds(path) and os.path.exists(self.root / path)

    def is_folder(self, path: str) -> bool:
        return self.holds(path) and os.path.isdir(self.root / path)

    def text(self, path: str) -> str | None:
        """With line feeds. None for anything but a text file of a readable size."""
        if path not in self._texts:
            self._texts[path] = self._read(path)
        return self._texts[path]

    def _read(self, path: str) -> str | None:
        file = self.root / path
        try:
            if not self.holds(path) or not file.is_file() or file.stat().st_size > _LARGEST_FILE:
                return None
            return _as_text(file.read_bytes())
        except OSError:
            return None

    def text_at(self, revision: str, path: str) -> str | None:
        """The file in a commit, if this clone has it."""
        if not is_revision(revision) or not self.holds(path):
            return None
        text = self.ask_git("cat-file", "blob", f"{revision}:./{path}")
        return _as_text(text.encode()) if text is not None and len(text) <= _LARGEST_FILE else None

    def is_ignored(self, path: str) -> bool:
        """Such a file may hold secrets, so none of it is stored or shown. Other clones lack it."""
        return bool(self.ask_git("--no-literal-pathspecs", "check-ignore", "--", f"./{path}"))

    @cached_property
    def files(self) -> list[str]:
        """Those that git tracks or would track, but for the store's own."""
        listed = self.ask_git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listed is None:
            found = islice(self.root.rglob("*"), _MOST_FILES_WITHOUT_GIT)
            paths = [path.relative_to(self.root).as_posix() for path in found]
        else:
            paths = listed.split("\0")
        return [path for path in paths if path and STORE_FOLDER not in path.split("/")]

    def files_with(self, words: list[str]) -> list[str]:
        """The files that hold any of these words."""
        patterns = [part for word in words for part in ("-e", word)]
        listed = self.ask_git("grep", "--untracked", "-lzIwF", *patterns) if words else None
        return [path for path in (listed or "").split("\0") if path and STORE_FOLDER not in path.split("/")]

    def ask_git(self, *arguments: str) -> str | None:
        if arguments not in self._answers:
            self._answers[arguments] = ask_git(self.root, *arguments)
        return self._answers[arguments]


def is_revision(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w./^~-]*", text)) and ".." not in text


def _as_text(data: bytes) -> str | None:
    text = decode_unicode(data, "replace")
    return None if "\0" in text else unicodedata.normalize("NFC", text.strip())
