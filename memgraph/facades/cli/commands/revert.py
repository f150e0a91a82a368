import click

from memgraph.facades.shared.terminal import json_option, run_tool
from memgraph.features.memory.operations.mending import graph_revert


@click.command("revert")
@click.argument("commit")
@click.option("-m", "--message", help="Why it is undone.")
@click.option("--dry-run", is_flag=True, help="Say what would be undone, and store nothing.")
@json_option
def command(commit: str, message: str | None, dry_run: bool, as_json: bool) -> None:
    """Undo a commit with a new one."""
    run_tool(
        graph_revert.__name__,
        {"commit": commit, "commit_message": message, "dry_run": dry_run},
        as_json=as_json,
    )
