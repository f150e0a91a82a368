"""What init writes for each client. test_real_clients.py runs the five that have a CLI."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import anyio
import pytest
from setting_up import problems, snapshot
from support import git, run, symlink, text_of, write

from memgraph.facades.setup.clients import CLIENTS, client_for
from memgraph.facades.setup.json_text import without_comments
from memgraph.storage.registry import registered_stores

pytestmark = pytest.mark.usefixtures("in_repository")

EVERY_CLIENT = [f"--client={name}" for name in CLIENTS]
FALLBACKS = 'project_doc_fallback_filenames = ["TEAM.md", "CLAUDE.md"]\n'
# Release 0.1.0 wrote these for its five clients, in /srv/shop, which had an AGENTS.md. Two of its skills are kept.
RELEASED = json.loads(Path(__file__).with_name("written_by_0.1.0.json").read_text("utf-8"))


def committed(repository):
    git(repository, "add", "-A")
    return {name: (repository / name).read_text("utf-8") for name in git(repository, "ls-files").splitlines()}


def with_block(repository):
    files = (path for path in repository.rglob("*.md") if not path.is_symlink())
    return sorted(path.relative_to(repository).as_posix() for path in files if b"memgraph:begin" in path.read_bytes())


def test_committed_files_name_no_path_and_all_comes_off_again(repository, home, tmp_path, on_path):
    write(repository / ".codex/config.toml", '# mine\nmodel = "x"\n')
    write(repository / ".cursor/hooks.json", '{"version": 1, "hooks": {}}')
    write(repository / ".gemini/settings.json", '{\n  // mine\n  "ui": {"theme": "a//b"}, /* too */\n}\n')
    write(repository / ".vscode/mcp.json", '{\r\n\t"servers": {\r\n\t\t// none yet\r\n\t},\r\n}')
    write(repository / "opencode.jsonc", '// mine\n{"mcp": {"db": {"command": ["db"]} /* last */ }}')
    before = snapshot(repository)
    run("init", *EVERY_CLIENT)
    once = snapshot(repository)
    assert "set up already" in run("init", *EVERY_CLIENT) and snapshot(repository) == once and not problems()
    assert registered_stores(home / "memgraph") == [repository / ".memgraph"]

    files = committed(repository)
    for name in CLIENTS:
        for path in client_for(name, repository).project_files:
            text = files[path.relative_to(repository).as_posix()]
            assert "memgraph" in text and "my app" not in text and "python" not in text, path
    codex = tomllib.loads(files[".codex/config.toml"])["mcp_servers"]["memgraph"]
    assert codex["required"] and "MEMGRAPH_URL" in codex["env_vars"] and codex["env"] == {"TOOL_MODE": "agent"}
    assert json.loads(files[".codex/hooks.json"])["hooks"]["PostToolUse"][0]["hooks"][0]["type"] == "mcp_tool"
    assert "none yet" in files[".vscode/mcp.json"]
    assert json.loads(without_comments(files[".vscode/mcp.json"]))["servers"]["memgraph"]["command"] == "memgraph"
    assert "each hook in /hooks" in run("doctor")

    run("uninstall", "--client=vscode")
    assert (repository / ".github/hooks/memgraph.json").exists() and not problems()
    (tmp_path / "second").mkdir()
    run("init", tmp_path / "second", "--client=windsurf")
    run("uninstall")
    assert snapshot(repository) == before
    assert list(json.loads((home / ".codeium/windsurf/mcp_config.json").read_text())["mcpServers"]) == [
        "memgraph-second"
    ]


def test_off_the_path_it_works_here_and_stays_out_of_git_until_it_can_be_shared(repository, request):
    write(repository / ".mcp.json", "{}")
    committed(repository)
    excluded = (repository / ".git/info/exclude").read_bytes()
    said = run("init", *EVERY_CLIENT)
    assert "Kept out of git" in said and "it is not on the PATH" in said
    assert not [name for name, text in committed(repository).items() if "python" in text]
    assert [line for line in problems() if ".mcp.json" not in line] == []
    request.getfixturevalue("on_path")
    run("upgrade")
    assert ".codex/hooks.json" in committed(repository) and not problems()
    assert (repository / ".git/info/exclude").read_bytes() == excluded


@pytest.mark.parametrize("client", ["cursor", "vscode", "claude-desktop"])
def test_a_server_that_is_started_anywhere_finds_the_project(repository, client):
    from mcp import Client, StdioServerParameters

    run("init", "--client", client)
    [file] = client_for(client, repository).server_files
    entry = json.loads(file.path.read_text())[file.key]["memgraph"]
    variables = {name: value.replace("${workspaceFolder}", str(repository)) for name, value in entry["env"].items()}

    async def projects():
        server = StdioServerParameters(
            command=entry["command"], args=entry["args"], env=os.environ | variables, cwd="/"
        )
        async with Client(server) as connected:
            return await text_of(connected, "project_list")

    assert "* my-app" in anyio.run(projects)


@pytest.mark.skipif(os.name == "nt", reason="It splits the commands as a POSIX shell does")
def test_the_editors_hooks_answer_their_documented_input(repository, home):
    run("init", "--client=cursor", "--client=vscode")
    run("remember", "Deploys wait for the Thursday window")

    def answer(file, event, key, payload):
        command = shlex.split(json.loads((repository / file).read_text())["hooks"][event][0][key])
        return json.loads(subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True).stdout)

    cursor = {"conversation_id": "one", "workspace_roots": [str(home), str(repository)], "cursor_version": "3"}
    assert "Thursday" in answer(".cursor/hooks.json", "sessionStart", "command", cursor)["additional_context"]
    vscode = {"session_id": "two", "cwd": str(repository), "timestamp": "2026-01-01T00:00:00Z", "source": "new"}
    reply = answer(".github/hooks/memgraph.json", "SessionStart", "bash", vscode)
    assert "Thursday" in reply["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    ("theirs", "clients", "places"),
    [
        ({}, "claude-code", [".claude/rules/memgraph.md"]),
        ({"AGENTS.md": "Rules"}, "claude-code", [".claude/rules/memgraph.md"]),
        ({"AGENTS.md": "Rules"}, "claude-code codex", ["AGENTS.md"]),
        ({"CLAUDE.md": "Rules"}, "claude-code codex", ["AGENTS.md", "CLAUDE.md"]),
        ({"CLAUDE.md": "Rules"}, "claude-code opencode copilot", ["CLAUDE.md"]),
        ({"AGENTS.md": "Rules", "CLAUDE.md": "See @AGENTS.md."}, "claude-code codex", ["AGENTS.md"]),
        ({"AGENTS.md": "Rules", "CLAUDE.md": "Not `@AGENTS.md`"}, "claude-code codex", ["AGENTS.md", "CLAUDE.md"]),
        ({"AGENTS.md": "Rules", ".claude/CLAUDE.md": "@../AGENTS.md"}, "claude-code cursor", ["AGENTS.md"]),
        ({}, "gemini codex", ["AGENTS.md", "GEMINI.md"]),
        ({".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}, "gemini codex", ["AGENTS.md"]),
        ({"CLAUDE.md": "Rules", ".codex/config.toml": FALLBACKS}, "codex claude-code", ["CLAUDE.md"]),
        ({"CLAUDE.md": "Rules", "AGENTS.md": "Rules", ".codex/config.toml": FALLBACKS}, "codex", ["AGENTS.md"]),
        ({"CLAUDE.md": "Rules"}, "opencode", ["CLAUDE.md"]),
        ({"CLAUDE.md": "Rules", ".codex/config.toml": FALLBACKS}, "codex vscode", ["AGENTS.md", "CLAUDE.md"]),
        ({"AGENTS.override.md": "Rules"}, "cursor codex", ["AGENTS.md", "AGENTS.override.md"]),
    ],
)
def test_each_client_reads_the_instructions_once_and_its_own_still(repository, theirs, clients, places):
    for name, text in theirs.items():
        write(repository / name, text)
    before = snapshot(repository)
    for name in clients.split():
        run("init", "--client", name)
    assert with_block(repository) == places and not problems()
    for name in reversed(clients.split()):
        assert with_block(repository)
        run("uninstall", "--client", name)
    assert snapshot(repository) == before


def test_a_file_that_the_users_codex_reads_is_not_hidden_unsaid(repository, home):
    write(home / ".codex/config.toml", FALLBACKS)
    write(repository / "TEAM.md", "Rules\n")
    assert "hides" not in run("init", "--client=codex") and with_block(repository) == ["TEAM.md"]
    assert "AGENTS.md hides TEAM.md from Codex" in run("init", "--client=cursor")
    (repository / "AGENTS.md").unlink()
    symlink(repository / "AGENTS.md", "TEAM.md")
    assert "hides" not in run("init", "--client=cursor") and with_block(repository) == ["TEAM.md"]


@pytest.mark.parametrize("leaving", ["claude-code", "codex"])
def test_a_linked_file_keeps_the_block_for_the_client_that_stays(repository, leaving):
    write(repository / "AGENTS.md", "Rules\n")
    symlink(repository / "CLAUDE.md", "AGENTS.md")
    run("init", "--client=claude-code", "--client=codex")
    run("uninstall", "--client", leaving)
    assert with_block(repository) == ["AGENTS.md"]
    run("uninstall")
    assert (repository / "CLAUDE.md").is_symlink() and (repository / "AGENTS.md").read_text() == "Rules\n"


def link_as_text(repository, name, target):
    """As Git for Windows checks a link out."""
    git(repository, "config", "core.symlinks", "false")
    write(repository / name, target)
    git(repository, "update-index", "--add", "--cacheinfo", "120000", git(repository, "hash-object", "-w", name), name)


def test_a_link_that_was_checked_out_as_text_is_not_written_to(repository):
    write(repository / "AGENTS.md", "Rules\n")
    link_as_text(repository, "CLAUDE.md", "AGENTS.md")
    link_as_text(repository, "GEMINI.md", "AGENTS.md")
    run("init", "--client=claude-code", "--client=codex")
    assert with_block(repository) == [".claude/rules/memgraph.md", "AGENTS.md"]
    assert "Left GEMINI.md alone: git has it as a symbolic link" in run("init", "--client=gemini", code=1)
    assert (repository / "CLAUDE.md").read_text() == (repository / "GEMINI.md").read_text() == "AGENTS.md"


@pytest.mark.parametrize("upgraded", [True, False])
def test_an_installation_of_the_first_release_moves_over_or_comes_off(repository, home, on_path, upgraded):
    (repository / ".memgraph").mkdir()
    for name, text in RELEASED.items():
        store = json.dumps(str(repository / ".memgraph"))
        text = text.replace('"/srv/shop/.memgraph"', store).replace(
            '"/opt/venv/bin/python"', json.dumps(sys.executable)
        )
        write(repository / Path(name).expanduser(), text)
    assert problems()
    if upgraded:
        assert "/hooks" in run("upgrade") and not problems()
        files = committed(repository)
        assert not [name for name, text in files.items() if "--store" in text or "python" in text]
        assert {".codex/hooks.json", ".cursor/hooks.json", ".devin/mcp_config.json"} <= files.keys()
        assert "CLAUDE.md" not in files and with_block(repository) == ["AGENTS.md"]
        assert (repository / ".claude/settings.local.json").read_text().count("hook SessionStart") == 1
    run("uninstall")
    assert snapshot(repository) == {repository / "AGENTS.md": b"Be brief.\n"}
    assert not (home / ".codeium/windsurf/mcp_config.json").exists()


def test_upgrade_keeps_a_store_that_was_chosen(repository, tmp_path):
    run("--store", tmp_path / "elsewhere", "init", "--client=codex")
    before = snapshot(repository)
    run("upgrade")
    assert snapshot(repository) == before and "elsewhere" in (repository / ".codex/hooks.json").read_text()


def test_init_names_the_other_clients_that_it_sees(repository, home):
    (home / ".codex").mkdir()
    write(repository / ".cursorrules", "Rules")
    assert "memgraph init --client codex --client cursor\n" in run("init")
    assert "Other clients" not in run("init", "--client=codex")
    assert "memgraph init --client cursor\n" in run("init")


def test_claude_desktops_packaged_build_gets_the_file_that_it_reads(repository, home, monkeypatch):
    packaged = home / "Packages/Claude_abc/LocalCache/Roaming/Claude"
    packaged.mkdir(parents=True)
    monkeypatch.setattr("platformdirs.user_data_path", lambda **options: home)
    monkeypatch.setattr(sys, "platform", "win32")
    assert client_for("claude-desktop", repository).server_files[0].path.parent == packaged


def test_a_teammates_client_puts_nothing_in_this_users_home(repository, home, on_path):
    run("init", "--client=windsurf")
    (home / ".codeium/windsurf/mcp_config.json").unlink()
    assert not problems() and "Up to date" in run("upgrade")


@pytest.mark.parametrize(
    "text",
    [
        'model = "x"',
        'model = "x"\n\n\n',
        '[mcp_servers.db]\ncommand = "db"\n\n# About features\n[features]\nx = true\n',
        '[mcp_servers.db]\ncommand = "db"\n[features]\nx = true\n[mcp_servers.web]\ncommand = "web"\n',
        'mcp_servers = { db = { command = "db" } }\n',
        'mcp_servers.db.command = "db"\nmodel = "x"\n',
        "[mcp_servers]\n# none yet\n",
        "# only a comment\n",
    ],
)
def test_codexs_settings_keep_their_meaning_and_come_back(repository, text):
    config = repository / ".codex/config.toml"
    write(config, text)
    run("init", "--client=codex")
    theirs, wired = tomllib.loads(text), tomllib.loads(config.read_text())
    assert wired["mcp_servers"].pop("memgraph")["env"] == {"TOOL_MODE": "agent"}
    assert wired == {"mcp_servers": {}} | theirs
    run("uninstall")
    assert config.read_bytes() == text.encode()


def test_doctor_finds_hooks_that_a_merge_doubled(repository):
    run("init", "--client=cursor")
    file = repository / ".cursor/hooks.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["stop"] *= 2
    write(file, json.dumps(settings))
    [problem] = problems()
    assert "more than one hook for stop" in problem
    run("init", "--client=cursor")
    assert not problems()


def test_doctor_finds_hooks_turned_off_in_any_of_claude_codes_settings(repository, home):
    run("init")
    write(home / ".claude/settings.json", '{"disableAllHooks": true}')
    [problem] = problems()
    assert f"disableAllHooks in {home}" in problem
    write(repository / ".claude/settings.json", '{"disableAllHooks": false}')
    assert not problems()


def test_a_file_that_is_edited_twice_is_named_by_what_became_of_it():
    assert "Created .gemini/settings.json" in run("init", "--client=gemini")
    said = run("uninstall")
    assert "Removed .gemini/settings.json" in said and said.count("settings.json") == 1


@pytest.mark.parametrize("comma", ["", ","])
@pytest.mark.parametrize("gap", ["\n    ", " "])
def test_a_comment_stays_on_its_line(repository, comma, gap):
    file = repository / ".vscode/mcp.json"
    text = '{\n  "servers": {' + gap + '"db": {"command": "db"}' + comma + " // staging only\n  }\n}\n"
    write(file, text)
    run("init", "--client=vscode")
    assert '"db"}, // staging only\n' in file.read_text() and not problems()
    run("uninstall")
    assert file.read_text() == text
