"""What every tool and read command answers on three stores, held against the files in replies/.

After a change that you meant, run this file with RECORD=1 and read the diff.
"""

import hashlib
import itertools
import json
import os
import shlex
import sys
import uuid
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import example_store
import pytest
from click.testing import CliRunner
from scenarios import as_call, copy_store, examples, mode_for, write_harbour

from memgraph import MemgraphError, Memory
from memgraph.app.main import program
from memgraph.graph import committing
from memgraph.runtime.registry import all_operations
from memgraph.storage import ids

REPLIES = Path(__file__).with_name("replies")
FORMAT_1 = Path(__file__).with_name("format-1") / "store"
COMMANDS = {
    "ask": ["ask who works on Harbour", "ask --explain what does Harbour use"],
    "check": ["check"],
    "export": ["export --format mermaid"],
    "gaps": ["gaps"],
    "hwm": ["hwm"],
    "log": ["log"],
    "orient": ["orient", "orient --budget 200"],
    "query": ["query 'SELECT ?name { ?node a mem:Person ; mem:name ?name } ORDER BY ?name'"],
    "recall": ["recall Ada", "recall Harbour --depth 2", "recall Ada --as-of 2026-12-26", "recall Nobody"],
    "reflect": ["reflect", "reflect Person"],
    "render": ["render"],
    "search": ["search polling workers"],
    "tags": ["tags list"],
    "views": ["views list"],
    "why": ["why Harbour"],
}


class FrozenTime(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime(2027, 1, 15, 12, tzinfo=UTC)


def restart_ids(monkeypatch, seed):
    """Each function that asks for ids has a sequence of its own, so a change to one moves no other's."""
    counters = defaultdict(itertools.count)

    def urandom(size):
        asker = sys._getframe(2).f_code.co_name
        return hashlib.sha256(f"{seed} {asker} {next(counters[asker])}".encode()).digest()[:size]

    monkeypatch.setattr(ids, "os", SimpleNamespace(urandom=urandom))


def tool_reply(store, operation, params):
    seeded = params | ({"seed": 1} if "seed" in operation.parameters else {})
    with Memory(store, mode=mode_for(operation)) as memory:
        try:
            result = memory.call(*as_call(operation, seeded))
        except MemgraphError as error:
            return f"{type(error).__name__}: {error}"
    return f"{result}\ndata: {json.dumps(result, ensure_ascii=False, sort_keys=True, default=str)}"


def command_reply(store, line):
    done = CliRunner().invoke(program, ["--store", str(store), *shlex.split(line)], catch_exceptions=False)
    return f"$ memgraph {line}\n{done.output}exit {done.exit_code}"


def replies_on(store, folder, monkeypatch):
    for name, lines in COMMANDS.items():
        yield f"command-{name}", "\n".join(command_reply(store, line) for line in lines)
    restart_ids(monkeypatch, "harbour")
    with Memory(store) as memory:
        write_harbour(memory)
    for name, (prepared, params) in examples(store, folder).items():
        restart_ids(monkeypatch, name)
        copy = copy_store(prepared, folder / "runs" / name / "store")
        monkeypatch.chdir(copy.parent)
        yield name, tool_reply(copy, all_operations()[name], params)


def test_every_reply_is_the_recorded_one(tmp_path, monkeypatch):
    monkeypatch.setattr(committing, "datetime", FrozenTime)
    monkeypatch.setattr(example_store, "datetime", FrozenTime)
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=1))
    restart_ids(monkeypatch, "example")
    example = tmp_path / "example" / "store"
    example_store.write_example(example)
    (example / example_store.PROJECT).rename(example / "default")
    stores = {
        "new": tmp_path / "new" / "store",
        "example": example,
        "format-1": copy_store(FORMAT_1, tmp_path / "format-1" / "store"),
    }

    replies = defaultdict(str)
    for label, store in stores.items():
        for name, reply in replies_on(store, store.parent, monkeypatch):
            replies[name] += f"== {label} ==\n{reply.replace(str(tmp_path), '...')}\n"

    if os.environ.get("RECORD"):
        REPLIES.mkdir(exist_ok=True)
        for name, reply in replies.items():
            (REPLIES / f"{name}.txt").write_bytes(reply.encode())
    recorded = {path.stem: path.read_bytes().decode() for path in REPLIES.glob("*.txt")}
    assert sorted(name for name in replies | recorded if replies.get(name) != recorded.get(name)) == []


pytestmark = pytest.mark.skipif(os.name == "nt", reason="the recorded paths have forward slashes")
