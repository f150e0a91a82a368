"""The other ways in which Windows and macOS spell a path."""

import os
import re
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path, PurePosixPath


def from_git_bash(path: str) -> str:
    """Git Bash, which is the agents' shell on Windows, writes C:/work as /c/work."""
    return re.sub(r"^/([A-Za-z])(/|$)", r"\1:/", path) if sys.platform == "win32" else path


def folded(name: str) -> str:
    """The same for names that differ only in case, or in how accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def as_listed(root: Path, path: str) -> str:
    """A path below `root` as git spells it on macOS: in the case that its folders list, with composed accents."""
    folder = root
    for name in PurePosixPath(path).parts:
        listed: list[str] = []
        with suppress(OSError):
            listed = os.listdir(folder)
        alike = (other for other in listed if folded(other) == folded(name))
        folder /= name if name in listed else next(alike, name)
    return unicodedata.normalize("NFC", folder.relative_to(root).as_posix())
