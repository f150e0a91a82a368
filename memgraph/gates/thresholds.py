"""The similarities at which the Unique gate speaks. The shapes state them, and code reads them from there."""

from functools import cache

import pyoxigraph

from memgraph.storage import ontology

_BOUND = pyoxigraph.NamedNode("http://www.w3.org/ns/shacl#maxExclusive")
_PURE = "urn:memgraph:pure:"


def twin() -> float:
    """From this similarity up, a node repeats another."""
    return _bounds()[_PURE + "NoTwin"]


def similar() -> float:
    """From this similarity up, a node resembles another."""
    return _bounds()[_PURE + "NoSimilarNode"]


@cache
def _bounds() -> dict[str, float]:
    return {
        quad.subject.value: float(quad.object.value)
        for path in ontology.shape_files()
        for quad in pyoxigraph.parse(path=path, format=pyoxigraph.RdfFormat.TURTLE)
        if quad.predicate == _BOUND
        and isinstance(quad.subject, pyoxigraph.NamedNode)
        and isinstance(quad.object, pyoxigraph.Literal)
    }
