import pytest
from features.transfer.sources import CMG, assert_adds_nothing, cmg, command, report, run_import
from support import link, store_resource

from memgraph.errors import InvalidInput

MADE = "2025-03-01T12:00:00Z"


def resource(model, name, **more):
    return {"a": f"@{model}", "name": name, "createdAt": MADE, **more}


def between(source, relation, target, **more):
    ends = {"linkSource": f"@{source}", "linkRelation": relation, "linkTarget": f"@{target}"}
    return {"a": "@CrossLink", **ends, "linkCreatedAt": MADE, **more}


ENDED = {"linkInvalidatedAt": "2025-04-01T00:00:00Z", "linkValidUntil": "2025-04-01T00:00:00Z"}
STORE = {
    "resource_old": resource("Person", "Zoë", invalidated="true", invalidatedAt="2025-03-02T00:00:00Z"),
    "resource_zoe": resource("Person", "Zoë", aliases="Z, the potter", trigger="tea", createdAt="2025-03-03T00:00:00Z"),
    "resource_mill": resource("Company", 'The "Mill"', capturedBy="desk/2"),
    "concept_clay": {"a": "@Skill", "label": "Throwing"},
    "link_1": between("resource_zoe", "employedBy", "resource_mill", linkValidFrom="June 2019", **ENDED),
    "link_2": between("resource_zoe", "employedBy", "resource_mill", linkValidFrom="01/02/2025", grade="senior"),
    "link_3": between("resource_zoe", "coaches", "resource_zoe", linkValidFrom="yesterday"),
    "link_4": between("resource_zoe", "hasSkill", "concept_gone"),
    "coaches": {"a": "@RelationType", "verbForms": "is coaching", "definedAt": MADE},
    "uses": {"a": "@RelationType", "verbForms": "leans on"},
}


def test_a_messy_store_keeps_both_clocks(store, tmp_path, memory):
    file = cmg(tmp_path / "graph.nq", **STORE)
    done = report(store, file)
    assert done["added"] == {"relations": 1, "verb form lists": 1, "resources": 3, "concepts": 1, "links": 3}
    assert [*done["left_out"].values()] == [["Zoë hasSkill ?"]]
    now = memory.recall("the potter")
    assert now["id"] == memory.recall("zoe")["id"] and now["properties"]["trigger"] == "tea"
    assert "(grade: senior; validFromAsWritten: 01/02/2025)" in str(now) and "since 2025-02-28" in str(now)
    assert "since 2019-06-01; until 2025-04-01" in str(memory.call("memory_recall", {"name": "Zoë", "as_of": "2020"}))
    assert memory.recall('The "Mill"')["origin"]["agent"] == "desk/2"
    assert not store_resource(memory, "Person", "Zoë")["created"]
    assert not link(memory, "Zoë", "employedBy", 'The "Mill"')["created"]
    assert all(form in command(store, "export") for form in ('"is coaching"', '"leans on"'))
    assert "0 conflicts" in command(store, "check")
    assert_adds_nothing(store, file)


def test_a_link_closed_in_the_source_since_is_closed_here(store, tmp_path, memory):
    run_import(store, cmg(tmp_path / "graph.nq", **STORE))
    done = report(store, cmg(tmp_path / "graph.nq", **STORE | {"link_3": STORE["link_3"] | ENDED}))
    assert (done["added"], done["updated"]) == ({}, {"links": 1})
    assert "coaches" not in str(memory.recall("Zoë"))


def test_a_file_cut_at_the_end_of_a_line_is_noticed(store, tmp_path):
    file = cmg(tmp_path / "graph.nq", **STORE)
    lines = file.read_bytes().splitlines(keepends=True)
    file.write_bytes(b"".join(lines[: next(n for n, line in enumerate(lines) if b"linkTarget" in line)]))
    with pytest.raises(InvalidInput, match="link/1 has no linkTarget"):
        run_import(store, file)


def test_a_property_called_type_is_not_the_model(store, tmp_path, memory):
    file = cmg(
        tmp_path / "graph.nq",
        resource_a=resource("Project", "Kiln", type="CLI", createdAt="one spring"),
        resource_b=resource("Task", "Fire it", type="chore"),
        link_1=between("resource_b", "partOf", "resource_a", type="Blocking"),
    )
    file.write_text(file.read_text() + f'<{CMG}ontology#note/1> <{CMG}ontology#text> "Of no known kind" .\n')
    assert "models" not in report(store, file)["added"]
    kiln = memory.recall("Kiln", model="Project")
    assert kiln["properties"] == {"type": "CLI", "createdAsWritten": "one spring"} and "type: Blocking" in str(kiln)
    assert memory.recall("Fire it", model="Task")["properties"] == {"type": "chore"}
    assert "Of no known kind" in command(store, "export")
    assert_adds_nothing(store, file)
