"""Hands freed memory back to the system."""

import sys
from contextlib import suppress


def release_freed_memory() -> None:
    """glibc keeps what a bulk load freed, which would double a server's size for the rest of its life."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # another C library
            import ctypes

            ctypes.CDLL(None).malloc_trim(0)
