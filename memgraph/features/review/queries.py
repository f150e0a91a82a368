"""The review's questions to the catalog."""

import json
from collections.abc import Collection

from memgraph.graph.learned import WRITTEN
from memgraph.graph.validity import CURRENT, open_matter
from memgraph.graph.view import Node, View

_OF_OTHER_MODELS = f"model NOT IN (SELECT value FROM json_each(?)) AND {WRITTEN} AND {CURRENT}"


def newest_current(view: View, except_models: Collection[str], most: int) -> list[Node]:
    return view.nodes(f"WHERE {_OF_OTHER_MODELS} ORDER BY created DESC, id LIMIT ?", json.dumps([*except_models]), most)


def count_nodes(view: View) -> int:
    return int(view.catalog.scalar("SELECT count(*) FROM nodes"))


def questions_open_since(view: View, before: str) -> list[Node]:
    """Oldest first."""
    return view.nodes(f"WHERE {open_matter('question')} AND created < ? ORDER BY created, id", before)


def superseding_each_other(view: View) -> list[tuple[str, str]]:
    sql = """
    SELECT one.source, one.target FROM holding_links one
    JOIN holding_links back ON back.source = one.target AND back.target = one.source AND back.relation = one.relation
    WHERE one.relation = 'supersedes' AND one.source < one.target ORDER BY one.source, one.target"""
    return [(one, other) for one, other in view.catalog.rows(sql)]


def current_claims(view: View) -> list[Node]:
    return view.nodes(f"WHERE model = 'State' AND {CURRENT} ORDER BY created, id")
