"""The files of the repository that is being learned."""

import os
import posixpath
import re
from functools import cached_property
from pathlib import Path

from memgraph.errors import InvalidInput
from memgraph.storage.git import ask_git, find_commit

# A text or a commit that names more files than this is about none of them.
MOST_FILES = 20
GIT_SECONDS = 120


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def files(self) -> set[str]:
        """What git tracks or would add."""
        listing = ask_git(
            self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", seconds=GIT_SECONDS
        )
        if listing is None:
            raise InvalidInput(
                f"git cannot list the files of {self.root}. Install git, or run `git status` there to see why not.",
                code="git",
            )
        return set(listing.split("\0")) - {""}

    @cached_property
    def head(self) -> str:
        """Empty before the first commit."""
        return find_commit(self.root, "HEAD") or ""

    @cached_property
    def worktrees(self) -> list[Path]:
        """The main one first."""
        lines = (ask_git(self.root, "worktree", "list", "--porcelain") or "").split("\n")
        listed = [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]
        return list(dict.fromkeys([*listed, self.root]))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.files:
            found.setdefault(posixpath.basename(path), []).append(path)
        return found

    def holds(self, path: str) -> bool:
        """Whether it is an ordinary file inside the repository. A stranger's link may lead anywhere."""
        real = Path(os.path.realpath(self.root / path))
        return real.is_relative_to(os.path.realpath(self.root)) and real.is_file()

    def files_named_in(self, text: str) -> tuple[str, ...]:
        """By their whole path, or by an end of it that no other file has."""
        found = set()
        for word in set(re.findall(r"[\w./-]{4,200}", text)):
            word = word.rstrip(".").removeprefix("./")
            if word in self.files and ("." in word or "/" in word):
                found.add(word)
            elif "." in word:
                namesakes = self._by_name.get(posixpath.basename(word), [])
                matches = [path for path in namesakes if path.endswith(f"/{word}")]
                found.update(matches if len(matches) == 1 else ())
        return tuple(sorted(found)) if len(found) <= MOST_FILES else ()
