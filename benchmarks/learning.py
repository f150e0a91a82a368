"""How long `memgraph learn` takes on a real repository, and whether it reads the decision records rightly.

python -m benchmarks.learning speed REPOSITORY
python -m benchmarks.learning records FOLDER

FOLDER holds clones of the repositories in learning_sets/records.json, each under its own name. Nothing in a
repository is changed, and only a scratch home folder is read and written.
"""

import argparse
import json
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measuring import BASELINE, MEMGRAPH, Samples, environment

SETS = Path(__file__).with_name("learning_sets")
_RECORDS = """
SELECT ?path ?status ?later WHERE {
    ?record sys:learnedIn "records" ; sys:learnedFrom ?path .
    OPTIONAL { ?record mem:status ?status }
    OPTIONAL { ?successor mem:supersedes ?record ; sys:learnedFrom ?later }
}"""


def scratch_environment(home: Path) -> dict[str, str]:
    homes = {name: str(home) for name in ("HOME", "USERPROFILE", "MEMGRAPH_HOME")}
    clients = {"CLAUDE_CONFIG_DIR": str(home / ".claude"), "CODEX_HOME": str(home / ".codex")}
    return environment(**homes, **clients, PYTHONPATH=str(Path(__file__).parents[1]))


def run_in(folder: Path, home: Path, *command: str) -> str:
    variables = scratch_environment(home)
    return subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True, encoding="utf-8").stdout


def speed(repository: Path, home: Path) -> None:
    git = Samples()
    git.time(lambda: run_in(repository, home, "git", "log", "--name-status", "-M"))
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*MEMGRAPH, "learn"], cwd=repository, env=scratch_environment(home))
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    assert not process.returncode
    hits = json.loads(run_in(repository, home, *MEMGRAPH, "search", "--json", "because"))["hits"]
    seconds, allowed = time.perf_counter() - started, 3 * git.median / 1000 + 30
    assert hits
    print(f"git log: {git.median / 1000:.1f} s. Learned and searched: {seconds:.1f} s, of {allowed:.1f} s allowed.")
    print(f"Peak memory, git's not counted: {peak / 2**20:.0f} MiB.")
    again, baseline = Samples(), Samples()
    for _ in range(15):
        again.time(lambda: run_in(repository, home, *MEMGRAPH, "learn"))
        baseline.time(lambda: run_in(repository, home, *BASELINE))
    ratio = again.median / baseline.median
    print(f"With nothing new: {again.median:.0f} ms, {ratio:.1f} times importing click and pyoxigraph.")


def records(folder: Path, home: Path) -> None:
    for name, expected in json.loads((SETS / "records.json").read_bytes())["repositories"].items():
        repository = folder / name.partition("/")[2]
        run_in(repository, home, *MEMGRAPH, "learn")
        before = sorted(home.rglob("*.nq"))
        run_in(repository, home, *MEMGRAPH, "learn")
        wrote = len(sorted(home.rglob("*.nq"))) - len(before)
        answer = json.loads(run_in(repository, home, *MEMGRAPH, "query", "--json", _RECORDS))
        rows = [{name: term["value"] for name, term in row.items()} for row in answer["results"]["bindings"]]
        paths = {
            path.relative_to(repository).as_posix() for glob in expected["records"] for path in repository.glob(glob)
        }
        right = [path for path in paths if _is_right(path, [row for row in rows if row["path"] == path], expected)]
        others = {row["path"] for row in rows} - paths
        print(f"{name}: {len(right)} of {len(paths)} right, {len(others)} others taken for records, {wrote} rewritten")
        for path in sorted(paths.difference(right) | others):
            print(f"  wrong: {path}")


def _is_right(path: str, rows: list[dict[str, str]], expected: dict[str, Any]) -> bool:
    name = Path(path).name
    statuses = (status for status, starts in expected["except"].items() if name.startswith(tuple(starts)))
    status = next(statuses, expected["status"])
    successors = [later for earlier, later in expected["successors"].items() if name.startswith(earlier)]
    found = [Path(row["later"]).name for row in rows if row.get("later")]
    has_successors = len(found) == len(successors) and all(map(str.startswith, found, successors))
    return bool(rows) and (rows[0].get("status") or "") == status and has_successors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("speed", "records"))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        (speed if arguments.measure == "speed" else records)(arguments.folder.resolve(), Path(home))


if __name__ == "__main__":
    main()
