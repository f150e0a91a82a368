"""Tokens, and the rights that each one grants."""

import hashlib
import logging
import re
from pathlib import Path
from typing import Any, NamedTuple

from memgraph.errors import InvalidInput
from memgraph.storage.files import read_toml
from memgraph.storage.stores import project_folder

_KINDS = {"token": str, "sha256": str, "read_only": bool, "project": str}
_SHAPE = (
    'Give each holder a table, such as [ci], with token = "..." and optionally read_only = true and project = "..."'
)
_log = logging.getLogger("memgraph")


class Grant(NamedTuple):
    holder: str = "owner"
    read_only: bool = False
    project: str | None = None


def digest(token: str) -> str:
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()


def require_sendable(token: str, what: str) -> str:
    if not re.fullmatch(r"[!-~]+", token):
        raise InvalidInput(
            f"{what} is empty, or holds a space or a character that HTTP cannot carry. Make one with: "
            'python -c "import secrets; print(secrets.token_urlsafe())"',
            code="token",
        )
    return token


class Tokens:
    """`token` has every right. The file is read again whenever it changes, so revoking needs no restart."""

    def __init__(self, token: str | None = None, file: Path | None = None) -> None:
        self.required = token is not None or file is not None
        self._given = {} if token is None else {digest(require_sendable(token, "The token")): Grant()}
        self._file, self._seen = file, _contents(file) if file else b""
        self._grants = self._given | (read_grants(file) if file else {})
        if self.required and not self._grants:
            raise InvalidInput(f"{file} holds no token. {_SHAPE}.", code="token")

    @property
    def grants(self) -> dict[str, Grant]:
        """By digest, so the time that a lookup takes says nothing about a token."""
        if self._file and (contents := _contents(self._file)) != self._seen:
            self._seen, self._grants = contents, self._given
            try:
                self._grants = self._given | read_grants(self._file)
            except InvalidInput as error:
                _log.error("%s Its tokens are refused until then.", error)
        return self._grants


def _contents(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None


def read_grants(file: Path) -> dict[str, Grant]:
    try:
        tables = read_toml(file)
    except OSError as error:
        raise InvalidInput(f"Cannot read {file}: {error.strerror}. Check the path.", code="token") from error
    except ValueError as error:
        raise InvalidInput(f"{file} is not valid TOML: {error}. {_SHAPE}.", code="token") from error
    grants: dict[str, Grant] = {}
    for holder, table in tables.items():
        key, grant = _read_entry(file, holder, table)
        if key in grants:
            raise InvalidInput(
                f"{file}: [{holder}] and [{grants[key].holder}] have the same token. Give each its own.", code="token"
            )
        grants[key] = grant
    return grants


def _read_entry(file: Path, holder: str, table: Any) -> tuple[str, Grant]:
    """Strict, because a misspelt restriction would grant more than was meant."""
    if not isinstance(table, dict):
        raise InvalidInput(f"{file} has a value outside any table. {_SHAPE}.", code="token")
    where = f"{file}: [{holder}]"
    for key, value in table.items():
        if key not in _KINDS:
            raise InvalidInput(f"{where} has the unknown key {key!r}. Use: {', '.join(_KINDS)}.", code="token")
        if not isinstance(value, _KINDS[key]):
            wanted = "true or false" if key == "read_only" else "text in quotes"
            raise InvalidInput(f"{where} {key} must be {wanted}.", code="token")
    if ("token" in table) == ("sha256" in table):
        raise InvalidInput(f"{where} needs either token or sha256.", code="token")
    if "project" in table:
        try:
            project_folder(file.parent, table["project"])
        except InvalidInput as error:
            raise InvalidInput(f"{where} {error}", code="token") from error
    key = digest(require_sendable(table["token"], f"{where} token")) if "token" in table else table["sha256"].lower()
    if not re.fullmatch(r"[0-9a-f]{64}", key) or key == digest(""):
        raise InvalidInput(f"{where} sha256 must be the 64 hexadecimal digits of a token's SHA-256.", code="token")
    return key, Grant(holder, table.get("read_only", False), table.get("project"))
