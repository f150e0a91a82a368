"""What a session starts with."""

import json
import os
import time

import pytest
from support import git

from benchmarks import corpus
from memgraph.facades.hooks.dispatch import answer
from memgraph.facades.hooks.hook import Host
from memgraph.facades.shared.environment import read_settings
from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.text.budget import estimate_tokens

TASK = "Retry the export when the gateway is down"


@pytest.fixture
def session(repository, monkeypatch):
    monkeypatch.setenv("MEMGRAPH_LEARN", "off")
    (repository / ".memgraph").mkdir()
    for name in ("jobs", "export", "billing"):
        (repository / f"{name}.py").write_text(f"{name.upper()}_LIMIT = 40\n")
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Add the code")
    with Session(read_settings(folder=repository)) as session:
        yield session


def remember(session, text, **more):
    return runner.call(session, "memory_remember", {"text": text, **more})


def hook(session, event, **payload):
    output = answer(event, "claude-code", lambda: payload, Host(session=session))
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


def briefs(session):
    return [runner.call(session, name).text for name in ("memory_prime", "state_orient")]


def test_an_empty_brief_is_short(session):
    text = hook(session, "SessionStart", session_id="one")
    assert len(text) <= 500 and "memory_remember" in text and "no notes yet" in text
    assert runner.call(session, "memory_prime").text == "Nothing is remembered yet."


def test_while_it_fits_every_note_of_every_scope_is_there_once_and_whole(session):
    kinds = ("fact", "gotcha", "decision", "dead_end", "preference", "question", "task")
    texts = [f"{corpus.item(number).text[:150].strip()}." for number in range(14)]
    for number, text in enumerate(texts):
        scope = ("team", "local", "personal")[number % 3]
        remember(session, text, kind=kinds[number % 7], why=f"Reason {number}", scope=scope)
    brief = runner.call(session, "memory_prime")
    assert [brief.text.count(text) for text in texts] == [1] * 14 and "There is more" not in brief.text
    assert (
        f"(local) {texts[1]}" in brief.text and f"(personal) {texts[2]}" in brief.text and f"- {texts[0]}" in brief.text
    )
    assert len(brief.memories) == 14 and "[Project" not in brief.text
    assert f"(local) {texts[13]}" in runner.call(session, "state_orient").text


def test_when_it_does_not_fit_tasks_doubts_and_the_branch_lead(session, repository):
    remember(session, TASK, kind="task")
    remember(session, "JOBS_LIMIT is 40 for the gateway", files=["jobs.py"])
    remember(session, "Exports must stay sorted", files=["export.py"])
    remember(session, "Invoices round half up", files=["billing.py"])
    others = [f"{corpus.item(number).text}." for number in range(12)]
    for text in others:
        remember(session, text)
    git(repository, "checkout", "-qb", "feature")
    (repository / "export.py").write_text("EXPORT_LIMIT = 40\nSORTED = True\n")
    git(repository, "commit", "-qam", "Sort")
    (repository / "jobs.py").write_text("JOBS_LIMIT = 100\n")
    text = runner.call(session, "memory_prime", {"budget": 600}).text
    places = [text.index(part) for part in (TASK, "is now JOBS_LIMIT = 100", "Exports must", others[-1])]
    assert places == sorted(places) and "Invoices" not in text and "There is more" in text
    assert estimate_tokens(text) <= 600 and "…" not in text


def test_an_open_task_stays_until_it_is_done_and_bookkeeping_stays_out(session):
    task = remember(session, TASK, kind="task")
    for number in range(6):
        remember(session, corpus.item(number).text[:60])
    runner.call(session, "memory_store_concept", {"concept_type": "Concept", "label": "idempotency"})
    assert all(TASK in text and "idempotency" not in text for text in briefs(session))
    remember(session, "The export now retries three times", replaces=task.id)
    assert all(TASK not in text for text in briefs(session))


def test_a_resumed_session_is_told_only_what_is_new(session):
    remember(session, TASK, kind="task")
    assert TASK in hook(session, "SessionStart", session_id="one")
    remember(session, "Invoices round half up")
    text = hook(session, "SessionStart", session_id="one", source="resume")
    assert "Invoices" in text and TASK not in text


def test_it_says_where_the_last_session_left_off(session, repository):
    hook(session, "SessionStart", session_id="one")
    hook(session, "UserPromptSubmit", session_id="one", prompt="Raise the export limit, password=Xk9mQ2vLp7w")
    hook(session, "UserPromptSubmit", session_id="one", prompt="ok, thanks")
    (repository / "export.py").write_text("EXPORT_LIMIT = 100\n")
    os.utime(repository / "export.py", (time.time(),) * 2)  # a file's own clock ticks slower than this test runs
    for tool, name in (("Edit", "export.py"), ("Read", "jobs.py")):
        hook(session, "PostToolUse", session_id="one", tool_name=tool, tool_input={"file_path": str(repository / name)})
    hook(session, "Stop", session_id="one", last_assistant_message="It is 100 now. One test still fails.")
    assert "The last session" not in hook(session, "SessionStart", session_id="one", source="compact")
    text = hook(session, "SessionStart", session_id="two")
    assert "Raise the export limit" in text and "edited export.py." in text and "One test still fails." in text
    assert "Xk9mQ2vLp7w" not in text


def test_orient_explains_the_frontier_and_cuts_no_dead_end(memory):
    def sentence(number):
        return f"{corpus.item(number).text[:190].strip()}."

    opened = [{"target": f"NEW part-{number} -- open: {sentence(number)}"} for number in range(5)]
    memory.call("state_record", {"title": "Surveyed", "impacts": opened})
    memory.call("state_reconcile")
    failed = [{"target": f"part-0 -- dead end: {sentence(number)}"} for number in range(10, 35)]
    memory.call("state_record", {"title": "Tried", "impacts": failed})
    text = memory.call("state_orient").text
    assert all(sentence(number) in text for number in range(5))
    shown = [number for number in range(10, 35) if sentence(number)[:40] in text]
    assert shown and all(sentence(number) in text for number in shown)
