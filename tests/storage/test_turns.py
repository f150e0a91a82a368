"""A server's writes that follow each other closely share a turn at the write lock."""

import os
import shutil
import subprocess
import sys
from datetime import timedelta

import pytest
from random_work import index_contents, rebuilt
from support import cli, commit_files, step, store_resource

from memgraph import Memory, Refused
from memgraph.graph.committing import wall_clock
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.storage import locks, turn

BUSY_SERVER = """
import itertools, os, sys
from pathlib import Path
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings

session = Session(Settings(Path(sys.argv[1]), long_lived=True))
for number in itertools.count():
    runner.call(session, "memory_store_resource", {"model": "Task", "properties": {"name": f"Job {number}"}})
    os.write(1, f"Job {number}\\n".encode())
"""


@pytest.fixture
def server(harbour, store):
    with Session(Settings(store, long_lived=True)) as session:
        yield session


@pytest.fixture
def endless_turns(monkeypatch):
    monkeypatch.setattr(turn, "IDLE_SECONDS", 600)
    monkeypatch.setattr(turn, "LONGEST_SECONDS", 600)


def person(name):
    return {"model": "Person", "properties": {"name": name}}


def add(session, *names):
    for name in names:
        runner.call(session, "memory_store_resource", person(name))


def batch(session, *operations):
    return runner.call(session, "graph_batch", {"operations": list(operations), "commit_message": "Several"})


def is_locked(store):
    lock = locks.acquire(store / "default/.cache/write.lock")
    if lock:
        lock.release()
    return not lock


def names_in(store):
    with Memory(store) as memory:
        return {row["name"] for row in memory.query("SELECT ?name { ?node mem:name ?name }")}


def assert_index_is_right(store):
    with Memory(store) as memory:
        assert index_contents(memory) == index_contents(rebuilt(memory))


def test_each_write_of_a_turn_is_on_disk_when_it_is_answered(server, store, endless_turns):
    before = len(commit_files(store))
    add(server, "Ines", "Jonas", "Kofi")
    assert is_locked(store) and len(commit_files(store)) == before + 3
    assert "Kofi" in runner.reply(server, "memory_recall", {"name": "Kofi"})
    assert not is_locked(store)
    assert_index_is_right(store)


def test_an_idle_server_gives_up_the_lock(server, harbour):
    add(server, "Ines")
    store_resource(harbour, "Person", "Jonas")
    assert harbour.search("Ines")


def test_a_refusal_undoes_only_its_own_write(server, store, endless_turns):
    add(server, "Ines", "Jonas")
    broken_link = step("memory_link", source_name="Kofi", relation="relatesTo", target_name="Nobody at all")
    with pytest.raises(Refused):
        batch(server, step("memory_store_resource", **person("Kofi")), broken_link)
    assert not is_locked(store)
    names = names_in(store)
    assert {"Ines", "Jonas"} <= names and "Kofi" not in names
    assert_index_is_right(store)


def test_commits_stay_in_order_when_the_clock_jumps_back_after_a_refusal(harbour, store, endless_turns):
    shifts = [timedelta(days=30)]
    with Session(Settings(store, long_lived=True, clock=lambda: wall_clock() + shifts[-1])) as server:
        add(server, "Ines")
        with pytest.raises(Refused):
            batch(server, step("memory_link", source_name="Ines", relation="relatesTo", target_name="Nobody at all"))
        shifts.append(timedelta(0))
        add(server, "Jonas")
    assert "Jonas" in max(commit_files(store), key=lambda path: path.name).read_text(encoding="utf-8")


def test_sparql_inside_a_write_sees_the_earlier_writes_of_the_turn(server, endless_turns):
    add(server, "Ines")
    asking = step("memory_query", sparql='ASK { ?node mem:name "Ines" }')
    result = batch(server, step("memory_store_resource", **person("Jonas")), asking)
    assert "true" in result.text.lower() and not result.notices


def test_a_large_write_is_stored_once_and_keeps_no_earlier_write_waiting(server, store, endless_turns):
    add(server, "Ines")
    first_turn, before = server.project._turn, len(commit_files(store))
    batch(server, *(step("memory_store_resource", **person(f"Worker {number}")) for number in range(30)))
    assert first_turn.is_over and len(commit_files(store)) == before + 1
    server.close()
    assert_index_is_right(store)


def test_files_that_arrive_during_a_turn_are_seen_by_its_next_write(server, store, tmp_path, endless_turns):
    clone = tmp_path / "clone"
    shutil.copytree(store, clone, ignore=shutil.ignore_patterns(".cache"))
    with Memory(clone) as other:
        store_resource(other, "Person", "Jonas")
    add(server, "Ines")
    theirs = max(commit_files(clone), key=lambda path: path.name)
    folder = store / theirs.parent.relative_to(clone)
    shutil.copy(theirs, folder)
    os.utime(folder, (0, folder.stat().st_mtime + 5))  # as git would, in a later tick of the clock
    runner.call(server, "memory_link", {"source_name": "Ines", "relation": "relatesTo", "target_name": "Jonas"})
    server.close()
    assert_index_is_right(store)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete open files")
def test_the_cache_is_deleted_during_a_turn(server, store, endless_turns):
    add(server, "Ines")
    shutil.rmtree(store / "default/.cache")
    add(server, "Jonas")
    server.close()
    assert {"Ines", "Jonas"} <= names_in(store)


def test_others_read_and_write_beside_a_server_that_never_pauses_and_is_then_killed(harbour, store):
    busy = subprocess.Popen([sys.executable, "-c", BUSY_SERVER, store], stdout=subprocess.PIPE, encoding="utf-8")
    with busy:
        try:
            acknowledged = [busy.stdout.readline().strip() for _ in range(20)]
            recalled = cli("recall", acknowledged[-1], store=store)
            store_resource(harbour, "Person", "Ines")
        finally:
            busy.kill()
        acknowledged += busy.stdout.read().splitlines()
    assert acknowledged[19] in recalled.stdout and "Warning" not in recalled.stdout + recalled.stderr
    assert {*acknowledged, "Ines"} <= names_in(store)
    assert_index_is_right(store)
