"""What documents ask of the catalog."""

from memgraph.graph.schema import RESERVED_TRIGGER
from memgraph.graph.view import Node, View
from memgraph.storage.vocabulary import Sys


def roots(view: View) -> list[Node]:
    """The documents, oldest first."""
    flagged = "SELECT graph FROM attributes WHERE name = ? AND value = 'true'"
    return view.nodes(f"WHERE id IN ({flagged}) AND NOT forgotten ORDER BY created, id", Sys.DOC_ROOT)


def linked(view: View, node_id: str, relation: str, *, outgoing: bool) -> list[Node]:
    """Oldest first, forgotten ones included."""
    near, far = ("source", "target") if outgoing else ("target", "source")
    ends = f"SELECT {far} FROM holding_links WHERE {near} = ?1 AND relation = ?2"
    found = view.nodes(f"WHERE id IN ({ends}) AND id != ?1", node_id, relation)
    return sorted(found, key=lambda node: (node.created, node.id))


def next_links_under(view: View, parent_id: str) -> list[tuple[str, str]]:
    """Source and target of each `next` link that starts at a child."""
    return view.catalog.rows(
        "SELECT step.source, step.target FROM holding_links AS child"
        " CROSS JOIN holding_links AS step ON step.source = child.target"
        " WHERE child.source = ? AND child.relation = 'contains' AND step.relation = 'next'",
        parent_id,
    )


def children_without_next(view: View, parent_id: str, most: int) -> list[str]:
    return view.catalog.column(
        "SELECT target FROM holding_links AS child WHERE source = ? AND relation = 'contains' AND NOT EXISTS"
        " (SELECT 1 FROM holding_links WHERE source = child.target AND relation = 'next') LIMIT ?",
        parent_id,
        most,
    )


def reserved_thoughts(view: View) -> list[Node]:
    """Oldest first."""
    return view.nodes("WHERE trigger = ? AND NOT forgotten ORDER BY created, id", RESERVED_TRIGGER)
