"""Advisory locks. They stop no write: whoever writes what another holds is told so."""

from datetime import datetime

from memgraph.features.solvers import queries
from memgraph.graph.titled import new_resource
from memgraph.graph.view import View
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold
from memgraph.text.wording import clip, minute

LOCKS, HOLDER = Sys.LOCKS, Sys.HOLDER


def new_lock(
    target: str, holder: str, *, time: datetime, until: datetime, scope: str = "node", reason: str | None = None
) -> Resource:
    """`target` is a node's id, or any other name that a team agrees on, such as a path."""
    lock = new_resource(derived_id("lock", target, fold(holder)), Sys.LOCK_CLASS, time, None)
    lock.set(LOCKS, target)
    lock.set(HOLDER, holder)
    lock.set(Sys.SCOPE, scope)
    lock.set(Sys.EXPIRES_AT, until)
    lock.set(Sys.REASON, reason or None)
    return lock


def all_locks(view: View) -> list[Resource]:
    """Expired ones included."""
    return [view.content(found) for found in queries.lock_ids(view)]


def is_live(view: View, lock: Resource) -> bool:
    until = lock.time(Sys.EXPIRES_AT)
    return bool(until and until > view.now)


def live_locks(view: View) -> list[Resource]:
    return [lock for lock in all_locks(view) if is_live(view, lock)]


def is_held_by(lock: Resource, holder: str) -> bool:
    return fold(lock.text(HOLDER)) == fold(holder)


def containers(view: View, target: str) -> set[str]:
    """The nodes that contain a node, however indirectly; for a path, the folders above it."""
    if not view.node(target):
        return {target[:position] for position, character in enumerate(target) if character == "/"}
    return set(queries.containing(view, target))


def covering(view: View, locks: list[Resource], target: str) -> list[Resource]:
    """Those of the locks that are on the target, or on a subtree that holds it."""
    wide = [lock for lock in locks if lock.text(Sys.SCOPE) == "subtree"]
    above = containers(view, target) if wide else set()
    return [lock for lock in locks if lock.text(LOCKS) == target or (lock in wide and lock.text(LOCKS) in above)]


def show_target(view: View, target: str) -> str:
    node = view.node(target)
    return view.label(node) if node else f"{clip(target)!r} (not a node)"


def show_lock(view: View, lock: Resource) -> str:
    below = " and all under it" if lock.text(Sys.SCOPE) == "subtree" else ""
    reason = f": {clip(lock.text(Sys.REASON))}" if lock.has(Sys.REASON) else ""
    until = minute(lock.time(Sys.EXPIRES_AT) or view.now)
    return f"{clip(lock.text(HOLDER), 80)} holds {show_target(view, lock.text(LOCKS))}{below} until {until}{reason}"
