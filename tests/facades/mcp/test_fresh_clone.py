"""A server that starts on a large project without an index has one built meanwhile."""

import asyncio
import shutil
import time

import psutil
import pytest
from support import MEMGRAPH

from benchmarks.corpus import item, write_store
from benchmarks.measuring import call, connect
from memgraph.limits import Limits
from memgraph.storage import locks
from memgraph.storage.index.index import Index
from memgraph.storage.project import Project

NODES = 400


@pytest.fixture
def project(store):
    write_store(store, NODES)
    return Project(store / "default", Limits())


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def graphs_in(project):
    count = project.read(lambda index: index.catalog.sequence)
    project.close()
    return count


def test_the_index_is_built_before_any_call_asks_for_it(project, store, tmp_path):
    async def converse():
        async with connect([*MEMGRAPH, "--store", store, "mcp"], MEMGRAPH_HOME=str(tmp_path / "user")) as client:
            wait_until(lambda: project.indexed)
            return await call(client, "memory_search", {"text": item(7).name})

    assert item(7).name in asyncio.run(converse())


def test_a_call_waits_for_the_builder_and_is_told_its_progress(project, monkeypatch):
    expected, reports = graphs_in(project), []
    shutil.rmtree(project.cache.path)
    monkeypatch.setattr(Index, "build", None)  # here, but not in the builder
    served = Project(project.path, Limits(), progress=lambda *report: reports.append(report))
    served.build_ahead()
    assert graphs_in(served) == expected
    assert reports[-1] == ("Reading commits", NODES, NODES)


def test_a_call_builds_the_index_itself_if_no_process_can_be_started(project, monkeypatch):
    monkeypatch.setattr("sys.executable", str(project.path / "absent"))
    project.build_ahead()
    assert graphs_in(project) > NODES


def test_the_builder_ends_with_the_project(project):
    project.cache.prepare()
    lock = locks.acquire(project.cache.build_lock)  # so that the builder cannot finish
    others = set(psutil.Process().children())
    project.build_ahead()
    [builder] = set(psutil.Process().children()) - others
    project.close()
    assert not builder.is_running()
    lock.release()
    assert not project.indexed


def test_a_small_project_is_left_alone(store):
    write_store(store, 5)
    project = Project(store / "default", Limits())
    project.build_ahead()
    assert not project.attached
