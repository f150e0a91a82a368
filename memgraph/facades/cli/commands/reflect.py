import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.memory.operations.schema import memory_reflect


@click.command("reflect")
@click.argument("model", required=False)
@json_option
def command(model: str | None, as_json: bool) -> None:
    """Summarise the project, or list the nodes of one MODEL."""
    run_tool(memory_reflect.__name__, {"model": model}, as_json=as_json)
