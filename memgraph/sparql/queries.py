"""What the SPARQL worker asks of catalogs. Bodies are packed."""

from collections.abc import Iterable
from functools import lru_cache

from memgraph.graph.references import REFERENCE
from memgraph.storage.index.catalog import Catalog, pack
from memgraph.storage.terms import term

_GRAPHS = "SELECT id, body, id IN (SELECT id FROM nodes) FROM graphs WHERE body IS NOT NULL"


def graphs(catalog: Catalog, ids: set[str] | None) -> Iterable[tuple[str, str, bool]]:
    """The id and body of these graphs, or of all, and whether each is a node."""
    if ids is None:
        return catalog.execute(_GRAPHS)
    return (row for graph in ids for row in catalog.rows(f"{_GRAPHS} AND id = ?", graph))


def changed_since(catalog: Catalog, sequence: int) -> list[str]:
    return catalog.column("SELECT id FROM graphs WHERE sequence > ?", sequence)


def node_ids(catalog: Catalog) -> list[str]:
    return catalog.column("SELECT id FROM nodes")


def nodes_with_references(catalog: Catalog) -> list[tuple[str, str]]:
    referring = "SELECT id, body FROM nodes JOIN graphs USING(id) WHERE instr(body, ?)"
    return catalog.rows(referring, pack("", [term(REFERENCE)]))


def own_terms(catalog: Catalog) -> list[str]:
    """The graphs of the terms that the project added to the schema, or amended."""
    return catalog.column("SELECT id FROM graphs WHERE id > 'ns:' AND id < 'ns;' AND body IS NOT NULL")


def parallel_links(catalog: Catalog) -> list[str]:
    """Links that are not closed, and share their source, relation and target with another."""
    return _parallel_links(catalog, catalog.sequence)


@lru_cache(maxsize=1)
def _parallel_links(catalog: Catalog, sequence: int) -> list[str]:
    return catalog.column(
        """SELECT id FROM link_rows WHERE (source, relation, target) IN (
            SELECT source, relation, target FROM link_rows WHERE closure IS NULL
            GROUP BY source, relation, target HAVING count(*) > 1)"""
    )
