import json
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenarios import write_harbour
from support import cli, step, store_resource

from memgraph import InvalidInput, MemgraphError, Memory, Refused
from memgraph.runtime.registry import all_operations
from memgraph.storage import users

IDS = ["ada", "Ada", "ada ", "é", "e\u0301", "..", "../ada", "*", "default", "CON", "a\0b", "\ud800", "x" * 100_000]
EVERYTHING = "SELECT * { GRAPH ?g { ?s ?p ?o } }"


def names(memory):
    return {row.n for row in memory.query("SELECT ?n { ?s a mem:Technology ; mem:name ?n }")}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_ids_that_look_alike_are_different_users(store):
    memories = [Memory(store, user=user) for user in IDS]
    for number, memory in enumerate(memories):
        store_resource(memory, "Technology", f"Tool {number}")
    assert [names(memory) for memory in memories] == [{f"Tool {number}"} for number in range(len(IDS))]
    for memory in memories:
        memory.close()
    assert [path.name for path in store.parent.iterdir()] == [store.name]
    assert Memory(store).call("project_list").projects == []


@pytest.mark.parametrize("user", ["", 17, b"ada"])
def test_an_id_that_is_no_text_is_refused(store, user):
    with pytest.raises(InvalidInput, match="user's id"):
        Memory(store, user=user)


@pytest.fixture(scope="module")
def neighbours(tmp_path_factory):
    """A user beside another user and a project, whose every text and name has the word `zebra`."""
    store = tmp_path_factory.mktemp("neighbours")
    off = {"MEMGRAPH_EMBEDDINGS": "off"}
    (store / "config.toml").write_text('default_project = "zebraproject"')
    secrets = []
    for project, user in (("default", "zebrauser"), ("zebraproject", None), ("default", None)):
        with Memory(store, project, user=user, options=off) as other:
            secrets.append(store_resource(other, "Person", "Ada", description="zebra queue harbour").id)
            secrets.append(store_resource(other, "Project", "Harbour zebra").id)
    theirs = users.user_store(store, "zebrauser")
    secrets += ["zebra", theirs.name]
    ways = [
        *("*", "zebraproject", "zebraprojekt", "zebrauser", "default", "user/default", "personal", "local", "team"),
        *(f"../{theirs.name}", f"../../{theirs.parent.name}/{theirs.name}/default", "../../../zebraproject"),
        *(str(theirs / "default"), str(next(theirs.rglob("*.nq"))), str(store), *secrets[:6]),
    ]
    with Memory(store, user="own", options=off) as memory:
        write_harbour(memory)
        before = files_in(theirs) | files_in(store / "zebraproject") | files_in(store / "default")
        yield memory, ways, secrets
    assert files_in(theirs) | files_in(store / "zebraproject") | files_in(store / "default") == before
    assert {path.name for path in store.iterdir()} == {".users", "config.toml", "default", "zebraproject"}


def assert_nothing_crosses(memory, tool, params, secrets):
    """A reply may repeat what the caller said, so only what it adds counts."""
    try:
        result = memory.call(tool, params)
        reply = f"{result} {result!r}"
    except MemgraphError as error:
        reply = f"{error} {error.details!r}"
    said = json.dumps(params)
    own = repr(memory.export_user()) if any(secret in reply and secret not in said for secret in secrets) else ""
    assert "zebra queue" not in reply and "Harbour zebra" not in reply
    assert [secret for secret in secrets if secret in reply and secret not in said + own] == []


@pytest.mark.parametrize("tool", all_operations())
def test_no_tool_crosses_users(neighbours, tool):
    memory, ways, secrets = neighbours
    operation = all_operations()[tool]
    assert_nothing_crosses(memory, tool, dict(operation.example), secrets)

    @given(st.sampled_from(["project", *operation.parameters]), st.sampled_from(ways), st.booleans())
    def check(parameter, way, nested):
        call = step(tool, **{**operation.example, parameter: way})
        if nested or operation.nested_only:
            call = step("graph_batch", operations=[call], commit_message="Try", dry_run=True)
        assert_nothing_crosses(memory, call["tool"], call["params"], secrets)

    settings(max_examples=6)(check)()


def test_no_project_argument_reference_or_query_crosses_users(neighbours):
    memory, ways, secrets = neighbours
    for way in ways:
        for tool, params in (
            ("memory_search", {"text": "queue harbour", "projects": [way]}),
            ("memory_query", {"sparql": "SELECT ?d { ?s mem:description ?d }", "projects": [way]}),
            ("memory_recall", {"name": "Ada", "project": way}),
            ("project_switch", {"project": way}),
            ("source_load", {"title": "Theirs", "filePath": way}),
            ("graph_add_reference", {"node": "Harbour", "refProject": way, "refNodeId": "Ada"}),
        ):
            assert_nothing_crosses(memory, tool, params, secrets)
    assert "zebra queue" not in repr(memory.query(EVERYTHING))
    assert [project["name"] for project in memory.call("project_list").projects] == ["default"]


def test_a_user_is_offered_no_other_project_and_no_folder_of_the_host(store):
    tools = Memory(store, user="ada").tools()
    assert tools and not any({"project", "projects"} & tool.input_schema["properties"].keys() for tool in tools)
    with pytest.raises(InvalidInput, match="MEMGRAPH_OUTPUT_DIR"):
        Memory(store, user="ada", options={"MEMGRAPH_OUTPUT_DIR": "out"})


def test_the_stores_own_tools_and_git_do_not_reach_users(repository):
    with Memory(repository / "store", user="ada") as ada:
        ada.remember("Prefers aisle seats")
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=repository) == b""
    host = Memory(repository / "store", options={"MEMGRAPH_SOURCE_ROOT": str(repository)})
    with host, pytest.raises(Refused, match="inside a memory store"):
        host.call("source_load", {"title": "Theirs", "filePath": str(next(repository.rglob("*.nq")))})


@pytest.mark.parametrize("small_bytes", [250_000, 0])
def test_a_user_is_exported_and_erased_whole(store, tmp_path, monkeypatch, small_bytes):
    monkeypatch.setattr(users, "_SMALL_BYTES", small_bytes)
    with Memory(store, user="ada") as ada, Memory(store, "work", user="ada") as work, Memory(store, user="bo") as bo:
        ada.forget(ada.remember("Once lived in Tartu").id)
        for memory, name in ((ada, "Abacus"), (work, "Ledger"), (bo, "Quill")):
            store_resource(memory, "Technology", name)
            assert names(memory) == {name}
        exported = ada.export_user()
        assert exported.keys() == {"default", "work"} and "Tartu" in exported["default"]

        ada.erase_user()
        assert not users.user_store(store, "ada").exists()
        assert (names(ada), names(work), names(bo), work.export_user()) == (set(), set(), {"Quill"}, {})
        ada.erase_user()
        store_resource(work, "Technology", "Slate")
        assert names(work) == {"Slate"}
    (tmp_path / "ada.nq").write_bytes(exported["default"].encode())
    cli("import", tmp_path / "ada.nq", store=tmp_path / "restored")
    assert Memory(tmp_path / "restored").recall("Abacus")


def test_an_erasure_by_another_process_is_noticed(store):
    with Memory(store, user="ada") as ada:
        ada.remember("Prefers aisle seats")
        assert ada.search("seats")
        shutil.rmtree(users.user_store(store, "ada"))
        assert ada.search("seats") == []
        ada.remember("Flies from Lisbon")
        assert "aisle" not in ada.export_user()["default"]


def test_a_user_has_index_files_only_once_it_is_large(store):
    with Memory(store, user="ada") as ada, Memory(store, user="ada") as again:
        store_resource(ada, "Technology", "Abacus")
        assert names(again) == {"Abacus"} and again.search("abacus")
        assert not list(store.rglob("index-*"))
        store_resource(again, "Technology", "Ledger", description="long " * 60_000)
        store_resource(again, "Technology", "Quill")
        assert list(store.rglob("catalog.db"))
        assert names(ada) == {"Abacus", "Ledger", "Quill"} and ada.search("quill")


def test_threads_write_for_more_users_than_stay_open(store, monkeypatch):
    monkeypatch.setattr("memgraph.api.access._MOST_OPEN_USERS", 1)
    memories = [Memory(store, user=str(number % 3)) for number in range(6)]

    def work(turn):
        store_resource(memories[turn % 6], "Technology", f"Tool {turn}")
        assert memories[turn % 6].recall(f"Tool {turn}")

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, range(24)))
    for number, memory in enumerate(memories):
        assert names(memory) == {f"Tool {turn}" for turn in range(number % 3, 24, 3)}
    for memory in memories:
        memory.close()


def test_users_left_open_hold_no_thread_process_or_file_each(store, monkeypatch):
    monkeypatch.setattr("memgraph.api.access._MOST_OPEN_USERS", 2)
    monkeypatch.setattr(users, "_SMALL_BYTES", 0)
    process, memories, held = psutil.Process(), [], []
    for number in range(8):
        memories.append(Memory(store, user=str(number)))
        store_resource(memories[-1], "Technology", "Abacus")
        assert names(memories[-1]) == {"Abacus"}
        family = [process, *process.children()]
        held.append((threading.active_count(), len(family), sum(len(member.open_files()) for member in family)))
    assert all(late <= early for late, early in zip(held[-1], held[2], strict=True))
    for memory in memories:
        memory.close()


def test_users_share_one_model_and_embed_each_note_once(store, model, monkeypatch):
    from memgraph.search.embeddings.model import Model

    def search(user):
        with Memory(store, user=user, options=model) as memory:
            return memory.search("Which food must be avoided?")[0].name

    for user in ("ada", "bo"):
        with Memory(store, user=user, options=model) as memory:
            memory.remember("Allergic to peanuts and shellfish")
            memory.remember("Drives a blue van")
    threads = threading.active_count()
    assert search("ada") == "Allergic to peanuts and shellfish"
    monkeypatch.setattr(Model, "__init__", None)
    assert search("bo") == "Allergic to peanuts and shellfish"
    embedded, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda self, text: embedded.append(text) or embed(self, text))
    assert search("ada") == "Allergic to peanuts and shellfish"
    assert embedded and not any("peanuts" in text for text in embedded)
    assert threading.active_count() <= threads

    for file in store.rglob("*.msgpack"):
        file.write_bytes(file.read_bytes()[:100])
    assert search("ada") == "Allergic to peanuts and shellfish"
