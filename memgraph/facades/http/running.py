"""Runs an app on a host and port until it is told to stop."""

import errno
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from memgraph.errors import InvalidInput

_GRACE_SECONDS = 15  # longer than a write waits for its lock
_HEAD_BYTES = 256 * 1024  # a SPARQL query of 64 KB, percent-encoded in the address


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    listener = None
    try:
        found = socket.getaddrinfo(host.strip("[]") or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        family, kind, protocol, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        # With its protocol named, asyncio turns off Nagle's delay on each connection.
        listener = socket.socket(family, kind, protocol)
        if sys.platform != "win32":  # there it would let two servers share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(1024)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        taken = getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES)
        remedy = "Choose another with --port; 0 takes a free one" if taken else "Give --host an address of this machine"
        reason = getattr(error, "strerror", None) or error
        raise InvalidInput(f"Cannot listen on {host} port {port}: {reason}. {remedy}.", code="listen") from error
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class AppServer(uvicorn.Server):
    """`run([listener])` serves until `should_exit` is set, and first answers the requests under way."""

    def __init__(self, app: ASGIApp, ready: Callable[[], None]) -> None:
        # No access log: addresses hold queries, and a browser's first one holds its token.
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            workers=1,
            ws="none",
            timeout_keep_alive=75,  # longer than clients and proxies keep theirs, so they close first
            timeout_graceful_shutdown=_GRACE_SECONDS,
            h11_max_incomplete_event_size=_HEAD_BYTES,
        )
        super().__init__(config)
        self._ready = ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._ready()


def run_app(app: ASGIApp, host: str, port: int, ready: Callable[[str], None]) -> None:
    """Call on the main thread. `ready` gets the address. Returns after Ctrl-C or SIGTERM."""
    with listen(host, port) as listener:
        url = url_of(listener)
        server = AppServer(app, lambda: ready(url))
        # uvicorn raises the signal again once it has stopped, which would skip the caller's cleaning up.
        stops = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]
        before = {stop: signal.signal(stop, lambda *_: setattr(server, "should_exit", True)) for stop in stops}
        try:
            server.run([listener])
        finally:
            for stop, handler in before.items():
                signal.signal(stop, handler)
