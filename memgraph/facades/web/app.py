"""The web UI's routes. Whoever mounts them checks the Host, the Origin and the token."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.routing import BaseRoute

from memgraph.facades.shared.hook_files import HookFiles
from memgraph.facades.web.api import api_routes
from memgraph.facades.web.assets import asset_routes
from memgraph.runtime.session import Session


def web_routes(session_for: Callable[[Request], Session], hook_files: HookFiles | None = None) -> list[BaseRoute]:
    """`session_for` gives the session with the rights of the request's sender. `hook_files` are for one user's page."""
    return [*asset_routes(), *api_routes(session_for, hook_files)]
