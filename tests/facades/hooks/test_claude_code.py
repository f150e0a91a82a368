"""The real Claude Code CLI, against a mock model, in an emptied environment with a scratch HOME."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from installing import REAL_ENVIRONMENT
from learning import Past
from real_clients import REAL_CLIENTS, Machine
from support import ROOT, cli, git

from benchmarks import corpus

GOTCHA = "MAX_BATCH is 40 because the gateway drops larger batches"
ERROR = "EADDRINUSE comes from the old preview container"
LATER_SESSIONS = int(os.environ.get("MEMGRAPH_TEST_SESSIONS", "2"))

needs_claude = pytest.mark.skipif(
    not REAL_CLIENTS["claude-code"].path.exists(), reason="Claude Code is not installed; run .ci/setup-claude"
)


@pytest.fixture
def plugin(tmp_path):
    """The repository as a clone has it."""
    copy = tmp_path / "the plugin"
    made_here = [line.rstrip("/") for line in (ROOT / ".gitignore").read_text().split()]
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", *made_here))
    return copy


@pytest.fixture
def claude(tmp_path, repository):
    machine = Machine(tmp_path)

    def run(*arguments, calls=()):
        return machine.run("claude-code", repository, *arguments, calls=calls)[1]

    run.machine = machine
    return run


def a_note_arrives_with_its_file_and_goes_stale(claude, repository, server, skill):
    file = repository / "jobs.py"
    file.write_text("MAX_BATCH = 40\n")
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Add jobs")
    # Newer notes than a brief has room for, so that the first comes only when it is due.
    others = [{"tool": "memory_remember", "params": {"text": corpus.item(number).text}} for number in range(25)]
    calls = [
        ("__memory_remember", {"text": GOTCHA, "kind": "gotcha", "files": ["jobs.py"]}),
        ("__memory_remember", {"text": ERROR}),
        ("__graph_batch", {"operations": others, "commit_message": "Other notes"}),
    ]
    first = claude("-p", "Look into the gateway", "--allowedTools", server, calls=calls)
    assert "memory_search finds more" in first[0] and skill in first[0]
    assert "Remembered" in first[1] and "memory_hook" not in first[-1]

    read = ("Read", {"file_path": str(file)})
    fail = ("Bash", {"command": "echo 'Error: listen EADDRINUSE'; exit 1"})
    second = claude("-p", "hello", "--allowedTools", "Bash", calls=[read, read, fail])
    assert "was last asked" in second[0] and "Look into the gateway" in second[0]
    assert [request.count(GOTCHA) for request in second] == [0, 1, 1, 1]
    assert [request.count(ERROR) for request in second] == [0, 0, 0, 1]

    edit = ("Edit", {"file_path": str(file), "old_string": "40", "new_string": "100"})
    third = claude("-p", "Why does the gateway limit MAX_BATCH?", "--allowedTools", "Edit", calls=[read, edit, read])
    assert [request.count(GOTCHA) for request in third[:2]] == [1, 1]
    assert [request.count("stale: in jobs.py, MAX_BATCH = 40 is now") for request in third] == [0, 0, 1, 1]


@needs_claude
def test_the_plugin_validates_installs_and_delivers(claude, plugin, repository):
    for manifest in ("plugin.json", "marketplace.json"):
        claude("plugin", "validate", "--strict", plugin / ".claude-plugin" / manifest)
    claude("plugin", "marketplace", "add", plugin)
    claude("plugin", "install", "memgraph@memgraph")
    a_note_arrives_with_its_file_and_goes_stale(
        claude, repository, "mcp__plugin_memgraph_memgraph", "memgraph:remember"
    )
    assert git(repository, "status", "--porcelain") == "M jobs.py"


@needs_claude
def test_init_delivers_and_a_headless_dig_forces_no_turn(claude, repository):
    claude.machine.memgraph(repository, "init")
    a_note_arrives_with_its_file_and_goes_stale(claude, repository, "mcp__memgraph", "memgraph-remember")

    reads = [("Read", {"file_path": str(repository / "jobs.py"), "limit": lines}) for lines in range(1, 9)]
    assert len(claude("-p", "Survey the code", calls=reads)) == 9
    assert "left no trace" in claude("-p", "--continue", "Now explain the parser")[0]
    changed = git(repository, "status", "--porcelain", "-uall").splitlines()
    assert [line for line in changed if "/commits/" not in line] == ["M jobs.py"]


@pytest.mark.installed
@pytest.mark.skipif(os.name == "nt", reason="It builds a PATH of symbolic links")
def test_plugin_installs_its_environment_once_and_hooks_never_do(plugin, tmp_path):
    bare, data = tmp_path / "bin", tmp_path / "plugin data"
    bare.mkdir()
    (bare / "memgraph").write_text("#!/bin/sh\necho 'an unrelated program of the same name'\n")
    (bare / "memgraph").chmod(0o755)
    environment = REAL_ENVIRONMENT | {name: os.environ[name] for name in ("MEMGRAPH_HOME", "MEMGRAPH_EMBEDDINGS")}
    environment |= {"MEMGRAPH_HOOK_SECONDS": "60", "PATH": str(bare), "CLAUDE_PLUGIN_DATA": str(data)}

    def launch(*arguments):
        command = [Path(sys.executable).resolve(), "-S", plugin / "hooks" / "launch.py", *arguments]
        done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stderr + (data / "install.log").read_text()[-2_000:]
        return done.stdout

    assert "not installed yet" in launch("hook", "SessionStart")
    assert launch("hook", "UserPromptSubmit") == "" and not data.exists()
    assert launch("mcp") == ""
    installed = (data / "install.log").read_text()
    assert "memory_search finds more" in launch("hook", "SessionStart")
    assert launch("mcp") == "" and (data / "install.log").read_text() == installed


@needs_claude
def test_a_rule_that_the_user_states_reaches_later_sessions_and_is_not_copied(claude, repository, monkeypatch):
    """MEMGRAPH_TEST_SESSIONS asks for more later sessions than the two that are quick enough for every run."""
    rule = "Never mock the database in the order tests, it burned us last quarter."
    monkeypatch.setenv("HOME", str(claude.machine.home))
    monkeypatch.delenv("MEMGRAPH_HOME")
    del claude.machine.environment["MEMGRAPH_LEARN"]
    past = Past(repository, claude.machine.home)
    cli("init", cwd=repository)
    claude("-p", rule)
    past.wait_for(rule)
    for number in range(LATER_SESSIONS):
        [request] = claude("-p", f"Write order tests for case {number}. Could they mock the database?")
        assert rule in request and "from a conversation" in request
    past.learn()
    assert len(past.texts()) > LATER_SESSIONS
    assert sum("burned" in text for text in past.texts()) == 1
