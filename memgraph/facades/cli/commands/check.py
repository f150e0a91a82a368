import sys

import click

from memgraph.facades.shared.terminal import FINDINGS, json_option, open_session, show
from memgraph.operations.upkeep.checking import check_project


@click.command("check")
@json_option
def command(as_json: bool) -> None:
    """Verify every commit file and run the gates on the whole project.

    Exits 1 for a RED finding, a merge conflict or a damaged file.
    """
    with open_session() as session:
        result = check_project(session)
        session.consulted.clear()  # the report names damaged files itself
        show(result, as_json=as_json)
    sys.exit(0 if result["ok"] else FINDINGS)
