"""Coerces a caller's arguments that msgspec's lax conversion would refuse, where only one thing can be meant.

msgspec checks every type and bound, and reads numbers, `true` and `false` from text. It offers no hook for built-in
types, so the rest is done before it: JSON sent as text, one item for a list, a number for text, another spelling.
"""

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import date
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints, is_typeddict

from memgraph.text.tokens import fold_key
from memgraph.text.wording import clip

# Replaces a text such as `$0.id` with what it stands for.
Expand = Callable[[str], Any]

# The replaced servers name one thing in several ways, so callers mix them up.
_SYNONYMS = (
    ("node", "nodeId", "rootId", "startId", "id", "name", "title", "label"),
    ("from", "fromId", "source", "source_name"),
    ("to", "toId", "target", "target_name"),
    ("relation", "type"),
    ("why", "reason", "reasoning", "rationale"),
    ("text", "query", "q"),
    ("limit", "max_results", "top_k"),
    ("properties", "metadata"),
    ("decision", "rating"),
)
_BOOLEANS = {"yes": True, "on": True, "no": False, "off": False}


def spellings(names: Collection[str]) -> dict[str, str]:
    """The name meant by each `fold_key`. A synonym counts only if just one of the names could be meant."""
    found: dict[str, str] = {}
    for group in _SYNONYMS:
        meant = [name for name in names if name in group]
        if len(meant) == 1:
            found |= dict.fromkeys(map(fold_key, group), meant[0])
    return found | {fold_key(name): name for name in names}


def as_text(value: Any) -> Any:
    """For text that may well be JSON, which some clients parse on the way."""
    with suppress(TypeError):
        return json.dumps(value, ensure_ascii=False, indent=2) if isinstance(value, dict | list) else value
    return value


class Wanted(NamedTuple):
    """An annotation without Annotated and `| None`. `menders` are the functions that it was annotated with."""

    annotation: Any
    kind: Any
    menders: tuple[Callable[[Any], Any], ...] = ()


@cache
def wanted_by(annotation: Any) -> Wanted:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner = wanted_by(parts[0])
        return inner._replace(menders=(*filter(callable, parts[1:]), *inner.menders))
    if origin in (Union, UnionType) and len(choices := [part for part in parts if part is not type(None)]) == 1:
        return wanted_by(choices[0])
    return Wanted(annotation, origin or annotation)


def loosen(value: Any, annotation: Any, expand: Expand | None = None) -> Any:
    """Accepts JSON sent as text, one item for a list, another letter case, a number for text. Raises ValueError."""
    wanted, kind, menders = wanted_by(annotation)
    if expand and isinstance(value, str) and value[:1] == "$":
        value, expand = expand(value), None
    if value is None or kind is Any:
        return value
    is_object = kind is dict or is_typeddict(wanted)
    if isinstance(value, str) and (is_object or kind is list) and value.lstrip("\ufeff \t\r\n")[:1] in ("[", "{"):
        value = _parse(value.lstrip("\ufeff \t\r\n"))
    for mend in menders:
        value = mend(value)
    if kind is list:
        return _items(value if isinstance(value, list | tuple) else [value], get_args(wanted)[0], expand)
    if is_object and isinstance(value, str):
        if value.strip():
            fields = f" with the fields {', '.join(_fields(wanted)[0])}" if kind is not dict else ""
            raise ValueError(f"expected a JSON object{fields}, not the text {clip(value, 60)!r}")
        return {}
    if is_object and isinstance(value, Mapping):
        return value if kind is dict else _object(value, wanted, expand)
    return _scalar(value, wanted, kind)


def _parse(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError as error:
        import ast

        # Python's notation and trailing commas; a shell's quoting rules invite the first.
        with suppress(ValueError, SyntaxError, TypeError, MemoryError):
            if "\\" not in text:  # the two notations read escapes differently
                return json.loads(json.dumps(ast.literal_eval(text)))
        raise ValueError(f"the text is not valid JSON ({error})") from None


def _scalar(value: Any, wanted: Any, kind: Any) -> Any:
    if kind is str and isinstance(value, date):
        return value.isoformat()
    if kind is str and isinstance(value, int | float):
        return json.dumps(value)
    if kind is Literal:
        for choice in (choices := get_args(wanted)):
            if fold_key(str(choice)) == fold_key(str(value).removesuffix(".0")):
                return choice
        raise ValueError(f"{clip(str(value), 60)!r} is not one of {', '.join(map(str, choices))}")
    if kind in (bool, int, float) and isinstance(value, str):
        value = value.strip()
        return _BOOLEANS.get(value.lower(), value) if kind is bool else value
    return value


def _items(values: Collection[Any], annotation: Any, expand: Expand | None) -> list[Any]:
    items: list[Any] = []
    try:
        for value in values:
            items.append(loosen(value, annotation, expand))
    except ValueError as error:
        raise ValueError(f"{error} (in item {len(items)})" if len(values) > 1 else str(error)) from None
    return items


def _object(value: Mapping[Any, Any], typed_dict: type, expand: Expand | None) -> dict[str, Any]:
    fields, names = _fields(typed_dict)
    loosened: dict[str, Any] = {}
    for key, entry in value.items():
        field = key if key in fields else names.get(fold_key(str(key)))
        if not field:
            raise ValueError(f"unknown field {clip(str(key), 60)!r}; the fields are {', '.join(fields)}")
        if entry is not None:
            entry = loosen(entry, fields[field], expand)
            if loosened.setdefault(field, entry) is not entry and loosened[field] != entry:
                raise ValueError(f"{field} is given twice, with different values")
    return loosened


@cache
def _fields(typed_dict: type) -> tuple[dict[str, Any], dict[str, str]]:
    fields = get_type_hints(typed_dict)
    return fields, spellings(fields)
