"""Indexes a large group beside the index in use, so that other writers do not wait while it is sealed."""

import math
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from memgraph.features.transfer import queries
from memgraph.storage import locks
from memgraph.storage.commit import Commit
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.index import Index
from memgraph.storage.index.indexer import MustRebuild, Progress
from memgraph.storage.index.versions import OutOfStep
from memgraph.storage.project import Project


def seal_on_new_index(
    project: Project, group: str, make_seal: Callable[[Index], Commit], progress: Progress | None
) -> str | None:
    """The seal's id, or None if nothing was written because the files changed too much meanwhile."""
    cache, lock = project.cache, locks.acquire(project.cache.build_lock, math.inf, 0.02)
    assert lock is not None
    try:
        folder = cache.new_index()
        _fill(project, folder, group, progress)
        with closing(Index(Catalog(folder / "catalog.db"), folder, project.log, project.reserved, None)) as index:
            index.begin_reading(0)  # takes in what others wrote meanwhile, still outside the lock
            index.catalog.rollback()
            with project.log.write_lock():
                index.begin_writing(project.limits.max_lock_seconds)
                seal = make_seal(index)
                project.append(index, seal)
                if index.has_appended:
                    index.commit_appended()
                with suppress(OSError):  # the seal is on disk, so the old index would catch up
                    cache.point_to(folder)
        return seal.id
    except (MustRebuild, OutOfStep, sqlite3.Error):
        return None
    finally:
        cache.sweep()  # whichever of the two is not in use
        lock.release()


def _fill(project: Project, folder: Path, group: str, progress: Progress | None) -> None:
    catalog = Catalog.create(folder / "catalog.db")
    with closing(Index(catalog, folder, project.log, project.reserved, progress)) as index:
        with queries.as_if_sealed(catalog, [group]):
            index.fill()
        catalog.share()
