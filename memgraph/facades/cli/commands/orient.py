import re

import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.briefing.operations.orient import state_orient

_COMMANDS = {
    "state_pending": "hwm",
    "state_why": "why",
    "state_record": "record",
    "memory_search": "search",
    "graph_find_by_trigger": "call graph_find_by_trigger",
}


def _as_commands(text: str) -> str:
    """A line that starts with a dash holds stored text, which stays as it was written."""
    tool = re.compile("|".join(_COMMANDS))
    return "\n".join(
        line if line.startswith("- ") else tool.sub(lambda name: f"`memgraph {_COMMANDS[name[0]]}`", line)
        for line in text.split("\n")
    )


@click.command("orient")
@click.option("--budget", type=int, default=1500, show_default=True, help="The most tokens to print.")
@click.option("--view", default="state", help="A named view instead of the state graph.")
@json_option
def command(budget: int, view: str, as_json: bool) -> None:
    """Show what is broken, open or working, what already failed, decisions and open questions."""
    run_tool(state_orient.__name__, {"budget": budget, "view": view}, as_json=as_json, reword=_as_commands)
