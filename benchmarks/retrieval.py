"""How often search finds the right node. Run: python -m benchmarks.retrieval [--locomo FOLDER]

LoCoMo is by Maharana et al. (ACL 2024), whose annotators labelled the evidence. It is not part of this repository.
"""

import json
import os
import re
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from memgraph import Memory

ENGINEERING = Path(__file__).parent / "data" / "engineering.txt"
LOCOMO = Path(__file__).parents[2] / "shared" / "data" / "locomo"


class Question(NamedTuple):
    text: str
    # The names of the nodes that answer it.
    evidence: frozenset[str]


class Score(NamedTuple):
    recalls: list[float]
    # Hits that were superseded, and how many of them came before their successor or without it.
    superseded: int
    outranking: int


Loader = Callable[[Memory], list[Question]]


def _resource(model: str, name: str, description: str) -> dict[str, Any]:
    properties = {"name": name, "description": description}
    return {"tool": "memory_store_resource", "params": {"model": model, "properties": properties, "force": True}}


def _link(source: str, relation: str, target: str) -> dict[str, Any]:
    return {"tool": "graph_connect", "params": {"from": source, "to": target, "type": relation, "why": "In the source"}}


def load_conversation(memory: Memory, path: Path) -> list[Question]:
    """Each session is a parent node, and its turns are chained by `next`. Names hold nothing to search for."""
    data = json.loads(path.read_bytes())
    turns: set[str] = set()
    for session in (key for key in data if re.fullmatch(r"session_\d+", key)):
        date, previous = data[f"{session}_date_time"], None
        operations = [_resource("Concept", session, date)]
        for turn in data[session]:
            name, text = turn["dia_id"], f"{turn['speaker']} ({date}): {turn['text']} {turn.get('blip_caption', '')}"
            operations += [_resource("Insight", name, text.strip()), _link(session, "contains", name)]
            operations += [_link(previous, "next", name)] if previous else []
            turns.add(previous := name)
        memory.batch(operations, f"Load {session}")
    questions = [
        Question(asked["question"], frozenset(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))) & turns)
        for asked in data["qa"]
        if asked["category"] <= 4
    ]
    return [question for question in questions if question.evidence]


def load_engineering(memory: Memory) -> list[Question]:
    questions, operations, project, title = [], [], "", ""
    for line in ENGINEERING.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            project, description = line[2:].split(" | ")
            memory.batch([_resource("Project", project, description)], f"Start {project}")
        elif line.startswith("? "):
            questions.append(Question(line[2:], frozenset([title])))
        elif line and not line.startswith(";"):
            above, (kind, title, text) = title, line.split(" | ")
            relation, _, trigger = kind.rpartition("> ")
            params = {"title": title, "trigger": trigger, "understanding": text, "why": "Noted by the team"}
            operations += [{"tool": "graph_add_concept", "params": params}, _link(title, "affects", project)]
            operations += [_link(title, relation, above)] if relation else []
    memory.batch(operations, "Load the engineering notes")
    return questions


def score(memory: Memory, questions: list[Question], limit: int) -> Score:
    pairs = memory.query("SELECT ?old ?new { ?a mem:supersedes ?b ; mem:name ?new . ?b mem:name ?old }")
    assert isinstance(pairs, list)
    successors = {pair["old"]: pair["new"] for pair in pairs}
    recalls, superseded, outranking = [], 0, 0
    for question in questions:
        names = [hit["name"] for hit in memory.search(question.text, limit)]
        recalls.append(len(question.evidence.intersection(names)) / len(question.evidence))
        old = [(place, name) for place, name in enumerate(names) if name in successors]
        superseded += len(old)
        outranking += sum(successors[name] not in names[:place] for place, name in old)
    return Score(recalls, superseded, outranking)


@contextmanager
def _with_model(store: Path) -> Iterator[Memory]:
    model = {name: os.environ[name] for name in ["MEMGRAPH_EMBEDDING_MODEL"] if name in os.environ}
    with Memory(store, options={"MEMGRAPH_EMBEDDINGS": "on", **model}) as memory:
        if not (result := memory.call("graph_backfill_embeddings"))["available"]:
            raise click.ClickException(f"{result} Or pass --no-model.")
        yield memory


def measure(title: str, loaders: list[Loader], limit: int, with_model: bool) -> None:
    scores: dict[str, list[Score]] = {}
    for load in loaders:
        with tempfile.TemporaryDirectory() as store:
            with Memory(store, options={"MEMGRAPH_EMBEDDINGS": "off"}) as memory:
                questions = load(memory)
                scores.setdefault("no model", []).append(score(memory, questions, limit))
            if with_model:
                with _with_model(Path(store)) as memory:
                    scores.setdefault("embeddings", []).append(score(memory, questions, limit))
    for ranking, parts in scores.items():
        recalls = [recall for part in parts for recall in part.recalls]
        line = f"{title}, {ranking}: recall@{limit} {statistics.mean(recalls):.3f} over {len(recalls)} questions"
        if len(parts) > 1:
            line += f" (each: {', '.join(f'{statistics.mean(part.recalls):.3f}' for part in parts)})"
        if superseded := sum(part.superseded for part in parts):
            line += f"; {sum(part.outranking for part in parts)} of {superseded} superseded hits outrank a successor"
        click.echo(line)


@click.command(help=__doc__)
@click.option("--locomo", type=Path, default=LOCOMO, help="A folder with one JSON file for each conversation.")
@click.option("--model/--no-model", "with_model", default=True, help="Also measure with embeddings.")
def main(locomo: Path, with_model: bool) -> None:
    measure("Engineering notes (model-labelled)", [load_engineering], 5, with_model)
    if files := sorted(locomo.glob("*.json")):
        measure("LoCoMo", [partial(load_conversation, path=path) for path in files], 10, with_model)
    else:
        click.echo(f"LoCoMo skipped: no conversations in {locomo}. Name their folder with --locomo.")


if __name__ == "__main__":
    main()
