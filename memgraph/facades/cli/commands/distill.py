from pathlib import Path

import click

from memgraph.errors import InvalidInput
from memgraph.facades.shared.environment import as_path
from memgraph.facades.shared.terminal import json_option, open_session, show, warn


@click.command("distill")
@click.option("--context-dir", type=click.Path(), metavar="DIR", help="Read every context file of this folder.")
@click.option("--project", "owner", metavar="NAME", help="Only the files named NAME__*.md.")
@click.option("--dry-run", is_flag=True, help="Report, but change nothing.")
@click.option("--keep", is_flag=True, help="Archive no file.")
@json_option
def command(context_dir: str | Path | None, owner: str | None, dry_run: bool, keep: bool, as_json: bool) -> None:
    """Promote the entries of context files into the graph.

    Doubtful lines are listed as residue, and files without any move to archive/. The files are in
    CLAUDE_CONTEXT_DIR, else in the project's context folder in the store.
    """
    from memgraph.features.distill.folder import ContextFolder, context_folder
    from memgraph.features.distill.run import distill

    with open_session() as session:
        folder = ContextFolder(as_path(context_dir)) if context_dir else context_folder(session.settings)
        if context_dir and not folder.path.is_dir():
            raise InvalidInput(f"{folder.path} is not a folder. Name the folder that holds the context files.")
        scope = session.for_call(dry_run=dry_run)
        result = distill(scope, folder._replace(only=frozenset([owner.casefold()])) if owner else folder, keep=keep)
        show(result, as_json=as_json)
        warn(scope.notices())
