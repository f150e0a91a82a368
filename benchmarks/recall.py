"""Recall beside the release's, and one page of a hub at two sizes.

python -m benchmarks.recall
"""

import argparse
import asyncio
import subprocess
import sys
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpus import WORK, item, seeded_store
from benchmarks.measuring import Samples, call, connect, environment
from benchmarks.release import released
from memgraph.graph.committing import declare_sets
from memgraph.storage.commit import Commit, Version
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term

_HUBS = (500, 5_000)
_START = "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); runpy.run_module('memgraph', run_name='__main__')"


def program(checkout: Path, store: Path) -> list[str]:
    return [sys.executable, "-c", _START, str(checkout), "--store", str(store)]


def hub_store() -> Path:
    """One node for each size in _HUBS, with that many links."""
    store, time = WORK / "store-hubs", datetime(2026, 1, 1, tzinfo=UTC)
    commit = Commit.begin(derived_id("hubs"), message="Hubs", agent="benchmark", time=time, parents=[])
    resources = []
    for number in range(max(_HUBS)):
        node = Resource(derived_id("node", number), "Concept")
        node.set("name", item(number).name)
        node.set("description", item(number).text)
        resources.append(node)
    for size in _HUBS:
        hub = Resource(derived_id("hub", size), "Project")
        hub.set("name", f"Hub {size}")
        resources.append(hub)
        for node in resources[:size]:
            link = Resource(derived_id(node.id, hub.id), "CrossLink")
            link.set("linkSource", ref(node.id))
            link.set("linkRelation", "partOf")
            link.set("linkTarget", ref(hub.id))
            link.others = [f"{ref(node.id)} {term('partOf')} {ref(hub.id)}"]
            resources.append(link)
    for resource in resources:
        commit.add(Version(resource.id, commit.id, 1, (), resource.triples()))
    declare_sets(commit)
    file = store / "default" / "commits" / "0000" / commit.file_name
    if not file.exists():
        file.parent.mkdir(parents=True)
        file.write_bytes(commit.serialise())
    return store


async def served(checkouts: list[Path], store: Path, questions: dict[str, list[dict[str, Any]]]) -> None:
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(connect([*program(path, store), "mcp"])) for path in checkouts]
        for what, asked in questions.items():
            times = [Samples() for _ in clients]
            for arguments in asked:
                for client, samples in zip(clients, times, strict=True):
                    await samples.time_async(call(client, "memory_recall", arguments, str(arguments["name"])))
            report(what, times)


def in_a_terminal(checkouts: list[Path], store: Path, names: list[str]) -> None:
    times = [Samples() for _ in checkouts]
    for name in names:
        for checkout, samples in zip(checkouts, times, strict=True):
            command = [*program(checkout, store), "recall", name]
            samples.time(partial(subprocess.run, command, env=environment(), check=True, capture_output=True))
    report("memgraph recall", times)


def report(what: str, times: list[Samples]) -> None:
    ours, theirs = (samples.median for samples in times)
    print(f"{what}: {ours:.2f} ms against {theirs:.2f} ms, {ours / theirs:.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--only", choices=["server", "terminal", "hubs"])
    options = parser.parse_args()
    checkouts, store = [Path(__file__).parents[1], released()], seeded_store(options.nodes)
    names = [item(number).name for number in range(1, options.nodes, max(options.nodes // 300, 1))]
    if options.only in (None, "server"):
        by_depth = {
            f"memory_recall, depth {depth}": [{"name": name, "depth": depth} for name in names] for depth in (1, 2)
        }
        asyncio.run(served(checkouts, store, by_depth))
    if options.only in (None, "terminal"):
        in_a_terminal(checkouts, store, names[:9])
    if options.only in (None, "hubs"):
        pages = {f"First page of a hub with {size:,} links": [{"name": f"Hub {size}"}] * 7 for size in _HUBS}
        asyncio.run(served(checkouts, hub_store(), pages))


if __name__ == "__main__":
    main()
