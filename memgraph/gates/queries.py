"""What the gates ask the catalog. A link counts here from when it is written until it ends, even before it begins."""

from collections import Counter
from collections.abc import Iterator

from memgraph.graph.validity import NOT_ENDED
from memgraph.graph.view import Node, View
from memgraph.storage.index.catalog import pack, unpack
from memgraph.storage.resource import Resource
from memgraph.text.tokens import fold

_LINKED_BY = f"""
SELECT relation FROM links WHERE source = ?1 AND target != ?1 AND state IN {NOT_ENDED}
UNION ALL SELECT relation FROM links WHERE target = ?1 AND source != ?1 AND state IN {NOT_ENDED}"""
# Walks against the links, because a new successor has nothing above it.
_LEADS_TO = f"""
WITH RECURSIVE above(id) AS (
    SELECT ?3 UNION
    SELECT source FROM above CROSS JOIN links ON target = above.id AND relation = ?2 AND state IN {NOT_ENDED})
SELECT 1 FROM above WHERE id = ?1"""
_NEWEST_WITH_KEY = "SELECT * FROM (SELECT node FROM sketches WHERE key = ? ORDER BY node DESC LIMIT 6)"
_RESOURCES = "SELECT id, body FROM graphs WHERE body IS NOT NULL AND type != 'Commit'"


def linking_relations(view: View, node_id: str) -> Iterator[str]:
    """Of each link to or from another node."""
    return (relation for (relation,) in view.catalog.execute(_LINKED_BY, (node_id,)))


def leads_to(view: View, start: str, relation: str, end: str) -> bool:
    """In any number of steps, or none."""
    return bool(view.catalog.scalar(_LEADS_TO, start, relation, end))


def some_reasoning(view: View, most: int) -> list[str]:
    return view.catalog.column("SELECT id FROM nodes WHERE reasoning AND forgotten = 0 LIMIT ?", most)


def all_resources(view: View) -> Iterator[Resource]:
    """Without the commits."""
    return (unpack(*row) for row in view.catalog.execute(f"{_RESOURCES} ORDER BY id"))


def resources_stating(view: View, terms: str) -> list[Resource]:
    """Those whose N-Triples hold this text, their own IRI aside. It reads the whole table."""
    rows = view.catalog.rows(f"{_RESOURCES} AND instr(body, ?)", pack("", [terms]))
    return [unpack(*row) for row in rows]


def namesakes(view: View, name: str) -> list[Node]:
    """Nodes with this name or alias."""
    return view.nodes("WHERE id IN (SELECT node FROM names WHERE folded = ? AND kind < 2 LIMIT 50)", fold(name))


def sharing_sketch_keys(view: View, keys: frozenset[int], most: int = 7) -> list[Node]:
    """The nodes that have most of the keys. Of those with one key, only the newest few are looked at."""
    shared = Counter(view.catalog.column(" UNION ALL ".join([_NEWEST_WITH_KEY] * len(keys)), *keys))
    return [node for number, _ in shared.most_common(most) for node in view.nodes("WHERE number = ?", number)]
