"""Keeps a client informed while a call runs on a thread, so that it neither gives up nor looks frozen."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

import anyio
from mcp.server.context import ServerRequestContext

from memgraph.facades.mcp import heap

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


async def run_reporting(context: ServerRequestContext[Any], work: Callable[[], T], turn: anyio.Lock | None) -> T:
    """Run `work` on a thread once it has the `turn`. The SDK sends the reports only to a client that asked."""
    activity = [_WORKING]
    _activity.set(activity)

    async def report() -> None:
        for number in itertools.count(1):
            await anyio.sleep(SECONDS_BETWEEN_REPORTS)
            # The protocol wants a number that only grows, which no step's own count is.
            await context.session.report_progress(number, message=activity[0])

    reporting = asyncio.create_task(report())
    try:
        async with turn or nullcontext():
            return await anyio.to_thread.run_sync(work)
    finally:
        reporting.cancel()
        if activity[0] != _WORKING:
            heap.release_freed_memory()
