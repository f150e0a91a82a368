"""Each oversized or overnested input must end in an answer or a refusal: python -m benchmarks.bad_input [WORD]

The real program reads each one, with 2 GiB of data memory where the system can cap that. Exits 1 if any crashes or
takes over 5 s of CPU. The whole time counts, start-up included.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memgraph import Memory

_MOST_SECONDS = 5
_MOST_BYTES = 2 << 30
_TRIPLE_TERMS = "<a:a> <a:b> " + "<<( <a:a> <a:b> " * 50_000 + "<a:c>" + " )>>" * 50_000 + " .\n"
_PERSON = '{"model": "Person", "properties": {"name": "Bo"}}'


class Case(NamedTuple):
    name: str
    file: str
    content: str | int | None  # a number is the size of a file of zeros, and None makes a folder
    command: list[str]
    expected: str = "limit"  # in what it says, so that a refusal for another reason does not pass


def _note(text: str) -> str:
    return json.dumps({"model": "Person", "properties": {"name": "Bo", "note": text}})


def _impact(line: str) -> str:
    return json.dumps({"title": "Tried", "body": "Tried it", "impacts": [line]})


def cases() -> list[Case]:
    store, record = ["call", "memory_store_resource"], ["call", "state_record", "@a.json"]
    header = "-----BEGIN " + "PRIVATE KEY-----\n"
    feeds = "\n" * 20_000
    entity = '{"type": "entity", "name": "a", "entityType": "b", "observations": %s}'
    config, shapes = "store/config.toml", "store/default/shapes/a.ttl"
    return [
        Case("nested JSON-LD", "a.jsonld", '{"a:b":' * 7_500 + "1" + "}" * 7_500, ["import", "a.jsonld"]),
        Case("private-key headers", "a.json", _note(header * 34_000), [*store, "@a.json"], "Committed"),
        Case("names of secrets", "a.json", _note("password is " * 80_000), [*store, "@a.json"], "Committed"),
        Case("impact, line feeds in the text", "a.json", _impact(f"NEW x — open: a{feeds}b"), record, "Committed"),
        Case("impact, line feeds in the name", "a.json", _impact(f"NEW x{feeds}y — open"), record, "200 characters"),
        Case("impact, line feeds after status", "a.json", _impact(f"NEW x — status{feeds}b"), record, "Committed"),
        Case("a folder called dir.nq", "store/default/commits/0000/dir.nq", None, ["erase", "Ada", "--yes"], "Erased"),
        Case("config.toml, nested arrays", config, "a = " + "[" * 100_000, ["recall", "Ada"]),
        Case("config.toml, a dotted key", config, "a." * 100_000 + "a = 1", ["recall", "Ada"]),
        Case("config.toml of 3 GB", config, 3 << 30, ["recall", "Ada"]),
        Case(
            "commit with nested triple terms",
            "store/default/commits/0000/a.nq",
            _TRIPLE_TERMS,
            ["recall", "Ada"],
            "damaged",
        ),
        Case("shapes with nested triple terms", shapes, _TRIPLE_TERMS, [*store, _PERSON]),
        Case("shapes of 3 GB", shapes, 3 << 30, [*store, _PERSON]),
        Case("import of nested triple terms", "a.ttl", _TRIPLE_TERMS, ["import", "a.ttl"]),
        Case("import of nested JSON", "a.jsonl", entity % ("[" * 900 + "]" * 900), ["import", "a.jsonl"]),
        Case("import of nested YAML", "a.yml", "- " * 100_000 + "a", ["import", "a.yml"]),
        Case("import of 3 GB", "a.jsonl", 3 << 30, ["import", "a.jsonl"]),
        Case("arguments of 3 GB", "a.json", 3 << 30, [*store, "@a.json"]),
        Case("nested arguments", "a.json", "[" * 1_000_000, [*store, "@a.json"], "too deeply"),
        Case("source of 3 GB", "a.txt", 3 << 30, ["call", "source_load", '{"title": "A", "filePath": "a.txt"}']),
        Case("context file of 3 GB", "store/default/context/a.md", 3 << 30, ["distill"]),
        Case("client settings, nested", ".mcp.json", '{"a":' * 100_000, ["init"]),
    ]


def _memory_cap() -> Callable[[], None] | None:
    if sys.platform != "linux":
        return None
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))


def _lay_out(case: Case, folder: Path) -> None:
    with Memory(folder / "store") as memory:
        memory.call("memory_store_resource", {"model": "Person", "properties": {"name": "Ada"}})
    path = folder / case.file
    path.parent.mkdir(parents=True, exist_ok=True)
    if case.content is None:
        path.mkdir()
    elif isinstance(case.content, int):
        path.write_text("{")
        os.truncate(path, case.content)
    else:
        path.write_text(case.content, "utf-8")


def _seconds() -> float:
    """The CPU time of ended children. Windows does not count that, so there it is the clock's."""
    times = os.times()
    return time.perf_counter() if sys.platform == "win32" else times.children_user + times.children_system


def run(case: Case, folder: Path) -> bool:
    _lay_out(case, folder)
    home = str(folder / "home")
    scratch = {"HOME": home, "USERPROFILE": home, "MEMGRAPH_HOME": home, "MEMGRAPH_EMBEDDINGS": "off"}
    command = [sys.executable, "-m", "memgraph", "--store", "store", *case.command]
    start = _seconds()
    try:
        done = subprocess.run(
            command, cwd=folder, env=os.environ | scratch, capture_output=True, timeout=30, preexec_fn=_memory_cap()
        )
    except subprocess.TimeoutExpired:
        print(f"FAIL {case.name}: still running after 30 s")
        return False
    seconds = _seconds() - start
    said = (done.stdout + done.stderr).decode(errors="replace").strip()
    answered = done.returncode in (0, 1, 2) and "Traceback" not in said and case.expected in said
    passed = answered and seconds <= _MOST_SECONDS
    last_line = said.replace(str(folder), "").rpartition("\n")[2]
    print(f"{'ok  ' if passed else 'FAIL'} {seconds:4.1f} s  exit {done.returncode}  {case.name}: {last_line[:130]}")
    return passed


def main() -> None:
    results = []
    for case in cases():
        if all(word in case.name for word in sys.argv[1:]):
            with tempfile.TemporaryDirectory() as folder:
                results.append(run(case, Path(folder)))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
