"""Worker processes empty a task queue while one is killed: python -m benchmarks.task_queue"""

import argparse
import multiprocessing
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from memgraph import Memory
from memgraph.errors import Refused


def _work(store: Path, name: str, lease: float, log: Path, doomed: bool) -> None:
    with Memory(store, agent=name, limits={"max_lock_seconds": 120}) as memory, log.open("a", buffering=1) as lines:
        while True:
            claim = memory.call("solver_claim_task", {"lease_seconds": lease})
            if not claim["found"]:
                if not memory.call("solver_queue_status")["counts"]["processing"]:
                    return
                time.sleep(0.2)
            elif doomed:
                lines.write(f"holding {claim['task_id']}\n")
                time.sleep(3_600)
            else:
                try:
                    memory.call("solver_complete_task", {"task_id": claim["task_id"], "result": name})
                except Refused:  # its lease ran out first
                    continue
                lines.write(f"completed {claim['task_id']}\n")


def work_queue(store: Path, workers: int, tasks: int, lease: float) -> dict[str, Any]:
    """Completions are counted twice over: as acknowledged to the workers, and as commits."""
    with Memory(store) as memory, tempfile.TemporaryDirectory() as folder:
        memory.call("solver_spawn", {"name": "Worker", "role": "executive", "manifest": "Do it"})
        steps = [{"tool": "solver_delegate", "params": {"solver_name": "Worker", "input": n}} for n in range(tasks)]
        queued = [result["task_id"] for result in memory.batch(steps, "Fill the queue")["results"]]
        logs, began = [Path(folder, f"worker-{number}") for number in range(workers)], time.perf_counter()
        context = multiprocessing.get_context("spawn")
        victim, *survivors = processes = [
            context.Process(target=_work, args=(store, log.name, lease, log, log == logs[0])) for log in logs
        ]
        try:
            victim.start()  # first, so that it surely holds a task
            while victim.is_alive() and not (logs[0].exists() and logs[0].read_text()):
                time.sleep(0.02)
            for process in survivors:
                process.start()
            while any(p.is_alive() for p in survivors) and not any(
                log.exists() and log.read_text() for log in logs[1:]
            ):
                time.sleep(0.02)
            victim.kill()
            for process in survivors:
                process.join(600)
        finally:
            for process in processes:
                if process.is_alive():
                    process.kill()
                    process.join()
        acknowledged = Counter(line.split()[1] for log in logs[1:] for line in log.read_text().splitlines())
        abandoned = memory.call("solver_queue_status", {"task_id": logs[0].read_text().split()[1]})
        return {
            "completions per task": dict(Counter(acknowledged[task] for task in queued)),
            "completing commits": sum(b"sys:taskOutcome" in path.read_bytes() for path in store.glob("*/commits/*/*")),
            "the killed worker's task was completed by another": abandoned["result"] not in (None, logs[0].name),
            "seconds": round(time.perf_counter() - began, 1),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--tasks", type=int, default=200)
    parser.add_argument("--lease", type=float, default=10)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report = work_queue(Path(folder), given.workers, given.tasks, given.lease)
    for name, value in report.items():
        print(f"{name}: {value}")
    if report["completions per task"] != {1: given.tasks} or report["completing commits"] != given.tasks:
        raise SystemExit("Some task was not completed exactly once.")


if __name__ == "__main__":
    main()
