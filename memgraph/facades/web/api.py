"""The JSON API. docs/web-ui.md describes it."""

import json
import logging
import math
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from memgraph.errors import InvalidInput, MemgraphError, NotFound, Refused, StoreError
from memgraph.facades.web.assets import libraries, security_headers
from memgraph.features.browsing import console, corrections, documents, finding, home, node, picture, timeline
from memgraph.limits import Limits
from memgraph.runtime import runner
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.text.dates import timestamp
from memgraph.text.wording import clip

Data = dict[str, Any]
_LARGEST_NUMBER = 1_000_000_000
_STATUS_BY_CLASS = {InvalidInput: 400, NotFound: 404, Refused: 409, StoreError: 503}
_STATUS_BY_CODE = {"read_only": 403, "bound": 403, "cross_origin": 403, "method": 405, "media_type": 415}
_log = logging.getLogger("memgraph")


class _Given:
    """A request's arguments, from its path and query string or its JSON body."""

    def __init__(self, values: Mapping[str, Any], limits: Limits) -> None:
        self._values = values
        self._limits = limits

    def optional(self, name: str) -> str | None:
        value = self._values.get(name)
        if value is not None and not isinstance(value, str):
            raise InvalidInput(f"{name} must be text.", code="argument_type")
        try:
            size = len((value or "").encode())
        except UnicodeError:
            raise InvalidInput(f"{name} holds half of a surrogate pair. Send whole characters.") from None
        self._limits.check("max_field_bytes", size, f"Bytes in {name}", "Shorten it.")
        return value or None

    def text(self, name: str) -> str:
        if not (value := self.optional(name)) or not value.strip():
            raise InvalidInput(f"{name} is missing or empty.", code="missing_argument")
        return value

    def texts(self, name: str) -> list[str]:
        return [part for part in (self.optional(name) or "").split(",") if part]

    def number(self, name: str) -> int:
        value = self.optional(name) or "0"
        if not (value.isascii() and value.isdigit() and len(value) < 11 and int(value) <= _LARGEST_NUMBER):
            raise InvalidInput(f"{name} is {clip(value, 40)!r}. Give a whole number.", code="argument_type")
        return int(value)

    def choice(self, name: str, *choices: str) -> str:
        if (value := self.optional(name) or choices[0]) not in choices:
            raise InvalidInput(f"{name} must be one of: {', '.join(choices)}.", code="argument_type")
        return value


Handler = Callable[[Session, _Given], Data]


def _reading(look: Callable[..., Data], arguments: Callable[[_Given], tuple[object, ...]]) -> Handler:
    """`look` takes a view of the project, and then the arguments."""
    return lambda session, given: session.read(lambda view: look(view, *arguments(given)))


def _node(given: _Given) -> tuple[str]:
    return (given.text("node"),)


def _paged(name: str) -> Callable[[_Given], tuple[str, int]]:
    return lambda given: (given.text(name), given.number("offset"))


def _about(session: Session, given: _Given) -> Data:
    return {
        "project": session.project.name,
        "projects": session.project_names(),
        "agent": session.agent,
        "readOnly": session.rights.read_only,
        "libraries": libraries(),
        "head": session.read(timeline.head),
    }


def _graph(session: Session, given: _Given) -> Data:
    only = picture.Filters(
        by=given.choice("by", "trigger", "model") if given.optional("by") else None,
        hidden=frozenset(given.texts("hide")),
        agent=given.optional("agent"),
        outdated=given.choice("outdated", "show", "hide") == "show",
    )
    draw = partial(
        picture.picture,
        only=only,
        at=given.optional("at"),
        position=given.number("position"),
        opened=given.texts("open"),
        focus=given.optional("focus"),
    )
    return session.read(draw)


def _revise(session: Session, given: _Given) -> Data:
    field, version = given.optional("field"), given.optional("version")
    return corrections.revise(session, given.text("node"), given.text("text"), given.text("why"), field, version)


def _forget(session: Session, given: _Given) -> Data:
    return corrections.forget(session, given.text("node"), given.text("why"))


def _settle(session: Session, given: _Given) -> Data:
    return corrections.settle(
        session, given.text("node"), given.text("keep"), given.optional("property"), given.optional("why")
    )


_GET: dict[str, Handler] = {
    "about": _about,
    "home": lambda session, given: session.read(home.home),
    "search": lambda session, given: finding.search(session, given.optional("q") or "", given.number("limit")),
    "graph": _graph,
    "nodes": _reading(finding.by_kind, _paged("kind")),
    "node": _reading(node.page, _node),
    "links": _reading(node.links, _paged("node")),
    "revisions": _reading(node.revisions, _paged("node")),
    "gates": _reading(node.gates, _node),
    "documents": _reading(documents.shelf, lambda given: (given.number("offset"),)),
    "document": _reading(documents.document, _paged("node")),
    "commits": _reading(timeline.commits, lambda given: (given.optional("agent"), given.optional("before"))),
    "commit": _reading(timeline.commit, _paged("commit")),
}
_WRITES: dict[str, Handler] = {"forget": _forget, "revise": _revise, "settle": _settle}
_POST: dict[str, Handler] = {"query": lambda session, given: console.query(session, given.text("sparql")), **_WRITES}
METHODS = dict.fromkeys(_GET, "GET") | dict.fromkeys(_POST, "POST")


def api_routes(session_for: Callable[[Request], Session]) -> list[BaseRoute]:
    async def endpoint(request: Request) -> Response:
        try:
            handler = _handler(request)
            session = session_for(request).for_call(agent=_holder(request))
            body = await _body(request, session) if request.method == "POST" else {}
            given = _Given({**request.query_params, **body}, session.limits)
            return _json(await run_in_threadpool(_answer, handler, session, given))
        except MemgraphError as error:
            return _failure(request, error)
        except Exception as error:
            _log.exception("%r failed", request.scope["path"])
            message = f"memgraph failed on this request ({type(error).__name__}). The server's log has details."
            return _failure(request, MemgraphError(message))

    paths = [*(f"/api/{name}" for name in METHODS), "/api", "/api/{name:path}"]  # the last two answer 404 as JSON
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
    return [Route(path, endpoint, methods=methods) for path in paths]


def _handler(request: Request) -> Handler:
    name = request.scope["path"].removeprefix("/api").strip("/")
    if not (method := METHODS.get(name)):
        raise NotFound(f"There is no such endpoint. GET one of {', '.join(_GET)}; or POST to {', '.join(_POST)}.")
    if request.method.replace("HEAD", "GET") != method:
        raise InvalidInput(f"/api/{name} takes {method}, not {request.method}.", code="method", allow=method)
    return _GET.get(name) or _POST[name]


def _failure(request: Request, error: MemgraphError) -> Response:
    # Browsers log every failed request, so the page asks for expected errors under status 200.
    quiet = "errors=inline" in request.headers.get("prefer", "")
    response = _json({"error": {"code": error.code, "message": error.message}}, 200 if quiet else _status(error))
    if error.code == "method":
        response.headers["Allow"] = error.details["allow"]
    return response


def _holder(request: Request) -> str | None:
    """The name that a server's tokens file gives the sender."""
    holder = getattr(request.scope.get("memgraph.grant"), "holder", None)
    return None if holder == "owner" else holder


def _answer(handler: Handler, session: Session, given: _Given) -> Data:
    def work(scope: Session) -> Result:
        return Result("", **handler(scope, given))

    result = runner.serve(session, work, project=given.optional("project"), writes=handler in _WRITES.values())
    return {**result, "notices": list(dict.fromkeys([*result.get("notices", ()), *result.notices]))}


async def _body(request: Request, session: Session) -> Data:
    # No page can send JSON to another origin without a preflight, which is never granted.
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise Refused("Pages of other origins cannot use this API.", code="cross_origin")
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise InvalidInput("Send a JSON object, with Content-Type: application/json.", code="media_type")
    received, most = bytearray(), session.limits.max_field_bytes * 8  # room for escapes
    async for chunk in request.stream():
        received += chunk
        if len(received) > most:
            raise InvalidInput(
                f"The request is far over {session.limits.describe('max_field_bytes')} bytes a field.", code="limit"
            )
    try:
        body = json.loads(received)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InvalidInput('The body must be a JSON object, such as {"node": "Ada", "why": "..."}.')
    return body


def _status(error: MemgraphError) -> int:
    by_class = (status for kind, status in _STATUS_BY_CLASS.items() if isinstance(error, kind))
    return _STATUS_BY_CODE.get(error.code) or next(by_class, 500)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return timestamp(value) if isinstance(value, datetime) else value


def _json(data: Data, status: int = 200) -> Response:
    body = json.dumps(_plain(data), ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return Response(body, status, security_headers() | {"Cache-Control": "no-store"}, "application/json")
