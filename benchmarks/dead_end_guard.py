"""How often the dead-end guard fires: python -m benchmarks.dead_end_guard [--embeddings] [--verbose]"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.dead_end_cases import HELD_OUT, MORE_TUNING, TUNING, Cases
from memgraph import Memory


class Firing(NamedTuple):
    missed: list[str]  # retries that did not bring back their own dead end
    false_alarms: list[str]


def measure(memory: Memory, cases: Cases, *, embeddings: bool = False) -> Firing:
    records = [
        {"title": title, "impacts": [{"target": f"NEW {scope}", "dead_end": statement}]}
        for title, statement, scope, _ in cases.attempts
    ]
    memory.batch([{"tool": "state_record", "params": record} for record in records], "What failed")
    memory.call("state_reconcile")
    if embeddings:
        print(memory.call("graph_backfill_embeddings"))

    def warnings(proposal: str) -> str:
        properties = {"name": proposal, "rationale": "It seems promising"}
        result = memory.call("memory_store_resource", {"model": "Decision", "properties": properties, "dry_run": True})
        return "\n".join(line for line in result["warnings"] if line.startswith("Dead end:"))

    return Firing(
        [retry for _, statement, _, retry in cases.attempts if statement not in warnings(retry)],
        [proposal for proposal in cases.unrelated if warnings(proposal)],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embeddings", action="store_true", help="needs the embeddings extra and its model")
    parser.add_argument("--verbose", action="store_true", help="list the mistakes on the tuning sets")
    arguments = parser.parse_args()
    options = {"MEMGRAPH_EMBEDDINGS": "on" if arguments.embeddings else "off"}
    for name, cases in (("tuning", TUNING), ("more tuning", MORE_TUNING), ("held out", HELD_OUT)):
        with tempfile.TemporaryDirectory() as folder, Memory(Path(folder), options=options) as memory:
            firing = measure(memory, cases, embeddings=arguments.embeddings)
        print(
            f"{name}: fired on {len(cases.attempts) - len(firing.missed)} of {len(cases.attempts)} retries and "
            f"{len(firing.false_alarms)} of {len(cases.unrelated)} unrelated proposals"
        )
        if arguments.verbose and cases is not HELD_OUT:
            print(
                *(f"  missed: {text}" for text in firing.missed),
                *(f"  fired: {t}" for t in firing.false_alarms),
                sep="\n",
            )


if __name__ == "__main__":
    main()
