import click

from memgraph.errors import InvalidInput
from memgraph.facades.shared.environment import as_path
from memgraph.facades.shared.terminal import json_option, open_session, show
from memgraph.storage.postgres.address import is_url


@click.command("import")
@click.argument("path", type=click.Path())
@click.option("--dry-run", is_flag=True, help="Read and report everything, and store nothing.")
@json_option
def command(path: str, dry_run: bool, as_json: bool) -> None:
    """Bring in another system's memory, plain RDF or a backup.

    \b
    PATH is one of these, and is never changed:
      an Understanding Graph project, or its projects folder (one project each)
      claude-memory-graph's graph.nq, or the folder that holds it
      a Hypergraph repository, or its record.json and state.json
      the official memory server's memory.jsonl
      N-Quads, TriG, Turtle, N-Triples or JSON-LD
      a file written by `memgraph export --history`, or another memgraph project's folder

    Everything comes in or nothing does. A second run adds only what is new in the source.
    --json lists everything that was adjusted or left out.
    """
    from memgraph.features.transfer.importing.running import import_path

    if is_url(path):
        raise InvalidInput(
            "import reads files. To copy a project out of a database, run `memgraph --store ADDRESS export --history` "
            "and import that file."
        )
    with open_session() as session:
        show(import_path(session, as_path(path), dry_run=dry_run), as_json=as_json)
