"""The errors memgraph raises. Each message gives the cause and the remedy."""

from typing import Any


class MemgraphError(Exception):
    """Root of all errors. `code` is stable for programs; `details` holds the facts behind the message."""

    code = "error"

    def __init__(self, message: str, *, code: str | None = None, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.details: dict[str, Any] = details
        if code:
            self.code = code

    def __str__(self) -> str:
        return self.message


class InvalidInput(MemgraphError):
    """An argument is missing, malformed, ambiguous or over a limit."""

    code = "invalid_input"


class NotFound(MemgraphError):
    """The node, link, commit or project does not exist."""

    code = "not_found"


class Refused(MemgraphError):
    """A gate or the tool mode refused the call. Nothing was written."""

    code = "refused"


class StoreError(MemgraphError):
    """The store cannot be read or written right now."""

    code = "store"
