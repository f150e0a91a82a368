"""Where an export goes. A failed export leaves the earlier one whole, and no file of the user's is replaced."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from memgraph.errors import InvalidInput, StoreError
from memgraph.storage import durable
from memgraph.storage.ids import random_id

# Lists the pages of the last export, so that the next can replace exactly those.
MANIFEST = ".memgraph-export.json"


def _cannot_write(path: Path, error: OSError) -> StoreError:
    return StoreError(f"Cannot write {path}: {error.strerror}. Check the path and the free space.", code="unwritable")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    if path.is_dir():
        raise InvalidInput(f"{path} is a folder, and this format is one file. Give --output a file name.")
    # A device or a pipe is written in place, as renaming would replace it.
    temporary = path if path.exists() and not path.is_file() else path.resolve().with_name(f".{random_id()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(temporary, "wb") as file:
            yield file
        if temporary != path:
            durable.replace(temporary, path.resolve())
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        if temporary != path:
            with suppress(OSError):
                temporary.unlink()


def write_files(folder: Path, files: Iterable[tuple[str, str]]) -> list[str]:
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file, and this format is a folder of files. Give --output a folder.")
    names = []
    for name, text in files:
        durable.refuse_links(folder / name)
        with whole_file(folder / name) as file:
            file.write(text.encode())
        names.append(name)
    return names


def replace_pages(folder: Path, files: Iterable[tuple[str, str]]) -> list[str]:
    """Pages of nodes that have since been forgotten or erased go too."""
    pages, earlier = dict(files), set()
    with suppress(OSError, ValueError, TypeError):
        earlier = {name for name in json.loads((folder / MANIFEST).read_bytes()) if Path(name).name == name}
    if taken := sorted(name for name in pages.keys() - earlier if (folder / name).exists()):
        raise InvalidInput(f"{folder / taken[0]} was not written by memgraph export. Give --output a new folder.")
    write_files(folder, [(MANIFEST, json.dumps(sorted(earlier | pages.keys()), indent=0))])
    write_files(folder, pages.items())
    for name in earlier - pages.keys():
        if name.endswith(".md"):
            with suppress(OSError):
                (folder / name).unlink()
    write_files(folder, [(MANIFEST, json.dumps(sorted(pages), indent=0))])
    return list(pages)
