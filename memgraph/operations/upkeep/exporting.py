"""The current graphs as N-Quads."""

from collections.abc import Iterator

from memgraph.graph.view import View
from memgraph.storage import ontology
from memgraph.storage.index.catalog import as_nquads
from memgraph.storage.nquads import quad_lines
from memgraph.storage.terms import ref


def current_nquads(view: View) -> Iterator[str]:
    """Graph by graph. The same commit files give the same bytes."""
    for graph, body in view.catalog.execute("SELECT id, body FROM graphs WHERE body IS NOT NULL ORDER BY id"):
        yield as_nquads(graph, body)


def base_schema_nquads() -> list[str]:
    return quad_lines(ref(ontology.SCHEMA_GRAPH), ontology.schema_triples())


def gated_nquads(view: View) -> Iterator[str]:
    """What the gates judge, with the measured facts: the data for a stock SHACL validator."""
    from memgraph.graph.gates.judge import measured_resources

    for subject in measured_resources(view):
        yield "".join(quad_lines(ref(subject.resource.id), subject.resource.triples()))


def shapes_turtle(view: View) -> str:
    """The base shapes and the project's own."""
    import pyoxigraph

    from memgraph.graph.gates.shapes import project_shape_files, read_shapes

    quads = read_shapes([*ontology.shape_files(), *project_shape_files(view.project.path)])
    return (pyoxigraph.serialize(quads, format=pyoxigraph.RdfFormat.TURTLE) or b"").decode()
