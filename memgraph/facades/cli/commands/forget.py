import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.memory.operations.nodes import graph_archive


@click.command("forget")
@click.argument("words", nargs=-1, required=True, metavar="NODE")
@click.option("--why", "--reason", "reason", help="Why it no longer matters.")
@json_option
def command(words: tuple[str, ...], reason: str | None, as_json: bool) -> None:
    """Hide a note from recall, search and briefs.

    NODE is a name, an alias or an id, in any scope. Its history stays: `memgraph revert` brings it back, and
    `memgraph erase` removes its text for good.
    """
    run_tool(graph_archive.__name__, {"node": " ".join(words), "reason": reason}, as_json=as_json)
