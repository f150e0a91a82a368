"""The SQL of the memory feature."""

import json
import re
from typing import Any, Literal

from memgraph.graph.validity import CURRENT, NOT_ENDED, UNLINKED
from memgraph.graph.view import Node, View
from memgraph.storage.index.catalog import unpack
from memgraph.storage.resource import Resource
from memgraph.text.terms import quoted
from memgraph.text.tokens import fold

_IS_VISIBLE = "EXISTS(SELECT 1 FROM graphs WHERE graphs.id = commits.id AND body IS NOT NULL)"
_LISTED = "SELECT value FROM json_each(?)"
# The models whose nodes people call by one word of their name.
_CALLED_FOR_SHORT = "('Person', 'Company', 'Project', 'Technology')"


def commits(
    view: View,
    most: int,
    *,
    agent: str | None = None,
    writing: list[str] | None = None,
    among: list[str] | None = None,
    since: str | None = None,
) -> list[str]:
    """Newest first. `writing` keeps those that wrote one of these graphs, and `since` is a timestamp."""
    conditions = [_IS_VISIBLE]
    arguments: list[Any] = []
    if agent:
        known = view.catalog.column("SELECT DISTINCT agent FROM commits")
        conditions.append(f"agent IN ({_LISTED})")
        arguments.append(json.dumps([name for name in known if fold(name) == fold(agent)]))
    if writing is not None:
        conditions.append(f"id IN (SELECT commit_id FROM versions WHERE graph IN ({_LISTED}))")
        arguments.append(json.dumps(writing))
    if among is not None:
        conditions.append(f"id IN ({_LISTED})")
        arguments.append(json.dumps(among))
    if since:
        conditions.append("time >= ?")
        arguments.append(since)
    sql = f"SELECT id FROM commits WHERE {' AND '.join(conditions)} ORDER BY time DESC, id DESC LIMIT ?"
    return view.catalog.column(sql, *arguments, most)


def agents(view: View) -> list[str]:
    return view.catalog.column(f"SELECT DISTINCT agent FROM commits WHERE {_IS_VISIBLE} ORDER BY agent")


def commit_path(view: View, commit_id: str) -> str:
    return str(view.catalog.scalar("SELECT path FROM commits WHERE id = ?", commit_id))


def commit_count(view: View) -> int:
    return int(view.catalog.scalar("SELECT count(*) FROM graphs WHERE type = 'Commit' AND body IS NOT NULL"))


def merge_conflict_count(view: View) -> int:
    return int(view.catalog.scalar("SELECT count(*) FROM graphs WHERE conflicted"))


def links_per_relation(view: View) -> dict[str, int]:
    return dict(view.catalog.rows("SELECT relation, count(*) FROM holding_links GROUP BY relation"))


def is_linked(view: View, node_id: str) -> bool:
    return bool(view.catalog.scalar(f"SELECT NOT ({UNLINKED}) FROM nodes WHERE id = ?", node_id))


def nodes_of_kind(view: View, column: Literal["model", "trigger"], value: str, most: int) -> tuple[list[Node], int]:
    """The newest, and how many there are."""
    where = f"WHERE {column} = ? AND forgotten = 0"
    total = view.catalog.scalar(f"SELECT count(*) FROM nodes {where}", value)
    return view.nodes(f"{where} ORDER BY created DESC, id LIMIT ?", value, most), total


def is_term_in_use(view: View, name: str) -> bool:
    """Whether a remembered node has this model, or a link that has not ended this relation."""
    sql = (
        "SELECT 1 FROM nodes WHERE model = ?1 AND forgotten = 0"
        f" UNION ALL SELECT 1 FROM links WHERE relation = ?1 AND state IN {NOT_ENDED}"
    )
    return bool(view.catalog.scalar(sql, name))


def current_nodes_matching(view: View, stored_form: re.Pattern[str]) -> list[Resource]:
    """Oldest first. The pattern is tried on a node's triples as they are stored, which spares parsing the rest."""
    sql = f"SELECT id, body FROM nodes CROSS JOIN graphs USING(id) WHERE {CURRENT} ORDER BY +created, id"
    return [unpack(graph, body) for graph, body in view.catalog.execute(sql) if stored_form.search(body)]


def things_named_with(view: View, words: list[str], most: int) -> list[Node]:
    """People, companies, projects and technologies with these words in their name."""
    return view.nodes(
        f"WHERE number IN (SELECT rowid FROM search WHERE search MATCH ?) AND +model IN {_CALLED_FOR_SHORT}"
        " AND NOT forgotten LIMIT ?",
        f"name: ({' AND '.join(map(quoted, words))})",
        most,
    )
