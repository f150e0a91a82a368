"""The rows of Claude Code's and Codex's transcripts as one kind of event. Unknown rows give none."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memgraph.features.learn.rows import text_at, value_at
from memgraph.text.json_lines import objects_in

USER, AGENT = "User", "Agent"
# A path or command that a tool was given; context from a hook; the reply of one of memgraph's tools.
TOOL_INPUT, CONTEXT, MEMORY = "tool input", "context", "memory"
_INPUTS = ("file_path", "notebook_path", "path", "command", "cmd", "input")
_MEMORY_CALL = re.compile(r"memgraph[\w-]*?(__|\s+(recall|search|orient|ask|show|why)\b)")

# Claude Code gives the user's words on refusing a call as that call's result.
_REFUSAL = re.compile(r"(?s)The user doesn't want to proceed.{0,300}?the user said:\s*(.*?)(?:\n\nNote: The user's|\Z)")


class Event(NamedTuple):
    kind: str
    text: str


class Events:
    """For the rows of one transcript, in order."""

    def __init__(self) -> None:
        self._memory_calls: set[str] = set()
        self._last_said: Event | None = None
        self._is_subagent = False

    def of(self, row: dict[str, Any]) -> Iterator[Event]:
        for event in self._codex(row) if "payload" in row else self._claude_code(row):
            if event.kind in (USER, AGENT):
                if event == self._last_said:  # Codex writes each message in two forms
                    continue
                self._last_said = event
            yield event

    def _claude_code(self, row: dict[str, Any]) -> Iterator[Event]:
        kind, content = text_at(row, "type"), value_at(row, "message", "content")
        if kind == "attachment":
            yield Event(CONTEXT, _all_text(row.get("attachment")))
        if row.get("isSidechain"):
            return
        if text_at(row, "attachment", "type") == "queued_command":  # typed while the agent was working
            yield Event(USER, _message_text(value_at(row, "attachment", "prompt")))
        if kind not in ("user", "assistant"):
            return
        answers = value_at(row, "toolUseResult", "answers")
        if isinstance(answers, dict):
            yield Event(USER, _message_text("\n".join(f"{question} {answer}" for question, answer in answers.items())))
        is_spoken = not any(map(row.get, ("isMeta", "isCompactSummary", "isApiErrorMessage")))
        speaker = (USER if kind == "user" else AGENT) if is_spoken else CONTEXT
        if isinstance(content, str):
            yield Event(speaker, text_at(row, "message", "content"))
        for block in content if isinstance(content, list) else ():
            block_type = text_at(block, "type")
            if block_type == "text":
                yield Event(speaker, text_at(block, "text"))
            elif block_type == "tool_use":
                yield from self._call(text_at(block, "id"), text_at(block, "name"), block.get("input"))
            elif block_type == "tool_result":
                refusal = block.get("is_error") and _REFUSAL.match(_message_text(block.get("content")))
                result = self._result(text_at(block, "tool_use_id"), block.get("content"))
                yield Event(USER, refusal[1]) if refusal else result

    def _codex(self, row: dict[str, Any]) -> Iterator[Event]:
        payload = row["payload"]
        item = value_at(payload, "item") if text_at(payload, "type") == "item_completed" else payload
        kind = text_at(item, "type")
        self._is_subagent = self._is_subagent or bool(value_at(payload, "source", "subagent"))
        if self._is_subagent:  # its "user" is another agent
            return
        if kind in ("UserMessage", "user_message", "AgentMessage", "agent_message"):
            said = text_at(item, "message") or text_at(item, "text") or _message_text(item.get("content"))
            yield Event(USER if kind.lower().startswith("user") else AGENT, said)
        elif kind == "message":
            said = _message_text(item.get("content"))
            speaker = {"user": USER, "assistant": AGENT}.get(text_at(item, "role"), CONTEXT)
            yield Event(CONTEXT if said.startswith("# AGENTS.md instructions") else speaker, said)
        elif kind == "FileChange" and isinstance(item.get("changes"), dict):
            yield from (Event(TOOL_INPUT, path) for path in item["changes"])
        elif kind == "CommandExecution":
            yield from self._call("", "", item)
        elif kind == "McpToolCall" and "memgraph" in text_at(item, "server"):
            yield Event(MEMORY, _all_text([item.get("arguments"), item.get("result")]))
        elif kind in ("function_call", "custom_tool_call"):
            name = f"{text_at(item, 'namespace')}__{text_at(item, 'name')}"
            arguments = next(objects_in([text_at(item, "arguments")], []), None)
            yield from self._call(text_at(item, "call_id"), name, arguments or item)
        elif kind.endswith("_output"):
            yield self._result(text_at(item, "call_id"), item.get("output"))

    def _call(self, call: str, name: str, arguments: Any) -> Iterator[Event]:
        given = [_all_text(value_at(arguments, key)) for key in _INPUTS]
        if _MEMORY_CALL.search(" ".join([name, *given])):
            self._memory_calls.add(call)
        for text in filter(None, given):
            patched = re.findall(r"(?m)^\*\*\* \w+ File: (.+)", text)
            yield from (Event(TOOL_INPUT, part) for part in patched or [text[:500]])

    def _result(self, call: str, content: Any) -> Event:
        return Event(MEMORY if call in self._memory_calls else CONTEXT, _all_text(content))


def _message_text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, (text_at(part, "text") for part in content)))
    return text_at({"text": content}, "text")


def _all_text(value: Any, depth: int = 4) -> str:
    if isinstance(value, dict | list) and depth:
        entries = value.values() if isinstance(value, dict) else value
        return "\n".join(_all_text(entry, depth - 1) for entry in entries)
    return value if isinstance(value, str) else ""
