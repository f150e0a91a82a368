"""This checkout beside release 13cf58d, which is taken from git history. Gates and fsync stay on.

python -m benchmarks.release [--nodes 10000 100000] [--only write processes http recall sparql]
"""

import argparse
import asyncio
import compileall
import io
import itertools
import json
import os
import random
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks import peer
from benchmarks.corpus import WORK, item, seeded_store
from benchmarks.http_load import server
from benchmarks.measuring import Client, Samples, call, connect, run
from benchmarks.speed import Calls, report, write_batch

RELEASE = "13cf58d"
_CHECKOUT = Path(__file__).parents[1]
_ROUNDS = 3
_PROCESSES, _HTTP_CLIENTS = 4, 16
_PAUSE_SECONDS = 0.05
_PARTS = ("write", "processes", "http", "recall", "sparql")


def released() -> Path:
    folder = WORK / f"release-{RELEASE}"
    if not folder.exists():
        command = ["git", "archive", "--format=zip", RELEASE]
        archive = subprocess.run(command, cwd=_CHECKOUT, check=True, capture_output=True).stdout
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
    return folder


class Side:
    """One version of memgraph, with its own copy of the commit files and no index yet."""

    def __init__(self, checkout: Path, store: Path, nodes: int) -> None:
        self.store, self.nodes = store, nodes
        self.variables = {"PYTHONPATH": str(checkout)}
        self.program = [sys.executable, "-P", "-m", "memgraph"]
        self._numbers = itertools.count(nodes)
        commits = Path("default", "commits")
        shutil.copytree(seeded_store(nodes) / commits, store / commits, copy_function=os.link)

    def command(self, *arguments: str, expect: str = "") -> None:
        answer = run([*self.program, "--store", self.store, *arguments], **self.variables)
        if expect not in answer:
            raise RuntimeError(f"{arguments} answered: {answer[:500]}")

    def connect(self) -> Client:
        return connect([*self.program, "--store", self.store, "mcp"], **self.variables)

    async def write(self, client: Client, times: int = 1) -> None:
        for _ in range(times):
            await call(client, "graph_batch", write_batch(next(self._numbers), self.nodes), "Committed")

    def index_megabytes(self) -> float:
        """A file with several names counts once."""
        files = (path.stat() for path in (self.store / "default" / ".cache").rglob("*") if path.is_file())
        return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6


class HttpClient(Client):
    """The same plain JSON-RPC, to `memgraph serve`."""

    def __init__(self, url: str, token: str) -> None:
        self._ids = itertools.count(1)
        self._connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self._greet()

    def close(self) -> None:
        self._connection.close()

    def _send(self, message: dict[str, Any]) -> None:
        self._connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}).encode(), self._headers)
        response = self._connection.getresponse()
        self._reply = response.read()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session

    def _receive(self) -> bytes:
        return self._reply


def compare(sides: list[Side], what: str, figures: list[float], unit: str) -> None:
    ours, theirs = figures
    report(sides[0].nodes, what, f"{ours:,.1f} {unit}; release {theirs:,.1f} {unit}; {ours / theirs:.2f}×")


def seconds_of(work: Callable[[], object]) -> float:
    samples = Samples()
    samples.time(work)
    return samples[0] / 1000


async def first_search(sides: list[Side]) -> None:
    """From starting the server, which then builds the index."""
    name = item(sides[0].nodes // 2).name
    seconds, resident = [], []
    for side in sides:
        start = time.perf_counter()
        async with side.connect() as client:
            await call(client, "memory_search", {"text": name}, name)
            seconds.append(time.perf_counter() - start)
            resident.append(client.megabytes())
    compare(sides, "First search in a fresh clone", seconds, "s")
    compare(sides, "Server memory after it", resident, "MB")


def first_query(sides: list[Side]) -> None:
    name = item(7).name
    sparql = f'SELECT ?name {{ ?node mem:name "{name}", ?name }}'
    seconds = [seconds_of(partial(side.command, "query", sparql, expect=name)) for side in sides]
    compare(sides, "First SPARQL query", seconds, "s")
    compare(sides, "Index on disk after it", [side.index_megabytes() for side in sides], "MB")


async def single_writes(sides: list[Side]) -> None:
    """Rounds alternate, so that a busy moment slows both sides."""
    times, paused = [Samples() for _ in sides], [Samples() for _ in sides]
    async with AsyncExitStack() as running:
        clients = [await running.enter_async_context(side.connect()) for side in sides]
        for _ in range(10):
            for side, client, samples in zip(sides, clients, times, strict=True):
                for _ in range(40):
                    await samples.time_async(side.write(client))
            for side, client, samples in zip(sides, clients, paused, strict=True):
                for _ in range(7):
                    time.sleep(_PAUSE_SECONDS)
                    await samples.time_async(side.write(client))
    compare(sides, "Write a node and a link", [samples.median for samples in times], "ms")
    compare(sides, "The same, with pauses between calls", [samples.median for samples in paused], "ms")


def write_at_once(side: Side, clients: list[Client], each: int) -> None:
    with ThreadPoolExecutor(len(clients)) as threads:
        list(threads.map(lambda client: asyncio.run(side.write(client, each)), clients))


def seconds_writing(sides: list[Side], clients: list[list[Client]], each: int) -> list[float]:
    """In all, over alternating rounds, after one write that loads the code."""
    seconds = [0.0 for _ in sides]
    for side, its_clients in zip(sides, clients, strict=True):
        write_at_once(side, its_clients, 1)
    for _ in range(_ROUNDS):
        for number, side in enumerate(sides):
            seconds[number] += seconds_of(partial(write_at_once, side, clients[number], each))
    return seconds


async def processes(sides: list[Side], each: int = 40) -> None:
    async with AsyncExitStack() as running:
        clients = [[await running.enter_async_context(side.connect()) for _ in range(_PROCESSES)] for side in sides]
        seconds = seconds_writing(sides, clients, each)
    compare(sides, f"Four processes, {_ROUNDS * _PROCESSES * each} writes in all", seconds, "s")


def http_clients(sides: list[Side], each: int = 12) -> None:
    token = secrets.token_urlsafe()
    with ExitStack() as running:
        clients: list[list[Client]] = []
        for side in sides:
            url = running.enter_context(server(side.store, token, **side.variables))
            clients.append([running.enter_context(closing(HttpClient(url, token))) for _ in range(_HTTP_CLIENTS)])
        seconds = seconds_writing(sides, clients, each)
    writes = _ROUNDS * _HTTP_CLIENTS * each
    compare(sides, "16 HTTP clients writing", [writes / spent for spent in seconds], "a second")


async def recall(sides: list[Side]) -> None:
    nodes = sides[0].nodes
    calls, times, peer_times = Calls(nodes), [Samples() for _ in sides], Samples()
    async with AsyncExitStack() as running:
        clients = [await running.enter_async_context(side.connect()) for side in sides]
        official = await running.enter_async_context(peer.connect_to_peer(peer.seeded_file(nodes)))
        for _ in range(7):
            for _ in range(10):
                for client, samples in zip(clients, times, strict=True):
                    time.sleep(_PAUSE_SECONDS)
                    await samples.time_async(calls.recall(client, True))
            time.sleep(_PAUSE_SECONDS)
            await peer_times.time_async(calls.recall(official, False))
        for side, client in zip(sides, clients, strict=True):
            await side.write(client, 50)
            calls.dice = random.Random(0)
            for _ in range(100):
                await calls.search(client, True)
        resident = [client.megabytes() for client in clients]
    compare(sides, "Recall, with pauses between calls", [samples.median for samples in times], "ms")
    report(
        nodes, "The peer's", f"{peer_times.median:,.0f} ms; ours is {peer_times.median / times[0].median:.0f}× as fast"
    )
    compare(sides, "Server memory after recalls, writes and searches", resident, "MB")


@contextmanager
def fresh_clones(nodes: int) -> Iterator[list[Side]]:
    seeded_store(nodes)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        checkouts = {"ours": _CHECKOUT, "release": released()}
        sides = [Side(checkout, Path(folder, name, "store"), nodes) for name, checkout in checkouts.items()]
        for checkout in checkouts.values():
            compileall.compile_dir(checkout / "memgraph", quiet=1)
        yield sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    options = parser.parse_args()
    print("| Nodes | What | Ours; the release's; ratio |\n|---|---|---|")
    for nodes in options.nodes:
        with fresh_clones(nodes) as sides:
            asyncio.run(first_search(sides))
            if "write" in options.only:
                asyncio.run(single_writes(sides))
            if "processes" in options.only:
                asyncio.run(processes(sides))
            if "http" in options.only:
                http_clients(sides)
            if "recall" in options.only:
                asyncio.run(recall(sides))
            compare(sides, "Index on disk, in use", [side.index_megabytes() for side in sides], "MB")
            if "sparql" in options.only:
                first_query(sides)


if __name__ == "__main__":
    main()
