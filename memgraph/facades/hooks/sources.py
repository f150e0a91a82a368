"""The memories that a hook reads, within its deadline."""

from collections.abc import Callable
from typing import Any, TypeVar

from memgraph.errors import MemgraphError
from memgraph.facades.hooks import background
from memgraph.facades.hooks.event import Event
from memgraph.features.briefing.operations.priming import memory_prime
from memgraph.graph.view import View
from memgraph.runtime.embeddings import embeddings_of, vector_index_of
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.storage.project import Project
from memgraph.text.wording import count

T = TypeVar("T")

PERSONAL = "the user's personal memory"
_BUILDING = "memgraph is indexing {} in the background, so it is not recalled here. Its tools wait for that."


class Sources:
    """The project, here or on a server, and the user's personal memory. One that fails does not hide the other."""

    def __init__(self, event: Event, *, patient: bool = False) -> None:
        self._event, self._patient, self.session = event, patient, Session(event.settings)
        self.name = (
            f"memgraph server {event.remote.url}" if event.remote else f"memgraph project {event.settings.project}"
        )
        self.remarks: list[str] = []

    def project(self, **arguments: Any) -> Result | None:
        if not (remote := self._event.remote):
            return self._read(self.session.project, self.name, lambda view: self.prime(view, **arguments))
        try:
            return remote.call(memory_prime.__name__, arguments, seconds=30 if self._patient else 2)
        except MemgraphError as error:
            self._failed(self.name, error)
            return None

    def prime(self, view: View, **arguments: Any) -> Result:
        """For a prompt, with the embedding model if it is on disk. A hook never downloads it."""
        embeddings = embeddings_of(self.session)
        embeddings.in_a_hurry = True
        if "prompt" in arguments and embeddings.load(download=False):
            vectors = vector_index_of(self.session, view)
            if vectors and not vectors.complete:
                background.start_embedding(view.project)
        return memory_prime(view, self.session, **arguments)

    def weighed_by_project(self, work: Callable[[View], T]) -> T | None:
        """For work that only asks how common words are, which a project with no memory yet can answer too."""
        project = self.session.project
        return self._read(project, self.name, work) if project.exists else self.session.read(work, project)

    def personal(self, work: Callable[[View], T]) -> T | None:
        project = self.session.personal
        if self._event.remote and self.session.project.path.parent == self.session.settings.personal_store:
            project = project or self.session.named("default")
        return self._read(project, PERSONAL, work) if project else None

    def _read(self, project: Project, name: str, work: Callable[[View], T]) -> T | None:
        if not project.exists:
            return None

        def build_meanwhile() -> None:
            background.start_indexing(project)
            self._event.record["indexing"] = project.name
            if self._event.name != "UserPromptSubmit":
                self._event.parts.append(_BUILDING.format(name))

        if not (project.indexed or self._patient or background.is_quick_to_index(project)):
            build_meanwhile()
            return None
        # The time may go into taking in the files of a large merge.
        self._event.at_deadline = build_meanwhile
        try:
            value = self.session.read(work, project)
        except Exception as error:
            self._failed(name, error)
            return None
        finally:
            self._event.at_deadline = None
        if project.problems:
            self.remarks.append(f"{name} has {count(len(project.problems), 'damaged file')}; see `memgraph doctor`.")
        return value

    def _failed(self, name: str, error: Exception) -> None:
        if self._patient:
            raise error
        self._event.fail(error)
        self.remarks.append(f"{name} could not be read; see `memgraph doctor`.")
