import shutil
from pathlib import Path

import pytest
from support import commit_files, connect, step

from memgraph import Memory
from memgraph.errors import InvalidInput, MemgraphError, Refused


def test_passages_go_last_first_or_after_a_sibling(run, guide):
    run("doc_create", title="Between", content="", afterId="One")
    run("doc_create", title="Opening", content="", parentId="Guide", afterId="Guide")
    assert guide() == ["Guide", "Opening", "One", "Inner", "Between", "Two", "Three"]
    assert [p.name for p in run("doc_get_chain", startId="Between").chain] == ["Between", "Two", "Three"]
    assert [p.name for p in run("doc_get_path", nodeId="Inner").path] == ["Guide", "One", "Inner"]
    assert [p.name for p in run("doc_get_children", nodeId="One").children] == ["Inner"]
    assert [p.name for p in run("doc_list_roots").roots] == ["Guide"]
    around = str(run("doc_navigate", nodeId="Two"))
    assert all(text in around for text in ("previous: Between", "next: Three", "parent: Guide", "Text two."))
    assert "1 deeper passage" in str(run("doc_get_tree", rootId="Guide", maxDepth=1))


@pytest.mark.parametrize(
    ("params", "complaint"),
    [
        ({}, "isDocRoot"),
        ({"parentId": "Ada"}, "not part of a document"),
        ({"parentId": "Guide", "afterId": "Inner"}, "not a child"),
        ({"parentId": "Guide", "expressesIds": ["Pol the queue"]}, "Poll the queue"),
        ({"isDocRoot": True, "fileType": "../x"}, "no file extension"),
    ],
)
def test_a_misplaced_passage_is_refused(run, guide, store, params, complaint):
    before = commit_files(store)
    with pytest.raises(MemgraphError, match=complaint):
        run("doc_create", title="Stray", content="x", **params)
    assert commit_files(store) == before


def test_revisions_keep_the_old_content_and_search_finds_the_new(run, guide, harbour):
    run("doc_revise", nodeId="Two", content="About a walrus.", why="Wrong animal")
    [earlier] = run("doc_read", nodeId="Two", showRevisions=True).passages[0].revisions
    assert (earlier.content, earlier.why) == ("Text two.", "Wrong animal")
    assert "Text two." in str(run("node_get_revisions", nodeId="Two"))
    assert harbour.search("walrus")[0].name == "Two"
    with pytest.raises(Refused, match="why"):
        run("doc_revise", nodeId="Two", content="Unexplained")


def test_soft_references_follow_a_rename_even_if_the_old_name_is_taken(run):
    text = "{{char:Ada}} met {{char:Bo}}; {{other:Ada}}"
    assert "'Bo'" in str(run("doc_create", title="Tale", content=text, isDocRoot=True))
    run("graph_rename", node="Ada", newName="Adele")
    for name in ("Ada", "bo"):
        run("memory_store_resource", model="Person", properties={"name": name}, force=True)
    run("doc_revise", nodeId="Tale", content=text + "!", why="Emphasis")
    assert run("doc_read", nodeId="Tale").passages[0].content == "Adele met bo; {{other:Ada}}!"


def test_archived_and_superseded_passages_keep_the_order(run, guide):
    run("graph_archive", node="Two")
    run("graph_supersede", old="One", new_name="Uno", new_understanding="New text.", why="Rewritten")
    run("doc_create", title="Second", content="", afterId="Uno")
    run("doc_create", title="Deeper", content="", parentId="Uno")
    assert guide() == ["Guide", "Uno", "Inner", "Deeper", "Second", "Three"]
    assert "## Uno\n\nNew text." in run("doc_flatten", rootId="Guide").content


def test_cycles_lose_no_passage(harbour, guide):
    loops = [connect("Three", "One", "next"), connect("Inner", "Guide", "contains"), connect("Two", "Two", "next")]
    harbour.batch(loops, "Tangle it")
    assert guide() == ["Guide", "One", "Inner", "Two", "Three"]


def test_two_branches_that_append_both_survive_a_merge(run, guide, store, tmp_path):
    branch = shutil.copytree(store, tmp_path / "branch", ignore=shutil.ignore_patterns(".cache"))
    run("doc_create", title="Ours", content="", parentId="Guide")
    with Memory(branch) as other:
        other.call("doc_create", {"title": "Theirs", "content": "", "parentId": "Guide"})
    shutil.copy(commit_files(branch)[-1], commit_files(store)[-1].parent)
    run("doc_create", title="Last", content="", parentId="Guide")
    assert guide()[-4:] == ["Three", "Ours", "Theirs", "Last"]


@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("how", [{"mode": "headers"}, {"mode": "lines", "lineNumbers": [2, 5]}])
def test_a_split_leaves_the_file_as_it_was(run, guide, how, keep):
    text = "Lead on {{char:Ada}}.\n\n### Alpha\n\n```sh\n# no heading\n```\n\n### Beta\n\nEnd."
    run("doc_revise", nodeId="One", content=text, why="Longer")
    run("doc_link_concept", docNodeId="One", conceptId="Poll the queue")
    before = run("doc_flatten", rootId="Guide").content
    pieces = run("doc_split", nodeId="One", keepParent=keep, **how).ids
    assert len(pieces) == (2 if keep and how["mode"] == "headers" else 3)
    assert run("doc_flatten", rootId="Guide").content == before
    assert guide()[-3:] == ["Inner", "Two", "Three"]
    assert run("doc_get_concepts", nodeId="One" if keep else pieces[-1]).concepts[0].name == "Poll the queue"


def test_split_as_files_and_bad_cuts(run, guide):
    run("doc_revise", nodeId="Two", content="# A side\na\n# B side\nb\n", why="Two sides")
    with pytest.raises(InvalidInput, match="4 lines"):
        run("doc_split", nodeId="Two", mode="lines", lineNumbers=[9])
    with pytest.raises(InvalidInput, match="no Markdown heading"):
        run("doc_split", nodeId="Three", mode="headers")
    run("doc_split", nodeId="Two", mode="headers", asFiles=True)
    assert {root.name for root in run("doc_list_roots").roots} == {"Guide", "A side", "B side"}
    assert "side" not in run("doc_flatten", rootId="Guide").content


def test_merge_takes_over_text_children_and_links(run, guide):
    run("doc_link_concept", docNodeId="One", conceptId="Poll the queue", relation="implements")
    with pytest.raises(InvalidInput, match="Put it first"):
        run("doc_merge", nodeIds=["Inner", "One"])
    run("doc_merge", nodeIds=["Three", "One"], separator=" ", newTitle="Both")
    assert guide() == ["Guide", "Two", "Both", "Inner"]
    assert run("doc_read", nodeId="Both").passages[0].content == "Text three. Text one."
    assert run("doc_get_concepts", nodeId="Both").concepts[0].relation == "implements"


def test_a_passage_becomes_a_concept(run, guide, harbour):
    run("doc_to_concept", nodeId="One", trigger="decision")
    assert guide() == ["Guide", "Inner", "Two", "Three"]
    concept = harbour.recall("One", "Decision")
    assert concept.properties["understanding"] == "Text one." and "content" not in concept.properties
    assert [found.id for found in run("doc_get_concepts", nodeId="Guide").concepts] == [concept.id]
    made = run("doc_to_concept", nodeId="Two", moveContent=False)
    assert "Two" in guide() and run("doc_get_concepts", nodeId="Two").concepts[0].id == made.id


def test_weave_needs_a_reason_per_target_and_brevity(run, guide, harbour):
    reasons = [{"nodeId": "Ada", "why": "She chose"}, {"nodeId": "Redis", "why": "It was chosen"}]
    weave = {"parentId": "Guide", "title": "Woven", "content": "Ada chose Redis", "targetNodeIds": ["Ada", "Redis"]}
    with pytest.raises(InvalidInput, match="no why for Redis"):
        run("doc_weave", **weave, connections=reasons[:1])
    with pytest.raises(InvalidInput, match="maxWords"):
        run("doc_weave", **weave, connections=reasons, maxWords=2)
    harbour.batch([step("doc_weave", **weave, connections=reasons)], "Weave")
    assert "It was chosen" in str(harbour.recall("Woven"))


def test_code_split_at_its_comments_reads_as_before(run):
    run("doc_create", title="motd.py", content='TEXT = """\n# Welcome\nHello\n"""\n', isDocRoot=True)
    file = Path(run("doc_generate", rootId="motd.py").path)
    before = file.read_bytes()
    run("doc_split", nodeId="motd.py", mode="headers")
    assert file.read_bytes() == before


def test_a_heading_that_is_a_placeholder_does_not_stop_a_split(memory):
    memory.call("doc_create", {"title": "Guide", "content": "# Setup\nRun it.\n\n# Notes\nNone.", "isDocRoot": True})
    pieces = memory.call("doc_split", {"nodeId": "Guide", "mode": "headers"}).ids
    assert [memory.recall(piece).name for piece in pieces] == ["Setup", "Notes: Guide"]
    assert "\n# Notes\n" in memory.call("doc_flatten", {"rootId": "Guide"}).content


@pytest.mark.parametrize(
    ("tool", "params", "expected"),
    [
        ("doc_split", {"nodeId": "New", "mode": "lines", "lineNumbers": [2]}, "first new1 new2 child"),
        (
            "doc_split",
            {"nodeId": "New", "mode": "lines", "lineNumbers": [2], "keepParent": False},
            "first new1 new2 child",
        ),
        ("doc_merge", {"nodeIds": ["First", "New"]}, "first new1 new2 child"),
        ("doc_to_concept", {"nodeId": "New"}, "first child"),
    ],
)
def test_restructuring_a_successor_keeps_the_children_it_took_over(memory, tool, params, expected):
    memory.batch(
        [
            step("doc_create", title="book.txt", content="", isDocRoot=True),
            step("doc_create", title="First", content="first", parentId="$0.id"),
            step("doc_create", title="Old", content="old", parentId="$0.id"),
            step("doc_create", title="Child", content="child", parentId="Old"),
            step("graph_supersede", old="Old", new_name="New", new_understanding="new1\nnew2", why="w"),
        ]
    )
    with pytest.raises(InvalidInput, match="contains"):
        memory.call("doc_merge", {"nodeIds": ["Child", "New"]})
    memory.call(tool, params)
    assert memory.call("doc_flatten", {"rootId": "book.txt"}).content.split() == expected.split()
