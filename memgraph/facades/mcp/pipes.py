"""Standard input and output for the SDK's stdio transport, without its three thread hops per call.

Those cost 0.6 ms, and a whole recall takes about 2: see `python -m benchmarks.release --only recall`.
"""

import asyncio
import os
import select
import stat
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from mcp.server.stdio import stdio_server

_CHUNK_BYTES = 65_536
_NEVER_BLOCKS = getattr(select, "PIPE_BUF", 512)  # bytes, on a pipe that is reported writable
_SELECTABLE_BELOW = 1_024


def stdio_streams() -> AbstractAsyncContextManager[Any]:
    """Like `stdio_server()`. From here on, whatever else the process prints goes to standard error."""
    sys.stdout.flush()
    pipes: Any = _Pipes(os.dup(0), os.dup(1))
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return stdio_server(pipes, pipes)


class _Pipes:
    """Input is drained even while output is blocked, so a client that writes before it reads cannot deadlock."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._chunks: asyncio.Queue[bytes] = asyncio.Queue()  # an empty one ends the input
        self._watched = False

    async def __aiter__(self) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        if _can_poll(self._incoming) and _can_poll(self._outgoing):
            loop.add_reader(self._incoming, self._read_if_ready)
            self._watched = True
        else:
            threading.Thread(target=self._read_all, args=(loop,), name="memgraph-stdin", daemon=True).start()
        unfinished: list[bytes] = []
        while chunk := await self._chunks.get():
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                line, unfinished = b"".join([*unfinished, end, b"\n"]), []
                yield line.decode("utf-8", "replace")
            unfinished.append(rest)
        if last := b"".join(unfinished):
            yield last.decode("utf-8", "replace")

    def _read(self) -> bytes:
        try:
            return os.read(self._incoming, _CHUNK_BYTES)
        except OSError:
            return b""

    def _read_if_ready(self) -> None:
        if self._watched and select.select([self._incoming], [], [], 0)[0]:  # `write` may have taken what there was
            self._chunks.put_nowait(chunk := self._read())
            if not chunk:
                self._watched = False
                asyncio.get_running_loop().remove_reader(self._incoming)

    def _read_all(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has closed
            while chunk := self._read():
                loop.call_soon_threadsafe(self._chunks.put_nowait, chunk)
            loop.call_soon_threadsafe(self._chunks.put_nowait, b"")

    async def write(self, text: str) -> None:
        data = memoryview(text.encode())
        with suppress(OSError):  # the client is gone, and the end of input will stop the server
            while data:
                if not self._watched:
                    data = data[os.write(self._outgoing, data) :]
                elif select.select([self._incoming], [self._outgoing], [])[1]:
                    data = data[os.write(self._outgoing, data[:_NEVER_BLOCKS]) :]
                else:
                    self._read_if_ready()

    async def flush(self) -> None:
        """Writes are not buffered."""


def _can_poll(descriptor: int) -> bool:
    """Polling spares each call the waking of a thread. Windows cannot poll pipes, nor any system files."""
    mode = os.fstat(descriptor).st_mode
    return os.name == "posix" and descriptor < _SELECTABLE_BELOW and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
