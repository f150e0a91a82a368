"""Canonical N-Quads text: the form that is written and hashed."""

import re
from collections.abc import Iterable
from typing import Any

import pyoxigraph

from memgraph.storage.terms import from_oxigraph
from memgraph.text.nesting import DEEPEST, json_depth, triple_term_depth

# The second form alone would do. The first is its ASCII part, which as a plain set matches twice as quickly.
_IRI = r'<(?:[!#-;=?-\[\]_a-z~]++>|[^\x00-\x20<>"{}|^`\\]++>)'
_TEXT = r'"[ !#-\[\]-~]*+(?:[^"\\\x00-\x1f\x7f]++|\\[btnfr"\\]|\\u00[017][0-9A-F])*+"'
_LITERAL = rf"{_TEXT}(?:\^\^{_IRI}|@[a-z]++(?:-[a-z0-9]++)*+)?"
_QUAD = re.compile(rf"^({_IRI} {_IRI} (?:{_IRI}|{_LITERAL})) ({_IRI}) \.\n", re.MULTILINE)


class TooDeep(SyntaxError):
    pass


def parse_rdf(text: str, syntax: pyoxigraph.RdfFormat, **options: Any) -> pyoxigraph.QuadParser:
    """For text that someone else wrote. Raises SyntaxError, also if it nests too deeply for the parser to be safe."""
    depth = json_depth(text) if syntax == pyoxigraph.RdfFormat.JSON_LD else triple_term_depth(text)
    if depth > DEEPEST:
        raise TooDeep(f"it nests {depth:,} levels deep, and the limit is {DEEPEST}", (None, 1, 1, None))
    return pyoxigraph.parse(text, syntax, **options)


def canonicalise(text: str) -> str:
    """Any N-Quads in canonical form. Raises SyntaxError."""
    lines = {
        f"{quad.subject} {quad.predicate} {from_oxigraph(quad.object)} {quad.graph_name} .\n"
        for quad in parse_rdf(text, pyoxigraph.RdfFormat.N_QUADS)
    }
    return "".join(sorted(lines))


def split_graphs(text: str) -> dict[str, list[str]] | None:
    """Triples by graph IRI, or None if some line is not a canonical quad."""
    pieces = _QUAD.split(text)
    between_quads, triples, graph_iris = pieces[0::3], pieces[1::3], pieces[2::3]
    if any(between_quads) or not triples:
        return None
    graphs: dict[str, list[str]] = {}
    for triple, graph in zip(triples, graph_iris, strict=True):
        if graph in graphs:
            graphs[graph].append(triple)
        else:
            graphs[graph] = [triple]
    return graphs


def quad_lines(graph_iri: str, triples: Iterable[str]) -> list[str]:
    return [f"{triple} {graph_iri} .\n" for triple in triples]


def digest(text: str) -> str:
    import hashlib  # loads OpenSSL, which most reads do not need

    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()
