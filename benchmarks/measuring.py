"""Timing, and the processes that benchmarks drive."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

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


def run(command: Sequence[str | Path]) -> str:
    return subprocess.run(command, env=environment(), check=True, capture_output=True, encoding="utf-8").stdout


def connect(command: Sequence[str | Path], **variables: str) -> Client:
    program, *arguments = map(str, command)
    return Client(StdioServerParameters(command=program, args=arguments, env=environment(**variables)), mode="legacy")


async def call(client: Client, tool: str, arguments: dict[str, Any], expect: str = "") -> str:
    """A timing counts only if the answer is right."""
    result = await client.call_tool(tool, arguments)
    text = "".join(getattr(block, "text", "") for block in result.content)
    if result.is_error or expect not in text:
        raise RuntimeError(f"{tool} {arguments} answered: {text[:500]}")
    return text
