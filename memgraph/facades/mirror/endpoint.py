"""A client of the SPARQL 1.1 Protocol."""

import base64
import json
import re
import time
import urllib.request
from urllib.parse import SplitResult, unquote, urlencode

from memgraph.errors import InvalidInput, Refused, StoreError
from memgraph.facades.shared.web_client import Reply, parse_url, post, shown
from memgraph.storage.terms import quote, term

_PATIENCE_SECONDS = 300.0
_BUSY = (429, 502, 503, 504)
_PAUSES_SECONDS = (1, 4, 15)
_PUSH_AGAIN = "Once the store is up, run `memgraph push` again: it carries on where it stopped"
_CHECK_ADDRESSES = "Check MEMGRAPH_MIRROR_URL (the update endpoint) and MEMGRAPH_MIRROR_QUERY_URL."

Row = tuple[str, ...]


class Credentials:
    """A bearer token, or a user and password sent as Basic or Digest, whichever the store asks for."""

    def __init__(self, token: str | None = None, user: str | None = None, password: str | None = None) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise InvalidInput("MEMGRAPH_MIRROR_TOKEN holds a character that no token has. Copy it again.")
        self._token, self._user, self._password = token, user, password or ""
        self._passwords = urllib.request.HTTPPasswordMgr()
        self._digest = urllib.request.HTTPDigestAuthHandler(self._passwords)
        self._challenge: dict[str, str] | None = None

    def learn(self, refusal: Reply) -> bool:
        """Whether it is worth asking again."""
        offers = refusal.headers.get_all("WWW-Authenticate", [])
        digest = next((offer[7:] for offer in offers if offer.lower().startswith("digest ")), "")
        fields = urllib.request.parse_keqv_list(
            [item for item in urllib.request.parse_http_list(digest) if "=" in item]
        )
        self._challenge = {name.lower(): value for name, value in fields.items()}
        return bool(self._user and not self._token)

    def headers(self, url: SplitResult) -> dict[str, str]:
        if self._token:
            return {"Authorization": f"Bearer {self._token}"}
        if not self._user or self._challenge is None:
            return {}
        if not self._challenge:
            return {"Authorization": "Basic " + base64.b64encode(f"{self._user}:{self._password}".encode()).decode()}
        address = shown(url) + (f"?{url.query}" if url.query else "")
        self._passwords.add_password(self._challenge.get("realm", ""), address, self._user, self._password)
        try:
            answer = self._digest.get_authorization(urllib.request.Request(address, b""), self._challenge)
        except (ValueError, OSError) as error:
            raise Refused(f"{shown(url)} asks for a kind of Digest login that memgraph lacks. Use a token.") from error
        return {"Authorization": f"Digest {answer}"}


class Endpoint:
    def __init__(
        self,
        update_url: str,
        query_url: str | None = None,
        *,
        token: str | None = None,
        user: str | None = None,
        password: str | None = None,
    ) -> None:
        url = self._update_url = parse_url(update_url, "MEMGRAPH_MIRROR_URL")
        self._query_url = (
            parse_url(query_url, "MEMGRAPH_MIRROR_QUERY_URL")
            if query_url
            else url._replace(path=_usual_query_path(url.path))
        )
        self._credentials = Credentials(
            token, user or unquote(url.username or ""), password or unquote(url.password or "")
        )
        self.url = shown(url)

    def update(self, sparql: str) -> None:
        """It may be sent more than once."""
        reply = self._send(self._update_url, "update", sparql)
        if reply.status >= 300:
            raise self._failure(self._update_url, reply)

    def select(self, variables: str, pattern: str) -> list[Row]:
        """Every solution, as N-Triples terms with "" for unbound. Some stores cut long results short in silence."""
        counted = self._rows("?n", f"SELECT (COUNT(*) AS ?n) WHERE {{ {pattern} }}")
        digits = re.match(r'"(\d+)"', counted[0][0]) if counted else None
        total = int(digits[1]) if digits else 0
        query = f"SELECT {variables} WHERE {{ {pattern} }}"
        rows = self._rows(variables, query) if total else []
        if len(rows) >= total:
            return rows
        size, rows = max(len(rows), 1), []
        while len(rows) < total:
            window = (
                f"SELECT {variables} WHERE {{ {{ {query} ORDER BY {variables} }} }} OFFSET {len(rows)} LIMIT {size}"
            )
            if not (page := self._rows(variables, window)):
                raise StoreError(
                    f"{shown(self._query_url)} gave {len(rows):,} of {total:,} rows. If another push is running, "
                    "let it finish; otherwise raise the store's limit on results.",
                    code="mirror",
                )
            rows += page
        return rows

    def _rows(self, variables: str, sparql: str) -> list[Row]:
        reply, names = self._send(self._query_url, "query", sparql), variables.replace("?", "").split()
        if reply.status != 200:
            raise self._failure(self._query_url, reply)
        try:
            bindings = json.loads(reply.text, strict=False)["results"]["bindings"]
            return [tuple(_term(row[name]) if name in row else "" for name in names) for row in bindings]
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(
                f"{shown(self._query_url)} did not answer a query with SPARQL results. {_CHECK_ADDRESSES}",
                code="mirror",
            ) from error

    def _send(self, url: SplitResult, field: str, sparql: str) -> Reply:
        body, pauses, challenged = urlencode({field: sparql}).encode(), list(_PAUSES_SECONDS), False
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/sparql-results+json"}
        if field == "update":
            headers["Accept"] += ", */*;q=0.1"
        while True:
            signed = headers | self._credentials.headers(url)
            reply = post(url, body, signed, seconds=_PATIENCE_SECONDS, if_down=_PUSH_AGAIN, if_sent=_PUSH_AGAIN)
            if reply.status in (401, 403) and not challenged and self._credentials.learn(reply):
                challenged = True
            elif reply.status in _BUSY and pauses:
                asked, pause = reply.headers.get("Retry-After", ""), pauses.pop(0)
                time.sleep(min(int(asked), 60) if asked.isdecimal() else pause)
            else:
                return reply

    @staticmethod
    def _failure(url: SplitResult, reply: Reply) -> Refused | StoreError:
        status = f"{shown(url)} answered {reply.status} {reply.reason}"
        if reply.status in (401, 403):
            return Refused(
                f"{status}. Set MEMGRAPH_MIRROR_TOKEN, or MEMGRAPH_MIRROR_USER and MEMGRAPH_MIRROR_PASSWORD, to an "
                "account that may query and update.",
                code="token",
            )
        said = " ".join(reply.text[:2_000].split())[:300].rstrip(".")
        remedy = "Run `memgraph push` again later: it carries on." if reply.status in _BUSY else _CHECK_ADDRESSES
        return StoreError(f"{status}{f': {said}' if said else ''}. {remedy}", code="mirror", status=reply.status)


def _usual_query_path(update_path: str) -> str:
    """Oxigraph and Fuseki pair /update with /query; RDF4J and GraphDB, /statements with its parent."""
    return re.sub(r"/statements/?$", "", re.sub(r"/update/?$", "/query", update_path))


def _term(binding: dict[str, str]) -> str:
    value = binding["value"]
    if binding["type"] in ("uri", "bnode"):
        return f"<{value}>" if binding["type"] == "uri" else f"_:{value}"
    if language := binding.get("xml:lang"):
        return f"{quote(value)}@{language.lower()}"
    datatype = f"<{binding['datatype']}>" if "datatype" in binding else term("xsd:string")
    return quote(value) + ("" if datatype == term("xsd:string") else f"^^{datatype}")
