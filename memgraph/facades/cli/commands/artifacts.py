from collections.abc import Sequence

import click

from memgraph.facades.cli.state_options import repo_option, write
from memgraph.facades.shared.environment import working_folder
from memgraph.facades.shared.terminal import Subcommands, json_option, open_session, show
from memgraph.features.state.annotations import change_artifacts, list_artifacts
from memgraph.features.state.repository import local_repository, typed_artifact_paths

allow_missing_option = click.option("--allow-missing", is_flag=True, help="Accept a path that does not exist.")


def _change(record: str, add: Sequence[str], remove: Sequence[str], allow_missing: bool, as_json: bool) -> None:
    added = typed_artifact_paths(working_folder(), add, allow_missing=allow_missing)
    removed = typed_artifact_paths(working_folder(), remove, allow_missing=True)
    write(lambda tx, session: change_artifacts(tx, record, added, removed), as_json)


@click.group("artifacts", cls=Subcommands)
def command() -> None:
    """The files that a record gives as evidence. Only their paths are stored; no file is touched."""


@command.command("ls")
@click.argument("record", required=False)
@repo_option
@json_option
def ls(record: str | None, as_json: bool) -> None:
    """List the artifacts of one record or of all, marking the missing ones."""
    with open_session() as session:
        show(session.read(lambda view: list_artifacts(view, local_repository(session), record)), as_json=as_json)


@command.command("add")
@click.argument("record")
@click.argument("paths", nargs=-1, required=True)
@allow_missing_option
@repo_option
@json_option
def add(record: str, paths: tuple[str, ...], allow_missing: bool, as_json: bool) -> None:
    """Add artifacts to a record."""
    _change(record, paths, (), allow_missing, as_json)


@command.command("rm")
@click.argument("record")
@click.argument("paths", nargs=-1, required=True)
@repo_option
@json_option
def rm(record: str, paths: tuple[str, ...], as_json: bool) -> None:
    """Take artifacts off a record."""
    _change(record, (), paths, True, as_json)


@command.command("mv")
@click.argument("record")
@click.argument("old")
@click.argument("new")
@allow_missing_option
@repo_option
@json_option
def mv(record: str, old: str, new: str, allow_missing: bool, as_json: bool) -> None:
    """Follow a file that has moved."""
    _change(record, [new], [old], allow_missing, as_json)
