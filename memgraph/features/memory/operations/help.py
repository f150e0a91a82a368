"""The operations describing themselves."""

import json
from collections.abc import Iterable

from memgraph.graph.schema import Definition
from memgraph.runtime.arguments import common_parameters, json_schema
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, Operation, Parameter, all_operations, operation
from memgraph.runtime.result import Result
from memgraph.runtime.runner import allowed_operation
from memgraph.runtime.session import Session
from memgraph.text.tokens import fold_key

_VOCABULARY = {"trigger": "triggers", "relation": "relations", "edgetype": "relations", "model": "models"}


@operation(
    Kind.READ_PROJECTS,
    modes=EVERY_MODE,
    aliases={"operation": "tool", "name": "tool", "topic": "tool"},
    example={"tool": "graph_supersede"},
)
def memory_help(session: Session, *, tool: str | None = None) -> Result:
    """Any operation's parameters and an example. Without `tool`, every operation, unlisted ones included.
    Also explains triggers, relations and models.

    Args:
        tool: The operation's name; or triggers, relations or models, for what each of them means.
    """
    if tool and (table := _VOCABULARY.get(fold_key(tool).removesuffix("s"))):
        return session.read(lambda view: _define(getattr(view.schema, table).values()))
    if tool:
        found = allowed_operation(session, tool)
        lines = [found.signature, found.summary, found.details]
        lines += [f"- {name} ({type_in_words(p)}): {p.description}" for name, p in found.parameters.items()]
        lines += [
            f"Also takes: {', '.join(common)}." if (common := common_parameters(found)) else "",
            f"Example: {example_call(found)}",
        ]
        return Result(
            "\n".join(filter(None, lines)),
            name=found.name,
            parameters=list(found.parameters),
            example=dict(found.example),
        )
    allowed = [op for op in all_operations().values() if session.settings.mode in op.modes]
    lines = [
        (
            f"Mode {session.settings.mode}. Tools: "
            f"{', '.join(op.name for op in allowed if session.settings.mode in op.listed_in)}."
        )
    ]
    lines += ["More, to run as operations of graph_batch (* marks what is required):"]
    lines += [
        f"{op.name}({', '.join(p.name + '*' for p in op.parameters.values() if p.required)})"
        for op in allowed
        if session.settings.mode not in op.listed_in
    ]
    return Result(
        "\n".join([*lines, "Pass `tool` for one operation's details."]),
        operations=[op.name for op in allowed],
    )


def _define(definitions: Iterable[Definition]) -> Result:
    meanings = {definition.name: definition.description for definition in sorted(definitions, key=lambda d: d.name)}
    return Result("\n".join(f"{name}: {meaning}" for name, meaning in meanings.items()), meanings=meanings)


def type_in_words(parameter: Parameter) -> str:
    schema = json_schema(parameter.annotation)
    kind = " | ".join(map(str, schema["enum"])) if "enum" in schema else str(schema.get("type", "any"))
    if parameter.required:
        return f"{kind}, required"
    return kind if parameter.default is None else f"{kind}, default {json.dumps(parameter.default)}"


def example_call(found: Operation) -> str:
    example = found.example if found.listed_in else {"tool": found.name, "params": found.example}
    return json.dumps(example, ensure_ascii=False)
