import json

import pytest
from support import commit_files, concept, connect, link, step, store_resource

from memgraph import InvalidInput, MemgraphError, Memory, NotFound, Refused


def test_a_chain_reaches_the_graph_through_references_and_titles(harbour, store):
    before = len(commit_files(store))
    result = harbour.batch(
        [concept("Far"), concept("Near"), connect("$0.id", "near"), connect("Harbour", "$1.id")], "m"
    )
    assert len(commit_files(store)) == before + 1
    assert harbour.recall("Far").links[0].id == result.results[1].id


def test_a_dry_run_judges_but_stores_nothing(harbour, store, tmp_path):
    before = commit_files(store)
    assert harbour.batch([concept("Idea"), connect("Idea", "Harbour")], "m", dry_run=True).commit is None
    with pytest.raises(Refused):
        harbour.batch([concept("Idea")], "m", dry_run=True)
    assert commit_files(store) == before
    assert harbour.search("Idea") == []
    with Memory(tmp_path / "unborn") as memory:
        memory.batch([concept("Idea")], "m", dry_run=True)
        memory.call("memory_reflect")
    assert not (tmp_path / "unborn").exists()


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (connect("$5.id", "Harbour"), "has not run yet"),
        (connect("$0.nope", "Harbour"), "It has id, name"),
        (step("graph_conect"), "Did you mean graph_connect"),
        (step("graph_rename", node="Ada", newNam="x"), "Did you mean newName"),
        (step("graph_rename", node="Ada", newName="x", project="other"), "one project"),
        (step("graph_batch", operations=[], commit_message="m"), "on its own"),
        (step("graph_add_concept", title="T", trigger="Thinking", understanding="u", why="w"), "reserved"),
    ],
)
def test_a_failing_operation_is_named(harbour, bad, said):
    with pytest.raises(MemgraphError, match=f"Operation 1 .*{said}"):
        harbour.batch([concept("Idea"), bad], "m")


def test_arguments_are_forgiven_but_text_is_left_alone(harbour):
    operations = [
        {
            "tool": "graph_add_concept",
            "params": json.dumps({"Title": 1984, "trigger": "Surprise", "understanding": "[1]", "why": "true"}),
        }
    ]
    harbour.call(
        "graph_batch",
        {"operations": json.dumps([*operations, connect("$0.id", "Ada")]), "commitMessage": "m", "dry_run": "False"},
    )
    recalled = harbour.call("memory_recall", {"name": "1984", "depth": "2"})
    assert (recalled.trigger, recalled.properties) == ("surprise", {"understanding": "[1]", "why": "true"})


@pytest.mark.parametrize(
    ("tool", "params", "limit"),
    [
        ("graph_batch", {"operations": [concept("x")] * 1001, "commit_message": "m"}, "MAX_OPERATIONS"),
        ("graph_batch", {"operations": [concept("x", why="é" * 500_001)], "commit_message": "m"}, "MAX_FIELD_BYTES"),
        ("node_set_metadata", {"node": "Ada", "metadata": '{"a":' * 40 + "1" + "}" * 40}, "MAX_NESTING"),
        ("node_set_metadata", {"node": "Ada", "metadata": '{"a":' * 40_000 + "1" + "}" * 40_000}, "deeply|NESTING"),
        ("memory_query", {"sparql": "#" * 70_000}, "MAX_QUERY_BYTES"),
        ("memory_recall", {"name": "\ud800"}, "surrogate"),
    ],
)
def test_limits_are_named(harbour, tool, params, limit):
    with pytest.raises(InvalidInput, match=limit):
        harbour.call(tool, params)


def test_revisions_keep_the_earlier_text_and_the_pivot(harbour):
    revise = step(
        "graph_revise",
        node="Poll the queue",
        understanding="Poll rarely.",
        why="Cost",
        before="Often",
        after="Rarely",
        pivot="The bill",
    )
    harbour.batch([revise], "Cheaper", agent="accountant")
    latest, first = harbour.call("node_get_revisions", {"nodeId": "Poll the queue"}).revisions
    assert latest["notes"] == {"why": "Cost", "before": "Often", "after": "Rarely", "pivot": "The bill"}
    assert latest["changes"] == [{"property": "understanding", "before": "Workers poll.", "after": "Poll rarely."}]
    assert (latest["agent"], first["agent"]) == ("accountant", "planner")


def test_upserts_merge_and_repeats_write_nothing(harbour, store):
    store_resource(harbour, "Person", "ada", role="intern", team="core")
    store_resource(harbour, "Person", "ADA ", role="lead")
    before = commit_files(store)
    assert store_resource(harbour, "Person", "Ada", role="lead").commit is None
    assert link(harbour, "Ada", "works_on", "Harbour").commit is None
    assert commit_files(store) == before
    assert harbour.recall("Ada").properties == {"role": "lead", "team": "core"}
    assert "- role: intern" in harbour.call("node_get_revisions", {"nodeId": "Ada"}).text
    with pytest.raises(InvalidInput, match="sets invalidated itself"):
        store_resource(harbour, "Person", "Ada", invalidated=True)


def test_answering_closes_a_question(harbour):
    def unresolved():
        return harbour.call("graph_find_by_trigger", {"trigger": "question", "unresolvedOnly": True}).nodes

    assert len(unresolved()) == 1
    harbour.batch(
        [
            step("graph_answer", question="Is the queue ordered?", answer="Yes", explanation="Tested"),
            connect("$0.answerId", "Redis"),
        ],
        "m",
    )
    assert unresolved() == []


def test_changing_a_links_relation_keeps_its_history(harbour):
    updated = harbour.call(
        "edge_update", {"from": "Poll the queue", "to": "Harbour", "type": "applies_to", "explanation": "Scope"}
    )
    [edge] = [entry for entry in harbour.recall("Poll the queue").links if entry.name == "Harbour"]
    assert (edge.relation, edge.properties) == ("appliesTo", {"why": "Its queue", "explanation": "Scope"})
    assert len(harbour.call("edge_get_revisions", {"edgeId": updated.id[:8]}).revisions) == 3
    harbour.call("graph_disconnect", {"from": "Poll the queue", "to": "Harbour"})
    with pytest.raises(NotFound, match="No open link"):
        harbour.call("graph_disconnect", {"from": "Poll the queue", "to": "Harbour"})


def test_metadata_triggers_and_references(harbour):
    metadata = {"score": 0.5, "runs": 3, "done": False, "name": "kept apart", "deep": {"a": [1, None]}, "tiny": 1e-30}
    harbour.batch(
        [
            step("node_set_metadata", node="Ada", metadata=metadata | {"gone": 1}),
            step("node_set_metadata", node="Ada", metadata={"gone": None}),
            step("node_set_trigger", node="Poll the queue", trigger="hypothesis"),
            step("graph_add_reference", node="Ada", refProject="default", refNodeId="Redis"),
        ],
        "m",
    )
    assert harbour.call("node_get_metadata", {"node": "Ada"}).metadata == metadata
    assert harbour.recall("Poll the queue", "hypothesis").model == "Insight"
    [reference] = harbour.recall("Ada").references
    assert reference["nodeId"] == harbour.recall("Redis").id
    assert reference["projectId"] == harbour.call("project_list").projects[0]["uuid"]


def test_history_filters_and_updates(harbour):
    def messages(**filters):
        return [commit["message"] for commit in harbour.call("graph_history", filters).commits]

    mark = harbour.call("graph_updates", {"since": "2000"}).latest
    link(harbour, "Harbour", "uses", "Redis")
    assert messages(agent="Planner") == ["Chose polling for the first version"]
    assert messages(node="Redis") == ["Link Harbour uses Redis", "Add Technology Redis"]
    assert messages(since=mark[:8]) == ["Link Harbour uses Redis"]
    assert messages(since="tomorrow") == []
    assert "+Harbour uses Redis" in harbour.call("graph_updates", {"since": mark}).text


def test_the_schema_extends_itself_with_provenance(harbour):
    store_resource(harbour, "Person", "Bo")
    with pytest.raises(Refused, match="Nearest: worksOn"):
        link(harbour, "Bo", "workingOn", "Harbour")
    with pytest.raises(InvalidInput, match="verb forms"):
        link(harbour, "Ada", "mentors", "Bo", new_relation_description="Teaches")
    link(
        harbour,
        "Ada",
        "mentors",
        "Bo",
        new_relation_description="Teaches",
        new_relation_verb_forms=["mentors"],
        agent_name="hr",
    )
    harbour.call("memory_extend_schema", {"kind": "model", "name": "incident report", "description": "An outage"})
    harbour.call("memory_extend_schema", {"kind": "property", "name": "severity", "description": "How bad"})
    assert store_resource(harbour, "incident_report", "Outage", severity=2).model == "IncidentReport"
    assert harbour.query('ASK { ?a mem:mentors ?b . mem:mentors rdfs:comment "Teaches" ; mem:capturedBy "hr" }')
    assert "mentors: Teaches (hr, " in harbour.call("memory_reflect").text
    amend = {"relation": "mentors", "add_verb_forms": ["coaches"], "remove_verb_forms": ["mentors"]}
    assert harbour.call("memory_amend_relation", amend).verb_forms == ["coaches"]
    with pytest.raises(InvalidInput, match="only forms that this project added"):
        harbour.call("memory_amend_relation", {"relation": "uses", "remove_verb_forms": ["uses"]})


def test_the_project_argument_switches_nothing(harbour):
    harbour.call("memory_store_resource", {"model": "Person", "properties": {"name": "Bo"}, "project": "side"})
    assert harbour.call("memory_recall", {"name": "Bo", "project": "side"}).name == "Bo"
    assert harbour.recall("Ada").name == "Ada"
    with pytest.raises(NotFound, match="Did you mean side"):
        harbour.call("memory_reflect", {"project": "sidee"})
    with pytest.raises(InvalidInput, match="cannot name a project"):
        harbour.call("project_switch", {"project": "../out"})
    harbour.call("project_switch", {"project": "side", "goal": "Try things"})
    assert "* side (1 node): Try things" in harbour.call("project_list").text


def test_revert_is_a_new_commit_that_keeps_later_work(harbour, store):
    store_resource(harbour, "Company", "Southgale")
    link(harbour, "Ada", "employedBy", "Northwind")
    mistake = harbour.batch(
        [
            step("memory_store_resource", model="Person", properties={"name": "Ada", "role": "chef"}),
            step("memory_store_resource", model="Person", properties={"name": "Nobody"}),
            step("memory_link", source_name="Ada", relation="employedBy", target_name="Southgale"),
        ],
        "Wrong person",
    ).commit["id"]
    later = store_resource(harbour, "Person", "Ada", team="core").commit["id"]
    before = commit_files(store)
    harbour.call("graph_revert", {"commit": mistake[:8]})
    assert commit_files(store)[:-1] == before
    assert (harbour.recall("Ada").properties, [e.name for e in harbour.recall("Ada").links]) == (
        {"team": "core"},
        ["Northwind", "Harbour"],
    )
    assert harbour.query('ASK { ?a mem:employedBy/mem:name "Northwind" }')
    assert harbour.search("Nobody") == []
    store_resource(harbour, "Person", "Ada", team="edge")
    with pytest.raises(Refused, match="later commit changed team"):
        harbour.call("graph_revert", {"commit": later})


def test_an_upsert_prefers_the_exact_spelling_among_twins(harbour):
    harbour.batch([concept("POLL THE QUEUE", "decision", skipDuplicateCheck=True), connect("$0.id", "Ada")], "m")
    assert store_resource(harbour, "Decision", "POLL THE QUEUE", owner="Ada").name == "POLL THE QUEUE"


def test_an_upsert_gives_an_untyped_import_its_model(memory):
    memory.call("memory_extend_schema", {"kind": "model", "name": "Entity", "description": "Of no known kind."})
    untyped = store_resource(memory, "Entity", "Bob", note="Imported").id
    assert store_resource(memory, "Person", "bob").id == untyped
    assert (memory.recall("Bob").model, memory.recall("Bob").properties) == ("Person", {"note": "Imported"})
