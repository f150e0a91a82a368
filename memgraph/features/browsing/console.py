"""SPARQL results in which each node, link and commit can be followed."""

from memgraph.features.browsing.cards import Data, heading, subject
from memgraph.graph.view import View
from memgraph.runtime import runner
from memgraph.runtime.querying import ask_sandbox
from memgraph.runtime.session import Session
from memgraph.storage.terms import id_of, lexical, name_of

_MOST_ROWS = 500
_LONGEST_CELL = 2_000


def query(session: Session, sparql: str) -> Data:
    """A cell is null, or has a `value`; an IRI's has `iri`, and `node`, `link` or `commit` if it names one."""
    runner.check(session, "memory_query", {"sparql": sparql})
    reply = ask_sandbox(session, sparql, most_rows=_MOST_ROWS)
    if reply["form"] == "ask":
        return {"form": "ask", "answer": reply["answer"]}
    terms = {value for row in reply["rows"] for value in row if value}
    cells = session.read(lambda view: {value: _cell(view, value) for value in terms})
    rows = [[cells.get(value) for value in row] for row in reply["rows"]]
    return {"form": reply["form"], "columns": reply["columns"], "rows": rows, "more": reply["more"]}


def _cell(view: View, value: str) -> Data:
    if value[0] == '"':
        text = lexical(value)
        return {"value": text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"}
    if value[0] != "<" or value.startswith("<<"):
        return {"value": value}
    name, graph = name_of(value), id_of(value)
    cell: Data = {"iri": value[1:-1], "value": name if ":" in name else f"mem:{name}"}
    if commit := heading(view, graph, 200):
        return cell | {"commit": commit}
    return cell | (subject(view, graph) if view.node(graph) or view.link(graph) else {})
