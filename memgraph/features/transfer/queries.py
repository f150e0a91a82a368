"""What imports, exports and backups ask of the catalog."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from memgraph.graph.view import Node, View
from memgraph.storage.index.catalog import Catalog
from memgraph.text.dates import timestamp


def remembered_nodes(view: View) -> list[Node]:
    """Oldest first."""
    return view.nodes("WHERE NOT forgotten ORDER BY created, id")


def graph_bodies(view: View) -> Iterable[tuple[str, str]]:
    """Each graph's id and packed triples, in the order of the ids."""
    return view.catalog.execute("SELECT id, body FROM graphs WHERE body IS NOT NULL ORDER BY id")


def count_graphs(catalog: Catalog) -> int:
    return int(catalog.scalar("SELECT count(*) FROM graphs"))


def erased_graphs(view: View) -> set[str]:
    erasures = view.versions.erasures
    return set(filter(erasures.is_gone, erasures.graphs | erasures.named))


def commit_files_until(view: View, moment: datetime) -> list[str]:
    return view.catalog.column("SELECT path FROM commits WHERE time <= ? ORDER BY time, id", timestamp(moment))


def commit_files_imported(view: View, kind: str) -> list[str]:
    return view.catalog.column("SELECT path FROM commits WHERE member_of GLOB ? ORDER BY time, id", f"{kind}:*")


def tip_commits(view: View) -> list[str]:
    return view.catalog.column("SELECT id FROM tips")


def sealed_groups(view: View) -> list[str]:
    return view.catalog.column("SELECT seals FROM commits WHERE seals IS NOT NULL")


def unsealed_files(catalog: Catalog, group: str) -> list[tuple[str, str]]:
    """Folder and name."""
    return catalog.rows("SELECT folder, name FROM files WHERE state = 'unsealed' AND detail = ?", group)


@contextmanager
def as_if_sealed(catalog: Catalog, groups: Iterable[str]) -> Iterator[None]:
    """For filling a new catalog: a row without a file stands in for each group's seal."""
    catalog.executemany("INSERT OR IGNORE INTO commits(id, seals) VALUES(?1, ?1)", [(group,) for group in groups])
    yield
    catalog.execute("DELETE FROM commits WHERE path IS NULL")


def begin_with_erasures(catalog: Catalog, of: View) -> None:
    """Start filling a new catalog, in which what the project has erased stays erased."""
    catalog.execute("BEGIN")
    catalog.set_erasures(of.versions.erasures)


def enlarge_cache(catalog: Catalog) -> None:
    """For an index that takes a whole import in one transaction."""
    catalog.execute("PRAGMA cache_size = -400000")
