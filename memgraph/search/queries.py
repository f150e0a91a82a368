"""The catalog lookups of search, and of the tools built on it. A number is a node's row in the catalog."""

import json
from collections.abc import Iterable

from memgraph.graph import validity
from memgraph.graph.learned import WRITTEN
from memgraph.graph.resolve import ids_starting
from memgraph.graph.view import NODE_COLUMNS, Node, View
from memgraph.search.filters import Filter
from memgraph.storage.index.catalog import Catalog
from memgraph.text.tokens import fold

_LISTED = "IN (SELECT value FROM json_each(?))"
_REFUTABLE = "('prediction', 'hypothesis', 'decision')"
_REFUTED = f"trigger IN {_REFUTABLE} AND NOT forgotten AND {validity.INVALIDATED}"


def nodes_numbered(view: View, numbers: Iterable[int]) -> dict[int, Node]:
    rows = view.catalog.rows(f"SELECT number, {NODE_COLUMNS} FROM nodes WHERE number {_LISTED}", json.dumps([*numbers]))
    return {number: Node(*row) for number, *row in rows}


def numbers_of(view: View, ids: Iterable[str]) -> dict[str, int]:
    return dict(view.catalog.rows(f"SELECT id, number FROM nodes WHERE id {_LISTED}", json.dumps([*ids])))


def ids_of(view: View, numbers: Iterable[int]) -> dict[int, str]:
    return dict(view.catalog.rows(f"SELECT number, id FROM nodes WHERE number {_LISTED}", json.dumps([*numbers])))


def passing(view: View, ids: Iterable[str], only: Filter) -> list[str]:
    """Those of the nodes that are remembered and pass the filter."""
    sql = f"SELECT id FROM nodes WHERE id {_LISTED} AND NOT forgotten {only.sql}"
    return view.catalog.column(sql, json.dumps([*ids]), *only.arguments)


def all_passing(view: View, only: Filter) -> list[str]:
    return view.catalog.column(f"SELECT id FROM nodes WHERE NOT forgotten {only.sql}", *only.arguments)


def called(view: View, text: str, most: int, only: Filter) -> list[int]:
    """The nodes of which the whole text is a name, an alias, an earlier name or id, or the start of the id."""
    by_name = view.catalog.column(
        f"SELECT number FROM names JOIN nodes ON id = node WHERE folded = ? AND NOT forgotten {only.sql}"
        " ORDER BY kind, number DESC LIMIT ?",
        fold(text),
        *only.arguments,
        most,
    )
    ids = ids_starting(view, text)
    return [*by_name, *numbers_of(view, passing(view, ids, only)).values()] if ids else by_name


def superseded_among(view: View, ids: Iterable[str]) -> set[str]:
    sql = f"SELECT id FROM nodes WHERE id {_LISTED} AND {validity.SUPERSEDED}"
    return set(view.catalog.column(sql, json.dumps([*ids])))


def highest_number(catalog: Catalog) -> int:
    """Nearly the number of nodes, and known at once."""
    return int(catalog.scalar("SELECT max(number) FROM nodes") or 0)


def count_remembered(view: View) -> int:
    return int(view.catalog.scalar("SELECT count(*) FROM nodes WHERE NOT forgotten"))


def newest_of_model(view: View, model: str, most: int, *, learned: bool = True) -> list[Node]:
    """The current ones."""
    wanted = validity.CURRENT if learned else f"{WRITTEN} AND {validity.CURRENT}"
    return view.nodes(f"WHERE model = ? AND forgotten = 0 AND {wanted} ORDER BY created DESC LIMIT ?", model, most)


def newest_with_trigger(view: View, trigger: str, most: int | None, *, unresolved: bool, outdated: bool) -> list[Node]:
    """With `outdated`, superseded and forgotten nodes follow the others."""
    is_outdated = f"(forgotten OR {validity.SUPERSEDED})"
    conditions = ["trigger = ?", "trigger != ''"]
    if not outdated:
        conditions.append(f"NOT {is_outdated}")
    if unresolved and trigger in validity.CLOSED_BY:
        conditions.append(f"NOT {validity.pointed_at(*validity.CLOSED_BY[trigger])}")
    order = f"{is_outdated}, created DESC" if outdated else "created DESC"
    return view.nodes(f"WHERE {' AND '.join(conditions)} ORDER BY {order} LIMIT ?", trigger, most or -1)


def newest_refuted(view: View, most: int) -> list[Node]:
    """Predictions, hypotheses and decisions that evidence invalidates."""
    targets = "SELECT target FROM holding_links WHERE relation = 'invalidates' LIMIT 1000"
    return view.nodes(f"WHERE id IN ({targets}) AND +{_REFUTED} ORDER BY +created DESC, id DESC LIMIT ?", most)


def refuted_or_of_model(model: str) -> Filter:
    return Filter().also(f"(model = ? OR ({_REFUTED}))", model)


def neighbours(view: View, node_id: str, most: int, *, outgoing: bool) -> list[tuple[str, Node]]:
    """The relation of each link that holds now, and the current node at its other end."""
    near, far = ("source", "target") if outgoing else ("target", "source")
    rows = view.catalog.rows(
        f"SELECT link.relation, {NODE_COLUMNS} FROM holding_links link CROSS JOIN nodes ON nodes.id = link.{far}"
        f" WHERE link.{near} = ? AND {validity.CURRENT} LIMIT ?",
        node_id,
        most,
    )
    return [(relation, Node(*row)) for relation, *row in rows]


def has_written(view: View) -> bool:
    """Whether any remembered node was not learned."""
    return bool(view.catalog.scalar(f"SELECT 1 FROM nodes WHERE {WRITTEN} AND NOT forgotten LIMIT 1"))


def count_passing(view: View, only: Filter, most: int) -> int:
    sql = f"SELECT count(*) FROM (SELECT 1 FROM nodes WHERE true {only.sql} LIMIT ?)"
    return int(view.catalog.scalar(sql, *only.arguments, most))
