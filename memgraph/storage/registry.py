"""The stores that a user has registered, so that a lookup across projects finds them.

Each store has a small file of its own, so processes that register at once need no lock.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from memgraph.storage import durable

_FOLDER = "registered"


def register_store(user_folder: Path, store: Path) -> bool:
    """False if it was registered already."""
    entry, content = _entry(user_folder, store), os.fsencode(store.resolve()) + b"\n"
    with suppress(OSError):
        if entry.read_bytes() == content:
            return False
    try:
        durable.write_file(entry, content, entry.parent)
    except OSError as error:
        raise durable.cannot_write(entry.parent, error) from error
    return True


def unregister_store(user_folder: Path, store: Path) -> bool:
    """False if it was not registered. The store itself is left alone."""
    entry = _entry(user_folder, store)
    try:
        entry.unlink()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise durable.cannot_write(entry.parent, error) from error
    return True


def registered_stores(user_folder: Path) -> list[Path]:
    """Those that exist now. One on an unplugged disk stays registered, and comes back with the disk."""
    stores = set()
    for entry in (user_folder / _FOLDER).glob("*.store"):
        with suppress(OSError, ValueError):
            store = Path(os.fsdecode(entry.read_bytes().rstrip(b"\r\n")))
            if store.is_absolute() and store.is_dir():
                stores.add(store)
    return sorted(stores)


def _entry(user_folder: Path, store: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(os.path.normcase(store.resolve()))).hexdigest()
    return user_folder / _FOLDER / f"{digest[:20]}.store"
