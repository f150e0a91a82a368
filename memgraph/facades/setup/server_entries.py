"""Our entry among a client's MCP servers."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memgraph.facades.setup.clients import CLAUDE_CODE, CODEX, COPILOT, CURSOR, GEMINI, OPENCODE, VSCODE, ServerFile
from memgraph.facades.setup.files import Document, section
from memgraph.runtime.modes import AGENT

# Codex passes a server only the variables that its entry names.
_FORWARDED = """
    MEMGRAPH_HOME MEMGRAPH_STORE MEMGRAPH_PROJECT MEMGRAPH_URL MEMGRAPH_TOKEN MEMGRAPH_AGENT MEMGRAPH_REDACT
    MEMGRAPH_EMBEDDINGS MEMGRAPH_EMBEDDING_MODEL MEMGRAPH_AUTO_DISTILL MEMGRAPH_LEARN MEMGRAPH_LEARN_TRANSCRIPTS
    MEMGRAPH_HOOKS MEMGRAPH_HOOK_SECONDS MEMGRAPH_HOOK_PROMPTS MEMGRAPH_HOOK_DIGS MEMGRAPH_HOOK_TOKENS
    XDG_DATA_HOME XDG_CACHE_HOME HF_HOME HF_HUB_CACHE HF_HUB_OFFLINE CODEX_HOME
""".split()
# `alwaysLoad` and `required` make the first request wait for the server.
_SETTINGS: dict[str, dict[str, Any]] = {
    CLAUDE_CODE: {"alwaysLoad": True},
    CODEX: {"required": True, "startup_timeout_sec": 60},
    COPILOT: {"type": "stdio", "tools": ["*"]},
    OPENCODE: {"type": "local"},
    VSCODE: {"type": "stdio"},
}
# An editor may start a server anywhere, and fills in this placeholder.
_IN_WORKSPACE = {"MEMGRAPH_FOLDER": "${workspaceFolder}"}
_VARIABLES = {
    GEMINI: {"MEMGRAPH_TOKEN": "${MEMGRAPH_TOKEN}"},  # Gemini withholds secrets unless they are named
    CURSOR: _IN_WORKSPACE,
    VSCODE: _IN_WORKSPACE,
}


def server_command(entry: Any) -> list[str] | None:
    """The entry's command line, if it starts this program's server. The database Memgraph has servers too."""
    if not isinstance(entry, Mapping):
        return None
    command, arguments = entry.get("command", ""), entry.get("args", [])
    if not command or not isinstance(arguments, list):
        return None
    words = [str(word) for word in (command if isinstance(command, list) else [command, *arguments])]
    named = re.split(r"[/\\]", words[0])[-1] in ("memgraph", "memgraph.exe") or " -m memgraph " in " ".join(words)
    return words if named and words[-1] == "mcp" else None


def option(words: list[str], name: str) -> str | None:
    return words[words.index(name) + 1] if name in words[:-1] else None


def our_servers(document: Document, file: ServerFile, store: Path) -> dict[str, list[str]]:
    """The command lines of the entries that serve this store, by name."""
    servers = document.get(file.key)
    commands = {name: server_command(entry) for name, entry in servers.items()} if isinstance(servers, Mapping) else {}
    return {name: words for name, words in commands.items() if words and (not file.per_user or str(store) in words)}


def set_server(document: Document, client: str, file: ServerFile, store: Path, command: list[str]) -> None:
    """Add or refresh our entry, keeping what the user added to it."""
    ours = our_servers(document, file, store)
    servers = section(document, file.key)
    place = re.sub(r"[^A-Za-z0-9]+", "-", store.parent.name)[:16] if file.per_user else "memory"
    choices = ("memgraph", f"memgraph-{place}", *(f"memgraph-{number}" for number in range(2, len(servers) + 3)))
    name = next(iter(ours), None) or next(choice for choice in choices if choice not in servers)
    project = option(ours.get(name, []), "--project")
    words = [*command, *(["--project", project] if project else []), "mcp"]
    entry = section(servers, name)
    entry.update({"command": words} if client == OPENCODE else {"command": words[0], "args": words[1:]})
    for key, value in _SETTINGS.get(client, {}).items():
        entry.setdefault(key, value)
    if client == CODEX:
        forwarded = section(entry, "env_vars", list)
        forwarded.extend([variable for variable in _FORWARDED if variable not in forwarded])
    variables = section(entry, "environment" if client == OPENCODE else "env")
    for key, value in {"TOOL_MODE": AGENT, **_VARIABLES.get(client, {})}.items():
        variables.setdefault(key, value)


def remove_servers(document: Document, file: ServerFile, store: Path) -> None:
    for name in our_servers(document, file, store):
        del document[file.key][name]
        if not document[file.key]:
            del document[file.key]


def only_runs(entry: Document, command: list[str]) -> bool:
    only_sets_mode = entry.get("env", {}) in ({}, {"TOOL_MODE": AGENT})
    is_plain = only_sets_mode and entry.keys() <= {"command", "args", "env", "alwaysLoad"}
    return is_plain and server_command(entry) == [*command, "mcp"]


def approve_servers(settings: Document, names: list[str], *, approved: bool) -> None:
    """Claude Code starts a server of .mcp.json only once the user has agreed, which running init is."""
    key = "enabledMcpjsonServers"
    if approved:
        listed = section(settings, key, list)
        listed += [name for name in names if name not in listed]
    elif isinstance(listed := settings.get(key), list) and any(name in listed for name in names):
        settings[key] = [name for name in listed if name not in names]
        if not settings[key]:
            del settings[key]
