"""Runs SHACL shapes with pyshacl. Importing this module is slow; reads never do.

It calls `Shape.validate` on shapes that were parsed once. `pyshacl.validate` parses them on every call, and
resets options of rdflib for the whole process.
"""

import logging
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pyoxigraph
import rdflib
from pyshacl import Shape, ShapesGraph
from pyshacl.constraints import CONSTRAINT_PARAMETERS_MAP
from pyshacl.pytypes import SHACLExecutor
from rdflib.namespace import RDF, RDFS, SH
from rdflib.plugins.sparql import prepareQuery
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.plugins.sparql.parserutils import CompValue

from memgraph.errors import StoreError
from memgraph.gates.findings import RED, YELLOW, Finding
from memgraph.gates.footprint import Triple
from memgraph.storage import ontology
from memgraph.storage.files import read_limited
from memgraph.storage.nquads import parse_rdf
from memgraph.storage.stores import refuse_links_out
from memgraph.storage.terms import PREFIXES, from_oxigraph, id_of, lexical, name_of, quote
from memgraph.text.decode import decode_unicode

_MOST_BYTES = 5_000_000
_NOT_THREAD_SAFE = threading.Lock()
_EXECUTOR = SHACLExecutor()
_QUIET = logging.Logger("pyshacl", logging.CRITICAL)
_MEM_TERM = re.compile(rf"<{PREFIXES['mem']}(\w+)>")
_NO_MESSAGE = "It fails a constraint in the project's shapes folder. Give that one an sh:message to say why."
_TYPE, _SUBCLASS_OF = RDF.type.n3(), RDFS.subClassOf.n3()
# A property shape with no parameters but these depends on the property's values alone.
_OF_VALUES_ALONE = {RDF.type} | {
    SH[name]
    for name in (
        *("targetSubjectsOf", "targetClass", "path", "group", "severity", "message"),
        *("minCount", "maxCount", "hasValue", "in", "pattern", "flags", "maxLength", "maxExclusive"),
    )
}
_SHORT_TERM, _MOST_REMEMBERED = 100, 10_000
_NODES_AT_ONCE = 25


class Violation(NamedTuple):
    finding: Finding
    focus: str  # as a term, since it may be a literal
    constraint: str  # which constraint failed for which value, to know it again in another run
    values: int  # how many there are, if there are too many


def project_shape_files(project: Path) -> list[Path]:
    folder = project / "shapes"
    paths = folder.glob("*") if folder.exists() else ()
    files = sorted(path for path in paths if path.suffix.lower() == ".ttl" and path.name[0] != ".")
    refuse_links_out(folder, *files)
    return files


def read_shapes(paths: Iterable[Path]) -> Iterator[pyoxigraph.Quad]:
    for path in paths:
        try:
            yield from parse_rdf(
                decode_unicode(read_limited(path, _MOST_BYTES)),
                pyoxigraph.RdfFormat.TURTLE,
                base_iri="urn:memgraph:shapes:",
                rename_blank_nodes=True,
            )
        except (OSError, SyntaxError, UnicodeError) as error:
            raise StoreError(
                f"Cannot read the shapes in {path}: {error}. Mend or move that file; reading still works.",
                code="shapes",
            ) from error


def shape_triples(paths: Iterable[Path]) -> list[Triple]:
    return [(str(quad.subject), str(quad.predicate), from_oxigraph(quad.object)) for quad in read_shapes(paths)]


@cache
def builtin_shapes() -> "Shapes":
    return Shapes(shape_triples(ontology.shape_files()))


def term_of(node: Any) -> str:
    """An rdflib node as N-Triples."""
    if not isinstance(node, rdflib.Literal):
        return f"_:{node}" if isinstance(node, rdflib.BNode) else f"<{node}>"
    suffix = f"@{node.language}" if node.language else f"^^<{node.datatype}>" if node.datatype else ""
    return quote(str(node)) + suffix


def _node(term: str) -> Any:
    return _short_node(term) if len(term) < _SHORT_TERM else _new_node(term)


def _new_node(term: str) -> Any:
    if term[0] != '"':
        return rdflib.URIRef(term[1:-1]) if term[0] == "<" else rdflib.BNode(term[2:])
    suffix = term[term.rindex('"') + 1 :]
    if suffix[:1] != "^":
        return rdflib.Literal(lexical(term), lang=suffix[1:], normalize=True)
    with _no_log_from_this_thread("rdflib.term"):  # it logs a traceback for each ill-typed literal
        return rdflib.Literal(lexical(term), datatype=suffix[3:-1], normalize=True)


_short_node = lru_cache(maxsize=4096)(_new_node)


@contextmanager
def _no_log_from_this_thread(name: str) -> Iterator[None]:
    logger, thread = logging.getLogger(name), threading.get_ident()

    def is_from_another(record: logging.LogRecord) -> bool:
        return record.thread != thread

    logger.addFilter(is_from_another)
    try:
        yield
    finally:
        logger.removeFilter(is_from_another)


def query_parts(whole: Any) -> Iterator[CompValue]:
    """Every part of a parsed query, however deep."""
    pending = [whole]
    while pending:
        part = pending.pop()
        if isinstance(part, CompValue):
            yield part
            pending.extend(part.values())
        elif isinstance(part, Iterable) and not isinstance(part, str):
            pending.extend(part)


@lru_cache(maxsize=256)
def _local_query(text: str) -> Any:
    """Shapes may come from a stranger's repository, and rdflib would fetch what SERVICE or FROM names."""
    if any(part.name in ("ServiceGraphPattern", "DatasetClause") for part in query_parts(parseQuery(text))):
        raise ValueError("a shape's SPARQL may not use SERVICE or FROM.")
    return prepareQuery(text, initNs=PREFIXES)


class _Graph(rdflib.Graph):
    def __init__(self, triples: Iterable[Triple]) -> None:
        super().__init__(store="SimpleMemory", identifier="urn:memgraph:gates", bind_namespaces="none")
        self.store.bind("mem", rdflib.URIRef(PREFIXES["mem"]))
        for subject, predicate, value in triples:
            self.store.add((_node(subject), _node(predicate), _node(value)), self)

    def query(self, query_object: Any, *arguments: Any, **options: Any) -> Any:
        return super().query(_local_query(query_object), *arguments, **options)


_NO_DATA = _Graph(())


class _ShapesGraph(ShapesGraph):
    """pyshacl looks a shape's constraints up anew on each run, which is most of the cost of a small one."""

    def __init__(self, graph: rdflib.Graph) -> None:
        super().__init__(graph, logger=_QUIET)
        self._parameters: dict[Any, list[Any]] = {}
        self._objects: dict[tuple[Any, Any], list[Any]] = {}

    def objects(self, s: Any, p: Any) -> Iterator[Any]:
        if (s, p) not in self._objects:
            self._objects[s, p] = list(self.graph.objects(s, p))
        return iter(self._objects[s, p])

    def predicate_objects(self, s: Any) -> list[Any]:
        if s not in self._parameters:
            stated = self.graph.predicate_objects(s)
            self._parameters[s] = [pair for pair in stated if pair[0] in CONSTRAINT_PARAMETERS_MAP]
        return self._parameters[s]


# By predicate and subject, the values.
_Values = dict[str, dict[str, list[str]]]


class _Rule:
    """A shape that has targets."""

    def __init__(self, shape: Shape, graph: rdflib.Graph) -> None:
        self.shape = shape
        self.name = term_of(shape.node)
        self.nodes, classes, own_classes, self.objects_of, self.subjects_of = (
            [term_of(target) for target in targets]
            for targets in shape.target()  # type: ignore[no-untyped-call]
        )
        self.classes = classes + own_classes
        # Data without any of these predicates holds none of its targets.
        self.target_predicates = {*self.objects_of, *self.subjects_of, *([_TYPE] if self.classes else [])}
        path = graph.value(shape.node, SH.path)
        is_simple = isinstance(path, rdflib.URIRef) and _OF_VALUES_ALONE.issuperset(graph.predicates(shape.node))
        is_worded = (shape.node, SH.message, None) in graph  # or the message would name the node
        self.only_property = term_of(path) if is_simple and is_worded else None
        self._parameters = CONSTRAINT_PARAMETERS_MAP.keys() & set(graph.predicates(shape.node))
        # Most writes give a shape the same few values, such as `true`. pyshacl is asked about these once.
        self._verdicts: dict[tuple[str, ...], list[Violation]] = {}

    def targets(self, data: _Values) -> set[str]:
        found = set(self.nodes)
        for predicate in self.subjects_of:
            found.update(data.get(predicate, ()))
        for predicate in self.objects_of:
            found.update(*data.get(predicate, {}).values())
        if self.classes:
            classes = set(self.classes)
            while subclasses := _subjects_with(data, _SUBCLASS_OF, classes) - classes:
                classes |= subclasses
            found |= _subjects_with(data, _TYPE, classes)
        return found

    def known_verdict(self, data: _Values, node: str) -> list[Violation] | None:
        verdict = self._verdicts.get(self._values(data, node)) if self.only_property else None
        if not verdict:
            return verdict
        return [old._replace(focus=node, finding=old.finding._replace(focus=id_of(node))) for old in verdict]

    @cached_property
    def _constraints(self) -> list[Any]:
        kinds = {CONSTRAINT_PARAMETERS_MAP[parameter] for parameter in self._parameters}
        return [kind(self.shape) for kind in kinds]

    def passes_on_values(self, data: _Values, node: str) -> bool:
        """A shape of one property needs no graph to pass. pyshacl's constraints are made once, and asked directly."""
        if not self.only_property:
            return False
        values = {_node(node): set(map(_node, self._values(data, node)))}
        return all(constraint.evaluate(_EXECUTOR, _NO_DATA, values, [])[0] for constraint in self._constraints)

    def remember(self, data: _Values, node: str, violations: list[Violation]) -> None:
        if len(self._verdicts) >= _MOST_REMEMBERED:
            self._verdicts.clear()
        values = self._values(data, node)
        if self.only_property and sum(map(len, values)) < _SHORT_TERM:
            self._verdicts[values] = [violation for violation in violations if violation.focus == node]

    def _values(self, data: _Values, node: str) -> tuple[str, ...]:
        return tuple(data.get(self.only_property or "", {}).get(node, ()))


def _subjects_with(data: _Values, predicate: str, wanted: set[str]) -> set[str]:
    return {subject for subject, values in data.get(predicate, {}).items() if not wanted.isdisjoint(values)}


def _result(node: Any, triples: list[tuple[Any, Any, Any]]) -> dict[Any, Any]:
    """The properties of one result. Of its details, which sh:node gives, only a message is kept."""
    result = {key: value[1] if isinstance(value, tuple) else value for about, key, value in triples if about == node}
    details = sorted(str(value) for about, key, value in triples if about != node and key == SH.resultMessage)
    if details and "See details" in result.get(SH.resultMessage, ""):
        result[SH.resultMessage] = f"A value does not conform: {details[0]}"
    return result


class Shapes:
    def __init__(self, triples: Collection[Triple]) -> None:
        self.graph = _Graph(triples)
        if (None, SH.target, None) in self.graph:  # pyshacl would pass over it, and the rule would never apply
            raise ValueError("sh:target is not supported. Use sh:targetClass or sh:targetSubjectsOf.")
        with _NOT_THREAD_SAFE:
            self._parsed = _ShapesGraph(self.graph)
            rules = [_Rule(shape, self.graph) for shape in self._parsed.shapes]
        self.rules = [rule for rule in rules if rule.nodes or rule.classes or rule.objects_of or rule.subjects_of]
        self.named_terms = {value for _, _, value in triples} | {_TYPE, _SUBCLASS_OF}

    def validate(
        self,
        triples: Collection[Triple],
        candidates: Mapping[str, Collection[str]] | None = None,
        before_each_step: Callable[[], None] = lambda: None,
    ) -> list[Violation]:
        """A shape that `candidates` names judges only those of its targets that are listed there."""
        data: _Values = defaultdict(lambda: defaultdict(list))
        for subject, predicate, value in triples:
            data[predicate][subject].append(value)
        violations: list[Violation] = []
        with _NOT_THREAD_SAFE:
            undecided: dict[_Rule, list[str]] = defaultdict(list)
            for rule in self.rules:
                if not rule.nodes and rule.target_predicates.isdisjoint(data):
                    continue
                targets = rule.targets(data)
                if candidates and rule.name in candidates:
                    targets.intersection_update(candidates[rule.name])
                for node in targets:
                    verdict = rule.known_verdict(data, node)
                    if verdict is None:
                        undecided[rule].append(node)
                    else:
                        violations += verdict
            read = {rule.only_property for rule in undecided}
            needed = (triple for triple in triples if None in read or triple[1] in read)
            graph = cache(partial(_Graph, needed))  # made only if a shape has to read it
            for rule, nodes in undecided.items():
                for start in range(0, len(nodes), _NODES_AT_ONCE):
                    before_each_step()
                    violations += self._run(rule, nodes[start : start + _NODES_AT_ONCE], graph, data)
        return sorted(violations, key=lambda violation: (violation.finding.shape, violation.focus, violation.finding))

    def _run(self, rule: _Rule, nodes: list[str], graph: Callable[[], rdflib.Graph], data: _Values) -> list[Violation]:
        violations = []
        if doubtful := [_node(node) for node in nodes if not rule.passes_on_values(data, node)]:
            _, reports = rule.shape.validate(_EXECUTOR, graph(), doubtful)
            violations = [self._violation(rule.shape.node, graph(), _result(node, about)) for _, node, about in reports]
        for node in nodes:
            rule.remember(data, node, violations)
        return violations

    def _violation(self, shape: Any, data: rdflib.Graph, result: dict[Any, Any]) -> Violation:
        focus, component = result[SH.focusNode], result[SH.sourceConstraintComponent]
        values = 0
        if component == SH.MaxCountConstraintComponent:
            source = self._parsed.lookup_shape_from_node(result[SH.sourceShape])
            values = len(source.value_nodes(data, [focus])[focus])
        parts = (SH.sourceShape, SH.sourceConstraintComponent, SH.sourceConstraint, SH.resultPath, SH.value)
        constraint = " ".join(str(result.get(part)) for part in parts)
        return Violation(self._finding(shape, result), term_of(focus), constraint, values)

    def _finding(self, shape: Any, result: dict[Any, Any]) -> Finding:
        group, path = self.graph.value(shape, SH.group), result.get(SH.resultPath)
        gate = self.graph.value(group, RDFS.label) if group else None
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
