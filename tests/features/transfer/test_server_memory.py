import gzip
import json

import pytest
from features.transfer.sources import assert_adds_nothing, command, entity, facts, jsonl, relation, report, run_import
from support import link, store_resource

from memgraph import Memory
from memgraph.errors import InvalidInput

TEAM = (
    entity("Zoë", "person", "Runs the kiln", "Likes tea"),
    entity("Kiln", "project"),
    relation("Zoë", "works_on", "Kiln"),
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "memory.jsonl"


def test_a_messy_file_comes_in_and_the_report_says_what_was_odd(store, file, memory):
    jsonl(
        file,
        relation("ada", "wrote", "C++"),
        entity("Ada", "Person", "Second", "First"),
        entity("Ada", "author", "First", "Third"),
        entity("ada", "person", "A namesake"),
        entity("C++", "C++ thing", "x" * 300_000, 7),
        entity("灯台", "場所", "half \ud83d of a pair", "line\u2028break") | {"createdAt": "2020", "tags": ["sea"]},
        entity("Plan", "document"),
        relation("灯台", "場所", "灯台"),
        relation("Ada", "❤", "Nobody"),
        relation("Ada", "name", "Plan"),
        relation("Ada", "name", "Plan"),
        {"type": "note"},
        entity(" "),
    )
    done = report(store, file)
    assert (done["added"]["entities"], done["added"]["links"], done["added"]["bare nodes"]) == (5, 4, 1)
    assert [example[:7] for examples in done["left_out"].values() for example in examples] == ["line 12", "line 13"]
    assert memory.recall("Ada")["properties"]["understanding"] == "Second\nFirst\nThird\nAlso listed as: author"
    assert "-> relatesTo Nobody" in str(memory.recall("Ada")) and "explanation: ❤" in str(memory.recall("Ada"))
    assert "wroteRelation C++" in str(memory.recall("ada"))
    assert memory.recall("C++")["properties"]["entityType"] == "C++ thing"
    assert memory.recall("Plan")["model"] == "DocumentEntity"
    tower = memory.recall("灯台")
    assert tower["properties"]["understanding"] == "half \ufffd of a pair\nline\u2028break"
    assert (tower["model"], tower["properties"]["tags"], len(tower["links"])) == ("場所", ["sea"], 1)
    assert " 0 red" in command(store, "check")
    assert_adds_nothing(store, file)


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\r\n".join(lines).encode("utf-8-sig"),
        lambda lines: "\r".join(lines).encode(),
        lambda lines: "\n\n".join(lines).encode("utf-16"),
        lambda lines: "\n".join(lines).encode("utf-16-le"),
        lambda lines: "\n".join(lines).encode("cp1252"),
        lambda lines: "".join(lines).encode(),
        lambda lines: "\n".join(["// saved", "```json", *lines, "```"]).encode(),
        lambda lines: json.dumps({"entities": TEAM[:2], "relations": TEAM[2:]}, indent=2).encode(),
    ],
)
def test_however_the_file_was_saved_it_is_the_same_import(store, file, save):
    run_import(store, jsonl(file, *TEAM))
    file.write_bytes(save([json.dumps(entry, ensure_ascii=False) for entry in TEAM]))
    assert report(store, file)["found"] == {"entities": 2, "links": 1}
    assert_adds_nothing(store, file)


def test_a_malformed_line_is_named(store, file):
    file.write_text(json.dumps(TEAM[0]) + '\n{"type": "entity", "name": \n' + json.dumps(TEAM[1]))
    with pytest.raises(InvalidInput, match="starts on line 2"):
        run_import(store, file)
    assert not store.exists()


def test_later_upserts_find_what_was_imported(store, file, memory):
    run_import(store, jsonl(file, *TEAM))
    assert not store_resource(memory, "Person", "zoë", role="potter")["created"]
    assert not link(memory, "Zoë", "worksOn", "Kiln")["created"]


def test_an_import_joins_what_the_project_has(store, file, memory):
    own = store_resource(memory, "Person", "ZOË", role="potter")["id"]
    store_resource(memory, "Project", "Kiln")
    link(memory, "ZOË", "worksOn", "Kiln")
    run_import(store, jsonl(file, *TEAM))
    found = memory.recall("Zoë")
    assert (found["id"], found["name"], found["conflicts"], len(found["links"])) == (own, "ZOË", [], 1)
    assert found["properties"] == {"role": "potter", "understanding": "Runs the kiln\nLikes tea"}
    assert "sys:imported>" not in command(store, "export")


def test_a_grown_source_adds_its_news_and_undoes_nothing(store, file, memory):
    run_import(store, jsonl(file, *TEAM, entity("Old", "task"), relation("Zoë", "knows", "Later")))
    store_resource(memory, "Person", "Zoë", role="potter")
    memory.call("memory_unlink", {"source_name": "Zoë", "relation": "worksOn", "target_name": "Kiln"})
    memory.call("memory_forget", {"name": "Old", "reason": "Done"})
    grown = (entity("Zoë", "person", "Moved house"), entity("Old", "task", "More"), entity("Later", "company", "Real"))
    done = report(store, jsonl(file, *grown, *TEAM[1:], entity("New")))
    assert (done["added"], done["updated"]) == ({"entities": 1}, {"entities": 3})
    found = memory.recall("Zoë")
    assert found["properties"] == {"role": "potter", "understanding": "Runs the kiln\nLikes tea\nMoved house"}
    assert [(other["name"], other["model"]) for other in found["links"]] == [("Later", "Company")]
    assert not memory.search("Old")
    assert_adds_nothing(store, file)
    assert_adds_nothing(store, jsonl(file, *TEAM))


def test_a_disagreement_is_reported_and_visible(store, file, memory):
    store_resource(memory, "Person", "Zoë", understanding="Retired")
    assert "1 conflict" in str(run_import(store, jsonl(file, *TEAM)))
    said = str(memory.recall("Zoë"))
    assert "CONFLICT" in said and "Retired" in said and "Runs the kiln" in said


def test_credentials_are_redacted_and_an_erased_node_stays_out(store, file, memory):
    key = "AKIA" + "A1" * 8
    done = run_import(store, jsonl(file, *TEAM, entity("Deploy", "task", f"Use {key}")))
    assert done["redacted"] == ["AWS access key"] and key not in command(store, "export", "--history")
    command(store, "erase", "Zoë", "--yes")
    assert "Erased from this project" in report(store, file)["left_out"]
    assert "Runs the kiln" not in command(store, "export", "--history")


def test_a_dry_run_reports_the_same_and_stores_nothing(store, file):
    rehearsed = report(store, jsonl(file, *TEAM), dry_run=True)
    assert not store.exists()
    assert rehearsed["added"] == report(store, file)["added"] == {"entities": 2, "links": 1}
    with Memory(store) as memory:
        assert memory.search("tea")[0]["name"] == "Zoë"
    assert facts(store)[1] == [("Zoë worksOn Kiln", "open")]


def test_spellings_of_one_relation_become_one_link(store, file, memory):
    spellings = [relation("Zoë", kind, "Mill") for kind in ("employed by", "employed_by", "<3", ":-)")]
    jsonl(file, entity("Zoë"), entity("Mill", "company"), *spellings)
    done = report(store, file)
    assert done["added"]["links"] == 3 and [*done["adjusted"].values()] == [["Zoë employed_by Mill"]]
    assert str(memory.recall("Zoë")).count("employedBy Mill") == 1
    jsonl(file, entity("Zoë"), entity("Mill", "company"), relation("Zoë", "employedBy", "Mill"), *spellings)
    assert_adds_nothing(store, file)


def test_a_name_with_underscores_is_found_as_it_is_spoken(store, file, memory):
    names = ("John_Smith", "Jo_Bell", "Jo Bell", "get_user", "MAX_SIZE")
    run_import(store, jsonl(file, *map(entity, names)))
    assert memory.recall("john smith")["id"] == memory.recall("John_Smith")["id"]
    assert not any("aliases" in memory.recall(name)["properties"] for name in names[1:])
    assert_adds_nothing(store, file)


def test_a_loose_end_joins_the_node_that_it_means(store, tmp_path, memory):
    store_resource(memory, "Person", "Femi")
    store_resource(memory, "Company", "Kiln")
    file = jsonl(
        tmp_path / "memory.jsonl",
        entity("Ada_King"),
        entity("Kiln", "thing"),
        relation("ada king", "knows", "Femi"),
        relation("Ada_King", "knows", "femi"),
        relation("Ghost", "knows", "ghost"),
    )
    done = report(store, file)
    assert (done["added"]["bare nodes"], done["added"]["links"]) == (1, 2)
    assert any(examples[0].startswith("Kiln [Company") for examples in done["adjusted"].values())
    assert "<- knows Ada_King" in str(memory.recall("Femi", model="Person"))
    memory.call("graph_rename", {"node": "Femi", "newName": "Femi Ade"})
    assert_adds_nothing(store, file)


def test_a_fork_keeps_its_times_and_wrapped_observations(store, tmp_path, memory):
    wrapped = {"content": "Throws pots", "source": "chat"}
    run_import(
        store, jsonl(tmp_path / "m.jsonl", entity("Ada", "person", wrapped) | {"createdAt": "2024-05-06T07:00Z"})
    )
    assert memory.recall("Ada")["properties"] == {"understanding": "Throws pots (source: chat)"}
    assert '"created": "2024-05-06T07:00:00' in command(store, "export", "--format", "json")


def test_a_refusal_names_a_merge_an_archive_or_the_file_that_was_meant(store, file):
    whole = jsonl(file, *TEAM).read_bytes()
    for name, data, cause in (
        ("merged.json", b"<<<<<<< HEAD\n" + whole + b"\n=======\n>>>>>>> side\n", "line 1 is a git conflict marker"),
        ("memory.jsonl.gz", gzip.compress(whole), "Unpack it"),
        ("notes.txt", b"Tea", r"Did you mean .*memory\.jsonl"),
    ):
        file.with_name(name).write_bytes(data)
        with pytest.raises(InvalidInput, match=cause):
            run_import(store, file.with_name(name))
