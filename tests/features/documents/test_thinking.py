from pathlib import Path

import pytest
from support import cli, concept, connect, step

from memgraph import Memory
from memgraph.errors import MemgraphError, Refused
from memgraph.runtime.modes import MODES

BY = {"agentId": "reader", "synthesizes_nodes": ["Poll the queue"]}
TEXT = "The queue stalled at noon.\nIt drained by one.\n"


@pytest.fixture
def thoughts(reader):
    reader("source_load", title="Report", content=TEXT)
    passage = reader("source_read", sourceId="Report", lines=1).id
    last = reader("doc_append_thinking", sourceId="Report", title="Xyzzy ends", thought="Xyzzy at the end", **BY)
    middle = reader(
        "doc_insert_thinking", nodeId=passage, atChar=9, thought="Xyzzy within", commit_message="Xyzzy", **BY
    )
    reader("source_read", sourceId="Report")
    return middle.id, last.id


def test_thoughts_sit_in_the_text_and_are_signed_and_translated(reader, thoughts):
    middle, last = thoughts
    reader("translate_thinking", thinking_node_id=last, thought_fluid="Plainly put")
    assert reader("source_export", sourceId="Report", thinkingMode="fluid").content == (
        "# Report\n\nThe queue\n\n> Xyzzy within\n\n stalled at noon.\n\n\n> Plainly put\n\nIt drained by one.\n"
    )
    assert "Xyzzy within" in str(reader("doc_read", nodeId="Report"))
    reader("doc_sign_thinking", thinkingId=middle, agentId="sceptic", contribution="Checked")
    unsigned = reader("doc_get_unsigned_thinking", requiredSigners=["reader", "sceptic"]).unsigned
    assert [(thought.id, thought.missing) for thought in unsigned] == [(last, ["sceptic"])]
    with pytest.raises(MemgraphError):
        reader("doc_sign_thinking", thinkingId="Poll the queue", agentId="sceptic")


def test_other_modes_see_an_unbroken_text_and_no_thought(harbour, run, reader, thoughts, store):
    reader("doc_create", title="Cites", content=f"{{{{node:{thoughts[1]}}}}}", isDocRoot=True)
    assert "Xyzzy" not in "".join(Path(reader("doc_generate", rootId=d).path).read_text() for d in ("Report", "Cites"))
    reader("graph_archive", node="Cites")
    assert "".join(passage.content for passage in run("source_export", sourceId="Report").passages) == TEXT
    seen = [
        run("doc_read", nodeId="Report", showRevisions=True),
        run("graph_history"),
        run("memory_reflect"),
        harbour.recall("Poll the queue", depth=2),
        harbour.search("xyzzy"),
        harbour.query("SELECT * { GRAPH ?g { ?s ?p ?o } }"),
        cli("export", store=store).stdout,
    ]
    assert not [text for text in map(str, seen) if "xyzzy" in text.lower() or thoughts[0] in text]
    assert reader("memory_search", text="xyzzy").hits
    changes = [
        step("graph_revise", node=thoughts[0], understanding="Changed", why="Because"),
        step("graph_archive", node=thoughts[0]),
        connect("Ada", thoughts[0], "relates"),
    ]
    for change in changes:
        with pytest.raises(MemgraphError):
            harbour.batch([change], "Reach for it")


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "synthetic_reader"])
def test_no_other_mode_makes_one(run, store, mode):
    run("source_load", title="Report", content=TEXT)
    attempts = [
        [concept("Hidden", "Thinking"), connect("$0.id", "Ada")],
        [step("doc_append_thinking", sourceId="Report", title="Hidden", thought="Hidden", **BY)],
        [step("source_commit", sourceId="Report", thought="Hidden", trigger="thinking")],
        [step("doc_to_concept", nodeId="Report", trigger="thinking")],
    ]
    with Memory(store, mode=mode) as memory:
        for attempt in attempts:
            with pytest.raises(Refused):
                memory.batch(attempt, "Try", "synthesizer")


@pytest.mark.parametrize(("node", "at"), [("Guide", 3), ("One", 0), ("Two", 4), ("Three", 11)])
def test_an_inserted_thought_leaves_the_file_as_it_was(run, guide, reader, node, at):
    before = run("doc_flatten", rootId="Guide").content
    reader("doc_insert_thinking", nodeId=node, atChar=at, thought="A pause", **BY)
    assert run("doc_flatten", rootId="Guide").content == before
    assert "A pause" in str(reader("doc_read", nodeId="Guide"))


def test_an_ordinary_node_committed_with_a_thought_has_an_origin_story(harbour, store):
    with Memory(store, mode="synthetic_reader") as reader:
        nodes = [concept("Hidden musing", "thinking"), concept("Open finding")]
        reader.batch([*nodes, connect("$0.id", "Harbour"), connect("$1.id", "Harbour")], "A hidden message")
        assert reader.recall("Open finding").origin["message"] == "A hidden message"
    assert harbour.recall("Open finding").origin["message"] == "Add Insight Open finding"
    assert "idden" not in str(harbour.call("graph_show_commit"))
