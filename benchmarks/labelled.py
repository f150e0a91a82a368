"""Sets of notes with labelled queries, and stores that hold them.

A set in JSON has `notes`, each with `id`, `title` and `text`, and `queries`, each with `text` and the ids that are
`relevant`, which may be none. Queries with a `lang` search only the notes whose id starts with it.
LoCoMo is by Maharana et al. (ACL 2024). None of these is part of this repository.
"""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from memgraph import Memory
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.storage.commit import Commit, Version
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource

ENGINEERING = Path(__file__).parent / "data" / "engineering.txt"
DATA = Path(os.environ.get("MEMGRAPH_BENCHMARK_DATA") or Path(__file__).parents[2] / "shared" / "data")


class Question(NamedTuple):
    text: str
    # The ids of the nodes that answer it.
    relevant: frozenset[str]


# Fills a store, and returns the questions.
Loader = Callable[[Path], list[Question]]


def options(with_model: bool) -> dict[str, str]:
    model = {name: os.environ[name] for name in ["MEMGRAPH_EMBEDDING_MODEL"] if name in os.environ}
    return {"MEMGRAPH_EMBEDDINGS": "on" if with_model else "off", **model}


@contextmanager
def opened(store: Path, with_model: bool) -> Iterator[Session]:
    with Session(Settings(store, options=options(with_model))) as session:
        if with_model and not (result := runner.call(session, "graph_backfill_embeddings"))["available"]:
            raise SystemExit(str(result))
        yield session


@contextmanager
def loaded(load: Loader) -> Iterator[tuple[Path, list[Question]]]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder), load(Path(folder))


def json_sets(folder: Path, field: str = "text") -> dict[str, Loader]:
    """`field` is the part of each query that is searched for."""
    sets: dict[str, Loader] = {}
    for path in sorted(folder.glob("*.json")):
        data = json.loads(path.read_bytes())
        asked = [query | {"text": query[field]} for query in data["queries"] if query.get(field)]
        for language in sorted({query.get("lang", "") for query in asked}):
            notes = [note for note in data["notes"] if str(note["id"]).startswith(language)]
            queries = [query for query in asked if query.get("lang", "") == language]
            sets[f"{path.stem} {language}".strip()] = partial(load_notes, notes=notes, queries=queries)
    return sets


def load_notes(store: Path, notes: list[dict[str, Any]], queries: list[dict[str, Any]]) -> list[Question]:
    """As one commit that no gate judged, so that notes with one title stay apart."""
    time = datetime(2026, 1, 1, tzinfo=UTC)
    commit = Commit.begin(derived_id("notes"), message="Load the notes", agent="benchmark", time=time, parents=[])
    for note in notes:
        node = Resource(derived_id(str(note["id"])), "Concept")
        for name, value in {"name": note["title"], "description": note["text"], "createdAt": time}.items():
            node.set(name, value)
        commit.add(Version(node.id, commit.id, 1, (), node.triples()))
    folder = store / "default" / "commits" / "0000"
    folder.mkdir(parents=True)
    (folder / commit.file_name).write_bytes(commit.serialise())
    return [Question(one["text"], frozenset(derived_id(str(key)) for key in one["relevant"])) for one in queries]


def _resource(model: str, name: str, description: str) -> dict[str, Any]:
    properties = {"name": name, "description": description}
    return {"tool": "memory_store_resource", "params": {"model": model, "properties": properties, "force": True}}


def _link(source: str, relation: str, target: str) -> dict[str, Any]:
    return {"tool": "graph_connect", "params": {"from": source, "to": target, "type": relation, "why": "In the source"}}


def _store(memory: Memory, operations: list[dict[str, Any]]) -> dict[str, str]:
    """The new nodes' ids, by name."""
    ids = {}
    for operation, result in zip(operations, memory.batch(operations, "Load the notes")["results"], strict=True):
        given = operation["params"]
        if operation["tool"] != "graph_connect":
            ids[given.get("title") or given["properties"]["name"]] = result["id"]
    return ids


def load_conversation(store: Path, path: Path) -> list[Question]:
    """Each session is a parent node, and its turns are chained by `next`. Names hold nothing to search for."""
    data = json.loads(path.read_bytes())
    ids: dict[str, str] = {}
    with Memory(store, options=options(False)) as memory:
        for session in (key for key in data if re.fullmatch(r"session_\d+", key)):
            date, previous = data[f"{session}_date_time"], None
            operations = [_resource("Concept", session, date)]
            for turn in data[session]:
                name = turn["dia_id"]
                text = f"{turn['speaker']} ({date}): {turn['text']} {turn.get('blip_caption', '')}"
                operations += [_resource("Insight", name, text.strip()), _link(session, "contains", name)]
                operations += [_link(previous, "next", name)] if previous else []
                previous = name
            ids |= _store(memory, operations)
    questions = []
    for asked in data["qa"]:
        evidence = frozenset(ids[turn] for turn in re.findall(r"D\d+:\d+", " ".join(asked["evidence"])) if turn in ids)
        if asked["category"] <= 4 and evidence:
            questions.append(Question(asked["question"], evidence))
    return questions


def load_engineering(store: Path) -> list[Question]:
    asked: list[tuple[str, str]] = []
    operations, project, title = [], "", ""
    with Memory(store, options=options(False)) as memory:
        for line in ENGINEERING.read_text(encoding="utf-8").splitlines():
            if line.startswith("# "):
                project, description = line[2:].split(" | ")
                _store(memory, [_resource("Project", project, description)])
            elif line.startswith("? "):
                asked.append((line[2:], title))
            elif line and not line.startswith(";"):
                above = title
                kind, title, text = line.split(" | ")
                relation, _, trigger = kind.rpartition("> ")
                params = {"title": title, "trigger": trigger, "understanding": text, "why": "Noted by the team"}
                operations += [{"tool": "graph_add_concept", "params": params}, _link(title, "affects", project)]
                operations += [_link(title, relation, above)] if relation else []
        ids = _store(memory, operations)
    return [Question(text, frozenset([ids[title]])) for text, title in asked]
