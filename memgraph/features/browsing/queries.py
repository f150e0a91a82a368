"""What the web page asks the catalog."""

from collections.abc import Iterable

from memgraph.graph.census import AMONG, listed
from memgraph.graph.transaction import PROJECT_GRAPH
from memgraph.graph.validity import FORGOTTEN
from memgraph.graph.view import Link, Node, View
from memgraph.text.terms import quoted

# Where a node falls in the order of creation: its time, and its number among those of one time.
Place = tuple[str, int]

_LINK = "SELECT id, source, relation, target, state FROM links"
_BETWEEN_PLACES = "(created, number) BETWEEN (?, ?) AND (?, ?)"
_LAST_CHARACTER = "x'f7bfbfbf'"  # sorts after any text that UTF-8 can hold


def count_forgotten(view: View) -> int:
    return int(view.catalog.scalar("SELECT count(*) FROM nodes WHERE forgotten"))


def last_forgotten(view: View, most: int, offset: int) -> list[Node]:
    changed = "SELECT max(time) FROM versions JOIN commits ON commits.id = commit_id WHERE graph = nodes.id"
    return view.nodes(f"WHERE forgotten ORDER BY ({changed}) DESC, number LIMIT ? OFFSET ?", most, offset)


def count_all_nodes(view: View) -> int:
    """The forgotten too."""
    return int(view.catalog.scalar("SELECT count(*) FROM nodes"))


def all_nodes(view: View) -> list[Node]:
    """The forgotten too, oldest first."""
    return view.nodes("ORDER BY created, id")


def of_model(view: View, model: str, most: int, offset: int) -> list[Node]:
    return view.nodes("WHERE model = ? AND forgotten = 0 ORDER BY created DESC LIMIT ? OFFSET ?", model, most, offset)


def of_trigger(view: View, trigger: str, most: int, offset: int) -> list[Node]:
    where = "WHERE trigger = ? AND trigger != '' AND NOT forgotten"
    return view.nodes(f"{where} ORDER BY created DESC LIMIT ? OFFSET ?", trigger, most, offset)


def share_with_trigger(view: View, newest: int) -> float | None:
    share: float | None = view.catalog.scalar(
        "SELECT avg(trigger != '') FROM (SELECT trigger FROM nodes ORDER BY created DESC LIMIT ?)", newest
    )
    return share


def forgotten_nodes(view: View, created_by: str) -> list[Node]:
    return view.nodes(f"WHERE {FORGOTTEN} AND created <= ?", created_by)


def named_from(view: View, beginning: str, most: int) -> list[str]:
    """Nodes whose folded name or alias begins so."""
    return view.catalog.column(
        f"SELECT id FROM names JOIN nodes ON id = node WHERE folded >= ?1 AND folded < ?1 || {_LAST_CHARACTER}"
        " AND kind < 2 AND NOT forgotten LIMIT ?2",
        beginning,
        most,
    )


def completions(view: View, typed: list[str], most: int) -> list[str]:
    """Nodes whose name has all the words, of which the last may be unfinished."""
    endings = view.catalog.column(
        f"SELECT word FROM name_words WHERE word >= ?1 AND word < ?1 || {_LAST_CHARACTER} LIMIT 12", typed[-1]
    )
    last = " OR ".join(map(quoted, endings or typed[-1:]))
    query = " AND ".join([*map(quoted, typed[:-1]), f"({last})"])
    within = "WHERE number IN (SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?)"
    return [node.id for node in view.nodes(within, f"name: ({query})", most)]


def place_after(view: View, place: Place, skipped: int) -> Place:
    following = "SELECT created, number FROM nodes WHERE (created, number) > (?, ?) ORDER BY 1, 2 LIMIT 1 OFFSET ?"
    created, number = view.catalog.rows(following, *place, skipped)[0]
    return created, number


def places(view: View, ids: Iterable[str]) -> dict[str, Place]:
    rows = view.catalog.rows(f"SELECT id, created, number FROM nodes WHERE id IN {AMONG}", listed(ids))
    return {node: (created, number) for node, created, number in rows}


def nodes_between(view: View, start: Place, end: Place, most: int) -> list[Node]:
    return view.nodes(f"WHERE {_BETWEEN_PLACES} ORDER BY created, number LIMIT ?", *start, *end, most)


def tally_between(view: View, start: Place, end: Place, created_by: str) -> list[tuple[str, str, str, int]]:
    """How many nodes there are of each model, trigger and agent."""
    tally = (
        f"SELECT model, trigger, agent, count(*) FROM nodes WHERE {_BETWEEN_PLACES} AND created <= ? GROUP BY 1, 2, 3"
    )
    return view.catalog.rows(tally, *start, *end, created_by)


def ever_linked_to(view: View, ids: list[str], most: int) -> list[str]:
    """In either direction, whether or not the link holds now."""
    return view.catalog.column(
        f"SELECT target FROM links WHERE source IN {AMONG}"
        f" UNION ALL SELECT source FROM links WHERE target IN {AMONG} LIMIT ?",
        listed(ids),
        listed(ids),
        most,
    )


def all_links_from(view: View, ids: Iterable[str], most: int) -> list[Link]:
    """Whether or not they hold now."""
    return [Link(*row) for row in view.catalog.rows(f"{_LINK} WHERE source IN {AMONG} LIMIT ?", listed(ids), most)]


def page_of_links(view: View, node_id: str, most: int, offset: int) -> tuple[list[Link], int]:
    """Those that hold come first. With the number on all pages."""
    either = "WHERE (source = ?1 OR target = ?1) AND state != 'removed'"
    order = "ORDER BY state != 'open', source != ?1, relation, id"
    rows = view.catalog.rows(f"{_LINK} {either} {order} LIMIT ?2 OFFSET ?3", node_id, most, offset)
    return [Link(*row) for row in rows], view.catalog.scalar(f"SELECT count(*) FROM links {either}", node_id)


def linked_by(view: View, node_id: str, relation: str, outgoing: bool, most: int) -> list[tuple[str, Node]]:
    """The id and the other end of each link of this relation that holds, oldest end first. Forgotten ends are last."""
    near, far = ("source", "target") if outgoing else ("target", "source")
    rows = view.catalog.rows(
        f"SELECT link.id, {far} FROM holding_links link CROSS JOIN nodes ON nodes.id = {far}"
        f" WHERE {near} = ? AND relation = ? ORDER BY forgotten, created LIMIT ?",
        node_id,
        relation,
        most,
    )
    return [(link, node) for link, other in rows if (node := view.node(other))]


def count_commits(view: View) -> int:
    return int(view.catalog.scalar("SELECT count(*) FROM commits"))


def agents(view: View, most: int) -> list[tuple[str, int, str]]:
    """The name, number of commits and last time of those who wrote last, in the order of their first commits."""
    return view.catalog.rows(
        "SELECT agent, amount, last FROM (SELECT agent, count(*) AS amount, min(time) AS first, max(time) AS last"
        " FROM commits WHERE agent != '' GROUP BY agent ORDER BY last DESC LIMIT ?) ORDER BY first, agent",
        most,
    )


def import_of(view: View, commit_id: str) -> tuple[str, str]:
    """The name and time of the import that a commit is part of. Both are empty for any other commit."""
    rows = view.catalog.rows(
        "SELECT seal.seals, seal.time FROM commits member JOIN commits seal ON seal.seals = member.member_of"
        " WHERE member.id = ?",
        commit_id,
    )
    group, time = rows[0] if rows else ("", "")
    return group, time


def tips(view: View, most: int) -> list[str]:
    return view.catalog.column("SELECT id FROM tips ORDER BY id LIMIT ?", most)


def commit_time(view: View, commit_id: str) -> str:
    """Empty if there is no such commit."""
    return view.catalog.scalar("SELECT time FROM commits WHERE id = ?", commit_id) or ""


def count_commits_after(view: View, time: str, commit_id: str) -> int:
    return int(view.catalog.scalar("SELECT count(*) FROM commits WHERE (time, id) > (?, ?)", time, commit_id))


def commit_from_end(view: View, skipped: int) -> str:
    """Empty if there are too few."""
    return view.catalog.scalar("SELECT id FROM commits ORDER BY time DESC, id DESC LIMIT 1 OFFSET ?", skipped) or ""


def commits_before(view: View, commit_id: str | None, agent: str | None, most: int) -> list[str]:
    """Those that this mode may see, newest first."""
    return view.catalog.column(
        "SELECT id FROM commits WHERE (time, id) < (?1, ?2) AND (?3 IS NULL OR agent = ?3)"
        " AND EXISTS(SELECT 1 FROM graphs WHERE graphs.id = commits.id AND body IS NOT NULL)"
        " ORDER BY time DESC, id DESC LIMIT ?4",
        commit_time(view, commit_id) if commit_id else "~",
        commit_id or "",
        agent,
        most,
    )


def written_by(view: View, commit_id: str) -> tuple[list[str], list[str], list[str]]:
    """Its nodes, its links and the rest."""
    rows = view.catalog.rows(
        "SELECT value, EXISTS(SELECT 1 FROM nodes WHERE id = value), EXISTS(SELECT 1 FROM links WHERE id = value)"
        " FROM json_each(?) WHERE value != ?",
        listed(view.catalog.scalar("SELECT wrote FROM commits WHERE id = ?", commit_id).split()),
        PROJECT_GRAPH,
    )
    return (
        [graph for graph, is_node, _ in rows if is_node],
        [graph for graph, _, is_link in rows if is_link],
        [graph for graph, is_node, is_link in rows if not is_node and not is_link],
    )


def was_created_by(view: View, graph: str, commit_id: str) -> bool:
    first = "SELECT counter = 1 FROM versions WHERE graph = ? AND commit_id = ?"
    return bool(view.catalog.scalar(first, graph, commit_id))
