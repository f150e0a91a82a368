"""The one place that makes writes durable."""

import errno
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from memgraph.errors import StoreError
from memgraph.storage.ids import random_id


def write_file(target: Path, data: bytes, scratch: Path) -> None:
    """After this returns, `target` survives a power cut. Before, it is absent or as it was."""
    make_folder(target.parent)
    temporary = scratch / f"{random_id()}.tmp"
    try:
        with open(temporary, "xb") as file:
            file.write(data)
            file.flush()
            _sync(file.fileno())
        replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    sync_folder(target.parent)


def replace(source: Path, target: Path) -> None:
    # On Windows a reader or a virus scanner can hold either file for a moment.
    for _ in range(20 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.05)
    return os.replace(source, target)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        if folder.parent != folder:  # a Windows drive that is not there is its own parent
            make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return  # a folder cannot be opened there; NTFS journals the rename
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems
            raise
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # plain fsync stops at the drive's cache on macOS
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def remove_folder(folder: Path) -> None:
    """As far as possible: what is left is swept later."""
    import shutil  # slow to import, and reads rarely delete

    shutil.rmtree(folder, ignore_errors=True)


def refuse_links(*paths: Path) -> None:
    """A store may come from someone else's repository, and must not lead outside itself."""
    for path in paths:
        if os.path.islink(path):
            raise StoreError(
                f"{path} is a symbolic link, and memgraph follows no link inside a store. "
                "Replace it with a real folder, or name the real location with --store.",
                code="symlink",
            )


def cannot_write(folder: Path, cause: Exception) -> StoreError:
    reason = cause.strerror if isinstance(cause, OSError) and cause.strerror else str(cause)
    remedy = "Check that the disk has free space and that the folder is writable"
    if sys.platform == "win32" and isinstance(cause, FileNotFoundError):
        remedy = "Check that the drive is there and, for paths over 260 characters, that Windows has long paths enabled"
    return StoreError(
        f"Cannot write to {folder}: {reason}. Nothing was stored. {remedy}, then try again.", code="unwritable"
    )
