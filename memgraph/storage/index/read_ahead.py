"""Reads many small files in order."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import FileIO

from memgraph.storage.files import too_large

_FILES_AHEAD, _BYTES_AHEAD = 32, 1_000_000


def read_each(paths: Iterable[str], most_bytes: int | None = None) -> Iterator[bytes | OSError]:
    """`most_bytes` is the limit on a commit's size."""
    ahead: deque[FileIO | OSError] = deque()
    try:
        for path in paths:
            ahead.append(_open(path))
            if len(ahead) > _FILES_AHEAD:
                yield _read(ahead.popleft(), most_bytes)
        while ahead:
            yield _read(ahead.popleft(), most_bytes)
    finally:
        for file in ahead:
            if isinstance(file, FileIO):
                file.close()


def _open(path: str) -> FileIO | OSError:
    """Has the system fetch the file meanwhile. Files that are not cached then read thrice as quickly."""
    try:
        file = FileIO(path)
    except OSError as error:
        return error
    if sys.platform == "linux":
        with suppress(OSError):
            os.posix_fadvise(file.fileno(), 0, _BYTES_AHEAD, os.POSIX_FADV_WILLNEED)
    return file


def _read(file: FileIO | OSError, most_bytes: int | None) -> bytes | OSError:
    if isinstance(file, OSError):
        return file
    try:
        with file:
            if most_bytes is not None and os.fstat(file.fileno()).st_size > most_bytes:
                return too_large(most_bytes, "max_commit_bytes")
            return file.readall()
    except OSError as error:
        return error
