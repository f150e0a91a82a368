"""Works out the footprint of shapes from their targets, paths and SPARQL. In doubt, a shape is unbounded."""

from itertools import count
from typing import Any

from rdflib import BNode, URIRef, Variable
from rdflib.extras.shacl import parse_shacl_path
from rdflib.namespace import RDF, RDFS, SH
from rdflib.paths import AlternativePath, InvPath, MulPath, SequencePath
from rdflib.plugins.sparql import prepareQuery

from memgraph.gates.footprint import ANY, STAY, Step
from memgraph.gates.shapes import Shapes, query_parts, term_of
from memgraph.storage.terms import PREFIXES

_COMPARING = (SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals)
_NESTING = (SH.node, SH.property, SH["not"], SH.qualifiedValueShape)
_COMBINING = (SH["and"], SH["or"], SH.xone)
# The variables of a query that are sure to have a value, with their places.
_Bound = dict[Any, str]


class _Unbounded(Exception):
    pass


def trace(shapes: Shapes) -> dict[str, Any]:
    """The arguments of a Footprint."""
    steps: list[Step] = []
    unbounded = []
    for rule in shapes.rules:
        tracer = _Tracer(shapes.graph, rule.name)
        for predicate in rule.subjects_of:
            tracer.step(rule.name, predicate)
        for predicate in rule.objects_of:
            tracer.step(rule.name, predicate, inverse=True)
        if rule.classes:
            tracer.classes(rule.name)
        try:
            tracer.shape(rule.name, rule.shape.node)
        except Exception:  # a malformed shape too: pyshacl says what is wrong, once the shape has a target
            unbounded.append(rule.name)
        steps += tracer.steps
    return {"shapes": [rule.name for rule in shapes.rules], "unbounded": unbounded, "steps": steps}


class _Tracer:
    def __init__(self, graph: Any, name: str) -> None:
        self.steps: list[Step] = []
        self._graph = graph
        self._new_places = (f"{name}/{number}" for number in count())
        self._shape_places: dict[Any, str] = {}

    def step(self, start: str, predicate: str, *, inverse: bool = False, end: str | None = None) -> str:
        end = end or next(self._new_places)
        self.steps.append(Step(start, predicate, inverse, end))
        return end

    def classes(self, start: str) -> None:
        kind = self.step(start, term_of(RDF.type))
        self.step(kind, term_of(RDFS.subClassOf), end=kind)

    def shape(self, start: str, shape: Any) -> None:
        graph = self._graph
        if shape in self._shape_places:
            self.step(start, STAY, end=self._shape_places[shape])
            return
        focus = self._shape_places[shape] = self.step(start, STAY)
        stated_path = graph.value(shape, SH.path)
        path = None if stated_path is None else parse_shacl_path(graph, stated_path)
        values = focus if path is None else self._path(focus, path, inverse=False)
        for parameter, argument in graph.predicate_objects(shape):
            if parameter == SH["class"]:
                self.classes(values)
            elif parameter == SH.closed:
                self.step(values, ANY)
            elif parameter in _COMPARING:
                self.step(focus, term_of(argument))
            elif parameter in _NESTING:
                self.shape(values, argument)
            elif parameter in _COMBINING:
                for member in graph.items(argument):
                    self.shape(values, member)
            elif parameter == SH.qualifiedValueShapesDisjoint:
                for sibling in graph.objects(None, SH.qualifiedValueShape):
                    self.shape(values, sibling)
            elif parameter == SH.sparql:
                self._query(focus, str(graph.value(argument, SH.select)), path)
            elif any((None, SH.parameter, declared) in graph for declared in graph.subjects(SH.path, parameter)):
                raise _Unbounded  # a constraint component that the project defines

    def _path(self, start: str, path: Any, *, inverse: bool) -> str:
        if isinstance(path, URIRef):
            return self.step(start, term_of(path), inverse=inverse)
        if isinstance(path, InvPath):
            return self._path(start, path.arg, inverse=not inverse)
        end = next(self._new_places)
        if isinstance(path, AlternativePath):
            for option in path.args:
                self.step(self._path(start, option, inverse=inverse), STAY, end=end)
        elif isinstance(path, SequencePath):
            # SPARQL walks an inverted sequence from its end, and pyshacl from its start.
            for order in (path.args, path.args[::-1]) if inverse else (path.args,):
                place = start
                for part in order:
                    place = self._path(place, part, inverse=inverse)
                self.step(place, STAY, end=end)
        elif isinstance(path, MulPath):
            self.step(start, STAY, end=end)
            self.step(self._path(end, path.path, inverse=inverse), STAY, end=end)
        else:
            raise _Unbounded
        return end

    def _query(self, focus: str, text: str, path: Any) -> None:
        graph = self._graph
        prefixes = dict(PREFIXES)
        for declaration, prefix in graph.subject_objects(SH.prefix):
            namespace = str(graph.value(declaration, SH.namespace))
            if prefixes.setdefault(str(prefix), namespace) != namespace:
                raise _Unbounded
        if path is not None:
            text = text.replace("$PATH", path.n3())
        selection = prepareQuery(text, initNs=prefixes).algebra.p
        while selection.name in ("Distinct", "Reduced", "Slice"):
            selection = selection.p
        self._pattern(selection.p, {Variable("this"): focus})

    def _pattern(self, pattern: Any, bound: _Bound) -> _Bound:
        if pattern.name == "BGP":
            return self._triples(pattern.triples, bound)
        if pattern.name == "Join":
            return self._pattern(pattern.p2, self._pattern(pattern.p1, bound))
        if pattern.name == "Union":
            self._pattern(pattern.p1, bound)
            self._pattern(pattern.p2, bound)
            return bound
        if pattern.name == "LeftJoin":
            required = self._pattern(pattern.p1, bound)
            self._expression(pattern.expr, self._pattern(pattern.p2, required))
            return required
        if pattern.name in ("Filter", "Extend"):
            bound = self._pattern(pattern.p, bound)
            self._expression(pattern.expr, bound)
            return bound
        raise _Unbounded

    def _expression(self, expression: Any, bound: _Bound) -> None:
        for part in query_parts(expression):
            if part.name in ("Builtin_EXISTS", "Builtin_NOTEXISTS"):
                self._pattern(part.graph, bound)

    def _triples(self, triples: list[Any], bound: _Bound) -> _Bound:
        """Each triple pattern is a step from a variable that has its value already."""
        bound, left = dict(bound), list(triples)
        while left:
            forward = [triple for triple in left if triple[0] in bound]
            reachable = forward or [triple for triple in left if triple[2] in bound]
            if not reachable or isinstance(reachable[0][1], Variable):
                raise _Unbounded
            subject, path, value = reachable[0]
            left.remove(reachable[0])
            near, far = (subject, value) if forward else (value, subject)
            end = self._path(bound[near], path, inverse=not forward)
            if isinstance(far, Variable | BNode):
                bound.setdefault(far, end)
        return bound
