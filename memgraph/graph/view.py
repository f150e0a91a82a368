"""A consistent snapshot of one project, and the lookups every operation needs."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memgraph.graph import render, validity
from memgraph.graph.schema import Schema
from memgraph.storage.index.catalog import unpack
from memgraph.storage.index.index import Index
from memgraph.storage.index.versions import VersionReader
from memgraph.storage.ontology import properties_marked
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

if TYPE_CHECKING:
    from memgraph.graph.anchors.checkout import Checkout

SHORT_ID_LENGTH = 8
NODE_COLUMNS = "nodes.id, nodes.name, model, trigger, agent, created, reasoning, forgotten"

_NODE_BY_ID = f"SELECT {NODE_COLUMNS} FROM nodes WHERE id = ?"
_BODIES = "SELECT graphs.id, body FROM json_each(?) CROSS JOIN graphs ON graphs.id = value"


class Node(NamedTuple):
    """What the catalog knows of a node. `View.get` gives all its properties."""

    id: str
    name: str
    model: str
    trigger: str
    agent: str
    created: str
    reasoning: bool
    forgotten: bool

    @property
    def kind(self) -> str:
        return self.trigger if self.model == "Insight" and self.trigger else self.model


class Link(NamedTuple):
    id: str
    source: str
    relation: str
    target: str
    state: str  # open (it holds now), scheduled, closed, outranked or removed

    def other_end(self, node: str) -> str:
        return self.target if self.source == node else self.source


class View:
    # Set by the session, which knows where the repository is.
    find_checkout: Callable[[], "Checkout | None"] | None = None

    def __init__(self, project: Project, index: Index, now: datetime) -> None:
        self.project, self.index, self.catalog, self.now = project, index, index.catalog, now
        self.catalog.set_moment(now)

    @cached_property
    def checkout(self) -> "Checkout | None":
        """The working tree that anchors are checked against, if there is one."""
        return self.find_checkout() if self.find_checkout else None

    @cached_property
    def schema(self) -> Schema:
        return Schema.of(self.catalog)

    @cached_property
    def versions(self) -> VersionReader:
        return VersionReader(self.catalog, self.project.log, reserved=self.project.reserved)

    def get(self, resource_id: str) -> Resource | None:
        """A copy of the current content of any graph: a node, a link, a commit."""
        return self.catalog.get(resource_id)

    def get_all(self, resource_ids: Iterable[str]) -> list[Resource]:
        """Those that exist, in no particular order."""
        rows = self.catalog.execute(_BODIES, (json.dumps([*resource_ids]),))
        return [unpack(graph, body) for graph, body in rows if body]

    def content(self, resource_id: str) -> Resource:
        """Like `get`, for an id that is known to exist."""
        resource = self.get(resource_id)
        assert resource is not None, resource_id
        return resource

    def of_type(self, type_name: str) -> Iterator[Resource]:
        rows = self.catalog.rows(
            "SELECT id, body FROM graphs WHERE type = ? AND body IS NOT NULL ORDER BY id", type_name
        )
        return (unpack(*row) for row in rows)

    def having(self, name: str, value: str) -> list[str]:
        """Ids of the resources with this value of a property that the ontology marks sys:indexed."""
        assert name in properties_marked(Sys.INDEXED), name
        return self.catalog.column("SELECT graph FROM attributes WHERE name = ? AND value = ?", name, value)

    def node(self, node_id: str) -> Node | None:
        row = self.catalog.execute(_NODE_BY_ID, (node_id,)).fetchone()
        return Node(*row) if row else None

    def nodes(self, clauses: str, *arguments: object) -> list[Node]:
        """`clauses` is SQL that follows "FROM nodes"."""
        return [Node(*row) for row in self.catalog.execute(f"SELECT {NODE_COLUMNS} FROM nodes {clauses}", arguments)]

    def link(self, link_id: str) -> Link | None:
        rows = self.catalog.rows("SELECT id, source, relation, target, state FROM links WHERE id = ?", link_id)
        return Link(*rows[0]) if rows else None

    def links(
        self,
        *,
        source: str | None = None,
        relation: str | None = None,
        target: str | None = None,
        state: str | None = "open",
    ) -> list[Link]:
        wanted = {"source": source, "relation": relation, "target": target, "state": state}
        given = {column: value for column, value in wanted.items() if value is not None}
        # Given a bare ?, SQLite plans anew at each call, to see whether the value suits a partial index.
        where = " AND ".join(f"{column} = +?" for column in given) or "1"
        rows = self.catalog.rows(
            f"SELECT id, source, relation, target, state FROM links WHERE {where}", *given.values()
        )
        return sorted(map(Link._make, rows))

    def links_of(self, node_id: str, state: str | None = "open") -> list[Link]:
        """In both directions; a link to itself appears once."""
        return sorted({*self.links(source=node_id, state=state), *self.links(target=node_id, state=state)})

    def pointing_at(self, node_id: str, relation: str) -> list[Node]:
        """The other remembered nodes with an open link of this relation to the node, newest first."""
        return self.nodes(
            "WHERE id IN (SELECT source FROM holding_links WHERE target = ?1 AND relation = ?2)"
            " AND id != ?1 AND NOT forgotten ORDER BY created DESC, id",
            node_id,
            relation,
        )

    def successors(self, node_id: str) -> list[Node]:
        """The nearest remembered nodes that supersede it, newest first."""
        return [node for node in map(self.node, validity.successors(self.catalog, node_id)) if node]

    def is_current(self, node: Node) -> bool:
        return validity.is_current(self.catalog, node.id)

    def short(self, resource_id: str) -> str:
        """The shortest usual prefix that no other id shares."""
        if ":" in resource_id:
            return resource_id.rpartition(":")[2]
        prefix = resource_id[:SHORT_ID_LENGTH]
        others = self.catalog.column(
            "SELECT id FROM graphs WHERE id > ?1 AND id < ?1 || '~' AND id != ?2", prefix, resource_id
        )
        while prefix != resource_id and any(other.startswith(prefix) for other in others):
            prefix = resource_id[: len(prefix) + 1]
        return prefix

    def mention(self, node: Node) -> str:
        return render.mention(self, node)

    def status(self, node: Node) -> str:
        return render.status(self, node)

    def label(self, node: Node) -> str:
        return render.label(self, node)

    def name_of(self, node_id: str) -> str:
        node = self.node(node_id)
        return node.name if node else f"(missing {self.short(node_id)})"

    def in_words(self, link: Link) -> str:
        return f"{self.name_of(link.source)} {link.relation} {self.name_of(link.target)}"
