"""Keeps the catalog's lookup tables in step with each graph's content."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from memgraph.storage.anchors import anchor_rows
from memgraph.storage.commit import Version
from memgraph.storage.index.catalog import Catalog, join_ids, pack, split_ids, unpack
from memgraph.storage.index.inserting import Rows
from memgraph.storage.intervals import OVER, present_interval
from memgraph.storage.lineage import Tip
from memgraph.storage.merge import CONFLICT
from memgraph.storage.ontology import properties_marked
from memgraph.storage.resource import Resource
from memgraph.storage.terms import PREFIXES, lexical, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp
from memgraph.text.memo import memoised
from memgraph.text.sketch import sketch
from memgraph.text.terms import index_terms
from memgraph.text.tokens import fold, words

LINK = "CrossLink"
# What the `names` table holds, most binding first.
NAME, ALIAS, FORMER = 0, 1, 2
_KINDS_OF_NAME = (("name", NAME), ("aliases", ALIAS), (Sys.FORMER_NAME, FORMER), (Sys.FORMER_ID, FORMER))

_TEXT_PREFIXES = (f"<{PREFIXES['mem']}", f"<{PREFIXES['meta']}")
_NOT_SEARCHED = frozenset(map(term, ("name", "label", "aliases", "capturedBy", "createdAt", "anchorCommit")))
_STORE_GRAPH = "REPLACE INTO graphs(id, type, heads, counter, gaps, conflicted, body) VALUES(?, ?, ?, ?, ?, ?, ?)"
_STORED = "SELECT body, heads, counter, gaps, type FROM graphs WHERE id = ?"
_MOVE_TIP = "UPDATE graphs SET heads = ?, counter = ?, gaps = ? WHERE id = ?"
_STORE_LINK = "REPLACE INTO link_rows VALUES(?, ?, ?, ?, ?, ?, ?, ?)"
_INDEX_TEXT = "INSERT INTO search(rowid, name, body) VALUES(?, ?, ?)"


_LinkRow = tuple[str, str, str, str, int, str | None, int | None, int | None]


class _Stored(NamedTuple):
    body: str | None
    heads: str
    counter: int
    gaps: str | None
    type: str


class NodeLookups(NamedTuple):
    columns: tuple[str, str, str, str, str, str, int, int, int]
    names: list[tuple[str, str, int]]
    # A forgotten node has none of the rest.
    terms: tuple[str, str] | None
    name_words: list[str]
    sketch_keys: list[int]


class Lookups(NamedTuple):
    """A graph's rows in the lookup tables."""

    type: str
    conflicted: bool
    attributes: list[tuple[str, str, str]]
    link: _LinkRow | None
    node: NodeLookups | None


class Packed(NamedTuple):
    """A graph's content. Without `lookups`, they are worked out if it turns out to have changed."""

    body: str
    lookups: Lookups | None


class VersionEntry(NamedTuple):
    graph: str
    counter: int
    replaces: tuple[str, ...]
    missed: tuple[str, ...] | None
    erased: bool
    content: Packed | None

    @classmethod
    def of(cls, version: Version, *, with_lookups: bool) -> "VersionEntry":
        content = None
        if version.triples:
            resource = Resource.from_triples(version.graph, version.triples) if with_lookups else None
            content = packed(version.graph, sorted(version.triples), resource)
        return cls(version.graph, version.counter, version.replaces, version.missed, version.erased, content)


def packed(graph: str, triples: list[str], resource: Resource | None) -> Packed:
    """Given the `resource` that the triples make, it has its lookups."""
    return Packed(pack(graph, triples), _lookups(resource) if resource else None)


def is_node(resource: Resource) -> bool:
    """Tasks, locks and the like are resources without a mem:name, which keeps them out of recall and search."""
    return resource.has("name") and resource.type != LINK


def is_retired(node: Resource) -> bool:
    """A claim or a learned decision record that says of itself that it no longer holds."""
    if node.has(Sys.LEARNED_FROM):
        return node.text("status") in ("superseded", "deprecated", "reverted")
    return node.has(Sys.IN_VIEW) and node.text("status") == "superseded"


def main_text(node: Resource) -> str:
    return node.text("understanding") or node.text("rationale") or node.text("description")


def searchable_texts(node: Resource) -> list[str]:
    """The main text first."""
    texts = [
        lexical(value)
        for predicate, values in node.properties.items()
        if _is_searched(predicate)
        for value in values
        if value[0] == '"'
    ]
    return sorted(texts, key=main_text(node).__ne__)


@memoised
def _is_searched(predicate: str) -> bool:
    return predicate.startswith(_TEXT_PREFIXES) and predicate not in _NOT_SEARCHED


def store_graph(catalog: Catalog, graph: str, resource: Resource | None, tip: Tip | None = None) -> None:
    """Make `resource` the graph's content. Without `tip` the change is staged, and the tip stays as it is."""
    writer = GraphWriter(catalog)
    writer.store(graph, packed(graph, resource.triples(), resource) if resource else None, tip)
    writer.flush()


def project_link(catalog: Catalog, link: Resource, closure: str) -> None:
    catalog.execute(_STORE_LINK, _link_row(link, closure))


def drop_link(catalog: Catalog, link_id: str) -> None:
    catalog.execute("DELETE FROM link_rows WHERE id = ?", (link_id,))


class GraphWriter:
    """Stores graphs, holding new rows back until `flush`. Until its last flush, nothing else may store a node."""

    def __init__(self, catalog: Catalog, *, from_scratch: bool = False) -> None:
        """`from_scratch` promises that the catalog has no graph yet, so that it need not be asked."""
        self._catalog = catalog
        self.rows: Rows = defaultdict(list)
        self._waiting: set[str] = set()
        self._flushed: set[str] | None = set() if from_scratch else None
        self._name_words: set[str] = set()
        self._last_number: int | None = None

    def flush(self, *, meanwhile: bool = False) -> None:
        rows, self.rows = self.rows, defaultdict(list)
        if _INDEX_TEXT in rows:
            rows[_INDEX_TEXT].sort()  # FTS5 writes out a segment whenever a row number is lower than the last
            rows["INSERT OR IGNORE INTO name_words VALUES(?)"] = [(word,) for word in self._name_words]
        self._catalog.insert(rows, meanwhile=meanwhile)
        if self._flushed is not None:
            self._flushed |= self._waiting
        self._waiting.clear()
        self._name_words.clear()

    def store(self, graph: str, content: Packed | None, tip: Tip | None = None) -> None:
        self._replace(graph, self._stored(graph), content, tip)

    def store_if_next(self, commit_id: str, version: VersionEntry) -> bool:
        """Store a version whose writer saw just the versions that are here, and that so needs no merge."""
        old = self._stored(version.graph)
        if version.content and not (old or version.replaces or version.missed):  # most are a graph's first
            self._add(version.graph, version.content, commit_id, version.counter, None, None)
            return True
        if not version.content or (old.heads.split() if old else []) != sorted(version.replaces):
            return False
        gaps = split_ids(old.gaps) if old else None
        if gaps is not None and version.missed is None:
            return False
        if sorted(version.missed or ()) != list(gaps or ()):
            return False
        self._replace(version.graph, old, version.content, Tip((commit_id,), version.counter, gaps))
        return True

    def _stored(self, graph: str) -> _Stored | None:
        if graph in self._waiting:
            self.flush()
        elif self._flushed is not None and graph not in self._flushed:
            return None
        row = self._catalog.execute(_STORED, (graph,)).fetchone()
        return _Stored(*row) if row else None

    def _replace(self, graph: str, old: _Stored | None, content: Packed | None, tip: Tip | None) -> None:
        body = content.body if content else None
        old_body, heads, counter, gaps, kind = old or (None, "", 0, None, "")
        if tip:
            heads, counter, gaps = " ".join(tip.heads), tip.counter, join_ids(tip.gaps)
        if old and body == old_body:
            self._catalog.execute(_MOVE_TIP, (heads, counter, gaps, graph))
            return
        number = self._unproject(unpack(graph, old_body)) if old_body else None
        if content:
            self._add(graph, content, heads, counter, gaps, number)
        else:
            self._waiting.add(graph)
            self.rows[_STORE_GRAPH].append((graph, kind, heads, counter, gaps, 0, None))

    def _add(self, graph: str, content: Packed, heads: str, counter: int, gaps: str | None, number: int | None) -> None:
        """The rows of a graph that has none in the lookup tables. A node that had a row `number` keeps it."""
        rows = self.rows
        self._waiting.add(graph)
        kind, conflicted, attributes, link, node = content.lookups or _lookups(unpack(graph, content.body))
        rows[_STORE_GRAPH].append((graph, kind, heads, counter, gaps, int(conflicted), content.body))
        if attributes:
            rows["INSERT OR IGNORE INTO attributes VALUES(?, ?, ?)"] += attributes
        if link:
            rows[_STORE_LINK].append(link)
        elif node:
            self._project_node(node, number or self._new_number())

    def _highest_number(self) -> int:
        if self._last_number is None:
            self._last_number = int(self._catalog.scalar("SELECT max(number) FROM nodes") or 0)
        return self._last_number

    def _new_number(self) -> int:
        self._last_number = self._highest_number() + 1
        return self._last_number

    def _project_node(self, node: NodeLookups, number: int) -> None:
        rows = self.rows
        rows["INSERT INTO nodes VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"].append((number, *node.columns))
        rows["INSERT OR IGNORE INTO names VALUES(?, ?, ?)"] += node.names
        if node.terms:
            self._name_words.update(node.name_words)
            rows[_INDEX_TEXT].append((number, *node.terms))
            rows["INSERT OR IGNORE INTO sketches VALUES(?, ?)"] += [(key, number) for key in node.sketch_keys]

    def _unproject(self, old: Resource) -> int | None:
        """Returns the node's row number, which its next content keeps."""
        catalog = self._catalog
        catalog.executemany("DELETE FROM attributes WHERE name = ? AND value = ? AND graph = ?", _attributes(old))
        if old.type == LINK:
            # The ends stay known, so that "what was believed then" can still find the link.
            catalog.execute("UPDATE link_rows SET closure = 'removed', starts = NULL, ends = 0 WHERE id = ?", (old.id,))
        if not is_node(old):
            return None
        self._highest_number()  # read while this node's row still counts
        number: int = catalog.scalar("SELECT number FROM nodes WHERE id = ?", old.id)
        catalog.execute("DELETE FROM nodes WHERE number = ?", (number,))
        catalog.execute("DELETE FROM search WHERE rowid = ?", (number,))
        catalog.executemany("DELETE FROM names WHERE folded = ? AND node = ?", [row[:2] for row in _names(old)])
        keys = sketch(old.type, old.text("name"), main_text(old))
        catalog.executemany("DELETE FROM sketches WHERE key = ? AND node = ?", [(key, number) for key in keys])
        return number


def _lookups(resource: Resource) -> Lookups:
    kind = resource.type
    link = _link_row(resource) if kind == LINK else None
    node = _node_lookups(resource, kind) if not link and is_node(resource) else None
    return Lookups(kind, resource.has(CONFLICT), _attributes(resource), link, node)


def _node_lookups(node: Resource, model: str) -> NodeLookups:
    name, created, forgotten = node.text("name"), node.time("createdAt"), node.flag("invalidated")
    facts = model, node.text("trigger"), node.text("capturedBy"), timestamp(created) if created else ""
    columns = node.id, name, *facts, int(node.flag(Sys.REASONING)), int(forgotten), int(is_retired(node))
    if forgotten:
        return NodeLookups(columns, _names(node), None, [], [])
    names = " ".join([name, *node.texts("aliases")])
    return NodeLookups(
        columns,
        _names(node),
        index_terms(names, " ".join(searchable_texts(node))),
        list(filter(str.isalpha, words(names))),
        list(sketch(model, name, main_text(node))),
    )


def _link_row(link: Resource, closure: str | None = None) -> _LinkRow:
    ends = link.text("linkSource"), link.text("linkRelation"), link.text("linkTarget")
    return link.id, *ends, int(link.flag(Sys.SINGLE_VALUED)), closure, *(OVER if closure else present_interval(link))


def _names(node: Resource) -> list[tuple[str, str, int]]:
    return [(fold(name), node.id, kind) for key, kind in _KINDS_OF_NAME for name in node.texts(key)]


@cache
def _indexed_properties() -> dict[str, str]:
    return {str(term(name)): name for name in properties_marked(Sys.INDEXED)}


def _attributes(resource: Resource) -> list[tuple[str, str, str]]:
    indexed = _indexed_properties()
    if indexed.keys().isdisjoint(resource.properties):
        return anchor_rows(resource)
    rows = [(name, value, resource.id) for name in indexed.values() for value in resource.texts(name)]
    return rows + anchor_rows(resource)
