"""What agents really send, and what they are told."""

from datetime import date
from pathlib import Path
from typing import Any, Literal

import msgspec
import pytest
from support import cli, concept, connect, step, store_resource

from memgraph import InvalidInput, MemgraphError
from memgraph.runtime.coercion import loosen
from memgraph.runtime.runner import reply
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings


@pytest.mark.parametrize(
    ("given", "annotation", "meant"),
    [
        (" TRUE ", bool, True),
        ("Off", bool, False),
        (" 3 ", int, 3),
        (3.5, str, "3.5"),
        (date(2020, 1, 2), str, "2020-01-02"),
        ("dead-end", Literal["dead_end"], "dead_end"),
        ("one", list[str], ["one"]),
        ('["a", 2]', list[str], ["a", "2"]),
        ("{'a': True,}", dict[str, Any], {"a": True}),
    ],
)
def test_each_slip_that_is_mended_here_is_one_that_msgspec_refuses(given, annotation, meant):
    assert msgspec.convert(loosen(given, annotation), annotation, strict=False) == meant
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(given, annotation, strict=False)


def test_other_words_and_shapes_for_the_same_call(harbour):
    harbour.call("memory_link", {"from": "Harbour", "to": "Redis", "type": "uses", "reason": "Its queue"})
    harbour.call("memory_store_resource", {"type": "person", "properties": "{'name': 'Bo', 'remote': True,}"})
    done = harbour.batch(
        [
            {"name": "mcp__memgraph__memory_recall", "arguments": '{"id": "Harbour", "depth": ""}'},
            {"tool": "graph_add_concept", "name": "A paper", "trigger": "reference", "understanding": "u", "why": "w",
             "references": "https://example.org/paper"},
            step("doc_create", title="settings.json", content={"retries": 3}, isDocRoot="yes"),
            step("doc_weave", parentId="$2.id", title="Part", content="$1", targetNodeIds='["$1.id"]',
                 connections={"node": "$1.id", "why": "It cites it"}),
            step("graph_connect", source="$1.id", target="Bo", type="madeBy", why="w"),
        ]
    )  # fmt: skip
    assert {"why": "Its queue"} in [link.properties for link in done.results[0].links]
    assert harbour.recall("Bo").properties == {"remote": True}
    assert harbour.recall("A paper").references == [{"url": "https://example.org/paper"}]
    assert [p.content for p in harbour.call("doc_read", {"id": "settings.json"}).passages] == [
        '{\n  "retries": 3\n}',
        "$1",
    ]


@pytest.mark.parametrize(
    ("operations", "said"),
    [
        ([concept("Fresh"), connect("$0", "Ada")], 'exactly "$0.id"'),
        ([connect("Fresh", "Ada"), concept("Fresh")], "made by a later operation"),
        ([connect("Ada", "Redis"), connect("$0.id", "Ada")], "That id is the link Ada refines Redis"),
        ([concept("Poll the queue", "decision"), connect("Poll the queue", "Ada")], "is stored already"),
        ([concept("Fresh"), {"title": "Other"}], "no tool is named"),
        (
            [step("memory_store_resource", model="Person", name="Bo", role="dev")],
            "'name', 'role'. Fields of your own go",
        ),
        ([step("memory_store_resource", model="Person", properties={"title": "Bo"})], "properties has no name"),
        ([step("memory_store_resource", model="tension", properties={"name": "Bo"})], "is a trigger"),
        ([step("graph_revise", node="Ada", title="Bo", why="w")], "Unknown argument 'title'. Usage"),
        ([step("graph_decide", question="Which?", chosen="Ada")], "options is missing"),
        ([step("graph_purge", reason="r")], "graph_archive"),
        ([step("graph_history", since="deadbeef")], "No commit has the id"),
    ],
)
def test_a_refusal_names_the_real_mistake(harbour, operations, said):
    with pytest.raises(MemgraphError) as error:
        harbour.batch(operations)
    assert said in str(error.value)


def test_a_write_says_when_it_did_less_than_it_seems(harbour):
    assert "memory_link with uses" in str(store_resource(harbour, "Project", "Harbour", uses="redis"))
    assert str(store_resource(harbour, "Person", "Ada")).startswith("Already stored")
    assert "as it was" in str(harbour.call("graph_revise", {"node": "Poll the queue", "after": "Push", "why": "w"}))
    assert "Agents: planner, python" in str(harbour.call("graph_history", {"agent": "planer"}))


def test_help_explains_the_vocabulary(memory):
    for topic, term in (("Triggers", "tension"), ("relations", "learnedFrom"), ("model", "Pattern")):
        assert memory.call("memory_help", {"tool": topic}).meanings[term]


def test_an_unlisted_read_is_paged_through_the_batch(memory, store):
    memory.call("doc_create", {"title": "Long", "content": "line\n" * 250 + "the end", "isDocRoot": True})
    batch = {"operations": [step("doc_flatten", rootId="Long")]}
    with Session(Settings(store, mode="general")) as session:
        assert "page=2" in reply(session, "graph_batch", batch)
        assert "the end" in reply(session, "graph_batch", batch | {"page": 2})
        assert "the end" in reply(session, "graph_batch", {"operations": [step("doc_flatten", id="Long", page=2)]})


def test_python_values_are_stored_as_the_data_they_stand_for(memory):
    key = "AKIA" + "Q" * 16
    store_resource(memory, "Person", "Ada", aliases=("A1", None), born=date(1990, 1, 2), at=Path("a"), keys={key})
    assert memory.batch(step("memory_recall", name="a1")).results[0].properties == {
        "aliases": ["A1"],
        "at": "a",
        "born": "1990-01-02",
        "keys": ["[redacted AWS access key]"],
    }
    for mistake in (lambda: memory.query("\ud800"), lambda: memory.batch(None), lambda: memory.call(None)):
        with pytest.raises(InvalidInput):
            mistake()


def test_replies_say_what_follows_from_a_write(harbour):
    store_resource(harbour, "Pattern", "Retry", description="At once")
    assert harbour.call("graph_revise", {"node": "Retry", "understanding": "Later", "why": "w"}).warnings == []
    assert harbour.recall("Retry").properties == {"description": "Later"}
    assert "keeps its earlier why" in str(harbour.batch([connect("Poll the queue", "Harbour", "affects")]))
    harbour.call("graph_supersede", {"old": "Poll the queue", "title": "Push", "understanding": "u", "why": "w"})
    assert "is current again" in str(harbour.call("memory_forget", {"name": "Push", "reason": "r"}))
    with pytest.raises(InvalidInput, match="from 0 to 1"):
        harbour.call("graph_batch", {"operations": [concept("X")], "commit_message": "m", "warningThreshold": 80})


def test_the_terminal_says_where_to_look(store):
    assert "goes before the command" in cli("recall", "Ada", "--store", store, code=2).stderr
    assert "goes after the command" in cli("--json", "orient", code=2).stderr
    assert "Did you mean recall" in cli("recal", code=2).stderr
    assert "Project default is empty" in cli("recall", "Ada", store=store, code=1).stderr
