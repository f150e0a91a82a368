"""Two branches edit one document: the merge has both edits, or says that it has not."""

import pytest
from branching import Repository
from support import git, step


def edit(tool, **arguments):
    return lambda memory: memory.batch([step(tool, **arguments)], "Edit")


MERGE = edit("doc_merge", nodeIds=["Tides", "Winds"])
ADD_CHILD = edit("doc_create", title="Gusts", content="Gusts come at dusk.", parentId="Winds")
REVISE = edit("doc_revise", nodeId="Winds", content="Winds are calm.", why="Measured")


def split(line=2, keep=True):
    return edit("doc_split", nodeId="Winds", mode="lines", lineNumbers=[line], keepParent=keep)


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "-qb", "main")
    repository = Repository(tmp_path)
    with repository.memory as memory:
        edit("doc_create", title="Pilot book", content="", isDocRoot=True)(memory)
        for title, text in (("Tides", "Tides turn twice."), ("Winds", "North in May.\nWest in June.\nEast in July.")):
            edit("doc_create", title=title, content=text, parentId="Pilot book")(memory)
        yield repository


def flattened(memory):
    return memory.call("doc_flatten", {"rootId": "Pilot book"})


@pytest.mark.parametrize(
    "removal",
    [
        MERGE,
        split(keep=False),
        edit("graph_archive", node="Winds"),
        edit("doc_to_concept", nodeId="Winds"),
    ],
    ids=["merged", "split", "forgotten", "converted"],
)
def test_a_new_child_outlives_its_parent(repository, removal):
    memory = repository.diverge(removal, ADD_CHILD)
    assert flattened(memory).content.count("Gusts come at dusk.") == 1
    assert memory.call("doc_get_path", {"nodeId": "Gusts"}).path[0].name == "Pilot book"


@pytest.mark.parametrize("keep", [True, False])
def test_the_same_split_twice_is_one(repository, keep):
    flat = flattened(repository.diverge(split(keep=keep), split(keep=keep)))
    assert (flat.content.count("North in May."), flat.content.count("East in July."), flat.notices) == (1, 1, [])


@pytest.mark.parametrize("keep", [True, False])
def test_different_splits_are_a_conflict(repository, keep):
    assert "split it differently" in str(flattened(repository.diverge(split(2, keep), split(3, keep))))


def test_a_revision_of_a_merged_passage_is_shown_wherever_the_old_text_is(repository):
    memory = repository.diverge(MERGE, REVISE)
    for reply in (flattened(memory), memory.call("doc_read", {"nodeId": "Pilot book"}), memory.recall("Tides")):
        assert "Winds are calm." in str(reply)
    assert "CONFLICT" in memory.call("memory_search", {"query": "north"}).text
    memory.call("memory_settle_conflict", {"node": "Tides", "keep": "other"})
    assert ("Winds are calm." in flattened(memory).content, flattened(memory).notices) == (True, [])
