"""Precision and recall of what UserPromptSubmit injects, on model-labelled prompts.

python -m benchmarks.injection [--set NAME] [--nodes N] [--errors]
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import write_store
from memgraph import Memory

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


def measure(store: Path, labelled_set: str) -> Outcome:
    rows = [line.split(" | ") for line in (SETS / f"{labelled_set}.txt").read_text("utf-8").splitlines()]
    prompts = [(set(row[1].split(",")) - {"-"}, row[2]) for row in rows if row[0] == "prompt"]
    right = injected = served = 0
    errors = []
    with Memory(store) as memory:
        memory.call("memory_store_resource", {"model": "Project", "properties": {"name": "Product"}})
        keys = {node: row[1] for row in rows if row[0] == "memory" for node in _remember(memory, *row[2:])}
        for wanted, prompt in prompts:
            answer = memory.call("memory_prime", {"prompt": prompt})
            given = [keys.get(entry["id"], entry["name"]) for entry in answer["memories"]]
            hits = sum(key in wanted for key in given)
            right, injected, served = right + hits, injected + len(given), served + bool(hits)
            if hits < len(given) or (wanted and not hits):
                scores = [(keys.get(entry["id"]), entry["score"], entry["terms"]) for entry in answer["candidates"][:2]]
                errors.append(f"{prompt[:70]!r}: wanted {sorted(wanted)}, got {given}; {scores}")
    related = sum(bool(wanted) for wanted, _ in prompts)
    return Outcome(len(prompts), len(prompts) - related, right / max(injected, 1), served / related, errors)


def main() -> None:
    names = sorted(path.stem for path in SETS.glob("*.txt"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=names, help="Only this set.")
    parser.add_argument("--nodes", type=int, default=0, help="Seeded nodes to add beside the labelled ones.")
    parser.add_argument("--errors", action="store_true", help="List the prompts that went wrong.")
    options = parser.parse_args()
    for name in [options.set] if options.set else names:
        with tempfile.TemporaryDirectory() as folder:
            write_store(Path(folder), options.nodes)
            outcome = measure(Path(folder), name)
        print(
            f"{name}: {outcome.prompts} prompts, {outcome.unrelated} of them unrelated: "
            f"precision {outcome.precision:.2f}, recall {outcome.recall:.2f}"
        )
        if options.errors:
            print(*outcome.errors, sep="\n")


if __name__ == "__main__":
    main()
