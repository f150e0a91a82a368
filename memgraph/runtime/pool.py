"""What the calls of one session share, and what is closed with it: open projects and services."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from memgraph.errors import StoreError
from memgraph.runtime.modes import SYNTHETIC_READER
from memgraph.runtime.settings import Settings
from memgraph.storage.project import Project
from memgraph.storage.stores import list_projects

if TYPE_CHECKING:
    from memgraph.storage.postgres.store import Database

T = TypeVar("T")


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.active_project = settings.project
        self.by_name: dict[str, Project] = {}
        # By a service's name, what starts it in place of the usual.
        self.providers: dict[str, Callable[[], Any]] = {}
        self._settings = settings
        self._projects: dict[Path, Project] = {}
        self._services: dict[str, Any] = {}
        self._notices = list(settings.notices)
        self._mutex = threading.RLock()
        self._was_in_place = not settings.in_database and os.path.isdir(settings.store.parent)
        self.database: Database | None = None
        if settings.database and settings.in_database:
            self.database = settings.database.open(settings.limits)
        # The projects of which a write has said where they are.
        self.announced: set[Path] = set()

    def project(self, folder: Path) -> Project:
        settings = self._settings
        if self._was_in_place and folder.parent == settings.store and not os.path.isdir(settings.store.parent):
            raise StoreError(
                f"{settings.store.parent} has been moved or removed since memgraph started, so its memory is out of "
                "reach. Nothing was stored. Start memgraph again where that folder is now.",
                code="moved",
            )
        with self._mutex:
            if folder not in self._projects:
                reserved = settings.mode == SYNTHETIC_READER
                log = self.database.log(folder) if self.database else None
                self._projects[folder] = Project(
                    folder,
                    settings.limits,
                    reserved=reserved,
                    progress=settings.progress,
                    log=log,
                    keeps_turn=settings.long_lived,
                )
            return self._projects[folder]

    def project_names(self) -> list[str]:
        store = self._settings.store
        return self.database.project_names(store) if self.database else list_projects(store)

    def service(self, name: str, start: Callable[[], T]) -> T:
        """Something with a `close` method that is started on first use and lives as long as the session."""
        with self._mutex:
            if name not in self._services:
                self._services[name] = self.providers.get(name, start)()
            service: T = self._services[name]
            return service

    def add_notice(self, notice: str) -> None:
        with self._mutex:
            self._notices.append(notice)

    def take_notices(self) -> list[str]:
        with self._mutex:
            notices, self._notices = self._notices, []
        return notices

    def release(self) -> None:
        """Between calls, let go of the projects and the provided services. The next call opens them again."""
        with self._mutex:
            provided = [self._services.pop(name) for name in self.providers if name in self._services]
            for opened in (*provided, *self._projects.values()):
                opened.close()
            self._projects.clear()
            self.by_name.clear()

    def close(self) -> None:
        for opened in (*self._services.values(), *self._projects.values()):
            opened.close()
        self._services.clear()
        if self.database:
            self.database.close()
