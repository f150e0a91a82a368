import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.memory.operations.mending import memory_settle_conflict


@click.command("settle")
@click.argument("node")
@click.option(
    "--keep",
    type=click.Choice(["current", "other"]),
    required=True,
    help="What recall shows now, or the other branch's value.",
)
@click.option("--property", "name", help="Which conflict, if there are several.")
@json_option
def command(node: str, keep: str, name: str | None, as_json: bool) -> None:
    """Settle a merge conflict that recall or check shows."""
    run_tool(memory_settle_conflict.__name__, {"node": node, "keep": keep, "property": name}, as_json=as_json)
