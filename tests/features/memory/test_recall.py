from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, concept, connect, git, link, step, store_resource

from memgraph import InvalidInput, Memory, NotFound
from memgraph.text.dates import parse_period


def names(result):
    return [entry.name for entry in result.links]


def test_decisions_that_affect_a_persons_projects(harbour):
    store_resource(harbour, "Project", "Lighthouse")
    store_resource(harbour, "Decision", "Use Redis", rationale="It is already deployed")
    store_resource(harbour, "Decision", "Paint it red", rationale="Ships see it")
    link(harbour, "Use Redis", "affects", "Harbour")
    link(harbour, "Paint it red", "affects", "Lighthouse")

    recalled = harbour.recall("Ada", "Person", depth=2)
    rows = harbour.query(
        'SELECT ?decision WHERE { ?person mem:name "Ada" ; mem:worksOn ?project .'
        " ?d a mem:Decision ; mem:affects ?project ; mem:name ?decision } ORDER BY ?decision"
    )

    assert [entry.name for entry in recalled.links[0].links] == [row.decision for row in rows]
    assert [row.decision for row in rows] == ["Poll the queue", "Use Redis"]
    assert "It is already deployed" in recalled.text
    assert "It is simple" in recalled.text


def test_every_tool_sees_every_node(harbour):
    store_resource(harbour, "Decision", "Use Redis", rationale="It is already deployed")
    assert harbour.recall("poll THE queue", "decision").origin["message"] == "Chose polling for the first version"
    found = harbour.call("graph_find_by_trigger", {"trigger": "decision"}).nodes
    assert {node.name for node in found} == {"Use Redis", "Poll the queue"}


def test_depth_two_passes_through_a_shared_concept(harbour):
    harbour.call("memory_store_concept", {"concept_type": "Concept", "label": "Queues"})
    for source in ("Harbour", "Redis"):
        link(harbour, source, "hasConcept", "queues")
    assert "Harbour" in harbour.recall("Redis", depth=2).text
    assert "Harbour" not in harbour.recall("Redis").text


def test_a_node_is_found_by_id_prefix_alias_model_path_and_former_name(harbour):
    node = store_resource(harbour, "Technology", "Café", aliases="coffee, java")
    harbour.call("graph_rename", {"node": "Café", "newName": "Espresso"})
    for reference in (node.id, node.id[:8], "n_" + node.id[:8], "JAVA", "technology/espresso", "Cafe\u0301"):
        assert harbour.recall(reference).id == node.id


def test_ids_that_start_alike_are_shown_long_enough_to_tell_apart(harbour, monkeypatch):
    ids = iter(["aaaaaaaaaab222222222", "aaaaaaaaaac222222222", "aaaaaaaad22222222222"])
    monkeypatch.setattr("memgraph.graph.nodes.random_id", lambda: next(ids))
    shown = {"Tides turn": "aaaaaaaaaab", "Ropes fray": "aaaaaaaaaac", "Cranes rust": "aaaaaaaad"}
    for title in shown:
        harbour.batch([concept(title), connect("$0.id", "Poll the queue")], message=title)

    for title, short in shown.items():
        assert f" {short}]" in harbour.recall(title).text
        assert harbour.recall(short).id == harbour.recall(title).id


def test_an_ambiguous_name_lists_the_candidates_and_a_misspelt_one_the_likely(harbour):
    store_resource(harbour, "Technology", "Ada")
    with pytest.raises(InvalidInput, match=r"(?=.*\[Person)(?=.*\[Technology)"):
        harbour.recall("Ada")
    with pytest.raises(NotFound, match="Did you mean Harbour"):
        harbour.recall("Harbor")


def test_a_superseded_node_comes_last_and_is_labelled(harbour):
    harbour.batch(
        [step("graph_supersede", old="Poll the queue", new_name="Push", new_understanding="Push it", why="Lag")], "m"
    )
    assert [(e.name, e.status[:10]) for e in harbour.recall("Harbour").links if e.relation == "affects"] == [
        ("Push", "current"),
        ("Poll the queue", "superseded"),
    ]
    assert "superseded by Push" in harbour.recall("Poll the queue").text.splitlines()[0]


def test_a_forgotten_node_is_hidden_and_its_name_is_free(harbour):
    old = harbour.recall("Harbour").id
    harbour.call("memory_forget", {"model": "Project", "name": "Harbour", "reason": "Cancelled"})
    assert names(harbour.recall("Ada")) == []
    assert old not in [hit.id for hit in harbour.search("Harbour")]
    assert store_resource(harbour, "Project", "Harbour").id != old
    assert "Cancelled" in harbour.call("node_get_revisions", {"nodeId": old}).text


def test_a_backdated_job_change_ends_the_old_link_when_the_new_starts(harbour):
    store_resource(harbour, "Company", "Southgale")
    link(harbour, "Ada", "employedBy", "Northwind")
    link(harbour, "Ada", "employedBy", "Southgale", metadata={"linkValidFrom": "1 March 2024"})

    def employers(**when):
        return [entry.name for entry in harbour.recall("Ada", **when).links if entry.relation == "employedBy"]

    assert employers() == employers(as_of="2024-03-01") == ["Southgale"]
    assert employers(as_of="2024-02-29") == ["Northwind"]

    store_resource(harbour, "Company", "Eastmere")
    link(harbour, "Ada", "employedBy", "Eastmere", metadata={"linkValidFrom": "2023"})
    assert [employers(as_of=year) for year in ("2022", "2023", "2024")] == [["Northwind"], ["Eastmere"], ["Southgale"]]


@pytest.mark.parametrize(("mode", "was_true"), [("worldChange", True), ("correction", False), ("remove", False)])
def test_the_two_clocks(harbour, mode, was_true):
    store_resource(harbour, "Person", "Ada", role="intern")
    then = harbour.call("graph_history").commits[0]["time"]
    harbour.call("memory_unlink", {"source_name": "Ada", "relation": "worksOn", "target_name": "Harbour", "mode": mode})
    store_resource(harbour, "Person", "Ada", role="lead")

    believed = harbour.recall("Ada", as_of=then, clock="believed")
    assert (names(believed), believed.properties["role"]) == (["Harbour"], "intern")
    assert names(harbour.recall("Ada", as_of=then)) == ["Harbour"] * was_true
    assert names(harbour.recall("Ada")) == []
    assert harbour.query("ASK { ?s mem:worksOn ?o }") is False
    with pytest.raises(NotFound, match="not in memory"):
        harbour.recall("Ada", as_of="2001-01-01", clock="believed")


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-13",
        "13 March 2026",
        "March 13th, 2026",
        "13/03/2026",
        "3/13/2026",
        "2026/3/13",
        "2026年3月13日",
        "yesterday",
    ],
)
def test_dates_as_people_write_them(text):
    period = parse_period(text, datetime(2026, 3, 14, 9, tzinfo=UTC), "as_of")
    assert (period.start.isoformat(), period.end.isoformat()[:19]) == (
        "2026-03-13T00:00:00+00:00",
        "2026-03-13T23:59:59",
    )


@pytest.mark.parametrize(("text", "day"), [("2 wks ago", 1), ("48 hrs ago", 13), ("in 3 days", 18), ("next week", 22)])
def test_dates_counted_from_now(text, day):
    assert parse_period(text, datetime(2026, 3, 15, tzinfo=UTC), "until").start.day == day


@pytest.mark.parametrize("text", ["01/02/2026", "March 3", "soon", "2026-13-45", "2026-03-01 10:00 XYZ"])
def test_unclear_dates_are_refused(harbour, text):
    with pytest.raises(InvalidInput, match="Write it as"):
        harbour.recall("Ada", as_of=text)


def test_code_drift(tmp_path):
    git(tmp_path, "init", "-q")
    for content in ("one", "two"):
        (tmp_path / "queue.py").write_text(content)
        git(tmp_path, "add", "queue.py")
        git(tmp_path, "commit", "-qm", content)
    with Memory(tmp_path / ".memgraph") as memory:
        for name, commit in (("Stale", "HEAD~1"), ("Fresh", "HEAD")):
            anchor = git(tmp_path, "rev-parse", commit)
            store_resource(memory, "Pattern", name, description=name, anchorPath="queue.py", anchorCommit=anchor)
        store_resource(memory, "Pattern", "Odd", description="x", anchorPath="queue.py", anchorCommit="--output=made")
        assert "queue.py changed in 1 commit" in memory.recall("Stale").text
        assert memory.recall("Fresh").drift is memory.recall("Odd").drift is None
    assert not list(tmp_path.glob("made*"))


def test_a_hub_is_paged_for_agents_and_whole_in_the_terminal(harbour, store):
    from memgraph.runtime import runner

    operations = [op for n in range(300) for op in (concept(f"Finding {n}"), connect(f"${2 * n}.id", "Harbour"))]
    harbour.batch(operations, "Many findings")
    pages = [runner.reply(harbour._session, "memory_recall", {"name": "Harbour"})]
    while "page=" in pages[-1]:
        pages.append(runner.reply(harbour._session, "memory_recall", {"name": "Harbour", "page": len(pages) + 1}))
    assert len(pages) > 1
    assert all(len(page) <= 8000 and page.count("\n") < 200 for page in pages)
    assert "302 links" in pages[0]
    assert "".join(pages).count("<- refines") == cli("recall", "Harbour", store=store).stdout.count("<- refines") == 300


def test_a_link_to_itself(harbour):
    link(harbour, "Redis", "relatesTo", "Redis")
    assert names(harbour.recall("Redis", depth=2)) == ["Redis"]


@given(name=st.text(min_size=1, max_size=40), text=st.text(), key=st.text(min_size=1, max_size=10).filter(str.strip))
def test_any_unicode_survives_write_reopen_and_recall(tmp_path_factory, name, text, key):
    import rdflib
    from support import commit_files

    from memgraph.graph.nodes import tidy_name

    store, name = tmp_path_factory.mktemp("store"), tidy_name(f"«{name}»")
    text += '"\\\0\r\n\u0085\u2028\ufeff\U0001f600\\u0041'
    with Memory(store, redact=False) as memory:
        store_resource(memory, "Person", name, note=text)
        memory.call("node_set_metadata", {"node": name, "metadata": {f"{key}!": [text]}, "commit_message": text})
    for _ in ("from the index", "from the files"):
        with Memory(store) as memory:
            recalled = memory.recall(name)
            memory._session.project.discard_index()
        assert (recalled.name, recalled.properties) == (name, {"note": text, f"{key}!": [text]})
    for path in commit_files(store):
        assert text in {str(value) for _, _, value, _ in rdflib.Dataset().parse(path, format="nquads").quads()}


def test_a_hub_read_from_the_index_shows_each_neighbour_once_and_the_outdated_last(harbour, monkeypatch):
    operations = [op for n in range(20) for op in (concept(f"Finding {n}"), connect(f"${2 * n}.id", "Harbour"))]
    harbour.batch([*operations, connect("Finding 1", "Finding 0", "supersedes")], "Many findings")
    link(harbour, "Harbour", "relatesTo", "Harbour")
    harbour.call("memory_forget", {"name": "Finding 2", "reason": "Wrong"})
    harbour.call("graph_disconnect", {"from": "Finding 3", "to": "Harbour"})
    sorted_by_name = harbour.recall("Harbour")
    monkeypatch.setattr("memgraph.graph.recall.excerpt.MOST_SORTED", 5)
    monkeypatch.setattr("memgraph.graph.recall.traversal._FIRST_SLICE", 3)
    monkeypatch.setattr("memgraph.runtime.recalling._SUMMARY_ABOVE", 5)
    as_hub = harbour.recall("Harbour")
    assert sorted(names(as_hub)) == sorted(names(sorted_by_name)) and names(as_hub)[-1] == "Finding 0"
    assert [one.relation for one in as_hub.links] == [one.relation for one in sorted_by_name.links]
    assert f"{len(as_hub.links)} links: refines 18" in str(as_hub)
