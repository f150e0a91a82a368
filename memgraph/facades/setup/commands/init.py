import click

from memgraph.facades.setup import console
from memgraph.facades.setup.clients import CLAUDE_CODE, LEFT_TO_THE_USER, clients_in_use
from memgraph.facades.setup.model import fetch_model
from memgraph.facades.setup.skills import EVERY_SKILL, SKILL_PREFIX, skill_copies
from memgraph.facades.shared.environment import as_path, named_database, variable
from memgraph.facades.shared.learning import begin_learning
from memgraph.facades.shared.terminal import settings_for_command


@click.command("init")
@console.folder_argument
@click.option(
    "--client",
    "clients",
    type=console.client_choice,
    multiple=True,
    help=f"The client to connect; repeat it for several. Default: {CLAUDE_CODE}.",
)
@click.option(
    "--skill",
    "skills",
    type=click.Choice([EVERY_SKILL, *(name.removeprefix(SKILL_PREFIX) for name in skill_copies())]),
    metavar="NAME",
    multiple=True,
    help=f"A further skill for Claude Code, or {EVERY_SKILL}; repeat it for several.",
)
@console.dry_run_option
@console.force_option
def command(folder: str | None, clients: tuple[str, ...], skills: tuple[str, ...], dry_run: bool, force: bool) -> None:
    """Give this project a store, and connect a client to it.

    FOLDER defaults to the top of this git repository, else the working folder. What is there is merged
    with, and a file that cannot be parsed is left alone (exit 1). It is safe to run again.
    """
    installer = console.installer_for(folder, dry_run=dry_run, force=force)
    installer.requested_skills = skills
    installer.make_store(settings_for_command(), click.get_current_context().find_root().params.get("project"))
    names = list(dict.fromkeys(clients or [CLAUDE_CODE]))
    installer.connect(names)
    installer.notes += [f"{name}: {LEFT_TO_THE_USER[name]}" for name in names if name in LEFT_TO_THE_USER]
    others = [name for name in clients_in_use(installer.root) if name not in installer.wired_clients()]
    if others and not clients:
        options = " ".join(f"--client {name}" for name in others)
        installer.notes.append(f"Other clients are in use here. To connect them too, run: memgraph init {options}")
    if database := named_database():
        installer.notes.append(f"MEMGRAPH_STORE names {database}, which outranks this store while it is set.")
    elif (elsewhere := variable("MEMGRAPH_STORE")) and as_path(elsewhere) != installer.store:
        installer.notes.append(f"MEMGRAPH_STORE is set to {elsewhere}, which outranks this store. Unset it.")
    if not dry_run:
        installer.notes += fetch_model(settings_for_command())
        installer.notes += begin_learning(installer.root)
    console.report(
        installer,
        f"Set up {installer.root}. Restart the client. To share the memory, commit {installer.shown(installer.store)} "
        "and the other files that `git status` lists. `memgraph doctor` checks the setup.",
        f"{installer.root} is set up already.",
    )
