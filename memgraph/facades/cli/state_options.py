"""What the commands for records and views share."""

from collections.abc import Callable
from pathlib import Path

import click

from memgraph.facades.shared.terminal import open_session, read_text, show
from memgraph.graph.transaction import Transaction
from memgraph.operations.result import Result
from memgraph.operations.session import Session

view_option = click.option("--view", default="state", help="A named view instead of the state graph.")


def _enter(context: click.Context, parameter: click.Parameter, folder: Path | None) -> None:
    if folder:
        from contextlib import chdir

        context.with_resource(chdir(folder))


repo_option = click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=_enter,
    expose_value=False,
    help="Run as if started in this folder.",
)


def file_text(path: str | None) -> str | None:
    """The text of a file, or of standard input for -, with plain line ends."""
    if path is None:
        return None
    return read_text(path if path == "-" else f"@{path}").replace("\r\n", "\n").replace("\r", "\n").strip()


def write(work: Callable[[Transaction, Session], Result], as_json: bool) -> None:
    with open_session() as session:
        show(session.write(lambda tx: work(tx, session)), as_json=as_json)
