"""The tools that a mode lists to a model, whether over MCP or through the library."""

from typing import Any, NamedTuple

from memgraph.runtime.arguments import input_schema
from memgraph.runtime.modes import AGENT, AGENT_TOOLS
from memgraph.runtime.registry import Kind, Operation, all_operations

_BATCH_FOR_AGENTS = (
    "Run any other operations as one commit: links, reasoning, work records, history. The operation memory_help "
    'lists them, and with params {"tool": NAME} explains one. "$0.id" is the node that operation 0 made.'
)


class Listed(NamedTuple):
    operation: Operation
    description: str
    schema: dict[str, Any]


def listing(mode: str, *, one_project: bool = False) -> list[Listed]:
    """With `one_project`, no tool offers to choose another."""
    tools = [_listed(operation, mode) for operation in all_operations().values() if mode in operation.listed_in]
    if not one_project:
        return tools
    for tool in tools:
        tool.schema["properties"].pop("project", None)
        tool.schema["properties"].pop("projects", None)
    return [tool for tool in tools if set(tool.schema.get("required", ())) <= tool.schema["properties"].keys()]


def _listed(operation: Operation, mode: str) -> Listed:
    description, schema = operation.summary, input_schema(operation)
    if mode == AGENT:
        schema["properties"] = {name: schema["properties"][name] for name in AGENT_TOOLS[operation.name]}
        if operation.kind is Kind.BATCH:
            description = _BATCH_FOR_AGENTS
    return Listed(operation, description, schema)
