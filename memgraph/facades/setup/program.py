"""The words that start memgraph."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

BY_NAME = ["memgraph"]
PUT_ON_PATH = "To put it there for good, install it with `uv tool install` or `pipx install`"


def by_path() -> list[str]:
    return [sys.executable, "-P", "-m", "memgraph"]


def is_on_path() -> bool:
    """The database Memgraph has a command of the same name, which does not count."""
    found = shutil.which("memgraph")
    if not found or os.path.getsize(found) > 1_000_000 or not os.access(found, os.R_OK):
        return False
    return b"memgraph.app" in Path(found).read_bytes()


def stays_on_path() -> bool:
    """pipx and uv link it onto the PATH for good; an activated environment is there only for now."""
    folder = Path(shutil.which("memgraph") or "").parent
    return is_on_path() and not (folder.parent / "pyvenv.cfg").exists()


def posix_line(words: list[str]) -> str:
    return shlex.join(word.replace(os.sep, "/") for word in words)


def powershell_line(words: list[str]) -> str:
    if all(re.fullmatch(r"[\w-]+", word) for word in words):
        return " ".join(words)
    return " ".join(["&", *("'" + word.replace("'", "''") + "'" for word in words)])


def shell_line(words: list[str]) -> str:
    """For this system's shell. Plain words, which are all that a committed file holds, read the same in each."""
    return powershell_line(words) if os.name == "nt" else posix_line(words)
