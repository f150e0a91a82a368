"""Times the analysis and synthesis tools through the library: python -m benchmarks.analysis --nodes 100000"""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.corpus import WORK, draw_words, item, seeded_store
from memgraph import Memory

_ROUNDS = 21


def milliseconds(memory: Memory, tool: str, params: dict[str, Any] | None = None) -> float:
    start = time.perf_counter()
    memory.call(tool, params)
    return (time.perf_counter() - start) * 1_000


def skeleton_after_writes(memory: Memory, nodes: int, *, new_node: bool) -> list[float]:
    """Each write is a node and its link, or else a link between two old nodes."""
    dice, times = random.Random(new_node), []
    for number in range(_ROUNDS):
        old, other = (item(dice.randrange(nodes)).name for _ in range(2))
        text = " ".join(draw_words(dice, 43))
        added = {"title": f"Late finding {number}", "trigger": "question", "understanding": text, "why": "Timed"}
        joined = {"from": "$0.id" if new_node else other, "to": old, "type": "questions", "why": "Timed"}
        steps = [{"tool": "graph_add_concept", "params": added}, {"tool": "graph_connect", "params": joined}]
        memory.batch(steps if new_node else steps[1:], "Timed write")
        times.append(milliseconds(memory, "graph_skeleton"))
    return times


def measure(memory: Memory, nodes: int) -> None:
    def report(name: str, times: list[float]) -> None:
        print(f"{name:<44}{statistics.median(times):>10.1f}{max(times):>10.1f}", flush=True)

    first, last = item(1).name, item(nodes - 1).name
    memory.recall(first)  # builds the index
    print(f"{f'{nodes:,} nodes':<44}{'median ms':>10}{'worst':>10}")
    report("graph_skeleton, first in a process", [milliseconds(memory, "graph_skeleton")])
    report("graph_skeleton, warm", [milliseconds(memory, "graph_skeleton") for _ in range(_ROUNDS)])
    report("graph_skeleton after a new node", skeleton_after_writes(memory, nodes, new_node=True))
    report("graph_skeleton after a link of old nodes", skeleton_after_writes(memory, nodes, new_node=False))
    calls: dict[str, dict[str, Any]] = {
        "graph_context": {},
        "graph_path": {"from": item(nodes - 2).name, "to": last},
        "graph_similar": {"node": last},
        "graph_search_metadata": {"field": "owner"},
        "graph_suggest_next": {"task": last},
        "memory_ask": {"question": f"what refines {first}?"},
        **{f"graph_{name}": {} for name in "centrality analyze score thermostat semantic_gaps bisociate".split()},
        "graph_discover_grounded": {"seed": 1},
    }
    for tool, params in calls.items():
        report(tool, [milliseconds(memory, tool, params) for _ in range(3)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[1_000, 10_000])
    for nodes in parser.parse_args().nodes:
        seeded = seeded_store(nodes)
        with Memory(seeded) as memory:
            memory.recall(item(1).name)  # so that the copy has an index
        with tempfile.TemporaryDirectory(dir=WORK) as scratch:
            copy = shutil.copytree(seeded, Path(scratch) / "store")
            with Memory(copy) as memory:
                measure(memory, nodes)


if __name__ == "__main__":
    main()
