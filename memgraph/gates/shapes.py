"""Runs SHACL shapes with pyshacl. Importing this module is slow; reads never do."""

import logging
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyoxigraph
import rdflib
from pyshacl.constraints import CONSTRAINT_PARAMETERS_MAP
from pyshacl.errors import ReportableRuntimeError
from pyshacl.pytypes import SHACLExecutor
from pyshacl.shapes_graph import ShapesGraph
from rdflib.namespace import RDF, RDFS, SH
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue

from memgraph.errors import StoreError
from memgraph.gates.findings import RED, YELLOW, Finding
from memgraph.storage import ontology
from memgraph.storage.resource import Resource
from memgraph.storage.terms import PREFIXES, from_oxigraph, id_of, lexical, name_of, ref
from memgraph.text.decode import decode_unicode

_NOT_THREAD_SAFE = threading.Lock()
_EXECUTOR = SHACLExecutor()
_QUIET = logging.Logger("pyshacl", logging.CRITICAL)
_TARGETS = (SH.targetClass, SH.targetSubjectsOf, SH.targetObjectsOf, SH.targetNode)
_MEM_TERM = re.compile(rf"<{PREFIXES['mem']}(\w+)>")
_NO_MESSAGE = "It fails a constraint in the project's shapes folder. Give that one an sh:message to say why."
logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # it logs a traceback for each ill-typed literal


def project_shape_files(project: Path) -> list[Path]:
    return sorted(
        path for path in (project / "shapes").glob("*") if path.suffix.lower() == ".ttl" and path.name[0] != "."
    )


def shapes_for(project: Path) -> "Shapes":
    own = [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in project_shape_files(project)]
    return _load(tuple(own))


@lru_cache(maxsize=16)
def _load(own: tuple[tuple[Path, int, int], ...]) -> "Shapes":
    return Shapes(ontology.shape_files(), [path for path, _, _ in own])


def read_shapes(paths: Iterable[Path]) -> Iterator[pyoxigraph.Quad]:
    for path in paths:
        try:
            yield from pyoxigraph.parse(
                decode_unicode(path.read_bytes()),
                pyoxigraph.RdfFormat.TURTLE,
                base_iri="urn:memgraph:shapes:",
                rename_blank_nodes=True,
            )
        except (OSError, SyntaxError, UnicodeError) as error:
            raise StoreError(
                f"Cannot read the shapes in {path}: {error}. Mend or move that file; reading still works.",
                code="shapes",
            ) from error


@lru_cache(maxsize=4096)
def _iri(token: str) -> rdflib.URIRef:
    return rdflib.URIRef(token[1:-1])


def _node(token: str) -> Any:
    if token[0] == '"':
        return _small_literal(token) if len(token) < 64 else _literal(token)
    return _iri(token) if token[0] == "<" else rdflib.BNode(token[2:])


def _literal(token: str) -> rdflib.Literal:
    suffix = token[token.rindex('"') + 1 :]
    return rdflib.Literal(
        lexical(token),
        lang=suffix[1:] if suffix[:1] == "@" else None,
        datatype=_iri(suffix[2:]) if suffix[:1] == "^" else None,
    )


_small_literal = lru_cache(maxsize=1024)(_literal)


class _LocalGraph(rdflib.Graph):
    """Shapes may come from a stranger's repository, and rdflib would fetch what SERVICE or FROM names."""

    def query(self, query_object: Any, *arguments: Any, **options: Any) -> Any:
        pending = [parseQuery(query_object)]
        while pending:
            part = pending.pop()
            if isinstance(part, CompValue):
                if part.name in ("ServiceGraphPattern", "DatasetClause"):
                    raise ReportableRuntimeError("a shape's SPARQL may not use SERVICE or FROM")
                pending.extend(part.values())
            elif isinstance(part, Iterable) and not isinstance(part, str):
                pending.extend(part)
        return super().query(query_object, *arguments, **options)


class Shapes:
    """Parsed once. Of the base shapes, only those whose target occurs in the data are run."""

    def __init__(self, base: Sequence[Path], own: Sequence[Path]) -> None:
        self.has_own, self._own = bool(own), own
        self._graph = graph = rdflib.Graph(bind_namespaces="core")
        for quad in read_shapes([*base, *own]):
            graph.add((_node(str(quad.subject)), _node(str(quad.predicate)), _node(from_oxigraph(quad.object))))
        self._mentioned = {f"<{value}>" for value in graph.objects() if isinstance(value, rdflib.URIRef)} | {
            f"<{RDF.type}>"
        }
        if (None, SH.target, None) in graph:  # pyshacl would pass over it, and the rule would never apply
            raise self._faulty("sh:target is not supported. Use sh:targetClass or sh:targetSubjectsOf.")
        with _NOT_THREAD_SAFE:
            try:
                shapes = list(ShapesGraph(graph, logger=_QUIET).shapes)
            except ReportableRuntimeError as error:
                raise self._faulty(error) from error
        self._targeted = [
            (shape, {f"<{target}>" for kind in _TARGETS for target in graph.objects(shape.node, kind)})
            for shape in sorted(shapes, key=lambda shape: str(shape.node))
            if any((shape.node, kind, None) in graph for kind in _TARGETS) or shape.implicit_class_targets()
        ]
        self._constraints: dict[Any, list[Any]] = {}
        self._subjects_of, self._instances_of = (
            {shape: list(graph.objects(shape.node, kind)) for shape in shapes}
            for kind in (SH.targetSubjectsOf, SH.targetClass)
        )

    def _faulty(self, error: object) -> StoreError:
        files = ", ".join(map(str, self._own)) or "the installed ontology"
        return StoreError(
            f"A shape in {files} cannot be run: {str(error).splitlines()[0]} Mend or move it; reading still works.",
            code="shapes",
        )

    def validate(self, focus: Sequence[Resource], context: Iterable[Resource] = ()) -> list[Finding]:
        """Findings about the `focus` resources. `context` is more data for shapes that follow links."""
        data = _LocalGraph(store="SimpleMemory", bind_namespaces="none")
        present: set[str] = set()
        for resource in (*focus, *context):
            present.update(resource.properties, resource.terms("rdf:type"))
            subject = _iri(ref(resource.id))
            for predicate, values in resource.properties.items():
                if self.has_own or predicate in self._mentioned:
                    for value in values:
                        data.add((subject, _iri(predicate), _node(value)))
            for triple in resource.others if self.has_own else ():
                subject_term, predicate, value = triple.split(" ", 2)
                data.add((_iri(subject_term), _iri(predicate), _node(value)))
        if self.has_own:
            data.bind("mem", PREFIXES["mem"])
        wanted, findings = {resource.id for resource in focus}, []
        with _NOT_THREAD_SAFE:
            for shape, targets in self._targeted:
                if self.has_own or not targets or not targets.isdisjoint(present):
                    try:
                        reports = self._evaluate(shape, data)
                    except Exception as error:  # a project's shape can fail in any way: a bad regex, bad SPARQL
                        raise self._faulty(error) from error
                    findings += [self._finding(shape.node, report[2]) for report in reports]
        return [finding for finding in dict.fromkeys(findings) if finding.focus in wanted]

    def _evaluate(self, shape: Any, data: rdflib.Graph) -> list[Any]:
        """What Shape.validate does, but with each shape's constraints built once, which is most of its cost."""
        if self.has_own or not (self._subjects_of[shape] or self._instances_of[shape]):
            return list(shape.validate(_EXECUTOR, data)[1])
        if shape not in self._constraints:
            kinds = {CONSTRAINT_PARAMETERS_MAP.get(parameter) for parameter in self._graph.predicates(shape.node)}
            self._constraints[shape] = [] if shape.deactivated else [kind(shape) for kind in kinds if kind]
        focus = {node for target in self._subjects_of[shape] for node in data.subjects(target, None)}
        focus |= {node for target in self._instances_of[shape] for node in data.subjects(RDF.type, target)}
        values = shape.value_nodes(data, list(focus))
        return [
            report
            for constraint in self._constraints[shape]
            for report in constraint.evaluate(_EXECUTOR, data, values, [shape, constraint])[1]
        ]

    def _finding(self, shape: Any, triples: Iterable[tuple[Any, Any, Any]]) -> Finding:
        result = {key: value[1] if isinstance(value, tuple) else value for _, key, value in triples}
        group, path = self._graph.value(shape, SH.group), result.get(SH.resultPath)
        gate = self._graph.value(group, RDFS.label) if group else None
        unworded = f"It does not meet {shape}." if isinstance(shape, rdflib.URIRef) else _NO_MESSAGE
        message = str(result.get(SH.resultMessage) or unworded).replace(f"<{result[SH.focusNode]}>", "it")
        return Finding(
            RED if result[SH.resultSeverity] == SH.Violation else YELLOW,
            str(gate or "Project shape"),
            str(shape) if isinstance(shape, rdflib.URIRef) else "",
            id_of(f"<{result[SH.focusNode]}>"),
            name_of(f"<{path}>") if isinstance(path, rdflib.URIRef) else "",
            _MEM_TERM.sub(r"mem:\1", message.replace("Node it ", "It ").replace(" it->", " ")),
        )
