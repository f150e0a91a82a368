"""The checks that every request passes before any route sees it: Host, Origin, token, size."""

import base64
import hmac
import secrets
from collections.abc import Iterable
from urllib.parse import quote, urlencode

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memgraph.errors import Refused
from memgraph.facades.http.addresses import Addresses
from memgraph.facades.http.sessions import SharedSession
from memgraph.facades.http.tokens import Grant, Tokens, digest

_ROOM_FOR_THE_REST_BYTES = 2_000_000
_DEFAULT_HEADERS = {
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


class _Answered(Exception):
    """The guard answers this request itself."""

    def __init__(self, response: Response) -> None:
        self.response = response


def _refusal(status: int, text: str) -> _Answered:
    return _Answered(PlainTextResponse(text + "\n", status))


class Guard:
    """Wraps a whole app, so a route added later cannot be left out. `host` is the address it will be bound to."""

    def __init__(
        self, app: ASGIApp, session: SharedSession, *, host: str, tokens: Tokens, allowed_hosts: Iterable[str] = ()
    ) -> None:
        self._app, self._session, self._tokens = app, session, tokens
        self._addresses = Addresses(host, allowed_hosts)
        self._cookie_key = secrets.token_bytes()
        # The largest argument is a source's text, which grows as JSON.
        self._most_bytes = session.limits.max_source_bytes * 3 // 2 + _ROOM_FOR_THE_REST_BYTES
        if self._addresses.exposed and not tokens.required:
            raise Refused(
                "A server that other machines can reach needs a token. Give --token, MEMGRAPH_TOKEN or --tokens FILE; "
                "or keep to --host 127.0.0.1, without --allow-host.",
                code="token",
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_defaults(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = list(message.get("headers", ()))
                present = {name.lower() for name, _ in headers}
                message["headers"] = headers + [pair for pair in _DEFAULT_HEADERS.items() if pair[0] not in present]
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_addresses(request)
            grant = self._authenticate(request)
            unread = [await self._read_body(request)]
        except _Answered as answered:
            return await answered.response(scope, receive, send_with_defaults)
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        scope["memgraph.grant"] = grant
        scope["memgraph.session"] = self._session.for_caller(grant, request.query_params.get("project"))
        return await self._app(scope, replay, send_with_defaults)

    def _check_addresses(self, request: Request) -> None:
        headers = request.headers
        hosts = headers.getlist("host")
        if len(hosts) != 1 or not self._addresses.accepts_host(hosts[0]):
            raise _refusal(421, "This server does not answer to that Host. Start it with --allow-host NAME.")
        # A browser sends no Origin for an image or a script, but says which site asked for it.
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
            headers.get("sec-fetch-dest") != "document"
        )
        if embedded or not all(self._addresses.accepts_origin(one, hosts[0]) for one in headers.getlist("origin")):
            raise _refusal(
                403,
                "Requests from another site's pages are refused. Open this server's own address; behind a proxy, "
                "start the server with --allow-host NAME, or NAME:PORT.",
            )

    def _authenticate(self, request: Request) -> Grant:
        if not self._tokens.required:
            return Grant()
        grants = self._tokens.grants
        if request.method == "GET" and (in_link := request.query_params.get("token")) is not None:
            if digest(in_link) in grants:
                raise _Answered(self._sign_in(request, digest(in_link)))
        elif (header := request.headers.get("authorization")) is not None:
            if grant := grants.get(digest(_token_in(header))):
                return grant
        elif cookie := request.cookies.get(_cookie_name(request), "").encode():
            for key, grant in grants.items():
                if hmac.compare_digest(cookie, self._cookie_for(key).encode()):
                    return grant
        refusal = _refusal(
            401,
            "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`, set MEMGRAPH_TOKEN for "
            "the memgraph command, or in a browser add ?token=TOKEN to the address.",
        )
        refusal.response.headers["www-authenticate"] = 'Bearer realm="memgraph"'
        if request.scope["path"] == "/sparql":  # many SPARQL clients know only a user and a password
            refusal.response.headers.append("www-authenticate", 'Basic realm="memgraph"')
        raise refusal

    def _cookie_for(self, key: str) -> str:
        """Not the token itself, and worthless once the server stops."""
        return hmac.new(self._cookie_key, key.encode(), "sha256").hexdigest()

    def _sign_in(self, request: Request, key: str) -> Response:
        """Trades the token in the address for a cookie, and takes it out of the address bar."""
        rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        path = "./" + quote(request.scope["path"].rpartition("/")[2])  # relative, as a proxy may add a prefix
        response = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
        over_tls = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
        response.set_cookie(
            _cookie_name(request), self._cookie_for(key), httponly=True, samesite="lax", secure=over_tls
        )
        return response

    async def _read_body(self, request: Request) -> bytes:
        declared, body = request.headers.get("content-length", ""), bytearray()
        if declared.isdecimal():
            self._check_size(int(declared))
        async for chunk in request.stream():
            body += chunk
            self._check_size(len(body))
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise _refusal(
                413,
                f"The request is over the limit of {self._most_bytes:,} bytes, which follows "
                "MEMGRAPH_MAX_SOURCE_BYTES. Send it in parts.",
            )


def _cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host."""
    return f"memgraph-{(request.scope.get('server') or ('', 0))[1]}"


def _token_in(header: str) -> str:
    scheme, _, value = header.strip().partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().partition(":")[2]
        except ValueError:
            return ""
    return value.strip() if scheme.lower() == "bearer" else ""
