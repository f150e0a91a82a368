"""Gives links with a start or an end that lay ahead the direct triple they should have today.

The files cannot: what they hold does not change with the date.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from pyoxigraph import Quad, RdfFormat, Store, parse

from memgraph.graph import validity
from memgraph.graph.links import direct_triple
from memgraph.storage.index.index import Index
from memgraph.storage.terms import ref


class Corrections(NamedTuple):
    lacking: list[Quad]
    early: list[Quad]


def corrections(index: Index, now: datetime) -> Corrections:
    found = Corrections([], [])
    for link in filter(None, map(index.catalog.get, validity.scheduled_links(index.catalog))):
        holds = validity.holds(link, now)
        if holds != bool(link.others):
            quads = parse(f"{direct_triple(link)} {ref(link.id)} .", RdfFormat.N_QUADS, lenient=True)
            (found.lacking if holds else found.early).extend(quads)
    return found


@contextmanager
def applied(store: Store, due: Sequence[Corrections]) -> Iterator[None]:
    """The store is this process's own, and is put back afterwards, since it goes on following the commits."""
    added = [quad for part in due for quad in part.lacking if quad not in store]
    removed = [quad for part in due for quad in part.early if quad in store]
    _exchange(store, removed, added)
    try:
        yield
    finally:
        _exchange(store, added, removed)


def _exchange(store: Store, old: list[Quad], new: list[Quad]) -> None:
    for quad in old:
        store.remove(quad)
    if new:
        store.extend(new)
