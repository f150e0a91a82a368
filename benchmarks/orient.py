"""`memgraph orient` as a whole process, with many records: python -m benchmarks.orient [--records N] [--nodes N]"""

import argparse
import json
import random
import shutil
from pathlib import Path
from typing import Any

from benchmarks.corpus import WORK, draw_words, write_store
from benchmarks.measuring import BASELINE, MEMGRAPH, Samples, run
from memgraph import Memory
from memgraph.text.budget import estimate_tokens

CLAIMS, BATCH = 50, 500
_STATUSES = ("open", "broken", "blocked", "working")


def _record(number: int, names: list[str], dice: random.Random) -> dict[str, Any]:
    params: dict[str, Any] = {
        "title": f"{' '.join(draw_words(dice, 5))} {number}",
        "body": " ".join(draw_words(dice, 43)),
    }
    if number < CLAIMS:
        params["impacts"] = [{"target": f"NEW {names[number]}", "status": "open"}]
    elif number % 100 == 0:
        params["impacts"] = [{"target": dice.choice(names), "dead_end": " ".join(draw_words(dice, 9))}]
    elif number % 2:
        params["impacts"] = [{"target": dice.choice(names), "status": dice.choice(_STATUSES)}]
    else:
        params["none"] = "routine work"
    return {"tool": "state_record", "params": params}


def build(store: Path, records: int, pending: int, nodes: int) -> None:
    """Through the public operations, on top of `nodes` ordinary nodes."""
    shutil.rmtree(store, ignore_errors=True)
    write_store(store, nodes)
    dice = random.Random(5)
    names = [" ".join(draw_words(dice, 2)).capitalize() for _ in range(CLAIMS)]
    with Memory(store, options={"MEMGRAPH_EMBEDDINGS": "off"}) as memory:
        for start in range(0, records, BATCH):
            memory.batch([_record(n, names, dice) for n in range(start, min(start + BATCH, records))], "A day's work")
            if not start or start + BATCH <= records - pending:
                memory.call("state_reconcile")
    (store / "seeded").touch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--pending", type=int, default=5_000, help="how many of them are not reconciled")
    parser.add_argument("--nodes", type=int, default=0, help="ordinary nodes beside them")
    parser.add_argument("--runs", type=int, default=15)
    given = parser.parse_args()
    store = WORK / f"state-{given.records}-{given.pending}-{given.nodes}"
    if not (store / "seeded").exists():
        build(store, given.records, given.pending, given.nodes)
    command = [*MEMGRAPH, "--store", str(store), "orient"]
    text, data = run(command), json.loads(run([*command, "--json"]))
    named = sum(f"{claim['name']} [" in text.partition("\nDead ends:")[0] for claim in data["frontier"])
    if named + data["left_out"] != data["frontier_total"] or not named:
        raise RuntimeError(f"The frontier is not accounted for:\n{text}")
    baseline, orient = Samples(), Samples()
    for _ in range(given.runs):
        baseline.time(lambda: run(BASELINE))
        orient.time(lambda: run(command))
    print(f"{given.records:,} records, {CLAIMS} claims: names {named} of {data['frontier_total']} frontier items")
    print(f"{len(text):,} characters, an estimated {estimate_tokens(text.rstrip()):,} tokens")
    print(f"orient {orient.median:.0f} ms, baseline {baseline.median:.0f} ms: {orient.median / baseline.median:.2f}x")


if __name__ == "__main__":
    main()
