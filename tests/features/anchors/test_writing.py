import json

import pytest
from support import cli, concept, link, step, store_resource, symlink

from memgraph import Memory
from memgraph.errors import InvalidInput, NotFound, Refused
from memgraph.features.maintenance.checking import check_project
from memgraph.graph.anchors import lookup
from memgraph.graph.anchors.staging import add_plain_anchors
from memgraph.graph.nodes import new_node
from memgraph.runtime.writing import transact
from memgraph.storage.anchors import Anchor

LIMIT = "MAX_BATCH is 40 because the gateway times out"
CHANGE = "MAX_BATCH = 40 is now MAX_BATCH = 100"


def about(work, path):
    return [node.name for node in work.memory._session.read(lambda view: lookup.notes_about(view, path))]


def raise_the_limit(work):
    work.edit("src/jobs.py", "MAX_BATCH = 40", "MAX_BATCH = 100")


@pytest.mark.parametrize(
    ("text", "anchor"),
    [
        ("./src\\a.py:12-20", ("src/a.py", "")),
        ("src/a.py#L3-L9", ("src/a.py", "")),
        ("src/", ("src", "")),
        ("a.py#Queue.flush()", ("a.py", "Queue.flush")),
        ("a.py::Queue::flush", ("a.py", "Queue::flush")),
        ("a.rs#Queue::flush", ("a.rs", "Queue::flush")),
        ("C#/a.js#Queue.#rows", ("C#/a.js", "Queue.#rows")),
        ("notes#old.md#", ("notes#old.md", "")),
    ],
)
def test_spellings_of_an_anchor(text, anchor):
    assert Anchor.parse(text) == anchor
    assert Anchor.parse(str(Anchor(*anchor))) == anchor


def test_a_stale_note_is_marked_wherever_it_is_shown(work):
    work.note(LIMIT, "src/jobs.py", name="Batch limit")
    assert "stale" not in work.memory.recall("Batch limit").text
    raise_the_limit(work)
    assert CHANGE in work.memory.recall("Batch limit").drift
    for tool, params in (
        ("memory_recall", {"name": "Batch limit"}),
        ("memory_search", {"text": "gateway"}),
        ("node_get_metadata", {"node": "Batch limit"}),
    ):
        assert f"stale: in src/jobs.py, {CHANGE}" in work.memory.call(tool, params).text, tool


def test_stale_and_confirm_in_a_terminal(work):
    note = work.note(LIMIT, "src/jobs.py#MAX_BATCH", name="Batch limit")
    raise_the_limit(work)
    [entry] = json.loads(cli("stale", "--json", cwd=work.root / "src", code=1).stdout)["stale"]
    assert (entry["id"], entry["name"], entry["path"]) == (note.id, "Batch limit", "src/jobs.py")
    assert "stale" not in cli("confirm", "Batch", "limit", cwd=work.root).stdout
    assert "1 anchored note" in cli("stale", cwd=work.root).stdout
    work.edit("src/jobs.py", "= 100", "= 200")
    assert work.changes() == ["MAX_BATCH = 100 is now MAX_BATCH = 200"]


def test_confirming_a_note_whose_file_has_gone(work):
    work.note(LIMIT, "src/jobs.py")
    (work.root / "src/jobs.py").unlink()
    assert work.changes() == ["src/jobs.py is gone"]
    work.memory.call("memory_confirm", {"node": LIMIT})
    assert work.changes() == []


def test_rewriting_a_note_makes_it_fresh_and_other_edits_do_not(work):
    work.note(LIMIT, "src/jobs.py", name="Batch limit")
    raise_the_limit(work)
    work.memory.call("node_set_metadata", {"node": "Batch limit", "metadata": {"tags": "queue"}})
    assert work.changes() == [CHANGE]
    rewritten = store_resource(work.memory, "Pattern", "Batch limit", description="MAX_BATCH is 100")
    assert work.changes() == []
    assert "stale" not in rewritten.text


@pytest.mark.parametrize(
    ("given", "error", "advice"),
    [
        ("src/job.py", NotFound, "nearest is src/jobs.py"),
        ("jobs.py", NotFound, "nearest is src/jobs.py"),
        ("src/jobs.py#flsh", NotFound, "Did you mean flush"),
        ("lib/**/*.py", NotFound, "No file"),
        ("../elsewhere.txt", InvalidInput, "not among the files"),
        (".git/config", InvalidInput, "not among the files"),
        ("src#flush", InvalidInput, "no symbols"),
    ],
)
def test_what_does_not_exist_is_refused(work, given, error, advice):
    (work.root.parent / "elsewhere.txt").write_text("text")
    with pytest.raises(error, match=advice):
        work.note(LIMIT, given)
    assert not work.memory.search("gateway")


def test_notes_are_found_by_file_folder_and_glob(work):
    work.write("app/[id]/page.tsx", "export const size = 1")
    work.note("Workers are stateless", "src/")
    work.note("Type every function", "*.{py,pyi}")
    work.note("Flushing drops rows", str(work.root / "src/jobs.py") + "#flush")
    work.note("Rendered on the server", "app/[id]/page.tsx")
    work.old_style_note("Closing blocks", anchorPath=".\\src\\jobs.py:13")
    assert about(work, "src/jobs.py") == [
        "Closing blocks",
        "Flushing drops rows",
        "Workers are stateless",
        "Type every function",
    ]
    assert about(work, "app/[id]/page.tsx") == ["Rendered on the server"]
    assert about(work, "srcs/jobs.txt") == []
    work.memory.call("memory_anchor", {"node": "Flushing drops rows", "remove": ["src/jobs.py"]})
    work.memory.call("memory_forget", {"name": "Closing blocks", "reason": "Mended"})
    assert about(work, "src/jobs.py") == ["Workers are stateless", "Type every function"]


def test_files_are_resources_and_not_nodes(work):
    first = work.note(LIMIT, "src/jobs.py#MAX_BATCH")
    work.old_style_note("Closing blocks", anchorPath="src/jobs.py")
    query = 'SELECT ?name { ?file a sys:File ; sys:path "src/jobs.py" . ?note sys:anchoredTo ?file ; mem:name ?name }'
    assert {row["name"] for row in work.memory.query(query)} == {LIMIT, "Closing blocks"}
    assert [hit.name for hit in work.memory.search("src/jobs.py")] == ["Closing blocks"]
    work.memory.call("graph_revert", {"commit": first.commit["id"]})
    assert "Closing blocks" in [row["name"] for row in work.memory.query(query)]


def test_an_anchor_meets_the_expansive_gate(work):
    for title in ("Flushing drops rows", "Sockets linger after shutdown"):
        result = work.memory.batch([concept(title, "surprise", files=["src/jobs.py"])])
        assert not result["remarks"]
    assert check_project(work.memory._session.for_call(), None)["ok"]
    with pytest.raises(Refused, match="Expansive"):
        work.memory.batch([concept("Tied to nothing at all", "surprise")])


def test_a_record_and_a_question_take_files_and_a_link_does_not(work):
    work.memory.batch([step("graph_question", question="Why is the width forty?", file="src/jobs.py")])
    record = {"title": "Tried threads", "body": "Flushed from threads", "none": "Nothing kept"}
    work.memory.call("state_record", record | {"files": ["src/jobs.py#flush"]})
    assert len(about(work, "src/jobs.py")) == 2
    work.edit("src/jobs.py", "retries=3", "retries=5")
    assert len(work.changes()) == 1
    work.memory.call("memory_confirm", {"node": "Tried threads"})
    assert work.changes() == []
    with pytest.raises(InvalidInput, match="writes none"):
        link(work.memory, "Tried threads", "relatesTo", "Why is the width forty?", files=["src/jobs.py"])


@pytest.mark.parametrize("by_link", [False, True])
def test_a_successor_keeps_anchors_and_aliases(work, by_link):
    work.old_style_note(LIMIT, anchorPath="src/jobs.py", aliases="batch cap")
    raise_the_limit(work)
    text = "The new proxy lets MAX_BATCH be 100"
    if by_link:
        store_resource(work.memory, "Pattern", "Larger batches", description=text)
        link(work.memory, "Larger batches", "supersedes", LIMIT)
    else:
        successor = {"old": LIMIT, "new_name": "Larger batches", "new_understanding": text, "why": "A new proxy"}
        work.memory.batch([step("graph_supersede", **successor)])
    assert work.memory.recall("batch cap").name == "Larger batches"
    assert about(work, "src/jobs.py") == ["Larger batches"]
    assert work.changes() == []
    work.edit("src/jobs.py", "= 100", "= 7")
    assert work.changes() == ["MAX_BATCH = 100 is now MAX_BATCH = 7"]


def test_an_anchor_path_is_an_anchor(work):
    work.old_style_note(LIMIT, anchorPath="src/jobs.py")
    work.old_style_note("Nothing in particular", anchorPath="src/jobs.py")
    raise_the_limit(work)
    assert work.changes() == [CHANGE]
    (work.root / "src/jobs.py").unlink()
    assert work.changes() == ["src/jobs.py is gone"] * 2


def test_an_anchor_path_that_does_not_exist_is_stored_with_a_remark(work):
    [remark] = [r for r in work.old_style_note(LIMIT, anchorPath="src/job.py")["remarks"] if r["code"] == "anchor_path"]
    assert "src/jobs.py" in remark["message"]


def put_as_an_earlier_release_would(work, name, **properties):
    """Without reviews, so without fingerprints."""
    from memgraph.graph import committing

    def stage(tx):
        node = new_node(tx, "Pattern", name)
        for key, value in {"description": name, **properties}.items():
            node.set(key, value)
        tx.put(node)

    committing.transact(work.memory._session.project, stage, lambda tx: [], agent="test", message=None)


def test_an_old_store_is_checked_against_its_anchor_commit(work):
    put_as_an_earlier_release_would(work, LIMIT, anchorPath="src/jobs.py", anchorCommit=work.git("rev-parse", "HEAD"))
    put_as_an_earlier_release_would(work, "Squashed away", anchorPath="src/jobs.py", anchorCommit="abc1234")
    work.edit("src/jobs.py", "both", "read")
    work.commit()
    assert work.changes() == []
    raise_the_limit(work)
    assert work.changes() == [CHANGE]
    work.memory.call("memory_confirm", {"node": LIMIT})
    assert work.changes() == []


def test_nothing_outside_the_repository_is_read(work):
    outside = work.root.parent / "private.py"
    outside.write_text("MAX_BATCH = 7")
    work.note(LIMIT, "src/jobs.py")
    for number, path in enumerate(("../private.py", str(outside), ".git/config")):
        line = {"digest": "0", "tokens": 3, "text": "MAX_BATCH = 1", "name": "MAX_BATCH"}
        planted = {"sys:anchor": path, "sys:fingerprint": {"anchor": path, "lines": [line]}}
        put_as_an_earlier_release_would(work, f"Planted {number}", **planted)
    put_as_an_earlier_release_would(work, "Damaged", **{"sys:anchor": "src", "sys:fingerprint": {"lines": 3}})
    (work.root / "src/jobs.py").unlink()
    symlink(work.root / "src/jobs.py", outside)
    assert work.changes() == []


def test_secrets_are_not_copied_into_the_store(work):
    work.write(".gitignore", ".env\nprivate/\n")
    work.write("private/deep/hosts.ini", "DB_HOST=internalhostname\n")
    work.write(".env", "DB_HOST=internalhostname\n")
    work.write("settings.py", 'API_KEY = "q8Zr71mmXk20aaPw"\n')
    work.note(
        "DB_HOST and API_KEY differ in staging", ".env", "private/deep/hosts.ini", "settings.py", "settings.py#API_KEY"
    )
    stored = "".join(file.read_text() for file in work.root.glob(".memgraph/*/commits/*/*.nq"))
    assert "API_KEY = " in stored
    assert "internalhostname" not in stored
    assert "q8Zr71" not in stored
    (work.root / ".env").unlink()  # as in any other clone
    assert work.changes() == []


def test_plain_anchors_in_a_store_outside_the_repository(work, tmp_path, monkeypatch):
    def stage(tx):
        node = new_node(tx, "Pattern", LIMIT)
        node.set("description", LIMIT)
        for resource in [*add_plain_anchors(node, ["src/jobs.py", "docs/**"]), node]:
            tx.put(resource)

    monkeypatch.chdir(work.root / "src")
    with Memory(tmp_path / "elsewhere") as work.memory:
        transact(work.memory._session.for_call(), stage)
        assert about(work, "docs/a/b.md") == [LIMIT]
        raise_the_limit(work)
        work.git("mv", "src/jobs.py", "src/queue.py")
        work.commit()
        assert work.changes() == []
        (work.root / "src/queue.py").unlink()
        assert work.changes() == ["src/jobs.py is gone"]


def test_recall_by_file(work):
    def names(file):
        return [note["name"] for note in work.memory.call("memory_recall", {"file": file})["notes"]]

    work.note("Workers are stateless", "src")
    work.note("Flushing drops rows", "src/jobs.py#flush")
    work.note(LIMIT, "src/jobs.py#MAX_BATCH", name="Batch limit")
    assert names("src/jobs.py") == ["Batch limit", "Flushing drops rows", "Workers are stateless"]
    assert names("src/jobs.py#Queue") == ["Flushing drops rows", "Workers are stateless"]
    assert len(names("src")) == len(names(".")) == 3
    assert len(names("**/*.py")) == 2
    with pytest.raises(NotFound, match=r"nearest is src/jobs\.py"):
        names("jobs.py")
    raise_the_limit(work)
    work.git("mv", "src/jobs.py", "src/sending.py")
    shown = cli("recall", "--file", "sending.py", cwd=work.root / "src").stdout
    assert f"(stale: in src/sending.py, {CHANGE}): {LIMIT}" in shown
    assert "Flushing drops rows" in shown


def test_the_prompt_hook_marks_a_stale_note(work, hook):
    work.note(LIMIT, "src/jobs.py", name="Gateway batch limit")
    raise_the_limit(work)
    prompt = "What is the gateway batch limit, MAX_BATCH?"
    assert CHANGE in hook("UserPromptSubmit", store=work.root / ".memgraph", prompt=prompt)


def test_anchors_survive_an_export_and_an_import(work):
    work.note(LIMIT, "src/jobs.py")
    cli("export", "-o", work.root.parent / "memory.nq", cwd=work.root)
    cli("--project", "copy", "import", work.root.parent / "memory.nq", cwd=work.root)
    raise_the_limit(work)
    assert CHANGE in cli("--project", "copy", "stale", cwd=work.root, code=1).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saving_a_file_in_another_encoding_changes_nothing(work, encoding):
    work.note(LIMIT, "src/jobs.py", "src/jobs.py#Queue")
    file = work.root / "src/jobs.py"
    file.write_text(file.read_text().replace("    ", "\t").replace("\n", "  \n"), encoding, newline="\r\n")
    assert work.changes() == []


def test_an_anchored_note_counts_as_linked_everywhere(work):
    work.note("MAX_BATCH is 40", "src/jobs.py")
    loose = work.note("Staging is rebuilt nightly")["id"]
    assert work.memory.call("memory_reflect")["unlinked"] == [loose]
    assert "MAX_BATCH" not in str(work.memory.call("memory_gaps")).partition("concept")[0]


def test_a_misspelt_method_is_refused_with_the_likely_one(work):
    work.write("src/run.py", "class TaskExecutorWithQueue:\n    def issue_task(self): ...\n")
    with pytest.raises(NotFound, match=r"Did you mean issue_task\?"):
        work.note("Tasks get an index", "src/run.py#isue_task")


def test_confirming_a_note_whose_folder_has_gone_says_so(work):
    note = work.note("Everything here is synchronous", "src")
    assert "Nothing is at" not in work.memory.call("memory_confirm", {"node": note["id"]}).text
    work.git("mv", "src", "lib")
    assert "Nothing is at src." in work.memory.call("memory_confirm", {"node": note["id"]}).text


def test_a_successor_that_names_the_new_place_drops_the_one_that_has_gone(work):
    note = work.memory.remember("Flushing retries three times", files=["src/jobs.py#flush", "src"])
    work.edit("src/jobs.py", "class Queue", "class Outbox")
    assert "Nothing is at src/jobs.py#Queue.flush." in work.memory.call("memory_confirm", {"node": note.id}).text
    later = {"text": "The outbox retries three times", "files": ["src/jobs.py#flush"], "replaces": note.id}
    assert sorted(work.memory.call("memory_remember", later)["files"]) == ["src", "src/jobs.py#Outbox.flush"]
