"""Keeps the catalog's lookup tables in step with each graph's content."""

from memgraph.storage.index.catalog import Catalog, pack, unpack
from memgraph.storage.merge import CONFLICT
from memgraph.storage.ontology import properties_marked
from memgraph.storage.resource import Resource
from memgraph.storage.terms import PREFIXES, lexical, term, timestamp
from memgraph.storage.text import fold, sketch, words

LINK = "CrossLink"
# What the `names` table holds, most binding first.
NAME, ALIAS, FORMER = 0, 1, 2

_TEXT_PREFIXES = (f"<{PREFIXES['mem']}", f"<{PREFIXES['meta']}")
_NOT_SEARCHED = frozenset(map(term, ("name", "label", "aliases", "capturedBy", "createdAt", "anchorCommit")))


def is_node(resource: Resource) -> bool:
    """Tasks, locks and the like are resources without a mem:name, which keeps them out of recall and search."""
    return resource.has("name") and resource.type != LINK


def main_text(node: Resource) -> str:
    return node.text("understanding") or node.text("rationale") or node.text("description")


def searchable_texts(node: Resource) -> list[str]:
    """The main text first."""
    texts = [
        lexical(value)
        for predicate, values in node.properties.items()
        if predicate.startswith(_TEXT_PREFIXES) and predicate not in _NOT_SEARCHED
        for value in values
        if value[0] == '"'
    ]
    return sorted(texts, key=main_text(node).__ne__)


def store_graph(
    catalog: Catalog, graph: str, resource: Resource | None, heads: tuple[tuple[str, ...], int] | None = None
) -> None:
    """Make `resource` the graph's content. Without `heads` the change is staged, and they stay as they are."""
    body = pack(graph, resource.triples()) if resource else None
    row = catalog.execute("SELECT body, heads, counter, type FROM graphs WHERE id = ?", (graph,)).fetchone()
    old_body, head_text, counter, kind = row or (None, "", 0, "")
    if heads:
        head_text, counter = " ".join(heads[0]), heads[1]
    if row and body == old_body:
        catalog.execute("UPDATE graphs SET heads = ?, counter = ? WHERE id = ?", (head_text, counter, graph))
        return
    catalog.execute(
        "REPLACE INTO graphs VALUES((SELECT coalesce(max(sequence), 0) + 1 FROM graphs), ?, ?, ?, ?, ?, ?)",
        (
            graph,
            resource.type if resource else kind,
            head_text,
            counter,
            bool(resource and resource.has(CONFLICT)),
            body,
        ),
    )
    number = _unproject(catalog, unpack(graph, old_body)) if old_body else None
    if resource:
        catalog.executemany("INSERT OR IGNORE INTO attributes VALUES(?, ?, ?)", _attributes(resource))
        if resource.type == LINK:
            project_link(catalog, resource, "closed" if resource.has("linkInvalidatedAt") else "open")
        elif is_node(resource):
            _project_node(catalog, resource, number)


def project_link(catalog: Catalog, link: Resource, state: str) -> None:
    ends = link.text("linkSource"), link.text("linkRelation"), link.text("linkTarget")
    catalog.execute(
        "REPLACE INTO links VALUES(?, ?, ?, ?, ?, ?)", (link.id, *ends, state, link.flag("sys:singleValued"))
    )


def _project_node(catalog: Catalog, node: Resource, number: int | None) -> None:
    name, created, forgotten = node.text("name"), node.time("createdAt"), node.flag("invalidated")
    facts = node.type, node.text("trigger"), node.text("capturedBy"), timestamp(created) if created else ""
    number = catalog.execute(
        "INSERT INTO nodes VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (number, node.id, name, *facts, node.flag("sys:reasoning"), forgotten),
    ).lastrowid
    catalog.executemany("INSERT OR IGNORE INTO names VALUES(?, ?, ?)", _names(node))
    if forgotten:
        return
    name_words = words(" ".join([name, *node.texts("aliases")]))
    catalog.executemany("INSERT OR IGNORE INTO name_words VALUES(?)", [(w,) for w in name_words if w.isalpha()])
    catalog.execute(
        "INSERT INTO search(rowid, name, body) VALUES(?, ?, ?)",
        (number, " ".join(name_words), " ".join(words(" ".join(searchable_texts(node))))),
    )
    keys = sketch(node.type, name, main_text(node))
    catalog.executemany("INSERT OR IGNORE INTO sketches VALUES(?, ?)", [(key, number) for key in keys])


def _unproject(catalog: Catalog, old: Resource) -> int | None:
    """Returns the node's row number, which its next content keeps."""
    catalog.executemany("DELETE FROM attributes WHERE name = ? AND value = ? AND graph = ?", _attributes(old))
    if old.type == LINK:
        # The ends stay known, so that "what was believed then" can still find the link.
        catalog.execute("UPDATE links SET state = 'removed' WHERE id = ?", (old.id,))
    if not is_node(old):
        return None
    number: int = catalog.scalar("SELECT number FROM nodes WHERE id = ?", old.id)
    catalog.execute("DELETE FROM nodes WHERE number = ?", (number,))
    catalog.execute("DELETE FROM search WHERE rowid = ?", (number,))
    catalog.executemany("DELETE FROM names WHERE folded = ? AND node = ?", [row[:2] for row in _names(old)])
    keys = sketch(old.type, old.text("name"), main_text(old))
    catalog.executemany("DELETE FROM sketches WHERE key = ? AND node = ?", [(key, number) for key in keys])
    return number


def _names(node: Resource) -> list[tuple[str, str, int]]:
    kinds = (("name", NAME), ("aliases", ALIAS), ("sys:formerName", FORMER), ("sys:formerId", FORMER))
    return [(fold(name), node.id, kind) for key, kind in kinds for name in node.texts(key)]


def _attributes(resource: Resource) -> list[tuple[str, str, str]]:
    return [(name, value, resource.id) for name in properties_marked("sys:indexed") for value in resource.texts(name)]
