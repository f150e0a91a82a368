"""Our entries among a client's hooks."""

import json
import os
import re
import shlex
from typing import Any

from memgraph.facades.setup.clients import CLAUDE_CODE, CODEX, COPILOT, CURSOR, GEMINI, VSCODE
from memgraph.facades.setup.files import VERSION_ONLY, Document, section
from memgraph.facades.setup.program import posix_line, powershell_line, shell_line
from memgraph.facades.shared import hook_wiring
from memgraph.facades.shared.hook_wiring import HOOK_TOOL, TIMEOUT_SECONDS, WIRES, Wire, groups, hook_arguments
from memgraph.storage.ontology import data_folder

# By event: hooks, or groups of hooks, as the client has them.
Hooks = dict[str, list[dict[str, Any]]]

_OUR_HOOK = re.compile(r"(?:^|[\s/\\])memgraph(?:\.exe)? (?:--store .+ )?hook \w+(?: --client \S+)?$")


def wanted_hooks(client: str, command: list[str], server: str | None) -> Hooks:
    """`server` is the name of one that is sure to start."""
    if client == CLAUDE_CODE:
        return hook_wiring.claude_code_hooks([word.replace(os.sep, "/") for word in command], server)
    return {wire.event: _entries(client, wire, command, server) for wire in WIRES[client]}


def _entries(client: str, wire: Wire, command: list[str], server: str | None) -> list[dict[str, Any]]:
    words = [*command, *hook_arguments(client, wire)]
    if client == CODEX and wire.by_server and server:
        return groups(wire, hook_wiring.server_entry(client, wire, server))
    if client in (COPILOT, VSCODE):
        lines = {"bash": posix_line(words), "powershell": powershell_line(words)}
        return [{"type": "command", **lines, "timeoutSec": TIMEOUT_SECONDS}]
    entry = {"command": shell_line(words), "timeout": TIMEOUT_SECONDS * 1_000 if client == GEMINI else TIMEOUT_SECONDS}
    if client == CURSOR:
        return [entry | {"matcher": wire.matcher} if wire.matcher else entry]
    return groups(wire, {"type": "command", **entry})


def opencode_plugin(command: list[str]) -> str:
    source = (data_folder("hooks") / "opencode.js").read_text("utf-8")
    return source.replace('PROGRAM = ["memgraph"]', f"PROGRAM = {json.dumps(command)}")


def _words(hook: dict[str, Any]) -> list[str]:
    command = str(hook.get("command") or hook.get("bash") or "")
    if isinstance(hook.get("args"), list):
        return [command, *map(str, hook["args"])]
    try:
        return shlex.split(command.removeprefix("& "))
    except ValueError:
        return []


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and (hook.get("tool") == HOOK_TOOL or bool(_OUR_HOOK.search(" ".join(_words(hook)))))


def _hooks_of(entry: Any) -> list[Any]:
    is_group = isinstance(entry, dict) and isinstance(entry.get("hooks"), list)
    return list(entry["hooks"]) if is_group else [entry]


def our_hooks(document: Document) -> list[tuple[str, list[str]]]:
    """The event and command line of each. That is empty for a hook that calls the server."""
    events = document.get("hooks")
    return [
        (event, _words(hook))
        for event, entries in (events.items() if isinstance(events, dict) else ())
        for entry in (entries if isinstance(entries, list) else ())
        for hook in _hooks_of(entry)
        if _is_ours(hook)
    ]


def set_hooks(document: Document, client: str, wanted: Hooks) -> None:
    """Leave exactly the `wanted` ones of ours, and all others as they are."""
    if wanted and not document and client in (COPILOT, VSCODE, CURSOR):
        document.update(VERSION_ONLY)
    for event in {**wanted, **dict(our_hooks(document))}:
        entries = section(section(document, "hooks"), event, list)
        holding = [entry for entry in entries if any(map(_is_ours, _hooks_of(entry)))]
        if holding == wanted.get(event, []):
            continue
        for entry in holding:
            if theirs := [hook for hook in _hooks_of(entry) if not _is_ours(hook)]:
                entry["hooks"] = theirs
            else:
                entries.remove(entry)
        entries += wanted.get(event, [])
        if not entries:
            del document["hooks"][event]
        if not document["hooks"]:
            del document["hooks"]
