"""Whether decisions that lie in commit messages and conversations reach an agent that is told only a symptom.

python -m benchmarks.planted CLONE [--model FOLDER] [--half tuning|held-out] [--keep FOLDER]

CLONE is a clone of the repository that learning_sets/planted.json names; the work is done in a copy. Each case is a
session of the real hooks: the symptom as a prompt, then a read of the file. Conversations wander through the
repository's own history, so that the rivals of a planted passage have its words. The baseline is the two best hits
of `memgraph search`, given with every prompt.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.learning import SETS, scratch_environment
from benchmarks.measuring import MEMGRAPH

PLANTED = json.loads((SETS / "planted.json").read_bytes())
_UNRELATED_CONVERSATIONS, _EXCHANGES = 100, 14
_START = datetime(2026, 1, 5, tzinfo=UTC)

Exchange = tuple[str, list[str], str]  # what the user said, the files that were read, and what the agent said


class Trial:
    def __init__(self, folder: Path, model: Path | None) -> None:
        self.root, self.transcripts = folder / "repository", folder / "transcripts"
        self.environment = scratch_environment(folder / "home") | {
            "MEMGRAPH_LEARN": "off",
            "MEMGRAPH_HOOK_SECONDS": "60",
        }
        for role in ("AUTHOR", "COMMITTER"):
            self.environment |= {f"GIT_{role}_NAME": "benchmark", f"GIT_{role}_EMAIL": "benchmark@example.org"}
        if model:
            self.environment |= {"MEMGRAPH_EMBEDDINGS": "auto", "MEMGRAPH_EMBEDDING_MODEL": str(model.resolve())}
        self._random = random.Random(1)

    def run(self, *command: str, given: str = "") -> str:
        options: dict[str, Any] = {"cwd": self.root, "env": self.environment, "encoding": "utf-8"}
        return str(subprocess.run(command, input=given, check=True, capture_output=True, **options).stdout)

    def plant(self, clone: Path) -> None:
        self.root.mkdir(parents=True)
        self.transcripts.mkdir()
        self.run("git", "clone", "-q", "--shared", str(clone.resolve()), ".")
        self.run("git", "checkout", "-q", "-B", "planted", PLANTED["commit"])
        real_work = list(self._real_work())
        for case in PLANTED["commits"]:
            with (self.root / case["file"]).open("a") as file:
                file.write("\n")
            self.run("git", "commit", "-qam", f"{case['subject']}\n\n{case['body']}")
        for number, case in enumerate([*PLANTED["conversations"], *[None] * _UNRELATED_CONVERSATIONS]):
            exchanges = [real_work.pop() for _ in range(_EXCHANGES)]
            for user, agent in self._random.sample(PLANTED["asides"], 3):
                exchanges.insert(self._random.randrange(len(exchanges)), (user, [], agent))
            if case:
                # The file was opened before, during or after what was said about it.
                place, opened = self._random.randrange(2, _EXCHANGES), number % 3 - 1
                exchanges.insert(place, (case["user"], [], case["agent"]))
                exchanges[place + opened][1].append(case["file"])
            self._write_transcript(number, exchanges)

    def _real_work(self) -> Iterator[Exchange]:
        log = self.run("git", "log", "--no-merges", "--no-renames", "--name-only", "--format=%x00%s%x00%b%x00").split(
            "\0"
        )[1:]
        commits = list(zip(log[::3], log[1::3], log[2::3], strict=True))
        for subject, body, files in self._random.sample(commits, len(commits)):
            said = (
                body.strip()[:1_500] or f"That is done. I changed {', '.join(files.split()[:3])}, and the tests pass."
            )
            yield f"Next, please do this: {subject}", files.split()[:3], said

    def _write_transcript(self, number: int, exchanges: list[Exchange]) -> None:
        rows = []
        for user, files, agent in exchanges:
            reads = [{"type": "tool_use", "name": "Read", "input": {"file_path": str(self.root / f)}} for f in files]
            rows += [("user", user), ("assistant", [*reads, {"type": "text", "text": agent}])]
        start = _START + timedelta(days=self._random.randrange(200))
        with (self.transcripts / f"{number}.jsonl").open("w", encoding="utf-8") as file:
            for minute, (kind, content) in enumerate(rows):
                said_at = (start + timedelta(minutes=minute)).isoformat()
                row = {"type": kind, "cwd": str(self.root), "timestamp": said_at, "message": {"content": content}}
                print(json.dumps(row), file=file)

    def session(self, prompt: str, path: str) -> str:
        """What reaches the agent."""
        common = {
            "session_id": self._random.randbytes(8).hex() + str(datetime.now(UTC).timestamp()),
            "cwd": str(self.root),
        }
        read = {"tool_name": "Read", "tool_input": {"file_path": str(self.root / path)}, "tool_response": {}}
        said = []
        for event, fields in (("UserPromptSubmit", {"prompt": prompt}), ("PostToolUse", read)):
            given = json.dumps({**common, "hook_event_name": event, **fields})
            if reply := self.run(*MEMGRAPH, "hook", event, given=given):
                said.append(json.loads(reply)["hookSpecificOutput"]["additionalContext"])
        return " ".join(" ".join(said).split())

    def found_by_search(self, prompt: str) -> str:
        try:
            hits = json.loads(self.run(*MEMGRAPH, "search", "--json", "--limit", "2", "--", prompt))["hits"]
        except subprocess.CalledProcessError as error:
            hits = json.loads(error.stdout)["hits"]  # it exits with 1 if there are none
        return " ".join(hit["name"] for hit in hits)


def measure(trial: Trial, half: str) -> None:
    first = ("tuning", "held-out").index(half)
    for kind, needed, title in (("commits", "body", "subject"), ("conversations", "must_arrive", "user")):
        cases = PLANTED[kind][first::2]
        told = [trial.session(case["symptom"], case["file"]).replace("&lt;", "<") for case in cases]
        reached = sum(case[needed] in said for case, said in zip(cases, told, strict=True))
        searched = sum(case[title][:30] in trial.found_by_search(case["symptom"]) for case in cases)
        length = sum(map(len, told)) // len(told)
        print(f"{half}, {kind}: {reached} of {len(cases)} arrive, in {length:,} characters (baseline: {searched})")
    prompts = PLANTED["unrelated_prompts"][first::2]
    files = [case["file"] for case in PLANTED["commits"]]
    answered = sum(bool(trial.session(prompt, file)) for prompt, file in zip(prompts, files, strict=False))
    searched = sum(bool(trial.found_by_search(prompt)) for prompt in prompts)
    print(f"{half}, unrelated prompts and reads: {answered} of {len(prompts)} get something (baseline: {searched})")
    work = PLANTED["ordinary_work"][first::2]
    answered = sum(bool(trial.session(case["prompt"], case["file"])) for case in work)
    print(f"{half}, ordinary work on the repository: {answered} of {len(work)} get something")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--model", type=Path, help="the embedding model's folder; without it, keywords only")
    parser.add_argument("--half", choices=("tuning", "held-out"), action="append")
    parser.add_argument("--keep", type=Path, help="work here, and use what an earlier run left")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial((arguments.keep or Path(scratch)).resolve(), arguments.model)
        if not trial.root.exists():
            trial.plant(arguments.clone)
        print(trial.run(*MEMGRAPH, "learn", "--transcripts", str(trial.transcripts)), end="")
        if arguments.model:  # an index that was rebuilt since an earlier run has no vectors
            trial.run(*MEMGRAPH, "call", "graph_backfill_embeddings")
        for half in arguments.half or ("tuning", "held-out"):
            measure(trial, half)


if __name__ == "__main__":
    main()
