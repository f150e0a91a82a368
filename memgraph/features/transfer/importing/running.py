"""An import from start to end. Every source is read whole before anything is written."""

import importlib
from contextlib import ExitStack
from pathlib import Path

from memgraph.errors import InvalidInput
from memgraph.features.transfer import queries
from memgraph.features.transfer.importing import reporting, restoring
from memgraph.features.transfer.importing.detecting import TITLES, Source, detect
from memgraph.features.transfer.importing.files import unreadable
from memgraph.features.transfer.importing.plan import Plan
from memgraph.features.transfer.importing.writing import Group, importing
from memgraph.graph.queries import conflicted_graphs
from memgraph.graph.transaction import PROJECT_GRAPH, Transaction
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.storage.project import Project
from memgraph.storage.vocabulary import Sys


def import_path(session: Session, path: Path, *, dry_run: bool = False) -> Result:
    sources = detect(path)
    if not dry_run:
        session.rights.require_writable()
    if sources[0].kind == "backup":
        return _restore(session, sources[0], dry_run=dry_run)
    projects = [session.named(source.project) if source.project else session.project for source in sources]
    _refuse_clashes(sources, projects)
    imports = [_Import(session, *pair) for pair in zip(sources, projects, strict=True)]
    with ExitStack() as held:
        due = [] if dry_run else [one for one in imports if one.has_news]
        for one in due:
            held.enter_context(importing(one.project))
            one.write()
        for one in due:
            one.seal()
    reports = [reporting.of_plan(one.source, one.project.name, one.plan, one.commit) for one in imports]
    return reporting.conclude(reports, session, dry_run=dry_run)


def _refuse_clashes(sources: list[Source], projects: list[Project]) -> None:
    taken: dict[str, Source] = {}
    for source, project in zip(sources, projects, strict=True):
        if source.project and project.path.resolve() == source.path.parent.resolve():
            raise InvalidInput(
                f"The store is the folder being imported, {project.path.parent}. Give another with --store."
            )
        if (other := taken.setdefault(project.name.casefold(), source)) is not source:
            raise InvalidInput(
                f"{other.path.parent} and {source.path.parent} would become one project. "
                "Import each by its own path, with its own --project."
            )


class _Import:
    def __init__(self, session: Session, source: Source, project: Project) -> None:
        self.session, self.source, self.project = session, source, project
        self.commit: str | None = None
        self._read()

    def _read(self) -> None:
        session, project = self.session, self.project
        reader = importlib.import_module(f"{__package__}.{self.source.kind.replace('-', '_')}")
        self._footing = session.read(_footing, project)
        # A project gets its UUID with its first commit, which the ids in the group cannot wait for.
        uuid = self._footing[0] or project.write(
            lambda index: Transaction(project, index, session.settings.clock(), "").project_uuid(), dry_run=True
        )

        def fill(view: View) -> Plan:
            plan = Plan(view, self.source.kind, uuid, session.without_secrets, session.settings.progress)
            reader.read(self.source.path, plan)
            return plan

        try:
            self.plan = session.read(fill, project)
        except RecursionError as error:
            raise unreadable(self.source.path, "a value in it is nested too deeply", "Flatten it") from error
        self.has_news = bool(self.plan.steps or (self.plan.goal and not self._footing[0]))

    def write(self) -> None:
        if self.session.read(_footing, self.project) != self._footing:
            self._read()  # another import, or the project's first write, came in between
        self._group = Group(self.plan, self.project)
        if self.has_news:
            self._group.write(self.session.settings.progress)

    def seal(self) -> None:
        if self.has_news:
            counts = reporting.amounts(self.plan.added + self.plan.updated) or "no nodes"
            self.commit = self._group.seal(self.session, f"Import ({TITLES[self.source.kind]}): {counts}")
            self.plan.conflicts = self.session.read(self._conflicts, self.project)

    def _conflicts(self, view: View) -> int:
        return len(self._group.graphs & set(conflicted_graphs(view)))


def _footing(view: View) -> tuple[str, int]:
    """What a plan's ids rest on."""
    about = view.get(PROJECT_GRAPH)
    seals = len(queries.sealed_groups(view))
    return about.text(Sys.UUID) if about else "", seals


def _restore(session: Session, source: Source, *, dry_run: bool) -> Result:
    backup, project = restoring.read_backup(source.path, session.limits), session.project
    left_out = sorted(backup.shapes) if project.log.address else []
    if left_out:
        backup = backup._replace(shapes={})
    if project.path.parent != session.settings.personal_store:
        backup = restoring.without_learned(backup)
    missing = session.read(lambda view: restoring.missing_from(view, backup))
    if any(missing) and not dry_run:
        with importing(project):
            missing = session.read(lambda view: restoring.missing_from(view, backup))
            restoring.restore(project, missing, session.settings.progress)
        session.read(lambda view: None)  # so that the next command finds the index ready
    report = reporting.of_backup(source, project.name, backup, missing, left_out)
    return reporting.conclude([report], session, dry_run=dry_run)
