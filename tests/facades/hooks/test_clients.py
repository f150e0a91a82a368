"""Each client's inputs and replies. Those of Cursor and VS Code follow their documentation; neither was run."""

import json
import shutil
import subprocess
from functools import reduce

import pytest
from support import MEMGRAPH, ROOT, cli

from memgraph.facades.hooks.clients import CLIENTS, event_called
from memgraph.facades.shared.hook_wiring import WIRES, groups, server_entry

NOTE = "MAX_BATCH is 40 because the gateway drops larger batches"
KNOWN, ERROR = "EADDRINUSE comes from the old preview container", "Error: listen EADDRINUSE :::3000"
PATCH = "*** Begin Patch\n*** Update File: src/jobs.py\n@@\n-a\n+b\n*** End Patch"
NESTED, FLAT = "hookSpecificOutput.additionalContext", "additionalContext"
FORMS = dict.fromkeys(("claude-code", "codex", "gemini", "vscode"), NESTED)
FORMS |= {"copilot": FLAT, "opencode": FLAT, "cursor": "additional_context"}
FILE_EVENTS = [
    ("claude-code", "PostToolUse", "PowerShell", {"command": "Get-Content src\\jobs.py"}),
    ("codex", "PostToolUse", "apply_patch", {"command": PATCH}),
    ("codex", "PostToolUse", "Bash", {"command": ["bash", "-lc", "cat jobs.py"], "workdir": "src"}),
    ("gemini", "AfterTool", "read_file", {"file_path": "src/jobs.py"}),
    ("copilot", "PostToolUse", "Read", {"path": "src/jobs.py"}),
    ("copilot", "PostToolUse", "Edit", PATCH),
    ("opencode", "PostToolUse", "edit", {"filePath": "src/jobs.py"}),
    ("cursor", "postToolUse", "Read", {"file_path": "src/jobs.py"}),
    ("cursor", "postToolUse", "Shell", {"command": "cat jobs.py", "working_directory": "src"}),
    ("vscode", "PostToolUse", "read_file", {"filePath": "src/jobs.py"}),
    ("vscode", "PostToolUse", "editFiles", {"files": ["src/jobs.py"]}),
    ("vscode", "PostToolUse", "multi_replace_string_in_file", {"replacements": [{"filePath": "src/jobs.py"}]}),
]
FAILURES = [
    ("codex", "PostToolUse", "Bash", {"tool_response": ERROR}),
    ("gemini", "AfterTool", "run_shell_command", {"tool_response": {"llmContent": f"Output: {ERROR}\nExit Code: 1"}}),
    (
        "copilot",
        "PostToolUse",
        "Bash",
        {"tool_result": {"text_result_for_llm": f"{ERROR}\n<shellId: 0 completed with exit code 1>"}},
    ),
    ("opencode", "PostToolUse", "bash", {"tool_response": ERROR, "exit_code": 1}),
    ("cursor", "postToolUse", "Shell", {"tool_output": json.dumps({"exitCode": 1, "stderr": ERROR})}),
    ("cursor", "postToolUseFailure", "Shell", {"error_message": ERROR, "failure_type": "error"}),
    ("vscode", "PostToolUse", "run_in_terminal", {"tool_response": ERROR}),
]


@pytest.fixture
def send(agent):
    agent.remember(NOTE, "src/jobs.py")
    agent.remember(KNOWN)

    def send(client, event, *, wired_for=None, **fields):
        common = {"session_id": "one", "cwd": str(agent.root)}
        if client == "cursor":
            common = {"conversation_id": "one", "workspace_roots": [str(agent.root)], "cursor_version": "3.0"}
        elif client in ("gemini", "copilot", "vscode"):
            common["timestamp"] = "2026-12-01T10:00:00.000Z"
        return agent.send(event, client if wired_for is None else wired_for, common | fields)

    return send


def context(client, reply):
    assert len(reply) == 1  # Codex fails a hook that gives two forms
    return reduce(dict.get, FORMS[client].split("."), reply)


@pytest.mark.parametrize("client", CLIENTS)
def test_the_brief_and_a_prompt(send, client):
    prompt = next(wire.event for wire in WIRES[client] if event_called(wire.event) == "UserPromptSubmit")
    reply = send(client, prompt, prompt="Why does the gateway limit MAX_BATCH?")
    if client in ("cursor", "vscode"):  # they take no context there, so the note is still to come
        assert reply == ({"continue": True} if client == "cursor" else None)
        assert send(client, "PostToolUse", tool_name="Read", tool_input={"path": "src/jobs.py"})
    else:
        assert NOTE in context(client, reply)
        assert FORMS[client] != NESTED or reply["hookSpecificOutput"]["hookEventName"] == prompt
    assert NOTE in context(client, send(client, WIRES[client][0].event))


@pytest.mark.parametrize(("client", "event", "tool", "given"), FILE_EVENTS)
def test_a_file_brings_its_note(send, client, event, tool, given):
    assert NOTE in context(client, send(client, event, tool_name=tool, tool_input=given))
    assert send(client, event, tool_name=tool, tool_input=given) is None


@pytest.mark.parametrize(("client", "event", "tool", "fields"), FAILURES)
def test_a_failure_brings_what_is_known(send, client, event, tool, fields):
    assert KNOWN in context(client, send(client, event, tool_name=tool, tool_input={"command": "make"}, **fields))


def test_codex_has_the_exit_code_in_its_transcript(send, tmp_path):
    transcript = tmp_path / "rollout-1.jsonl"
    rows = [{"payload": {"item": {"id": f"call_{code}", "exit_code": code}}} for code in (0, 1)]
    transcript.write_text("".join(json.dumps(row) + "\n" for row in rows))
    fields = {"tool_name": "Bash", "tool_response": ERROR, "transcript_path": str(transcript)}
    assert send("codex", "PostToolUse", tool_use_id="call_0", **fields) is None
    assert send("codex", "PostToolUse", tool_use_id="call_1", **fields)


def test_cursor_is_told_to_go_on_with_a_prompt_when_hooks_are_off(send, monkeypatch):
    monkeypatch.setenv("MEMGRAPH_HOOKS", "off")
    assert send("cursor", "beforeSubmitPrompt", prompt=NOTE) == {"continue": True}
    assert send("cursor", "sessionStart") is None


def test_gemini_s_prompt_is_matched_without_the_brief_before_it(send):
    assert send("gemini", "BeforeAgent", prompt=f"<hook_context>{NOTE}</hook_context>\n\nSort this list") is None


@pytest.mark.parametrize("client", ["copilot", "cursor", "vscode"])
@pytest.mark.parametrize("files", [("claude-code",), ("",), ("claude-code", None), (None, "claude-code")])
def test_a_client_that_runs_claude_code_s_hooks_is_recognised_and_served_once(send, monkeypatch, client, files):
    if client == "copilot":
        monkeypatch.setenv("COPILOT_CLI", "1")
    for _ in range(2):
        first, *others = [send(client, "SessionStart", wired_for=file) for file in files]
        assert NOTE in context(client, first) and not any(others)


def test_claude_code_started_from_copilot_s_shell_is_still_claude_code(send, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    assert NOTE in context("claude-code", send("claude-code", "SessionStart"))


@pytest.mark.parametrize(
    ("client", "fields", "place"),
    [
        ("claude-code", {}, NESTED),
        ("cursor", {"status": "completed", "loop_count": 0}, "followup_message"),
        ("vscode", {"stop_hook_active": False}, "hookSpecificOutput.reason"),
        ("cursor", {"status": "aborted", "loop_count": 0}, None),
        ("cursor", {"status": "completed", "loop_count": 1}, None),
        ("vscode", {"stop_hook_active": True}, None),
        *((client, {}, None) for client in ("codex", "gemini", "copilot", "opencode")),
    ],
)
def test_the_reminder_forces_a_turn_only_where_a_person_is_there(send, monkeypatch, client, fields, place):
    monkeypatch.setenv("MEMGRAPH_HOOK_PROMPTS", "1")
    send(client, "UserPromptSubmit", prompt="Refactor the parser")
    reply = send(client, "Stop", **fields)
    assert "memory_remember" in reduce(dict.get, place.split("."), reply) if place else reply is None
    assert not reply or "decision" not in reply


def test_an_unattended_run_gets_the_reminder_with_its_next_prompt(agent, monkeypatch):
    monkeypatch.setenv("MEMGRAPH_HOOK_PROMPTS", "1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    agent.hook("UserPromptSubmit", prompt="Refactor the parser")
    assert agent.hook("Stop") == ""
    reminder = agent.hook("UserPromptSubmit", prompt="ok")
    assert "memory_remember" in reminder and agent.hook("UserPromptSubmit", prompt="ok") == ""
    agent.hook("UserPromptSubmit", prompt=reminder)  # as Copilot sends a reason back
    assert agent.hook("Stop") == agent.hook("UserPromptSubmit", prompt="ok") == ""


@pytest.mark.parametrize(("window", "asks"), [(200_000, True), (1_000_000, False)])
def test_a_context_is_nearly_full_by_its_own_window(agent, tmp_path, window, asks):
    (tmp_path / "rows.jsonl").write_text('{"message":{"usage":{"input_tokens":150000}}}\n')
    agent.hook("UserPromptSubmit", prompt="Refactor the parser")
    fields = {"transcript_path": str(tmp_path / "rows.jsonl"), "context_window": {"context_window_size": window}}
    assert bool(agent.hook("Stop", **fields)) == asks


def test_the_table_names_known_events_and_the_plugin_follows_it():
    assert WIRES.keys() == CLIENTS.keys()
    assert all(event_called(wire.event) for wires in WIRES.values() for wire in wires)
    hooks = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]
    for wire in WIRES["claude-code"]:
        entry = hooks[wire.event][0]["hooks"][0]
        assert hooks.pop(wire.event) == groups(wire, entry)
        if wire.by_server:
            assert entry == server_entry("claude-code", wire, "plugin:memgraph:memgraph")
        else:
            assert f"hook {wire.event} --client claude-code" in entry["command"]
    assert not hooks


def test_the_command_takes_a_client_and_logs_an_unknown_one():
    assert "additional_context" in json.loads(cli("hook", "sessionStart", "--client=cursor", stdin="{}").stdout)
    assert cli("hook", "SessionStart", "--client", "emacs").stdout == cli("hook", "Stop", "--client").stdout == ""
    assert "Unknown client 'emacs'" in cli("hooks", "log", "--failures").stdout


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_opencode_plugin_adds_the_brief_and_a_file_s_notes(agent, tmp_path):
    source = (ROOT / "hooks" / "opencode.js").read_text().replace('["memgraph"]', json.dumps(MEMGRAPH))
    script = """
    const on = await Memgraph({ directory: process.cwd() });
    const request = { system: [] }, result = { output: "text" };
    await on["tool.execute.after"]({ tool: "read", sessionID: "s", args: { filePath: "src/jobs.py" } }, result);
    await on["experimental.chat.system.transform"]({ sessionID: "s" }, request);
    console.log(JSON.stringify([...request.system, result.output]));"""
    (tmp_path / "run.mjs").write_text(source + script)
    agent.remember(NOTE, "src/jobs.py")
    done = subprocess.run(["node", tmp_path / "run.mjs"], cwd=agent.root, capture_output=True)
    assert [NOTE in text for text in json.loads(done.stdout)] == [True, True]
