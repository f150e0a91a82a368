import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.operations.tools.orient import state_orient


def _as_commands(text: str) -> str:
    opening, gap, rest = text.partition("\n")
    return opening.replace("state_pending", "`memgraph hwm`").replace("state_why", "`memgraph why`") + gap + rest


@click.command("orient")
@click.option("--budget", type=int, default=1500, show_default=True, help="The most tokens to print.")
@click.option("--view", default="state", help="A named view instead of the state graph.")
@json_option
def command(budget: int, view: str, as_json: bool) -> None:
    """Show what is broken, open or working, what already failed, decisions and open questions."""
    run_tool(state_orient.__name__, {"budget": budget, "view": view}, as_json=as_json, reword=_as_commands)
