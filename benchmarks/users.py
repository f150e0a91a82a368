"""One user's search among few users and among many, and what the process and the disk then hold.

    python -m benchmarks.users [--users 10000] [--visits 10000] [--model FOLDER]

One user of 20 notes is written through the library, and the others are copies of that user's files.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from memgraph import Memory
from memgraph.storage.users import user_store

NOTES = [
    f"{habit} {occasion}"
    for habit in ("Books an aisle seat", "Avoids peanuts and shellfish", "Pays by company card", "Wants a quiet hotel")
    for occasion in ("in Lisbon", "when the children come", "on trips over a week", "for trade fairs", "in winter")
]
QUESTION = "which seat in Lisbon?"
_FEW, _SAMPLES, _QUERY_EVERY = 10, 200, 50


def build(folder: Path, amount: int) -> None:
    with Memory(folder / "first", user="first") as memory:
        for note in NOTES:
            assert memory.remember(note).created
        memory.search(QUESTION)
    first = user_store(folder / "first", "first")
    files = [path for path in first.rglob("*") if path.is_file()]
    written = sum(path.stat().st_size for path in files)
    blocks = sum(getattr(path.stat(), "st_blocks", 0) * 512 for path in (first, *first.rglob("*")))
    print(f"Disk per user: {written / 1e3:.0f} kB in {len(files)} files, {blocks / 1e3:.0f} kB with blocks and folders")
    print(f"Disk for {amount:,} users: {written * amount / 1e6:,.0f} MB, {blocks * amount / 1e6:,.0f} MB with those")
    for store, size in (("few", _FEW), ("many", amount)):
        for number in range(size):
            # Hard links, which spare the disk. Nothing here changes a file in place.
            shutil.copytree(first, user_store(folder / store, str(number)), copy_function=os.link)


def compare_searches(folder: Path, amount: int) -> None:
    """In turns, and in CPU time, so that a busy machine slows both alike."""
    dice = random.Random(1)
    spent: dict[tuple[str, str], list[float]] = {}
    for _ in range(_SAMPLES):
        for store, size in (("few", _FEW), ("many", amount)):
            start = time.process_time()
            with Memory(folder / store, user=str(dice.randrange(size))) as memory:
                assert memory.search(QUESTION)[0].name == NOTES[0]
                opened = time.process_time()
                memory.search("who pays for trade fairs?")
                spent.setdefault(("Search again", store), []).append(time.process_time() - opened)
            spent.setdefault(("Open and search", store), []).append(opened - start)
    for step in ("Open and search", "Search again"):
        few, many = (sorted(spent[step, store])[_SAMPLES // 2] * 1000 for store in ("few", "many"))
        print(f"{step}: {few:.1f} ms among {_FEW} users, {many:.1f} ms among {amount:,} ({many / few:.2f} times)")


def visit(store: Path, amount: int, closing: bool) -> None:
    """Every Memory is kept, as in an application that caches them."""
    process, kept, peak = psutil.Process(), [], 0
    with Memory(store, user="writer") as writer:
        writer.remember(NOTES[0])  # so that the gates are loaded too
    for number in range(amount):
        kept.append(Memory(store, user=str(number)))
        assert kept[-1].search(QUESTION)
        if number % (_QUERY_EVERY * (10 if closing else 1)) == 0:
            assert kept[-1].query("ASK { ?note mem:name ?name }")
        if closing:
            kept[-1].close()
        peak = max(peak, process.memory_info().rss)
    workers = [child.memory_info().rss for child in process.children()]
    print(
        f"{amount:,} users, {'closed' if closing else 'left open'}: at most {peak / 1e6:.0f} MB; then "
        f"{process.num_threads()} threads, {len(process.open_files())} open files, and {len(workers)} other "
        f"processes of {sum(workers) / 1e6:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--visits", type=int, help="how many of them are searched one after another; default: all")
    parser.add_argument("--model", help="an embedding model's folder; default: words alone")
    parser.add_argument("--visit", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.environ["MEMGRAPH_EMBEDDINGS"] = "auto" if options.model else "off"
    os.environ["MEMGRAPH_EMBEDDING_MODEL"] = options.model or ""
    if options.visit:
        visit(Path(options.visit[0]), options.visits or options.users, options.visit[1] == "close")
        return
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder), options.users)
        compare_searches(Path(folder), options.users)
        for ending in ("keep", "close"):
            again = [sys.executable, "-m", "benchmarks.users", *sys.argv[1:]]
            subprocess.run([*again, "--visit", Path(folder) / "many", ending], check=True)


if __name__ == "__main__":
    main()
