"""Work that is too slow for a hook runs once in a process of its own, which then ends."""

import os
import sys
from pathlib import Path

from memgraph.facades.shared.detached import start_module
from memgraph.facades.shared.environment import read_settings, user_folder
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.runtime.embeddings import embeddings_of
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.storage import locks
from memgraph.storage.postgres.address import Address
from memgraph.storage.project import QUICK_TO_INDEX, Project


def _is_being_indexed(project: Project) -> bool:
    if not project.cache.build_lock.exists():
        return False
    if lock := locks.acquire(project.cache.build_lock):
        lock.release()
    return not lock


def is_quick_to_index(project: Project) -> bool:
    if project.log.holds_more_than(*QUICK_TO_INDEX):
        return False
    return not _is_being_indexed(project)


def start_indexing(project: Project) -> None:
    _start("index", project.path, project.path, project.log.address)


def start_embedding(project: Project) -> None:
    _start("embed", project.path, Path.cwd(), project.log.address)


def start_distill(settings: Settings) -> None:
    from memgraph.features.distill.folder import distills_by_itself

    if distills_by_itself(settings):
        _start(
            "distill", settings.store / settings.project, settings.working_folder or settings.store, settings.database
        )


def _start(job: str, project: Path, folder: Path, database: Address | None) -> None:
    # Not as an argument, where other users could read a database's password.
    store = database.secret_url if database else str(project.parent)
    start_module(
        "memgraph.facades.hooks.background", job, project.name, str(folder), variables={"MEMGRAPH_STORE": store}
    )


def _run(job: str, project: str, folder: Path) -> None:
    record: dict[str, object] = {"event": job, "project": project}
    try:
        with Session(read_settings(None, project, folder=folder)._replace(mode="full")) as session:
            if job == "distill":
                from memgraph.features.distill.run import distill_changes

                if result := distill_changes(session):
                    record |= {"created": len(result["created"]), "residue": len(result["residue"])}
            elif job == "embed":
                embeddings_of(session).catch_up_now(session.project)
            elif not _is_being_indexed(session.project):
                session.read(lambda view: None)
    except Exception as error:
        record["failure"] = f"{type(error).__name__}: {error}"[:500]
    HookFiles(user_folder()).note(record)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    _run(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
