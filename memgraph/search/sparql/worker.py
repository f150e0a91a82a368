"""The process that runs callers' SPARQL. One JSON line in; "ready", then one JSON line, out."""

import json
import os
import queue
import sys
import threading
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pyoxigraph import QueryBoolean, QueryResultsFormat, QuerySolutions, RdfFormat, Store, serialize

from memgraph.errors import InvalidInput, MemgraphError
from memgraph.limits import Limits
from memgraph.search.sparql import guard
from memgraph.storage.index.index import Index
from memgraph.storage.project import Project
from memgraph.storage.terms import PREFIXES, from_oxigraph

_RESULT_FORMATS = {
    "json": QueryResultsFormat.JSON,
    "csv": QueryResultsFormat.CSV,
    "tsv": QueryResultsFormat.TSV,
    "xml": QueryResultsFormat.XML,
}


def evaluate(store: Store, request: dict[str, Any], limits: Limits) -> dict[str, Any]:
    """With a `format`, the W3C document. Otherwise rows of RDF terms, at most `most_rows` of them."""
    sparql, own_dataset = guard.prepare(request["sparql"], limits)
    try:
        result = store.query(sparql, prefixes=PREFIXES, use_default_graph_as_union=not own_dataset)
    except SyntaxError as error:
        raise guard.syntax_error(error) from None
    except RuntimeError as error:
        raise InvalidInput(
            f"The query cannot be evaluated: {error}. Use only SPARQL 1.1 functions.", code="sparql_syntax"
        ) from None
    form = "ask" if isinstance(result, QueryBoolean) else "select" if isinstance(result, QuerySolutions) else "graph"
    if wanted := request.get("format"):
        if isinstance(result, QueryBoolean | QuerySolutions):
            document = result.serialize(format=_RESULT_FORMATS[wanted])
        else:
            document = serialize(result, format=RdfFormat.JSON_LD if wanted == "json" else RdfFormat.N_TRIPLES)
        return {"form": form, "document": (document or b"").decode()}
    if isinstance(result, QueryBoolean):
        return {"form": form, "answer": bool(result)}
    columns = (
        [variable.value for variable in result.variables]
        if isinstance(result, QuerySolutions)
        else ["subject", "predicate", "object"]
    )
    found: Iterator[Any] = iter(result)
    rows = [
        [value if value is None else from_oxigraph(value) for value in row]
        for row in islice(found, request.get("most_rows"))
    ]
    return {"form": form, "columns": columns, "rows": rows, "more": sum(1 for _ in found)}


def _answer(
    request: dict[str, Any], projects: dict[tuple[str, bool], Project], ready: Callable[[], None]
) -> dict[str, Any]:
    limits, key = Limits(*request["limits"]), (request["project"], request["reserved"])
    project = projects.get(key) or projects.setdefault(key, Project(Path(key[0]), limits, reserved=key[1]))

    def run(index: Index) -> dict[str, Any]:
        store = index.triples.whole()
        ready()
        try:
            return evaluate(store, request, limits)
        except (OSError, RuntimeError) as error:
            raise index.triples.recover() from error

    try:
        return project.read(run)
    except MemgraphError as error:
        return {"error": type(error).__name__, "message": str(error), "code": error.code}


def main() -> None:
    requests: queue.Queue[bytes] = queue.Queue()
    busy = threading.Event()

    def listen() -> None:
        # Its own descriptor: a thread that holds sys.stdin would block the interpreter's exit.
        with open(os.dup(0), "rb") as pipe:
            for line in pipe:
                requests.put(line)
        if busy.is_set():
            os._exit(0)  # the parent is gone, and a query cannot be interrupted
        requests.put(b"")

    def send(message: object) -> None:
        sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
        sys.stdout.buffer.flush()

    threading.Thread(target=listen, daemon=True).start()
    projects: dict[tuple[str, bool], Project] = {}
    while line := requests.get():
        busy.set()
        if not requests.empty():  # only the end of input can be waiting
            break
        answer = _answer(json.loads(line), projects, lambda: send("ready"))
        busy.clear()
        send(answer)
    for project in projects.values():
        project.close()


if __name__ == "__main__":
    main()
