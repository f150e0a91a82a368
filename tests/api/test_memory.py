import asyncio
import copy
import inspect
import json
import pickle
import threading
import typing

import pytest
from support import commit_files, step

import memgraph
from memgraph import AsyncMemory, InvalidInput, Memory, NotFound
from memgraph.api import results
from memgraph.facades.mcp.server import listed_tools
from memgraph.features.remembering.kinds import NoteKind
from memgraph.runtime.modes import MODES
from memgraph.storage import locks


def declared(kind):
    return {name for base in kind.__mro__ if base.__module__ == results.__name__ for name in base.__annotations__}


def test_remember_link_and_forget(memory):
    storm = memory.remember("All workers retried at once", kind="gotcha")
    retry = memory.remember("Delays double each time", kind="decision", why="It spreads the load", title="Back off")
    assert (retry.name, retry.kind, retry.created) == ("Back off", "decision", True)
    assert memory.link("Back off", "learnedFrom", storm.id, why="It showed the need").created
    [link] = [link for link in memory.recall(retry.id).links if link.id == storm.id]
    assert (link.relation, link.properties) == ("learnedFrom", {"why": "It showed the need"})

    assert memory.remember("Delays triple each time", why="Doubling was slow", replaces=retry.id).replaced == retry.id
    assert memory.forget(storm.id).name == storm.name
    with pytest.raises(NotFound):
        memory.recall(storm.name)


def test_remember_offers_the_kinds_of_the_tool():
    kinds, _ = typing.get_args(typing.get_type_hints(Memory.remember)["kind"])
    assert set(typing.get_args(kinds)) == set(typing.get_args(NoteKind))


def test_every_declared_field_is_in_the_result(harbour):
    note = harbour.remember("The gateway drops large batches")
    recalled = harbour.recall("Harbour", depth=2)
    found = [
        *(note, note.commit, recalled, recalled.origin, recalled.links[0]),
        *(harbour.link(note.id, "affects", "Ada"), harbour.search("gateway")[0], harbour.tools()[0]),
        *(harbour.forget(note.id), harbour.batch([step("memory_forget", name="Ada", reason="Left")])),
    ]
    assert len({type(result) for result in found}) == len(found)
    for result in found:
        assert declared(type(result)) and declared(type(result)) <= result.keys(), type(result)


def test_typed_results_are_the_dicts_of_call(harbour):
    recalled, plain = harbour.recall("Harbour"), harbour.call("memory_recall", {"name": "Harbour"})
    assert isinstance(recalled, memgraph.Recalled)
    assert (recalled, str(recalled), recalled.text) == (plain, str(plain), plain.text)
    assert pickle.loads(pickle.dumps(recalled)) == copy.deepcopy(recalled) == plain
    assert harbour.search("queue") == harbour.call("memory_search", {"text": "queue"}).hits


def test_a_row_works_whatever_its_variables_are_called(memory):
    [row] = memory.query(
        'SELECT ?items ?keys ?values ?get ?copy ?text ?self ?__class__ { BIND(3 AS ?items) BIND("k" AS ?keys) '
        'BIND(1.5 AS ?values) BIND(true AS ?get) BIND("t" AS ?text) BIND("s" AS ?self) BIND("c" AS ?__class__) }'
    )
    plain = {"items": 3, "keys": "k", "values": 1.5, "get": True, "copy": None, "text": "t", "self": "s"}
    plain["__class__"] = "c"
    assert (row.items + 1, row.keys.upper(), row.values, row.text, row.self) == (4, "K", 1.5, "t", "s")
    assert row == dict(row) == {**row} == dict(row.items()) == json.loads(json.dumps(row)) == plain
    assert pickle.loads(pickle.dumps(row)) == copy.deepcopy(row) == plain
    assert pickle.loads(pickle.dumps([row.items, row.keys, row.values])) == [3, "k", 1.5]


@pytest.mark.parametrize("mode", MODES)
def test_tools_are_those_of_the_server(store, mode):
    served = [(tool.name, tool.description, tool.input_schema) for tool in listed_tools(mode)]
    offered = json.loads(json.dumps(Memory(store, mode=mode).tools()))
    assert [tuple(tool.values()) for tool in offered] == served


def test_only_a_users_memory_is_exported_or_erased(harbour):
    for method in (harbour.export_user, harbour.erase_user):
        with pytest.raises(InvalidInput, match="user="):
            method()
    assert harbour.recall("Ada")


def test_async_memory_has_the_same_methods():
    for name, method in inspect.getmembers(Memory, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            assert inspect.signature(getattr(AsyncMemory, name)) == inspect.signature(method)
            assert name == "__init__" or inspect.iscoroutinefunction(getattr(AsyncMemory, name))


def test_async_calls_run_side_by_side(store):
    async def main():
        async with AsyncMemory(store) as memory:
            notes = await asyncio.gather(*map(memory.remember, ["Ferries stop at ten", "Trams run all night"]))
            assert (await memory.search("trams"))[0].id == notes[1].id
            with pytest.raises(NotFound):
                await memory.recall("Buses")

    asyncio.run(main())


@pytest.mark.parametrize("cancel", [False, True])
def test_the_loop_runs_while_a_write_waits_and_cancelling_withdraws_it(memory, store, cancel, monkeypatch):
    memory.remember("Ferries stop at ten")
    held, waiting = locks.acquire(store / "default" / ".cache" / "write.lock"), threading.Event()
    acquire = locks.acquire
    monkeypatch.setattr(locks, "acquire", lambda *arguments: waiting.set() or acquire(*arguments))

    async def main():
        async with AsyncMemory(store) as other:
            write = asyncio.create_task(other.remember("Trams run all night"))
            assert await asyncio.to_thread(waiting.wait, 60)
            assert not write.done()
            if cancel:
                write.cancel()
                await asyncio.wait([write])
            held.release()
            await asyncio.wait([write])

    asyncio.run(main())
    assert len(commit_files(store)) == (1 if cancel else 2)


def test_cancelling_a_query_frees_the_worker_for_the_next(store):
    endless = "SELECT (COUNT(*) AS ?n) { " + " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(9)) + " }"

    async def main():
        async with AsyncMemory(store, limits={"max_query_seconds": 120}) as memory:
            await memory.remember("Ferries stop at ten")
            assert await memory.query("ASK {}")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(memory.query(endless), 0.5)
            assert await asyncio.wait_for(memory.query("ASK {}"), 60)

    asyncio.run(main())


def test_an_empty_path_is_not_the_working_folder():
    with pytest.raises(InvalidInput, match="path is empty"):
        Memory("")
