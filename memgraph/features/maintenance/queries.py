"""What `check` and `doctor` ask of the catalog."""

import json
from typing import NamedTuple

from memgraph.graph.view import Node, View
from memgraph.storage.erasure import Erasures


class Totals(NamedTuple):
    commits: int
    nodes: int
    conflicted: int  # resources with a merge conflict
    unsealed: int  # files of an unfinished import


def totals(view: View) -> Totals:
    counts = """SELECT (SELECT count(*) FROM commits), (SELECT count(*) FROM nodes),
        (SELECT count(*) FROM graphs WHERE conflicted),
        (SELECT count(*) FROM files WHERE state != 'held' AND state = 'unsealed')"""
    return Totals(*view.catalog.rows(counts)[0])


def index_is_sound(view: View) -> bool:
    return bool(view.catalog.scalar("PRAGMA quick_check") == "ok")


def absent_parents(view: View) -> list[tuple[str, str]]:
    """Each commit with a parent that is not here, and that parent."""
    absent = "NOT EXISTS(SELECT 1 FROM commits WHERE id = parent)"
    return view.catalog.rows(f"SELECT child, parent FROM parents WHERE {absent} ORDER BY 1, 2")


def remembered_of_model(view: View, model: str) -> list[Node]:
    return view.nodes("WHERE model = ? AND forgotten = 0 ORDER BY name, id", model)


def files_touched_by(view: View, erasures: Erasures) -> list[str]:
    """The paths of the commits, and of their copies, of which the index may be hiding a part."""
    return view.catalog.column(
        "SELECT ltrim(folder || '/' || name, '/') FROM files WHERE commit_id IN ("
        " SELECT commit_id FROM versions WHERE erased OR graph IN (SELECT value FROM json_each(?))"
        " UNION SELECT value FROM json_each(?)) ORDER BY name",
        json.dumps([graph for graph, _, _ in erasures.spans]),
        json.dumps([*erasures.messages]),
    )
