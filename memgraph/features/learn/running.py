"""A run of `learn` from start to end."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from memgraph.errors import InvalidInput, StoreError
from memgraph.features.learn import sources, state
from memgraph.features.learn.report import report
from memgraph.features.learn.repository import Repository
from memgraph.features.learn.sources import Clients, Group
from memgraph.features.learn.state import Summary
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import find_scope
from memgraph.runtime.session import Session
from memgraph.storage import durable, locks
from memgraph.storage.project import Project
from memgraph.storage.stores import repository_root

_WAIT_SECONDS = 600


class Wanted(NamedTuple):
    clients: Clients = Clients()
    transcripts: tuple[Path, ...] = ()  # more folders or files
    with_transcripts: bool = True
    only: Collection[str] = ()  # groups; all of them if empty
    unasked: bool = False


def local_project(session: Session) -> tuple[Repository, Project]:
    folder, scope = session.settings.working_folder, find_scope(session, "local")
    root = repository_root(folder) if folder else None
    if not root or not scope:
        raise InvalidInput(f"{folder} is in no git repository. Run `memgraph learn` in one.", code="no_repository")
    return Repository(root), scope.project


def learn(session: Session, wanted: Wanted) -> Result:
    repository, project = local_project(session)
    with_transcripts = wanted.with_transcripts and not state.is_set(project.path, state.NO_TRANSCRIPTS)
    wanted = wanted._replace(with_transcripts=with_transcripts)
    summaries = state.load_summaries(project)
    changes: dict[str, Counter[str]] = {}
    if _due(repository, wanted, summaries):
        with nullcontext() if session.dry_run else one_at_a_time(project):
            summaries = state.load_summaries(project)
            if not (wanted.unasked and state.is_set(project.path, state.PAUSED)):  # a clear came first
                changes = _catch_up(session, project, Repository(repository.root), wanted, summaries)
    return report(summaries, changes, project, dry_run=session.dry_run, with_transcripts=with_transcripts)


@contextmanager
def one_at_a_time(project: Project) -> Iterator[None]:
    try:
        project.cache.prepare()
        lock = locks.acquire(project.cache.path / "learn.lock", _WAIT_SECONDS, 0.1)
        if not lock:
            raise StoreError("Another `memgraph learn` is still running. Try again when it ends.", code="locked")
        try:
            durable.make_folder(state.cache_folder(project))
            yield
        finally:
            lock.release()
    except OSError as error:
        raise durable.cannot_write(project.path, error) from error


def _due(repository: Repository, wanted: Wanted, summaries: dict[str, Summary]) -> list[Group]:
    groups = sources.repository_groups(repository, wanted.clients)
    if wanted.with_transcripts:
        named = set(sources.transcripts(repository, Clients(), wanted.transcripts))
        # One that was learned before is followed, wherever it lies.
        named |= {Path(name) for name, summary in summaries.items() if summary.items and Path(name).is_absolute()}
        found = named.union(sources.transcripts(repository, wanted.clients, ()))
        groups += [sources.transcript_group(file, named=file in named) for file in sorted(found)]
    return [
        group
        for group in groups
        if group.stamp != summaries.get(group.name, Summary()).stamp and (not wanted.only or group.name in wanted.only)
    ]


def _catch_up(
    session: Session, project: Project, repository: Repository, wanted: Wanted, summaries: dict[str, Summary]
) -> dict[str, Counter[str]]:
    """Brings `summaries` up to date too. They are saved only once all that they describe is stored."""
    from memgraph.features.learn.groups import learn_group
    from memgraph.features.learn.queries import learned_groups
    from memgraph.features.learn.writing import Writer

    for name in session.read(learned_groups, project):
        summaries.setdefault(name, Summary(items=1))
    writer, progress = Writer(session, project), session.settings.progress
    due = _due(repository, wanted, summaries)
    transcripts = [group for group in due if Path(group.name).is_absolute()]
    changes = {}
    for group in due:
        summaries[group.name], changes[group.name] = learn_group(writer, repository, group)
        if progress and len(transcripts) > 1 and group in transcripts:
            progress("Reading transcripts", transcripts.index(group) + 1, len(transcripts))
    writer.flush()
    if not session.dry_run:
        state.save_summaries(project, summaries)
    return changes
