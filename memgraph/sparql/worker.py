"""The process that runs callers' SPARQL. One JSON line in; "ready", then one JSON line, out."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from pyoxigraph import (
    DefaultGraph,
    NamedNode,
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    QueryTriples,
    RdfFormat,
    Store,
    Triple,
    serialize,
)

from memgraph.errors import InvalidInput, MemgraphError, StoreError
from memgraph.graph.committing import wall_clock
from memgraph.limits import Limits
from memgraph.sparql import default_graph, guard, schedule
from memgraph.sparql.union import Union
from memgraph.storage.index.index import Index
from memgraph.storage.postgres.address import Address
from memgraph.storage.project import Project
from memgraph.storage.terms import PREFIXES, from_oxigraph
from memgraph.storage.users import belongs_to_user
from memgraph.workers import Report, reporter, serve

if TYPE_CHECKING:
    from memgraph.storage.postgres.store import Database

_RESULT_FORMATS = {
    "json": QueryResultsFormat.JSON,
    "csv": QueryResultsFormat.CSV,
    "tsv": QueryResultsFormat.TSV,
    "xml": QueryResultsFormat.XML,
}


def evaluate(store: Store, request: dict[str, Any], limits: Limits) -> dict[str, Any]:
    """With a `format`, the W3C document. Otherwise rows of RDF terms, at most `most_rows` of them.

    `graph_format` is the media type for CONSTRUCT and DESCRIBE. `default_graphs` and `named_graphs` are the
    protocol's dataset, which overrides FROM.
    """
    sparql = guard.prepare(request["sparql"], limits)
    try:
        result = _query(store, sparql, request)
    except SyntaxError as error:
        raise guard.syntax_error(error, sparql) from None
    except RuntimeError as error:
        raise guard.evaluation_error(error) from None
    form = "ask" if isinstance(result, QueryBoolean) else "select" if isinstance(result, QuerySolutions) else "graph"
    if wanted := request.get("format"):
        if isinstance(result, QueryBoolean | QuerySolutions):
            document = result.serialize(format=_RESULT_FORMATS[wanted])
        else:
            usual = RdfFormat.JSON_LD if wanted == "json" else RdfFormat.N_TRIPLES
            document = _serialise_graph(list(result), request.get("graph_format") or usual.media_type)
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
    unused = [] if rows else [name for name in guard.terms_named(sparql)[:50] if not _occurs(store, name)]
    return {"form": form, "columns": columns, "rows": rows, "more": sum(1 for _ in found), "unused": unused}


def _occurs(store: Store, name: str) -> bool:
    with suppress(ValueError):
        iri = NamedNode(PREFIXES["mem"] + name)
        patterns = ((iri, None, None), (None, iri, None), (None, None, iri))
        return any(next(store.quads_for_pattern(*pattern), None) for pattern in patterns)
    return False


def _query(store: Store, sparql: str, request: dict[str, Any]) -> QuerySolutions | QueryBoolean | QueryTriples:
    default, named = _graphs(request.get("default_graphs")), _graphs(request.get("named_graphs"))
    if not default and not named:
        default, named = guard.own_dataset(sparql)
    if not default and not named:
        return store.query(sparql, prefixes=PREFIXES, use_default_graph_as_union=True)
    named = list(dict.fromkeys(named))
    dataset = default_graph.merged(store, default, named)
    return dataset.query(sparql, prefixes=PREFIXES, default_graph=DefaultGraph(), named_graphs=[*named])


def _graphs(iris: list[str] | None) -> list[NamedNode]:
    try:
        return [NamedNode(iri) for iri in iris or ()]
    except ValueError as error:
        raise InvalidInput(f"A graph's name is not an IRI: {error}. Write it in full, as urn:memgraph:ID.") from None


def _serialise_graph(triples: list[Triple], media_type: str) -> bytes | None:
    if not (wanted := RdfFormat.from_media_type(media_type)):
        raise InvalidInput(f"{media_type!r} is no RDF format. Ask for text/turtle or application/n-triples.")
    try:
        return serialize(triples, format=wanted)
    except (ValueError, OSError) as error:
        raise InvalidInput(f"These triples cannot be written as {wanted.name}: {error}. Ask for Turtle.") from None


class _Opened:
    """The projects that queries have read, and the last union of several."""

    def __init__(self, progress: Report) -> None:
        self._progress = progress
        self._projects: dict[tuple[str, bool], Project] = {}
        self._union: Union | None = None
        self._databases: dict[Path, Database] = {}

    def add_database(self, address: Address, limits: Limits) -> None:
        if address.folder not in self._databases:
            self._databases[address.folder] = address.open(limits)

    def project(self, path: str, reserved: bool, limits: Limits) -> Project:
        if (path, reserved) not in self._projects:
            self._close_users()
            logs = (database.log(Path(path)) for database in self._databases.values())
            log = next(filter(None, logs), None)
            self._projects[path, reserved] = Project(
                Path(path), limits, reserved=reserved, progress=self._progress, log=log
            )
        return self._projects[path, reserved]

    def _close_users(self) -> None:
        """An application's users share one worker, which so keeps only the last of them open."""
        for key, project in list(self._projects.items()):
            if belongs_to_user(project.path):
                self._projects.pop(key).close()

    def union(self, projects: dict[str, Project]) -> Union:
        if not self._union or self._union.projects != projects:
            if self._union:
                self._union.close()
            self._union = Union(projects)
        return self._union

    def close(self) -> None:
        for opened in (self._union, *self._projects.values(), *self._databases.values()):
            if opened:
                opened.close()


def _answer(request: dict[str, Any], opened: _Opened, ready: Callable[[], None]) -> dict[str, Any]:
    limits, reserved = Limits(*request["limits"]), request["reserved"]
    now = wall_clock()

    def evaluate_corrected(store: Store, due: list[schedule.Corrections], overlapping: list[str]) -> dict[str, Any]:
        with schedule.applied(store, due), schedule.applied(store, [default_graph.repeats(store, overlapping)]):
            return evaluate(store, request, limits)

    def run(index: Index) -> dict[str, Any]:
        due = schedule.corrections(index, now)
        overlapping = default_graph.overlapping_graphs(index, request["sparql"])
        store = index.triples.whole(writable=any(due))
        if overlapping and any(default_graph.repeats(store, overlapping)):
            store = index.triples.whole(writable=True)
        ready()  # catching up with the commits is not the query's time
        try:
            return evaluate_corrected(store, [due], overlapping)
        except (OSError, RuntimeError) as error:
            raise index.triples.recover() from error

    def run_on_union(union: Union) -> dict[str, Any]:
        try:
            store = union.current()
            due = [project.read(lambda index: schedule.corrections(index, now)) for project in union.projects.values()]
            find = partial(default_graph.overlapping_graphs, sparql=request["sparql"])
            overlapping = [graph for project in union.projects.values() for graph in project.read(find)]
            ready()
            return evaluate_corrected(store, due, overlapping)
        except (OSError, RuntimeError) as error:
            union.close()
            raise StoreError(f"The projects cannot be read together: {error}. Try again.", code="index") from error

    try:
        if request["database"]:
            url, cache = request["database"]
            opened.add_database(Address(url, Path(cache)), limits)
        if several := request.get("union"):
            projects = {label: opened.project(path, reserved, limits) for label, path in several.items()}
            return run_on_union(opened.union(projects))
        return opened.project(request["project"], reserved, limits).read(run)
    except MemgraphError as error:
        return {"error": type(error).__name__, "message": str(error), "code": error.code}


def main(replies: IO[bytes]) -> None:
    opened = _Opened(reporter(replies))
    serve(replies, lambda request, ready: _answer(request, opened, ready))
    opened.close()
