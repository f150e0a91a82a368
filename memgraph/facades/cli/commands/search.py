import sys

import click

from memgraph.facades.shared.terminal import FINDINGS, json_option, run_tool
from memgraph.operations.tools.search import memory_search


@click.command("search")
@click.argument("text", nargs=-1, required=True)
@click.option("--model", help="Only nodes of this model or trigger.")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="How many hits at most.")
@json_option
def command(text: tuple[str, ...], model: str | None, limit: int, as_json: bool) -> None:
    """Find nodes by their words.

    Exits 1 if nothing matches.
    """
    if not run_tool(memory_search.__name__, {"text": " ".join(text), "model": model, "limit": limit}, as_json=as_json)[
        "hits"
    ]:
        sys.exit(FINDINGS)
