"""Memory for AI agents: facts and their reasons, kept as an RDF graph."""

from typing import TYPE_CHECKING

from memgraph.errors import InvalidInput, MemgraphError, NotFound, Refused, StoreError

if TYPE_CHECKING:
    from memgraph.api import AsyncMemory, Memory
    from memgraph.api.results import Batch, Forgotten, Hit, Linked, Recalled, Remembered, Row, Tool

__all__ = [
    "AsyncMemory",
    "Batch",
    "Forgotten",
    "Hit",
    "InvalidInput",
    "Linked",
    "MemgraphError",
    "Memory",
    "NotFound",
    "Recalled",
    "Refused",
    "Remembered",
    "Row",
    "StoreError",
    "Tool",
]
__version__ = "0.2.0"

# Hidden from type checkers, to whom it would make every misspelt name valid.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Commands and hooks import this package too, and must not pay for what they do not use.
        if name not in __all__:
            raise AttributeError(f"module 'memgraph' has no attribute {name!r}")
        from memgraph import api
        from memgraph.api import results

        return getattr(api if name in api.__all__ else results, name)
