import sqlite3
from contextlib import closing

import pytest
from features.transfer.sources import (
    assert_adds_nothing,
    command,
    database,
    edge,
    fingerprint,
    look,
    node,
    report,
    run_import,
)

from memgraph import Memory
from memgraph.errors import InvalidInput, NotFound
from memgraph.features.documents import sources
from memgraph.features.solvers import model as solvers
from memgraph.graph.documents import tree
from memgraph.graph.documents.queries import reserved_thoughts

COMMIT = {"id": "c_1", "message": "First thoughts", "agent_name": "planner", "created_at": "2025-01-01T10:00:00.500Z"}


def revision(understanding, day, why):
    return {"understanding": understanding, "timestamp": f"2025-01-{day:02}T08:00:00.000Z", "revisionWhy": why}


def test_a_messy_project_keeps_its_history(store, tmp_path, memory):
    revisions = [revision("One", 2, "Changed"), revision("Two", 3, "Back\n\n[Epistemic Journey]\nAFTER: a | PIVOT: b")]
    folder = database(
        tmp_path / "kiln",
        nodes=[
            node("n_00000001", "Twin", understanding="One", revisions=revisions, commit_id="c_1"),
            node("n_00000002", "Twin", "musing", metadata={"why": "mine", "name": "x", "a b": [1]}, revisions="[{"),
            node("n_00000003", "Gone", active=0, archive_reason="Wrong", archived_at="2025-01-05 00:00:00"),
            node("n_00000004", "", created_at="whenever", understanding="語" * 30_000),
            node("n_00000005", "Orphaned", active=0, archive_reason="Superseded"),
        ],
        edges=[
            edge("e_1", "n_00000001", "refines", "n_00000001"),
            edge("e_2", "n_00000001", "inspired_by", "n_00000002", revisions=[{"why": "Hunch"}]),
            edge("e_3", "n_00000001", "inspired_by", "n_00000002", why="Again"),
            edge("e_4", "n_00000001", "contradicts", "n_00000004", active=0, updated_at="2025-01-04 00:00:00"),
            edge("e_5", "n_00000001", "refines", "n_missing"),
        ],
        commits=[COMMIT, COMMIT | {"id": "c_2", "message": "Only metadata", "author": "zoe"}],
    )
    done = report(store, folder)
    assert done["added"] == {"commits": 2, "nodes": 5, "relations": 1, "links": 4}
    assert sorted(map(len, done["left_out"].values())) == [1, 1]
    versions = memory.call("node_get_revisions", {"nodeId": "n_00000001"})["revisions"]
    assert [(v["time"][:10], v["notes"]) for v in versions] == [
        ("2025-01-03", {"why": "Back", "after": "a", "pivot": "b"}),
        ("2025-01-02", {"why": "Changed"}),
        ("2025-01-01", {}),
    ]
    first = memory.recall("n_00000001")
    assert first["origin"]["message"] == "First thoughts" and first["origin"]["agent"] == "planner"
    assert sorted(link["relation"] for link in first["links"]) == ["inspiredBy", "inspiredBy", "refines"]
    then = memory.call("memory_recall", {"name": "n_00000001", "as_of": "2025-01-02", "clock": "believed"})
    assert then["properties"]["understanding"] == "Two" and "contradicts" in str(then)
    assert "Hunch" in str(memory.call("edge_get_revisions", {"edgeId": "e_2"}))
    second = memory.recall("n_00000002")["properties"]
    assert (second["why"], second["metadata.why"], second["name"], second["a b"]) == ("Seen", "mine", "x", [1])
    for name in ("Gone", "Orphaned"):
        with pytest.raises(NotFound, match="forgotten"):
            memory.recall(name)
    assert "planner (zoe): Only metadata" in command(store, "log")
    checked = command(store, "check")
    assert "IMPORTED" in checked and " 0 red" in checked
    assert_adds_nothing(store, folder)


def test_a_later_copy_adds_only_later_versions(store, tmp_path, memory):
    run_import(store, database(tmp_path / "kiln", nodes=[node("n_1", "Heat", understanding="One")], commits=[COMMIT]))
    memory.call("node_set_metadata", {"node": "Heat", "metadata": {"mine": "kept"}})
    revised = node("n_1", "Heat", understanding="Two", revisions=[revision("One", 2, "Measured")])
    done = report(store, database(tmp_path / "kiln", nodes=[revised], commits=[COMMIT]))
    assert (done["added"], done["updated"]) == ({}, {"nodes": 1})
    assert memory.recall("Heat")["properties"] == {"understanding": "Two", "why": "Seen", "mine": "kept"}
    assert len(memory.call("node_get_revisions", {"nodeId": "Heat"})["revisions"]) == 3


def test_thinking_is_hidden_and_reading_goes_on_where_it_stopped(store, tmp_path):
    text = "🔥 one\ntwo\nthree\n"
    folder = database(
        tmp_path / "kiln",
        nodes=[
            node("n_r", "Book", content="", is_doc_root=1),
            node("n_b", "Second", content="two\n"),
            node("n_a", "First", content="🔥 one\n"),
            node("n_t", "Private", "thinking", content="A hidden thought", commit_id="c_1"),
        ],
        edges=[
            *(edge(f"e_{child}", "n_r", "contains", child) for child in ("n_b", "n_t", "n_a")),
            edge("e_1", "n_a", "next", "n_t"),
            edge("e_2", "n_t", "next", "n_b"),
        ],
        commits=[COMMIT],
        text_sources=[
            {"id": "src_1", "title": "Book", "content": text, "position": 11, "root_node_id": "n_r"},
            {"id": "src_2", "title": "Unread", "content": "Later", "position": 0},
        ],
    )
    run_import(store, folder)

    def reading(view):
        book, unread = (sources.resolve_source(view, name) for name in ("src_1", "src_2"))
        order = [child.name for child in tree.children(view, book.root)]
        return order, book.last_passage().name, book.peek(99)[0], unread.peek(99)[0], book.root.id

    *found, root = look(store, reading)
    assert found == [["First", "Second"], "Second", "three\n", "Later"]
    assert not any(secret in command(store, "export") for secret in ("Private", "hidden thought", "First thoughts"))
    assert len(look(store, lambda view: view.links(source=root), mode="synthetic_reader")) == 3
    assert_adds_nothing(store, folder)


def test_solvers_keep_their_queue(store, tmp_path):
    made = {"created_at": "2025-01-01 10:00:00"}
    task = made | {"solver_id": "solver_1", "input_payload": "Work"}
    folder = database(
        tmp_path / "kiln",
        nodes=[node("n_1", "Heat")],
        solvers=[made | {"id": "solver_1", "name": "Critic", "role": "validation", "manifest": "Doubt"}],
        tasks=[
            task | {"id": "task_1", "status": "blocked"},
            task | {"id": "task_2", "status": "processing", "parent_task_id": "task_1", "depth": 1},
            task | {"id": "task_3", "status": "failed", "output_payload": "No"},
            task | {"id": "task_4", "solver_id": "solver_gone"},
        ],
        solver_feedback=[made | {"id": "f", "solver_id": "solver_1", "feedback_type": "pattern", "content": "Slower"}],
        enforcement_log=[made | {"id": "v", "target_id": "n_1", "light": "green", "pure_json": {}}],
        resource_locks=[
            {"id": "l1", "resource_id": "n_1", "holder_id": "a", "expires_at": "2999-01-01 00:00:00"},
            {"id": "l2", "resource_id": "n_1", "holder_id": "b", "expires_at": "2001-01-01 00:00:00"},
        ],
    )
    done = report(store, folder)
    assert done["added"] == {"nodes": 1, "solvers": 1, "tasks": 3, "pieces of feedback": 1, "verdicts": 1, "locks": 1}
    assert look(store, solvers.tally) == {"pending": 1, "processing": 0, "blocked": 1, "completed": 0, "failed": 1}
    assert look(store, lambda view: solvers.resolve_task(view, "task_3").text("sys:result")) == "No"
    assert_adds_nothing(store, folder)


def test_a_running_servers_log_is_read_and_left_alone(store, tmp_path, memory):
    folder = database(tmp_path / "kiln", nodes=[node("n_1", "Heat")])
    with closing(sqlite3.connect(folder / "store.db", isolation_level=None)) as server:
        server.execute("PRAGMA journal_mode = WAL")
        server.execute("UPDATE nodes SET title = 'Only in the log'")
        before = fingerprint(folder / "store.db-wal") | fingerprint(folder / "store.db")
        run_import(store, folder)
        assert before == fingerprint(folder / "store.db-wal") | fingerprint(folder / "store.db")
    assert memory.recall("n_1")["name"] == "Only in the log"


def test_a_projects_folder_comes_in_whole_or_not_at_all(store, tmp_path):
    for name in ("kiln", "wheel"):
        database(tmp_path / "projects" / name, goal=f"Run the {name}", nodes=[node("n_1", name)])
    damaged = tmp_path / "projects" / "wheel" / "store.db"
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:4096])
    with pytest.raises(InvalidInput, match="cut short"):
        run_import(store, tmp_path / "projects")
    assert not store.exists()
    damaged.write_bytes(whole)
    with pytest.raises(InvalidInput, match="folder being imported"):
        run_import(tmp_path / "projects", tmp_path / "projects")
    run_import(store, tmp_path / "projects")
    with Memory(store) as memory:
        projects = memory.call("project_list", {})["projects"]
    assert [(project["name"], project["goal"]) for project in projects] == [
        (n, f"Run the {n}") for n in ("kiln", "wheel")
    ]


def test_another_layout_loses_nothing_in_silence(store, tmp_path, memory):
    folder = database(
        tmp_path / "kiln",
        nodes=[
            node("n_1", None, text="Glaze", content="", confidence=0.7, references=[{"title": "A book"}]),
            node("n_1", "Twin", created_at="one spring"),
            node("n_3", "Private", "Thinking"),
        ],
        edges=[edge(None, "n_1", "refines", "n_1", weight=2), edge(None, "n_1", "relates", "n_1")],
        moods=[{"id": 1}],
    )
    done = report(store, folder)
    assert (done["added"]["nodes"], done["added"]["links"]) == (3, 2)
    assert [*done["left_out"].values()] == [["moods (1 row)"]]
    glaze = memory.recall("Glaze")
    assert (glaze["model"], glaze["properties"]["confidence"]) == ("Insight", 0.7)
    assert "A book" in str(glaze) and "weight: 2" in str(glaze) and "None/None" not in str(glaze)
    assert memory.recall("Twin")["properties"]["createdAsWritten"] == "one spring"
    assert "Private" not in command(store, "export")
    assert_adds_nothing(store, folder)


def test_a_node_whose_file_type_is_thinking_is_reserved(store, tmp_path, memory):
    run_import(store, database(tmp_path / "kiln", nodes=[node("n_1", "Aside", content="Walrus", file_type="thinking")]))
    assert memory.call("memory_search", {"query": "walrus"}).hits == []
    thoughts = look(store, reserved_thoughts, mode="synthetic_reader")
    assert [thought.name for thought in thoughts] == ["Aside"]


def test_a_document_dated_ahead_of_the_clock_keeps_its_tree(store, tmp_path):
    ahead = {"created_at": "2999-01-01 00:00:00"}
    nodes = [
        node("n_r", "Book", content="", is_doc_root=1),
        node("n_b", "Two", content="b"),
        node("n_a", "One", content="a"),
    ]
    edges = [edge(f"e_{child}", "n_r", "contains", child, **ahead) for child in ("n_b", "n_a")]
    run_import(
        store, database(tmp_path / "kiln", nodes=nodes, edges=[*edges, edge("e_1", "n_a", "next", "n_b", **ahead)])
    )
    children = look(store, lambda view: tree.children(view, tree.resolve_document(view, "Book")))
    assert [child.name for child in children] == ["One", "Two"]
