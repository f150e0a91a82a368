import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, step, symlink

from memgraph import Memory
from memgraph.errors import MemgraphError, Refused, StoreError


def python(path):
    return subprocess.run([sys.executable, path], capture_output=True, text=True)


def test_the_manuals_program_passes_its_test_and_follows_a_revision(memory):
    page = (ROOT / "docs" / "documents.md").read_text(encoding="utf-8")
    write, revise = map(json.loads, re.findall(r"```json\n(.*?)```", page, re.DOTALL))
    memory.call("graph_batch", write)
    path = Path(memory.call("doc_generate", {"rootId": "backoff.py"}).path)
    assert (path.name, python(path).stdout) == ("backoff.py", "ok [1, 2, 4, 8, 16]\n")
    [decision] = memory.call("doc_get_concepts", {"nodeId": "delay"}).concepts
    assert (decision.relation, decision.name) == ("implements", "Double the delay")
    memory.call("doc_revise", revise)
    path.unlink()
    memory.call("doc_generate", {"rootId": "backoff.py"})
    assert python(path).stdout == "ok [1, 2, 4, 8, 10]\n"
    memory.call("doc_revise", {"nodeId": "delay", "content": "def delay(attempt):\n    return 7", "why": "Break it"})
    assert "AssertionError" in python(path).stderr


def test_markdown_gets_headings_and_is_kept_current(run, guide):
    run("doc_create", title="Aside", content="By {{char:Ada}}.", parentId="Three", level="paragraph")
    path = Path(run("doc_generate", rootId="Guide").path)
    assert path.read_text() == (
        "# Guide\n\nIntro.\n\n## One\n\nText one.\n\n### Inner\n\nText inner.\n\n## Two\n\nText two.\n\n"
        "## Three\n\nText three.\n\nBy Ada.\n"
    )
    run("graph_rename", node="Ada", newName="Adele")
    assert "By Adele." in path.read_text()
    run("graph_archive", node="Inner")
    assert "Inner" not in path.read_text()


@pytest.mark.parametrize(
    ("title", "content", "first_lines"),
    [
        ("run.sh", "#!/bin/sh\necho hi", "#!/bin/sh\n# Generated"),
        ("feed.xml", '<?xml version="1.0"?><a/>', '<?xml version="1.0"?>\n<!-- Generated'),
        ("data.json", '{"a": 1}', '{"a": 1}\n'),
        ("Main.java", "class Main {}", "// Generated"),
    ],
)
def test_the_notice_breaks_no_format(run, title, content, first_lines):
    run("doc_create", title=title, content=content, isDocRoot=True)
    path = Path(run("doc_generate", rootId=title).path)
    assert path.name == title and path.read_text().startswith(first_lines)


def test_every_title_gives_its_own_file_inside_the_folder(run, store):
    titles = ["../../up", "/etc/passwd", "a\\b", "CON", "?", "!", "設計" * 90, "Same", "same", ".gitignore"]
    for title in titles:
        run("doc_create", title=title, content=f"Of {title}", isDocRoot=True)
    run("source_load", title="Book", content="Not ours to generate")
    paths = [Path(file.path) for file in run("doc_generate_all").files]
    assert len({path.name.lower() for path in paths}) == len(titles)
    assert {path.parent for path in paths} == {store / "default" / "generated"}
    assert all(f"Of {title}" in path.read_text("utf-8") for title, path in zip(titles, paths, strict=True))


def test_foreign_edited_and_linked_files_are_left_alone(store, tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside.md"
    out.mkdir()
    (out / "mine.md").write_text("Mine")
    symlink(out / "linked.md", outside)
    with Memory(store, options={"MEMGRAPH_OUTPUT_DIR": str(out)}) as memory:
        for title in ("Mine", "Linked", "Fresh"):
            memory.call("doc_create", {"title": title, "content": "Theirs", "isDocRoot": True})
        with pytest.raises(Refused, match=r"(?s)mine\.md was not generated.*linked\.md is a link.*Wrote"):
            memory.call("doc_generate_all")
        assert (out / "mine.md").read_text() == "Mine" and not outside.exists()
        fresh = out / "fresh.md"
        fresh.write_bytes(fresh.read_bytes().replace(b"\n", b"\r\n"))
        memory.call("doc_revise", {"nodeId": "Fresh", "content": "Second", "why": "Better"})
        assert "Second" in fresh.read_text()
        memory.call("doc_create", {"title": "Fresh", "content": "Elsewhere", "isDocRoot": True, "project": "other"})
        with pytest.raises(Refused, match="not generated from this project"):
            memory.call("doc_generate", {"rootId": "Fresh", "project": "other"})
        fresh.write_text("By hand")
        assert "was edited" in str(memory.call("doc_revise", {"nodeId": "Fresh", "content": "Third", "why": "Best"}))
        assert fresh.read_text() == "By hand"


def test_a_store_cannot_lead_generation_elsewhere(run, guide, store, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    symlink(store / "default" / "generated", elsewhere)
    with pytest.raises(StoreError, match="symbolic link"):
        run("doc_generate", rootId="Guide")
    (store / "default" / "generated").unlink()
    run("node_set_metadata", node="Guide", metadata={"fileType": "md/../../../x"})
    with pytest.raises(MemgraphError, match="no file extension"):
        run("doc_generate", rootId="Guide")
    assert not list(elsewhere.iterdir())


def test_a_batch_generates_only_once_it_is_committed(harbour, store):
    steps = [step("doc_create", title="Plan", content="Go", isDocRoot=True), step("doc_generate", rootId="$0.id")]
    path = store / "default" / "generated" / "plan.md"
    harbour.batch(steps, "Try", dry_run=True)
    with pytest.raises(MemgraphError):
        harbour.batch([*steps, step("doc_read", nodeId="Nothing")], "Fail")
    assert not path.exists()
    harbour.batch(steps, "Write")
    assert path.read_text() == "# Plan\n\nGo\n"
