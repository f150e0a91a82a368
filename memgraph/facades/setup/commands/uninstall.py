import click

from memgraph.facades.setup import console
from memgraph.facades.shared.terminal import settings_for_command


@click.command("uninstall")
@console.folder_argument
@click.option("--client", "clients", type=console.client_choice, multiple=True, help="Only this client.")
@console.dry_run_option
@console.force_option
def command(folder: str | None, clients: tuple[str, ...], dry_run: bool, force: bool) -> None:
    """Remove what init added to the clients' files. The memories stay.

    Skills and instructions that you edited are named and kept.
    """
    installer = console.installer_for(folder, dry_run=dry_run, force=force)
    installer.disconnect(clients, settings_for_command())
    kept = f" The memories stay in {installer.store}." if installer.store.is_dir() else ""
    console.report(installer, f"Uninstalled.{kept}", f"Nothing to remove.{kept}")
