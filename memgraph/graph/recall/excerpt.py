"""The part of the graph that recall's query can reach, as an Oxigraph store.

The published triple index lags behind the catalog, and opening it costs more than a recall. The catalog only says
which links touch a node; whether they count is left to the query.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from pyoxigraph import RdfFormat, Store

from memgraph.graph.validity import CURRENT, NOT_ENDED
from memgraph.graph.view import View
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys

# All that the query reads of a link or a node.
_PREDICATES = frozenset(
    map(
        term,
        (
            "linkSource",
            "linkTarget",
            "linkRelation",
            "linkValidFrom",
            "linkValidUntil",
            "linkCreatedAt",
            "linkInvalidatedAt",
            "name",
            "invalidated",
            "status",
            Sys.IN_VIEW,
        ),
    )
)
_TOUCHING = """
SELECT id AS link, relation, state, target AS other, 1 AS outgoing FROM links WHERE source = ?1
UNION ALL SELECT id, relation, state, source, 0 FROM links WHERE target = ?1 AND source != ?1"""
_WITH_OTHER_END = f"FROM ({_TOUCHING}) CROSS JOIN nodes ON nodes.id = other"
# Only inside a CASE does SQLite stop at the first part of a condition that decides it.
_IN_RECALL_ORDER = (
    f"SELECT link, other {_WITH_OTHER_END}"
    f" ORDER BY CASE WHEN {CURRENT} THEN 0 ELSE 1 END, outgoing DESC, relation, name, link LIMIT ?2 OFFSET ?3"
)
_TALLY = f"SELECT relation, count(*) {_WITH_OTHER_END} WHERE state IN {NOT_ENDED} AND NOT forgotten GROUP BY relation"
_CHALLENGES = """
WITH RECURSIVE challenges(source, relation, target) AS (
    SELECT source, relation, target FROM json_each(?)
    CROSS JOIN holding_links ON target = value AND relation IN ('supersedes', 'invalidates')
    UNION
    SELECT later.source, later.relation, later.target FROM challenges
    CROSS JOIN holding_links later ON later.target = challenges.source AND later.relation = 'supersedes')
SELECT * FROM challenges"""


class Touching(NamedTuple):
    link: str
    other_end: str


def links_touching(view: View, node_id: str, most: int = -1, skip: int = 0) -> list[Touching]:
    """Ended ones too. They come in the query's order, so that a hub can be read a slice at a time."""
    return list(map(Touching._make, view.catalog.rows(_IN_RECALL_ORDER, node_id, most, skip)))


def links_by_relation(view: View, node_id: str) -> dict[str, int]:
    """How many links recall shows today, without reading them."""
    return dict(view.catalog.rows(_TALLY, node_id))


def load_excerpt(view: View, start: str, links: Iterable[Touching]) -> tuple[Store, dict[str, Resource]]:
    """These links, their ends, and whatever supersedes or invalidates an end. Also their content, by id."""
    link_ids, node_ids = set(), {start}
    for link, other_end in links:
        link_ids.add(link)
        node_ids.add(other_end)
    lines = []
    for source, relation, target in view.catalog.rows(_CHALLENGES, json.dumps([*node_ids])):
        lines.append(f"{ref(source)} {term(relation)} {ref(target)} .\n")
        node_ids.add(source)
    resources = {resource.id: resource for resource in view.get_all(link_ids | node_ids)}
    for resource in resources.values():
        subject = ref(resource.id)
        for predicate, values in resource.properties.items():
            if predicate in _PREDICATES:
                for value in values:
                    lines.append(f"{subject} {predicate} {value} .\n")
    store = Store()
    store.load("".join(lines), RdfFormat.N_TRIPLES, lenient=True)
    return store, resources
