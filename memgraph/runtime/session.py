"""One caller's way to the projects of a store. Writes go through runtime/writing.py."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from memgraph.errors import NotFound, Refused
from memgraph.graph.committing import project_time
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.checkouts import find_checkout
from memgraph.runtime.output import Output
from memgraph.runtime.pool import Pool
from memgraph.runtime.rights import Rights
from memgraph.runtime.settings import Settings
from memgraph.storage.index.index import Index
from memgraph.storage.project import Project
from memgraph.storage.stores import DEFAULT_PROJECT, project_folder
from memgraph.text.wording import count, did_you_mean, first_few

T = TypeVar("T")


class Session:
    """`for_call` gives each call a light copy that knows the call's project, agent and commit message."""

    def __init__(self, settings: Settings) -> None:
        project_folder(settings.store, settings.project)
        self.settings = settings
        self.limits = settings.limits
        self.rights = Rights(settings.read_only)
        self.pool = Pool(settings)
        self.agent = settings.agent
        self.message: str | None = None
        self.dry_run = False
        self.output = Output()
        self.redacted: list[str] = []
        self.consulted: dict[Path, Project] = {}
        # The write in progress, so that the reads among a batch's operations see what is staged.
        self.staging: Transaction | None = None
        self._project_name: str | None = None

    def for_call(
        self,
        project: str | None = None,
        agent: str | None = None,
        message: str | None = None,
        *,
        dry_run: bool = False,
    ) -> "Session":
        call = copy.copy(self)
        call._project_name = project or self._project_name or self.pool.active_project
        call.agent = (agent or "").strip() or self.agent
        call.message = (message or "").strip() or None
        call.dry_run = dry_run
        call.redacted = []
        call.consulted = {}
        return call

    def restricted(self, rights: Rights) -> "Session":
        """The same open projects, for a caller with fewer rights."""
        narrower = copy.copy(self)
        narrower.rights = rights
        narrower._project_name = rights.only_project or self._project_name
        return narrower

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.pool.close()

    @property
    def project(self) -> Project:
        return self.named(self._project_name or self.pool.active_project)

    @property
    def active_project(self) -> Project:
        return self.named(self.rights.only_project or self.pool.active_project)

    @property
    def personal(self) -> Project | None:
        """The user's own memory, if there is one and this call is about another project."""
        if not self.settings.personal_store or self.rights.only_project:
            return None
        personal = self.open(self.settings.personal_store / DEFAULT_PROJECT)
        return personal if personal is not self.project and personal.exists else None

    def named(self, name: str) -> Project:
        """A project of this store, which need not exist yet."""
        project = self.pool.by_name.get(name)
        # A folder that another process creates may spell the name otherwise.
        if not project or not (project.log.address or project.exists) or self.rights.only_project:
            project = self.pool.by_name[name] = self.open(project_folder(self.settings.store, name))
        return project

    def existing(self, name: str) -> Project:
        project = self.named(name)
        if not project.exists and project is not self.active_project:
            known = self.project_names()
            raise NotFound(
                f"There is no project {name!r}.{did_you_mean(name, known)} Projects: "
                f"{first_few(known, 30) or 'none yet'}."
            )
        return project

    def open(self, folder: Path) -> Project:
        """Any project, of this store or another. Every way to a project passes here."""
        if not self.may_reach(folder):
            raise self.rights.out_of_reach()
        return self.pool.project(folder)

    def may_reach(self, folder: Path) -> bool:
        return self.rights.reach(self.settings.store, folder)

    def project_names(self) -> list[str]:
        """The store's projects that this caller may know of."""
        return [name for name in self.pool.project_names() if self.may_reach(self.settings.store / name)]

    def switch(self, name: str) -> None:
        if self.settings.shared_server:
            raise Refused(
                "This server is shared, so no client switches its project. Pass `project` to each tool instead.",
                code="shared_server",
            )
        self.pool.active_project = self.named(name).name

    def read(self, work: Callable[[View], T], project: Project | None = None) -> T:
        """`work` may be run more than once, so it must only read."""
        target = project or self.project
        self.consulted[target.path] = target
        if self.staging and self.staging.project is target:
            return work(self.staging)

        def look(index: Index) -> T:
            view = View(target, index, project_time(index.catalog, self.settings.clock()))
            view.find_checkout = partial(find_checkout, self.settings, target.path)
            return work(view)

        return target.read(look)

    def without_secrets(self, value: T) -> T:
        from memgraph.text.redaction import redact

        cleaned: T = redact(value, self.redacted) if self.settings.redact else value
        return cleaned

    def say_once(self, notice: str) -> None:
        """Add a notice to the next reply."""
        self.pool.add_notice(notice)

    def notices(self) -> list[str]:
        notices = self.pool.take_notices()
        for project in self.consulted.values():
            if problems := [f"{problem.path} ({problem.reason})" for problem in project.problems]:
                notices.append(
                    f"Warning: skipped {count(len(problems), 'damaged commit file')}: {first_few(problems, 3, '; ')}. "
                    "See `memgraph doctor`."
                )
            if project.behind:
                notices.append(
                    f"Warning: another process holds the index of {project.name}, so the newest changes may be missing."
                )
        return notices
