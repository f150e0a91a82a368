"""Reads a long mixed-script text over MCP, across a server restart: python -m benchmarks.long_source"""

import argparse
import asyncio
import itertools
import os
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from memgraph import Memory

_WORDS = (
    "harbour",
    "naïve",
    "e\u0301te\u0301",
    "очередь",
    "λιμάνι",
    "مرفأ",
    "נמל",
    "बंदरगाह",
    "港の朝",
    "항구",
    "ท่าเรือ",
    "🚢",
    "👩‍👩‍👧",
    '"q"\\',
)
_WAYS: tuple[dict[str, Any], ...] = ({"chars": 2_000}, {"lines": 25}, {"until": "§§"})


class Read(NamedTuple):
    seconds: float
    written: int


def mixed_text(size: int) -> str:
    dice, lines, total = random.Random(7), [], 0
    for number in itertools.count():
        line = f"{number} {' '.join(dice.choices(_WORDS, k=12))}{' §§' * (number % 40 == 39)}"
        lines.append(line + dice.choice(["\n", "\n", "\r\n", "\u2028\n"]))
        if (total := total + len(lines[-1].encode())) >= size:
            break
    return "".join(lines)


async def _serve_reads(folder: Path, reads: list[Read], stop_at_percent: int) -> None:
    from mcp import Client, StdioServerParameters

    environment = {**os.environ, "MEMGRAPH_HOME": str(folder / "home"), "UG_SOURCE_ROOT": str(folder)}
    arguments = ["-m", "memgraph", "--store", str(folder / "store"), "mcp"]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=environment | {"MEMGRAPH_EMBEDDINGS": "off"}
    )
    async with Client(server) as client:
        if not reads:
            await client.call_tool("source_load", {"title": "Long text", "filePath": "text.txt"})
        percent = 0
        while percent < stop_at_percent:
            began = time.perf_counter()
            result = await client.call_tool("source_read", {"sourceId": "Long text", **_WAYS[len(reads) % 3]})
            seconds, text = time.perf_counter() - began, str(getattr(result.content[0], "text", ""))
            if result.is_error or not (progress := re.search(r"\((\d+)%\)", text)):
                raise RuntimeError(text)
            newest = max(folder.glob("store/default/commits/*/*.nq"), key=lambda path: path.name)
            reads.append(Read(seconds, newest.stat().st_size))
            percent = int(progress[1])


def read_long_source(folder: Path, size: int) -> dict[str, Any]:
    text = mixed_text(size)
    (folder / "text.txt").write_bytes(text.encode())
    reads: list[Read] = []
    for stop_at_percent in (50, 100):
        asyncio.run(_serve_reads(folder, reads, stop_at_percent))
    with Memory(folder / "store") as memory:
        passages = [p["content"] for p in memory.call("source_export", {"sourceId": "Long text"})["passages"]]
    extra = [read.written - len(passage.encode()) for read, passage in zip(reads, passages, strict=True)]
    ends = max(3, len(reads) // 20)
    first, last = (statistics.median(read.seconds for read in part) for part in (reads[:ends], reads[-ends:]))
    return {
        "bytes": len(text.encode()),
        "reads": len(reads),
        "identical": "".join(passages) == text,
        "bytes written beyond the passage, least and most": (min(extra), max(extra)),
        "first and last read, ms": (round(reads[0].seconds * 1e3, 1), round(reads[-1].seconds * 1e3, 1)),
        f"median of the first and last {ends} reads, ms": (round(first * 1e3, 1), round(last * 1e3, 1)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bytes", type=int, default=2_000_000)
    with tempfile.TemporaryDirectory() as folder:
        report = read_long_source(Path(folder), parser.parse_args().bytes)
    for name, value in report.items():
        print(f"{name}: {value}")
    if not report["identical"]:
        raise SystemExit("The passages differ from the text.")


if __name__ == "__main__":
    main()
