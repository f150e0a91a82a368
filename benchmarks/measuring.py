"""Timing, and the processes that benchmarks drive."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import mcp
import psutil

from benchmarks.corpus import WORK

MEMGRAPH = [sys.executable, "-m", "memgraph"]
BASELINE = [sys.executable, "-c", "import click, pyoxigraph"]


class Samples(list[float]):
    """Milliseconds."""

    @property
    def median(self) -> float:
        return statistics.median(self)

    @property
    def p99(self) -> float:
        return sorted(self)[min(len(self) - 1, int(len(self) * 0.99))]

    def time(self, work: Callable[[], object]) -> None:
        start = time.perf_counter()
        work()
        self.append((time.perf_counter() - start) * 1000)

    async def time_async(self, work: Awaitable[object]) -> None:
        start = time.perf_counter()
        await work
        self.append((time.perf_counter() - start) * 1000)


def environment(**more: str) -> dict[str, str]:
    """A scratch per-user folder, no model, and bytecode caching as on a user's machine."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return inherited | {"MEMGRAPH_HOME": str(WORK / "home"), "MEMGRAPH_EMBEDDINGS": "off", **more}


def run(command: Sequence[str | Path], **variables: str) -> str:
    return subprocess.run(
        command, env=environment(**variables), check=True, capture_output=True, encoding="utf-8"
    ).stdout


class Client:
    """A server on stdio, in plain JSON-RPC, so that a timing is the server's and not a client library's.

    With `through_sdk` set, the Python SDK's client carries the calls and its cost is in every timing.
    """

    through_sdk = False

    def __init__(self, command: Sequence[str | Path], **variables: str) -> None:
        self._command, self._environment = list(map(str, command)), environment(**variables)
        self._resources = AsyncExitStack()
        self._ids = itertools.count(1)

    async def __aenter__(self) -> "Client":
        if self.through_sdk:
            server = mcp.StdioServerParameters(command=self._command[0], args=self._command[1:], env=self._environment)
            self._sdk = await self._resources.enter_async_context(mcp.Client(server, mode="legacy"))
            return self
        started = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._environment)
        self._process = self._resources.enter_context(started)
        self._greet()
        return self

    def _greet(self) -> None:
        me = {"name": "benchmark", "version": "1"}
        self._request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me})
        self._send({"method": "notifications/initialized"})

    async def __aexit__(self, *exception: object) -> None:
        await self._resources.aclose()

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _request(self, method: str, params: dict[str, Any]) -> Any:
        self._send({"id": next(self._ids), "method": method, "params": params})
        return json.loads(self._receive())["result"]

    def _receive(self) -> bytes:
        assert self._process.stdout
        return self._process.stdout.readline()

    def megabytes(self) -> float:
        """The server's resident memory."""
        return float(psutil.Process(self._process.pid).memory_info().rss / 1e6)

    async def call_tool(self, tool: str, arguments: dict[str, Any]) -> Any:
        if self.through_sdk:
            return (await self._sdk.call_tool(tool, arguments)).model_dump(by_alias=True)
        return self._request("tools/call", {"name": tool, "arguments": arguments})


def connect(command: Sequence[str | Path], **variables: str) -> Client:
    return Client(command, **variables)


async def call(client: Client, tool: str, arguments: dict[str, Any], expect: str = "") -> str:
    """A timing counts only if the answer is right."""
    result = await client.call_tool(tool, arguments)
    text = "".join(block.get("text", "") for block in result["content"])
    if result.get("isError") or expect not in text:
        raise RuntimeError(f"{tool} {arguments} answered: {text[:500]}")
    return text
