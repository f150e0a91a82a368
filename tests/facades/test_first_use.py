"""What a newcomer reads in a terminal."""

import json
import re
import shlex

import pytest
from support import cli, git, write

from memgraph.facades.shared.hook_files import HookFiles

RECORD = (
    "# 1. Poll the queue\n\n## Status\n\nAccepted\n\n## Context\n\nProxies cut us off.\n\n## Decision\n\nWe poll.\n"
)


@pytest.fixture
def project(repository, monkeypatch):
    write(repository / "src" / "jobs.py", "MAX_BATCH = 40\n")
    write(repository / "CHANGES.txt", "Smaller batches\n")
    write(repository / "docs" / "adr" / "0001-poll.md", RECORD)
    git(repository, "add", ".")
    git(repository, "commit", "-q", "-m", "Limit batches\n\nThe gateway drops larger ones because its buffer is small.")
    monkeypatch.chdir(repository)
    cli("init")
    return repository


def remember(*arguments):
    return json.loads(cli("remember", *arguments, "--json").stdout)["id"]


def first_command(advice):
    return shlex.split(re.search(r"`memgraph ([^`]+)`", advice)[1])


def test_advice_names_commands_that_run(project):
    note = remember("The ferry leaves at noon")
    assert first_command(cli("confirm", "zzz", code=1).stderr) == ["search"]
    assert "ferry" in cli(*first_command(cli("search", "zebra", code=1).stdout)).stdout
    assert "--kind" in cli(*first_command(cli("remember", "Tea", "--kind", "bug", code=2).stderr)).stdout
    cli("forget", note)
    assert "Forget" in cli(*first_command(cli("recall", note, code=1).stderr)).stdout


def test_call_and_stored_text_keep_the_names_of_tools(project):
    remember("Ferries: memory_reflect shows what is stored.", "--title", "Ferries")
    assert cli("search", "ferries").stdout.endswith("memory_reflect shows what is stored.\n")
    assert "memory_search finds" in cli("call", "memory_recall", '{"name": "zzz"}', code=1).stderr


def test_stale_says_how_to_settle_a_note(project):
    note = remember("MAX_BATCH is 40", "--file", "src/jobs.py")
    write(project / "src" / "jobs.py", "MAX_BATCH = 100\n")
    said = cli("stale", code=1).stdout
    assert "Out of date: 1 of 1 anchored note." in said
    cli(*[note if word == "ID" else word for word in first_command(said)])
    cli("stale")


def test_why_gives_a_decisions_reason_and_its_text_once(project):
    note = remember("Jobs are polled", "--kind", "decision", "--why", "The proxy cuts long requests")
    assert cli("why", note).stdout.splitlines()[1] == "The proxy cuts long requests"


def test_a_path_is_suggested_only_if_it_is_like_the_one_given(project):
    assert "nearest is src/jobs.py" in cli("recall", "--file", "src/job.py", code=1).stderr
    assert "nearest" not in cli("recall", "--file", "nope.py", code=1).stderr


def test_what_was_learned_is_shown_without_noise(project):
    cli("learn")
    assert "nothing is remembered" not in (said := cli("orient").stdout) and "We poll" in said
    assert "CHANGES.txt" not in (said := cli("recall", "--file", "src/jobs.py").stdout) and "gateway" in said


def test_the_first_search_after_learning_goes_by_meaning_in_every_scope(project, model):
    cli("learn", env=model)
    remember("The car engine would not start this morning")
    done = cli("search", "automobile trouble", env=model)
    assert done.stdout.startswith("The car engine") and not done.stderr


def test_doctor_does_not_take_background_learning_for_a_hook(project, home, hook):
    HookFiles(home / "memgraph").note({"event": "learn", "added": 1})
    assert "Hooks last ran" not in cli("doctor").stdout
    hook("SessionStart", store=None, cwd=str(project))
    assert "Hooks last ran" in cli("doctor").stdout


def test_orient_points_at_what_can_only_be_searched(project):
    git(project, "rm", "-q", "docs/adr/0001-poll.md")
    cli("learn")
    assert first_command(cli("orient").stdout) == ["search"]
