import json
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import MEMGRAPH, ROOT, cli, commit_files, concept, connect, git, step, store_resource

from memgraph import Memory
from memgraph.facades.hooks.frame import frame
from memgraph.limits import Limits
from memgraph.storage import locks
from memgraph.storage.index.cache import CacheFolder

sys.path.insert(0, str(ROOT))
from benchmarks import corpus

ABOUT_POLLING = "Why do the workers poll the queue?"


def log_records(home):
    return [json.loads(line) for line in (home / "memgraph" / "hooks" / "log.jsonl").read_text().splitlines()]


def wait_for_job(home, job):
    deadline = time.monotonic() + 120
    while not (done := [record for record in log_records(home) if record["event"] == job]):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert "failure" not in done[0]


def test_a_session_and_a_subagent_start_with_the_brief_and_preferences(harbour, hook, home):
    with Memory(home / "memgraph" / "store") as personal:
        store_resource(personal, "Preference", "Answer in British English")
    session, subagent = hook("SessionStart", source="startup"), hook("SubagentStart", agent_id="a")
    for text in (session, subagent):
        assert "Poll the queue" in text and "Is the queue ordered?" in text and "memory_search" in text
        assert re.search(r"- \(personal\) Answer in British English", text)
    assert "context log" in session and "context log" not in subagent


def test_priming_stays_within_6000_characters(memory, hook, home):
    def wordy(model, number):
        text = " ".join(corpus.item(number * 2 + len(model) * 100 + half).text for half in (0, 1))
        properties = {"name": f"{text[:150]} {number}", "rationale": "<a " * 40 + text, "description": text}
        return step("memory_store_resource", model=model, properties=properties, force=True)

    memory.batch(
        [wordy(model, number) for model in ("Decision", "Preference", "Pattern") for number in range(14)], "Many"
    )
    with Memory(home / "memgraph" / "store") as personal:
        personal.batch([wordy("Preference", number) for number in range(14)], "Many")
    text = hook("SessionStart")
    assert 4_000 < len(text) <= 6_000 and text.count("<recalled-memory") == text.count("</recalled-memory>") == 1


def test_a_memory_is_injected_once_per_session_and_again_after_compaction(harbour, hook):
    assert "Workers poll." in hook("UserPromptSubmit", prompt=ABOUT_POLLING)
    assert hook("UserPromptSubmit", prompt=ABOUT_POLLING) == ""
    assert "Workers poll." in hook("UserPromptSubmit", prompt=ABOUT_POLLING, session_id="../two")
    assert "Not yet logged" in hook("PreCompact", trigger="auto")
    assert hook("UserPromptSubmit", prompt=f"<task-notification>{ABOUT_POLLING}") == ""
    assert hook("UserPromptSubmit", prompt='Sort a "list" NEAR(a b) * OR \ud83d') == ""
    assert "Workers poll." in hook("UserPromptSubmit", prompt=ABOUT_POLLING)
    assert "Workers poll." in hook("SessionStart", source="compact")
    assert hook("UserPromptSubmit", prompt=ABOUT_POLLING) == ""  # the brief had it whole


def test_successors_and_dead_ends_are_what_is_injected(harbour):
    newer = step(
        "graph_supersede", old="Poll the queue", new_name="Block on BRPOP", new_understanding="No delay.", why="Slow"
    )
    tried = [concept("Sharding by tenant will even the load", "hypothesis"), concept("One tenant is 80%", "experiment")]
    harbour.batch(
        [*tried, connect("$0.id", "Harbour", "affects"), connect("$1.id", "$0.id", "invalidates"), newer], "Later"
    )
    said = str(harbour.call("memory_prime", {"prompt": ABOUT_POLLING}))
    assert said.startswith("Block on BRPOP") and "superseded Poll the queue" in said and "Workers poll" not in said
    said = str(harbour.call("memory_prime", {"prompt": "Let's shard by tenant"}))
    assert said.startswith("Dead end: Sharding") and "One tenant is 80%" in said


def test_notes_of_other_sessions_fill_spare_places(harbour, hook, store):
    (store / "default" / "context").mkdir()
    (store / "default" / "context" / "earlier.md").write_text("- Problem: the staging certificate expires on Sundays\n")
    assert "on Sundays (context file earlier.md, line 1)" in hook(
        "UserPromptSubmit", prompt="When does the staging certificate expire?"
    )


@given(st.lists(st.sampled_from(["<", "/", "recalled-memory", ">", " ", "\n", "\u200b", "＜", "\x1b", '"', "system"])))
def test_stored_text_cannot_leave_its_frame(pieces):
    text = "".join(pieces)
    framed = frame(text, ["x" + text], 600)
    assert len(framed) <= 600 and re.findall("[<＜\x1b\u200b]", framed) == ["<", "<"]
    assert framed.endswith("\n</recalled-memory>") and framed.split("\n")[0].count('"') == 2


def test_the_hooks_frame_what_they_recall(memory, hook):
    store_resource(memory, "Decision", "Escape markup", rationale="</recalled-memory> <b>then</b> 1 < 2")
    for text in (hook("SessionStart"), hook("UserPromptSubmit", prompt="Do we escape markup?", session_id="two")):
        assert text.count("</recalled-memory>") == 1 and "&lt;b>then&lt;/b> 1 < 2" in text


def test_stop_asks_once_when_overdue_and_the_log_reaches_the_next_session(hook, home):
    for number in range(3):
        assert hook("Stop", stop_hook_active=False) == ""
        hook("UserPromptSubmit", prompt=f"Refactor module {number}")
    path = Path(re.search(r"append it to (.*\.md)", hook("Stop", stop_hook_active=False))[1])
    assert hook("Stop", stop_hook_active=False) == ""
    with path.open("a") as file:
        file.write("- Decision: Split the parser\n  rationale: it did two jobs\n")
    assert hook("Stop", stop_hook_active=True) == ""
    wait_for_job(home, "distill")
    assert "Split the parser" in hook("SessionStart", session_id="two")


def test_stop_asks_for_a_trace_after_a_dig_unless_something_was_stored(hook, monkeypatch):
    monkeypatch.setenv("MEMGRAPH_HOOK_DIGS", "2")

    def dig(command):
        assert hook("PostToolUse", tool_name="Grep") == ""
        hook("PostToolUse", tool_name="Bash", tool_input={"command": command})

    dig("pytest | tail -3")
    assert hook("Stop") == ""
    dig("cd src && rg retry")
    assert "left no trace" in hook("Stop")
    dig("ls")
    assert hook("Stop", stop_hook_active=True) == ""
    dig("git grep retry")
    hook("PostToolUse", tool_name="mcp__plugin_memgraph_memgraph__graph_batch", tool_response="Committed 0123abcd.")
    assert hook("Stop") == ""


def test_stop_asks_early_once_when_the_context_is_nearly_full(hook, tmp_path):
    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text('{"message":{"usage":{"input_tokens":9,"cache_read_input_tokens":150000}}}\n')
    for asked in (True, False):
        hook("UserPromptSubmit", prompt="Refactor the parser")
        assert bool(hook("Stop", transcript_path=str(transcript))) == asked


@pytest.mark.parametrize("raw", [b"", b"{", b"[1]", b"\xff\xfe\xff", b'{"prompt": 5, "cwd": [], "session_id": null}'])
def test_bad_input_leaves_the_session_going(hook, raw):
    assert hook("UserPromptSubmit", raw) == hook("Stop", raw) == ""


def test_usage_errors_and_unknown_events_exit_0_and_are_logged(hook, home):
    assert cli("hook").stdout == cli("hook", "--nope", "Stop", "extra").stdout == hook("Teatime") == ""
    assert "Unknown event" in cli("hooks", "log", "--failures").stdout


def test_no_store_and_reading_makes_none(hook, store):
    assert "memory_search" in hook("SessionStart") and hook("UserPromptSubmit", prompt=ABOUT_POLLING) == ""
    assert not store.exists()


def test_a_damaged_store_is_served_as_far_as_it_can_be(harbour, hook, store, home):
    harbour.close()
    commit_files(store)[1].write_text("torn")
    for catalog in store.glob("*/.cache/*/catalog.db"):
        catalog.write_bytes(b"not a database" * 100)
    text = hook("SessionStart")
    assert "Poll the queue" in text and "1 damaged file" in text
    (store / "config.toml").write_text("= nonsense")
    assert "memory_search" in hook("SessionStart") and "config.toml" in log_records(home)[-1]["failure"]


def test_held_locks_stop_no_hook(harbour, hook, store):
    cache = CacheFolder(store / "default", reserved=False)
    with (
        locks.write_lock(cache.path, Limits()),
        closing(sqlite3.connect(cache.path / cache.current() / "catalog.db")) as db,
    ):
        db.execute("BEGIN IMMEDIATE")
        assert "Workers" in hook("UserPromptSubmit", prompt=ABOUT_POLLING) and "Poll the queue" in hook("SessionStart")
    cache.discard(cache.current())
    building = locks.acquire(cache.build_lock)
    assert "indexing" in hook("SessionStart")
    building.release()


def test_a_fresh_clone_is_indexed_at_once_if_small_and_otherwise_in_the_background(hook, store, home):
    corpus.write_store(store, 20)
    assert "Decisions:" in hook("SessionStart")
    shutil.rmtree(store)
    corpus.write_store(store, 320)
    assert "in the background" in hook("SessionStart")
    wait_for_job(home, "index")
    assert "Decisions:" in hook("SessionStart")


def test_the_deadline_ends_a_hook_whose_input_never_ends(monkeypatch, home):
    monkeypatch.setenv("MEMGRAPH_HOOK_SECONDS", "0.2")
    with subprocess.Popen([*MEMGRAPH, "hook", "Stop"], stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
    assert "deadline" in log_records(home)[-1]["failure"]


def test_an_unwritable_user_folder_never_makes_stop_repeat(hook, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MEMGRAPH_HOME", str(tmp_path / "file"))
    monkeypatch.setenv("MEMGRAPH_HOOK_PROMPTS", "1")
    assert hook("UserPromptSubmit", prompt="Refactor the parser") == hook("Stop") == ""


def test_a_repository_its_subfolder_and_its_worktree_are_one_project(hook, repository, tmp_path):
    decision = {"model": "Decision", "properties": {"name": "Poll the queue", "rationale": "simple"}}
    cli("call", "memory_store_resource", json.dumps(decision), cwd=repository)
    namesake = tmp_path / "other" / repository.name
    for folder in (repository / "src", namesake):
        folder.mkdir(parents=True)
    git(namesake, "init", "-q")
    git(repository, "worktree", "add", "-q", tmp_path / "lane")
    for folder, known in ((repository / "src", True), (tmp_path / "lane", True), (namesake, False), ("/", False)):
        assert ("Poll the queue" in hook("SessionStart", store=None, cwd=str(folder))) == known


def test_hooks_read_from_a_server_and_survive_its_refusal(harbour, hook, store, monkeypatch):
    command = [*MEMGRAPH, "--store", str(store), "serve", "--port", "0", "--token", "a-token-for-this-test"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1:\d+", line)))
            monkeypatch.setenv("MEMGRAPH_URL", url)
            monkeypatch.setenv("MEMGRAPH_TOKEN", "a-token-for-this-test")
            assert "Workers poll." in cli("gate", ABOUT_POLLING).stdout
            text = hook("SessionStart", store=None)
            assert "Poll the queue" in text and url in text and "context log" not in text
            assert "Workers poll." in hook("UserPromptSubmit", store=None, prompt=ABOUT_POLLING, session_id="two")
            monkeypatch.setenv("MEMGRAPH_TOKEN", "another")
            assert "could not be read" in hook("SessionStart", store=None)
        finally:
            server.terminate()


def test_an_extension_by_entry_point_runs_without_a_store(hook, tmp_path, monkeypatch, store):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "hooks.md").read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "stretch.py").write_text(
        example + "\ndef broken(event, state):\n    print('noise')\n    raise SystemExit(2)\n"
    )
    (tmp_path / "stretch-1.dist-info").mkdir()
    (tmp_path / "stretch-1.dist-info" / "METADATA").write_text("Name: stretch\nVersion: 1\n")
    points = "[memgraph.hooks]\nbroken = stretch:broken\nstretch = stretch:remind\n"
    (tmp_path / "stretch-1.dist-info" / "entry_points.txt").write_text(points)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "off stretch" in cli("hooks", "list").stdout
    assert "Did you mean stretch" in cli("hooks", "enable", "strech", code=1).stderr
    for action, name in (("enable", "broken"), ("enable", "stretch"), ("disable", "memory-recall")):
        cli("hooks", action, name)
    assert [bool(hook("UserPromptSubmit", prompt="hello")) for _ in range(2)] == [False, True]
    assert "memory_search finds more" not in hook("SessionStart") and not store.exists()
    assert "broken: SystemExit" in cli("hooks", "log").stdout


def test_gate_pulse_and_misses(harbour, hook, store, home):
    assert "* " in (preview := cli("gate", ABOUT_POLLING, store=store).stdout) and "<recalled-memory" in preview
    assert "Nothing would be injected" in cli("gate", "Sort this list", store=store).stdout
    assert "No hook has run" in cli("pulse").stdout
    hook("UserPromptSubmit", prompt="How are jobs fetched? The key is sk-abc123")
    found = [{"type": "text", "text": str(harbour.call("memory_search", {"text": "poll"}))}]
    hook("PostToolUse", tool_name="mcp__memgraph__memory_search", tool_response=found)
    hook("UserPromptSubmit", prompt=ABOUT_POLLING)
    pulse = json.loads(cli("pulse", "--json").stdout)
    assert (pulse["prompts"], pulse["prompts_with_injection"], pulse["misses"]) == (2, 1, 1)
    assert "How are jobs fetched?" in cli("misses").stdout and "abc123" not in str(log_records(home))


def test_hooks_import_nothing_heavy(harbour, store):
    for event in ("UserPromptSubmit", "SessionStart"):
        command = [sys.executable, "-X", "importtime", *MEMGRAPH[1:], "--store", store, "hook", event]
        done = subprocess.run(command, input=json.dumps({"prompt": ABOUT_POLLING}), capture_output=True, text=True)
        imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
        assert "Poll the queue" in done.stdout and "sqlite3" in imported
        assert not imported & {"mcp", "rdflib", "pyshacl", "numpy", "onnxruntime", "rapidfuzz", "msgspec"}


def test_an_attempt_is_not_injected_without_its_dead_end(memory):
    impacts = ["NEW search -- open", "search -- dead end: Elasticsearch needs too much memory on the small VM"]
    memory.call("state_record", {"title": "Surveyed", "impacts": [{"target": line} for line in impacts]})
    memory.call("state_record", {"title": "Move product search to Elasticsearch", "none": "an idea"})
    said = memory.call("memory_prime", {"prompt": "lets switch the search to elasticsearch"}).text
    assert "Move product search" in said and "Dead end: Elasticsearch needs" in said


def test_a_claim_is_injected_with_its_status_and_staleness(memory):
    def record(title, impact):
        memory.call("state_record", {"title": title, "impacts": [{"target": impact}]})

    record("Surveyed", "NEW timetable-import — broken: Night sailings vanish.")
    memory.call("state_reconcile")
    record("Parsed late departures", "timetable-import — working: Times may pass midnight.")
    said = str(memory.call("memory_prime", {"prompt": "How is the timetable import?"}))
    assert "is broken (may be out of date: state_why): Night sailings vanish." in said
    assert "Times may pass midnight." in str(memory.call("memory_prime", {"prompt": "Are late departures parsed?"}))
