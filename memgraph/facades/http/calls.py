"""POST /call/TOOL: one tool call as plain JSON, for the terminal and hooks, which cannot afford to load MCP."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from memgraph.errors import InvalidInput
from memgraph.facades.http.sessions import session_for
from memgraph.facades.shared.terminal import to_json
from memgraph.runtime import runner
from memgraph.text.decode import decode_unicode


async def body_text(request: Request) -> str:
    try:
        return decode_unicode(await request.body())
    except UnicodeError as error:
        raise InvalidInput("The request's body is not UTF-8 text. Encode it as UTF-8.") from error


async def call_tool(request: Request) -> Response:
    arguments = await body_text(request) or "{}"

    def call() -> bytes:
        tool, agent = request.path_params["tool"], request.query_params.get("agent")
        result = runner.call(session_for(request), tool, arguments, agent=agent)
        answer = {"text": result.text, "data": result, "notices": result.notices}
        return to_json(answer, indent=None).encode("utf-8", "backslashreplace")

    return Response(await run_in_threadpool(call), media_type="application/json")
