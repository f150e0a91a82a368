"""What ten times the reconciles, distills and revisions cost, and one page of a long history.

python -m benchmarks.growth
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from memgraph import Memory
from memgraph.runtime import runner


def reconcile(memory: Memory, store: Path, number: int) -> None:
    impact = {"target": "parser" if number else "NEW parser", "status": ("working", "broken")[number % 2]}
    memory.call("state_record", {"title": f"Run {number}", "impacts": [impact | {"delta": f"Seen in run {number}"}]})
    memory.call("state_reconcile")


def distill(memory: Memory, store: Path, number: int) -> None:
    """The file grows by one entry."""
    file = store / "default" / "context" / "notes.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(file, "a", encoding="utf-8") as log:
        log.write(f"- Person: Crew{number:03}\n  role: watch{number}\n")
    memory.call("memory_distill", {"keep": True})


def revise(memory: Memory, store: Path, number: int) -> None:
    memory.call("memory_store_resource", {"model": "Person", "properties": {"name": "Ada", "role": f"role {number}"}})


def stored_bytes(store: Path) -> int:
    return sum(path.stat().st_size for path in store.glob("*/commits/**/*.nq"))


def page_milliseconds(memory: Memory) -> float:
    timings = []
    for _ in range(5):
        start = time.process_time()
        runner.reply(memory._session, "node_get_revisions", {"nodeId": "Ada"})
        timings.append(time.process_time() - start)
    return 1000 * min(timings)


def cost(work: Callable[[Memory, Path, int], None], times: int) -> tuple[int, float, float]:
    """Bytes, seconds of processor time, and for revisions the milliseconds of their first page."""
    with tempfile.TemporaryDirectory() as folder, Memory(store := Path(folder)) as memory:
        start = time.process_time()
        for number in range(times):
            work(memory, store, number)
        seconds = time.process_time() - start
        return stored_bytes(store), seconds, page_milliseconds(memory) if work is revise else 0


def main() -> None:
    for work, few in ((reconcile, 30), (distill, 25), (revise, 100)):
        cost(work, 2)  # imports and shapes are paid once
        small, large = cost(work, few), cost(work, 10 * few)
        print(
            f"{work.__name__} x{few}, x{10 * few}: {large[0] / small[0]:.1f} times the bytes ({large[0]:,}), "
            f"{large[1] / small[1]:.1f} times the time ({large[1]:.1f} s)"
        )
    print(f"the first page of those revisions: {small[2]:.0f} ms, {large[2]:.0f} ms")


if __name__ == "__main__":
    main()
