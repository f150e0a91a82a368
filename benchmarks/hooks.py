"""Hooks as whole processes, against `python -c "import click, pyoxigraph"`. The target is at most 2.5 times,
and 2 times for a file event with nothing to say. The files are in a scratch repository, with 200 notes in its local
scope.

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
_NOTES = 200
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


def _use(tool: str, **given: str) -> tuple[str, dict[str, object]]:
    return "PostToolUse", {"tool_name": tool, "tool_input": given}


def _repository(home: Path, environment: dict[str, str]) -> Path:
    """A file with a note for each of _NOTES, and two without."""
    root = home / "repository"
    (root / "src").mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    operations = []
    dice = random.Random(7)
    for name in ("plain", "other"):
        (root / "src" / f"{name}.py").write_text("LIMIT = 1\n")
    for number in range(_NOTES):
        path = f"src/module{number}.py"
        (root / path).write_text(f"LIMIT = {number}\n")
        note = {"text": f"LIMIT is {number} for {' '.join(draw_words(dice, 10))}", "files": [path]}
        operations.append({"tool": "memory_remember", "params": note})
    batch = json.dumps({"operations": operations, "commit_message": "Notes"})
    local = {name: value for name, value in environment.items() if name != "MEMGRAPH_STORE"}
    command = [sys.executable, "-m", "memgraph", "call", "graph_batch", batch]
    subprocess.run(command, cwd=root, env=local, capture_output=True, check=True)
    return root


def compare(store: Path, options: argparse.Namespace, baseline: list[str]) -> None:
    dice = random.Random(6)
    samples: dict[str, list[tuple[float, float]]] = {}
    found = 0
    with tempfile.TemporaryDirectory() as home:
        ours = {"HOME": home, "LOCALAPPDATA": home, "MEMGRAPH_STORE": str(store), "MEMGRAPH_HOOK_SECONDS": "60"}
        ours |= {"MEMGRAPH_LEARN": "off", **labelled.options(options.embeddings)}
        unset = ("PYTHONDONTWRITEBYTECODE", "MEMGRAPH_", "CLAUDE", "XDG_")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(unset)} | ours
        # Its notes would be embedded in the background while the prompt hook is timed.
        repository = Path(home) if options.embeddings else _repository(Path(home), environment)
        for run in range(options.runs + 1):
            noted = repository / "src" / f"module{run % _NOTES}.py"
            wanted = item(dice.randrange(options.nodes))
            cases: dict[str, tuple[str, dict[str, object]]] = {
                BASELINE: ("", {}),
                "UserPromptSubmit, on a node": ("UserPromptSubmit", {"prompt": f"Why did we choose {wanted.name}?"}),
                "UserPromptSubmit, 60 words": ("UserPromptSubmit", {"prompt": " ".join(draw_words(dice, 60))}),
                "Read, a file without notes": _use("Read", file_path=str(repository / "src" / "plain.py")),
                "Bash, cat of such a file": _use("Bash", command="cd src && cat other.py | head -20"),
                "Read, a file with a note": _use("Read", file_path=str(noted)),
                "Read, that file again": _use("Read", file_path=str(noted)),
                "Bash, a failure": ("PostToolUseFailure", {"tool_name": "Bash", "error": "OSError: disk is full"}),
                "Stop": ("Stop", {"stop_hook_active": False}),
                "SessionStart": ("SessionStart", {"source": "startup"}),
            }
            for case, (event, payload) in cases.items():
                if options.embeddings and event not in ("", "UserPromptSubmit"):
                    continue
                arguments = ["-P", "-m", "memgraph", "hook", event] if event else baseline
                seconds, cpu, said = _timed(
                    arguments, json.dumps({"session_id": str(run), "cwd": str(repository), **payload}), environment
                )
                assert event != "SessionStart" or "Decisions:" in said, said
                assert event != "PostToolUse" or bool(said) == case.endswith("with a note"), (case, run, said)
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
