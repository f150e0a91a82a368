"""One thin adapter for each client: how its input differs from Claude Code's, and the form of its reply."""

import os
import re
from collections.abc import Mapping
from typing import Any

from memgraph.facades.hooks.event import (
    BATCH,
    COMPACT,
    EVENTS,
    PROMPT,
    REMINDER,
    START,
    STOP,
    SUBAGENT_START,
    TOOL,
    TOOL_FAILURE,
    Event,
    ToolCall,
)
from memgraph.facades.hooks.tools import as_object, output_text, tool_call
from memgraph.facades.shared.environment import as_path, variable, working_folder

Payload = Mapping[str, Any]
Output = dict[str, Any] | str | None

_MADE_UP = ("<task-notification", "<system-reminder", "<local-command", REMINDER)
_EVENT_BY_NAME = {name.lower(): name for name in EVENTS} | {
    "beforeagent": PROMPT,
    "beforesubmitprompt": PROMPT,
    "userpromptsubmitted": PROMPT,
    "aftertool": TOOL,
    "afteragent": STOP,
    "agentstop": STOP,
    "precompress": COMPACT,
}
_TRANSCRIPT_BYTES = 400_000


def event_called(name: str) -> str | None:
    """By any client's name for it."""
    return _EVENT_BY_NAME.get(re.sub(r"[\W_]", "", name).lower())


def _text(payload: Payload, *keys: str) -> str:
    value = next((payload[key] for key in keys if payload.get(key) and isinstance(payload[key], str)), "")
    return value.encode("utf-8", "replace").decode()


def transcript_end(path: str) -> bytes:
    path = os.path.expanduser(path)
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TRANSCRIPT_BYTES))
        return file.read()


class Client:
    """What most clients have taken over from Claude Code."""

    name = ""
    # The events whose reply reaches the model. At Stop, a reply forces another turn.
    listens_at: tuple[str, ...] = (START, SUBAGENT_START, PROMPT, TOOL, TOOL_FAILURE, STOP)
    shows_notices = False  # whether the user sees a reply's systemMessage
    runs_others_hooks = False

    def events(self, name: str, payload: Payload) -> list[Event]:
        return [self.read(name, payload)]

    def read(self, name: str, payload: Payload) -> Event:
        cwd = _text(payload, "cwd") or self.project_folder(payload)
        prompt = self.prompt(payload).strip()
        window = as_object(payload.get("context_window")).get("context_window_size")
        return Event(
            name,
            self.name,
            payload,
            session_id=_text(payload, "conversation_id", "session_id", "sessionId") or "default",
            agent_id=_text(payload, "agent_id"),
            project_folder=self.project_folder(payload),
            cwd=cwd,
            source=_text(payload, "source"),
            prompt="" if prompt.startswith(_MADE_UP) else prompt,
            tool=self.tool(name, payload, os.path.abspath(cwd)) if name in (TOOL, TOOL_FAILURE) else ToolCall(),
            answer=_text(payload, "last_assistant_message", "prompt_response"),
            transcript=_text(payload, "transcript_path"),
            context_window=window if isinstance(window, int) else 0,
            continued=not payload or bool(payload.get("stop_hook_active") or payload.get("loop_count")),
            attended=self.is_attended(payload),
        )

    def tool(self, name: str, payload: Payload, cwd: str) -> ToolCall:
        tool, given = _text(payload, "tool_name", "toolName"), payload.get("tool_input") or payload.get("toolArgs")
        if name == TOOL_FAILURE:
            error = _text(payload, "error", "error_message")
            return tool_call(tool, given, error, not payload.get("is_interrupt"), cwd)
        return tool_call(tool, given, self.output(payload), self.has_failed(payload), cwd)

    def project_folder(self, payload: Payload) -> str:
        return ""

    def prompt(self, payload: Payload) -> str:
        return _text(payload, "prompt")

    def output(self, payload: Payload) -> Any:
        return payload.get("tool_response")

    def has_failed(self, payload: Payload) -> bool | None:
        return None

    def is_attended(self, payload: Payload) -> bool:
        """A forced turn replaces the answer of a headless run, so a client that does not say counts as headless."""
        return False

    def reply(self, name: str, text: str) -> Output:
        return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}

    def silence(self, name: str) -> Output:
        return None


class ClaudeCode(Client):
    name = "claude-code"
    shows_notices = True
    listens_at = (*Client.listens_at, BATCH, COMPACT)

    def events(self, name: str, payload: Payload) -> list[Event]:
        if name != BATCH:
            return super().events(name, payload)
        common = {key: value for key, value in payload.items() if key != "tool_calls"}
        events = []
        for call in map(as_object, payload.get("tool_calls") or ()):
            output = output_text(call.get("tool_response"))
            if re.match(r"(Error: )?Exit code -?\d", output):
                events.append(self.read(TOOL_FAILURE, {**common, **call, "error": output}))
            else:
                events.append(self.read(TOOL, common | call))
        return events

    def project_folder(self, payload: Payload) -> str:
        return variable("CLAUDE_PROJECT_DIR") or ""

    def has_failed(self, payload: Payload) -> bool:
        return False

    def is_attended(self, payload: Payload) -> bool:
        return variable("CLAUDE_CODE_SESSION_ATTENDED") != "0"

    def reply(self, name: str, text: str) -> Output:
        return text if name == COMPACT else super().reply(name, text)  # the summariser reads only plain output


class Codex(Client):
    name = "codex"
    shows_notices = True

    def has_failed(self, payload: Payload) -> bool | None:
        """Only the transcript has the exit code."""
        call = _text(payload, "tool_use_id").encode()
        rows = transcript_end(_text(payload, "transcript_path")).split(b"\n") if call else []
        for row in reversed(rows):
            code = re.search(rb'"exit_code":\s*(-?\d+)', row) if b'"%s"' % call in row else None
            if code:
                return int(code[1]) != 0
        return None


class Gemini(Client):
    name = "gemini"
    shows_notices = True

    def project_folder(self, payload: Payload) -> str:
        return variable("GEMINI_PROJECT_DIR") or ""

    def prompt(self, payload: Payload) -> str:
        """Headless, it puts what the start hook said in front of the prompt."""
        return super().prompt(payload).rpartition("</hook_context>")[2]

    def has_failed(self, payload: Payload) -> bool:
        response = as_object(payload.get("tool_response"))
        return bool(response.get("error") or re.search(r"(?m)^Exit Code: -?[1-9]", output_text(response)))

    def reply(self, name: str, text: str) -> Output:
        return super().reply({PROMPT: "BeforeAgent", TOOL: "AfterTool"}.get(name, name), text)


class Copilot(Client):
    name = "copilot"
    runs_others_hooks = True

    def output(self, payload: Payload) -> Any:
        return payload.get("tool_result") or as_object(payload.get("toolResult")).get("textResultForLlm")

    def has_failed(self, payload: Payload) -> bool:
        return bool(re.search(r"exit code -?[1-9]\d*>\s*$", output_text(self.output(payload))[-200:]))

    def reply(self, name: str, text: str) -> Output:
        return {"additionalContext": text}


class OpenCode(Client):
    """It has no command hooks. hooks/opencode.js sends its events in Claude Code's form."""

    name = "opencode"

    def has_failed(self, payload: Payload) -> bool:
        return bool(payload.get("exit_code"))

    def reply(self, name: str, text: str) -> Output:
        return {"additionalContext": text}


class Cursor(Client):
    name = "cursor"
    listens_at = (START, TOOL, TOOL_FAILURE, STOP)
    runs_others_hooks = True

    def project_folder(self, payload: Payload) -> str:
        """A workspace may have several. A project's hooks run in its own."""
        given = payload.get("workspace_roots")
        named = [root for root in given if isinstance(root, str)] if isinstance(given, list) else []
        roots = [re.sub(r"^/(?=[A-Za-z]:)", "", root) for root in named]  # /c:/work on Windows
        here = working_folder().resolve()
        return min(roots, key=lambda root: as_path(root).resolve() != here, default="")

    def output(self, payload: Payload) -> Any:
        return payload.get("tool_output")

    def has_failed(self, payload: Payload) -> bool | None:
        code = as_object(self.output(payload)).get("exitCode")
        return None if code is None else code != 0

    def is_attended(self, payload: Payload) -> bool:
        return payload.get("status") == "completed" and not payload.get("is_background_agent")

    def reply(self, name: str, text: str) -> Output:
        return {"followup_message" if name == STOP else "additional_context": text}

    def silence(self, name: str) -> Output:
        return {"continue": True} if name == PROMPT else None


class VSCode(Client):
    name = "vscode"
    listens_at = (START, SUBAGENT_START, TOOL, STOP)
    runs_others_hooks = True

    def is_attended(self, payload: Payload) -> bool:
        return True

    def reply(self, name: str, text: str) -> Output:
        if name == STOP:
            return {"hookSpecificOutput": {"hookEventName": name, "decision": "block", "reason": text}}
        return super().reply(name, text)


CLIENTS = {
    client.name: client for client in (ClaudeCode(), Codex(), Gemini(), Copilot(), OpenCode(), Cursor(), VSCode())
}


def recognise(named: str, payload: Payload) -> Client:
    """`named` is the client that the hook was wired for, if any. Copilot, Cursor and VS Code run others' hooks too."""
    if named in (Codex.name, Gemini.name, OpenCode.name, Cursor.name):
        return CLIENTS[named]
    return CLIENTS[_caller(named, payload) or named or ClaudeCode.name]


def _caller(named: str, payload: Payload) -> str | None:
    if "cursor_version" in payload or "workspace_roots" in payload:
        return Cursor.name
    # Its variables also reach a client that is started from its shell, so they count only with its own session.
    if payload.get("session_id") and variable("CLAUDE_CODE_SESSION_ID") == payload["session_id"]:
        return ClaudeCode.name
    if "tool_result" in payload or "toolResult" in payload or variable("COPILOT_CLI"):
        return Copilot.name
    if not named and "rollout-" in _text(payload, "transcript_path"):
        return Codex.name
    if "timestamp" not in payload:
        return None
    if not named and (variable("GEMINI_SESSION_ID") or "Agent" in _text(payload, "hook_event_name")):
        return Gemini.name
    is_like_vscode = "tool_response" in payload or "hookEventName" in payload or variable("VSCODE_PID")
    return VSCode.name if is_like_vscode or named != Copilot.name else None
