import sys

import click

from memgraph.facades.shared.terminal import REFUSED, json_option, open_session, say, show
from memgraph.features.maintenance.erasing import GIT_IS_YOURS, erase


@click.command("erase")
@click.argument("node")
@click.option("-y", "--yes", is_flag=True, help="Erase without asking.")
@click.option("--dry-run", is_flag=True, help="Only preview.")
@json_option
def command(node: str, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Remove a node, a link or a commit's message from every commit file and index, for a leaked secret.

    NODE may be in any scope, or be the id of a link or a commit. It previews first, cannot be undone, and ends by
    naming each place where the text remains. Git history is yours to clean. To merely hide a node, use
    `memgraph forget`. Exits 2 if it is not confirmed.
    """
    with open_session() as session:
        if dry_run or not yes:
            preview = erase(session, node, confirmed=False)
            show(preview, as_json=as_json)
            if dry_run or not sys.stdin.isatty() or not click.confirm("Erase for good?", err=True):
                say(f"Nothing was erased. Add --yes to erase. {GIT_IS_YOURS}", error=as_json)
                # A script that forgot --yes must not take the secret for gone.
                click.get_current_context().exit(0 if dry_run else REFUSED)
            node = preview["id"]
        show(erase(session, node, confirmed=True), as_json=as_json)
