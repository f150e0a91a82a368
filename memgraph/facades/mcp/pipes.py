"""Standard input and output for the SDK's stdio transport, without its three thread hops per call."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from mcp.server.stdio import stdio_server


def stdio_streams() -> AbstractAsyncContextManager[Any]:
    """Like `stdio_server()`. From here on, whatever else the process prints goes to standard error."""
    sys.stdout.flush()
    pipes: Any = _Pipes(os.dup(0), os.dup(1))
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return stdio_server(pipes, pipes)


class _Pipes:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    async def __aiter__(self) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        lines: asyncio.Queue[bytes] = asyncio.Queue()

        # Input is drained whatever the loop is doing, so a client that writes before it reads cannot deadlock.
        def read() -> None:
            with suppress(RuntimeError):  # the loop has closed
                with suppress(OSError), open(self._incoming, "rb") as pipe:
                    for line in pipe:
                        loop.call_soon_threadsafe(lines.put_nowait, line)
                loop.call_soon_threadsafe(lines.put_nowait, b"")

        threading.Thread(target=read, name="memgraph-stdin", daemon=True).start()
        while line := await lines.get():
            yield line.decode("utf-8", "replace")

    async def write(self, text: str) -> None:
        data = memoryview(text.encode())
        with suppress(OSError):  # the client is gone, and the end of input will stop the server
            while data:
                data = data[os.write(self._outgoing, data) :]

    async def flush(self) -> None:
        """Writes are not buffered."""
