"""Which events each client must be wired to, and the entries that do it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# The MCP server answers it, but lists it to no model.
HOOK_TOOL = "memory_hook"
TIMEOUT_SECONDS = 30
# What a hook that calls the server passes on, beside `client`.
_FIELDS = {
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool_name tool_input tool_use_id tool_response",
    "PostToolUseFailure": "tool_name tool_input tool_use_id error is_interrupt",
    "PostToolBatch": "tool_calls",
}
_COMMON_FIELDS = "session_id agent_id transcript_path cwd hook_event_name"


class Wire(NamedTuple):
    event: str  # as the client names it; `memgraph hook` takes that name too
    matcher: str = ""  # of tool names
    by_server: bool = False  # it is frequent, and the client can call HOOK_TOOL for it


_CLAUDE_TOOLS = "^(Read|Edit|MultiEdit|Write|NotebookEdit|Grep|Glob|Bash|PowerShell|mcp__.*memgraph.*)$"
_BATCH = Wire("PostToolBatch", by_server=True)
_GEMINI_TOOLS = "^(read_file|read_many_files|replace|write_file|grep_search|glob|run_shell_command|mcp_memgraph.*)$"
# Copilot CLI and VS Code share one file, so it has the events of both. Each passes over those that it lacks.
_GITHUB = tuple(
    map(Wire, "SessionStart SubagentStart UserPromptSubmit PostToolUse PostToolUseFailure Stop PreCompact".split())
)

WIRES: dict[str, tuple[Wire, ...]] = {
    "claude-code": (
        Wire("SessionStart"),
        Wire("SubagentStart"),
        Wire("UserPromptSubmit", by_server=True),
        Wire("PostToolUse", _CLAUDE_TOOLS, by_server=True),
        Wire("PostToolUseFailure", "^(Bash|PowerShell)$", by_server=True),
        Wire("Stop"),
        Wire("PreCompact"),
    ),
    "codex": (
        Wire("SessionStart"),
        Wire("SubagentStart"),
        Wire("UserPromptSubmit", by_server=True),
        Wire("PostToolUse", "^(Bash|apply_patch|mcp__.*memgraph.*)$", by_server=True),
        Wire("Stop"),
        Wire("PreCompact"),
    ),
    "gemini": (Wire("SessionStart"), Wire("BeforeAgent"), Wire("AfterTool", _GEMINI_TOOLS), Wire("AfterAgent")),
    "copilot": _GITHUB,
    "vscode": _GITHUB,
    "cursor": (
        Wire("sessionStart"),
        Wire("beforeSubmitPrompt"),
        Wire("postToolUse"),
        Wire("postToolUseFailure", "Shell"),
        Wire("stop"),
        Wire("preCompact"),
    ),
    # hooks/opencode.js sends these.
    "opencode": tuple(map(Wire, ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"))),
}


def hook_arguments(client: str, wire: Wire) -> list[str]:
    return ["hook", wire.event, "--client", client]


def server_entry(client: str, wire: Wire, server: str) -> dict[str, Any]:
    """A hook of Claude Code or Codex that calls the server of that name."""
    fields = {name: f"${{{name}}}" for name in f"{_COMMON_FIELDS} {_FIELDS[wire.event]}".split()}
    if client == "codex":  # Codex fails a hook that names a field which the event lacks
        del fields["agent_id"]
    given = {"client": client, **fields}
    return {"type": "mcp_tool", "server": server, "tool": HOOK_TOOL, "input": given, "timeout": TIMEOUT_SECONDS}


def claude_code_hooks(program: Sequence[str], server: str | None) -> dict[str, list[dict[str, Any]]]:
    """The `hooks` of a settings file. Without a `server`, every event starts `program`.

    Copilot CLI reads that file too, and rejects all of it if an event that it knows has an `mcp_tool` hook.
    So the server is called at PostToolBatch, which it does not know, and a prompt starts the program.
    """
    hooks = {}
    for wire in WIRES["claude-code"]:
        if not (server and wire.matcher):
            hooks[wire.event] = groups(wire, _command_entry([*program, *hook_arguments("claude-code", wire)]))
    if server:
        hooks[_BATCH.event] = groups(_BATCH, server_entry("claude-code", _BATCH, server))
    return hooks


def groups(wire: Wire, entry: dict[str, Any]) -> list[dict[str, Any]]:
    """An event's value, in the form of Claude Code, Codex and Gemini."""
    return [{"matcher": wire.matcher, "hooks": [entry]} if wire.matcher else {"hooks": [entry]}]


def _command_entry(words: list[str]) -> dict[str, Any]:
    """Words that need no quotes mean the same to every shell. Others go as `args`, which Copilot CLI ignores."""
    if all(re.fullmatch(r"[\w./:+~@-]+", word) for word in words):
        return {"type": "command", "command": " ".join(words), "timeout": TIMEOUT_SECONDS}
    return {"type": "command", "command": words[0], "args": words[1:], "timeout": TIMEOUT_SECONDS}
