import csv
import io
import json
from typing import Any

import click

from memgraph.errors import InvalidInput
from memgraph.facades.shared.terminal import (
    open_session,
    read_text,
    remote_for_command,
    run_tool,
    say,
    warn,
    write_exactly,
)
from memgraph.features.memory.operations.query import memory_query
from memgraph.runtime import runner
from memgraph.runtime.output import Output
from memgraph.text.escaping import for_spreadsheet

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
    type=click.Choice(["table", "json", "csv", "tsv", "spreadsheet"]),
    default="table",
    show_default=True,
    help="json, csv and tsv are the exact W3C result formats. spreadsheet is CSV in which no value runs as a formula.",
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
    arguments = {"sparql": sparql, "projects": list(projects) or None}
    for_sheet = form == "spreadsheet"
    form = "json" if for_sheet else form
    if remote := remote_for_command():
        if form == "table":
            run_tool(memory_query.__name__, arguments)
            return
        if projects:
            raise InvalidInput("A server answers for several projects only as a table. Leave out --format and --json.")
        document = remote.query(sparql, _ACCEPT[form])
    else:
        output = Output(all_rows=True) if form == "table" else Output(document={"format": form})
        with open_session() as session:
            result = runner.call(session, memory_query.__name__, arguments, output=output)
        warn(result.notices)
        if form == "table":
            say(result.text)
            return
        document = result.text
    if for_sheet:
        document = _as_spreadsheet(json.loads(document))
    write_exactly(document if document.endswith("\n") else document + "\n")


def _as_spreadsheet(answer: Any) -> str:
    """From SPARQL's JSON results. Excel needs the byte-order mark for UTF-8, and the quotes where `;` splits cells."""
    if not isinstance(answer, dict) or "results" not in answer:
        raise InvalidInput("--format spreadsheet is for the rows of a SELECT query. Use another format for this one.")
    columns = answer["head"]["vars"]
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    for row in answer["results"]["bindings"]:
        writer.writerow(for_spreadsheet(str(row[column]["value"])) if column in row else "" for column in columns)
    return "\ufeff" + sheet.getvalue()
