"""Writes a store that uses every part of format 1.1, with its export.

PYTHONPATH=.:tests python -m release.make_store tests/release/format-1.1
"""

import shutil
import sys
from pathlib import Path

from scenarios import write_harbour
from support import cli, concept, connect, link, step, store_resource

from benchmarks.growth import distill, reconcile
from memgraph import Memory
from memgraph.features.maintenance.erasing import erase
from memgraph.runtime.writing import transact

SECRET = "zq7hunter42"


def make_store(store):
    with Memory(store, mode="full") as memory:
        session = memory._session
        session.settings = session.settings._replace(find_person=lambda: "Maintainer")
        transact(session, lambda tx: tx.project_uuid("git:.memgraph/default"))
        write_harbour(memory)
        for number in range(12):
            reconcile(memory, store, number)
        for number in range(2):
            distill(memory, store, number)
        _edit_a_document(memory)
        _remember(memory)
        _branch(memory, store)
        _erase(memory)
    for ignored in (".cache", "context"):
        shutil.rmtree(store / "default" / ignored, ignore_errors=True)


def _remember(memory):
    """The notes are about files of this checkout."""
    first = memory.remember("`requires-python` keeps out 3.10", kind="gotcha", files=["pyproject.toml"])
    memory.remember("`requires-python` keeps out 3.10 and older", replaces=first.id)
    memory.remember("A timeout by signal never fired", kind="dead_end", files=["memgraph/workers.py#Worker", "docs"])
    question = memory.remember("Should erased ids be reused?", kind="question")
    memory.call("memory_keep", {"node": question.id})


def _edit_a_document(memory):
    steps = [
        step("doc_create", title="Pilot book", content="", isDocRoot=True),
        step("doc_create", title="Tides", content="Tides turn twice.\nSprings run hard.", parentId="Pilot book"),
        step("doc_create", title="Winds", content="North in May.", parentId="Pilot book"),
        step("doc_merge", nodeIds=["Tides", "Winds"]),
        step("doc_split", nodeId="Tides", mode="lines", lineNumbers=[2]),
    ]
    for one in steps:
        memory.batch([one], "Write the pilot book")


def _branch(memory, store):
    """Files leave and return, as they do when git changes the branch."""

    def taken_away(result):
        [path] = store.rglob(f"*{result.commit['id']}.nq")
        return path, path.rename(path.with_suffix(".away"))

    # A cherry-pick that was written on and merged back.
    store_resource(memory, "Person", "Bo", role="intern")
    removal = store_resource(memory, "Person", "Bo", role=None)
    store_resource(memory, "Person", "Bo", team="core")
    away = [taken_away(removal)]
    store_resource(memory, "Person", "Bo", desk="7")
    # Two branches that each add one node, and disagree.
    away.append(taken_away(store_resource(memory, "Person", "Cy", role="pilot")))
    store_resource(memory, "Person", "Cy", role="cook")
    # One branch erases its node, and another has one of the same name.
    away.append(taken_away(store_resource(memory, "Technology", "Postgres", description="Holds the orders")))
    store_resource(memory, "Technology", "Postgres", description=f"The password is {SECRET}")
    link(memory, "Harbour", "uses", "Postgres")
    erase(memory._session, "Postgres", confirmed=True)
    for path, hidden in away:
        hidden.rename(path)
    store_resource(memory, "Person", "Cy", team="galley")


def _erase(memory):
    memory.batch([concept("A leaked key", understanding=f"It is {SECRET}"), connect("$0.id", "Bo")], "Found it")
    erase(memory._session, "A leaked key", confirmed=True)
    di = step("memory_store_resource", model="Person", properties={"name": "Di"})
    erase(memory._session, memory.batch([di], f"Logged in with {SECRET}").commit["id"], confirmed=True)
    memory.call("source_load", {"title": "Logbook", "content": f"The gate code is {SECRET}.\nThe end.\n"})
    memory.call("source_read", {"sourceId": "Logbook", "lines": 1, "commit_message": "Read on"})
    erase(memory._session, memory.call("doc_get_children", {"nodeId": "Logbook"}).children[0].id, confirmed=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir()  # a frozen store is never made again
    make_store(folder / "store")
    export = cli("export", store=folder / "store", env={"TOOL_MODE": "synthetic_reader"}).stdout
    (folder / "export.nq").write_bytes(export.encode())
    shutil.rmtree(folder / "store" / "default" / ".cache")
