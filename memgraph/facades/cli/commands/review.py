import re
import shlex
from typing import get_args

import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.review.items import ItemKind
from memgraph.features.review.operations.reviewing import memory_review
from memgraph.storage.postgres.address import is_url

_COMMAND_AT_END = re.compile(r"`memgraph (?=[^`\n]*`$)", re.MULTILINE)


def _for_the_same_project(text: str) -> str:
    """The printed commands need this one's --store and --project. An address may hold a password."""
    given = click.get_current_context().find_root().params
    words = ["memgraph"]
    if store := given.get("store"):
        words += ["--store", "ADDRESS" if is_url(store) else store]
    if project := given.get("project"):
        words += ["--project", project]
    return _COMMAND_AT_END.sub(lambda _: f"`{shlex.join(words)} ", text)


@click.command("review")
@click.option("--kind", type=click.Choice(get_args(ItemKind)), help="Only items of this kind.")
@click.option("-n", "--limit", type=click.IntRange(1), default=50, show_default=True, help="How many items at most.")
@json_option
def command(kind: str | None, limit: int, as_json: bool) -> None:
    """List what needs attention, each with the command that settles it.

    Conflicts come first, then stale notes, likely contradictions and duplicates, and old open questions.
    """
    run_tool(memory_review.__name__, {"kind": kind, "limit": limit}, as_json=as_json, reword=_for_the_same_project)
