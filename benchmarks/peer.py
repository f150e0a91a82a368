"""The official MCP memory server, installed from npm and given the same data."""

import json
import shutil
import subprocess
from pathlib import Path

from benchmarks.corpus import WORK, item
from benchmarks.measuring import Client, connect

PACKAGE, VERSION = "@modelcontextprotocol/server-memory", "2026.8.31"


def install() -> Path:
    script = WORK / "peer" / "node_modules" / PACKAGE / "dist" / "index.js"
    if not script.exists():
        if not (npm := shutil.which("npm")):
            raise SystemExit("The peer needs Node.js and npm on PATH.")
        subprocess.run([npm, "install", "--silent", "--prefix", WORK / "peer", f"{PACKAGE}@{VERSION}"], check=True)
    return script


def seeded_file(nodes: int) -> Path:
    """Written anew each time, since the benchmark adds to it."""
    items = [item(number) for number in range(nodes)]
    lines = [{"type": "entity", "name": e.name, "entityType": e.trigger, "observations": [e.text]} for e in items]
    lines += [
        {"type": "relation", "from": entry.name, "to": items[earlier].name, "relationType": relation}
        for entry in items
        for relation, earlier in entry.links
    ]
    path = WORK / f"peer-{nodes}.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    return path


def connect_to_peer(memory_file: Path) -> Client:
    return connect(["node", install()], MEMORY_FILE_PATH=str(memory_file))
