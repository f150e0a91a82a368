"""Many MCP clients read and write through one `memgraph serve`, beside a local writer. Exits 1 on an error or a loss.

python -m benchmarks.http_load [--clients 16] [--seconds 60] [--nodes 1000] [--json]
"""

import argparse
import json
import os
import random
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from benchmarks.corpus import draw_words, item, write_store
from memgraph import Memory

_MIX = {"write": 30, "recall": 40, "search": 25, "query": 5}
_LOCAL_WRITER_PAUSE_SECONDS = 0.5


class Tally:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.acknowledged: list[str] = []
        self.errors: list[str] = []


@contextmanager
def server(store: Path, token: str, **variables: str) -> Iterator[str]:
    command = [sys.executable, "-P", "-m", "memgraph", "--store", str(store), "serve", "--port", "0"]
    ours = {"MEMGRAPH_TOKEN": token, "MEMGRAPH_HOME": str(store.parent / "home"), "MEMGRAPH_EMBEDDINGS": "off"}
    log = store.parent / "serve.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=os.environ | ours | variables, stderr=output) as process,
    ):
        try:
            while not (line := log.read_text().partition("\n"))[1] and process.poll() is None:
                time.sleep(0.05)
            yield line[0].split()[-1]
        finally:
            process.terminate()


def note(name: str, dice: random.Random, nodes: int) -> list[dict[str, Any]]:
    """A node and a link, as an agent records them."""
    concept = {"title": name, "trigger": "analysis", "understanding": " ".join(draw_words(dice, 43)), "why": "Seen"}
    link = {"from": "$0.id", "to": item(dice.randrange(nodes)).name, "type": "refines", "why": "Builds on it"}
    return [{"tool": "graph_add_concept", "params": concept}, {"tool": "graph_connect", "params": link}]


async def work(client: Client, number: int, nodes: int, until: float, tally: Tally) -> None:
    dice, written = random.Random(f"client {number}"), list[str]()
    while time.monotonic() < until:
        kind = dice.choices(list(_MIX), list(_MIX.values()))[0] if written else "write"
        # Half of the recalls check that a client sees its own last write.
        name = written[-1] if written and dice.random() < 0.5 else item(dice.randrange(nodes)).name
        arguments: dict[str, Any]
        if kind == "write":
            name = f"Finding {len(written)} of client {number}"
            tool, arguments = "graph_batch", {"operations": note(name, dice, nodes), "commit_message": name}
        elif kind == "query":
            tool, arguments = "memory_query", {"sparql": f'SELECT ?n WHERE {{ ?x mem:name "{name}", ?n }}'}
        else:
            tool, arguments = f"memory_{kind}", {"name" if kind == "recall" else "text": name}
        start = time.perf_counter()
        reply = await client.call_tool(tool, arguments)
        tally.seconds[kind].append(time.perf_counter() - start)
        text = "".join(block.text for block in reply.content if isinstance(block, types.TextContent))
        if reply.is_error or (kind in ("recall", "query") and name not in text):
            tally.errors.append(f"{tool} {name}: {text[:300]}")
        elif kind == "write":
            written.append(name)
    tally.acknowledged += written


async def load(url: str, token: str, memory: Memory, options: argparse.Namespace) -> Tally:
    tally = Tally()

    async def client(number: int, seconds: float, tally: Tally) -> None:
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=("auto", "legacy")[number % 2]) as mcp,
        ):
            await mcp.list_tools()
            if not seconds:
                await mcp.call_tool("memory_query", {"sparql": "ASK {}"})
                await mcp.call_tool("graph_batch", {"operations": note("Warm-up", random.Random("w"), options.nodes)})
            await work(mcp, number, options.nodes, time.monotonic() + seconds, tally)

    def local_writer(until: float) -> None:
        dice, number = random.Random("local"), 0
        while time.monotonic() < until:
            name = f"Local finding {(number := number + 1)}"
            memory.batch(note(name, dice, options.nodes), message=name)
            tally.acknowledged.append(name)
            time.sleep(_LOCAL_WRITER_PAUSE_SECONDS)

    await client(0, 0, Tally())
    async with anyio.create_task_group() as group:
        group.start_soon(anyio.to_thread.run_sync, local_writer, time.monotonic() + options.seconds)
        for number in range(options.clients):
            group.start_soon(client, number, options.seconds, tally)
    return tally


def summary(seconds: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds * 2 if len(seconds) < 2 else seconds, n=100, method="inclusive")
    return {"calls": len(seconds), "p50_ms": round(cuts[49] * 1000, 1), "p99_ms": round(cuts[98] * 1000, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--nodes", type=int, default=1_000)
    parser.add_argument("--json", action="store_true")
    options, token = parser.parse_args(), secrets.token_urlsafe()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        store = Path(folder) / "store"
        write_store(store, options.nodes)
        with Memory(store, options={"MEMGRAPH_EMBEDDINGS": "off"}) as memory:
            memory.batch(note("Local warm-up", random.Random("l"), options.nodes), message="Builds the index")
            with server(store, token) as url:
                tally = anyio.run(load, url, token, memory, options)
        # The files are the truth, so the check reads them and not an index.
        marker = "<urn:memgraph:ns:name> "
        lines = (line for file in store.glob("*/commits/**/*.nq") for line in file.read_text("utf-8").split("\n"))
        stored = {line.split('"')[1] for line in lines if marker in line}
    lost = [name for name in tally.acknowledged if name not in stored]
    kinds = {**dict(sorted(tally.seconds.items())), "all": [one for some in tally.seconds.values() for one in some]}
    latency = {kind: summary(seconds) for kind, seconds in kinds.items()}
    if options.json:
        print(json.dumps({"writes": len(tally.acknowledged), "lost": lost, "errors": tally.errors, **latency}))
    else:
        print(f"{options.clients} clients, {options.seconds:g} s, {options.nodes:,} nodes")
        for kind, row in latency.items():
            print(f"{kind:8}{row['calls']:7,} calls   p50 {row['p50_ms']:7.1f} ms   p99 {row['p99_ms']:7.1f} ms")
        print(f"{len(tally.acknowledged):,} writes acknowledged, {len(lost)} lost; {len(tally.errors)} errors")
        print(*tally.errors[:5], sep="\n", end="")
    sys.exit(1 if lost or tally.errors else 0)


if __name__ == "__main__":
    main()
