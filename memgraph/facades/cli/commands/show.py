import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.memory.operations.history import graph_show_commit


@click.command("show")
@click.argument("commit", required=False)
@json_option
def command(commit: str | None, as_json: bool) -> None:
    """Show one commit as a diff; by default the newest."""
    run_tool(graph_show_commit.__name__, {"commit": commit}, as_json=as_json)
