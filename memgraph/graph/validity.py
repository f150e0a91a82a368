"""The one answer to "is this true now?": when a link holds, a node is current and a matter is open.

SQL reads links through the view `holding_links`, and nodes through the conditions here.
"""

from collections import defaultdict
from datetime import datetime

from memgraph.storage.anchors import ANCHORED
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.intervals import present_interval
from memgraph.storage.resource import Resource

# By trigger, the incoming links that close an open matter.
CLOSED_BY = {
    "question": ("answers", "resolves"),
    "tension": ("resolves",),
    "prediction": ("validates", "invalidates"),
    "hypothesis": ("validates", "invalidates"),
}
# The relations that make their target outdated.
OVERRULING = ("supersedes", "invalidates")
# The states of a link that holds or is yet to begin. In an f-string it is an SQL list.
NOT_ENDED = ("open", "scheduled")
# The statuses of a task that is no longer open.
FINISHED = ("done", "completed", "finished", "closed", "cancelled")


def holds(link: Resource, now: datetime) -> bool:
    return present_interval(link).covers(now)


def has_not_ended(link: Resource, now: datetime) -> bool:
    """It holds, or is yet to begin."""
    return present_interval(link)._replace(starts=None).covers(now)


def pointed_at(*relations: str) -> str:
    """SQL about a row of `nodes`: a link of one of these relations holds to it from another remembered node."""
    return (
        "EXISTS(SELECT 1 FROM holding_links CROSS JOIN nodes other ON other.id = source WHERE target = nodes.id"
        f" AND relation IN ({', '.join(map(repr, relations))}) AND source != target AND NOT other.forgotten)"
    )


# Follows `supersedes` from {node} to later nodes, and on through those that are forgotten.
_SUCCESSORS = """
WITH RECURSIVE later(id, forgotten) AS (
    SELECT {node}, 1
    UNION
    SELECT successor.id, successor.forgotten FROM later
    CROSS JOIN holding_links ON target = later.id AND relation = 'supersedes'
    CROSS JOIN nodes successor ON successor.id = source
    WHERE later.forgotten)
SELECT id FROM later WHERE NOT forgotten AND id != {node}"""
# Few nodes are, and this index is small enough to stay in memory.
_CHALLENGED = (
    "EXISTS(SELECT 1 FROM link_rows INDEXED BY links_challenging"
    " WHERE target = nodes.id AND relation IN ('supersedes', 'invalidates'))"
)

# Conditions on a row of `nodes`.
SUPERSEDED = f"({_CHALLENGED} AND EXISTS({_SUCCESSORS.format(node='nodes.id')}))"
INVALIDATED = f"({_CHALLENGED} AND {pointed_at('invalidates')})"
CURRENT = f"(NOT nodes.forgotten AND NOT nodes.retired AND NOT {SUPERSEDED} AND NOT {INVALIDATED})"
# Steps from model to model in the index, where a plain "forgotten" would read every node.
FORGOTTEN = """forgotten = 1 AND model IN (
WITH RECURSIVE models(name) AS (
    SELECT min(model) FROM nodes
    UNION ALL SELECT (SELECT min(model) FROM nodes WHERE model > models.name) FROM models WHERE models.name IS NOT NULL)
SELECT name FROM models)"""
# An anchor links a node to a file.
UNLINKED = (
    f"NOT EXISTS(SELECT 1 FROM attributes WHERE name = '{ANCHORED}' AND value = nodes.id)"
    " AND NOT EXISTS(SELECT 1 FROM holding_links WHERE source = nodes.id AND target != source)"
    " AND NOT EXISTS(SELECT 1 FROM holding_links WHERE target = nodes.id AND target != source)"
)


def open_matter(*triggers: str) -> str:
    """SQL about a row of `nodes`: it has one of these triggers, is current, and nothing has closed it."""
    unclosed = [f"nodes.trigger = {trigger!r} AND NOT {pointed_at(*CLOSED_BY[trigger])}" for trigger in triggers]
    # The test for '' lets SQLite use the partial index on triggers.
    among = f"nodes.trigger IN ({', '.join(map(repr, triggers))}) AND nodes.trigger != ''"
    return f"({among} AND {CURRENT} AND ({' OR '.join(unclosed)}))"


UNRESOLVED = open_matter("question", "tension")

_IS_CURRENT = f"SELECT {CURRENT} FROM nodes WHERE id = ?"
_IS_OPEN = f"SELECT {open_matter(*CLOSED_BY)} FROM nodes WHERE id = ?"
_SUCCESSORS_NEWEST_FIRST = (
    f"SELECT id FROM nodes WHERE id IN ({_SUCCESSORS.format(node='?1')}) ORDER BY created DESC, id"
)
_CHAIN = """
WITH RECURSIVE chain(id) AS (
    SELECT ?1 UNION SELECT {far} FROM chain CROSS JOIN holding_links ON {near} = chain.id AND relation = 'supersedes')
"""
_EARLIER = _CHAIN.format(near="source", far="target")
_FORKS = (
    f"{_EARLIER} SELECT id FROM chain"
    " WHERE (SELECT count(*) FROM holding_links WHERE target = chain.id AND relation = 'supersedes') > 1"
)
_HEADS = f"{_CHAIN.format(near='target', far='source')} SELECT id FROM chain CROSS JOIN nodes USING(id) WHERE {CURRENT}"
_SUPERSEDING_COMMITS = """
SELECT source, (SELECT commit_id FROM versions WHERE graph = link.id ORDER BY counter, commit_id LIMIT 1)
FROM holding_links link WHERE target = ? AND relation = 'supersedes' AND source != target"""
_SCHEDULED = "link_rows INDEXED BY links_scheduled WHERE starts IS NOT NULL OR ends > 0"
_BOUNDS_PASSED = f"SELECT total(starts <= now()) + total(ends <= now()) FROM {_SCHEDULED}"


def is_current(catalog: Catalog, node_id: str) -> bool:
    return bool(catalog.scalar(_IS_CURRENT, node_id))


def is_open(catalog: Catalog, node_id: str) -> bool:
    """Whether it is a question, tension, prediction or hypothesis that still waits for its answer."""
    return bool(catalog.scalar(_IS_OPEN, node_id))


def successors(catalog: Catalog, node_id: str) -> list[str]:
    """The nearest remembered nodes that supersede it, newest first."""
    return catalog.column(_SUCCESSORS_NEWEST_FIRST, node_id)


def predecessors(catalog: Catalog, node_id: str) -> list[str]:
    """Every node that it supersedes, directly or not."""
    return catalog.column(f"{_EARLIER} SELECT id FROM chain WHERE id != ?1", node_id)


def rivals(catalog: Catalog, node_id: str) -> dict[str, list[str]]:
    """For the node and its predecessors, those that have competing current successors, with these successors.

    Successors that one commit gave are parts of a split, and do not compete.
    """
    found = {}
    for fork in catalog.column(_FORKS, node_id):
        sides = successors_by_commit(catalog, fork)
        heads = set().union(*sides)
        if heads not in sides:
            found[fork] = sorted(heads)
    return found


def successors_by_commit(catalog: Catalog, node_id: str) -> list[set[str]]:
    """For each commit that superseded the node, the current nodes that its successors lead to."""
    heads: dict[str | None, set[str]] = defaultdict(set)
    for successor, commit in catalog.rows(_SUPERSEDING_COMMITS, node_id):
        heads[commit].update(catalog.column(_HEADS, successor))
    return list(heads.values())


def contested_nodes(catalog: Catalog) -> dict[str, list[str]]:
    """`rivals` for the whole project."""
    forks = (
        "SELECT target FROM link_rows INDEXED BY links_challenging WHERE relation IN ('supersedes', 'invalidates')"
        " GROUP BY target HAVING count(*) > 1"
    )
    found: dict[str, list[str]] = {}
    for fork in catalog.column(forks):
        found |= rivals(catalog, fork)
    return found


def replaced_by_rivals(catalog: Catalog) -> dict[tuple[str, ...], list[str]]:
    """For each set of competing successors, the nodes that they compete to replace. Each set is one conflict."""
    found: dict[tuple[str, ...], list[str]] = {}
    for replaced, competing in sorted(contested_nodes(catalog).items()):
        found.setdefault(tuple(competing), []).append(replaced)
    return found


def scheduled_links(catalog: Catalog) -> list[str]:
    """Those with a start or an end that lay ahead when it was written."""
    return catalog.column(f"SELECT id FROM {_SCHEDULED}")


def bounds_passed(catalog: Catalog) -> int:
    """Changes when a link begins or ends by the clock alone, so that what was derived before is known to be old."""
    return int(catalog.scalar(_BOUNDS_PASSED))
