"""Precision and recall of what UserPromptSubmit injects, on model-labelled prompts.

python -m benchmarks.injection [--embeddings] [--set NAME] [--nodes N] [--errors]
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import write_store
from benchmarks.labelled import Question, opened, options
from memgraph import Memory
from memgraph.runtime import runner

SETS = Path(__file__).with_name("injection_sets")


class Outcome(NamedTuple):
    prompts: int
    unrelated: int
    precision: float  # of the injected memories, the share that is labelled right for its prompt
    recall: float  # of the related prompts, the share that got a right memory
    errors: list[str]


def _remember(memory: Memory, model: str, name: str, text: str, aliases: str = "") -> list[str]:
    if model != "DeadEnd":
        properties = {"name": name, "rationale" if model == "Decision" else "description": text, "aliases": aliases}
        return [memory.call("memory_store_resource", {"model": model, "properties": properties})["id"]]
    tried = {"title": name, "trigger": "hypothesis", "understanding": name, "why": "It was proposed"}
    found = {"title": text[:60], "trigger": "experiment", "understanding": text, "why": "It was tried"}
    steps = [
        ("graph_add_concept", tried),
        ("graph_add_concept", found),
        ("graph_connect", {"from": "$0.id", "to": "Product", "type": "affects", "why": "Its subject"}),
        ("graph_connect", {"from": "$1.id", "to": "$0.id", "type": "invalidates", "why": "It failed"}),
    ]
    done = memory.batch([{"tool": tool, "params": params} for tool, params in steps], "A trial failed")
    return [result["id"] for result in done["results"][:2]]


def load(store: Path, labelled_set: str) -> list[Question]:
    rows = [line.split(" | ") for line in (SETS / f"{labelled_set}.txt").read_text("utf-8").splitlines()]
    with Memory(store, options=options(False)) as memory:
        memory.call("memory_store_resource", {"model": "Project", "properties": {"name": "Product"}})
        ids = {row[1]: _remember(memory, *row[2:]) for row in rows if row[0] == "memory"}
    return [
        Question(row[2], frozenset(node for key in row[1].split(",") if key != "-" for node in ids[key]))
        for row in rows
        if row[0] == "prompt"
    ]


def measure(store: Path, labelled_set: str, *, embeddings: bool = False) -> Outcome:
    prompts = load(store, labelled_set)
    right = injected = served = 0
    errors = []
    with opened(store, embeddings) as session:
        for prompt, wanted in prompts:
            answer = runner.call(session, "memory_prime", {"prompt": prompt})
            hits = sum(entry["id"] in wanted for entry in answer["memories"])
            right += hits
            injected += len(answer["memories"])
            served += bool(hits)
            if hits < len(answer["memories"]) or (wanted and not hits):
                best = [(one["name"], one["score"], one["id"] in wanted) for one in answer["candidates"][:2]]
                errors.append(f"{prompt[:70]!r}: {len(answer['memories'])} given of {best}")
    related = sum(bool(wanted) for _, wanted in prompts)
    return Outcome(len(prompts), len(prompts) - related, right / max(injected, 1), served / related, errors)


def main() -> None:
    names = sorted(path.stem for path in SETS.glob("*.txt"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embeddings", action="store_true", help="Needs the embeddings extra and its model.")
    parser.add_argument("--set", choices=names, help="Only this set.")
    parser.add_argument("--nodes", type=int, default=0, help="Seeded nodes to add beside the labelled ones.")
    parser.add_argument("--errors", action="store_true", help="List the mistakes on the tuning sets.")
    given = parser.parse_args()
    for name in [given.set] if given.set else names:
        with tempfile.TemporaryDirectory() as folder:
            write_store(Path(folder), given.nodes)
            outcome = measure(Path(folder), name, embeddings=given.embeddings)
        print(
            f"{name}: {outcome.prompts} prompts, {outcome.unrelated} of them unrelated: "
            f"precision {outcome.precision:.2f}, recall {outcome.recall:.2f}"
        )
        if given.errors and name.startswith("tuning"):
            print(*outcome.errors, sep="\n")


if __name__ == "__main__":
    main()
