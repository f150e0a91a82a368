"""Memory for AI agents: facts and their reasons, kept as an RDF graph."""

from typing import TYPE_CHECKING, Any

from memgraph.errors import InvalidInput, MemgraphError, NotFound, Refused, StoreError

if TYPE_CHECKING:
    from memgraph.api import Memory

__all__ = ["InvalidInput", "MemgraphError", "Memory", "NotFound", "Refused", "StoreError"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Commands and hooks import this package too, and must not pay for what they do not use.
    if name == "Memory":
        from memgraph.api import Memory

        return Memory
    raise AttributeError(f"module 'memgraph' has no attribute {name!r}")
