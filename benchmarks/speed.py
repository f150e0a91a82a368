"""memgraph beside the official memory server, both over stdio in one run. Gates and fsync stay on."""

import argparse
import random
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from benchmarks import peer
from benchmarks.corpus import item, seeded_store
from benchmarks.measuring import BASELINE, MEMGRAPH, Client, Samples, call, connect, run

_ROUNDS = 10
_OUR_CALLS_PER_ROUND = 40
_PROCESS_RUNS = 11
_BRANCH_COMMITS = 20


def report(nodes: int, what: str, figures: str) -> None:
    print(f"| {nodes:,} | {what} | {figures} |", flush=True)


def write_batch(number: int, nodes: int) -> dict[str, Any]:
    entry = item(number)
    node = {"title": entry.name, "trigger": entry.trigger, "understanding": entry.text, "why": "Seen in review"}
    link = {"from": "$0.id", "to": item(entry.links[0][1] % nodes).name, "type": "refines", "why": "Builds on it"}
    operations = [{"tool": "graph_add_concept", "params": node}, {"tool": "graph_connect", "params": link}]
    return {"commit_message": f"Noted finding {number}", "operations": operations}


@contextmanager
def restored(store: Path) -> Iterator[set[Path]]:
    """Takes out what the benchmark wrote, so that the next run starts from the same store."""
    seeded = set(store.glob("default/commits/*/*.nq"))
    try:
        yield seeded
    finally:
        for path in set(store.glob("default/commits/*/*.nq")) - seeded:
            path.unlink()


class Calls:
    """The same requests for both servers."""

    def __init__(self, nodes: int) -> None:
        self.nodes, self.written, self.dice = nodes, nodes, random.Random(nodes)

    async def write(self, client: Client, ours: bool) -> None:
        self.written += 1
        batch = write_batch(self.written, self.nodes)
        node, link = (step["params"] for step in batch["operations"])
        if ours:
            await call(client, "graph_batch", batch, "Committed")
            return
        entity = {"name": node["title"], "entityType": node["trigger"], "observations": [node["understanding"]]}
        relation = {"from": node["title"], "to": link["to"], "relationType": "refines"}
        await call(client, "create_entities", {"entities": [entity]})
        await call(client, "create_relations", {"relations": [relation]})

    def recall(self, client: Client, ours: bool) -> Awaitable[object]:
        entry = item(self.dice.randrange(self.nodes))
        tool, arguments = ("memory_recall", {"name": entry.name}) if ours else ("open_nodes", {"names": [entry.name]})
        return call(client, tool, arguments, entry.text)

    def search(self, client: Client, ours: bool) -> Awaitable[object]:
        # Two neighbouring words of a node's text: the peer matches only whole substrings.
        words = item(self.dice.randrange(self.nodes)).text.split()
        start = self.dice.randrange(len(words) - 1)
        text = " ".join(words[start : start + 2])
        tool, arguments = ("memory_search", {"text": text}) if ours else ("search_nodes", {"query": text})
        return call(client, tool, arguments, "[")


async def compare_calls(store: Path, nodes: int) -> None:
    """Rounds alternate, so that a busy moment slows both sides."""
    calls = Calls(nodes)
    kinds: dict[str, Callable[[Client, bool], Awaitable[object]]]
    kinds = {"Write a node and a link": calls.write, "Recall, depth 1": calls.recall, "Keyword search": calls.search}
    times = {(kind, ours): Samples() for kind in kinds for ours in (True, False)}
    memory_file = peer.seeded_file(nodes)
    async with connect([*MEMGRAPH, "--store", store, "mcp"]) as memgraph, peer.connect_to_peer(memory_file) as theirs:
        for request in kinds.values():  # both sides load their code on first use
            await request(memgraph, True)
            await request(theirs, False)
        for _ in range(_ROUNDS):
            for kind, request in kinds.items():
                for _ in range(_OUR_CALLS_PER_ROUND):
                    await times[kind, True].time_async(request(memgraph, True))
                for _ in range(1 if nodes > 20_000 else 3):
                    await times[kind, False].time_async(request(theirs, False))
    for kind in kinds:
        ours, other = times[kind, True], times[kind, False]
        ratio = other.median / ours.median
        report(
            nodes, kind, f"{ours.median:.1f} ms (p99 {ours.p99:.0f}); peer {other.median:.0f} ms; {ratio:.1f}× faster"
        )


async def compare_growth(small: int, large: int) -> None:
    sides = [(Calls(nodes), Samples()) for nodes in (small, large)]
    async with AsyncExitStack() as running:
        clients = []
        for store in map(seeded_store, (small, large)):
            running.enter_context(restored(store))
            clients.append(await running.enter_async_context(connect([*MEMGRAPH, "--store", store, "mcp"])))
        for _ in range(_ROUNDS):
            for client, (calls, times) in zip(clients, sides, strict=True):
                for _ in range(_OUR_CALLS_PER_ROUND):
                    await times.time_async(calls.write(client, True))
    few, many = (times.median for _, times in sides)
    report(large, f"Write, against our own at {small:,}", f"{many:.1f} ms and {few:.1f} ms; {many / few:.2f}× the time")


async def compare_start(store: Path, nodes: int) -> None:
    ours, empty, entry = Samples(), Samples(), item(nodes // 2)

    async def first_answer(
        samples: Samples, command: list[Any], tool: str, arguments: dict[str, Any], expect: str
    ) -> None:
        client = connect(command)

        async def start() -> None:
            await call(await client.__aenter__(), tool, arguments, expect)

        await samples.time_async(start())
        await client.__aexit__(None, None, None)

    for _ in range(_PROCESS_RUNS):
        await first_answer(
            ours, [*MEMGRAPH, "--store", store, "mcp"], "memory_recall", {"name": entry.name}, entry.text
        )
        await first_answer(empty, [sys.executable, Path(__file__).with_name("empty_server.py")], "ping", {}, "pong")
    figures = (
        f"{ours.median:.0f} ms; empty SDK server {empty.median:.0f} ms; {ours.median / empty.median:.2f}× its time"
    )
    report(nodes, "Spawn to first recall answered", figures)


async def compare_command(store: Path, nodes: int) -> None:
    quiet, after_write, baseline = Samples(), Samples(), Samples()
    recall = [*MEMGRAPH, "--store", str(store), "recall"]
    async with connect([*MEMGRAPH, "--store", store, "mcp"]) as writer:
        for number in range(2 * nodes, 2 * nodes + _PROCESS_RUNS):
            quiet.time(partial(run, [*recall, item(nodes // 2).name]))
            baseline.time(partial(run, BASELINE))
            await call(writer, "graph_batch", write_batch(number, nodes), "Committed")
            after_write.time(partial(run, [*recall, item(number).name]))
    for what, ours in (("`memgraph recall`", quiet), ("`memgraph recall` just after a write", after_write)):
        ratio = ours.median / baseline.median
        report(nodes, what, f"{ours.median:.0f} ms; the two imports {baseline.median:.0f} ms; {ratio:.2f}× their time")


async def switch_branch(store: Path, nodes: int) -> None:
    """Does to the files what git checkout does: the newest commits vanish, and later come back."""
    times, entry = Samples(), item(nodes // 2)
    newest = sorted(store.glob("default/commits/*/*.nq"), key=lambda path: path.name)[-_BRANCH_COMMITS:]
    contents = {path: path.read_bytes() for path in newest}
    async with connect([*MEMGRAPH, "--store", store, "mcp"]) as client:
        await call(client, "memory_recall", {"name": entry.name})
        for turn in range(10):
            for path, data in contents.items():
                path.write_bytes(data) if turn % 2 else path.unlink()
            await times.time_async(call(client, "memory_recall", {"name": entry.name}, entry.text))
    report(
        nodes, f"Next answer after {_BRANCH_COMMITS} commits change", f"{times.median:.0f} ms (worst {max(times):.0f})"
    )


async def main(sizes: list[int]) -> None:
    print("| Nodes | What | Median |\n|---|---|---|")
    for nodes in sizes:
        store = seeded_store(nodes)
        run([*MEMGRAPH, "--store", store, "recall", item(0).name])
        with restored(store):
            await compare_calls(store, nodes)
            await compare_start(store, nodes)
            await compare_command(store, nodes)
            await switch_branch(store, nodes)
        if nodes != sizes[0]:
            await compare_growth(sizes[0], nodes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--sdk-client", action="store_true", help="call through the Python SDK's client")
    options = parser.parse_args()
    Client.through_sdk = options.sdk_client
    anyio.run(main, options.nodes)
