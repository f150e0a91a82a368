"""Checks a caller's arguments, forgiving what is unambiguous, and describes them as JSON Schema."""

from functools import cache
from typing import Annotated, Any

import msgspec

from memgraph.errors import InvalidInput
from memgraph.limits import Limits
from memgraph.runtime.coercion import Expand, as_text, loosen, spellings, wanted_by
from memgraph.runtime.registry import Kind, Operation, Parameter
from memgraph.text.tokens import fold_key
from memgraph.text.wording import clip, did_you_mean, first_few

_ABSURD = 1_000_000
Positive = Annotated[int, msgspec.Meta(ge=1, le=_ABSURD)]
TextOrJson = Annotated[str, as_text]

# Every operation takes these, unless it has a parameter of the same name.
COMMON = {
    "project": Parameter("project", "project", str | None, None, "Another project, for this call only."),
    "page": Parameter("page", "page", Positive, 1, "Which page of a long reply."),
    "commit_message": Parameter("commit_message", "commit_message", str | None, None, "Why the write is made."),
    "agent_name": Parameter("agent_name", "agent_name", str | None, None, "Who writes. Default: the client's name."),
    "dry_run": Parameter("dry_run", "dry_run", bool, False, "Run the gates and report, but store nothing."),
}
# Every write that stages a node takes this too. It stays out of tool lists, where it would be paid for many times.
_FILES = Parameter("files", "files", list[str] | None, None, "Files, folders, globs or PATH#SYMBOL to anchor it to.")


def common_parameters(operation: Operation) -> dict[str, Parameter]:
    names = ("project", "commit_message", "agent_name", "dry_run") if operation.writes else ("project", "page")
    return {name: COMMON[name] for name in names if name not in operation.parameters}


@cache
def _spellings(operation: Operation) -> dict[str, Parameter]:
    accepted = {"agent_name": COMMON["agent_name"]} | common_parameters(operation) | operation.parameters
    if operation.kind is Kind.BATCH:  # a batch of reads has pages like any read
        accepted["page"] = COMMON["page"]
    if operation.kind in (Kind.WRITE, Kind.PREPARED_WRITE):
        accepted.setdefault("file", accepted.setdefault(_FILES.name, _FILES))
    loose = {key: accepted[name] for key, name in spellings(accepted).items()}
    accepted |= {alias: accepted[name] for alias, name in operation.aliases.items()}
    return loose | {fold_key(name): parameter for name, parameter in accepted.items()} | accepted


def bind(
    operation: Operation, given: Any, limits: Limits, expand: Expand | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The function's keyword arguments, and the common arguments that were given."""
    if not (isinstance(given, dict) and all(isinstance(name, str) for name in given)):
        given = _convert(given if given is not None else {}, dict[str, Any], "The arguments", operation)
    accepted = _spellings(operation)
    own: dict[str, Any] = {}
    common: dict[str, Any] = {}
    spelt: dict[str, str] = {}
    for name, value in given.items():
        if not (parameter := accepted.get(name) or accepted.get(fold_key(name))):
            raise _unknown(operation, [name for name in given if fold_key(name) not in accepted])
        if value is None or (value == "" and _blank_means_absent(parameter)):
            continue
        value = _convert(value, parameter.annotation, parameter.name, operation, expand)
        if operation.kind is not Kind.BATCH or parameter.name != "operations":  # each is checked in its turn
            _check_size(value, parameter, limits, 0)
        into = own if parameter.name in operation.parameters or parameter is _FILES else common
        if (earlier := spelt.setdefault(parameter.name, name)) != name and into[parameter.keyword] != value:
            declared = {*map(fold_key, (parameter.name, *operation.aliases))}
            if strangers := [spelling for spelling in (earlier, name) if fold_key(spelling) not in declared]:
                raise _unknown(operation, strangers)  # no synonym after all, but something else
            raise InvalidInput(
                f"{parameter.name} is given twice, as {clip(earlier, 40)} and as {clip(name, 40)}, with different "
                f"values. Usage: {operation.signature}."
            )
        into[parameter.keyword] = value
    absent = [p for p in operation.parameters.values() if p.required and p.keyword not in own]
    if missing := [parameter for parameter in absent if not parameter.is_marked("gated")]:
        said = " ".join(f"{parameter.name} is missing. {parameter.description}" for parameter in missing)
        raise InvalidInput(f"{said} Usage: {operation.signature}.", code="missing_argument")
    return own | {parameter.keyword: "" for parameter in absent}, common


def _blank_means_absent(parameter: Parameter) -> bool:
    """Forms and some clients send "" for every optional argument that was left out."""
    return not parameter.required and wanted_by(parameter.annotation).kind is not str


def _unknown(operation: Operation, names: list[str]) -> InvalidInput:
    bag = next((name for name in ("properties", "metadata") if name in operation.parameters), None)
    advice = did_you_mean(names[0], operation.parameters) or (f" Fields of your own go in {bag}." if bag else "")
    return InvalidInput(
        f"Unknown argument {first_few([repr(clip(name, 80)) for name in names], 6)}.{advice} "
        f"Usage: {operation.signature}.",
        code="unknown_argument",
    )


def _convert(value: Any, annotation: Any, name: str, operation: Operation, expand: Expand | None = None) -> Any:
    if annotation is str and type(value) is str and not (expand and value.startswith("$")):
        return value
    try:
        return msgspec.convert(loosen(value, annotation, expand), annotation, strict=False)
    except (ValueError, RecursionError, OverflowError) as error:
        reason = (
            "it is nested too deeply" if isinstance(error, RecursionError) else clip(str(error).replace("`", ""), 300)
        )
        raise InvalidInput(
            f"{name}: {reason}. memory_help for {operation.name} has an example.", code="argument_type"
        ) from None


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
    elif isinstance(value, int) and value.bit_length() > 10_000:  # Python refuses to print such a number
        raise InvalidInput(f"{parameter.name} holds a number of over 3,000 digits. Send it as text.")
    elif isinstance(value, dict | list | tuple):
        limits.check("max_nesting", depth + 1, f"Nesting of {parameter.name}", "Flatten it.")
        for entry in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_size(entry, parameter, limits, depth + 1)


def json_schema(annotation: Any) -> dict[str, Any]:
    """Flat and fully typed, which is what every client can read."""
    schema = msgspec.json.schema(wanted_by(annotation).annotation)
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
