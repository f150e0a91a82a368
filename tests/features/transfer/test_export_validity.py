"""Exports and `check` say of links and nodes what recall does."""

import json

import pytest
import rdflib
from features.transfer.sources import command
from support import link, store_resource

from memgraph.storage.terms import term

DATES = {
    "Redis": {"linkValidUntil": "2999-01-01"},
    "Kafka": {"linkValidFrom": "2999-01-01"},
    "Memcached": {"linkValidFrom": "2019-01-01", "linkValidUntil": "2020-01-01"},
}


@pytest.fixture
def dated(memory, store):
    store_resource(memory, "Project", "Harbour")
    for name, dates in DATES.items():
        store_resource(memory, "Technology", name)
        link(memory, "Harbour", "uses", name, metadata=dates)
    return store


@pytest.fixture
def contested(memory, store):
    for name in ("Redis", "Kafka", "Memcached"):
        store_resource(memory, "Technology", name)
    link(memory, "Redis", "supersedes", "Memcached")
    link(memory, "Kafka", "supersedes", "Memcached")
    return store


def test_only_the_link_that_holds_is_an_edge_or_a_triple(dated):
    graph = json.loads(command(dated, "export", "--format", "json"))
    [redis] = [node["id"] for node in graph["nodes"] if node["name"] == "Redis"]
    assert [edge["target"] for edge in graph["edges"]] == [redis]
    turtle = rdflib.Graph().parse(data=command(dated, "export", "--format", "turtle"), format="turtle")
    assert [
        target[-len(redis) :] for _, relation, target in turtle if relation == rdflib.URIRef(term("uses")[1:-1])
    ] == [redis]


def test_a_page_keeps_future_and_ended_links_apart(dated, tmp_path):
    command(dated, "export", "--format", "markdown", "--output", tmp_path / "pages")
    page = next((tmp_path / "pages").glob("harbour-*.md")).read_text(encoding="utf-8")
    sections = dict(section.split("\n\n", 1) for section in page.split("\n## ")[1:])
    assert "Redis" in sections["Links"] and "until 2999-01-01" in sections["Links"]
    assert "Kafka" in sections["Future links"] and "withdrawn" not in page
    assert "Memcached" in sections["Ended links"]


def test_rival_successors_are_marked_in_every_drawing(contested, tmp_path):
    nodes = json.loads(command(contested, "export", "--format", "json"))["nodes"]
    marks = {node["name"]: (node["status"], len(node["doubts"])) for node in nodes}
    assert marks == {"Redis": ("current", 1), "Kafka": ("current", 1), "Memcached": ("superseded", 1)}
    assert command(contested, "export", "--format", "mermaid").count("CONFLICT") == 3
    command(contested, "export", "--format", "markdown", "--output", tmp_path / "pages")
    assert "**CONFLICT: Kafka" in next((tmp_path / "pages").glob("redis-*.md")).read_text(encoding="utf-8")


@pytest.mark.parametrize("remedy", ["forget", "supersede"])
def test_check_counts_rival_successors_once_until_they_are_settled(contested, memory, remedy):
    checked = command(contested, "check", code=1)
    assert checked.count("CONFLICT") == 1 and "1 conflict," in checked
    if remedy == "forget":
        memory.call("memory_forget", {"name": "Kafka", "reason": "Not chosen"})
    else:
        link(memory, "Redis", "supersedes", "Kafka")
    assert "0 conflicts" in command(contested, "check")
