"""Hooks as whole processes, against `python -c "import click, pyoxigraph"`. The target is at most 2.5 times.

With --embeddings, the prompt hook against a process that only loads the model and embeds one text, with a target of
1.8 times. The nodes' vectors are then random, so the node asked about is seldom injected.

python -m benchmarks.hooks [--nodes 100000] [--runs 15] [--embeddings]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import labelled
from benchmarks.corpus import draw_words, item, seeded_store
from memgraph import Memory

BASELINE = "The baseline"
_IMPORTS = "import click, pyoxigraph"
_LOADS_THE_MODEL = """
import sys, numpy, onnxruntime, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[2])
tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
ids = numpy.array([tokenizer.encode("Why did we choose this?").ids])
session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})
"""


def _timed(arguments: list[str], payload: str, environment: dict[str, str]) -> tuple[float, float, str]:
    started, before = time.perf_counter(), os.times()
    done = subprocess.run(
        [sys.executable, *arguments], input=payload.encode(), env=environment, capture_output=True, check=True
    )
    seconds, after = time.perf_counter() - started, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, cpu, done.stdout.decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--embeddings", action="store_true", help="needs MEMGRAPH_EMBEDDING_MODEL to name a folder")
    options = parser.parse_args()
    store = seeded_store(options.nodes)
    with Memory(store, options=labelled.options(False)) as memory:
        memory.call("state_orient")  # builds the index
    if not options.embeddings:
        return compare(store, options, ["-c", _IMPORTS])
    from benchmarks.search_speed import with_vectors
    from memgraph.search.embeddings.model import in_folder

    files = in_folder(Path(os.environ["MEMGRAPH_EMBEDDING_MODEL"]))
    with with_vectors(store, real=False):
        return compare(store, options, ["-c", _LOADS_THE_MODEL, str(files.weights), str(files.tokenizer)])


def compare(store: Path, options: argparse.Namespace, baseline: list[str]) -> None:
    dice = random.Random(6)
    samples: dict[str, list[tuple[float, float]]] = {}
    found = 0
    with tempfile.TemporaryDirectory() as home:
        ours = {"HOME": home, "LOCALAPPDATA": home, "MEMGRAPH_STORE": str(store), "MEMGRAPH_HOOK_SECONDS": "60"}
        ours |= labelled.options(options.embeddings)
        unset = ("PYTHONDONTWRITEBYTECODE", "MEMGRAPH_", "CLAUDE", "XDG_")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(unset)} | ours
        for run in range(options.runs + 1):
            wanted = item(dice.randrange(options.nodes))
            cases: dict[str, tuple[str, dict[str, object]]] = {
                BASELINE: ("", {}),
                "SessionStart": ("SessionStart", {"source": "startup"}),
                "UserPromptSubmit, on a node": ("UserPromptSubmit", {"prompt": f"Why did we choose {wanted.name}?"}),
                "UserPromptSubmit, 60 words": ("UserPromptSubmit", {"prompt": " ".join(draw_words(dice, 60))}),
                "PostToolUse": ("PostToolUse", {"tool_name": "Grep"}),
                "Stop": ("Stop", {"stop_hook_active": False}),
            }
            for case, (event, payload) in cases.items():
                if options.embeddings and event not in ("", "UserPromptSubmit"):
                    continue
                arguments = ["-P", "-m", "memgraph", "hook", event] if event else baseline
                seconds, cpu, said = _timed(
                    arguments, json.dumps({"session_id": str(run), "cwd": home, **payload}), environment
                )
                assert event != "SessionStart" or "Recent decisions" in said, said
                if run:  # the first compiles the bytecode
                    samples.setdefault(case, []).append((seconds, cpu))
                    found += case.endswith("node") and wanted.name in said
        failures = _timed(["-m", "memgraph", "hooks", "log", "--failures", "--json"], "", environment)[2]
        assert not json.loads(failures), failures
    medians = {
        case: [statistics.median(column) for column in zip(*rows, strict=True)] for case, rows in samples.items()
    }
    print(f"{options.nodes:,} nodes, medians of {options.runs} runs; the node asked about was injected in {found}")
    for case, (seconds, cpu) in medians.items():
        ratios = f"{seconds / medians[BASELINE][0]:.2f}x" + (
            f", by CPU time {cpu / medians[BASELINE][1]:.2f}x" if cpu else ""
        )
        print(f"{case:30} {seconds * 1_000:6.0f} ms  {ratios}")


if __name__ == "__main__":
    main()
