"""State and arguments for the reserved tools."""

from support import step

from memgraph.runtime.registry import all_operations

MODE = "synthetic_reader"


def prepare(memory):
    calls = {name: dict(found.example) for name, found in all_operations().items() if found.modes == {MODE}}
    setup = [
        step("doc_create", title="Retries", content="A job is tried again.", isDocRoot=True),
        step("source_load", title="Outage report", content="At noon the queue stalled.\n"),
        step(
            "doc_append_thinking", **calls["doc_append_thinking"] | {"title": "It drained unaided", "sourceId": "$1.id"}
        ),
    ]
    memory.batch(setup, "Began the report")
    return calls
