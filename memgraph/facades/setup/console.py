"""What the three set-up commands share."""

import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from memgraph.errors import InvalidInput
from memgraph.facades.setup.clients import CLIENTS
from memgraph.facades.setup.installer import Installer, project_root
from memgraph.facades.shared.environment import as_path, working_folder
from memgraph.facades.shared.terminal import FINDINGS, say, warn
from memgraph.storage.postgres.address import is_url

folder_argument = click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False))
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, but change nothing.")
force_option = click.option("--force", is_flag=True, help="Also where memgraph's own text has been edited.")
client_choice = click.Choice(CLIENTS, case_sensitive=False)


def installer_for(folder: str | None, *, dry_run: bool, force: bool = False) -> Installer:
    root = as_path(folder) if folder else project_root(working_folder())
    if root == Path(root.anchor):
        raise InvalidInput(f"{root} is no project's folder. Go to the project, or name its folder.")
    store = click.get_current_context().find_root().params.get("store")
    if store and is_url(store):
        raise InvalidInput(
            "This command sets up a store in a folder, and writes no database's address to a file. Run it without "
            "--store, and start the client with MEMGRAPH_STORE set to the address."
        )
    return Installer(root, as_path(store) if store else None, dry_run=dry_run, force=force)


def _with_skills_counted(changes: list[str]) -> Iterator[str]:
    for (verb, in_skills), lines in groupby(changes, lambda line: line.partition(" .claude/skills/")[:2]):
        alike = list(lines)
        yield from [f"{verb} {len(alike)} skills in .claude/skills/"] if in_skills and len(alike) > 3 else alike


def report(installer: Installer, closing: str, unchanged: str) -> None:
    """Exits 1 if a file could not be used."""
    for line in (*_with_skills_counted(installer.changes), *installer.notes):
        say(line)
    if installer.problems:
        warn(installer.problems)
        sys.exit(FINDINGS)
    say(unchanged if not installer.changes else "Dry run: nothing was changed." if installer.dry_run else closing)
