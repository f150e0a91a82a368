import click

from memgraph.facades.shared.terminal import open_session, read_text, say, write_exactly
from memgraph.operations.tools.query import ask_sandbox, run_query


@click.command("query")
@click.argument("sparql")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv", "tsv"]),
    default="table",
    show_default=True,
    help="json, csv and tsv are the W3C result formats.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def command(sparql: str, form: str, as_json: bool) -> None:
    """Run a read-only SPARQL query.

    SPARQL is the query, @FILE, or - for standard input. The prefixes mem, rdf, rdfs, xsd and prov are
    preloaded. CONSTRUCT and DESCRIBE give JSON-LD for json, and N-Triples for csv and tsv.

    \b
      memgraph query 'SELECT ?name WHERE { ?d a mem:Decision ; mem:name ?name }'
    """
    sparql, form = read_text(sparql), "json" if as_json else form
    with open_session() as session:
        if form == "table":
            say(run_query(session, sparql).text)
        else:
            document = ask_sandbox(session, sparql, format=form)["document"]
            write_exactly(document if document.endswith("\n") else document + "\n")
