"""A small HTTP client on the standard library, light enough for hooks."""

import http.client
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import SplitResult, quote, urlsplit

from memgraph.errors import InvalidInput, StoreError

_URL_PUNCTUATION = "%/:=&?~+!$,;'@()*[]"


class Reply(NamedTuple):
    status: int
    reason: str
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8", "replace")


def parse_url(text: str, source: str) -> SplitResult:
    """The text is not repeated in the error, as it may hold a password."""
    try:
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and text.isprintable():
            return url
    except ValueError:
        pass
    raise InvalidInput(f"{source} is not a web address. Start it with http:// or https:// and a host.", code="url")


def shown(url: SplitResult) -> str:
    """Without the parts that can hold a credential."""
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"


def post(
    url: SplitResult, body: bytes, headers: Mapping[str, str], *, seconds: float, if_down: str, if_sent: str
) -> Reply:
    """Follows no redirect and uses no proxy, so credentials go only where the user sent them.

    The remedies are for a server that cannot be reached, and for one that may have got the request.
    """
    deadline = time.monotonic() + seconds
    kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    target = quote((url.path or "/") + (f"?{url.query}" if url.query else ""), _URL_PUNCTUATION)
    connection, sent = None, False
    try:
        connection = kind(url.hostname or "", url.port or kind.default_port, timeout=seconds)
        connection.connect()
        channel, sent = connection.sock, True
        with suppress(ConnectionError):  # a server that refuses early stops reading, and its answer says why
            connection.request("POST", target, body, dict(headers))
        channel.settimeout(max(deadline - time.monotonic(), 0.001))
        response, parts = connection.getresponse(), []
        while part := response.read1(1 << 20):
            parts.append(part)
            if time.monotonic() > deadline:
                raise TimeoutError
        if response.length:
            raise ConnectionError("the answer was cut short")
        return Reply(response.status, response.reason, response.headers, b"".join(parts))
    except (OSError, UnicodeError, http.client.HTTPException) as error:
        timed_out = isinstance(error, TimeoutError)
        reason = f"nothing came in {seconds:.3g} s" if timed_out else getattr(error, "strerror", None) or error
        remedy = if_sent if sent else if_down
        if isinstance(error, ssl.SSLCertVerificationError):
            reason = f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
            remedy = "Use the name on the certificate, and point SSL_CERT_FILE at a private authority's"
        elif isinstance(error, ssl.SSLError) and not sent:
            reason, remedy = "it does not speak TLS", "Check the port, or start the address with http://"
        raise StoreError(
            f"No answer from {shown(url)}: {str(reason)[:200].strip()}. {remedy}.", code="unreachable"
        ) from error
    finally:
        if connection:
            connection.close()
