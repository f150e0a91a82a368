"""What `check` and `doctor` ask of the catalog."""

from typing import NamedTuple

from memgraph.graph.view import Node, View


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
