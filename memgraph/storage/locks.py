"""Locks held by the operating system, so that a crash releases them."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memgraph.errors import StoreError
from memgraph.limits import Limits
from memgraph.storage.cancellation import stop_if_cancelled
from memgraph.storage.durable import refuse_links

_QUEUE_PATIENCE_SECONDS = 3.0
# The lock stands idle until the next in line looks again, so that one looks often.
_QUEUE_POLL_SECONDS, _NEXT_IN_LINE_POLL_SECONDS = 0.005, 0.0003
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


class Lock:
    """On an open file. filelock's FileLock takes the same lock, at ten times the cost."""

    def __init__(self, path: Path) -> None:
        if not os.path.isdir(os.path.dirname(path)):
            path.parent.mkdir(parents=True, exist_ok=True)
        self._file = open(path, "ab", buffering=0)  # noqa: SIM115

    def take(self) -> bool:
        """Without waiting. Unless it is taken, the file is closed."""
        from filelock import lock_descriptor  # slow to import, and readers take no lock

        is_taken = False
        try:
            is_taken = lock_descriptor(self._file.fileno(), blocking=False)
        finally:
            if not is_taken:
                self._file.close()
        return is_taken

    def release(self) -> None:
        from filelock import unlock_descriptor

        if not self._file.closed:
            with self._file:
                unlock_descriptor(self._file.fileno())


def acquire(path: Path, seconds: float = 0, poll_seconds: float = 0.002) -> Lock | None:
    """The held lock, or None if it stayed taken for that long."""
    refuse_links(path)
    deadline = time.monotonic() + seconds
    while not (lock := _try_lock(path)):
        if time.monotonic() >= deadline:
            return None
        stop_if_cancelled()
        time.sleep(poll_seconds * (0.5 + os.urandom(1)[0] / 256))
    return lock


def _try_lock(path: Path) -> Lock | None:
    """The file is opened anew each time, since .cache/ may be deleted meanwhile."""
    lock = Lock(path)
    try:
        return lock if lock.take() else None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        raise StoreError(
            f"The file system of {path.parent} has no file locks ({error.strerror}), so writing there is not "
            "safe. Move the store to a local disk, or share it with `memgraph serve`.",
            code="no_locks",
        ) from error


@contextmanager
def write_lock(cache: Path, limits: Limits) -> Iterator[None]:
    """The project's one write lock.

    The next writer in line holds a second lock while it waits. Without that turnstile a busy
    process retakes the lock at once and starves the rest. A stuck turnstile is walked around.
    """
    deadline = time.monotonic() + limits.max_lock_seconds
    turnstile = acquire(
        cache / "queue.lock", min(_QUEUE_PATIENCE_SECONDS, limits.max_lock_seconds), _QUEUE_POLL_SECONDS
    )
    try:
        lock = acquire(cache / "write.lock", deadline - time.monotonic(), _NEXT_IN_LINE_POLL_SECONDS)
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
