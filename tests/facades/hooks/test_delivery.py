"""What arrives with a file, after an edit, and when a command fails."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import cli, git, write

from memgraph.facades.hooks.shell import files_of_command
from memgraph.facades.shared.hook_files import HookFiles

LIMIT = "MAX_BATCH is 40 because the gateway drops larger batches"


def raise_the_limit(agent, old="40", new="100", root=None):
    file = (root or agent.root) / "src/jobs.py"
    file.write_text(file.read_text().replace(f"= {old}", f"= {new}"))


def test_a_note_comes_once_with_its_file_and_again_in_a_new_context(agent, home):
    note = agent.remember(LIMIT, "src/jobs.py", kind="gotcha")
    assert agent.uses("Read", "src/other.py") == ""
    said = agent.uses("Read", "src/jobs.py")
    assert said.count(LIMIT) == 1 and "(on src/jobs.py; by codex, just now)" in said and "stale" not in said
    assert agent.uses("Edit", "src/jobs.py") == agent.runs("cat src/jobs.py") == ""
    assert agent.hook("UserPromptSubmit", prompt="Why is MAX_BATCH 40 for the gateway?") == ""
    assert LIMIT in agent.uses("Read", "src/jobs.py", agent_id="helper")
    agent.send("PreCompact", "codex", {"session_id": "one"})
    assert LIMIT in agent.runs("cat src/jobs.py")
    logged = HookFiles(home / "memgraph").records()
    assert {(why["id"], row["event"], why["reason"], why["about"]) for row in logged for why in row.get("why", ())} == {
        (note.id, "PostToolUse", "file", "src/jobs.py")
    }


def test_a_file_event_with_nothing_to_say_loads_no_model_and_little_else(agent, monkeypatch):
    agent.remember(LIMIT, "src/jobs.py")
    agent.uses("Read", "src/jobs.py")
    monkeypatch.setenv("MEMGRAPH_EMBEDDINGS", "on")
    payload = {"session_id": "one", "tool_name": "Bash", "tool_input": {"command": "cat src/jobs.py src/other.py"}}
    command = [sys.executable, "-X", "importtime", "-m", "memgraph", "hook", "PostToolUse"]
    done = subprocess.run(command, input=json.dumps(payload), cwd=agent.root, capture_output=True, text=True)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert done.stdout == "" and "sqlite3" in imported
    assert not imported & {"click", "numpy", "onnxruntime", "msgspec", "tree_sitter", "subprocess"}


def test_a_batch_of_tool_calls_shares_one_reply(agent):
    agent.remember(LIMIT, "src/jobs.py")
    agent.remember("EADDRINUSE comes from the old preview container")
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/jobs.py"}, "tool_response": "1 MAX_BATCH = 40"}
    failed = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": "Exit code 1\nEADDRINUSE"}
    said = agent.hook("PostToolBatch", tool_calls=[read, read, failed])
    assert said.count(LIMIT) == said.count("preview container") == 1


def test_reads_side_by_side_give_a_note_once(agent):
    agent.remember(LIMIT, "src")
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda name: agent.uses("Read", f"src/{name}.py"), ["jobs", "other"] * 3))
    assert sum(LIMIT in reply for reply in replies) == 1


def test_every_scope_is_consulted_and_marked(agent):
    agent.remember("Rows are flushed in order", "src/jobs.py")
    agent.remember("Sharding the flush by tenant was slower", "src/jobs.py", kind="dead_end", scope="local")
    agent.remember("Prefer f-strings in Python", "*.py", kind="preference", scope="personal")
    said = agent.uses("Read", "src/jobs.py")
    assert "- Rows are" in said and "- (local) Dead end: Sharding" in said and "- (personal) Prefer f-strings" in said


def test_an_edit_that_makes_a_note_stale_is_told_once_and_again_after_a_confirm(agent):
    note = agent.remember(LIMIT, "src/jobs.py")
    agent.uses("Read", "src/jobs.py")
    raise_the_limit(agent, "80", "120")
    assert agent.uses("Edit", "src/jobs.py") == ""
    raise_the_limit(agent)
    said = agent.uses("Edit", "src/jobs.py")
    assert "stale: in src/jobs.py, MAX_BATCH = 40 is now MAX_BATCH = 100" in said
    assert all(word in said for word in ("memory_confirm", "replaces", "forget", note.id[:8]))
    raise_the_limit(agent, "100", "200")
    assert agent.uses("Edit", "src/jobs.py") == ""
    agent.call("memory_confirm", node=note.id)
    raise_the_limit(agent, "200", "3000")
    assert "is now MAX_BATCH = 3000" in agent.uses("Edit", "src/jobs.py")


def test_a_change_by_a_script_or_a_removal_is_noticed(agent):
    agent.remember(LIMIT, "src/jobs.py")
    agent.remember("OTHER is 1 for old clients", "src/other.py")
    assert LIMIT in agent.hook("SessionStart")
    assert agent.runs("./tune") == ""
    raise_the_limit(agent)
    assert "stale" in agent.runs("./tune")
    (agent.root / "src/other.py").unlink()
    assert "src/other.py is gone" in agent.runs("rm src/other.py")


def test_what_the_agent_just_remembered_comes_back_only_as_stale(agent):
    reply = [{"type": "text", "text": agent.remember(LIMIT, "src/jobs.py").text}]
    agent.hook("PostToolUse", tool_name="mcp__memgraph__memory_remember", tool_response=reply)
    assert agent.uses("Read", "src/jobs.py") == ""
    raise_the_limit(agent)
    assert "stale" in agent.uses("Edit", "src/jobs.py")


def test_a_worktree_is_checked_against_its_own_files(agent, tmp_path):
    agent.remember(LIMIT, "src/jobs.py")
    for lane in (tmp_path / "lane", agent.root / ".claude" / "worktrees" / "inner"):
        git(agent.root, "worktree", "add", "-q", lane)
        assert LIMIT in agent.runs(f"cd '{lane}' && head src/jobs.py", session_id=lane.name)
        raise_the_limit(agent, root=lane)
        assert "stale" in agent.uses("Edit", lane / "src/jobs.py", session_id=lane.name)
    assert "stale" not in agent.uses("Read", "src/jobs.py")
    agent.write(tmp_path / "stranger" / "src/jobs.py", "MAX_BATCH = 1\n")
    git(tmp_path / "stranger", "init", "-q")
    assert agent.uses("Read", tmp_path / "stranger" / "src/jobs.py", session_id="new") == ""


@pytest.mark.parametrize("new_name", ["src/queue.py", "lib/jobs.py", "lib/queue.py"])
def test_a_note_follows_its_renamed_file(agent, new_name):
    agent.remember(LIMIT, "src/jobs.py")
    (agent.root / "lib").mkdir()
    git(agent.root, "mv", "src/jobs.py", new_name)
    assert agent.uses("Read", "src/other.py") == ""
    said = agent.uses("Read", new_name)
    assert LIMIT in said and "stale" not in said


def test_an_event_holds_2000_characters_of_whole_items_and_the_rest_comes_later(agent):
    topics = "alpha bravo charlie delta echo foxtrot golf hotel".split()
    notes = [" ".join(f"{topic}{word}" for word in range(40)) + " ends here." for topic in topics]
    for note in notes:
        agent.remember(note, "src/jobs.py")
    replies = [agent.uses("Read", "src/jobs.py") for _ in range(4)]
    assert all(len(reply) <= 2_000 for reply in replies) and "More is known of src/jobs.py" in replies[0]
    assert [sum(note in reply for reply in replies) for note in notes] == [1] * len(notes)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat src/a.py", "src/a.py"),
        ("sed -n '1,40p' src/a.py | head -5", "src/a.py"),
        ("sed -i -e 's/4;0/1|0/' ./src/a.py", "src/a.py"),
        ("cd src && nl -ba a.py; cd ..\ntail -n 3 b.py", "src/a.py b.py"),
        ("(cd src; cat a.py) && cat b.py", "src/a.py b.py"),
        ("LC_ALL=C timeout 5 /usr/bin/grep -n -A 3 b.py src/a.py 2>&1", "src/a.py"),
        ("rg -e MAX -- src/a.py", "src/a.py"),
        ("cat src/*.py", "src/a.py"),
        ('bash -lc "cd src && cat a.py"', "src/a.py"),
        ("cat > b.py <<'EOF'\ncat src/a.py\nit's\nEOF\n", "b.py"),
        ("echo x >>b.py # cat src/a.py", "b.py"),
        ("wc -l < src/a.py", "src/a.py"),
        ("cat 'my file.py' && cat my\\ file.py", "my_file.py"),
        ("git show HEAD~2:src/a.py; git -C src diff -- ../b.py", "src/a.py b.py"),
        ("cd src && apply_patch <<'P'\n*** Begin Patch\n*** Update File: a.py\n@@\n*** End Patch\nP", "src/a.py"),
        ("python3 - <<EOF\nopen('src/a.py').read()\nEOF", "src/a.py"),
        ("Get-Content -Path .\\src\\a.py -TotalCount 20", "src/a.py"),
        ("Set-Location src; (gc a.py) -replace '4','1' | Set-Content ..\\b.py", "src/a.py b.py"),
        ('powershell.exe -NoProfile -Command "Select-String -Path src\\a.py -Pattern b.py"', "src/a.py"),
        ("ls src/a.py; git add b.py; pytest b.py; echo 'cat b.py'; grep -r b.py src", ""),
        ('cmd /c "cd /d src && type a.py"', "src/a.py"),
        ("cd /nowhere && cat b.py", ""),
        ("cat 'src/a.py", ""),
    ],
)
def test_the_files_of_a_shell_command(tmp_path, command, expected):
    files = [tmp_path / name for name in ("src/a.py", "b.py", "my file.py")]
    (tmp_path / "src").mkdir()
    for file in files:
        file.touch()
    found = files_of_command(command, str(tmp_path))
    names = [file.relative_to(tmp_path).as_posix().replace(" ", "_") for file in files if str(file) in found]
    assert names == expected.split()


@pytest.mark.skipif(os.name != "nt", reason="only Windows has drives")
def test_a_command_with_the_paths_of_git_bash(agent):
    agent.remember(LIMIT, "src/jobs.py")
    root = f"/{agent.root.drive[0].lower()}{agent.root.as_posix()[2:]}"
    assert LIMIT in agent.runs(f"cd '{root}/src' && cat jobs.py")
    assert LIMIT in agent.runs(f"head '{root}/src/jobs.py'", session_id="two")


def test_a_command_whose_folder_is_reported_after_its_cd(agent):
    agent.remember(LIMIT, "src/jobs.py")
    assert LIMIT in agent.runs("cd src && cat jobs.py", cwd=str(agent.root / "src"))
    assert LIMIT in agent.runs("cd .. && cat src/jobs.py", session_id="two")


KNOWN_ERRORS = {
    "sqlite3.OperationalError: database is locked means that a dev server still runs; stop it before the tests": (
        'Traceback (most recent call last):\n  File "app/db.py", line 9, in open\n    raise error\n'
        "sqlite3.OperationalError: database is locked"
    ),
    "EADDRINUSE on start comes from the old preview container, so run make down": (
        "\x1b[31mError: listen EADDRINUSE: address already in use :::3000\x1b[0m\n    at Server.listen (net.js:1:1)"
    ),
    "If the linker cannot find -lpq, install libpq-dev": "/usr/bin/ld: cannot find -lpq\ncollect2: error: ld failed",
    "No module named 'yaml' in scripts: they need the tools environment": (
        "E   ModuleNotFoundError: No module named 'yaml'\n=== 1 error in 0.1s ==="
    ),
    "The build is killed with heap out of memory unless NODE_OPTIONS raises the limit": (
        "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
    ),
}
OTHER_ERRORS = (
    "FAILED tests/test_jobs.py::test_flush - AssertionError: assert 40 == 41\n1 failed in 0.2s",
    "ModuleNotFoundError: No module named 'requests'",
    "src/jobs.py:3: error: Name 'gateway' is not defined",
    "bash: preview: command not found",
    "error: failed to push some refs to 'origin'",
    "sqlite3.OperationalError: no such table: users",
    "",
)


def test_a_failure_brings_what_is_known_of_that_error_and_else_nothing(agent):
    for note in [*KNOWN_ERRORS, LIMIT, "Tests of the jobs flush need a running gateway"]:
        agent.remember(note, kind="gotcha")
    assert [output for output in OTHER_ERRORS if agent.fails(output)] == []
    for note, output in KNOWN_ERRORS.items():
        assert agent.fails(output, is_interrupt=True) == agent.runs("make", tool_response={"stdout": output}) == ""
        said = agent.fails(output)
        assert note in said and said.count("\n- ") == 1
        assert agent.fails(output) == ""


def test_a_note_on_one_port_does_not_come_with_the_same_error_on_another(agent):
    error = "dial tcp 127.0.0.1:{}: connect: connection refused"
    agent.remember(f"Tests fail with '{error.format(5432)}' unless make db-up ran", kind="gotcha")
    assert agent.fails(error.format(6379)) == ""
    assert "make db-up" in agent.fails(error.format(5432))


def test_a_note_on_one_dependency_goes_stale_with_that_alone(agent):
    manifest = '{\n  "dependencies": {\n    "left": "1.0.0",\n    "sharp": "0.12.4"\n  }\n}\n'
    agent.write("package.json", manifest)
    agent.remember("We pin sharp, as newer builds need another libc", "package.json", kind="gotcha")
    assert "[Gotcha " in agent.uses("Read", "package.json")
    agent.write("package.json", manifest.replace("1.0.0", "2.0.0"))
    assert agent.uses("Edit", "package.json") == ""
    agent.write("package.json", manifest.replace("0.12.4", "0.30.10"))
    assert '"sharp": "0.12.4" is now "sharp": "0.30.10"' in agent.uses("Edit", "package.json")


def test_a_store_in_another_repository_keeps_each_ones_notes_apart(agent, tmp_path):
    other = tmp_path / "other"
    write(other / "src" / "jobs.py", "RETRIES = 3\n")
    git(other, "init", "-q")
    agent.remember(LIMIT, "src/jobs.py")
    cli("remember", "RETRIES is 3 here", "--file", "src/jobs.py", cwd=other)
    event = {"session_id": "one", "cwd": str(other), "tool_name": "Read"}
    stdin = json.dumps({**event, "tool_input": {"file_path": str(other / "src" / "jobs.py")}})
    said = cli("hook", "PostToolUse", stdin=stdin, env={"MEMGRAPH_STORE": str(agent.root / ".memgraph")}).stdout
    assert "RETRIES is 3 here" in said and LIMIT not in said
