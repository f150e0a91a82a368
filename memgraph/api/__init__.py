"""The Python API. Its public names are those of `memgraph.__all__`."""

from memgraph.api.asynchronous import AsyncMemory
from memgraph.api.memory import Memory

__all__ = ["AsyncMemory", "Memory"]
