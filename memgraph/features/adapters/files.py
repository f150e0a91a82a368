"""A tree of text files below /memories. Each file is a node named by its path, and keeps its id through a rename."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from memgraph.features.adapters import verbatim
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

ROOT = PurePosixPath("/memories")


def find(view: View, path: PurePosixPath) -> Resource | None:
    """The file or folder. The root is always there."""
    if path == ROOT:
        return Resource("", Sys.MEMORY_FOLDER_CLASS)
    file = verbatim.find(view, Sys.MEMORY_FILE_CLASS, str(path))
    return file or verbatim.find(view, Sys.MEMORY_FOLDER_CLASS, str(path))


def is_file(entry: Resource | None) -> bool:
    return entry is not None and entry.type == Sys.MEMORY_FILE_CLASS


def is_below_a_file(view: View, path: PurePosixPath) -> bool:
    return any(is_file(find(view, folder)) for folder in _folders_above(path))


def text_of(file: Resource) -> str:
    return file.text("description")


def path_of(entry: Resource) -> PurePosixPath:
    return PurePosixPath(entry.text(Sys.MEMORY_PATH))


def children(view: View, folder: PurePosixPath) -> list[Resource]:
    return sorted(verbatim.having(view, Sys.IN_FOLDER, str(folder)), key=lambda entry: path_of(entry).name)


def write(tx: Transaction, path: PurePosixPath, text: str) -> None:
    file = find(tx, path) or verbatim.begin(tx, Sys.MEMORY_FILE_CLASS, str(path))
    verbatim.set_text(tx, file, "description", text)
    _make_folders_above(tx, path)
    _place(tx, file, path)


def remove(tx: Transaction, path: PurePosixPath) -> None:
    for entry in list(_tree(tx, path)):
        tx.remove(entry.id)


def move(tx: Transaction, old: PurePosixPath, new: PurePosixPath) -> None:
    _make_folders_above(tx, new)
    for entry in list(_tree(tx, old)):
        _place(tx, entry, new / path_of(entry).relative_to(old))


def _tree(view: View, path: PurePosixPath) -> Iterator[Resource]:
    top = find(view, path)
    pending = children(view, ROOT) if path == ROOT else [top] if top else []
    while pending:
        entry = pending.pop()
        yield entry
        pending += children(view, path_of(entry))


def _folders_above(path: PurePosixPath) -> list[PurePosixPath]:
    return [folder for folder in path.parents if ROOT in folder.parents]


def _make_folders_above(tx: Transaction, path: PurePosixPath) -> None:
    for folder in _folders_above(path):
        if not find(tx, folder):
            _place(tx, verbatim.begin(tx, Sys.MEMORY_FOLDER_CLASS, str(folder)), folder)


def _place(tx: Transaction, entry: Resource, path: PurePosixPath) -> None:
    entry.set(Sys.ADDRESS, verbatim.address(entry.type, str(path)))
    entry.set(Sys.MEMORY_PATH, str(path))
    entry.set(Sys.IN_FOLDER, str(path.parent))
    if is_file(entry):
        entry.set("name", str(path))
    tx.put(entry)
