"""`memgraph export`: the current graphs as N-Quads, and the way to every other format."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO

from memgraph.features.transfer.exports.present import present_bodies
from memgraph.graph.view import View
from memgraph.storage import ontology
from memgraph.storage.index.catalog import as_nquads
from memgraph.storage.index.generations import schema_nquads
from memgraph.storage.nquads import quad_lines
from memgraph.storage.terms import ref
from memgraph.text.dates import parse_period

# By the extension that implies them.
FORMATS = {
    ".nq": "nquads",
    ".trig": "trig",
    ".ttl": "turtle",
    ".jsonld": "jsonld",
    ".json": "json",
    ".mmd": "mermaid",
}
FOLDER_FORMATS = ("markdown", "hypergraph")


def at_time(view: View, as_of: str | None) -> AbstractContextManager[View]:
    if not as_of:
        return nullcontext(view)
    from memgraph.features.transfer.exports.past import view_as_of

    return view_as_of(view, parse_period(as_of, view.now, "--as-of").end)


def write_document(view: View, form: str, output: IO[bytes], *, facts: bool = False, schema: bool = False) -> None:
    pieces: Iterable[str]
    if form in ("json", "mermaid"):
        from memgraph.features.transfer.exports import drawing

        pieces = drawing.nodes_and_edges(view) if form == "json" else drawing.mermaid(view)
    else:
        graphs = gated_nquads(view) if facts else current_nquads(view)
        pieces = itertools.chain(graphs, [schema_nquads()] if schema else ())
        if form != "nquads":
            from memgraph.features.transfer.exports.rdf import write_rdf

            return write_rdf(pieces, form, output)
    return output.writelines(piece.encode() for piece in pieces)


def write_folder(view: View, form: str, folder: Path) -> list[str]:
    """The names of the files written."""
    from memgraph.features.transfer.exports import hypergraph, markdown, places

    if form == "markdown":
        return places.replace_pages(folder, markdown.markdown_pages(view))
    return places.write_files(folder, list(hypergraph.hypergraph_files(view)))


def current_nquads(view: View) -> Iterator[str]:
    """Graph by graph. The same commit files give the same bytes, until a link begins or ends."""
    for graph, body in present_bodies(view):
        yield as_nquads(graph, body)


def gated_nquads(view: View) -> Iterator[str]:
    """What the gates judge, with the measured facts: the data for a stock SHACL validator."""
    from memgraph.gates.judge import measured_resources

    for subject in measured_resources(view):
        yield "".join(quad_lines(ref(subject.resource.id), subject.resource.triples()))


def shapes_turtle(view: View) -> str:
    """The base shapes and the project's own."""
    import pyoxigraph

    from memgraph.gates.shapes import project_shape_files, read_shapes

    quads = read_shapes([*ontology.shape_files(), *project_shape_files(view.project.path)])
    return (pyoxigraph.serialize(quads, format=pyoxigraph.RdfFormat.TURTLE) or b"").decode()
