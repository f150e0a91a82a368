import click

from memgraph.facades.hooks import reports
from memgraph.facades.shared.environment import user_folder
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.facades.shared.terminal import json_option, show


@click.command("pulse")
@click.option("--days", type=click.IntRange(1, 36_500), default=7, show_default=True, help="How far back to look.")
@json_option
def command(days: int, as_json: bool) -> None:
    """What the hooks did lately: priming, injections, reminders and failures."""
    show(reports.pulse(HookFiles(user_folder()).records(days), days), as_json=as_json)
