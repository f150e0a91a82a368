"""Lets a caller withdraw a write that is not committed yet. Each thread or task has its own check."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None] | None] = ContextVar("cancellation", default=None)


@contextmanager
def cancellable(check: Callable[[], None]) -> Iterator[None]:
    """`check` raises once the caller has given up."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def stop_if_cancelled() -> None:
    """Call only where stopping leaves nothing half done."""
    if check := _check.get():
        check()
