import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.review.operations.reviewing import memory_keep


@click.command("keep")
@click.argument("node")
@click.option("--over", metavar="NODE", help="The node that is wrong. It is superseded.")
@click.option("--beside", metavar="NODE", help="A node that is right too.")
@click.option("--why", help="How you know.")
@json_option
def command(node: str, over: str | None, beside: str | None, why: str | None, as_json: bool) -> None:
    """Say which of two nodes is right, or that both are.

    With NODE alone, an old question stays open and leaves the review list for 90 days.
    """
    run_tool(memory_keep.__name__, {"node": node, "over": over, "beside": beside, "why": why}, as_json=as_json)
