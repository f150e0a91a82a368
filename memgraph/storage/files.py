"""Reads files that someone else wrote, up to a stated size and nesting."""

import os
from pathlib import Path
from typing import IO, Any

from memgraph.limits import Limits
from memgraph.text.decode import decode_unicode

_MOST_SETTINGS_BYTES = 1_000_000


class TooLarge(OSError):
    """An OSError, so that it is reported wherever an unreadable file is."""

    def __str__(self) -> str:
        return str(self.strerror)


def read_limited(path: Path, most: int, setting: str = "") -> bytes:
    """`setting` is the field of Limits that `most` came from. Raises OSError."""
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > most:
            raise too_large(most, setting)
        return read_stream(file, most, setting)


def read_stream(stream: IO[bytes], most: int, setting: str = "") -> bytes:
    """For a pipe or a device, whose size is known only by reading it."""
    data = bytearray()
    while piece := stream.read(1 << 16):
        data += piece
        if len(data) > most:
            raise too_large(most, setting)
    return bytes(data)


def too_large(most: int, setting: str) -> TooLarge:
    variable = f" (MEMGRAPH_{setting.upper()})" if setting else ""
    return TooLarge(0, f"it is over the limit of {most:,} bytes{variable}")


def read_toml(path: Path) -> dict[str, Any]:
    """A file of memgraph's own settings. Raises OSError or ValueError."""
    import tomllib

    from memgraph.text.nesting import toml_depth

    text = decode_unicode(read_limited(path, _MOST_SETTINGS_BYTES))
    deepest = Limits().max_nesting
    if toml_depth(text) > deepest:
        raise ValueError(f"it nests deeper than the limit of {deepest}")
    return tomllib.loads(text)
