import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.review.operations.reviewing import memory_merge


@click.command("merge")
@click.argument("node")
@click.option("--into", required=True, metavar="NODE", help="The node to keep.")
@click.option("--why", help="Why they are one.")
@json_option
def command(node: str, into: str, why: str | None, as_json: bool) -> None:
    """Merge a duplicate into another node, keeping both histories.

    Its links, aliases and anchors carry over, and its name leads to the node that is kept.
    """
    run_tool(memory_merge.__name__, {"node": node, "into": into, "why": why}, as_json=as_json)
