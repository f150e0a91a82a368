"""Which of some nodes invite a move. Each answer keeps the order of the nodes given."""

from memgraph.graph.census import listed
from memgraph.graph.validity import CURRENT, INVALIDATED, SUPERSEDED, UNLINKED, open_matter, pointed_at
from memgraph.graph.view import View


def _among(view: View, ids: list[str], condition: str) -> list[str]:
    select = f"SELECT nodes.id FROM json_each(?) CROSS JOIN nodes ON nodes.id = value WHERE {condition} ORDER BY key"
    return view.catalog.column(select, listed(ids))


def untested(view: View, ids: list[str]) -> list[str]:
    return _among(view, ids, open_matter("prediction", "hypothesis"))


def unlinked(view: View, ids: list[str]) -> list[str]:
    return _among(view, ids, f"{UNLINKED} AND {CURRENT}")


def contested(view: View, ids: list[str]) -> list[str]:
    """Evidence stands against them, and nothing has taken their place."""
    return _among(view, ids, f"({INVALIDATED} OR {pointed_at('contradicts')}) AND NOT forgotten AND NOT {SUPERSEDED}")


def unimplemented(view: View, ids: list[str]) -> list[str]:
    return _among(view, ids, f"model = 'Decision' AND NOT {pointed_at('implements', 'expresses')} AND {CURRENT}")


def unquestioned(view: View, ids: list[str]) -> list[str]:
    beliefs = "trigger IN ('foundation', 'decision', 'model')"
    return _among(view, ids, f"{beliefs} AND NOT {pointed_at('questions', 'contradicts')} AND {CURRENT}")
