"""The clients, and where each keeps its servers, hooks and instructions."""

import sys
from pathlib import Path
from typing import NamedTuple

from memgraph.facades.shared.environment import as_path, variable

CLAUDE_CODE, CLAUDE_DESKTOP = "claude-code", "claude-desktop"
CODEX, GEMINI, COPILOT, OPENCODE = "codex", "gemini", "copilot", "opencode"
CURSOR, VSCODE, WINDSURF = "cursor", "vscode", "windsurf"
CLIENTS = (CLAUDE_CODE, CODEX, GEMINI, COPILOT, OPENCODE, CURSOR, VSCODE, WINDSURF, CLAUDE_DESKTOP)

# What only a person can do, as the client asks for consent.
LEFT_TO_THE_USER = {
    CODEX: "Trust this project, and then each hook in /hooks, again after an upgrade. Until then Codex skips them.",
    GEMINI: "Trust this folder when Gemini asks. Until then it ignores the server and the hooks.",
    COPILOT: "Trust this folder when Copilot asks. Until then it ignores the server and the hooks.",
    CURSOR: "Turn the memgraph server on in Cursor's MCP settings.",
    VSCODE: "Trust the memgraph server when VS Code asks. Its hooks are a preview, which an organisation can turn off.",
}
# What shows that a client is in use: in the project, or under ~ for this user.
_SIGNS = {
    CODEX: (".codex", "~/.codex"),
    GEMINI: (".gemini", "GEMINI.md", "~/.gemini"),
    COPILOT: (".github/copilot-instructions.md", "~/.copilot"),
    OPENCODE: (".opencode", "opencode.json", "opencode.jsonc", "~/.config/opencode"),
    CURSOR: (".cursor", ".cursorrules", "~/.cursor"),
    VSCODE: (".vscode",),
    WINDSURF: (".windsurf", ".windsurfrules", ".devin", "~/.codeium/windsurf", "~/.config/devin"),
}


class ServerFile(NamedTuple):
    path: Path
    key: str = "mcpServers"
    per_user: bool = False  # one file for all of the user's projects


class Client(NamedTuple):
    name: str
    server_files: tuple[ServerFile, ...]
    hook_file: Path | None = None

    @property
    def project_files(self) -> list[Path]:
        """Those that start memgraph, and that a team would commit."""
        paths = [file.path for file in self.server_files if not file.per_user]
        if self.hook_file and self.name != CLAUDE_CODE:  # whose hooks are each user's own
            paths.append(self.hook_file)
        return list(dict.fromkeys(paths))


def client_for(name: str, root: Path) -> Client:
    if name == CLAUDE_DESKTOP:
        return Client(name, (ServerFile(_claude_desktop_folder() / "claude_desktop_config.json", per_user=True),))
    if name == WINDSURF:  # its default agent reads the first, and Cascade the second
        cascade = ServerFile(Path.home() / ".codeium/windsurf/mcp_config.json", per_user=True)
        return Client(name, (ServerFile(root / ".devin/mcp_config.json"), cascade))
    servers, key, hooks = {
        CLAUDE_CODE: (".mcp.json", "mcpServers", ".claude/settings.local.json"),
        CODEX: (".codex/config.toml", "mcp_servers", ".codex/hooks.json"),
        GEMINI: (".gemini/settings.json", "mcpServers", ".gemini/settings.json"),
        COPILOT: (".github/mcp.json", "mcpServers", ".github/hooks/memgraph.json"),
        OPENCODE: ("opencode.json", "mcp", ".opencode/plugins/memgraph.js"),
        CURSOR: (".cursor/mcp.json", "mcpServers", ".cursor/hooks.json"),
        VSCODE: (".vscode/mcp.json", "servers", ".github/hooks/memgraph.json"),
    }[name]
    if name == OPENCODE and (root / "opencode.jsonc").exists() and not (root / servers).exists():
        servers = "opencode.jsonc"
    return Client(name, (ServerFile(root / servers, key),), root / hooks)


def _claude_desktop_folder() -> Path:
    if sys.platform == "darwin":  # platformdirs follows XDG_CONFIG_HOME there, and Claude Desktop does not
        return as_path("~/Library/Application Support/Claude")
    import platformdirs

    # The MSIX build reads a copy of its own, where that exists.
    packages = platformdirs.user_data_path(roaming=False) / "Packages"
    packaged = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude"))
    return packaged[0] if packaged else platformdirs.user_config_path("Claude", appauthor=False, roaming=True)


def claude_user_settings() -> Path:
    return as_path(variable("CLAUDE_CONFIG_DIR") or "~/.claude") / "settings.json"


def codex_user_settings() -> Path:
    return as_path(variable("CODEX_HOME") or "~/.codex") / "config.toml"


def clients_in_use(root: Path) -> list[str]:
    """Those that have left a file in the project or the home folder, but for Claude Code."""
    found = [name for name, signs in _SIGNS.items() if any((root / Path(sign).expanduser()).exists() for sign in signs)]
    return [*found, CLAUDE_DESKTOP] if _claude_desktop_folder().is_dir() else found
