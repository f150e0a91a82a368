"""A `memgraph serve` elsewhere, used in place of a local store."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from memgraph import errors
from memgraph.errors import InvalidInput, MemgraphError, Refused, StoreError
from memgraph.facades.shared.environment import variable
from memgraph.runtime.result import Record, Result

if TYPE_CHECKING:
    from memgraph.facades.shared.web_client import Reply

_PATIENCE_SECONDS = 120.0
_IF_DOWN = "Start `memgraph serve` there, or unset MEMGRAPH_URL to use a local store"
_IF_SENT = "If this was a write, see `memgraph log` before you repeat it: it may have been stored"
_PROXY_REMEDIES = {
    413: "Send less at once, or raise the limit on bodies of any proxy in front of the server",
    502: "The proxy there does not reach `memgraph serve`; check that it is running",
    504: _IF_SENT,
}
_ERRORS = {kind.__name__: kind for kind in (InvalidInput, errors.NotFound, Refused, StoreError)}


def remote_server(store: str | None = None, project: str | None = None) -> "Remote | None":
    """The server that MEMGRAPH_URL names. The arguments are --store, which outranks it, and --project."""
    if store or not (url := variable("MEMGRAPH_URL")):
        return None
    return Remote(url, variable("MEMGRAPH_TOKEN"), project or variable("MEMGRAPH_PROJECT"))


class Remote:
    """Raises the server's own errors; StoreError with the code `unreachable`; Refused with the code `token`."""

    def __init__(self, url: str, token: str | None = None, project: str | None = None) -> None:
        from memgraph.facades.shared import web_client  # slow to import, and most commands are local

        address = web_client.parse_url(url, "MEMGRAPH_URL")
        # People paste the address that their MCP client has.
        self._address = address._replace(path=address.path.rstrip("/").removesuffix("/mcp"))
        self.url, self.project = web_client.shown(self._address), project
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidInput("MEMGRAPH_TOKEN holds a character that no token has. Copy it again.", code="token")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def call(
        self,
        tool: str,
        params: Mapping[str, Any] | str | None = None,
        *,
        agent: str | None = None,
        seconds: float = _PATIENCE_SECONDS,
    ) -> Result:
        """Like `runner.call`, except that times arrive as text."""
        arguments = params if isinstance(params, str) else json.dumps(params or {})
        reply = self.send(
            f"/call/{quote(tool, safe='', errors='replace')}",
            arguments,
            {"Content-Type": "application/json"},
            agent=agent,
            seconds=seconds,
        )
        try:
            answer = json.loads(reply.body, object_hook=Record)
            result = Result(answer["text"], **answer["data"])
            result.notices = answer["notices"]
        except (ValueError, KeyError, TypeError) as error:
            raise self._stranger(reply) from error
        return result

    def query(self, sparql: str, accept: str) -> str:
        """The whole result, as a document of a media type in `accept`."""
        return self.send("/sparql", sparql, {"Content-Type": "application/sparql-query", "Accept": accept}).text

    def send(
        self,
        route: str,
        body: str,
        headers: Mapping[str, str],
        *,
        agent: str | None = None,
        seconds: float = _PATIENCE_SECONDS,
    ) -> "Reply":
        from memgraph.facades.shared.web_client import post

        chosen = {name: value for name, value in (("project", self.project), ("agent", agent)) if value}
        query = "&".join(filter(None, (self._address.query, urlencode(chosen, errors="replace"))))
        url = self._address._replace(path=self._address.path + route, query=query)
        reply = post(
            url,
            body.encode("utf-8", "surrogatepass"),
            {**self._headers, **headers},
            seconds=seconds,
            if_down=_IF_DOWN,
            if_sent=_IF_SENT,
        )
        if reply.status != 200:
            raise self._failure(reply)
        return reply

    def _failure(self, reply: "Reply") -> MemgraphError:
        if reply.status == 401:
            cause = "refused the token in MEMGRAPH_TOKEN" if self._headers else "needs a token in MEMGRAPH_TOKEN"
            return Refused(f"{self.url} {cause}. Ask whoever runs the server for one.", code="token")
        kind, _, code = reply.headers.get("Memgraph-Error", "").partition(" ")
        if kind:
            return _ERRORS.get(kind, MemgraphError)(reply.text.strip(), code=code)
        return self._stranger(reply)

    def _stranger(self, reply: "Reply") -> MemgraphError:
        said = f" {reply.text[:300].strip()}" if reply.headers.get_content_type() == "text/plain" else ""
        remedy = _PROXY_REMEDIES.get(reply.status, "Check the scheme, port and path of MEMGRAPH_URL")
        return StoreError(f"{self.url} answered {reply.status} {reply.reason}.{said} {remedy}.", code="unreachable")
