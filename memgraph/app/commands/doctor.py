import sys

import click

from memgraph.facades.shared.terminal import FINDINGS, json_option, open_session, show
from memgraph.operations.upkeep.doctor import diagnose


@click.command("doctor")
@click.option(
    "--repair", is_flag=True, help="Adopt hand edits, and restore or salvage damaged files. Originals are kept."
)
@json_option
def command(repair: bool, as_json: bool) -> None:
    """Say which store is in use and why, and verify its files and index.

    Exits 1 while there is a problem.
    """
    with open_session() as session:
        result = diagnose(session, repair=repair)
        session.consulted.clear()  # the report names damaged files itself
        show(result, as_json=as_json)
    sys.exit(0 if result["ok"] else FINDINGS)
