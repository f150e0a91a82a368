"""The part of the graph that recall's query can reach, as an Oxigraph store.

The published triple index lags behind the catalog, and opening it costs more than a recall. The catalog only says
which links touch a node; whether they count is left to the query.
"""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pyoxigraph import RdfFormat, Store

from memgraph.graph.validity import CURRENT, FORGOTTEN, NOT_ENDED
from memgraph.graph.view import View
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys

# A node with more links is a hub.
MOST_SORTED = 1_000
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
# These read a hub's links from an index alone, and look up only the nodes of one slice.
_COUNT_UP_TO = f"SELECT count(*) FROM (SELECT 1 FROM ({_TOUCHING}) LIMIT ?2)"
_SIDES = (("source = ?1", "target"), ("target = ?1 AND source != ?1", "source"))
_IN_INDEX_ORDER = " UNION ALL ".join(
    f"SELECT * FROM (SELECT link_rows.id, {other} FROM link_rows CROSS JOIN nodes ON nodes.id = {other}"
    f" WHERE {side} AND {is_current} ORDER BY relation, {other} LIMIT -1)"
    for is_current in (CURRENT, f"NOT {CURRENT}")
    for side, other in _SIDES
)
_FORGOTTEN = f"SELECT id FROM nodes WHERE {FORGOTTEN}"
_TALLY = " UNION ALL ".join(
    f"SELECT relation, count(*) FROM links WHERE {side} AND state IN {NOT_ENDED} AND {other} NOT IN ({_FORGOTTEN})"
    " GROUP BY relation"
    for side, other in _SIDES
)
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


def is_hub(view: View, node_id: str) -> bool:
    return bool(view.catalog.scalar(_COUNT_UP_TO, node_id, MOST_SORTED + 1) > MOST_SORTED)


def links_touching(view: View, node_id: str, most: int = -1, skip: int = 0) -> list[Touching]:
    """Ended ones too. They come in the query's order, so that they can be read a slice at a time."""
    return list(map(Touching._make, view.catalog.rows(_IN_RECALL_ORDER, node_id, most, skip)))


def links_of_hub(view: View, node_id: str, most: int, skip: int) -> list[Touching]:
    """Like `links_touching`, but by id where that goes by name, which takes every neighbour's name to decide."""
    return list(map(Touching._make, view.catalog.rows(f"{_IN_INDEX_ORDER} LIMIT ?2 OFFSET ?3", node_id, most, skip)))


def links_by_relation(view: View, node_id: str) -> Counter[str]:
    """How many links recall shows today, without reading them."""
    tally = Counter[str]()
    for relation, amount in view.catalog.rows(_TALLY, node_id):
        tally[relation] += amount
    return tally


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
