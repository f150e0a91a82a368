"""SPARQL written by the caller."""

import json
from typing import Any

from memgraph.graph.extending import SYSTEM_TERMS
from memgraph.graph.view import View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.querying import ask_sandbox
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.storage.terms import BASE, decode, id_of, lexical, name_of
from memgraph.text.tokens import fold_key
from memgraph.text.wording import count, did_you_mean

_ROWS_FOR_AGENTS = 5_000


@operation(
    Kind.READ_PROJECTS,
    modes=EVERY_MODE,
    aliases={"query": "sparql"},
    example={"sparql": 'SELECT ?name WHERE { ?d a mem:Decision ; mem:name ?name ; mem:affects/mem:name "Harbour" }'},
)
def memory_query(session: Session, *, sparql: str, projects: list[str] | None = None) -> Result:
    """Read-only SPARQL over all graphs; mem, rdf, rdfs, xsd and prov are preloaded. Nodes: `a mem:Decision`,
    mem:name, mem:trigger, mem:understanding, mem:why. Open links are triples: `?p mem:worksOn ?x`.

    SELECT, ASK, CONSTRUCT and DESCRIBE all work. Forgotten nodes are still there, with `mem:invalidated true`.
    Each link is also a mem:CrossLink and each commit a mem:Commit. A resource's IRI is urn:memgraph: plus its id.

    With `projects`, each node also has `sys:project "name"`, and `sys:refersTo` each node that it references.
    The same person in two projects is two nodes: join them on mem:name.

    Args:
        sparql: The query.
        projects: Query these projects as one graph; "*" is all of them, registered stores included.
    """
    output = session.output
    if output.document:
        reply = ask_sandbox(session, sparql, projects=projects, **output.document)
        return Result(reply["document"], form=reply["form"])
    most_rows = None if output.all_rows else _ROWS_FOR_AGENTS
    return _table(session, ask_sandbox(session, sparql, projects=projects, most_rows=most_rows))


def _table(session: Session, reply: dict[str, Any]) -> Result:
    """The data holds `answer` for ASK, and otherwise `rows`: Python values, with IRIs in full."""
    if reply["form"] == "ask":
        return Result(json.dumps(reply["answer"]), form="ask", answer=reply["answer"])
    columns, rows = reply["columns"], reply["rows"]
    ids = {value for row in rows for value in row if value and value.startswith(BASE, 1) and value[0] == "<"}
    short = session.read(lambda view: {iri: view.short(id_of(iri)) for iri in ids if ":" not in id_of(iri)})
    cells = [[_cell(value, short) for value in row] for row in rows]
    total = count(len(rows) + reply["more"], "row" if reply["form"] == "select" else "triple")
    header = f"{total}{f'; only the first {len(rows):,} are shown, so use LIMIT and OFFSET' if reply['more'] else ''}"
    lines = (
        [f"{header}: {' | '.join(columns)}", *map(" | ".join, cells)]
        if reply["form"] == "select"
        else [header, *map(" ".join, cells)]
    )
    if unused := reply["unused"]:
        lines += session.read(lambda view: [_explain_unused(view, name) for name in unused[:5]])
    records = [Record(zip(columns, map(_python_value, row), strict=True)) for row in rows]
    return Result("\n".join(lines), form=reply["form"], columns=columns, rows=records, more=reply["more"])


def _explain_unused(view: View, name: str) -> str:
    schema = view.schema
    if known := schema.relation(name) or schema.model(name) or schema.properties.get(fold_key(name)):
        advice = f" Write mem:{known.name}."
    elif fold_key(name) in schema.triggers:
        advice = f' Write mem:trigger "{fold_key(name)}".'
    else:
        terms = (definition.name for table in (schema.relations, schema.models) for definition in table.values())
        advice = " Write mem:name." if name == "title" else did_you_mean(name, [*terms, *SYSTEM_TERMS])
    return f"Nothing here uses mem:{name}.{advice}"


def _cell(value: str | None, short: dict[str, str]) -> str:
    if value is None:
        return ""
    if value[0] == '"':
        return lexical(value).replace("\n", "\\n").replace("\r", "\\r")
    name = short.get(value) or name_of(value)
    return f"mem:{name}" if value not in short and ":" not in name else name


def _python_value(value: str | None) -> Any:
    if value is None:
        return None
    return decode(value) if value[0] == '"' else value[1:-1] if value[0] == "<" else value
