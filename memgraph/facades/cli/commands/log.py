import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.memory.operations.history import graph_history


@click.command("log")
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True, help="How many commits at most.")
@click.option("--agent", help="Only this agent's commits.")
@click.option("--node", help="Only commits that touched this node or its links.")
@click.option("--since", metavar="DATE|COMMIT|REF", help="Only later commits, or those that a git revision lacks.")
@json_option
def command(limit: int, agent: str | None, node: str | None, since: str | None, as_json: bool) -> None:
    """List commits, newest first."""
    run_tool(
        graph_history.__name__,
        {"limit": limit, "agent": agent, "node": node, "since": since},
        as_json=as_json,
    )
