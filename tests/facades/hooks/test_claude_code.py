"""The real Claude Code CLI, against a mock model, in an emptied environment with a scratch HOME."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from installing import REAL_ENVIRONMENT
from support import ROOT, cli, commit_files, git

CLAUDE = ROOT / ".tools" / "claude" / "node_modules" / ".bin" / "claude"
NAME, REASON = "Keep sessions in Corvidcache", "It survives a restart of the web tier"
STORE_DECISION = ("__memory_store_resource", {"model": "Decision", "properties": {"name": NAME, "rationale": REASON}})
ISOLATE = ["unshare", "--map-root-user", "--net"]

needs_claude = pytest.mark.skipif(not CLAUDE.exists(), reason="Claude Code is not installed; run .ci/setup-claude")


@pytest.fixture
def plugin(tmp_path):
    """The repository as a clone has it."""
    copy = tmp_path / "the plugin"
    made_here = [line.rstrip("/") for line in (ROOT / ".gitignore").read_text().split()]
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", *made_here))
    return copy


@pytest.fixture
def claude(tmp_path, repository):
    home = tmp_path / "a home"
    home.mkdir()
    isolated = bool(shutil.which("unshare")) and subprocess.run([*ISOLATE, "true"], capture_output=True).returncode == 0
    programs = [Path(sys.executable).parent, *(Path(shutil.which(name)).parent for name in ("node", "git", "sh"))]
    environment = {
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, programs)),
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "MEMGRAPH_EMBEDDINGS": "off",
        # On a busy machine the first request would otherwise go before the server is up.
        "MEMGRAPH_HOOK_SECONDS": "25",
        "MCP_CONNECT_TIMEOUT_MS": "90000",
        "MCP_TIMEOUT": "90000",
    }

    def run(*arguments, calls=()):
        plan = {"command": [str(CLAUDE), *map(str, arguments)], "cwd": str(repository), "env": environment}
        done = subprocess.run(
            [*(ISOLATE if isolated else []), sys.executable, Path(__file__).with_name("mock_messages_api.py")],
            input=json.dumps(plan | {"calls": calls, "isolated": isolated}),
            env={"PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        outcome = json.loads(done.stdout)
        assert outcome["code"] == 0 and not outcome["unmade"], outcome["output"]
        return [json.dumps(request) for request in outcome["requests"] if request.get("tools")]

    run.home = home
    return run


def remembers_between_runs(claude, server, skill):
    first = claude("-p", "Choose a session store", "--allowedTools", server, calls=[STORE_DECISION])
    assert NAME not in first[0] and "memory_search it" in first[0] and skill in first[0]
    assert "Committed" in first[-1]
    second = claude("-p", "hello")
    assert NAME in second[0] and REASON in second[0] and "<recalled-memory" in second[0]


@needs_claude
def test_plugin_validates_installs_and_remembers(claude, plugin, repository):
    for manifest in ("plugin.json", "marketplace.json"):
        claude("plugin", "validate", "--strict", plugin / ".claude-plugin" / manifest)
    claude("plugin", "marketplace", "add", plugin)
    claude("plugin", "install", "memgraph@memgraph")
    remembers_between_runs(claude, "mcp__plugin_memgraph_memgraph", "memgraph:distill")
    assert git(repository, "status", "--porcelain") == ""


@needs_claude
def test_init_remembers_and_a_dig_is_asked_about_once(claude, repository):
    cli("init", cwd=repository, env={"HOME": str(claude.home)})
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Add memgraph")
    remembers_between_runs(claude, "mcp__memgraph", "memgraph-distill")

    reads = [("Read", {"file_path": str(repository / "CLAUDE.md"), "offset": line, "limit": 1}) for line in range(1, 9)]
    requests = claude("-p", "Is Corvidcache where we keep sessions?", calls=reads)
    assert requests[0].count(REASON) == 2  # the brief, and the injection
    assert ["left no trace" in request for request in requests] == [False] * 9 + [True]
    newest = commit_files(repository / ".memgraph")[-1].relative_to(repository).as_posix()
    assert git(repository, "status", "--porcelain", "-uall") == f"?? {newest}"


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
    assert "memory_search it" in launch("hook", "SessionStart")
    assert launch("mcp") == "" and (data / "install.log").read_text() == installed
