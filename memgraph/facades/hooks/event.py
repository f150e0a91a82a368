"""The one event and the one reply, whichever client they are from and for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

START, SUBAGENT_START, PROMPT = "SessionStart", "SubagentStart", "UserPromptSubmit"
TOOL, TOOL_FAILURE = "PostToolUse", "PostToolUseFailure"
BATCH = "PostToolBatch"  # Claude Code's name for all the tool events of one model turn
STOP, COMPACT, END = "Stop", "PreCompact", "SessionEnd"
EVENTS = (START, SUBAGENT_START, PROMPT, TOOL, TOOL_FAILURE, BATCH, STOP, COMPACT, END)

# What a tool does.
READ, SEARCH, EDIT, SHELL, MEMORY = "read", "search", "edit", "shell", "memory"
# How our own reminder begins. A client may send it back as a prompt.
REMINDER = "memgraph: "


class ToolCall(NamedTuple):
    name: str = ""
    kind: str = ""
    paths: Sequence[str] = ()  # absolute; they need not exist
    command: str = ""
    output: str = ""
    failed: bool | None = False  # None if the client does not say


class Event(NamedTuple):
    name: str  # one of EVENTS
    client: str
    payload: Mapping[str, Any]  # as the client sent it, for extensions
    session_id: str = "default"
    agent_id: str = ""  # a subagent has a context of its own
    project_folder: str = ""
    cwd: str = ""
    source: str = ""  # why a session starts: startup, resume, clear or compact
    prompt: str = ""  # empty if the client made it up
    tool: ToolCall = ToolCall()
    answer: str = ""  # the agent's last message
    transcript: str = ""
    context_window: int = 0
    continued: bool = False  # a hook forced the turn that is ending
    attended: bool = False  # a person is known to be there, and did not abort the turn


class Reply:
    def __init__(self) -> None:
        # What is here when the deadline comes is sent.
        self.parts: list[str] = []
        self.notice = ""  # for the user, not the agent
        self.record: dict[str, Any] = {}  # for the log
        self.at_deadline: Callable[[], None] | None = None
        self.is_sent = False

    def fail(self, cause: object) -> None:
        said = f"{type(cause).__name__}: {cause}" if isinstance(cause, BaseException) else str(cause)
        self.record["failure"] = " ".join(filter(None, (self.record.get("failure"), said[:500])))
