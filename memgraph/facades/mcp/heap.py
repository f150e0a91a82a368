"""Hands freed memory back to the system. glibc would keep what a rebuild freed, which can treble a server's size.

This changes the allocator of the whole process, so only a server does it, and never the library.
"""

import sys
from contextlib import suppress

_M_TRIM_THRESHOLD = -1
_KEPT_PER_THREAD = 4_000_000


def keep_little() -> None:
    """Only this setting frees the end of another thread's heap, and only as that thread frees."""
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, _KEPT_PER_THREAD)


def release_freed_memory() -> None:
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # another C library
            import ctypes

            getattr(ctypes.CDLL(None), function)(*arguments)
