"""What each client needs, and how our entries are told from everyone else's."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memgraph.facades.setup.files import Document, section
from memgraph.facades.shared.environment import as_path, variable
from memgraph.facades.shared.hook_wiring import HOOK_TOOL, claude_code_hooks
from memgraph.runtime.modes import AGENT

CLAUDE_CODE = "claude-code"
CLIENTS = (CLAUDE_CODE, "claude-desktop", "cursor", "windsurf", "codex")
_OUR_HOOK = re.compile(
    r"""(?:^|[\s/\\"'])memgraph(?:\.exe)?["']? (?:--store .+ )?hook [A-Z]\w+(?: --client \S+)?\s*$"""
)


class Client(NamedTuple):
    name: str
    config: Path
    instructions: Path | None
    # One configuration for all of the user's projects.
    per_user: bool = False

    @property
    def servers_key(self) -> str:
        return "mcp_servers" if self.name == "codex" else "mcpServers"


def client_for(name: str, root: Path) -> Client:
    agents = root / "AGENTS.md"
    if name == "claude-desktop":
        import platformdirs

        folder = platformdirs.user_config_path("Claude", appauthor=False, roaming=True)
        if sys.platform == "darwin":  # platformdirs follows XDG_CONFIG_HOME there, and Claude Desktop does not
            folder = as_path("~/Library/Application Support/Claude")
        return Client(name, folder / "claude_desktop_config.json", None, per_user=True)
    if name == "windsurf":
        return Client(name, Path.home() / ".codeium" / "windsurf" / "mcp_config.json", agents, per_user=True)
    if name == CLAUDE_CODE:
        return Client(name, root / ".mcp.json", root / "CLAUDE.md")
    return Client(name, root / ".cursor" / "mcp.json" if name == "cursor" else root / ".codex" / "config.toml", agents)


def claude_user_settings() -> Path:
    return as_path(variable("CLAUDE_CONFIG_DIR") or "~/.claude") / "settings.json"


def program(*, portable: bool) -> list[str]:
    """How to start this installation. `portable` prefers a command that also works in a teammate's clone."""
    found = shutil.which("memgraph")
    if portable and found:
        # pipx and uv link it onto the PATH for good; an activated environment is there only for now.
        prefix, path = Path(sys.prefix).resolve(), Path(found)
        if path.resolve().is_relative_to(prefix) and not path.parent.resolve().is_relative_to(prefix):
            return ["memgraph"]
    return [sys.executable, "-P", "-m", "memgraph"]


def server_command(entry: Any) -> list[str] | None:
    """The entry's command line, if it starts this program's server. The database Memgraph has servers too."""
    if not isinstance(entry, Mapping) or not isinstance(arguments := entry.get("args"), list):
        return None
    words = [str(word) for word in (entry.get("command", ""), *arguments)]
    named = re.split(r"[/\\]", words[0])[-1] in ("memgraph", "memgraph.exe") or " -m memgraph " in " ".join(words)
    return words if named and words[-1] == "mcp" else None


def our_servers(document: Document, client: Client, store: Path) -> list[str]:
    """The names of the entries that serve this store."""
    servers = document.get(client.servers_key)
    return [
        name
        for name, entry in (servers.items() if isinstance(servers, Mapping) else ())
        if (words := server_command(entry)) and (not client.per_user or str(store) in words)
    ]


def set_server(document: Document, client: Client, store: Path, command: list[str] | None) -> None:
    """Add or refresh our entry, keeping what the user added to it. No `command` removes it."""
    ours = our_servers(document, client, store)
    if command:
        servers = section(document, client.servers_key)
        place = re.sub(r"[^A-Za-z0-9]+", "-", store.parent.name)[:16] if client.per_user else "memory"
        choices = ("memgraph", f"memgraph-{place}", *(f"memgraph-{number}" for number in range(2, len(servers) + 3)))
        name = ours[0] if ours else next(choice for choice in choices if choice not in servers)
        entry = section(servers, name)
        earlier = server_command(entry) or []
        project = earlier[earlier.index("--project") :][:2] if "--project" in earlier else []
        entry.update(command=command[0], args=[*command[1:], *project, "mcp"])
        section(entry, "env").setdefault("TOOL_MODE", AGENT)
        if client.name == CLAUDE_CODE:
            entry.setdefault("alwaysLoad", True)  # or a slow start misses the first request
    elif ours:
        for name in ours:
            del document[client.servers_key][name]
        if not document[client.servers_key]:
            del document[client.servers_key]


def _is_our_hook(hook: Any) -> bool:
    return isinstance(hook, dict) and (hook.get("tool") == HOOK_TOOL or bool(_OUR_HOOK.search(_command_line(hook))))


def _command_line(hook: dict[str, Any]) -> str:
    command, arguments = str(hook.get("command", "")), hook.get("args")
    return shlex.join([command, *map(str, arguments)]) if isinstance(arguments, list) else command


def _groups(value: Any) -> list[dict[str, Any]]:
    groups = value if isinstance(value, list) else []
    return [group for group in groups if isinstance(group, dict) and isinstance(group.get("hooks"), list)]


def our_hooks(settings: Document) -> dict[str, str]:
    """Our command line, by event. It is empty for a hook that calls the server."""
    events = settings.get("hooks")
    return {
        event: _command_line(hook)
        for event, groups in (events.items() if isinstance(events, dict) else ())
        for group in _groups(groups)
        for hook in group["hooks"]
        if _is_our_hook(hook)
    }


def set_hooks(settings: Document, command: list[str] | None, server: str | None = None) -> None:
    """Wire Claude Code's events, once each. No `command` removes ours. `server` is one that is sure to start."""
    wanted = claude_code_hooks([word.replace(os.sep, "/") for word in command], server) if command else {}
    for event in {**wanted, **our_hooks(settings)}:
        groups = section(section(settings, "hooks"), event, list)
        fresh = wanted.get(event, [])
        holding = [group for group in _groups(groups) if any(map(_is_our_hook, group["hooks"]))]
        if holding == fresh:
            continue
        for group in holding:
            group["hooks"] = [hook for hook in group["hooks"] if not _is_our_hook(hook)]
            if not group["hooks"]:
                groups.remove(group)
        groups += fresh
        if not groups:
            del settings["hooks"][event]
        if not settings["hooks"]:
            del settings["hooks"]


def approve_server(settings: Document, names: list[str], *, approved: bool) -> None:
    """Claude Code starts a server of .mcp.json only once the user has agreed, which running init is."""
    key = "enabledMcpjsonServers"
    if approved:
        listed = section(settings, key, list)
        listed += [name for name in names if name not in listed]
    elif isinstance(listed := settings.get(key), list) and any(name in listed for name in names):
        settings[key] = [name for name in listed if name not in names]
        if not settings[key]:
            del settings[key]
