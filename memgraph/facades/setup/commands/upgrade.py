import click

from memgraph.errors import NotFound
from memgraph.facades.setup import console
from memgraph.facades.setup.clients import LEFT_TO_THE_USER
from memgraph.features.state.adoption import WORKFLOW, workflow_differs


@click.command("upgrade")
@console.folder_argument
@console.dry_run_option
@console.force_option
def command(folder: str | None, dry_run: bool, force: bool) -> None:
    """Refresh what init wrote, after installing another version.

    Skills and instructions that you edited are named and kept. The memories are not touched.
    """
    installer = console.installer_for(folder, dry_run=dry_run, force=force)
    wired = installer.wired_clients()
    if not wired and not installer.store.is_dir():
        raise NotFound(f"memgraph is not set up in {installer.root}. Run `memgraph init` there.")
    installer.refresh()
    if installer.changes:
        installer.notes += [f"{name}: {LEFT_TO_THE_USER[name]}" for name in wired if name in LEFT_TO_THE_USER]
    if installer.store.is_dir():
        installer.mark_commits_generated()
    if workflow_differs(installer.root):
        installer.notes.append(
            f"Kept {WORKFLOW}, which differs from this version's. `memgraph adopt --workflow --force` replaces it."
        )
    console.report(
        installer, "Upgraded. Restart the client.", "Nothing else to refresh." if installer.notes else "Up to date."
    )
