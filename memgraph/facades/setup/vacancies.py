"""The files, lists and objects that were empty before init filled them. Uninstall leaves them, and removes its own."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from memgraph.facades.setup.files import Document, is_blank
from memgraph.storage import durable


class Vacancies:
    def __init__(self, user_folder: Path) -> None:
        self._path = user_folder / "setup.json"
        self._saved = "{}"
        self._notes: dict[str, Any] = {}
        with suppress(OSError, ValueError, TypeError):
            self._saved = self._path.read_text("utf-8")
            self._notes = dict(json.loads(self._saved))

    def keep_in_document(self, path: Path, document: Document, change: Callable[[Document], None]) -> None:
        before = {_key(path, keys): (keys, bool(value), isinstance(value, list)) for keys, value in _places(document)}
        change(document)
        after = {_key(path, keys): bool(value) for keys, value in _places(document)}
        for key, (keys, was_filled, is_list) in before.items():
            if after.get(key) and not was_filled:
                self._notes[key] = True
            elif key not in after and self._notes.pop(key, False):
                parent = document.setdefault(keys[0], {}) if keys[1:] else document
                parent[keys[-1]] = [] if is_list else {}

    def keep_file(self, path: Path, before: str | None, after: str | None) -> str | None:
        """The text to save, where None removes the file."""
        key = _key(path, ())
        if before is None:
            self._notes.pop(key, None)
        elif after is None:
            return blank if isinstance(blank := self._notes.pop(key, None), str) else None
        elif after != before and is_blank(before):
            self._notes[key] = before
        return after

    def save(self) -> None:
        if (text := json.dumps(self._notes)) != self._saved:
            with suppress(OSError):
                durable.write_file(self._path, text.encode(), self._path.parent)
                self._saved = text


def _key(path: Path, keys: tuple[str, ...]) -> str:
    return "#".join([str(path), *keys])


def _places(document: Mapping[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The lists and objects of the two levels that init writes to, outer ones first."""
    for key, value in document.items():
        if isinstance(value, Mapping | list):
            yield (*above, key), value
            if isinstance(value, Mapping) and not above:
                yield from _places(value, (key,))
