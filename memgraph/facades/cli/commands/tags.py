from typing import Any

import click

from memgraph.facades.cli.state_options import write
from memgraph.facades.shared.terminal import Subcommands, json_option, open_session, show
from memgraph.features.state.annotations import RECORD_GRAPH, add_tag, list_tags, remove_tag

graph_option = click.option("--graph", default=RECORD_GRAPH, show_default=True, help="record, or the name of a view.")


@click.group("tags", cls=Subcommands)
def command() -> None:
    """The vocabulary of tags. It is optional, and no rule reads it."""


@command.command("list")
@graph_option
@json_option
def list_(graph: str, as_json: bool) -> None:
    """List the tags that are defined or used."""
    with open_session() as session:
        show(session.read(lambda view: list_tags(view, graph)), as_json=as_json)


@command.command("add")
@click.argument("name")
@click.option("--bg-color", help="For viewers.")
@click.option("--text-color", help="For viewers.")
@click.option("--one-only", is_flag=True, help="For viewers: meant for one node at a time.")
@click.option("--track-history", is_flag=True, help="For viewers: its moves are of interest.")
@graph_option
@json_option
def add(name: str, graph: str, as_json: bool, **options: Any) -> None:
    """Define a tag, or change its options."""
    write(lambda tx, session: add_tag(tx, name, graph, options), as_json)


@command.command("rm")
@click.argument("name")
@click.option("--force", is_flag=True, help="Even if it is in use.")
@graph_option
@json_option
def rm(name: str, force: bool, graph: str, as_json: bool) -> None:
    """Take a tag out of the vocabulary."""
    write(lambda tx, session: remove_tag(tx, name, graph, force), as_json)
