"""The query operation of the SPARQL 1.1 Protocol, in the sandbox that memory_query uses."""

from functools import partial
from urllib.parse import parse_qsl

import anyio
import pyoxigraph
from starlette.datastructures import MultiDict
from starlette.requests import Request
from starlette.responses import Response

from memgraph.errors import InvalidInput, Refused
from memgraph.facades.http.calls import body_text
from memgraph.facades.http.negotiation import preferred
from memgraph.facades.http.sessions import session_for
from memgraph.runtime import runner
from memgraph.runtime.output import Output
from memgraph.runtime.session import Session
from memgraph.text.escaping import xml_characters

_RESULT_FORMATS = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/xml": "xml",
}
_GRAPH_FORMATS = {
    "text/turtle": "text/turtle",
    "application/n-triples": "application/n-triples",
    "application/ld+json": "application/ld+json",
    "application/rdf+xml": "application/rdf+xml",
    "application/n-quads": "application/n-quads",
    "application/trig": "application/trig",
    "application/json": "application/ld+json",
    "application/xml": "application/rdf+xml",
    "text/plain": "application/n-triples",
}
_RDFLIB_DEFAULT_GRAPH = "urn:x-rdflib:default"  # what rdflib sends when it means the endpoint's own
_FORM, _QUERY, _UPDATE = "application/x-www-form-urlencoded", "application/sparql-query", "application/sparql-update"


class SparqlEndpoint:
    def __init__(self) -> None:
        # The sandbox runs one query at a time. Those that wait must not use up the threads of other routes.
        self._threads = anyio.CapacityLimiter(2)

    async def answer(self, request: Request) -> Response:
        parameters = await _parameters(request)
        accept = ",".join(request.headers.getlist("accept"))
        work = partial(_answer, session_for(request), parameters, accept)
        return await anyio.to_thread.run_sync(work, limiter=self._threads)


async def _parameters(request: Request) -> MultiDict:
    pairs = _decode_form(request.scope["query_string"].decode("utf-8", "replace"))
    if request.method == "POST":
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type not in (_FORM, _QUERY, _UPDATE):
            raise InvalidInput(f"Post a query as {_QUERY} or {_FORM}.", code="media_type")
        text = await body_text(request)
        pairs += _decode_form(text) if media_type == _FORM else [("query" if media_type == _QUERY else "update", text)]
    parameters = MultiDict(pairs)
    if "update" in parameters:
        raise Refused("This endpoint is read-only. Write with the tools at /mcp.", code="sparql_update")
    if len(parameters.getlist("query")) != 1:
        raise InvalidInput(f"Give exactly one query: as the parameter `query`, or as a posted body of type {_QUERY}.")
    return parameters


def _decode_form(text: str) -> list[tuple[str, str]]:
    try:
        return parse_qsl(text, errors="strict", max_num_fields=10_000)
    except ValueError as error:
        raise InvalidInput("The parameters cannot be read. Send at most 10,000, as percent-encoded UTF-8.") from error


def _answer(session: Session, parameters: MultiDict, accept: str) -> Response:
    # Which of the two is needed is known only once the sandbox has parsed the query.
    result_type, graph_type = preferred(accept, _RESULT_FORMATS), preferred(accept, _GRAPH_FORMATS)
    if not graph_type and "sparql-results" in (result_type or ""):
        graph_type = "text/turtle"  # some clients send one Accept for every query, and go by the answer's type
    wanted = {
        "format": _RESULT_FORMATS.get(result_type or "", "json"),
        "graph_format": _GRAPH_FORMATS.get(graph_type or "", "application/n-triples"),
        "default_graphs": _graphs(parameters, "default-graph-uri"),
        "named_graphs": _graphs(parameters, "named-graph-uri"),
    }
    arguments = {"sparql": parameters["query"], "project": parameters.get("project")}
    reply = runner.call(session, "memory_query", arguments, output=Output(document=wanted))
    chosen, offered = (graph_type, _GRAPH_FORMATS) if reply["form"] == "graph" else (result_type, _RESULT_FORMATS)
    if not chosen:
        raise InvalidInput(f"Accept one of these for this query: {', '.join(offered)}.", code="not_acceptable")
    headers, document, notices = {"Vary": "Accept"}, reply.text, reply.notices
    if chosen.endswith("xml"):
        # One control character, such as a terminal's colour code, would make the whole answer unreadable.
        document, replaced = xml_characters(document)
        notices += ["Control characters were replaced, as XML cannot hold them. Ask for JSON."] * bool(replaced)
    if notices:
        headers["Memgraph-Notice"] = ascii(" ".join(notices))[1:-1][:2_000]
    return Response(document, media_type=chosen, headers=headers)


def _graphs(parameters: MultiDict, name: str) -> list[str]:
    try:
        return [pyoxigraph.NamedNode(iri).value for iri in parameters.getlist(name) if iri != _RDFLIB_DEFAULT_GRAPH]
    except ValueError as error:
        raise InvalidInput(f"A {name} is not an IRI: {error}. A graph's is urn:memgraph: plus an id.") from error
