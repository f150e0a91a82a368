"""How the time of `memgraph import` grows with the size of a memory.jsonl.

python -m benchmarks.importing --entities 10000 100000
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.corpus import WORK, item

_TYPES = ("person", "project", "technology", "event")
_RELATIONS = {"refines": "depends_on", "learnedFrom": "learned_from"}
# Ten times the entities may take twelve times as long.
_ALLOWED_EXCESS = 1.2


def write_memory_file(path: Path, entities: int) -> None:
    """Each entity has two observations and two relations."""
    items = [item(number) for number in range(entities)]
    with open(path, "w", encoding="utf-8") as file:
        for number, entry in enumerate(items):
            facts = {"entityType": _TYPES[number % len(_TYPES)], "observations": [entry.text[:150], entry.text[150:]]}
            file.write(json.dumps({"type": "entity", "name": entry.name, **facts}) + "\n")
        for entry in items:
            for relation, earlier in entry.links:
                ends = {"from": entry.name, "to": items[earlier].name}
                file.write(json.dumps({"type": "relation", **ends, "relationType": _RELATIONS[relation]}) + "\n")


def timed_import(folder: Path, expected: int) -> tuple[float, float]:
    """Seconds on the clock and of processor time, for the whole command with its indexing."""
    command = [sys.executable, "-m", "memgraph", "--store", str(folder / "store"), "import", "--json"]
    environment = {**os.environ, "MEMGRAPH_HOME": str(folder / "home"), "MEMGRAPH_EMBEDDINGS": "off"}
    before, started = os.times(), time.perf_counter()
    done = subprocess.run([*command, str(folder / "memory.jsonl")], env=environment, capture_output=True, check=True)
    elapsed, after = time.perf_counter() - started, os.times()
    added = json.loads(done.stdout)["imports"][0]["added"].get("entities", 0)
    if added != expected:
        raise SystemExit(f"Expected {expected:,} new entities, but {added:,} came in.")
    return elapsed, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entities", "--nodes", type=int, nargs=2, default=[10_000, 100_000])
    small, large = parser.parse_args().entities
    seconds = {}
    for size in (small, large):
        folder = WORK / f"import-{size}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        write_memory_file(folder / "memory.jsonl", size)
        (seconds[size], processor), (again, _) = timed_import(folder, size), timed_import(folder, 0)
        print(
            f"{size:,} entities: {seconds[size]:.1f} s ({processor:.1f} s of processor); again: {again:.1f} s",
            flush=True,
        )
        shutil.rmtree(folder)
    ratio, allowed = seconds[large] / seconds[small], _ALLOWED_EXCESS * large / small
    print(f"ratio: {ratio:.1f} (at most {allowed:g})")
    sys.exit(ratio > allowed)


if __name__ == "__main__":
    main()
