"""Checks a caller's arguments, forgiving what is unambiguous, and describes them as JSON Schema."""

import json
from collections.abc import Mapping
from datetime import date
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import msgspec

from memgraph.errors import InvalidInput
from memgraph.graph.wording import clip, did_you_mean
from memgraph.limits import Limits
from memgraph.operations.registry import Operation, Parameter
from memgraph.storage.text import fold_key

_ABSURD = 1_000_000
Positive = Annotated[int, msgspec.Meta(ge=1, le=_ABSURD)]

# Every operation takes these, unless it has a parameter of the same name.
COMMON = {
    "project": Parameter("project", "project", str | None, None, "Another project, for this call only."),
    "page": Parameter("page", "page", Positive, 1, "Which page of a long reply."),
    "commit_message": Parameter("commit_message", "commit_message", str | None, None, "Why the write is made."),
    "agent_name": Parameter("agent_name", "agent_name", str | None, None, "Who writes. Default: the client's name."),
    "dry_run": Parameter("dry_run", "dry_run", bool, False, "Run the gates and report, but store nothing."),
}
_BOOLEANS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def common_parameters(operation: Operation) -> dict[str, Parameter]:
    names = ("project", "commit_message", "agent_name", "dry_run") if operation.writes else ("project", "page")
    return {name: COMMON[name] for name in names if name not in operation.parameters}


@cache
def _spellings(operation: Operation) -> dict[str, Parameter]:
    accepted = {"agent_name": COMMON["agent_name"]} | common_parameters(operation) | operation.parameters
    accepted |= {alias: accepted[name] for alias, name in operation.aliases.items()}
    return {fold_key(name): parameter for name, parameter in accepted.items()} | accepted


def bind(operation: Operation, given: Any, limits: Limits) -> tuple[dict[str, Any], dict[str, Any]]:
    """The function's keyword arguments, and the common arguments that were given."""
    given = _convert(given if given is not None else {}, dict[str, Any], "The arguments", operation)
    spellings = _spellings(operation)
    own: dict[str, Any] = {}
    common: dict[str, Any] = {}
    for name, value in given.items():
        parameter = spellings.get(name) or spellings.get(fold_key(name))
        if not parameter:
            raise InvalidInput(
                f"Unknown argument {clip(name, 80)!r}.{did_you_mean(name, operation.parameters)} Usage: "
                f"{operation.signature}.",
                code="unknown_argument",
            )
        if value is None:
            continue
        value = _convert(value, parameter.annotation, parameter.name, operation)
        if operation.name != "graph_batch" or parameter.name != "operations":  # each is checked in its turn
            _check_size(value, parameter, limits, 0)
        into = own if parameter.name in operation.parameters else common
        if into.setdefault(parameter.keyword, value) != value:
            raise InvalidInput(f"{parameter.name} is given twice, with different values. Keep one.")
    for parameter in operation.parameters.values():
        if parameter.required and parameter.keyword not in own:
            if not parameter.is_marked("gated"):
                raise InvalidInput(
                    f"{parameter.name} is missing. {parameter.description} Usage: {operation.signature}.",
                    code="missing_argument",
                )
            own[parameter.keyword] = ""
    return own, common


def _convert(value: Any, annotation: Any, name: str, operation: Operation) -> Any:
    try:
        return msgspec.convert(_loosen(value, annotation), annotation, strict=False)
    except (ValueError, RecursionError, OverflowError) as error:
        reason = (
            "it is nested too deeply" if isinstance(error, RecursionError) else clip(str(error).replace("`", ""), 300)
        )
        raise InvalidInput(
            f"{name}: {reason}. memory_help for {operation.name} has an example.", code="argument_type"
        ) from None


def _essence(annotation: Any) -> Any:
    """Without Annotated and `| None`."""
    if get_origin(annotation) is Annotated:
        return _essence(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        choices = [choice for choice in get_args(annotation) if choice is not type(None)]
        return _essence(choices[0]) if len(choices) == 1 else annotation
    return annotation


def _loosen(value: Any, annotation: Any) -> Any:
    """Undo the usual slips: JSON sent as text, one item for a list, another letter case, a number for text."""
    wanted = _essence(annotation)
    kind = get_origin(wanted) or wanted
    if value is None or kind is Any:
        return value
    if kind is str:
        return (
            value.isoformat()
            if isinstance(value, date)
            else json.dumps(value)
            if isinstance(value, int | float)
            else value
        )
    if kind is Literal:
        choices = get_args(wanted)
        for choice in choices:
            if fold_key(str(choice)) == fold_key(str(value)):
                return choice
        raise ValueError(f"{clip(str(value), 60)!r} is not one of {', '.join(map(str, choices))}")
    if kind is bool and isinstance(value, str):
        return _BOOLEANS.get(value.strip().lower(), value)
    if kind in (int, float) and isinstance(value, str):
        return value.strip()
    structured = kind in (list, dict) or is_typeddict(wanted)
    if structured and isinstance(value, str) and (kind is not list or value.lstrip()[:1] in ("[", "{")):
        try:
            value = json.loads(value.lstrip("\ufeff") or "{}", strict=False)
        except ValueError as error:
            raise ValueError(f"the text is not valid JSON ({error})") from None
    if kind is list:
        return [_loosen(item, get_args(wanted)[0]) for item in (value if isinstance(value, list | tuple) else [value])]
    if is_typeddict(wanted) and isinstance(value, Mapping):
        fields = _fields(wanted)
        if unknown := [key for key in value if fold_key(str(key)) not in fields]:
            raise ValueError(
                f"unknown field {clip(str(unknown[0]), 60)!r}; "
                f"the fields are {', '.join(name for name, _ in fields.values())}"
            )
        return {
            field: _loosen(entry, kind)
            for key, entry in value.items()
            if entry is not None
            for field, kind in [fields[fold_key(key)]]
        }
    return value


@cache
def _fields(typed_dict: type) -> dict[str, tuple[str, Any]]:
    return {fold_key(name): (name, kind) for name, kind in get_type_hints(typed_dict).items()}


def _check_size(value: Any, parameter: Parameter, limits: Limits, depth: int) -> None:
    if isinstance(value, str):
        try:
            size = len(value) if value.isascii() else len(value.encode())
        except UnicodeEncodeError:
            raise InvalidInput(
                f"{parameter.name} holds half of a UTF-16 surrogate pair. Send whole characters."
            ) from None
        if size > min(limits.max_field_bytes, limits.max_source_bytes):
            limit = "max_source_bytes" if parameter.is_marked("source") else "max_field_bytes"
            limits.check(limit, size, f"Bytes in {parameter.name}", "Split it up.")
    elif isinstance(value, dict | list | tuple):
        limits.check("max_nesting", depth + 1, f"Nesting of {parameter.name}", "Flatten it.")
        for entry in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_size(entry, parameter, limits, depth + 1)


def json_schema(annotation: Any) -> dict[str, Any]:
    """Flat and fully typed, which is what every client can read."""
    schema = msgspec.json.schema(_essence(annotation))
    definitions = schema.pop("$defs", {})

    def flatten(part: dict[str, Any]) -> dict[str, Any]:
        part = definitions[part["$ref"].rpartition("/")[2]] if "$ref" in part else part
        if choices := [choice for choice in part.get("anyOf", ()) if choice != {"type": "null"}]:
            return flatten(choices[0])
        part = {key: value for key, value in part.items() if key not in ("title", "description") and value != []}
        if part.get("maximum") == _ABSURD:  # bounds that nobody needs telling, in a list with a budget
            part = {"type": part["type"]}
        if "enum" in part:
            part["type"] = "string" if isinstance(part["enum"][0], str) else "integer"
        if "items" in part:
            part["items"] = flatten(part["items"])
        if "properties" in part:
            part["properties"] = {name: flatten(field) for name, field in part["properties"].items()}
        return part

    return flatten(schema)


def input_schema(operation: Operation) -> dict[str, Any]:
    shown = {
        name: p for name, p in common_parameters(operation).items() if name in ("project", "page", "commit_message")
    }
    properties = {name: json_schema(parameter.annotation) for name, parameter in (operation.parameters | shown).items()}
    required = [name for name, parameter in operation.parameters.items() if parameter.required]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})
