import shutil
import subprocess
import sys

import pytest
from features.transfer.sources import command, entity, facts, jsonl, relation, run_import
from support import MEMGRAPH, cli, commit_files, store_resource

from memgraph import Memory
from memgraph.errors import Refused, StoreError
from memgraph.features.transfer.importing import indexing, writing
from memgraph.storage import durable


@pytest.fixture
def file(tmp_path):
    """Large enough for several commits."""
    people = [entity(f"Person {number}") for number in range(400)]
    links = [relation(f"Person {number}", "knows", "Person 0") for number in range(400)]
    return jsonl(tmp_path / "memory.jsonl", *people, *links)


def test_a_full_disk_leaves_nothing(store, file, monkeypatch):
    write, written = durable.write_file, []

    def failing(target, *rest):
        written.extend([target] * (target.suffix == ".nq"))
        if len(written) == 2:
            raise OSError(28, "No space left on device")
        write(target, *rest)

    monkeypatch.setattr(durable, "write_file", failing)
    with pytest.raises(StoreError, match="No space left"):
        run_import(store, file)
    assert len(written) == 2 and not (store / "default" / "commits").exists()


def test_a_killed_import_is_invisible_and_the_next_clears_it_away(store, file, memory):
    store_resource(memory, "Project", "Kiln")
    dies_before_sealing = (
        "import os; from memgraph.features.transfer.importing.writing import Group; from memgraph.app.main import main;"
        "Group.seal = lambda *_: os._exit(9); main()"
    )
    killed = subprocess.run([sys.executable, "-c", dies_before_sealing, "--store", store, "import", file])
    left = set(commit_files(store))
    assert killed.returncode == 9 and len(left) == 3
    assert len(facts(store)[0]) == 1
    run_import(store, file)
    assert len(facts(store)[0]) == 401 and len(left.intersection(commit_files(store))) == 1


def test_two_imports_at_once_bring_it_in_once(store, file):
    both = [subprocess.Popen([*MEMGRAPH, "--store", store, "import", file], stdout=subprocess.PIPE) for _ in range(2)]
    said = [process.communicate()[0].decode() for process in both]
    assert [process.returncode for process in both] == [0, 0]
    assert sorted("Nothing new" in text for text in said) == [False, True]
    assert list(map(len, facts(store))) == [400, 400]


def test_two_branches_that_import_the_same_file_merge_to_one(store, tmp_path):
    file = jsonl(tmp_path / "memory.jsonl", entity("Zoë", "potter", "Fires"), relation("Zoë", "trains", "Zoë"))
    with Memory(store) as memory:
        store_resource(memory, "Project", "Kiln")
    other = shutil.copytree(store, tmp_path / "other", ignore=shutil.ignore_patterns(".cache"))
    for branch in (store, other):
        run_import(branch, file)
    alone = facts(store)
    shutil.copytree(other / "default" / "commits", store / "default" / "commits", dirs_exist_ok=True)
    assert facts(store) == alone and "0 conflicts" in command(store, "check")


def test_a_read_only_session_imports_nothing(store, file):
    with pytest.raises(Refused):
        run_import(store, file, read_only=True)
    assert not store.exists()


def test_what_cannot_be_imported_gets_a_remedy(store, tmp_path):
    (tmp_path / "notes.txt").write_text("Buy milk")
    assert "Give an Understanding Graph project" in cli("import", tmp_path / "notes.txt", store=store, code=2).stderr
    assert "no known store" in command(store, "import", tmp_path, code=2)
    assert "Check the path" in command(store, "import", tmp_path / "absent", code=2)


def test_progress_is_reported(store, file):
    calls = []
    run_import(store, file, progress=lambda *call: calls.append(call))
    assert [call[1:] for call in calls if call[0] == "Writing default"] == [(500, 801), (801, 801)]


def test_others_write_while_a_large_import_is_indexed(store, file, memory, monkeypatch):
    fill = indexing._fill

    def fill_then_write(*arguments):
        fill(*arguments)
        store_resource(memory, "Project", "Meanwhile")
        assert not memory.search("Person 7")

    monkeypatch.setattr(writing, "INDEXED_IN_PLACE", 10)
    monkeypatch.setattr(indexing, "_fill", fill_then_write)
    store_resource(memory, "Project", "Kiln")
    run_import(store, file)
    assert memory.recall("Meanwhile") and memory.recall("Person 7")["links"]
    exported, cache = command(store, "export"), store / "default" / ".cache"
    assert len(list(cache.glob("index-*"))) == 1
    memory.close()
    shutil.rmtree(cache)
    assert command(store, "export") == exported
