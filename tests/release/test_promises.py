"""What was released keeps working. No fixture is ever regenerated to make a test pass."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from random_work import exported
from release.make_store import SECRET, make_store
from release.surface import recorded, surface
from support import ROOT, cli, commit_files, store_resource

from memgraph import Memory, Refused
from memgraph.features.maintenance.checking import check_project
from memgraph.features.maintenance.doctor import diagnose

FROZEN = sorted(Path(__file__).parent.glob("format-*"))
FIRST_RELEASE = "13cf58d"


def test_nothing_public_has_gone():
    assert sorted(recorded() - surface()) == []


def test_everything_public_is_recorded():
    assert sorted(surface() - recorded()) == [], "run: python tests/release/surface.py"


def files_of(store):
    return {path: path.read_bytes() for path in commit_files(store)}


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda folder: folder.name)
def test_a_store_of_each_format_opens_whole_and_takes_writes(tmp_path, frozen):
    store = shutil.copytree(frozen / "store", tmp_path / "store")
    before = files_of(store)
    done = cli("export", store=store, env={"TOOL_MODE": "synthetic_reader"})
    assert done.stderr == ""
    assert done.stdout.split("\n") == (frozen / "export.nq").read_bytes().decode().replace("\r\n", "\n").split("\n")
    with Memory(store) as memory:
        disputed = memory.recall("Ada" if frozen.name == "format-1" else "Cy")
        assert disputed.conflicts
        assert store_resource(memory, "Person", disputed.name, desk="7").id == disputed.id
        assert diagnose(memory._session, repair=True)["repairs"] == []
    assert before.items() <= files_of(store).items()


@pytest.fixture
def first_release(tmp_path):
    """Runs a script with the release that wrote format 1.0, taken from git's history."""
    paths = ["memgraph", "ontology", "skills", "pyproject.toml", "tests/random_work.py", "tests/support.py"]
    archive = subprocess.run(["git", "archive", "--format=zip", FIRST_RELEASE, *paths], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {FIRST_RELEASE}")
    folder = tmp_path / "release"
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)

    def run(script, *arguments):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        done = subprocess.run(command, env={**os.environ, "PYTHONPATH": str(folder)}, cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    return run


READ_AND_WRITE = """
import json, sys
from memgraph import Memory
from memgraph.storage.commit import FORMAT

with Memory(sys.argv[1]) as memory:
    memory.call("memory_store_resource", {"model": "Person", "properties": {"name": "Ada", "desk": "9"}})
    print(json.dumps({
        "format": FORMAT,
        "nodes": {row.id: row.name for row in memory.query("SELECT ?id ?name { ?id mem:name ?name }")},
        "Ada": memory.recall("Ada").properties,
        "Cy": memory.recall("Cy").conflicts,
        "Postgres": memory.recall("Postgres").properties,
        "parser": memory.call("state_why", {"node": "parser"}).status,
        "book": memory.call("doc_flatten", {"rootId": "Pilot book"}).content,
        "notices": memory.recall("Ada").notices,
    }))
"""


def test_the_first_release_reads_and_writes_a_store_of_today(store, first_release):
    make_store(store)
    seen = first_release(READ_AND_WRITE, store)
    with Memory(store) as memory:
        assert seen == {
            "format": "1.0",
            "nodes": {row.id: row.name for row in memory.query("SELECT ?id ?name { ?id mem:name ?name }")},
            "Ada": memory.recall("Ada").properties,
            "Cy": memory.recall("Cy").conflicts,
            "Postgres": {"description": "Holds the orders"},
            "parser": "broken",
            "book": memory.call("doc_flatten", {"rootId": "Pilot book"}).content,
            "notices": [],
        }
        assert seen["Ada"]["desk"] == "9"
        assert memory.recall("Bo").properties == {"team": "core", "desk": "7"}
    assert not any(SECRET.encode() in data for data in files_of(store).values())


MERGE_AT_RANDOM = """
import json, random, shutil, sys
from pathlib import Path

sys.path.append("tests")
from random_work import exported, random_write
from memgraph import Memory

dice, stores = random.Random(3), [Path(sys.argv[1], name) for name in "abc"]
memories = [Memory(store) for store in stores]

def pull(store, other):
    if (other / "default/commits").is_dir():
        shutil.copytree(other / "default/commits", store / "default/commits", dirs_exist_ok=True)

for _ in range(10):
    random_write(memories[0], dice)
pull(stores[1], stores[0])
pull(stores[2], stores[0])
for _ in range(5):
    for memory in memories * 6:
        random_write(memory, dice)
    pull(*dice.sample(stores, 2))
pull(stores[0], stores[1])
pull(stores[0], stores[2])
print(json.dumps(exported(memories[0])))
"""


def test_branches_that_the_first_release_merged_read_as_they_did(tmp_path, first_release):
    expected = first_release(MERGE_AT_RANDOM, tmp_path)
    assert "sys:conflict" in expected
    with Memory(tmp_path / "a") as memory:
        assert exported(memory).splitlines() == expected.splitlines()


REASONING_WITH_GAPS = """
import sys
from memgraph import Memory

with Memory(sys.argv[1]) as memory:
    memory.call("memory_store_resource", {"model": "Project", "properties": {"name": "Harbour"}})
    memory.batch([
        {"tool": "graph_question", "params": {"question": "Who pays?"}},
        {"tool": "graph_connect", "params": {"from": "$0.id", "to": "Harbour", "type": "refines", "why": "It costs"}},
    ])
    memory.call("node_set_trigger", {"node": "Who pays?", "trigger": "tension"})
print("{}")
"""


def test_reasoning_that_the_first_release_let_pass_stays_green_until_it_is_reclassified(store, first_release):
    first_release(REASONING_WITH_GAPS, store)
    with Memory(store) as memory:
        memory.call("graph_rename", {"node": "Who pays?", "newName": "Nobody pays"})
        assert check_project(memory._session)["ok"]
        with pytest.raises(Refused, match="no why"):
            memory.call("node_set_trigger", {"node": "Nobody pays", "trigger": "hypothesis"})
