"""Operations on advisory locks."""

from datetime import timedelta
from typing import Annotated, Literal

import msgspec

from memgraph.errors import InvalidInput
from memgraph.features.solvers import locks
from memgraph.features.solvers.locks import HOLDER, LOCKS
from memgraph.features.solvers.modes import SOLVING
from memgraph.graph.resolve import find_node
from memgraph.graph.titled import require_text
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.modes import COLLABORATIVE_CODING, FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import count, first_few, minute

_LISTED = {COLLABORATIVE_CODING, FULL}


def _targets(view: View, references: list[str]) -> list[str]:
    """Node ids, and as they are the names that mean no node."""
    found = []
    for reference in references:
        require_text(resource_ids=reference)
        node = find_node(view, reference)
        if node and node.trigger == "thinking":
            raise InvalidInput("A reserved thought cannot be locked. Lock its passage.")
        found.append(node.id if node else reference.strip().replace("\\", "/").removeprefix("./").rstrip("/") or "/")
    return list(dict.fromkeys(found))


def _record(lock: Resource) -> Record:
    return Record(
        resource_id=lock.text(LOCKS),
        holder_id=lock.text(HOLDER),
        scope=lock.text(Sys.SCOPE),
        expires=lock.text(Sys.EXPIRES_AT),
        reason=lock.text(Sys.REASON) or None,
    )


@operation(
    Kind.WRITE, modes=SOLVING, listed=_LISTED, example={"resource_ids": ["Poll the queue"], "holder_id": "planner"}
)
def solver_lock(
    tx: Transaction,
    *,
    resource_ids: list[str],
    holder_id: str,
    scope: Literal["node", "subtree"] = "node",
    duration_minutes: Annotated[float, msgspec.Meta(gt=0)] = 5,
    reason: str | None = None,
) -> Result:
    """Tell the team that you are working on these nodes or paths. Others who write them are warned, not stopped.

    Locking again extends your lock. Those that are free are locked even if others are not.

    Args:
        resource_ids: Nodes, or other names such as file paths.
        holder_id: You: the agent_name that you write with.
        scope: subtree includes all that a node contains, or all under a path.
        duration_minutes: How long, up to 30.
        reason: What you are doing.
    """
    require_text(holder_id=holder_id)
    if not resource_ids:
        raise InvalidInput("resource_ids is empty. Name the nodes or paths to lock.")
    until = tx.now + timedelta(minutes=min(duration_minutes, 30))
    _sweep(tx)
    others = [lock for lock in locks.live_locks(tx) if not locks.is_held_by(lock, holder_id)]
    acquired, blocked, lines = [], [], []
    for target in _targets(tx, resource_ids):
        rivals = locks.covering(tx, others, target)
        if scope == "subtree":
            rivals += [lock for lock in others if target in locks.containers(tx, lock.text(LOCKS))]
        if rivals:
            blocked.append(Record(_record(rivals[0]), resource_id=target))
            wanted = "" if rivals[0].text(LOCKS) == target else f" from {locks.show_target(tx, target)}"
            lines.append(f"Blocked{wanted}: {locks.show_lock(tx, rivals[0]).removesuffix('.')}.")
        else:
            tx.put(locks.new_lock(target, holder_id.strip(), time=tx.now, until=until, scope=scope, reason=reason))
            acquired.append(target)
    if acquired:
        shown = first_few([locks.show_target(tx, target) for target in acquired], 20, "; ")
        lines.append(f"Locked until {minute(until)}{' (30 minutes is the most)' * (duration_minutes > 30)}: {shown}.")
        tx.message = f"{holder_id} locks {shown}"
    return Result("\n".join(lines), acquired=acquired, blocked=blocked)


def _sweep(tx: Transaction) -> None:
    """Expired locks go, so that checking a write never has many to look through."""
    for lock in locks.all_locks(tx):
        if not locks.is_live(tx, lock):
            tx.remove(lock.id)
            tx.message = "Clear expired locks"


@operation(Kind.WRITE, modes=SOLVING, listed=_LISTED, example={"holder_id": "planner"})
def solver_unlock(tx: Transaction, *, holder_id: str, resource_ids: list[str] | None = None) -> Result:
    """Release a holder's locks.

    Args:
        holder_id: The holder.
        resource_ids: Only these. Default: all.
    """
    _sweep(tx)
    wanted = _targets(tx, resource_ids or [])
    held = [lock for lock in locks.live_locks(tx) if locks.is_held_by(lock, holder_id)]
    released = [lock for lock in held if not wanted or lock.text(LOCKS) in wanted]
    for lock in released:
        tx.remove(lock.id)
        tx.message = f"{holder_id} releases {count(len(released), 'lock')}"
    return Result(
        f"Released {count(len(released), 'lock')}; {holder_id} holds {len(held) - len(released)} more.",
        released=[lock.text(LOCKS) for lock in released],
    )


@operation(Kind.READ, modes=SOLVING, listed={FULL}, example={"resource_ids": ["Poll the queue"]})
def solver_check_locks(view: View, *, resource_ids: list[str] | None = None) -> Result:
    """Who holds what.

    Args:
        resource_ids: Only the locks that cover these. Default: all.
    """
    found = locks.live_locks(view)
    if resource_ids:
        covering = {lock.id for target in _targets(view, resource_ids) for lock in locks.covering(view, found, target)}
        found = [lock for lock in found if lock.id in covering]
    lines = sorted(locks.show_lock(view, lock) for lock in found)
    return Result("\n".join(lines) or "No locks.", locks=list(map(_record, found)))
