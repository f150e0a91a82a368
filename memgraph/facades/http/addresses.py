"""Which Host and Origin headers a server answers to."""

import ipaddress
import re
import socket
from collections.abc import Iterable

from memgraph.errors import InvalidInput

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::[0-9]{1,5})?")


def _as_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = _as_address(name.strip("[]"))
    return address.is_loopback if address else name.lower() == "localhost"


def _name_in(authority: str) -> str | None:
    match = _AUTHORITY.fullmatch(authority.lower())
    return (match[1] or match[2]).rstrip(".") if match else None


class Addresses:
    """A page that rebinds its own DNS name to this server still sends that name, and so is refused."""

    def __init__(self, host: str, allowed: Iterable[str] = ()) -> None:
        authorities = dict(map(_allowed_authority, allowed))
        self._public = set(authorities.values())
        self._public_origins = self._public | authorities.keys()
        self._on_network = not is_loopback(host)
        machine = socket.gethostname().lower()
        self._own = {host.lower(), machine, f"{machine}.local"} if self._on_network else set()

    @property
    def exposed(self) -> bool:
        """Whether another machine may reach the server, directly or through a proxy."""
        return self._on_network or bool(self._public)

    def accepts_host(self, header: str) -> bool:
        if not (name := _name_in(header)):
            return False
        numeric = self._on_network and _as_address(name) is not None  # a number cannot be rebound
        return numeric or is_loopback(name) or name in self._own or name in self._public

    def accepts_origin(self, origin: str, host_header: str) -> bool:
        """Only the server's own pages: another port of this machine is another program."""
        scheme, _, authority = origin.lower().partition("://")
        # A proxy may have replaced the Host header with its upstream's address, or dropped its port.
        return scheme in ("http", "https") and (authority == host_header.lower() or authority in self._public_origins)


def _allowed_authority(text: str) -> tuple[str, str]:
    """With its port, and without."""
    authority = re.sub(r"^https?://|/.*", "", text.strip().lower())
    if not (name := _name_in(authority)):
        raise InvalidInput(f"--allow-host {text!r} is not a host name. Give one such as memory.example.org.")
    return authority, name
