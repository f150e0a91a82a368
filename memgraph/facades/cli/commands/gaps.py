import click

from memgraph.facades.shared.terminal import json_option, run_tool


@click.command("gaps")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="How many of each kind at most.")
@json_option
def command(limit: int, as_json: bool) -> None:
    """Show where links are missing.

    Lists unlinked nodes, decisions and patterns with no concept, and pairs that are alike but not linked.
    """
    from memgraph.features.analysis.operations.similar import memory_gaps

    run_tool(memory_gaps.__name__, {"limit": limit}, as_json=as_json)
