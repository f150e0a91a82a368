"""How often the dead-end guard fires.

python -m benchmarks.dead_end_guard [--embeddings] [--notes] [--long] [--set NAME] [--verbose]
"""

import argparse
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks import injection
from benchmarks.labelled import options
from memgraph import Memory

SETS = Path(__file__).with_name("dead_end_sets")


class Cases(NamedTuple):
    attempts: list[list[str]]  # the record's title, the dead end, its scope, and the retry
    unrelated: list[str]


class Firing(NamedTuple):
    missed: list[str]  # retries that did not bring back their own dead end
    false_alarms: list[str]


def read_cases(name: str) -> Cases:
    rows = [line.split(" | ") for line in (SETS / f"{name}.txt").read_text("utf-8").splitlines()]
    return Cases([row[1:] for row in rows if row[0] == "failed"], [row[1] for row in rows if row[0] == "unrelated"])


def with_long_rationales(cases: Cases) -> Cases:
    """Each proposal gains four sentences about other work, which share words with the dead ends by chance."""
    lines = [line for path in sorted(injection.SETS.glob("tuning*")) for line in path.read_text("utf-8").splitlines()]
    prompts = [line.removeprefix("prompt | - | ") for line in lines if line.startswith("prompt | - | ")]
    asides = [prompt.rstrip(".?") for prompt in prompts if prompt.isascii() and len(prompt.split()) > 5]

    def lengthened(proposal: str) -> str:
        rationale = ". ".join(random.Random(proposal).sample(asides, 4))
        return f"{proposal} {rationale}" if " // " in proposal else f"{proposal} // {rationale}"

    attempts = [[*failure, lengthened(retry)] for *failure, retry in cases.attempts]
    return Cases(attempts, [lengthened(proposal) for proposal in cases.unrelated])


def record_failures(memory: Memory, cases: Cases, as_notes: bool = False) -> None:
    """As records with a scope, or as the one sentence or two that memory_remember takes."""
    if as_notes:
        for title, statement, _, _ in cases.attempts:
            memory.remember(f"{title}. {statement}", kind="dead_end")
        return
    records = [
        {"title": title, "impacts": [{"target": f"NEW {scope}", "dead_end": statement}]}
        for title, statement, scope, _ in cases.attempts
    ]
    memory.batch([{"tool": "state_record", "params": record} for record in records], "What failed")
    memory.call("state_reconcile")


def measure(memory: Memory, cases: Cases, *, embeddings: bool = False, as_notes: bool = False) -> Firing:
    record_failures(memory, cases, as_notes)
    if embeddings and not (result := memory.call("graph_backfill_embeddings"))["available"]:
        raise SystemExit(str(result))

    def warnings(proposal: str) -> str:
        name, _, rationale = proposal.partition(" // ")
        properties = {"name": name, "rationale": rationale or "It seems promising"}
        result = memory.call("memory_store_resource", {"model": "Decision", "properties": properties, "dry_run": True})
        return "\n".join(line for line in result["warnings"] if line.startswith("Dead end:"))

    return Firing(
        [retry for _, statement, _, retry in cases.attempts if statement not in warnings(retry)],
        [proposal for proposal in cases.unrelated if warnings(proposal)],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embeddings", action="store_true", help="needs the embeddings extra and its model")
    parser.add_argument("--notes", action="store_true", help="keep the dead ends with memory_remember")
    parser.add_argument("--long", action="store_true", help="give each proposal a long rationale")
    parser.add_argument("--set", default="", metavar="NAME", help="only the sets whose name starts so")
    parser.add_argument("--verbose", action="store_true", help="list the mistakes on the tuning sets")
    arguments = parser.parse_args()
    for name in sorted(path.stem for path in SETS.glob(f"{arguments.set}*.txt")):
        cases = with_long_rationales(read_cases(name)) if arguments.long else read_cases(name)
        with (
            tempfile.TemporaryDirectory() as folder,
            Memory(Path(folder), options=options(arguments.embeddings)) as memory,
        ):
            firing = measure(memory, cases, embeddings=arguments.embeddings, as_notes=arguments.notes)
        print(
            f"{name}: fired on {len(cases.attempts) - len(firing.missed)} of {len(cases.attempts)} retries and "
            f"{len(firing.false_alarms)} of {len(cases.unrelated)} unrelated proposals"
        )
        if arguments.verbose and name.startswith("tuning"):
            print(
                *(f"  missed: {text}" for text in firing.missed),
                *(f"  fired: {t}" for t in firing.false_alarms),
                sep="\n",
            )


if __name__ == "__main__":
    main()
