"""Writes a changed TOML document so that whatever did not change keeps its spelling, layout and comments."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit

Tables = dict[tuple[str, str], Any]


def rewritten(text: str, document: Mapping[str, Any]) -> str | None:
    """None if no edit gives that document. tomlkit moves comments and dotted keys about, so each edit is checked."""
    before, after = _subtables(tomllib.loads(text)), _subtables(document)
    is_amended = any(before[name] != after[name] for name in before.keys() & after.keys())
    edits = [_replace_subtables(text, before, after), _edit_in_place(text, document)]
    for edited in reversed(edits) if is_amended else edits:
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(edited) == document:
                return edited
    return None


def _subtables(document: Mapping[str, Any]) -> Tables:
    tables = {key: table for key, table in document.items() if isinstance(table, dict)}
    return {(key, name): value for key, table in tables.items() for name, value in table.items()}


def _replace_subtables(text: str, before: Tables, after: Tables) -> str:
    """A new subtable is appended after one line end. An old one is removed together with that line end."""
    for (key, name), table in before.items():
        if after.get((key, name)) != table:
            header = rf"\[{re.escape(key)}\.{re.escape(name)}[.\]].*\n?"
            body = r"(?:(?:[ \t]*(?:#.*)?\n)*[ \t]*[^\s#\[].*\n?)*"  # comments after its last key are not its own
            text = re.sub(rf"(?:\A|\n){header}{body}(?:\n*{header}{body})*", "", text)
    for (key, name), table in after.items():
        if before.get((key, name)) != table:
            text += ("\n" if text else "") + tomlkit.dumps({key: {name: table}})
    return text


def _edit_in_place(text: str, document: Mapping[str, Any]) -> str:
    def update(table: Any, wanted: Mapping[str, Any]) -> None:
        for key in [key for key in table if key not in wanted]:
            del table[key]
        for key, value in wanted.items():
            if isinstance(value, dict) and isinstance(table.get(key), Mapping):
                update(table[key], value)
            elif key not in table or table[key] != value:
                table[key] = value

    parsed = tomlkit.parse(text)
    with suppress(ValueError):
        update(parsed, document)
    return tomlkit.dumps(parsed)
