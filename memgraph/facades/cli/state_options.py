"""What the commands for records and views share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memgraph.errors import InvalidInput, MemgraphError, NotFound
from memgraph.facades.shared.environment import as_path
from memgraph.facades.shared.terminal import open_session, read_text, run_tool, show
from memgraph.features.state.operations.records import HOW_TO_JUDGE, HOW_TO_SETTLE, NO_VERSION
from memgraph.runtime import writing
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.text.wording import clip

if TYPE_CHECKING:
    from memgraph.graph.transaction import Transaction

# Whole phrases, so that a record which merely names a tool is shown as it was written.
_AS_COMMANDS = {
    HOW_TO_JUDGE: (
        "For each, run one of\n"
        "  memgraph reconcile CLAIM [--text TEXT] [--status STATUS] --prov IMPACT\n"
        "  memgraph reconcile --dismiss IMPACT REASON\n"
        "with --expect "
    ),
    NO_VERSION: "--expect is missing. Give the version that `memgraph hwm` shows.",
    " pending until state_reconcile.": " pending until `memgraph reconcile`.",
    "\nstate_reconcile folds these by itself:": "\n`memgraph reconcile` folds these by itself:",
    HOW_TO_SETTLE: "Read each with `memgraph why`, then run\n  memgraph reconcile CLAIM --status STATUS --expect ",
    " more: state_pending)": " more: `memgraph hwm`)",
    "Reread state_pending, then": "Reread `memgraph hwm`, then",
    ". See state_pending.": ". See `memgraph hwm`.",
    "; state_why lists that.": "; `memgraph why` lists that.",
    "Give either `impacts` or `none`.": "Give either --impact 'CLAIM -- what changes' or --none REASON.",
    "give `impacts` or `none` instead.": "give --impact or --none instead.",
    "Give `cites` in its state_reconcile update:": "Give --prov:",
    "then update it in state_reconcile with `cites`.": "then update it with --prov.",
}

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
    if path != "-" and " " in path and not os.path.exists(as_path(path)):
        raise InvalidInput(f"There is no file {clip(path, 60)!r}. Give a file's path, or - and pipe the text in.")
    return read_text(path if path == "-" else f"@{path}").replace("\r\n", "\n").replace("\r", "\n").strip()


def _as_commands(text: str) -> str:
    for phrase, command in _AS_COMMANDS.items():
        text = text.replace(phrase, command)
    return text


def run_state_tool(name: str, arguments: dict[str, Any], *, as_json: bool, writes: bool = True) -> None:
    try:
        run_tool(name, arguments, as_json=as_json, reword=_as_commands)
    except MemgraphError as error:
        error.message = _as_commands(error.message)
        if writes and isinstance(error, NotFound):  # a refused write, which exits 2
            raise InvalidInput(error.message) from error
        raise


def write(work: Callable[["Transaction", Session], Result], as_json: bool) -> None:
    with open_session() as session:
        show(writing.write(session, lambda tx: work(tx, session)), as_json=as_json)
