import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from setting_up import problems, snapshot
from support import commit_files, git, run, symlink, write

from memgraph import Memory
from memgraph.facades.setup import instructions
from memgraph.facades.setup import skills as skills_module
from memgraph.facades.setup.json_text import rewritten

THEIR_SETTINGS = {
    "permissions": {"allow": ["Bash(make café)"]},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify-send memgraph hook done now"}]}]},
}
THEIR_SERVERS = {"mcpServers": {"memgraph": {"command": "uvx", "args": ["mcp-memgraph"]}}}
SETTINGS = ".claude/settings.local.json"


pytestmark = pytest.mark.usefixtures("in_repository")


@pytest.mark.parametrize(
    ("indent", "newline", "encoding"),
    [(2, "\n", "utf-8"), ("\t", "\r\n", "utf-8-sig"), (4, "\r\n", "utf-16"), (2, "\n", "cp1252")],
)
def test_install_twice_then_remove_leaves_theirs_as_it_was(repository, indent, newline, encoding):
    for name, content in ((SETTINGS, THEIR_SETTINGS), (".mcp.json", THEIR_SERVERS)):
        text = json.dumps(content, indent=indent, ensure_ascii=False) + "\n"
        write(repository / name, text.replace("\n", newline), encoding)
    write(repository / "CLAUDE.md", f"# Café{newline}{newline}Be brief.", encoding)
    (repository / SETTINGS).chmod(0o600)
    before = snapshot(repository)
    run("init")
    once = snapshot(repository)
    assert "set up already" in run("init") and snapshot(repository) == once and not problems()

    settings = json.loads((repository / SETTINGS).read_text(encoding))
    assert settings["hooks"]["Stop"][0] == THEIR_SETTINGS["hooks"]["Stop"][0]
    ours = [len(re.findall(r"--client|memory_hook", json.dumps(groups))) for groups in settings["hooks"].values()]
    assert ours == [1] * 6 and settings["hooks"]["PostToolBatch"][0]["hooks"][0]["server"] == "memgraph-memory"
    assert settings["enabledMcpjsonServers"] == ["memgraph-memory"]
    assert os.name == "nt" or (repository / SETTINGS).stat().st_mode & 0o777 == 0o600

    run("uninstall")
    assert snapshot(repository) == before and len(commit_files(repository / ".memgraph")) == 1


@pytest.mark.skipif(not shutil.which("sh"), reason="The stand-in for Python is a shell script")
def test_hook_commands_work_in_a_home_with_a_space(repository, tmp_path, monkeypatch):
    python = tmp_path / "Ada O'Neil $HOME" / "python"
    write(python, f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    write(repository / "memgraph" / "__init__.py", "raise SystemExit('a folder of the project shadowed the package')")
    run("--store", "~/my store", "init")
    command = json.loads((repository / SETTINGS).read_text())["hooks"]["SessionStart"][0]["hooks"][0]
    assert (
        "my store"
        in subprocess.run(
            [command["command"], *command["args"]], input="{}", capture_output=True, text=True, check=True
        ).stdout
    )
    python.unlink()
    assert len(problems()) == 2 and all("not there" in line for line in problems())
    assert "WIRING" in run("doctor", code=1)


@pytest.mark.parametrize(
    "content", ['{"a": 1, // mine\n}', "[]", '{"hooks": []}', '{"a": 1, "a": 2}', '{"hooks": {"Stop": 1}}']
)
def test_a_file_that_cannot_be_used_is_left_alone(repository, content):
    write(repository / SETTINGS, content)
    assert f"Left {SETTINGS} alone" in run("init", code=1)
    assert (repository / SETTINGS).read_text() == content and (repository / ".mcp.json").exists() and problems()


def test_links_are_followed_only_inside_the_project(repository, tmp_path):
    write(repository / "AGENTS.md", "Rules\n")
    write(tmp_path / "outside.json", "{}")
    symlink(repository / "CLAUDE.md", "AGENTS.md")
    symlink(repository / ".mcp.json", tmp_path / "outside.json")
    assert "out of the project" in run("init", "--client=claude-code", "--client=codex", code=1)
    assert (repository / "CLAUDE.md").is_symlink() and (repository / "AGENTS.md").read_text().count(
        "memgraph:begin"
    ) == 1
    assert (tmp_path / "outside.json").read_text() == "{}"


def test_dry_runs_change_nothing(repository, home):
    assert "Would create .mcp.json" in run("init", "--dry-run")
    assert os.listdir(repository) == [".git"] and not os.listdir(home)
    run("init")
    before = snapshot(repository)
    assert "Would remove .mcp.json" in run("uninstall", "--dry-run") and snapshot(repository) == before


def test_upgrade_refreshes_copies_and_keeps_edited_ones(repository, monkeypatch):
    assert "not set up" in run("upgrade", code=1)
    write(repository / "CLAUDE.md", "Be brief.\n")
    run("init", "--skill", "graph-workflow", "--skill", "ingest")
    skills = repository / ".claude" / "skills"
    edited = skills / "memgraph-graph-workflow" / "SKILL.md"
    edited.write_text(edited.read_text() + "Mine.\n")
    (repository / "CLAUDE.md").write_bytes((repository / "CLAUDE.md").read_bytes().replace(b"\n", b"\r\n"))
    newer = {
        name: text + "Newer.\n" for name, text in skills_module.skill_copies().items() if name != "memgraph-ingest"
    }
    monkeypatch.setattr(skills_module, "skill_copies", lambda: newer)
    monkeypatch.setattr(instructions, "INSTRUCTIONS", "Newer instructions.")
    assert "memgraph upgrade" in problems()[0]
    assert "Kept .claude/skills/memgraph-graph-workflow/SKILL.md" in run("upgrade") and not problems()
    assert (
        "Newer." in (skills / "memgraph-distill" / "SKILL.md").read_text() and not (skills / "memgraph-ingest").exists()
    )
    assert b"\r\nNewer instructions.\r\n" in (repository / "CLAUDE.md").read_bytes()
    write(repository / ".github" / "workflows" / "memgraph.yml", "name: older\n")
    assert "adopt --workflow --force" in run("upgrade")
    run("uninstall")
    assert os.listdir(skills) == ["memgraph-graph-workflow"] and "Mine." in edited.read_text()
    run("uninstall", "--force")
    assert not (repository / ".claude").exists()


def test_with_the_plugin_nothing_is_wired_twice(repository, home):
    run("init")
    write(home / ".claude" / "settings.json", '{"enabledPlugins": {"memgraph@memgraph": true}}')
    assert "twice" in problems()[0]
    run("upgrade")
    assert sorted(os.listdir(repository)) == [".claude", ".git", ".memgraph"] and not problems()
    assert os.listdir(repository / ".claude") == ["rules"]


def test_clones_share_the_project_whatever_their_name(repository, tmp_path, monkeypatch):
    (repository / "src").mkdir()
    monkeypatch.chdir(repository / "src")
    run("init")
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Add memgraph")
    assert "settings.local" not in git(repository, "ls-files") and ".cache" not in git(repository, "ls-files")
    git(tmp_path, "clone", "-q", repository, "clone")
    run("init", tmp_path / "clone")
    assert git(tmp_path / "clone", "status", "--porcelain") == ""
    with Memory(repository / ".memgraph") as one, Memory(tmp_path / "clone" / ".memgraph") as other:
        [project] = one.call("project_list").projects
        assert project["uuid"] and other.call("project_list").projects == [project]


def test_an_entry_that_holds_more_than_our_command_is_kept_but_not_approved(repository):
    entry = {"command": "/gone/memgraph", "args": ["mcp"], "env": {"TOOL_MODE": "lean"}}
    write(repository / ".mcp.json", json.dumps({"mcpServers": {"memgraph": entry}}))
    run("init")
    kept = json.loads((repository / ".mcp.json").read_text())["mcpServers"]["memgraph"]
    assert kept["env"] == entry["env"] and kept["command"] == sys.executable
    assert "enabledMcpjsonServers" not in json.loads((repository / SETTINGS).read_text())


@pytest.mark.installed
def test_the_wheel_carries_the_hooks_and_skills(installed, repository, tmp_path):
    (tmp_path / "bin").mkdir()
    symlink(tmp_path / "bin" / installed.name, installed)  # as pipx and uv do
    path = os.pathsep.join([str(tmp_path / "bin"), os.environ["PATH"]])
    subprocess.run([installed, "init"], env=os.environ | {"PATH": path}, check=True)
    assert sorted(os.listdir(repository / ".claude" / "skills")) == ["memgraph-distill", "memgraph-remember"]
    assert '"memgraph hook SessionStart --client claude-code"' in (repository / SETTINGS).read_text()


@pytest.mark.skipif(not shutil.which("sh"), reason="The commands are run as a user would paste them")
def test_init_says_how_to_bring_earlier_memories_along(repository):
    run("call", "memory_store_resource", '{"model": "Technology", "properties": {"name": "Redis"}}')
    commands = [line for line in run("init").split("\n") if line.startswith("  memgraph")]
    assert run("recall", "Redis").startswith("From your local memory")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    subprocess.run(["sh", "-ec", "\n".join(commands)], env=os.environ | {"PATH": path}, check=True)
    assert run("recall", "Redis").startswith("Redis [Technology")


@pytest.mark.parametrize(
    ("settings", "servers", "instructions"),
    [
        ('{\n  "hooks": {\n    "Stop": [],\n    "Notification": []\n  },\n  "a": 1.50\n}\n', '{"mcpServers": {}}', ""),
        ('{ "enabledMcpjsonServers": [], "hooks": {}, "url": "a\\/b" }', "{}\n", "\n"),
        ("", '{\n  "mcpServers": {\n    "db": { "command": "db", "args": ["-v", "up"] }\n\n  }\n}', "Be brief.\n\n"),
    ],
)
def test_empty_places_and_a_layout_of_their_own_come_back(repository, settings, servers, instructions):
    for name, text in ((SETTINGS, settings), (".mcp.json", servers), ("CLAUDE.md", instructions)):
        write(repository / name, text)
    before = snapshot(repository)
    run("init")
    run("upgrade")
    run("doctor")
    run("uninstall")
    assert snapshot(repository) == before


KEYS = st.sampled_from(["a", "é", '"', "},"])
VALUES = st.recursive(st.none() | KEYS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner))


@given(VALUES, VALUES, st.sampled_from([None, 0, 2, "\t"]), st.sampled_from([(",", ":"), (" , ", " : ")]))
def test_rewritten_json_holds_the_new_value(old, new, indent, separators):
    assert json.loads(rewritten(json.dumps({"k": old}, indent=indent, separators=separators), {"k": new})) == {"k": new}


def test_init_says_when_git_would_not_share_the_store(repository):
    (repository / ".gitignore").write_text(".*\n*.nq\n")
    said = run("init")
    assert "git ignores the files in .memgraph" in said
    (repository / ".gitignore").write_text("\n".join([".*", "*.nq", *re.findall(r"`(!\S+)`", said)]))
    assert "git ignores" not in run("init")
    assert ".nq" in git(repository, "status", "--porcelain", "-uall")
