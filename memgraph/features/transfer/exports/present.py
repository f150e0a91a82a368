"""The graphs as SPARQL sees them now: a link has its direct triple exactly while it holds."""

from collections.abc import Iterator

from memgraph.features.transfer import queries
from memgraph.graph import validity
from memgraph.graph.links import direct_triple
from memgraph.graph.view import View
from memgraph.storage.index.catalog import pack


def present_bodies(view: View) -> Iterator[tuple[str, str]]:
    """Each graph's id and packed triples, in the order of the ids."""
    corrected = corrected_links(view)
    for graph, body in queries.graph_bodies(view):
        yield graph, pack(graph, corrected[graph]) if graph in corrected else body


def corrected_links(view: View) -> dict[str, list[str]]:
    """The triples of each link whose stored form is wrong at this moment, as it has a date that lay ahead."""
    corrected = {}
    for link in view.get_all(validity.scheduled_links(view.catalog)):
        holds = validity.holds(link, view.now)
        if holds != bool(link.others):
            link.others = [direct_triple(link)] if holds else []
            corrected[link.id] = link.triples()
    return corrected
