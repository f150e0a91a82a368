from typing import Any

import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.remembering.kinds import FORMS
from memgraph.features.remembering.operations.remember import memory_remember
from memgraph.runtime.scopes import SCOPE_NAMES


@click.command("remember")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--kind", metavar="KIND", help=f"One of {', '.join(FORMS)}. Default: fact.")
@click.option("--why", help="The reason. A decision needs one.")
@click.option(
    "--file", "files", multiple=True, metavar="PATH[#SYMBOL]", help="What it is about; repeat it for several."
)
@click.option("--replaces", metavar="NODE", help="The note that this corrects, answers or finishes.")
@click.option(
    "--scope",
    type=click.Choice(SCOPE_NAMES, case_sensitive=False),
    help="team is committed, local is yours in this repository, personal is yours everywhere.",
)
@click.option("--title", help="Default: made from the text.")
@json_option
def command(words: tuple[str, ...], files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Keep a sentence or two for later sessions.

    It goes to the team's memory where there is one, but a preference is yours alone.

    \b
      memgraph remember "MAX_BATCH is 40; the gateway drops more" --kind gotcha --file src/jobs.py
      memgraph remember "Jobs are polled" --kind decision --why "The proxy cuts long requests"
      memgraph remember "MAX_BATCH is 100 with the new gateway" --replaces 9887c558
    """
    given = {name: value for name, value in options.items() if value}
    run_tool(memory_remember.__name__, {"text": " ".join(words), "files": list(files), **given}, as_json=as_json)
