"""Locks held by the operating system, so that a crash releases them."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from memgraph.errors import StoreError
from memgraph.limits import Limits
from memgraph.storage.cancellation import stop_if_cancelled
from memgraph.storage.durable import refuse_links

if TYPE_CHECKING:
    from filelock import BaseFileLock

_QUEUE_PATIENCE_SECONDS = 3.0
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def acquire(path: Path, seconds: float = 0, poll_seconds: float = 0.002) -> "BaseFileLock | None":
    """The held lock, or None if it stayed taken for that long."""
    from filelock import FileLock, Timeout  # slow to import, and readers take no lock

    refuse_links(path)
    # A soft lock is a marker file, which a crash leaves behind and other programs do not respect.
    lock = FileLock(path, thread_local=False, fallback_to_soft=False)
    deadline = time.monotonic() + seconds
    while True:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if time.monotonic() >= deadline:
                return None
            stop_if_cancelled()
            time.sleep(poll_seconds * (0.5 + os.urandom(1)[0] / 256))
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            raise StoreError(
                f"The file system of {path.parent} has no file locks ({error.strerror}), so writing there is not "
                "safe. Move the store to a local disk, or share it with `memgraph serve`.",
                code="no_locks",
            ) from error
        else:
            return lock


@contextmanager
def write_lock(cache: Path, limits: Limits) -> Iterator[None]:
    """The project's one write lock.

    The next writer in line holds a second lock while it waits. Without that turnstile a busy
    process retakes the lock at once and starves the rest. A stuck turnstile is walked around.
    """
    deadline = time.monotonic() + limits.max_lock_seconds
    turnstile = acquire(cache / "queue.lock", min(_QUEUE_PATIENCE_SECONDS, limits.max_lock_seconds), 0.01)
    try:
        lock = acquire(cache / "write.lock", deadline - time.monotonic())
    finally:
        if turnstile:
            turnstile.release()
    holder = cache / "write.pid"
    refuse_links(holder)
    if not lock:
        process = _read_holder(holder)
        raise StoreError(
            f"Process {process} has held the write lock of {cache.parent} past {limits.describe('max_lock_seconds')} "
            "seconds. Nothing was stored. Try again; if that process is stopped or stuck, resume or end it.",
            code="locked",
        )
    try:
        if _read_holder(holder) != str(os.getpid()):
            holder.write_text(str(os.getpid()))
        yield
    finally:
        lock.release()


def _read_holder(path: Path) -> str:
    try:
        text = path.read_text(encoding="ascii")
    except (OSError, ValueError):
        text = ""
    return text if text.isdigit() else "unknown"
