"""Puts the MCP and web facades behind the HTTP facade's guard."""

from collections.abc import Iterable

from memgraph.facades.http.app import team_app
from memgraph.facades.http.guard import Guard
from memgraph.facades.http.sessions import SharedSession, session_for
from memgraph.facades.http.tokens import Tokens
from memgraph.facades.mcp.server import build_server
from memgraph.facades.web.app import web_routes


def team_server(session: SharedSession, host: str, tokens: Tokens, allowed_hosts: Iterable[str] = ()) -> Guard:
    app = team_app(build_server(session, session_for), web_routes(session_for))
    return Guard(app, session, host=host, tokens=tokens, allowed_hosts=allowed_hosts)
