"""The page shows the user's three scopes. A shared server has only the one that it serves."""

from collections.abc import Callable
from typing import Any

from memgraph.errors import NotFound
from memgraph.features.browsing import timeline
from memgraph.features.browsing.cards import Data
from memgraph.graph.queries import has_nodes
from memgraph.graph.view import View
from memgraph.runtime.scopes import SCOPE_NAMES, Scope, find_scope, own_scope, read_scopes, scopes_to_read
from memgraph.runtime.session import Session


def session_in(session: Session, scope: Scope) -> Session:
    """A session whose own project is the scope's, so that every operation works on it."""
    if not scope.mark:
        return session
    settings = session.settings._replace(store=scope.project.path.parent, project=scope.project.name)
    other = session.pool.service(f"{scope.name} scope", lambda: Session(settings))
    return other.restricted(session.rights).for_call(agent=session.agent)


def holding(session: Session, find: Callable[[View], object], first: Scope) -> Scope:
    """The scope in which `find` does not raise NotFound. If there is none, `first`."""
    scopes = scopes_to_read(session)
    if scopes == [first]:
        return first
    for scope in sorted(scopes, key=lambda scope: scope.name != first.name):
        try:
            session.read(find, scope.project)
        except NotFound:
            continue
        return scope
    return first


def with_scope(data: Any, scope: Scope) -> Any:
    """The data, with `inScope` on each node in it."""
    if isinstance(data, list):
        return [with_scope(entry, scope) for entry in data]
    if not isinstance(data, dict):
        return data
    marked = {key: with_scope(value, scope) for key, value in data.items()}
    is_node = isinstance(data.get("doubts"), list) and "model" in data
    return marked | {"inScope": scope.name} if is_node else marked


def overview(session: Session) -> Data:
    """The scopes that there can be here, and a `head` that changes when any of them does."""
    read = read_scopes(session, lambda view: (timeline.head(view), has_nodes(view)))
    filled = {scope.name for scope, (_, is_filled) in read if is_filled}
    return {
        "head": "+".join(head for _, (head, _) in read),
        "scope": own_scope(session).name,
        "scopes": [{"name": name, "empty": name not in filled} for name in SCOPE_NAMES if find_scope(session, name)],
    }
