import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.anchors.operations.anchoring import memory_confirm


@click.command("confirm")
@click.argument("words", nargs=-1, required=True, metavar="NODE")
@json_option
def command(words: tuple[str, ...], as_json: bool) -> None:
    """Say that a stale note still holds for the code as it is now.

    NODE is a name, an alias or an id.
    """
    run_tool(memory_confirm.__name__, {"node": " ".join(words)}, as_json=as_json)
