"""One hook event: what the client sent, the session's state, and the reply being put together."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memgraph.facades.shared.environment import as_path, read_settings, user_folder, variable, working_folder
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.runtime.modes import FULL
from memgraph.runtime.settings import Settings

if TYPE_CHECKING:
    from memgraph.facades.shared.remote import Remote

EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "Stop", "PreCompact", "SessionEnd")


def number(name: str, default: float) -> float:
    """A mistyped setting must not stop a hook."""
    try:
        value = float(variable(name) or default)
    except ValueError:
        return default
    return value if 0 < value < 1e9 else default


class Event:
    def __init__(self, name: str, store: str | None = None, project: str | None = None) -> None:
        self.name, self._store, self._project = name, store, project
        self.payload: dict[str, Any] = {}
        self.files = HookFiles(user_folder())
        # What is here when the deadline comes is sent.
        self.parts: list[str] = []
        self.record: dict[str, Any] = {}
        self.at_deadline: Callable[[], None] | None = None

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""

    def fail(self, cause: object) -> None:
        said = f"{type(cause).__name__}: {cause}" if isinstance(cause, BaseException) else str(cause)
        self.record["failure"] = " ".join(filter(None, (self.record.get("failure"), said[:500])))

    @property
    def prompt(self) -> str:
        """Empty for a prompt that the client made up itself."""
        prompt = self.text("prompt").strip()
        return "" if prompt.startswith(("<task-notification", "<system-reminder", "<local-command")) else prompt

    @property
    def session_id(self) -> str:
        return self.text("session_id") or "default"

    @cached_property
    def state(self) -> dict[str, Any]:
        """Kept between the session's events, if it is touched."""
        return self.files.read(self.files.session(self.session_id, "json"))

    def save_state(self) -> None:
        if "state" in vars(self):
            self.files.write(self.files.session(self.session_id, "json"), self.state)

    @cached_property
    def folder(self) -> Path:
        """Where the session's server started, wherever its shell has gone since."""
        named = (variable("CLAUDE_PROJECT_DIR"), self.text("cwd"))
        return next((as_path(path) for path in named if path and os.path.isdir(path)), working_folder())

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self._store, self._project, server=True, folder=self.folder)._replace(mode=FULL)

    @cached_property
    def remote(self) -> "Remote | None":
        if not variable("MEMGRAPH_URL"):
            return None
        from memgraph.facades.shared.remote import remote_server

        return remote_server(self._store, self._project)
