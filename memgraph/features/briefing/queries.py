"""What the briefs ask the catalog. Hooks run these, so each is bounded."""

from collections.abc import Iterator
from itertools import islice

from memgraph.features.state.model import DEAD_END, EPOCH_ID, RECORD, STATE
from memgraph.graph.census import AMONG, listed
from memgraph.graph.learned import LEARNER, WRITTEN
from memgraph.graph.validity import CLOSED_BY, CURRENT, FINISHED, open_matter, pointed_at
from memgraph.graph.view import Node, View
from memgraph.storage.anchors import ANCHORED
from memgraph.storage.index.projection import main_text, searchable_texts
from memgraph.storage.vocabulary import Sys

SCANNED = 2_000
_NOT_NOTES = (STATE, DEAD_END, "Decision", "Constraint", "Task", "Preference", "Document")
_CLAIMS_WITH_STATUS = (
    "FROM attributes member CROSS JOIN attributes standing ON standing.graph = member.graph"
    f" WHERE member.name = '{Sys.IN_VIEW}' AND member.value = ? AND standing.name = 'status' AND standing.value = ?"
)
_VISIBLE_COMMITS = (
    "SELECT id, time, agent FROM commits"
    " WHERE EXISTS(SELECT 1 FROM graphs WHERE graphs.id = commits.id AND body IS NOT NULL)"
    f" AND coalesce(agent, '') NOT GLOB '{LEARNER}*'"
)


def count_claims(view: View, view_name: str, status: str) -> int:
    return int(view.catalog.scalar(f"SELECT count(*) {_CLAIMS_WITH_STATUS}", view_name, status))


def claims(view: View, view_name: str, status: str, most: int) -> list[Node]:
    """By name."""
    within = f"WHERE id IN (SELECT member.graph {_CLAIMS_WITH_STATUS} LIMIT ?) ORDER BY name, id"
    return view.nodes(within, view_name, status, most)


def count_dead_ends(view: View) -> int:
    """Up to SCANNED."""
    declared = f"SELECT count(*) FROM (SELECT 1 FROM nodes WHERE model = ? AND forgotten = 0 AND {WRITTEN} LIMIT ?)"
    return int(view.catalog.scalar(declared, DEAD_END, SCANNED))


def in_merge_conflict(view: View, most: int) -> list[Node]:
    """Nodes over which, or over one of whose links, two branches disagree."""
    disputed = "SELECT coalesce(source, graphs.id) FROM graphs LEFT JOIN link_rows USING(id) WHERE conflicted LIMIT ?"
    return view.nodes(f"WHERE id IN ({disputed}) AND NOT forgotten ORDER BY name, id", most)


def newest_current(view: View, model: str, most: int, origin: str = WRITTEN) -> list[Node]:
    return _newest(view, "model = ? AND forgotten = 0", model, CURRENT, most, origin)


def newest_open(view: View, trigger: str, most: int) -> list[Node]:
    return _newest(view, "trigger = ? AND trigger != ''", trigger, open_matter(trigger), most)


def _newest(view: View, indexed: str, value: str, condition: str, most: int, origin: str = WRITTEN) -> list[Node]:
    """Tests the costly condition node by node, and stops when there are enough."""
    numbers = view.catalog.column(
        f"SELECT number FROM nodes WHERE {indexed} AND {origin} ORDER BY created DESC LIMIT ?", value, SCANNED
    )
    found = (node for number in numbers for node in view.nodes(f"WHERE number = ? AND {condition}", number))
    return list(islice(found, most))


def open_tasks(view: View, most: int) -> list[Node]:
    unresolved = _newest(
        view, "model = ? AND forgotten = 0", "Task", f"{CURRENT} AND NOT {pointed_at('resolves')}", SCANNED
    )
    return [task for task in unresolved if view.content(task.id).text("status").lower() not in FINISHED][:most]


def latest_notes(view: View, most: int, *, records: bool = True) -> Iterator[Node]:
    """Among the newest nodes, the current ones that say something and have no section of their own in a brief."""
    models = [*_NOT_NOTES] if records else [*_NOT_NOTES, RECORD]
    numbers = view.catalog.column(
        f"SELECT number FROM (SELECT number, model, trigger FROM nodes WHERE {WRITTEN}"
        " ORDER BY created DESC, number DESC LIMIT ?)"
        f" WHERE model NOT IN {AMONG} AND trigger NOT IN ('question', 'tension')",
        SCANNED,
        listed(models),
    )
    current = (node for number in numbers for node in view.nodes(f"WHERE number = ? AND {CURRENT}", number))
    return islice((node for node in current if _says_something(view, node)), most)


def latest_records(view: View, most: int) -> list[Node]:
    return [record for record in newest_current(view, RECORD, most + 2) if _says_something(view, record)][:most]


def _says_something(view: View, node: Node) -> bool:
    """False for a name that only ties notes together, and for the record that marks where recording began."""
    content = view.content(node.id)
    if node.model == RECORD:
        epoch = view.get(EPOCH_ID)
        is_root = content.flag(Sys.IMPORTED) and not content.has(Sys.FOLLOWS) and not content.has(Sys.IMPACTS)
        return not is_root and not (epoch and epoch.text(Sys.MARKER) == node.id)
    if any(text != node.name for text in searchable_texts(content)) or main_text(content):
        return True
    has_facts = any(link.relation != "hasPreference" for link in view.links(source=node.id))
    return has_facts and node.model not in ("Concept", "Skill", "Project")


def has_more_nodes_than(view: View, amount: int) -> bool:
    return bool(view.catalog.scalar("SELECT 1 FROM nodes LIMIT 1 OFFSET ?", amount))


def has_anchors(view: View) -> bool:
    return bool(view.catalog.scalar("SELECT 1 FROM attributes WHERE name = ? LIMIT 1", ANCHORED))


def newest_anchored(view: View, most: int) -> list[Node]:
    """The current ones among the newest nodes."""
    return view.nodes(
        f"WHERE number IN (SELECT number FROM nodes WHERE {WRITTEN} ORDER BY created DESC LIMIT ?)"
        f" AND EXISTS(SELECT 1 FROM attributes WHERE attributes.name = ? AND value = nodes.id) AND {CURRENT}"
        " ORDER BY +created DESC LIMIT ?",
        SCANNED,
        ANCHORED,
        most,
    )


def replaced_by(view: View, node_id: str) -> Node | None:
    """A remembered node that this one supersedes."""
    earlier = "SELECT target FROM holding_links WHERE source = ? AND relation = 'supersedes'"
    return next(iter(view.nodes(f"WHERE id IN ({earlier}) AND NOT forgotten LIMIT 1", node_id)), None)


def binding_neighbours(view: View, node_id: str, most: int) -> list[Node]:
    """The newest of the neighbours that matter to a task although they share no word with it."""
    return view.nodes(
        "JOIN (SELECT * FROM (SELECT source AS neighbour, relation FROM holding_links WHERE target = ?1 LIMIT ?2)"
        " UNION SELECT * FROM (SELECT target, relation FROM holding_links WHERE source = ?1 LIMIT ?2))"
        " ON neighbour = id WHERE id != ?1 AND NOT forgotten"
        " AND (model IN ('Decision', 'Constraint', 'Preference') OR trigger = 'decision'"
        " OR relation IN ('supersedes', 'invalidates', 'contradicts', 'answers', 'resolves')"
        f" OR {open_matter(*CLOSED_BY)}) ORDER BY created DESC, id LIMIT ?3",
        node_id,
        SCANNED,
        most,
    )


def newest_commits(view: View, most: int) -> Iterator[tuple[str, str, str]]:
    """The id, time and agent of each."""
    yield from view.catalog.execute(f"{_VISIBLE_COMMITS} ORDER BY time DESC, id DESC LIMIT ?", (most,))


def commits_writing(view: View, node_ids: list[str], most: int) -> Iterator[tuple[str, str, str]]:
    """Like `newest_commits`, for those that wrote one of the nodes."""
    wrote = f"id IN (SELECT commit_id FROM versions WHERE graph IN {AMONG})"
    select = f"{_VISIBLE_COMMITS} AND {wrote} ORDER BY time DESC, id DESC LIMIT ?"
    yield from view.catalog.execute(select, (listed(node_ids), most))
