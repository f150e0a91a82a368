"""Hook events as a tool of the running MCP server, so that no process starts and the model is warm."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memgraph.facades.hooks.dispatch import answer
from memgraph.facades.hooks.hook import Host

_SENT_AS_JSON = {"tool_input", "tool_response", "tool_calls", "is_interrupt"}


def answer_as_tool(host: Host, arguments: Mapping[str, Any]) -> str:
    """The arguments are the hook's input, and `client`. A field that the event lacks arrives as an empty text."""
    payload = {key: value for key, value in arguments.items() if value not in ("", f"${{{key}}}")}
    client = str(payload.pop("client", ""))
    for key in payload.keys() & _SENT_AS_JSON:
        with suppress(TypeError, ValueError, RecursionError):
            payload[key] = json.loads(payload[key])
    return answer(str(payload.get("hook_event_name")), client, lambda: payload, host)
