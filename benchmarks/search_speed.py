"""Search with embeddings, graph_understand and graph_skeleton beside the peer's search, over stdio in one run.

Queries go through the real model. Embedding the seeded nodes would take about an hour at full size, and the
time of a search does not depend on what the vectors hold, so they are random unless --real-vectors is given.
"""

import argparse
import os
import random
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import anyio
import numpy as np

from benchmarks import peer
from benchmarks.corpus import draw_words, seeded_store
from benchmarks.measuring import MEMGRAPH, Client, Samples, call, connect
from benchmarks.speed import Calls, report, restored
from memgraph.runtime.embeddings import embeddings_of
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.search.embeddings.model import Vector, unit
from memgraph.search.embeddings.vectors import changes_after

_ROUNDS, _CALLS_PER_ROUND = 10, 10
_MODEL = {name: os.environ[name] for name in ["MEMGRAPH_EMBEDDING_MODEL"] if name in os.environ}


@contextmanager
def with_vectors(store: Path, real: bool) -> Iterator[None]:
    """Takes the vectors out again, so that no other run mistakes them for real ones."""
    with Session(Settings(store, options=_MODEL)) as session:
        embeddings, project, dice = embeddings_of(session), session.project, np.random.default_rng(0)
        if not (model := embeddings.load(download=True)):
            raise SystemExit(embeddings.unavailable)

        def random_vector(text: str) -> Vector:
            return unit(dice.standard_normal(model.dimensions))

        if not real:
            vars(model)["embed"] = random_vector
        vectors = embeddings.vectors(project, project.read)
        while (changes := session.read(lambda view: changes_after(view.catalog, vectors.followed, 5_000))).texts:
            vectors.follow(changes)
    try:
        yield
    finally:
        if vectors.path:
            vectors.path.unlink()


async def compare(store: Path, nodes: int) -> None:
    calls, dice = Calls(nodes), random.Random(nodes)

    def ask(tool: str, argument: str, words: int, expect: str) -> Callable[[Client], Awaitable[str]]:
        return lambda client: call(client, tool, {argument: " ".join(draw_words(dice, words))} if words else {}, expect)

    kinds: dict[str, Callable[[Client], Awaitable[object]]] = {
        "Search with embeddings": ask("graph_semantic_search", "query", 3, "["),
        "graph_understand": ask("graph_understand", "task", 6, "["),
        "graph_skeleton": ask("graph_skeleton", "", 0, "nodes"),
        "Recall, model loaded": lambda client: calls.recall(client, True),
        "Write, model loaded": lambda client: calls.write(client, True),
    }
    times, theirs = {kind: Samples() for kind in kinds}, Samples()
    server = connect([*MEMGRAPH, "--store", store, "mcp"], MEMGRAPH_EMBEDDINGS="on", **_MODEL)
    async with server as memgraph, peer.connect_to_peer(peer.seeded_file(nodes)) as other:
        await call(memgraph, "graph_embedding_stats", {}, f"{nodes:,} of {nodes:,} nodes")
        if "keyword only" in await call(memgraph, "graph_semantic_search", {"query": draw_words(dice, 1)[0]}):
            raise RuntimeError("The search did not use the model.")
        await calls.search(other, False)
        for kind, request in kinds.items():  # writes go last, so that the reads stay warm
            await request(memgraph)
            for turn in range(_ROUNDS):
                for _ in range(_CALLS_PER_ROUND):
                    await times[kind].time_async(request(memgraph))
                if turn % 2:
                    await theirs.time_async(calls.search(other, False))
        resident = memgraph.megabytes()
    report(nodes, "The peer's search", f"{theirs.median:.0f} ms")
    for kind, ours in times.items():
        ratio = "" if "loaded" in kind else f"; {theirs.median / ours.median:.1f}× the speed of the peer's search"
        report(nodes, kind, f"{ours.median:.1f} ms (p99 {ours.p99:.0f}){ratio}")
    report(nodes, "Server memory, model loaded", f"{resident:.0f} MB")


async def main(sizes: list[int], real: bool) -> None:
    print("| Nodes | What | Median |\n|---|---|---|")
    for nodes in sizes:
        store = seeded_store(nodes)
        with restored(store), with_vectors(store, real):
            await compare(store, nodes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    parser.add_argument("--real-vectors", action="store_true", help="embed every node with the model")
    options = parser.parse_args()
    anyio.run(main, options.nodes, options.real_vectors)
