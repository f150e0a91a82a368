"""A project as it stood at some earlier moment."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime

from memgraph.features.transfer import queries
from memgraph.graph.view import View
from memgraph.storage.commit import UnusableFile, parse_commit
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.index import Index
from memgraph.storage.index.versions import OutOfStep
from memgraph.storage.log import FileStat


@contextmanager
def view_as_of(view: View, moment: datetime) -> Iterator[View]:
    """Merges the commits up to then in an index of its own. What was erased since stays erased."""
    project = view.project
    with closing(Index(Catalog.create(None), None, project.log, project.reserved, None)) as index:
        queries.begin_with_erasures(index.catalog, of=view)
        # Imported history counts from its own time, not its seal's, so every group starts out sealed.
        with queries.as_if_sealed(index.catalog, queries.sealed_groups(view)):
            indexer = index.indexer()
            for path in queries.commit_files_until(view, moment):
                try:
                    content = project.log.read(path)
                    commit = parse_commit(content)
                except (OSError, UnusableFile) as error:
                    raise OutOfStep(path) from error
                folder, _, name = path.rpartition("/")
                indexer.add_file(FileStat(folder, name, len(content), 0), commit)
            indexer.finish()
        yield View(project, index, moment)
