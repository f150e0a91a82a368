"""One call stores a note, whatever its kind, and a later call corrects it."""

import json

import pytest
from support import cli, git, run

from memgraph import InvalidInput, Memory, NotFound
from memgraph.facades.shared.environment import read_settings
from memgraph.features.remembering.titles import titles_for
from memgraph.runtime import runner
from memgraph.runtime.session import Session

LIMIT = "MAX_BATCH is 40 because the gateway drops larger batches."


@pytest.fixture
def call(repository, monkeypatch):
    (repository / ".memgraph").mkdir()
    (repository / "src").mkdir()
    (repository / "src/jobs.py").write_text("MAX_BATCH = 40\n\n\ndef flush():\n    return 1\n")
    monkeypatch.chdir(repository)
    with Session(read_settings(folder=repository)) as session:
        yield lambda tool, **arguments: runner.call(session, tool, arguments)


@pytest.fixture
def remember(call):
    return lambda text, **arguments: call("memory_remember", text=text, **arguments)


def committed_text(repository):
    paths = git(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return "\n".join((repository / path).read_text("utf-8") for path in paths if path)


def test_every_kind_is_stored_at_once_without_a_warning(remember):
    notes = {
        "fact": ("Staging restarts every night.", "Insight", "team"),
        "decision": ("Jobs are polled.", "Decision", "team"),
        "gotcha": (LIMIT, "Pattern", "team"),
        "dead_end": ("Long polling is cut off by the proxy.", "DeadEnd", "team"),
        "preference": ("Short commit messages", "Preference", "local"),
        "question": ("Who owns the gateway?", "Insight", "team"),
        "task": ("Retire the old exporter", "Task", "team"),
    }
    for kind, (text, model, scope) in notes.items():
        stored = remember(text, kind=kind, why="It is simple" * (kind == "decision"))
        assert (stored["kind"], stored["model"], stored["scope"], stored["remarks"]) == (kind, model, scope, [])
        assert f"({scope})" in stored.text and "\n" not in stored.text
        again = remember(text.lower(), kind=kind, why="It is simple" * (kind == "decision"))
        assert (again["id"], again["commit"]) == (stored["id"], None) and again.text.startswith("Already")
    run("check")


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (LIMIT, LIMIT),
        (
            f"{LIMIT} It says nothing when it does, and the jobs are simply lost.",
            "MAX_BATCH is 40 because the gateway drops larger batches",
        ),
        (
            "Never run the migrations twice, e.g. from two shells: " + "the lock is advisory, " * 4,
            "Never run the migrations twice, e.g. from two shells",
        ),
        (
            "部署之前必须先清空缓存目录否则旧的模板仍然会被使用。" * 5,
            "部署之前必须先清空缓存目录否则旧的模板仍然会被使用",
        ),
        ("word " * 40, "word " * 21 + "word…"),
        (
            "stop_all iterates via iter_servers, which restarts dead servers: "
            + "one is relaunched to be stopped " * 2,
            "stop_all iterates via iter_servers, which restarts dead servers",
        ),
    ],
)
def test_titles(text, title):
    assert titles_for(text)[0] == title


def test_notes_that_begin_alike_or_nearly_repeat_are_all_stored(remember):
    opening = "The nightly export job is fragile. "
    endings = [
        "It reads the whole orders table into memory, and dies above two million rows.",
        "It writes its report to a folder that the cleaner empties at three in the morning.",
        "It reads the whole orders table into memory, and it dies above two million rows.",
    ]
    stored = [remember(opening + ending) for ending in endings]
    assert len({note["name"] for note in stored}) == 3
    assert stored[0]["name"] in str(stored[2]["warnings"])


def test_refusals_give_the_remedy(remember):
    first = remember(LIMIT, title="Batch limit")
    for arguments, remedy in (
        ({"text": "Jobs are polled", "kind": "decision"}, "needs why"),
        ({"text": "Something else", "title": "Batch limit"}, f"replaces={first['id'][:8]}"),
        ({"text": " "}, "empty"),
        ({"text": "Jobs", "kind": "rumour"}, "gotcha"),
    ):
        with pytest.raises(InvalidInput, match=remedy):
            remember(**arguments)
    with pytest.raises(NotFound, match=r"src/jobs\.py"):
        remember("Jobs", files=["src/job.py"])


def test_mentioned_files_are_anchored_unless_ignored(remember, repository):
    (repository / ".gitignore").write_text("secrets.env\n")
    (repository / "secrets.env").write_text("A=1\n")
    assert remember("In jobs.py, flush() and/or secrets.env need Node.js, see http://a.b/src")["files"] == [
        "src/jobs.py"
    ]
    assert remember("Nothing may import `src/jobs.py`.")["files"] == ["src/jobs.py"]


def test_a_successor_keeps_kind_anchors_aliases_and_links(call, remember, repository):
    old = remember(LIMIT, kind="Pitfall", files=["src/jobs.py"])
    call("node_set_metadata", node=old["id"], metadata={"aliases": "batch cap"})
    call("memory_store_resource", model="Technology", properties={"name": "Redis"})
    call("memory_link", source_name=old["id"], relation="uses", target_name="Redis")
    (repository / "src/jobs.py").write_text("MAX_BATCH = 100\n")
    assert [note["id"] for note in call("memory_stale")["stale"]] == [old["id"]]
    new = remember(LIMIT.replace("40", "100"), replaces=old["id"])
    recalled = call("memory_recall", name="batch cap")
    assert (recalled["id"], recalled["files"], new["kind"], new["remarks"]) == (
        new["id"],
        ["src/jobs.py"],
        "gotcha",
        [],
    )
    assert {link["relation"] for link in recalled["links"]} == {"appliesTo", "uses", "supersedes"}
    assert call("memory_stale")["stale"] == []
    with pytest.raises(InvalidInput, match="already replaced"):
        remember("Anything", replaces=old["id"])


def test_a_private_note_reaches_the_team_only_when_it_is_moved(call, remember, repository):
    remember("Staging is slow.")
    first = remember("The zebra flag speeds up flush", scope="local", files=["src/jobs.py#flush"])
    second = remember("The quokka flag speeds up flush", replaces=first["id"])
    remember("Answer in walrus English", kind="preference", scope="personal")
    assert second["scope"] == "local"
    assert not any(word in committed_text(repository) for word in ("zebra", "quokka", "walrus"))
    moved = remember("The fast flag speeds up flush", replaces=second["id"], scope="team")
    assert [(note["id"], note["scope"]) for note in call("memory_recall", file="src/jobs.py")["notes"]] == [
        (moved["id"], "team")
    ]
    assert "fast flag" in committed_text(repository) and "quokka" not in committed_text(repository)


def test_a_dead_end_reaches_the_guard_and_the_brief_and_can_be_forgotten(call, remember):
    failed = remember("Long polling for job delivery is cut off by the proxy after 30 s.", kind="dead end")
    brief = call("state_orient").text
    assert "cut off by the proxy" in brief and "reconcile" not in brief
    retry = remember("Use long polling for job delivery", kind="decision", why="Lower latency")
    assert "dead_end" in [remark["code"] for remark in retry["remarks"]]
    call("memory_forget", name=failed["id"], reason="The proxy is gone")
    assert "cut off by the proxy" not in call("state_orient").text


@pytest.mark.parametrize(("kind", "relation"), [("question", "answers"), ("task", "resolves")])
def test_replacing_closes_a_question_or_task(call, remember, kind, relation):
    matter = remember("Find the gateway's owner", kind=kind)
    closing = remember("The platform team owns the gateway", replaces=matter["id"])
    assert closing["kind"] == "fact"
    assert relation in {link["relation"] for link in call("memory_recall", name=closing["id"])["links"]}
    assert "Find the gateway" not in call("state_orient").text


def test_the_commands(call):
    stored = json.loads(
        run("remember", LIMIT, "--kind", "dead-end", "--file", "src/jobs.py", "--scope", "local", "--json")
    )
    assert "(local) MAX_BATCH" in run("recall", "--file", "src/jobs.py")
    assert run("forget", stored["id"][:8]).startswith("(local) Forgot")
    assert "Nothing is known" in run("recall", "--file", "src/jobs.py")


def test_the_library_keeps_a_preference_in_its_own_store(tmp_path):
    with Memory(tmp_path / "store", project="notes") as memory:
        assert memory.call("memory_remember", {"text": "Tabs", "kind": "preference"})["scope"] == "team"
        with pytest.raises(InvalidInput, match="only the store"):
            memory.call("memory_remember", {"text": "Spaces", "scope": "local"})


def test_a_record_of_only_a_dead_end_opens_no_claim(call):
    impact = {"target": "NEW job-delivery", "dead_end": "Long polling is cut off by the proxy"}
    call("state_record", title="Tried long polling", impacts=[impact])
    for _ in range(2):
        brief = call("state_orient")
        assert (brief["frontier"], brief["pending"], len(brief["dead_ends"])) == ([], [], 1)
        call("state_reconcile")
    run("check")


def test_a_note_that_differs_only_in_a_number_is_pointed_out(remember):
    old = remember(LIMIT)
    assert f"replaces={old['id'][:8]}" in remember(LIMIT.replace("40", "100")).text
    assert remember(LIMIT.replace("40", "100"), replaces=old["id"])["replaced"] == old["id"]
    assert "replaces=" not in remember("MAX_BATCH was 40 until the gateway moved.").text


def test_search_shows_a_note_once_and_not_the_project_that_it_hangs_on(call, remember):
    text = "The gateway drops large batches; it says nothing when it does, so the jobs in them are simply lost."
    remember(f"{text} Mind.")
    remember("Staging restarts every night.")
    found = call("memory_search", text="gateway")
    assert len(found["hits"]) == 1 and found.text.count("The gateway drops") == 1


def test_a_dead_end_with_aliases_can_be_replaced(call, remember):
    old = remember("A buffer pool only hides the leak", kind="dead_end")
    call("node_set_metadata", node=old["id"], metadata={"aliases": "pooling"})
    new = remember("A buffer pool hides the leak and doubles memory", replaces="pooling")
    assert (new["kind"], call("memory_recall", name="pooling")["id"]) == ("dead_end", new["id"])


def test_a_learned_note_moves_to_the_team_and_stays_moved(call, remember, repository):
    (repository / "docs/adr").mkdir(parents=True)
    record = (
        "# 1. Lease jobs\n\n## Status\n\nAccepted\n\n## Context\n\nWorkers crash.\n\n## Decision\n\nWe lease jobs.\n"
    )
    (repository / "docs/adr/0001-lease-jobs.md").write_text(record)
    git(repository, "add", ".")
    git(repository, "commit", "-q", "-m", "Decide")
    run("learn")
    [learned] = call("memory_search", text="lease")["hits"]
    moved = remember("Jobs are leased for a minute", why="Workers crash", replaces=learned["id"])
    run("learn")
    assert [(hit["id"], hit["scope"]) for hit in call("memory_search", text="lease")["hits"]] == [(moved["id"], "team")]


def test_a_new_reason_for_the_same_words_is_never_dropped_in_silence(call, remember):
    first = remember("Jobs are polled", kind="decision", why="It is simple")
    assert "keeps its earlier why" in remember("Jobs are polled", kind="decision", why="The proxy").text
    remember("Jobs are polled", why="The proxy", replaces=first["id"])
    assert call("memory_recall", name="Jobs are polled")["properties"]["rationale"] == "The proxy"


def test_files_may_come_as_one_text(remember):
    assert remember(LIMIT, files="src, src/jobs.py")["files"] == ["src", "src/jobs.py"]


@pytest.mark.parametrize("kind", ["fact", "gotcha", "question"])
def test_one_note_from_two_branches_is_a_warning_and_an_item_for_review(repository, kind):
    (repository / ".memgraph").mkdir()
    cli("remember", "The ferry leaves at noon", cwd=repository)
    git(repository, "add", ".")
    git(repository, "commit", "-qm", "Begin the memory")
    for branch in ("ada", "bo"):
        git(repository, "switch", "-qc", branch, "main")
        cli("remember", "The gateway drops batches above 40", "--kind", kind, cwd=repository)
        git(repository, "add", ".")
        git(repository, "commit", "-qm", "Remember the limit")
    git(repository, "merge", "-q", "--no-edit", "ada")
    checked = cli("check", cwd=repository).stdout
    assert "YELLOW Unique" in checked and "memgraph review" in checked and "0 red" in checked
    assert "memgraph merge" in cli("review", cwd=repository).stdout
