"""Hook events as a tool of the running MCP server, so that no process starts and the model is warm."""

from collections.abc import Mapping
from typing import Any

from memgraph.facades.hooks.dispatch import answer
from memgraph.facades.hooks.hook import Host
from memgraph.facades.hooks.tools import as_object


def answer_as_tool(host: Host, arguments: Mapping[str, Any]) -> str:
    """The arguments are the hook's input, and `client`. A field that the event lacks arrives as an empty text."""
    payload = {key: value for key, value in arguments.items() if value not in ("", f"${{{key}}}")}
    client = str(payload.pop("client", ""))
    for key in payload.keys() & {"tool_input", "tool_response"}:
        payload[key] = as_object(payload[key]) or payload[key]
    if "is_interrupt" in payload:
        payload["is_interrupt"] = payload["is_interrupt"] in (True, "true")
    return answer(str(payload.get("hook_event_name")), client, lambda: payload, host)
