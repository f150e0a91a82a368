import json
import re
import shlex
from urllib.parse import unquote

import networkx
import pytest
import rdflib
import yaml
from features.transfer import sources
from features.transfer.sources import assert_adds_nothing, command, database, entity, facts, jsonl, node, run_import
from support import ROOT, commit_files, link, store_resource

from memgraph import Memory
from memgraph.errors import InvalidInput

ODD = 'a"] --> <b>%%{x}%% [c](d) `灯台`/..'


@pytest.fixture
def project(harbour, store):
    store_resource(harbour, "Technology", ODD, description="Line one\nLine two")
    link(harbour, "Harbour", "uses", ODD)
    link(harbour, "Harbour", "uses", "Redis")
    harbour.call("memory_unlink", {"source_name": "Harbour", "relation": "uses", "target_name": "Redis"})
    harbour.call("memory_forget", {"name": "Northwind", "reason": "Closed"})
    return store


def files(store):
    return {path.name: path.read_bytes() for path in commit_files(store)}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("extension", "syntax"), [("trig", "trig"), ("ttl", "turtle"), ("jsonld", "json-ld"), ("nq", "nquads")]
)
def test_each_rdf_syntax_holds_the_same_and_imports_again(project, tmp_path, extension, syntax):
    def parsed(text, syntax):
        dataset = rdflib.Dataset()
        dataset.parse(data=text, format=syntax)
        return {quad[:3] if extension == "ttl" else quad for quad in dataset.quads()}

    file = tmp_path / f"out.{extension}"
    command(project, "export", "--output", file)
    assert parsed(file.read_bytes(), syntax) == parsed(command(project, "export"), "nquads")
    assert_adds_nothing(project, file)
    run_import(tmp_path / "copy", file)
    assert facts(tmp_path / "copy") == facts(project)
    with Memory(tmp_path / "copy") as memory:
        assert memory.recall("Poll the queue")["origin"]["message"] == "Chose polling for the first version"
    assert command(tmp_path / "copy", "export").count("<urn:memgraph:ns:uses> ") == 1


def test_json_loads_as_a_graph(project):
    graph = networkx.node_link_graph(json.loads(command(project, "export", "--format", "json")), edges="edges")
    names = dict(graph.nodes(data="label"))
    assert len(names) == 6 and "Northwind" not in names.values()
    assert [names[target] for _, target, label in graph.edges(data="label") if label == "uses"] == [ODD]


def test_names_cannot_break_out_of_mermaid_labels(project):
    lines = command(project, "export", "--format", "mermaid").splitlines()[2:]
    labelled = [line for line in lines if re.fullmatch(r'  n\w+\["[^"<>%`\[\]]+<br/>\(\w+\)"\]', line)]
    assert len(labelled) == 6 and len(lines) == 10


def test_markdown_pages_link_up_and_follow_the_memory(project, harbour, tmp_path):
    folder = tmp_path / "pages"
    command(project, "export", "--format", "markdown", "--output", folder)
    pages = {file.name: file.read_text(encoding="utf-8") for file in folder.glob("*.md")}
    targets = {unquote(name) for text in pages.values() for name in re.findall(r"(?<!\\)\]\((\S+\.md)\)", text)}
    assert targets == pages.keys() - {"index.md"} and len(targets) == 6
    [odd] = [text for text in pages.values() if "Line one\nLine two" in text]
    assert yaml.safe_load(odd.split("---\n")[1])["name"] == ODD
    (folder / "mine.md").write_text("Mine")
    harbour.call("memory_forget", {"name": "Redis", "reason": "Unused"})
    command(project, "export", "--format", "markdown", "--output", folder)
    assert not list(folder.glob("redis-*")) and (folder / "mine.md").exists()
    (tmp_path / "index.md").write_text("Mine")
    assert "not written by memgraph" in command(project, "export", "--format", "md", "-o", tmp_path, code=2)
    assert (tmp_path / "index.md").read_text() == "Mine"


def test_as_of_reads_imported_history(store, tmp_path):
    earlier = {"understanding": "Cold", "timestamp": "2025-03-01T00:00:00Z"}
    nodes = [
        node("n_1", "Heat", understanding="Hot", revisions=[earlier]),
        node("n_2", "Late", created_at="2025-06-01"),
    ]
    run_import(store, database(tmp_path / "kiln", nodes=nodes))

    def believed(date):
        exported = json.loads(command(store, "export", "--format", "json", "--as-of", date))
        return [entry["properties"]["understanding"] for entry in exported["nodes"]]

    assert list(map(believed, ("2024", "2025-02", "2025-03-01", "now"))) == [
        [],
        ["Cold"],
        ["Hot"],
        ["Hot", "About Late"],
    ]
    assert command(store, "export", "--as-of", "now") == command(store, "export")


def test_a_backup_restores_the_very_same_files(project, tmp_path):
    run_import(project, database(tmp_path / "kiln", nodes=[node("n_1", "Private", "thinking")]))
    (tmp_path / "a.trig").write_text("<http://example.org/g#1> { <http://example.org/a> <http://example.org/p> 1 }")
    run_import(project, tmp_path / "a.trig")
    command(project, "erase", "Redis", "--yes")
    (project / "default" / "shapes").mkdir()
    (project / "default" / "shapes" / "own.ttl").write_text("# None yet\n")
    backup, copy = tmp_path / "backup.nq", tmp_path / "copy"
    command(project, "export", "--history", "--output", backup)
    backup.write_bytes(backup.read_bytes().replace(b"\n", b"\r\n"))
    run_import(copy, backup, dry_run=True)
    assert not copy.exists()
    run_import(copy, backup)
    assert files(copy) == files(project) and command(copy, "export") == command(project, "export")
    assert (copy / "default" / "shapes" / "own.ttl").read_text() == "# None yet\n"
    assert_adds_nothing(copy, backup)


def test_a_backup_fills_the_gaps_of_a_project_that_went_on(project, harbour, tmp_path):
    command(project, "export", "--history", "--output", tmp_path / "backup.nq")
    store_resource(harbour, "Person", "Grace")
    whole = command(project, "export")
    commit_files(project)[2].unlink()
    assert run_import(project, tmp_path / "backup.nq")["imports"][0]["added"] == {"commits": 1}
    assert command(project, "export") == whole
    assert store_resource(harbour, "Person", "Edsger")["created"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:-9],
        lambda text: text[: text.rindex("\n", 0, -1) + 1],
        lambda text: text[: text.index("\n", len(text) // 2) + 1],
        lambda text: text.replace("Workers poll", "Workers push"),
        lambda text: (
            text + '<urn:memgraph:backup> <urn:memgraph:sys:shapes> "{\\"file\\":\\"../x.ttl\\"}"'
            "^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#JSON> <urn:memgraph:backup> .\n"
        ),
    ],
)
def test_a_spoilt_backup_restores_nothing(project, tmp_path, spoil):
    (tmp_path / "backup.nq").write_bytes(spoil(command(project, "export", "--history")).encode())
    with pytest.raises(InvalidInput, match="Nothing was imported"):
        run_import(tmp_path / "copy", tmp_path / "backup.nq")
    assert not (tmp_path / "copy").exists()


def test_options_that_do_not_go_together_are_refused(store, tmp_path):
    assert "--output" in command(store, "export", "--format", "markdown", code=2)
    assert "whole project" in command(store, "export", "--history", "--as-of", "2025", code=2)
    assert "no project" in command(store, "export", "--history", code=1)
    assert "no project" in command(store, "export", "--output", store.parent / "last.nq", code=1)
    run_import(store, jsonl(tmp_path / "memory.jsonl", entity("Ada")))
    assert "is a folder" in command(store, "export", "--output", tmp_path, code=2)


def test_the_examples_in_the_manual_run(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jsonl(tmp_path / "memory.jsonl", entity("Ada"))
    database(tmp_path / "projects" / "kiln", nodes=[node("n_1", "Heat")])
    sources.hypergraph(tmp_path / "my-repository")
    manual = (ROOT / "docs" / "import-export.md").read_text(encoding="utf-8")
    examples = re.findall(r"(?m)^memgraph (.+)$", manual)
    for example in examples:
        command(store, *shlex.split(example, comments=True))
    assert len(examples) > 5 and facts(store, "restored") == facts(store)


def test_another_projects_folder_is_taken_with_its_history(project, tmp_path):
    with Memory(tmp_path / "team") as memory:
        store_resource(memory, "Person", "Grace")
        before = files(project)
        run_import(tmp_path / "team", project / "default")
        assert memory.recall("Grace") and memory.recall("Poll the queue")["origin"]["agent"] == "planner"
    assert files(project) == before and before.items() < files(tmp_path / "team").items()
    assert "0 conflicts" in command(tmp_path / "team", "check")
    assert_adds_nothing(tmp_path / "team", project / "default")
    assert "Give one project" in command(tmp_path / "team", "import", project, code=2)


def test_a_link_whose_end_has_not_come_is_exported_as_holding(project, harbour, store, tmp_path):
    ends = {"source_name": "Ada", "relation": "uses", "target_name": "Redis"}
    harbour.call("memory_link", ends | {"metadata": {"linkValidUntil": "2999-01-01"}})
    edges = json.loads(command(store, "export", "--format", "json"))["edges"]
    assert [edge["until"][:10] for edge in edges if edge["until"]] == ["2999-01-01"]
    assert command(store, "export", "--format", "mermaid").count("-->|") == len(edges)
    command(store, "export", "--format", "markdown", "-o", tmp_path / "pages")
    holding, _, ended = next((tmp_path / "pages").glob("redis-*.md")).read_text("utf-8").partition("## Ended links")
    assert "until 2999-01-01" in holding and "[Harbour]" in ended


def test_an_extension_that_promises_another_format_is_refused(project, store, tmp_path):
    for name in ("notes.md", "memory.NT", "memory.nq.gz"):
        assert "--format" in command(store, "export", "-o", tmp_path / name, code=2)
        assert not (tmp_path / name).exists()
    command(store, "export", "--format", "mermaid", "-o", tmp_path / "notes.md")
    assert (tmp_path / "notes.md").read_text("utf-8").startswith("flowchart")


def test_importing_the_export_for_renderers_points_to_a_backup(project, store, tmp_path):
    command(store, "export", "-o", tmp_path / "drawing.json")
    with pytest.raises(InvalidInput, match="export --history"):
        run_import(store, tmp_path / "drawing.json", "copy")
