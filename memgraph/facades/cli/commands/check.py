import sys

import click

from memgraph.facades.cli.state_options import repo_option
from memgraph.facades.shared.terminal import FINDINGS, json_option, open_session, show
from memgraph.features.maintenance.checking import check_project


@click.command("check")
@click.option("--since", metavar="REF", help="Also fail if files changed since this git revision without a record.")
@repo_option
@json_option
def command(since: str | None, as_json: bool) -> None:
    """Verify every commit file and run the gates and the state invariants on the whole project.

    Exits 1 for a RED finding, a merge conflict or a damaged file.
    """
    with open_session() as session:
        result = check_project(session, since)
        session.consulted.clear()  # the report names damaged files itself
        show(result, as_json=as_json)
    sys.exit(0 if result["ok"] else FINDINGS)
