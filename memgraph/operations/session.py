"""One caller's connection to a store: its settings, its open projects, and how it reads and writes them."""

import copy
import threading
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from memgraph.errors import InvalidInput, NotFound, Refused
from memgraph.graph.committing import Outcome, project_time, transact, wall_clock
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.graph.wording import count, did_you_mean, first_few
from memgraph.limits import Limits
from memgraph.operations.modes import FULL, SYNTHETIC_READER
from memgraph.operations.result import Result
from memgraph.storage.index.indexer import Progress
from memgraph.storage.project import Project
from memgraph.storage.stores import DEFAULT_PROJECT, list_projects, project_folder

if TYPE_CHECKING:
    from memgraph.search.sparql.sandbox import Sandbox

T = TypeVar("T")
_WARNINGS_SHOWN = 6


class Settings(NamedTuple):
    """Everything a facade learns from its surroundings. Nothing below the facades reads the environment."""

    store: Path
    project: str = DEFAULT_PROJECT
    mode: str = FULL
    agent: str = "unknown"
    limits: Limits = Limits()
    redact: bool = True
    working_folder: Path | None = None
    # The per-user store, whose default project recall and search also consult.
    personal_store: Path | None = None
    can_switch_project: bool = True
    # A server, which may do background work unasked.
    long_lived: bool = False
    read_only: bool = False
    only_project: str | None = None
    # The per-user folder, for the registry of stores, models and hook state. None in the library.
    user_folder: Path | None = None
    # Environment variables that features read, such as MEMGRAPH_* and UG_*. Empty in the library.
    options: Mapping[str, str] = MappingProxyType({})
    # True if `agent` was configured, and so outranks the name that an MCP client gives itself.
    agent_is_fixed: bool = False
    # How the store and the project were chosen, and what to tell the caller once.
    reasons: tuple[str, str] = ("given", "given")
    notices: tuple[str, ...] = ()
    clock: Callable[[], datetime] = wall_clock
    progress: Progress | None = None


class _Shared:
    def __init__(self, settings: Settings) -> None:
        self.active_project = settings.project
        self.projects: dict[Path, Project] = {}
        self.named: dict[str, Project] = {}
        self.services: dict[str, Any] = {}
        self.unsaid = list(settings.notices)
        self.mutex = threading.RLock()


class Session:
    """`for_call` gives each call a light copy that knows the call's project, agent and commit message."""

    def __init__(self, settings: Settings) -> None:
        project_folder(settings.store, settings.project)
        self.settings, self.limits = settings, settings.limits
        self.agent = settings.agent
        self.message: str | None = None
        self.dry_run = False
        self.redacted: list[str] = []
        self.consulted: dict[Path, Project] = {}
        self._project_name: str | None = None
        self._staging: Transaction | None = None
        self._shared = _Shared(settings)

    def for_call(
        self,
        project: str | None = None,
        agent: str | None = None,
        message: str | None = None,
        *,
        dry_run: bool = False,
    ) -> "Session":
        call = copy.copy(self)
        call._project_name = project or self._project_name or self._shared.active_project
        call.agent, call.message, call.dry_run = (
            (agent or "").strip() or self.agent,
            (message or "").strip() or None,
            dry_run,
        )
        call.redacted, call.consulted = [], {}
        return call

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        shared = self._shared
        for opened in (*shared.services.values(), *shared.projects.values()):
            opened.close()
        shared.services.clear()

    def service(self, name: str, start: Callable[[], T]) -> T:
        """Something with a `close` method that is started on first use and lives as long as the session."""
        with self._shared.mutex:
            if name not in self._shared.services:
                self._shared.services[name] = start()
            service: T = self._shared.services[name]
            return service

    @property
    def sandbox(self) -> "Sandbox":
        from memgraph.search.sparql.sandbox import Sandbox

        return self.service("sparql", lambda: Sandbox(self.limits))

    @property
    def project(self) -> Project:
        return self.named(self._project_name or self._shared.active_project)

    @property
    def active_project(self) -> Project:
        return self.named(self.settings.only_project or self._shared.active_project)

    def named(self, name: str) -> Project:
        """A project of this store, which need not exist yet."""
        project = self._shared.named.get(name)
        if not project or not project.exists or self.settings.only_project:
            project = self._shared.named[name] = self.open(project_folder(self.settings.store, name))
        return project

    def existing(self, name: str) -> Project:
        if not (project := self.named(name)).exists and project is not self.active_project:
            known = self.project_names()
            raise NotFound(
                f"There is no project {name!r}.{did_you_mean(name, known)} Projects: "
                f"{first_few(known, 30) or 'none yet'}."
            )
        return project

    def open(self, folder: Path) -> Project:
        """Any project, of this store or another. Every way to a project passes here."""
        if not self.may_reach(folder):
            raise Refused(f"This connection reaches only the project {self.settings.only_project!r}.", code="bound")
        with self._shared.mutex:
            if folder not in self._shared.projects:
                reserved = self.settings.mode == SYNTHETIC_READER
                self._shared.projects[folder] = Project(
                    folder, self.limits, reserved=reserved, progress=self.settings.progress
                )
            return self._shared.projects[folder]

    def switch(self, name: str) -> None:
        if not self.settings.can_switch_project:
            raise Refused(
                "This server is shared, so no client switches its project. Pass `project` to each tool instead.",
                code="shared_server",
            )
        self._shared.active_project = self.named(name).name

    @property
    def personal(self) -> Project | None:
        """The user's own memory, if there is one and this call is about another project."""
        if not self.settings.personal_store or self.settings.only_project:
            return None
        personal = self.open(self.settings.personal_store / DEFAULT_PROJECT)
        return personal if personal is not self.project and personal.exists else None

    def read(self, work: Callable[[View], T], project: Project | None = None) -> T:
        """`work` may be run more than once, so it must only read."""
        target = project or self.project
        self.consulted[target.path] = target
        if self._staging and self._staging.project is target:
            return work(self._staging)
        return target.read(lambda index: work(View(target, index, project_time(index.catalog, self.settings.clock()))))

    def transact(self, work: Callable[[Transaction], T], project: Project | None = None) -> Outcome[T]:
        """`work` may be run more than once, so it must only stage."""
        # These are slow to import, so they come before the lock is taken.
        from memgraph.graph.gates.judge import judge_transaction
        from memgraph.operations.reviews import all_reviews

        self.require_writable()
        target, reviews = project or self.project, all_reviews()
        self.consulted[target.path] = target

        def stage(tx: Transaction) -> T:
            self._staging = tx  # reads among the operations see what is staged
            try:
                return work(tx)
            finally:
                self._staging = None

        def judge(tx: Transaction) -> list[str]:
            remarks = [remark for review in reviews for remark in review(tx, self)]
            return remarks + [str(finding) for finding in judge_transaction(tx)]

        agent, message = self.without_secrets(self.agent), self.without_secrets(self.message)
        return transact(
            target, stage, judge, agent=agent, message=message, dry_run=self.dry_run, clock=self.settings.clock
        )

    def require_writable(self) -> None:
        if self.settings.read_only:
            raise Refused("This connection is read-only. Ask for a token that may write.", code="read_only")

    def restricted(self, *, read_only: bool = False, only_project: str | None = None) -> "Session":
        """The same open projects, for a caller with fewer rights."""
        narrower = copy.copy(self)
        narrower.settings = self.settings._replace(read_only=read_only, only_project=only_project)
        narrower._project_name = only_project or self._project_name
        return narrower

    def may_reach(self, folder: Path) -> bool:
        only = self.settings.only_project
        return not only or folder == project_folder(self.settings.store, only)

    def project_names(self) -> list[str]:
        """The store's projects that this caller may know of."""
        return [name for name in list_projects(self.settings.store) if self.may_reach(self.settings.store / name)]

    def write(self, work: Callable[[Transaction], Result], project: Project | None = None) -> Result:
        """Commit what `work` stages, and add the commit and the gates' warnings to its result."""
        target = project or self.project
        is_new = target is not self.active_project and not target.exists
        outcome = self.transact(work, project)
        result, warnings = (
            outcome.value,
            [*filter(None, (finish() for finish in outcome.afterwards)), *outcome.warnings],
        )
        if is_new and outcome.commit:
            warnings.append(f"This created the project {target.name}.")
        if self.redacted:
            warnings.insert(
                0,
                f"Redacted before writing: {', '.join(dict.fromkeys(self.redacted))}. Store where a secret is kept, "
                "not the secret.",
            )
        closing = (
            "Dry run: this would be accepted; nothing was stored."
            if self.dry_run
            else f"Committed {outcome.short}."
            if outcome.commit
            else "Nothing changed."
        )
        # A long batch is cut from its end, so the verdict comes first there.
        verdict = [closing, first_few(warnings, _WARNINGS_SHOWN, "\n")]
        lines = [*verdict, result.text] if "\n" in result.text else [f"{result.text} {closing}".strip(), verdict[1]]
        result.text = "\n".join(filter(None, lines))
        result.update(
            commit={"id": outcome.commit, "message": outcome.message} if outcome.commit else None,
            warnings=warnings,
        )
        return result

    def without_secrets(self, value: T) -> T:
        from memgraph.graph.redaction import redact

        cleaned: T = redact(value, self.redacted) if self.settings.redact else value
        return cleaned

    def require_same_project(self, name: str | None) -> None:
        if name and self.named(name) is not self.project:
            raise InvalidInput(
                f"A batch stays in one project, here {self.project.name!r}. Give `project` to graph_batch itself."
            )

    def say_once(self, notice: str) -> None:
        """Add a notice to the next reply."""
        self._shared.unsaid.append(notice)

    def notices(self) -> list[str]:
        with self._shared.mutex:
            notices, self._shared.unsaid = self._shared.unsaid, []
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
