"""Keeps a client informed while a call runs on a thread, so that it neither gives up nor looks frozen."""

import asyncio
import itertools
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

import anyio
from mcp.server.context import ServerRequestContext

from memgraph.facades.mcp import heap
from memgraph.storage.cancellation import cancellable

T = TypeVar("T")

SECONDS_BETWEEN_REPORTS = 2.0
_WORKING = "Working"
# What the call on this thread is doing. It has one element, which the thread replaces and the event loop reads.
_activity: ContextVar[list[str]] = ContextVar("activity")


def note_progress(label: str, done: int, total: int) -> None:
    """A server's `Settings.progress`."""
    if activity := _activity.get(None):
        if activity[0] == _WORKING:
            heap.keep_little()
        activity[0] = f"{label}: {done:,} of {total:,}"


def write_queue() -> Executor:
    """Writes sent without waiting are applied in the order sent, and reads do not wait behind them."""
    return ThreadPoolExecutor(1, "memgraph-write")


async def run_reporting(context: ServerRequestContext[Any], work: Callable[[], T], queue: Executor | None) -> T:
    """Run `work` on the thread of `queue`, or else on any. The SDK sends the reports only to a client that asked."""
    activity = [_WORKING]
    _activity.set(activity)
    is_withdrawn = False

    def check() -> None:
        """A client that cancels a write takes it that nothing was stored."""
        if is_withdrawn:
            raise asyncio.CancelledError

    def run() -> T:
        with cancellable(check):
            return work()

    async def report() -> None:
        for number in itertools.count(1):
            await anyio.sleep(SECONDS_BETWEEN_REPORTS)
            # The protocol wants a number that only grows, which no step's own count is.
            await context.session.report_progress(number, message=activity[0])

    reporting = asyncio.create_task(report())
    try:
        if not queue:
            return await anyio.to_thread.run_sync(work)
        return await asyncio.get_running_loop().run_in_executor(queue, copy_context().run, run)
    finally:
        is_withdrawn = True
        reporting.cancel()
        if activity[0] != _WORKING:
            heap.release_freed_memory()
