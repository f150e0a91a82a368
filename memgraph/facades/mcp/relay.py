"""MCP on standard input and output, answered by a remote server. It serves clients that cannot speak HTTP."""

import json
from concurrent.futures import Executor
from functools import partial
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from mcp.shared.inbound import encode_header_value

from memgraph import __version__
from memgraph.errors import MemgraphError, StoreError
from memgraph.facades.mcp.progress import run_reporting, write_queue
from memgraph.facades.mcp.server import INSTRUCTIONS, AnswerHook, run_on_stdio, tool_server
from memgraph.facades.shared.remote import Remote
from memgraph.runtime.registry import all_operations
from memgraph.runtime.settings import Settings

# It has no sessions, so the relay outlives a restart of the server.
_REVISION = "2026-07-28"


async def relay_stdio(remote: Remote, settings: Settings, answer_hook: AnswerHook) -> None:
    await run_on_stdio(_build_relay(remote, settings, answer_hook))


def _build_relay(remote: Remote, settings: Settings, answer_hook: AnswerHook) -> Server[Any]:
    writes = write_queue()

    async def forward(
        context: ServerRequestContext[Any], method: str, params: dict[str, Any], queue: Executor | None = None
    ) -> dict[str, Any]:
        client = context.session.client_params
        agent = settings.agent if settings.agent_is_fixed or not client else client.client_info.name
        return await run_reporting(context, partial(_request, remote, method, params, agent), queue)

    async def list_tools(context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        try:
            return types.ListToolsResult(tools=(await forward(context, "tools/list", {}))["tools"])
        except MemgraphError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        operation = all_operations().get(params.name)
        queue = writes if operation and operation.writes else None
        try:
            reply = await forward(
                context, "tools/call", {"name": params.name, "arguments": params.arguments or {}}, queue
            )
        except MemgraphError as error:
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)
        return types.CallToolResult(content=reply["content"], is_error=reply.get("isError", False))

    return tool_server(list_tools, call_tool, INSTRUCTIONS, answer_hook)


def _request(remote: Remote, method: str, params: dict[str, Any], agent: str) -> dict[str, Any]:
    envelope = {
        types.PROTOCOL_VERSION_META_KEY: _REVISION,
        types.CLIENT_INFO_META_KEY: {"name": agent, "version": __version__},
        types.CLIENT_CAPABILITIES_META_KEY: {},
    }
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": _REVISION,
        "Mcp-Method": method,
        **({"Mcp-Name": encode_header_value(params["name"])} if "name" in params else {}),
    }
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": envelope}}
    reply = remote.send("/mcp", json.dumps(message, ensure_ascii=False), headers)
    try:
        return dict(json.loads(reply.body)["result"])
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(f"{remote.url} answered: {reply.text[:300]}. Check MEMGRAPH_URL.") from error
