import click

from memgraph.facades.shared.terminal import open_session, write_exactly
from memgraph.graph.view import View
from memgraph.operations.upkeep import exporting


@click.command("export")
@click.option("--facts", is_flag=True, help="Only what the gates judge, with the measured facts added.")
@click.option("--schema", is_flag=True, help="Add the base schema.")
@click.option("--shapes", is_flag=True, help="Print the shapes in force instead, as Turtle.")
def command(facts: bool, schema: bool, shapes: bool) -> None:
    """Print the current graphs as N-Quads.

    \b
    To validate with a stock SHACL engine:
      memgraph export --facts > data.nq
      memgraph export --shapes > shapes.ttl
      pyshacl --allow-warnings -s shapes.ttl -df nquads data.nq
    """

    def write(view: View) -> None:
        if shapes:
            return write_exactly(exporting.shapes_turtle(view))
        for graph in exporting.gated_nquads(view) if facts else exporting.current_nquads(view):
            write_exactly(graph)
        return write_exactly("".join(exporting.base_schema_nquads()) if schema else "")

    with open_session() as session:
        session.read(write)
