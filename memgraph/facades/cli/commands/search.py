import sys

import click

from memgraph.facades.cli.advice import with_commands
from memgraph.facades.shared.terminal import FINDINGS, json_option, run_tool
from memgraph.features.memory.operations.search import memory_search


def _reworded(reply: str) -> str:
    """A list of hits ends in stored text, and has no advice."""
    return with_commands(reply, "search") if reply.startswith("Nothing matches ") else reply


@click.command("search")
@click.argument("text", nargs=-1, required=True)
@click.option("--model", help="Only nodes of this model or trigger.")
@click.option("--trigger", help="Only nodes with this trigger.")
@click.option("--agent", help="Only nodes that this agent created.")
@click.option("--since", metavar="DATE", help="Only nodes created at or after this date.")
@click.option("--until", metavar="DATE", help="Only nodes created at or before this date.")
@click.option("--projects", metavar="NAME", multiple=True, help="Search these projects together; '*' is all.")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="How many hits at most.")
@json_option
def command(text: tuple[str, ...], projects: tuple[str, ...], as_json: bool, **options: str | int | None) -> None:
    """Find nodes by their words, meaning and links.

    Meaning counts once the project has vectors, which a server makes, as does
    `memgraph call graph_backfill_embeddings`. Exits 1 if nothing matches.
    """
    params = {"text": " ".join(text), "projects": list(projects) or None, **options}
    found = run_tool(memory_search.__name__, params, as_json=as_json, reword=_reworded)
    if not found["hits"]:
        sys.exit(FINDINGS)
