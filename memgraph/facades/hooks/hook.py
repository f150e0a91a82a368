"""One run of a hook: its event, its reply, and what is kept for its session."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memgraph.facades.hooks.event import START, SUBAGENT_START, Event, Reply
from memgraph.facades.shared.environment import as_path, read_settings, user_folder, variable, working_folder
from memgraph.facades.shared.hook_files import HookFiles, Journal
from memgraph.runtime.modes import FULL
from memgraph.runtime.settings import Settings

if TYPE_CHECKING:
    from memgraph.facades.shared.remote import Remote
    from memgraph.runtime.session import Session

MOST_AT_START, MOST_LATER = 6_000, 2_000


def number(name: str, default: float) -> float:
    """A mistyped setting must not stop a hook."""
    try:
        value = float(variable(name) or default)
    except ValueError:
        return default
    return value if 0 < value < 1e9 else default


class Host(NamedTuple):
    """The process that runs the hook: its --store and --project, and its session if it is the MCP server."""

    store: str | None = None
    project: str | None = None
    session: "Session | None" = None


class Hook:
    def __init__(self, event: Event, reply: Reply, host: Host) -> None:
        self.event = event
        self.reply = reply
        self.host = host
        self.files = HookFiles(user_folder())
        self._state_as_read = ""

    @property
    def room(self) -> int:
        """How many characters the next part may have."""
        most = MOST_AT_START if self.event.name in (START, SUBAGENT_START) else MOST_LATER
        return most - sum(len(part) + 2 for part in self.reply.parts)

    @cached_property
    def state(self) -> dict[str, Any]:
        """Kept between the session's events. Tool events run side by side, so they only read it."""
        state = self.files.read(self.files.session(self.event.session_id, "json"))
        self._state_as_read = repr(state)
        return state

    def save_state(self) -> None:
        if self._state_as_read and repr(self.state) != self._state_as_read:
            self.files.write(self.files.session(self.event.session_id, "json"), self.state)

    @cached_property
    def given(self) -> Journal:
        """What is in this agent's context."""
        return self.files.journal(f"{self.event.session_id} {self.event.agent_id}".strip(), "given")

    @cached_property
    def folder(self) -> Path:
        """Where the session began, wherever its shell has gone since."""
        named = (self.event.project_folder, self.event.cwd)
        own = self.host.session.settings.working_folder if self.host.session else None
        return own or next((as_path(path) for path in named if path and os.path.isdir(path)), working_folder())

    @cached_property
    def settings(self) -> Settings:
        if self.host.session:
            return self.host.session.settings
        settings = read_settings(self.host.store, self.host.project, server=True, folder=self.folder)
        return settings._replace(mode=FULL, long_lived=False)

    @cached_property
    def session(self) -> "Session":
        from memgraph.runtime.session import Session

        return self.host.session.for_call() if self.host.session else Session(self.settings)

    @cached_property
    def remote(self) -> "Remote | None":
        if not variable("MEMGRAPH_URL"):
            return None
        from memgraph.facades.shared.remote import remote_server

        return remote_server(self.host.store, self.host.project)
