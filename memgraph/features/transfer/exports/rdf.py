"""The current graphs in the other RDF syntaxes."""

from collections.abc import Iterable, Iterator
from typing import IO

import pyoxigraph
from pyoxigraph import RdfFormat

from memgraph.storage.terms import PREFIXES

SYNTAXES = {"trig": RdfFormat.TRIG, "turtle": RdfFormat.TURTLE, "jsonld": RdfFormat.JSON_LD}


def write_rdf(graphs: Iterable[str], syntax: str, output: IO[bytes]) -> None:
    """`graphs` are pieces of N-Quads. Turtle has no graphs, so it gets their union."""

    def quads() -> Iterator[pyoxigraph.Quad]:
        for text in graphs:
            yield from pyoxigraph.parse(text, RdfFormat.N_QUADS, lenient=True)

    if syntax == "turtle":
        pyoxigraph.serialize((quad.triple for quad in quads()), output, SYNTAXES[syntax], prefixes=PREFIXES)
    else:
        pyoxigraph.serialize(quads(), output, SYNTAXES[syntax], prefixes=PREFIXES if syntax == "trig" else None)
    if syntax == "jsonld":
        output.write(b"\n")
