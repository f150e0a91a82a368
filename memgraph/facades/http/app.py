"""The routes of the team server."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from mcp.server import Server
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from memgraph import __version__
from memgraph.facades.http.calls import call_tool
from memgraph.facades.http.failures import explaining_failures
from memgraph.facades.http.sparql import SparqlEndpoint

_IDLE_SESSION_SECONDS = 24 * 3600  # not every client starts a new session when its own has expired
_LEFT_TO_THE_GUARD = 1 << 62


class _McpEndpoint:
    def __init__(self, server: Server[Any]) -> None:
        self.manager = StreamableHTTPSessionManager(
            server,
            json_response=True,
            session_idle_timeout=_IDLE_SESSION_SECONDS,
            max_request_body_size=_LEFT_TO_THE_GUARD,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] not in ("POST", "DELETE"):
            # The server never speaks first, so an event stream would only hold up its shutdown.
            refusal = PlainTextResponse("This is an MCP endpoint. Post to it.\n", 405, {"Allow": "POST, DELETE"})
            return await refusal(scope, receive, send)
        # The SDK then lets only the holder who opened a session use it.
        scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=repr(scope["memgraph.grant"]), scopes=[]))
        return await self.manager.handle_request(scope, receive, send)


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok", "version": __version__})


async def _no_route(request: Request, error: Exception) -> Response:
    return PlainTextResponse(
        "Nothing is here. MCP (streamable HTTP) is at /mcp, SPARQL at /sparql, the page at /.\n", 404
    )


def team_app(mcp_server: Server[Any], more_routes: Sequence[BaseRoute] = ()) -> Starlette:
    """It works only inside a Guard."""
    mcp = _McpEndpoint(mcp_server)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with mcp.manager.run():
            yield

    sparql = explaining_failures(SparqlEndpoint().answer)
    routes = [
        Route("/mcp", mcp),
        Route("/mcp/", mcp),
        Route("/sparql", sparql, methods=["GET", "POST"]),
        Route("/sparql/", sparql, methods=["GET", "POST"]),
        Route("/health", _health),
        Route("/health/", _health),
        Route("/call/{tool}", explaining_failures(call_tool), methods=["POST"]),
        *more_routes,
    ]
    app = Starlette(routes=routes, lifespan=lifespan, exception_handlers={404: _no_route})
    app.router.redirect_slashes = False  # behind a proxy, the redirect would name the wrong scheme
    return app
