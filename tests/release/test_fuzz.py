"""Mangled input may be refused, but only with a MemgraphError. Seeded; FULL_SIZE=1 runs it longer."""

import os
import random
import shutil
import traceback
from contextlib import contextmanager

import pytest
from features.transfer import sources

from memgraph import MemgraphError, Memory
from memgraph.runtime.registry import Kind, all_operations

ROUNDS = 12 if os.environ.get("FULL_SIZE") else 1
ODD_VALUES = [
    "",
    " ",
    "Ada",
    "Harbour",
    "\0",
    "'\"\\",
    "%s{}*(",
    "../x",
    "a" * 300,
    "山田\u2028",
    "$0.id",
    "0001-01-01",
    "9999-12-31T23:59-12:00",
    "99999999999 years ago",
    "NaN",
    "[",
    "[[]]",
    0,
    -1,
    0.5,
    10**30,
    float("inf"),
    True,
    [],
    [""],
    [None],
    [[1]],
    ["Ada", "Ada"],
    [{}],
    {},
    {"": ""},
    {"name": None},
    {"name": "Bo", "aliases": 5, "understanding": {"a": 1}},
    {1: 2},
]
SPLINTERS = [
    b"",
    b"\n",
    b'"',
    b"\\",
    b"\0",
    b"\xff",
    b"null",
    b"[]",
    b"{}",
    b"-1",
    b": ",
    b"- ",
    b"<",
    b"\\ud800",
    b"---\n",
    b"1e999",
]


@pytest.fixture
def surviving():
    """Collects one example of each crash, so that a run reports them all."""
    crashes = {}

    @contextmanager
    def watch(example):
        try:
            yield
        except MemgraphError:
            pass
        except Exception as error:
            place = [frame for frame in traceback.extract_tb(error.__traceback__) if "memgraph" in frame.filename][-1]
            crashes.setdefault(
                f"{os.path.basename(place.filename)}:{place.lineno}", f"{error!r:.120} on {example!r:.200}"
            )

    watch.crashes = crashes
    return watch


def assert_no_crash(surviving):
    assert not surviving.crashes, "\n".join(f"{place} {what}" for place, what in surviving.crashes.items())


def mangle(dice, data):
    for _ in range(dice.randint(1, 3)):
        start = dice.randrange(len(data) + 1)
        if dice.random() < 0.4 and (quoted := data.split(b'"')[1::2]):  # a whole value, so that it still parses
            data = data.replace(
                b'"' + dice.choice(quoted) + b'"', dice.choice([b'""', b"null", b"7", b"[]", b'"\\ud800"']), 1
            )
        else:
            data = data[:start] + dice.choice(SPLINTERS) + data[start + dice.choice([0, 1, 8, 60]) :]
    return data


def test_arguments_of_every_operation(harbour, store, surviving):
    dice = random.Random(1)
    for name, operation in all_operations().items():
        with Memory(store, mode="full" if "full" in operation.modes else min(operation.modes)) as memory:
            for parameter in operation.parameters:
                for value in dice.sample(ODD_VALUES, min(2 * ROUNDS, len(ODD_VALUES))):
                    params = {**operation.example, parameter: value}
                    nested = operation.kind is Kind.WRITE
                    with surviving((name, parameter, value)):
                        if nested:
                            memory.batch([{"tool": name, "params": params}], "m", dry_run=True)
                        else:
                            memory.call(name, params | ({"dry_run": True} if operation.writes else {}))
    assert_no_crash(surviving)


def test_questions(harbour, surviving):
    dice = random.Random(2)
    words = """what who which how many does is not the that Ada Harbour Redis decisions projects people works on
        affect use and or of by 's ? " ' \\ { } ( 山田 superseded why""".split()
    for _ in range(40 * ROUNDS):
        with surviving(question := " ".join(dice.choices(words, k=dice.randint(1, 9)))):
            harbour.call("memory_ask", {"question": question})
    assert_no_crash(surviving)


def test_context_files(harbour, store, surviving):
    dice, path = random.Random(3), store / "default" / "context" / "default__2026-01-01_10-00.md"
    path.parent.mkdir()
    clean = b'---\ndistilled: false\nsummary: "x"\n---\n'
    clean += b"- [10:00] Decision: Lease jobs\n  rationale: safe\n  affects: Project/Harbour\n  concepts: a, b\n"
    for _ in range(30 * ROUNDS):
        path.write_bytes(data := mangle(dice, clean))
        with surviving(data):
            harbour.call("memory_distill", {"dry_run": True})
    assert_no_crash(surviving)


def make_source(kind, folder):
    folder.mkdir()
    if kind == "jsonl":
        return sources.jsonl(
            folder / "memory.jsonl",
            sources.entity("Ada", "person", "Likes tea"),
            sources.relation("Ada", "knows", "Ada"),
        )
    if kind == "cmg":
        link = {
            "a": "@CrossLink",
            "linkSource": "@resource_a",
            "linkTarget": "@resource_a",
            "linkRelation": "owns",
            "linkValidFrom": "2020",
        }
        return sources.cmg(
            folder / "graph.nq", resource_a={"a": "@Person", "name": "Ada", "createdAt": "2020-01-01"}, link_a=link
        )
    if kind == "ug":
        nodes = [
            sources.node(
                "n_1",
                "One",
                revisions=[{"title": "Old", "timestamp": "2024"}],
                metadata={"k": "v"},
                references=[{"url": "u"}],
            )
        ]
        return sources.database(folder / "project", nodes=nodes, edges=[sources.edge("e_1", "n_1", "refines", "n_1")])
    if kind == "turtle":
        (folder / "data.ttl").write_text('@prefix x: <urn:x:> . x:a a x:B ; x:name "A"@en ;  x:p [ x:q 01 ] .')
        return folder / "data.ttl"
    return sources.hypergraph(folder)


@pytest.mark.parametrize("kind", ["jsonl", "cmg", "ug", "turtle", "hypergraph"])
def test_imports(kind, tmp_path, surviving):
    dice, source = random.Random(4), make_source(kind, tmp_path / "source")
    files = {path: path.read_bytes() for path in sorted((tmp_path / "source").rglob("*")) if path.is_file()}
    assert sources.report(tmp_path / "clean", source)
    for _ in range(10 * ROUNDS):
        path = dice.choice(list(files))
        path.write_bytes(data := mangle(dice, files[path]))
        with surviving((path.name, data[:150])):
            sources.run_import(tmp_path / "store", source)
        path.write_bytes(files[path])
        shutil.rmtree(tmp_path / "store", ignore_errors=True)
    assert_no_crash(surviving)
