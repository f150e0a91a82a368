"""The Anthropic SDK's memory tool, with its files kept in memgraph. It needs the extra `anthropic`.

Models know the replies of the SDK's own file-system tool, so these are worded the same.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Self, TypeVar

try:
    from anthropic.lib.tools import BetaAbstractMemoryTool, ToolError
    from anthropic.types.beta import (
        BetaCacheControlEphemeralParam,
        BetaMemoryTool20250818CreateCommand,
        BetaMemoryTool20250818DeleteCommand,
        BetaMemoryTool20250818InsertCommand,
        BetaMemoryTool20250818RenameCommand,
        BetaMemoryTool20250818StrReplaceCommand,
        BetaMemoryTool20250818ViewCommand,
    )
except ImportError as error:
    raise ImportError(f"memgraph.anthropic needs the extra memgraph-memory[anthropic]: {error}.") from error

from memgraph.api.access import open_access
from memgraph.errors import MemgraphError
from memgraph.features.adapters import files, verbatim
from memgraph.features.adapters.files import ROOT
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.session import Session

__all__ = ["MemgraphMemoryTool"]

T = TypeVar("T")
_FOLDER_SIZE = "4K"
_LEVELS_LISTED, _CONTEXT_LINES = 2, 2
_LONGEST_NAME, _LONGEST_PATH = 255, 4_096
_UNACCEPTABLE = "not a path this module accepts"
# In a listing, such a name could pass for other lines.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class MemgraphMemoryTool(BetaAbstractMemoryTool):
    """Each change is a commit. `path`, `project` and `user` are those of Memory."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        project: str | None = None,
        *,
        user: str | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._access = open_access(path, project, user=user, agent="anthropic")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release files. Every write is on disk long before this."""
        self._access.close()

    def view(self, command: BetaMemoryTool20250818ViewCommand) -> str:
        path = _parse(command.path)

        def look(view: View) -> str:
            entry = files.find(view, path)
            if entry and not files.is_file(entry):
                heading = f"Here're the files and directories up to 2 levels deep in {command.path}"
                lines = [f"{heading}, excluding hidden items:", f"{_FOLDER_SIZE}\t{command.path}"]
                return "\n".join([*lines, *_listing(view, path, _LEVELS_LISTED)])
            lines = _read(view, command.path).split("\n")
            wanted = [_given(line, int, "view_range") for line in command.view_range or ()]
            first, last = wanted if len(wanted) == 2 else (1, -1)
            shown = _numbered(lines, max(first, 1), len(lines) if last == -1 else last)
            return f"Here's the content of {command.path} with line numbers:\n{shown}"

        with self._session() as session:
            return session.read(look)

    def create(self, command: BetaMemoryTool20250818CreateCommand) -> str:
        path, text = _parse(command.path), _given(command.file_text, str, "file_text")

        def stage(tx: Transaction) -> str:
            _require_free(tx, command.path)
            files.write(tx, path, text)
            return f"File created successfully at: {command.path}"

        return self._write(f"Create {path}", stage)

    def str_replace(self, command: BetaMemoryTool20250818StrReplaceCommand) -> str:
        path = _parse(command.path)
        old, new = _given(command.old_str, str, "old_str"), _given(command.new_str, str, "new_str")

        def stage(tx: Transaction) -> str:
            text = _read(tx, command.path)
            if old not in text:
                raise ToolError(
                    f"No replacement was performed, old_str `{old}` did not appear verbatim in {command.path}."
                )
            places = list(_lines_with(text, old))
            if text.count(old) > 1:
                raise ToolError(
                    f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
                    f"{', '.join(map(str, places))}. Please ensure it is unique"
                )
            changed = text.replace(old, new)
            files.write(tx, path, changed)
            shown = _numbered(changed.split("\n"), max(places[0] - _CONTEXT_LINES, 1), places[0] + _CONTEXT_LINES)
            heading = "The memory file has been edited. Here is the snippet showing the change (with line numbers):"
            return f"{heading}\n{shown}"

        return self._write(f"Edit {path}", stage)

    def insert(self, command: BetaMemoryTool20250818InsertCommand) -> str:
        path = _parse(command.path)
        place, new = _given(command.insert_line, int, "insert_line"), _given(command.insert_text, str, "insert_text")

        def stage(tx: Transaction) -> str:
            text = _read(tx, command.path)
            lines = text.removesuffix("\n").split("\n") if text else []
            if not 0 <= place <= len(lines):
                raise ToolError(
                    f"Invalid `insert_line` parameter: {place}. It should be within the range [0, {len(lines)}]."
                )
            changed = "\n".join([*lines[:place], new.rstrip("\n"), *lines[place:]])
            files.write(tx, path, changed.removesuffix("\n") + "\n")
            return f"The file {command.path} has been edited."

        return self._write(f"Edit {path}", stage)

    def delete(self, command: BetaMemoryTool20250818DeleteCommand) -> str:
        path = _parse(command.path)

        def stage(tx: Transaction) -> str:
            _require_movable(tx, command.path)
            if not files.find(tx, path):
                raise ToolError(f"The path {command.path} does not exist")
            files.remove(tx, path)
            return f"Successfully deleted {command.path}"

        return self._write(f"Delete {path}", stage)

    def rename(self, command: BetaMemoryTool20250818RenameCommand) -> str:
        _require_prefix(command.old_path)
        _require_prefix(command.new_path)
        old = _parse(command.old_path)

        def stage(tx: Transaction) -> str:
            _require_movable(tx, command.old_path)
            if not files.find(tx, old):
                raise _refusal("no such file or directory", command.old_path)
            _require_free(tx, command.new_path)
            new = _parse(command.new_path)
            if old in new.parents:
                raise _refusal("a directory cannot be moved into itself", command.new_path)
            files.move(tx, old, new)
            tx.message += f" to {new}"
            return f"Successfully renamed {command.old_path} to {command.new_path}"

        return self._write(f"Rename {old}", stage)

    def clear_all_memory(self) -> str:
        """The history keeps the files."""
        self._write("Delete all memory files", lambda tx: files.remove(tx, ROOT))
        return "All memory cleared"

    def _write(self, message: str, stage: Callable[[Transaction], T]) -> T:
        def described(tx: Transaction) -> T:
            tx.message = message
            return stage(tx)

        with self._session() as session:
            return verbatim.write(session, described)

    @contextmanager
    def _session(self) -> Iterator[Session]:
        try:
            with self._access.use() as session:
                yield session.for_call()
        except MemgraphError as error:
            raise ToolError(str(error)) from error


def _given(value: T | None, kind: type[T], name: str) -> T:
    """The SDK does not check what the model sent."""
    if not isinstance(value, kind):
        raise ToolError(f"`{name}` is missing, or is not {'text' if kind is str else 'a whole number'}.")
    return value


def _require_prefix(given: str) -> None:
    if not _given(given, str, "path").startswith(str(ROOT)):
        raise ToolError(f"Path must start with /memories, got: {given}")


def _parse(given: str) -> PurePosixPath:
    _require_prefix(given)
    if _UNPRINTABLE.search(given):
        refusal = _refusal(_UNACCEPTABLE, _UNPRINTABLE.sub("\ufffd", given))
        raise ToolError(f"{refusal}. the name has a character that cannot be shown")
    path = ROOT
    for name in given.removeprefix(str(ROOT)).split("/"):
        if len(name.encode()) > _LONGEST_NAME or len(given) > _LONGEST_PATH:
            raise _refusal(_UNACCEPTABLE, given)
        if name == ".." and path == ROOT:
            raise _refusal("path leads outside the root", given)
        path = path.parent if name == ".." else path / name
    return path


def _refusal(reason: str, given: str) -> ToolError:
    return ToolError(f"memory: {reason}: {json.dumps(given.removeprefix(str(ROOT)).lstrip('/'), ensure_ascii=False)}")


def _require_free(view: View, given: str) -> None:
    path = _parse(given)
    if files.is_below_a_file(view, path):
        raise _refusal("not a directory", given)
    if files.find(view, path):
        raise _refusal("already exists", given)


def _require_movable(view: View, given: str) -> None:
    path = _parse(given)
    if path == ROOT:
        raise _refusal(_UNACCEPTABLE, given)
    if files.is_below_a_file(view, path):
        raise _refusal("not a directory", given)


def _read(view: View, given: str) -> str:
    entry = files.find(view, _parse(given))
    if not entry:
        raise ToolError(f"The path {given} does not exist. Please provide a valid path.")
    if not files.is_file(entry):
        raise _refusal("not a regular file", given)
    return files.text_of(entry)


def _listing(view: View, folder: PurePosixPath, levels: int) -> Iterator[str]:
    for entry in files.children(view, folder):
        path = files.path_of(entry)
        if path.name.startswith("."):
            continue
        if files.is_file(entry):
            yield f"{_size(len(files.text_of(entry).encode()))}\t{path}"
        else:
            yield f"{_FOLDER_SIZE}\t{path}/"
            if levels > 1:
                yield from _listing(view, path, levels - 1)


def _size(amount: float) -> str:
    unit = "B"
    for larger in "KMG":
        if amount >= 1024:
            amount /= 1024
            unit = larger
    return f"{amount:.0f}{unit}" if amount == int(amount) else f"{amount:.1f}{unit}"


def _numbered(lines: list[str], first: int, last: int) -> str:
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines[first - 1 : last], first))


def _lines_with(text: str, wanted: str) -> Iterator[int]:
    """The line on which each occurrence begins."""
    line = 1
    for place in range(len(text) + 1):
        if text.startswith(wanted, place):
            yield line
        if text.startswith("\n", place):
            line += 1
