import click

from memgraph.facades.hooks import reports
from memgraph.facades.shared.environment import user_folder
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.facades.shared.terminal import json_option, show


@click.command("misses")
@click.option("--days", type=click.IntRange(1, 36_500), default=7, show_default=True, help="How far back to look.")
@json_option
def command(days: int, as_json: bool) -> None:
    """Prompts that got no injection, after which the agent looked something up and found it."""
    show(reports.misses(HookFiles(user_folder()).records(days)), as_json=as_json)
