"""A project as it stood at some earlier moment."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime

from memgraph.graph.view import View
from memgraph.storage.commit import UnusableFile, parse_commit
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.index import Index
from memgraph.storage.index.scan import FileStat
from memgraph.storage.index.versions import OutOfStep
from memgraph.text.dates import timestamp


@contextmanager
def view_as_of(view: View, moment: datetime) -> Iterator[View]:
    """Folds the commits up to then in an index of its own. What was erased since stays erased."""
    project = view.project
    with closing(Index(Catalog.create(None), None, project.commits, project.reserved, None)) as index:
        index.catalog.execute("BEGIN")
        index.catalog.executemany("INSERT INTO erased VALUES(?, ?)", view.catalog.rows("SELECT * FROM erased"))
        # Imported history counts from its own time, not its seal's, so every group starts out sealed.
        seals = view.catalog.rows("SELECT seals FROM commits WHERE seals IS NOT NULL")
        index.catalog.executemany("INSERT OR IGNORE INTO commits(id, seals) VALUES(?1, ?1)", seals)
        indexer = index.indexer()
        for path in view.catalog.column(
            "SELECT path FROM commits WHERE time <= ? ORDER BY time, id", timestamp(moment)
        ):
            try:
                commit = parse_commit(content := (project.commits / path).read_bytes())
            except (OSError, UnusableFile) as error:
                raise OutOfStep(path) from error
            folder, _, name = path.rpartition("/")
            indexer.add_file(FileStat(folder, name, len(content), 0), commit)
        indexer.finish()
        index.catalog.execute("DELETE FROM commits WHERE path IS NULL")
        yield View(project, index, moment)
