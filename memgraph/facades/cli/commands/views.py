import click

from memgraph.facades.cli.state_options import file_text, write
from memgraph.facades.shared.terminal import Subcommands, json_option, open_session, show
from memgraph.features.state.views import add_view, list_views


@click.group("views", cls=Subcommands)
def command() -> None:
    """List or add named views: further trees of claims over the same records."""


@command.command("ls")
@json_option
def ls(as_json: bool) -> None:
    """List the views."""
    with open_session() as session:
        show(session.read(list_views), as_json=as_json)


@command.command("add")
@click.argument("name")
@click.option("--body", metavar="FILE", help="What the view is for; - for standard input.")
@click.option("--reconcile", is_flag=True, expose_value=False, help="Accepted for Hypergraph's sake; it is implied.")
@json_option
def add(name: str, body: str | None, as_json: bool) -> None:
    """Add a view. Its high-water mark starts at the present records."""
    text = file_text(body) or ""
    write(lambda tx, session: add_view(tx, name, session.without_secrets(text)), as_json)
