"""The SQL that several features need."""

from collections.abc import Iterable, Iterator

from memgraph.graph.census import AMONG, listed
from memgraph.graph.transaction import PROJECT_GRAPH
from memgraph.graph.view import Link, Node, View
from memgraph.storage.index.catalog import pack
from memgraph.storage.resource import Resource
from memgraph.storage.terms import term
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold


def node_count(view: View) -> int:
    """Forgotten nodes do not count."""
    return int(view.catalog.scalar("SELECT count(*) FROM nodes WHERE forgotten = 0"))


def has_nodes(view: View) -> bool:
    """Forgotten nodes count too."""
    return bool(view.catalog.scalar("SELECT 1 FROM nodes LIMIT 1"))


def conflicted_graphs(view: View) -> list[str]:
    return view.catalog.column("SELECT id FROM graphs WHERE conflicted ORDER BY id")


def commit_files(view: View) -> dict[str, str]:
    """Their paths by commit id, oldest first."""
    return dict(view.catalog.rows("SELECT id, path FROM commits ORDER BY time, id"))


def newest_nodes(view: View, most: int) -> list[Node]:
    return view.nodes("WHERE NOT forgotten ORDER BY created DESC, id LIMIT ?", most)


def nodes_per_model(view: View) -> dict[str, int]:
    """The commonest first."""
    return dict(
        view.catalog.rows("SELECT model, count(*) FROM nodes WHERE forgotten = 0 GROUP BY 1 ORDER BY 2 DESC, 1")
    )


def nodes_among(view: View, ids: Iterable[str]) -> list[Node]:
    return view.nodes(f"WHERE id IN {AMONG} ORDER BY created, id", listed(ids))


def links_between(view: View, one: str, other: str) -> list[Link]:
    """Those that hold, in either direction."""
    return view.links(source=one, target=other) + view.links(source=other, target=one)


def project_uuids(view: View) -> list[str]:
    """Empty while the project holds nothing."""
    about = view.get(PROJECT_GRAPH)
    return about.texts(Sys.UUID) if about else []


def nodes_called(view: View, name: str) -> list[Node]:
    """Every node with this name, alias or former name, forgotten ones included. `resolve` picks the one meant."""
    return view.nodes("WHERE id IN (SELECT node FROM names WHERE folded = ?) ORDER BY id", fold(name))


def nodes_named(view: View, name: str, *models: str) -> list[Node]:
    """The remembered nodes of these models, or of any. Aliases and former names do not count."""
    same = "WHERE id IN (SELECT node FROM names WHERE folded = ? AND kind = 0) AND NOT forgotten"
    return [node for node in view.nodes(same, fold(name)) if not models or node.model in models]


def nodes_with(view: View, *names: str) -> Iterator[Resource]:
    """Remembered nodes that may have one of these properties, newest first."""
    holds = " OR ".join("instr(body, ?)" for _ in names)
    ids = view.catalog.column(
        f"SELECT id FROM nodes CROSS JOIN graphs USING(id) WHERE NOT forgotten AND ({holds}) ORDER BY "
        "+created DESC, id",
        *(pack("", [term(name)]) for name in names),
    )
    return map(view.content, ids)
