"""The memories that a hook reads, within its deadline. A source that fails does not hide the others."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from memgraph.errors import MemgraphError
from memgraph.facades.hooks.event import START, SUBAGENT_START
from memgraph.facades.hooks.hook import Hook
from memgraph.features.briefing.offers import Offer
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, scopes_to_read
from memgraph.text.wording import count

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

T = TypeVar("T")

_BUILDING = "memgraph is indexing {} in the background, so it is not recalled here. Its tools wait for that."


class Sources:
    """The scopes on this machine, and the shared server if there is one. That stands in for the team's store."""

    def __init__(self, hook: Hook, *, patient: bool = False) -> None:
        self._hook = hook
        self._patient = patient
        self.name = f"memgraph server {hook.remote.url}" if hook.remote else f"memgraph project {hook.settings.project}"
        self.remarks: list[str] = []

    def read(self, work: Callable[[View], T], /) -> list[tuple[Scope, T]]:
        return [answer for scope in self._scopes() for answer in self._read(scope, work)]

    def _scopes(self) -> list[Scope]:
        scopes = scopes_to_read(self._hook.session)
        if self._hook.remote:
            scopes = [scope._replace(mark=f"({scope.name}) ") for scope in scopes if scope.name != "team"]
        return [scope for scope in scopes if self._exists(scope)]

    def _exists(self, scope: Scope) -> bool:
        try:
            return scope.project.exists
        except MemgraphError as error:  # a database that is down
            self._failed(self.name, error)
            return False

    def ask_server(self, **arguments: Any) -> Result | None:
        if not self._hook.remote:
            return None
        try:
            return self._hook.remote.call("memory_prime", arguments, seconds=30 if self._patient else 2)
        except MemgraphError as error:
            self._failed(self.name, error)
            return None

    def vectors(self, view: View, prompt: str) -> "VectorIndex | None":
        """With the embedding model if it is on disk. A hook never downloads it."""
        from memgraph.runtime.embeddings import embeddings_of, vector_index_of, vectors_for

        session = self._hook.session
        if not self._hook.host.session:  # a server loads the model and embeds by itself
            embeddings = embeddings_of(session)
            embeddings.in_a_hurry = True
            vectors = vector_index_of(session, view) if embeddings.load(download=False) else None
            if vectors and not vectors.complete:
                from memgraph.facades.hooks.background import start_embedding

                start_embedding(view.project)
        return vectors_for(session, view, prompt)

    def _read(self, scope: Scope, work: Callable[[View], T]) -> list[tuple[Scope, T]]:
        project, reply = scope.project, self._hook.reply
        name = f"your {scope.name} memory" if scope.mark else self.name

        def build_meanwhile() -> None:
            from memgraph.facades.hooks.background import start_indexing

            start_indexing(project)
            reply.record["indexing"] = project.name
            if self._hook.event.name in (START, SUBAGENT_START):
                reply.parts.append(_BUILDING.format(name))

        if not project.indexed and not self._patient:
            from memgraph.facades.hooks.background import is_quick_to_index

            if not is_quick_to_index(project):
                build_meanwhile()
                return []
        # The time may go into taking in the files of a large merge.
        reply.at_deadline = build_meanwhile
        try:
            value = self._hook.session.read(work, project)
        except Exception as error:
            self._failed(name, error)
            return []
        finally:
            reply.at_deadline = None
        if project.problems:
            self.remarks.append(f"{name} has {count(len(project.problems), 'damaged file')}; see `memgraph doctor`.")
        return [(scope, value)]

    def _failed(self, name: str, error: Exception) -> None:
        if self._patient:
            raise error
        self._hook.reply.fail(error)
        self.remarks.append(f"{name} could not be read; see `memgraph doctor`.")


def offers_in(answer: Result | None, key: str = "memories") -> list[Offer]:
    """Of a server's answer, which may be that of another release."""
    entries = answer.get(key, ()) if answer else ()
    known = [{field: entry[field] for field in Offer._fields if field in entry} for entry in entries]
    return [Offer(**{"reason": "prompt", **entry}) for entry in known]
