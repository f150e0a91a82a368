from typing import get_args

import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.review.items import ItemKind
from memgraph.features.review.operations.reviewing import memory_review


@click.command("review")
@click.option("--kind", type=click.Choice(get_args(ItemKind)), help="Only items of this kind.")
@click.option("-n", "--limit", type=click.IntRange(1), default=50, show_default=True, help="How many items at most.")
@json_option
def command(kind: str | None, limit: int, as_json: bool) -> None:
    """List what needs attention, each with the command that settles it.

    Conflicts come first, then stale notes, likely contradictions and duplicates, and old open questions.
    """
    run_tool(memory_review.__name__, {"kind": kind, "limit": limit}, as_json=as_json)
