import click

from memgraph.errors import InvalidInput
from memgraph.facades.shared.terminal import open_session, read_text, remote_for_command, run_tool, say, write_exactly
from memgraph.features.memory.operations.query import ask_sandbox, memory_query, run_query

_ACCEPT = {
    "json": "application/json",
    "csv": "text/csv, application/n-triples",
    "tsv": "text/tab-separated-values, application/n-triples",
}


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
@click.option("--projects", multiple=True, metavar="NAMES", help="Query these projects as one graph; '*' is all.")
def command(sparql: str, form: str, as_json: bool, projects: tuple[str, ...]) -> None:
    """Run a read-only SPARQL query.

    SPARQL is the query, @FILE, or - for standard input. The prefixes mem, rdf, rdfs, xsd and prov are
    preloaded. CONSTRUCT and DESCRIBE give JSON-LD for json, and N-Triples for csv and tsv.

    \b
      memgraph query 'SELECT ?name WHERE { ?d a mem:Decision ; mem:name ?name }'
    """
    sparql, form = read_text(sparql), "json" if as_json else form
    if remote := remote_for_command():
        if form == "table":
            run_tool(memory_query.__name__, {"sparql": sparql, "projects": list(projects) or None})
            return
        if projects:
            raise InvalidInput("A server answers for several projects only as a table. Leave out --format and --json.")
        document = remote.query(sparql, _ACCEPT[form])
    else:
        with open_session() as session:
            if form == "table":
                say(run_query(session, sparql, projects=list(projects)).text)
                return
            document = ask_sandbox(session, sparql, projects=list(projects), format=form)["document"]
    write_exactly(document if document.endswith("\n") else document + "\n")
