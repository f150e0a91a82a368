"""Contracts that hold for every declared operation."""

import json

import pytest
from scenarios import as_call, copy_store, examples, mode_for
from support import commit_files, link, step

from memgraph import MemgraphError, Memory, Refused, StoreError
from memgraph.facades.mcp.server import listed_tools
from memgraph.runtime.modes import MODES
from memgraph.runtime.registry import Kind, all_operations
from memgraph.storage import durable

OPERATIONS = all_operations()


def snapshot(memory):
    """The files, and every row of the catalog that describes the graph."""
    tables = (
        "SELECT id, body FROM graphs WHERE body NOTNULL",
        "SELECT * FROM nodes",
        "SELECT * FROM names",
        "SELECT * FROM links",
        "SELECT * FROM search",
    )
    session = memory._session
    return commit_files(session.settings.store), session.read(
        lambda view: [sorted(view.catalog.rows(table)) for table in tables]
    )


def test_every_write_rolls_back_whole_and_every_tool_runs_in_exactly_its_modes(harbour, store, tmp_path, monkeypatch):
    harbour.close()
    states = examples(store, tmp_path)

    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    faults = []
    for name, operation in OPERATIONS.items():
        source, params = states[name]
        tool, arguments = as_call(operation, params)
        copy = copy_store(source, tmp_path / "runs" / name)
        for mode in set(MODES) - operation.modes:
            with Memory(copy, mode=mode) as memory:
                for attempt in ((name, params), ("graph_batch", {"operations": [step(name)], "commit_message": "m"})):
                    with pytest.raises(Refused, match=f"not available in {mode} mode"):
                        memory.call(*attempt)
        for mode in operation.modes:
            with Memory(copy, mode=mode) as memory:
                assert memory.call("memory_help", {"tool": name}).name == name
                with pytest.raises(MemgraphError, match=r"Unknown argument|makes its own commit"):
                    memory.call("graph_batch", {"operations": [step(name, no_such_thing=1)], "commit_message": "m"})
        with Memory(copy, mode=mode_for(operation)) as memory:
            try:
                before = snapshot(memory)
                if operation.kind is Kind.WRITE:
                    with pytest.raises(MemgraphError, match=r"Operation 1 "):
                        memory.batch(
                            [
                                step(name, **params),
                                step("graph_archive", node="?"),
                            ],
                            "m",
                        )
                    with monkeypatch.context() as disk:
                        disk.setattr(durable, "_sync", full_disk)
                        with pytest.raises(StoreError, match="No space"):
                            memory.call(tool, arguments)
                    assert snapshot(memory) == before
                assert memory.call(tool, arguments).text
                assert (snapshot(memory) != before) <= operation.writes
            except (MemgraphError, AssertionError, pytest.fail.Exception) as fault:
                faults.append(f"{name}: {str(fault)[:300]}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("mode", MODES)
def test_tool_lists_are_flat_typed_and_within_budget(mode):
    # The budget is for what a model reads. Annotations stay with the client.
    tools = [tool.model_dump(by_alias=True, exclude_none=True, exclude={"annotations"}) for tool in listed_tools(mode)]
    most, size = {"lean": (10, 5_800), "general": (40, 17_140), "full": (1_000, 10**6)}.get(mode, (40, 10**6))
    listing = json.dumps(tools)
    assert len(tools) <= most
    assert len(listing) <= size
    assert "$ref" not in listing
    assert "anyOf" not in listing
    assert all("type" in schema for tool in tools for schema in tool["inputSchema"]["properties"].values())


def test_every_operation_and_parameter_is_described():
    assert [name for name, operation in OPERATIONS.items() if not operation.summary] == []
    assert [
        (name, p.name) for name, op in OPERATIONS.items() for p in op.parameters.values() if not p.description
    ] == []


def test_reads_in_a_batch_see_staged_changes_and_forget_them_on_rollback(harbour):
    staged = [
        step("memory_link", source_name="Ada", relation="uses", target_name="Redis"),
        step("memory_recall", name="Redis"),
    ]
    assert "<- uses Ada" in harbour.batch(staged, "m", dry_run=True).text
    link(harbour, "Harbour", "uses", "Redis")
    assert [entry.name for entry in harbour.recall("Redis").links] == ["Harbour"]
