"""Errors as HTTP responses: the message as plain text, and its class and code in a header."""

import logging
from collections.abc import Awaitable, Callable
from functools import wraps

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from memgraph.errors import InvalidInput, MemgraphError, NotFound, Refused, StoreError
from memgraph.sparql.sandbox import QueryStopped

Endpoint = Callable[[Request], Awaitable[Response]]

_STATUS_BY_CLASS = {InvalidInput: 400, Refused: 403, NotFound: 404, StoreError: 503}
_STATUS_BY_CODE = {"sparql_update": 400, "sparql_service": 400, "not_acceptable": 406, "media_type": 415}
_log = logging.getLogger("memgraph")


def explaining_failures(endpoint: Endpoint) -> Endpoint:
    @wraps(endpoint)
    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except MemgraphError as error:
            return _response(error)
        except Exception as error:
            _log.exception("%r failed", request.scope["path"])
            return _response(
                MemgraphError(
                    f"memgraph failed on this request ({type(error).__name__}). The server's log has details."
                )
            )

    return answer


def _response(error: MemgraphError) -> Response:
    kind = next((kind for kind in _STATUS_BY_CLASS if isinstance(error, kind)), MemgraphError)
    status = _STATUS_BY_CODE.get(error.code) or _STATUS_BY_CLASS.get(kind, 500)
    return PlainTextResponse(
        f"{error}\n".encode("utf-8", "backslashreplace"),
        # The SPARQL protocol keeps 400 for a malformed query, and has 500 for one that the service will not run.
        500 if isinstance(error, QueryStopped) else status,
        {"Memgraph-Error": f"{kind.__name__} {error.code}"},
    )
