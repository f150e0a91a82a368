"""The three scopes, which reads consult as one.

`team` is the store in use, `local` the per-user store's project for this repository, and `personal` its default
project. The library and a shared server have no per-user store, so `team` is all that they see.
"""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

from memgraph.errors import InvalidInput, StoreError
from memgraph.graph.resolve import find_node
from memgraph.graph.view import Node, View
from memgraph.runtime.checkouts import local_home
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings
from memgraph.storage.project import Project
from memgraph.storage.stores import DEFAULT_PROJECT, STORE_FOLDER, repository_root

T = TypeVar("T")
ScopeName = Literal["team", "local", "personal"]
SCOPE_NAMES: tuple[ScopeName, ...] = ("team", "local", "personal")


class Scope(NamedTuple):
    name: ScopeName
    project: Project  # which need not exist yet
    # What goes before a line about one of its nodes: "(local) ", "(personal) ", or nothing for the call's own project.
    mark: str = ""


class Located(NamedTuple):
    scope: Scope
    node: Node


def own_scope(session: Session) -> Scope:
    """That of the call's project. Without a `.memgraph` folder it is `local`, or outside git `personal`."""
    project = session.project
    if project.path.parent != session.settings.personal_store:
        return Scope("team", project)
    return Scope("personal" if project.name == DEFAULT_PROJECT else "local", project)


def find_scope(session: Session, name: ScopeName) -> Scope | None:
    """None if there can be no such scope here."""
    own, store = own_scope(session), session.settings.personal_store
    if name == own.name:
        return own
    if name == "team" or not store or session.rights.only_project:
        return None
    if name == "personal":
        return Scope(name, session.open(store / DEFAULT_PROJECT), "(personal) ")
    home = local_home(session.settings)
    return Scope(name, session.open(store / home.project), "(local) ") if home else None


def require_scope(session: Session, name: ScopeName) -> Scope:
    if scope := find_scope(session, name):
        return scope
    if not session.settings.personal_store or session.rights.only_project:
        reason = "the library and a shared server see only the store that they were given. Leave scope out."
    elif name == "team":
        reason = "no .memgraph folder is in use. `memgraph init` makes one; until then, leave scope out."
    else:
        reason = "this folder is in no repository. Use personal."
    raise InvalidInput(f"There is no {name} scope here: {reason}", code="scope")


def private_scope(session: Session) -> Scope:
    """Where a write goes that is this user's alone. If there is no such place, the call's own project."""
    own = own_scope(session)
    if own.name != "team":
        return own
    return find_scope(session, "local") or find_scope(session, "personal") or own


def preference_scope(session: Session) -> Scope:
    """For tools that take no scope: a preference stays out of a store that others would read."""
    store = session.settings.store
    is_shared = session.settings.in_database or store.name == STORE_FOLDER or repository_root(store)
    return private_scope(session) if is_shared else own_scope(session)


def scopes_to_read(session: Session) -> list[Scope]:
    """The call's own project, then the other scopes that exist."""
    own, store = own_scope(session), session.settings.personal_store
    if not store or not os.path.isdir(store):
        return [own]
    others = (find_scope(session, name) for name in SCOPE_NAMES if name != own.name)
    return [own, *(scope for scope in others if scope and scope.project.exists)]


def read_scopes(session: Session, work: Callable[[View], T]) -> list[tuple[Scope, T]]:
    """Reads each scope. If a private one cannot be read, the reply says so and the others still answer."""
    own, *others = scopes_to_read(session)
    answers = [(own, session.read(work, own.project))]
    for scope in others:
        try:
            answers.append((scope, session.read(work, scope.project)))
        except StoreError as error:
            session.say_once(f"Skipped your {scope.name} memory: {error}")
    return answers


def has_written_notes(settings: Settings, name: str) -> bool:
    """Whether this project of the per-user store holds anything but what was learned."""
    from memgraph.search.queries import has_written

    if not settings.personal_store:
        return False
    with Session(settings._replace(store=settings.personal_store, project=name)) as session:
        return session.project.exists and session.read(has_written)


def locate(session: Session, reference: str, model: str | None = None) -> Located | None:
    """The first scope with a current node of that name or id, or else the first with an outdated one."""

    def look(view: View) -> tuple[Node | None, bool]:
        try:
            node = find_node(view, reference, model)
        except InvalidInput as error:
            if error.code != "unknown_model":  # a model may be one scope's own
                raise
            node = None
        return node, bool(node and view.is_current(node))

    node, is_current = session.read(look)
    if node and is_current:
        return Located(own_scope(session), node)
    found = [(not current, Located(scope, node)) for scope, (node, current) in read_scopes(session, look) if node]
    return min(found, key=lambda entry: entry[0])[1] if found else None


def private_home(session: Session, *references: object) -> Scope | None:
    """The first of the user's other scopes that one of these names leads to."""
    if len(scopes_to_read(session)) == 1:
        return None
    found = (locate(session, reference) for reference in references if isinstance(reference, str))
    return next((located.scope for located in found if located and located.scope.mark), None)
