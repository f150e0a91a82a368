"""Finds other programs as a POSIX shell does."""

import errno
import os
import sys


def find_program(name: str) -> str:
    """What to give subprocess for a bare name. Raises FileNotFoundError.

    Left to itself, Windows looks first in the working folder, which may be a stranger's repository,
    and misses the .cmd files that npm installs.
    """
    if sys.platform != "win32" or os.path.dirname(name):
        return name
    endings = [""] if name.lower().endswith((".exe", ".cmd", ".bat")) else [".exe", ".cmd", ".bat"]
    for folder in filter(os.path.isabs, (entry.strip('"') for entry in os.get_exec_path())):
        for ending in endings:
            if os.path.isfile(path := os.path.join(folder, name + ending)):
                return path
    raise FileNotFoundError(errno.ENOENT, "It is not on the PATH", name)
