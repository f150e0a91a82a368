import sys

import click

from memgraph.facades.cli.advice import with_commands
from memgraph.facades.shared.terminal import FINDINGS, json_option, run_tool
from memgraph.features.anchors.operations.anchoring import memory_stale


@click.command("stale")
@json_option
def command(as_json: bool) -> None:
    """List the notes whose code has changed or gone.

    Exits 1 if there are any.
    """
    result = run_tool(memory_stale.__name__, {}, as_json=as_json, reword=lambda reply: with_commands(reply, "stale"))
    sys.exit(FINDINGS if result["stale"] else 0)
