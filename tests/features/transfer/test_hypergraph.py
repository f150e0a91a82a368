import json
import re

import pytest
from features.transfer.sources import (
    assert_adds_nothing,
    command,
    facts,
    hypergraph,
    look,
    page,
    reconciliation,
    report,
    run_import,
)

from memgraph.errors import InvalidInput
from memgraph.features.state import queries


@pytest.fixture
def repository(tmp_path):
    return hypergraph(tmp_path / "kiln")


def pending(view):
    return {name: len(queries.claims_awaiting(view, name, 9)) for name in queries.view_names(view)}


def test_records_views_and_marks_come_in(store, repository, memory):
    done = report(store, repository)
    assert sorted(example for examples in done["left_out"].values() for example in examples) == [
        "lost-node-9998 in bad-glaze-0003",
        "lost-node-9999 in bad-glaze-0003",
    ]
    assert look(store, pending) == {"state": 1, "costs": 1}
    [fired] = [record for record in look(store, queries.records) if record.title == "No"]
    [claim] = look(store, queries.claims)
    assert (fired.impacts[0].target, fired.no_impact, fired.tags, fired.artifacts) == (
        claim.id,
        "",
        ["fire"],
        ["a.csv"],
    )
    assert claim.citations == {fired.id: "first firing"} and claim.status == "open"
    assert "A line in no form" in claim.text and "Ask 陶工." in claim.text
    assert look(store, queries.epoch_marker) == fired.id == memory.recall("hot-kiln-0002")["id"]
    assert [(tag.name, tag.options) for tag in look(store, queries.tags)] == [("fire", {"one_only": True})]
    assert "Fast cooling cracks it." in command(store, "orient")
    assert_adds_nothing(store, repository)
    assert_adds_nothing(store, repository / ".hypergraph" / "config.yml")


def test_a_reconcile_in_the_source_is_followed(store, repository, memory):
    run_import(store, repository)
    page(repository, "state", "top-state-0004", "Kiln — state", reconciliation("bad-glaze-0003"))
    claim = "Status: broken\n\n## Current\n\nCracked.\n\n## Provenance\n\n- bad-glaze-0003 — seen"
    page(repository, "state", "dull-glaze-0005", "Glazing", claim, ["top-state-0004"], 3)
    run_import(store, repository)
    assert look(store, pending) == {"state": 0, "costs": 1}
    found = memory.recall("dull-glaze-0005")
    assert (found["name"], found["properties"]["status"]) == ("Glazing", "broken")
    assert [(link["relation"], link["name"]) for link in found["links"]] == [
        ("cites", "Glaze cracked"),
        ("partOf", "Kiln — state"),
    ]
    assert_adds_nothing(store, repository)


def test_the_json_exports_carry_the_same_graphs(store, repository, tmp_path):
    run_import(store, repository)
    command(store, "export", "--format", "hypergraph", "--output", tmp_path / "cache")
    records = {
        node["slug_name"]: node for node in json.loads((tmp_path / "cache" / "record.json").read_bytes())["nodes"]
    }
    written = (repository / ".hypergraph/graph/record/hot-kiln-0002.md").read_text(encoding="utf-8")
    assert records["hot-kiln-0002"]["content"] == written.split("---\n", 2)[2]
    assert records["hot-kiln-0002"]["parent_ids"] == [records["old-root-0001"]["node_id"]]
    run_import(tmp_path / "again", tmp_path / "cache")
    assert facts(tmp_path / "again") == facts(store)
    assert look(tmp_path / "again", pending) == look(store, pending)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_the_same(store, repository, encoding):
    run_import(store, repository)
    for file in (*repository.rglob("*.md"), *repository.rglob("*.yml")):
        file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))
    assert_adds_nothing(store, repository)


def test_a_missing_root_is_refused(store, repository):
    (repository / ".hypergraph/graph/state/top-state-0004.md").unlink()
    with pytest.raises(InvalidInput, match="top-state-0004, is not in"):
        run_import(store, repository)
    assert not store.exists()


def test_records_made_here_export_in_hypergraphs_form(store, tmp_path):
    command(store, "record", "--title", "Found a leak", "--impact", "NEW Parser -- broken: It leaks.")
    command(store, "record", "--title", "Tried a pool", "--impact", "parser -- dead end: Pooling hides it")
    command(store, "reconcile")
    command(store, "record", "--title", "Freed the views", "--impact", "parser -- status broken -> working")
    command(store, "export", "--format", "hypergraph", "--output", tmp_path / "cache")
    records, claims = (
        json.loads((tmp_path / "cache" / name).read_bytes())["nodes"] for name in ("record.json", "state.json")
    )
    slugs = {node["title"]: node["slug_name"] for node in records + claims}
    assert all(re.fullmatch(r"[a-z]+-[a-z]+-\d{4}", slug) for slug in slugs.values())
    assert [len(node["parent_ids"]) for node in records] == [0, 1, 1, 1]
    assert records[-1]["content"].endswith(
        f"## State Impact\n\n- target: {slugs['Parser']} — status broken → working\n"
    )
    assert "- target: NEW parser — " in records[1]["content"]
    assert f"high_water_mark: {slugs['Tried a pool']}\n" in claims[0]["content"]
    assert f"It leaks [rec: {slugs['Found a leak']}]" in claims[1]["content"]
    assert f"evidence: {slugs['Tried a pool']}] Pooling hides it" in claims[1]["content"]
    again = tmp_path / "again"
    assert not report(again, tmp_path / "cache" / "record.json")["left_out"]
    assert "IMPORTED" not in command(again, "check")
    command(again, "reconcile")
    assert [claim.status for claim in look(again, queries.claims)] == ["working"]


@pytest.mark.parametrize("slug", ["[]", "{a: b}", "' '"])
def test_a_page_without_a_usable_slug_goes_by_its_file_name(store, repository, memory, slug):
    file = repository / ".hypergraph/graph/record/bad-glaze-0003.md"
    file.write_bytes(file.read_bytes().replace(b'slug: "bad-glaze-0003"', f"slug: {slug}".encode()))
    run_import(store, repository)
    assert memory.recall("bad-glaze-0003")["name"] == "Glaze cracked"


def test_stray_files_and_loose_dates_do_not_stop_an_import(store, tmp_path, memory):
    repository = hypergraph(tmp_path / "kiln")
    page(repository, "record", "late-note-0007", "Late", "## State Impact\n\nnone: a note", created_at="one spring")
    records = repository / ".hypergraph/graph/record"
    (records / "README.md").write_text("# Do not edit\n")
    (records / "Copy of late.md").write_text((records / "late-note-0007.md").read_text().replace("Late", "Copy"))
    left_out = [example for examples in report(store, repository)["left_out"].values() for example in examples]
    assert {"record/README.md", "late-note-0007 in Copy of late.md"} <= {*left_out}
    assert memory.recall("Late")["properties"]["createdAsWritten"] == "one spring"


def test_a_file_that_may_be_cut_short_is_named_and_one_without_a_body_refused(store, tmp_path):
    repository = hypergraph(tmp_path / "kiln")
    file = repository / ".hypergraph/graph/state/dull-glaze-0005.md"
    text = file.read_text(encoding="utf-8")
    file.write_text(text[: text.index("## Provenance")])
    assert [file.name] in report(store, repository, dry_run=True)["adjusted"].values()
    file.write_text(text[: text.index("Status")] + "\n")
    with pytest.raises(InvalidInput, match="cut short"):
        run_import(store, repository)


def test_whole_files_without_a_final_line_feed_get_no_remark(store, tmp_path):
    repository = hypergraph(tmp_path / "kiln")
    before = report(store, repository, dry_run=True)
    for file in repository.rglob("*.md"):
        file.write_bytes(file.read_bytes().rstrip())
    assert report(store, repository, dry_run=True) == before


@pytest.mark.parametrize(
    ("heading", "kept"),
    [
        ("## Provenance", 20),
        ("## State Impact", 22),
        ("## State Impact", 32),
        ("## Reconciliation", 45),
        ("reconciled_at", 25),
    ],
)
def test_a_file_cut_inside_its_closing_section_is_named(store, tmp_path, heading, kept):
    repository = hypergraph(tmp_path / "kiln")
    wanted = "- target" if heading == "## State Impact" else heading
    file = next(file for file in sorted(repository.rglob("*.md")) if wanted in file.read_text(encoding="utf-8"))
    text = file.read_text(encoding="utf-8")
    file.write_text(text[: text.index(heading) + kept], encoding="utf-8")
    adjusted = report(store, repository, dry_run=True)["adjusted"]
    assert [names for what, names in adjusted.items() if "middle of an entry" in what] == [[file.name]]
