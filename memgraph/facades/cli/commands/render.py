import click

from memgraph.errors import InvalidInput
from memgraph.facades.cli.state_options import view_option
from memgraph.facades.shared.environment import as_path
from memgraph.facades.shared.terminal import json_option, open_session, say, show
from memgraph.features.state.queries import require_view
from memgraph.features.state.rendering import render
from memgraph.runtime.result import Result
from memgraph.storage.stores import refuse_committed_link


@click.command("render")
@click.option("-o", "--output", metavar="FILE", help="Write it here, usually STATE.md. Default: standard output.")
@view_option
@json_option
def command(output: str | None, view: str, as_json: bool) -> None:
    """Render a view as Markdown: the frontier, the dead ends, then the tree of claims."""
    with open_session() as session:
        text = session.read(lambda graph: render(graph, require_view(graph, view)))
    if not output or output == "-":
        show(Result(text.removesuffix("\n"), markdown=text), as_json=as_json)
        return
    refuse_committed_link(as_path(output), "name that file itself")
    try:
        as_path(output).write_bytes(text.encode())
    except OSError as error:
        raise InvalidInput(f"Cannot write {output}: {error.strerror}. Check the path.") from error
    say(f"Wrote {output}.", error=True)
