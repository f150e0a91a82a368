"""What the analysis tools ask the catalog. Lists of nodes are newest first."""

from collections.abc import Iterable

from memgraph.graph.census import AMONG, listed
from memgraph.graph.schema import RESERVED_TRIGGER
from memgraph.graph.validity import CURRENT, SUPERSEDED, UNLINKED, open_matter, pointed_at
from memgraph.graph.view import Link, Node, View

# Ids are hashes, so the lowest ids are a uniform sample.
_SAMPLE = "(SELECT id FROM nodes WHERE NOT forgotten ORDER BY id LIMIT ?1)"


def _ids(view: View, condition: str, *arguments: object) -> list[str]:
    return view.catalog.column(f"SELECT id FROM nodes WHERE {condition} ORDER BY +created DESC, id", *arguments)


def newest(view: View, most: int) -> list[str]:
    return view.catalog.column("SELECT id FROM nodes ORDER BY created DESC, id LIMIT ?", most)


def current_among(view: View, ids: Iterable[str]) -> list[Node]:
    return view.nodes(f"WHERE id IN {AMONG} AND {CURRENT} ORDER BY +created DESC, id", listed(ids))


def outdated_among(view: View, ids: Iterable[str]) -> list[Node]:
    outdated = f"NOT forgotten AND NOT {CURRENT}"
    return view.nodes(f"WHERE id IN {AMONG} AND {outdated} ORDER BY +created DESC, id", listed(ids))


def superseded(view: View) -> list[str]:
    return _ids(view, f"NOT forgotten AND (retired OR {SUPERSEDED})")


def open_matters(view: View, trigger: str) -> list[str]:
    return _ids(view, open_matter(trigger))


def unlinked(view: View) -> list[str]:
    return _ids(view, f"{UNLINKED} AND {CURRENT}")


def without_concepts(view: View) -> list[str]:
    """Current resources that have links, but none to a concept."""
    return _ids(
        view,
        "model IN ('Decision', 'Pattern', 'Project', 'Task', 'Technology')"
        " AND NOT EXISTS(SELECT 1 FROM holding_links WHERE source = nodes.id AND relation = 'hasConcept')"
        f" AND NOT ({UNLINKED}) AND {CURRENT}",
    )


def unchecked_serendipity(view: View) -> list[str]:
    unchecked = _ids(view, f"trigger = 'serendipity' AND trigger != '' AND {CURRENT} AND NOT {pointed_at('validates')}")
    return [node for node in unchecked if not view.content(node).flag("validated")]


def linked_to_themselves(view: View) -> list[str]:
    return view.catalog.column(
        "SELECT DISTINCT source FROM holding_links CROSS JOIN nodes ON nodes.id = source"
        " WHERE source = target AND NOT forgotten ORDER BY source"
    )


def current_from(view: View, point: str, most: int) -> list[str]:
    """Current nodes in the order of their ids, from a point and round again."""
    return _ids_from(view, f"SELECT id FROM nodes WHERE {CURRENT}", point, most)


def links_from(view: View, point: str, most: int) -> list[str]:
    """Like `current_from`, for the links that hold between remembered nodes."""
    select = (
        "SELECT id FROM holding_links WHERE EXISTS(SELECT 1 FROM nodes WHERE nodes.id = source AND NOT forgotten)"
        " AND EXISTS(SELECT 1 FROM nodes WHERE nodes.id = target AND NOT forgotten)"
    )
    return _ids_from(view, select, point, most)


def _ids_from(view: View, select: str, point: str, most: int) -> list[str]:
    ids = view.catalog.column(f"{select} AND id >= ? ORDER BY id LIMIT ?", point, most)
    return ids + view.catalog.column(f"{select} AND id < ? ORDER BY id LIMIT ?", point, most - len(ids))


def sampled_unlinked(view: View, size: int) -> list[str]:
    return _ids(view, f"id IN {_SAMPLE} AND {UNLINKED}", size)


def sampled_thoughts(view: View, size: int) -> list[str]:
    """Reserved thinking if there is any, and otherwise all reasoning."""
    thinking = _ids(view, f"id IN {_SAMPLE} AND +trigger = ?2", size, RESERVED_TRIGGER)
    return thinking or _ids(view, f"id IN {_SAMPLE} AND +reasoning", size)


def sampled_matters(view: View, size: int) -> list[str]:
    """Current questions and tensions, open or not."""
    return _ids(view, f"id IN {_SAMPLE} AND +trigger IN ('question', 'tension') AND {CURRENT}", size)


def sampled_links(view: View, size: int) -> list[Link]:
    """Those that hold from the sampled nodes to other remembered nodes."""
    rows = view.catalog.rows(
        "SELECT link.id, source, relation, target, state FROM holding_links link CROSS JOIN nodes ON nodes.id = target"
        f" WHERE source IN {_SAMPLE} AND source != target AND NOT forgotten ORDER BY link.id LIMIT 3 * ?1",
        size,
    )
    return [Link(*row) for row in rows]


def count_ties(view: View, thought: str) -> int:
    """Its links, other than `next`, to and from remembered nodes that are not reserved thinking."""
    ties: int = view.catalog.scalar(
        "SELECT count(*) FROM (SELECT target AS other, relation FROM holding_links WHERE source = ?1"
        " UNION ALL SELECT source, relation FROM holding_links WHERE target = ?1) CROSS JOIN nodes ON id = other"
        " WHERE relation != 'next' AND other != ?1 AND NOT forgotten AND trigger != ?2",
        thought,
        RESERVED_TRIGGER,
    )
    return ties


def count_back_references(view: View, links: list[Link]) -> int:
    """How many of the links, other than `next`, lead from a newer node to an older one."""
    found: int = view.catalog.scalar(
        "SELECT count(*) FROM links CROSS JOIN nodes new ON new.id = source CROSS JOIN nodes old ON old.id = target"
        f" WHERE links.id IN {AMONG} AND relation != 'next' AND new.created > old.created",
        listed(link.id for link in links),
    )
    return found
