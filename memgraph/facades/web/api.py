"""The JSON API. docs/web-ui.md describes it."""

import json
import logging
import math
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from memgraph.errors import InvalidInput, MemgraphError, NotFound, Refused, StoreError
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.facades.web.assets import libraries, security_headers
from memgraph.facades.web.given import Given
from memgraph.features.browsing import (
    console,
    corrections,
    deliveries,
    documents,
    files,
    finding,
    forgetting,
    home,
    inbox,
    node,
    picture,
    scopes,
    timeline,
)
from memgraph.graph.resolve import resolve, resolve_commit
from memgraph.runtime import runner
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import SCOPE_NAMES, Scope, own_scope, require_scope
from memgraph.runtime.session import Session
from memgraph.text.dates import timestamp
from memgraph.text.wording import did_you_mean, first_few

Data = dict[str, Any]
_STATUS_BY_CLASS = {InvalidInput: 400, NotFound: 404, Refused: 409, StoreError: 503}
_STATUS_BY_CODE = {"read_only": 403, "bound": 403, "cross_origin": 403, "method": 405, "media_type": 415}
_log = logging.getLogger("memgraph")


Handler = Callable[[Session, Given], Data]


def _chosen_scope(session: Session, given: Given) -> Scope:
    if not given.optional("scope"):
        return own_scope(session)
    return require_scope(session, given.choice("scope", *SCOPE_NAMES))


def _scope_of_node(session: Session, given: Given) -> Scope:
    find = partial(resolve, reference=given.text("node"), forgotten=True)
    return scopes.holding(session, find, _chosen_scope(session, given))


def _scope_of_commit(session: Session, given: Given) -> Scope:
    reference = given.text("commit")
    return scopes.holding(session, lambda view: resolve_commit(view, reference), _chosen_scope(session, given))


def _in(choose: Callable[[Session, Given], Scope], handlers: dict[str, Handler]) -> dict[str, Handler]:
    """Handlers that each work on one scope."""

    def handle(handler: Handler, session: Session, given: Given) -> Data:
        scope = choose(session, given)
        answer: Data = scopes.with_scope(handler(scopes.session_in(session, scope), given), scope)
        return answer | {"scope": scope.name}

    return {name: partial(handle, handler) for name, handler in handlers.items()}


def _reading(look: Callable[..., Data], arguments: Callable[[Given], tuple[object, ...]]) -> Handler:
    """`look` takes a view of the project, and then the arguments."""
    return lambda session, given: session.read(lambda view: look(view, *arguments(given)))


def _node(given: Given) -> tuple[str]:
    return (given.text("node"),)


def _offset(given: Given) -> tuple[int]:
    return (given.number("offset"),)


def _paged(name: str) -> Callable[[Given], tuple[str, int]]:
    return lambda given: (given.text(name), given.number("offset"))


def _about(session: Session, given: Given, hook_files: HookFiles | None = None) -> Data:
    return {
        "project": session.project.name,
        "projects": session.project_names(),
        "exists": session.project.exists,
        "agent": session.agent,
        "readOnly": session.rights.read_only,
        "libraries": libraries(),
        "hookLog": _log_size(hook_files) if hook_files else None,
    } | scopes.overview(session)


def _log_size(hook_files: HookFiles) -> int:
    try:
        return hook_files.log.stat().st_size
    except OSError:
        return 0


def _delivered(session: Session, given: Given, hook_files: HookFiles | None = None) -> Data:
    if not hook_files:
        raise NotFound("A shared server does not show its host's hook log. Run `memgraph ui` for yours.")
    return deliveries.deliveries(session, hook_files.records(deliveries.DAYS), given.number("offset"))


def _remedy(session: Session, given: Given) -> Data:
    return inbox.apply_remedy(session, given.text("tool"), given.text_by_name("arguments"))


def _graph(session: Session, given: Given) -> Data:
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


def _revise(session: Session, given: Given) -> Data:
    texts, name = given.text_by_name("texts"), given.optional("name")
    if given.optional("text") or not (texts or name):
        texts[given.optional("field") or ""] = given.text("text")
    return corrections.revise(session, given.text("node"), texts, name, given.text("why"), given.optional("version"))


def _remember(session: Session, given: Given) -> Data:
    note: Data = {name: given.optional(name) for name in ("kind", "why", "replaces", "scope", "title")}
    return corrections.remember(session, note | {"text": given.text("text"), "files": given.list_of_texts("files")})


def _forget(session: Session, given: Given) -> Data:
    return corrections.forget(session, given.text("node"), given.text("why"))


def _settle(session: Session, given: Given) -> Data:
    return corrections.settle(
        session, given.text("node"), given.text("keep"), given.optional("property"), given.optional("why")
    )


_SCOPE_READS: dict[str, Handler] = {
    "home": lambda session, given: session.read(home.home),
    "graph": _graph,
    "nodes": _reading(finding.by_kind, _paged("kind")),
    "forgotten": _reading(forgetting.forgotten, _offset),
    "documents": _reading(documents.shelf, _offset),
    "commits": _reading(timeline.commits, lambda given: (given.optional("agent"), given.optional("before"))),
    "agents": lambda session, given: session.read(timeline.agents),
}
_NODE_READS: dict[str, Handler] = {
    "node": _reading(node.page, _node),
    "links": _reading(node.links, _paged("node")),
    "revisions": _reading(node.revisions, _paged("node")),
    "gates": _reading(node.gates, _node),
    "document": _reading(documents.document, _paged("node")),
    "consequences": lambda session, given: forgetting.consequences(session, given.text("node")),
}
_NODE_WRITES: dict[str, Handler] = {
    "forget": _forget,
    "revise": _revise,
    "settle": _settle,
    "confirm": lambda session, given: corrections.confirm(session, given.text("node")),
    "restore": lambda session, given: corrections.restore(session, given.text("node"), given.optional("why")),
}
_GET: dict[str, Handler] = {
    "about": _about,
    "search": lambda session, given: finding.search(session, given.optional("q") or "", given.number("limit")),
    "review": lambda session, given: inbox.inbox(session, given.optional("kind")),
    "delivered": _delivered,
    "files": lambda session, given: files.tree(session),
    "file": lambda session, given: files.file(session, given.text("path"), given.number("offset")),
    **_in(_chosen_scope, _SCOPE_READS),
    **_in(_scope_of_node, _NODE_READS),
    **_in(_scope_of_commit, {"commit": _reading(timeline.commit, _paged("commit"))}),
}
_WRITES: dict[str, Handler] = {
    "remember": _remember,
    **_in(_chosen_scope, {"remedy": _remedy}),
    **_in(_scope_of_node, _NODE_WRITES),
}
_POST: dict[str, Handler] = {
    **_in(_chosen_scope, {"query": lambda session, given: console.query(session, given.text("sparql"))}),
    **_WRITES,
}
METHODS = dict.fromkeys(_GET, "GET") | dict.fromkeys(_POST, "POST")


def api_routes(session_for: Callable[[Request], Session], hook_files: HookFiles | None) -> list[BaseRoute]:
    handlers = _GET | _POST
    handlers["about"] = partial(_about, hook_files=hook_files)
    handlers["delivered"] = partial(_delivered, hook_files=hook_files)

    async def endpoint(request: Request) -> Response:
        try:
            handler = handlers[_endpoint_name(request)]
            session = session_for(request).for_call(agent=_holder(request))
            body = await _body(request, session) if request.method == "POST" else {}
            given = Given({**request.query_params, **body}, session.limits)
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


def _endpoint_name(request: Request) -> str:
    name: str = request.scope["path"].removeprefix("/api").strip("/")
    if not (method := METHODS.get(name)):
        raise NotFound(f"There is no such endpoint. GET one of {', '.join(_GET)}; or POST to {', '.join(_POST)}.")
    if request.method.replace("HEAD", "GET") != method:
        raise InvalidInput(f"/api/{name} takes {method}, not {request.method}.", code="method", allow=method)
    return name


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


def _answer(handler: Handler, session: Session, given: Given) -> Data:
    def work(scope: Session) -> Result:
        _require_project(scope)
        return Result("", **handler(scope, given))

    result = runner.serve(session, work, project=given.optional("project"), writes=handler in _WRITES.values())
    return {**result, "notices": list(dict.fromkeys([*result.get("notices", ()), *result.notices]))}


def _require_project(session: Session) -> None:
    """The project must exist, unless the server was started on it or the token is bound to it."""
    name = session.project.name
    if not session.project.exists and name not in (session.pool.active_project, session.rights.only_project):
        known = session.project_names()
        raise NotFound(
            f"There is no project {name!r}.{did_you_mean(name, known)} Projects: {first_few(known, 30) or 'none yet'}.",
            code="no_project",
        )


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
