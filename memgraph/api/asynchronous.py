"""Memory for asyncio. Each call runs in a thread."""

import os
import threading
from collections.abc import Callable, Coroutine, Mapping
from functools import wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

from memgraph.api.memory import Memory
from memgraph.api.results import Hit
from memgraph.storage.cancellation import cancellable

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """If the task is cancelled, a write that is not committed yet is withdrawn, and a query is stopped."""
    import asyncio  # slow to import

    given_up = threading.Event()

    def check() -> None:
        if given_up.is_set():
            raise asyncio.CancelledError

    try:
        with cancellable(check):
            return await asyncio.to_thread(work)
    finally:
        given_up.set()


def _awaitable(
    method: Callable[Concatenate[Memory, P], T],
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[None, None, T]]:
    @wraps(method)
    async def run(self: "AsyncMemory", /, *arguments: P.args, **keywords: P.kwargs) -> T:
        return await in_thread(lambda: method(self._memory, *arguments, **keywords))

    return run


class AsyncMemory:
    """Takes what Memory takes, and has its methods as coroutines."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        project: str | None = None,
        *,
        user: str | None = None,
        agent: str = "python",
        mode: str = "full",
        redact: bool = True,
        limits: Mapping[str, float] | None = None,
        options: Mapping[str, str] | None = None,
    ) -> None:
        self._memory = Memory(
            path, project, user=user, agent=agent, mode=mode, redact=redact, limits=limits, options=options
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    close = _awaitable(Memory.close)
    remember = _awaitable(Memory.remember)
    link = _awaitable(Memory.link)
    forget = _awaitable(Memory.forget)
    recall = _awaitable(Memory.recall)
    query = _awaitable(Memory.query)
    batch = _awaitable(Memory.batch)
    tools = _awaitable(Memory.tools)
    call = _awaitable(Memory.call)
    export_user = _awaitable(Memory.export_user)
    erase_user = _awaitable(Memory.erase_user)

    # Written out, because a type checker cannot carry **filters through _awaitable.
    async def search(self, text: str, limit: int = 5, **filters: object) -> list[Hit]:
        """Hits, best first. `filters` are memory_search's."""
        return await in_thread(lambda: self._memory.search(text, limit, **filters))
