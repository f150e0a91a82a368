"""What one request may see of the server's store."""

from pathlib import Path

from starlette.requests import Request

from memgraph.errors import Refused
from memgraph.facades.http.tokens import Grant
from memgraph.runtime.rights import Rights
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.storage.project import Project
from memgraph.storage.stores import DEFAULT_PROJECT, project_folder


class SharedSession(Session):
    """A session that many callers share. Unless `personal`, it hides the rest of its owner's memory.

    Its commits name no person, unless it is `for_owner` alone.
    """

    def __init__(self, settings: Settings, *, personal: bool = False, for_owner: bool = False) -> None:
        own_memory = settings.personal_store and project_folder(settings.personal_store, DEFAULT_PROJECT)
        is_served = own_memory == project_folder(settings.store, settings.project)
        self._confined, self._hidden = not personal, None if is_served else own_memory
        self._unsaid: dict[str | None, list[str]] = {}
        if not personal:
            settings = settings._replace(personal_store=None, working_folder=None)
        if not for_owner:
            settings = settings._replace(find_person=str)
        super().__init__(settings._replace(shared_server=True, notices=()))

    def for_caller(self, grant: Grant, project: str | None = None) -> Session:
        caller = self.restricted(Rights(grant.read_only or self.rights.read_only, grant.project))
        name = project or grant.project or self.settings.project
        caller.settings = caller.settings._replace(project=name)
        return caller.for_call(name)

    @property
    def active_project(self) -> Project:
        return self.named(self.settings.project)

    def may_reach(self, folder: Path) -> bool:
        return super().may_reach(folder) and self._is_served(folder)

    def open(self, folder: Path) -> Project:
        if not self.rights.only_project and not self._is_served(folder):
            raise Refused(
                "This server shares neither its owner's personal memory nor other stores. Name another project, "
                "or start the server with --personal.",
                code="bound",
            )
        return super().open(folder)

    def _is_served(self, folder: Path) -> bool:
        if not self._confined:
            return True
        # A disk that ignores case opens `default` for `DEFAULT`.
        hidden = self._hidden and str(folder).casefold() == str(self._hidden).casefold()
        return folder.parent == self.settings.store and not hidden

    def say_once(self, notice: str) -> None:
        """A notice may name a project, so it goes only to callers with the same reach."""
        self._unsaid.setdefault(self.rights.only_project, []).append(notice)

    def notices(self) -> list[str]:
        return [*self._unsaid.pop(self.rights.only_project, []), *super().notices()]


def session_for(request: Request) -> Session:
    """The session that the guard left on the request: the token's rights, on the project in `?project=`."""
    session: Session = request.scope["memgraph.session"]
    return session
