from typing import TYPE_CHECKING

import click

from memgraph.errors import NotFound
from memgraph.facades.shared.environment import as_path
from memgraph.facades.shared.terminal import byte_output, open_session, say
from memgraph.features.transfer import exporting
from memgraph.features.transfer.exporting import FOLDER_FORMATS, FORMATS
from memgraph.features.transfer.exports.places import whole_file
from memgraph.storage.stores import refuse_committed_link
from memgraph.text.wording import count

if TYPE_CHECKING:
    from memgraph.graph.view import View

_OTHER_SPELLINGS = {"n-quads": "nquads", "json-ld": "jsonld", "md": "markdown"} | {
    extension[1:]: form for extension, form in FORMATS.items()
}

# Extensions that promise something else than the default, N-Quads.
_MISLEADING = {".md", ".markdown", ".nt", ".n3", ".rdf", ".owl", ".xml", ".jsonl", ".csv", ".tsv", ".html", ".yaml"}
_MISLEADING |= {".yml", ".dot", ".graphml", ".svg", ".png", ".pdf", ".db", ".zip", ".gz"}


class _Format(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(_OTHER_SPELLINGS.get(value.lower(), value.lower()), param, ctx)


@click.command("export")
@click.option(
    "--format",
    "form",
    type=_Format([*FORMATS.values(), *FOLDER_FORMATS]),
    help="Default: what the extension of --output implies, else nquads.",
)
@click.option("--output", "-o", type=click.Path(), help="A file; for markdown and hypergraph, a folder.")
@click.option("--as-of", metavar="DATE", help="What the memory held then. A day means its end, in UTC.")
@click.option("--history", is_flag=True, help="Every commit: a full backup, which `memgraph import` restores.")
@click.option("--facts", is_flag=True, help="Only what the gates judge, with the measured facts added.")
@click.option("--schema", is_flag=True, help="Add the base schema.")
@click.option("--shapes", is_flag=True, help="Print the shapes in force instead, as Turtle.")
def command(
    form: str | None, output: str | None, as_of: str | None, history: bool, facts: bool, schema: bool, shapes: bool
) -> None:
    """Print the current graphs as N-Quads, or write them in another format.

    \b
      nquads, trig, jsonld  every graph
      turtle                their union
      json                  nodes and edges, for renderers
      mermaid               a flowchart
      markdown              a folder with a page per node
      hypergraph            a folder with record.json, state.json and a file per view

    \b
    To validate with a stock SHACL engine:
      memgraph export --facts > data.nq
      memgraph export --shapes > shapes.ttl
      pyshacl --allow-warnings -s shapes.ttl -df nquads data.nq
    """
    path = as_path(output) if output and output != "-" else None
    if path:
        refuse_committed_link(path, "name that place itself")
    only = "nquads" if history else "turtle" if shapes else None
    chosen = form or only or (FORMATS.get(path.suffix.lower()) if path else None) or "nquads"
    if path and not (form or only) and path.suffix.lower() in _MISLEADING:
        raise click.UsageError(
            f"No format is written to a {path.suffix} file. End the name in one of {', '.join(FORMATS)}, or give "
            "--format; markdown is a folder of pages."
        )
    if history and (as_of or facts or schema or shapes or chosen != only):
        raise click.UsageError("--history is always the whole project as N-Quads; it goes only with --output.")
    if shapes and chosen != only:
        raise click.UsageError("--shapes is always Turtle; leave out --format.")
    if (facts or schema) and chosen in ("json", "mermaid", *FOLDER_FORMATS):
        raise click.UsageError(f"--facts and --schema go only with the RDF formats, not with {chosen}.")
    if chosen in FOLDER_FORMATS and not path:
        raise click.UsageError(f"The {chosen} format is a folder of files. Name one with --output.")

    def write(view: "View") -> None:
        with exporting.at_time(view, as_of) as then:
            if path and chosen in FOLDER_FORMATS:
                written = exporting.write_folder(then, chosen, path)
                return say(f"Wrote {count(len(written), 'file')} to {path}.", error=True)
            with whole_file(path) if path else byte_output() as file:
                if shapes:
                    file.write(exporting.shapes_turtle(then).encode())
                elif history:
                    from memgraph.features.transfer.backup import history_nquads

                    file.writelines(piece.encode() for piece in history_nquads(then))
                else:
                    exporting.write_document(then, chosen, file, facts=facts, schema=schema)
        return None

    with open_session() as session:
        # An empty backup would look like a good one, and an empty export would replace the last.
        if (history or path) and not shapes and not session.project.exists:
            place = session.project.log.place()
            raise NotFound(f"There is no project at {place} to export. Check --store and --project.")
        if history:
            session.project.verify_files()
        session.read(write)
