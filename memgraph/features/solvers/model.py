"""Solvers, their tasks, and what reviewers say of the results.

A task's status is not stored. It follows from its outcome, its children and its lease, so that no clock
and no merge can leave it saying something else.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from memgraph.errors import NotFound
from memgraph.features.solvers import queries
from memgraph.graph.titled import TITLE, find_resource, new_resource, resolve_titled
from memgraph.graph.view import View
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp
from memgraph.text.tokens import fold
from memgraph.text.wording import clip

SOLVER, TASK = Sys.SOLVER_CLASS, Sys.SOLVER_TASK_CLASS
PENDING, PROCESSING, BLOCKED, COMPLETED, FAILED = STATUSES = ("pending", "processing", "blocked", "completed", "failed")
OUTCOME, QUEUED, LEASE = Sys.TASK_OUTCOME, Sys.QUEUED, Sys.LEASE_UNTIL


def new_solver(name: str, role: str, manifest: str, *, time: datetime, agent: str | None = None) -> Resource:
    """Its id follows from its name, so that every branch means the same solver."""
    solver = new_resource(derived_id("solver", fold(name)), SOLVER, time, agent)
    solver.set(TITLE, name)
    solver.set(Sys.ROLE, role)
    solver.set(Sys.MANIFEST, manifest)
    return solver


def new_task(
    task_id: str,
    solver_id: str,
    work: str,
    *,
    time: datetime,
    agent: str | None = None,
    accept_spec: str | None = None,
    parent_id: str | None = None,
    depth: int = 0,
    rank: int = 0,
) -> Resource:
    """`rank` orders tasks that were made at the same time."""
    task = new_resource(task_id, TASK, time, agent)
    task.set(Sys.SOLVER, ref(solver_id))
    task.set(Sys.INPUT, work)
    task.set(Sys.ACCEPT_SPEC, accept_spec or None)
    task.set(Sys.PARENT_TASK, ref(parent_id) if parent_id else None)
    task.set(Sys.DEPTH, depth)
    task.set(Sys.RANK, rank)
    task.set(QUEUED, f"{timestamp(time)} {rank:06}")
    return task


def finish_task(task: Resource, outcome: str, result: str, *, time: datetime) -> None:
    """`outcome` is completed or failed."""
    task.set(OUTCOME, outcome)
    task.set(Sys.RESULT, result)
    task.set(Sys.FINISHED_AT, time)
    task.set(QUEUED, None)
    task.set(LEASE, None)


def new_feedback(
    feedback_id: str,
    solver_id: str,
    kind: str,
    content: str,
    *,
    time: datetime,
    agent: str | None = None,
    task_id: str | None = None,
    failed_gate: str | None = None,
) -> Resource:
    feedback = new_resource(feedback_id, Sys.FEEDBACK_CLASS, time, agent)
    feedback.set(Sys.FEEDBACK_FOR, ref(solver_id))
    feedback.set(Sys.FEEDBACK_TYPE, kind)
    feedback.set(Sys.TEXT, content)
    feedback.set(Sys.ABOUT_TASK, ref(task_id) if task_id else None)
    feedback.set(Sys.FAILED_GATE, failed_gate or None)
    return feedback


def new_verdict(
    verdict_id: str, target_id: str, colour: str, gates: Mapping[str, Any], *, time: datetime, agent: str | None = None
) -> Resource:
    """`gates` holds, per gate, green_case, red_case, decision and reason; `colour` is the worst decision."""
    verdict = new_resource(verdict_id, Sys.VERDICT_CLASS, time, agent)
    verdict.set(Sys.JUDGES, ref(target_id))
    verdict.set(Sys.COLOUR, colour)
    verdict.set(Sys.GATES, dict(gates))
    return verdict


def resolve_solver(view: View, reference: str) -> Resource:
    return view.get(derived_id("solver", fold(reference))) or resolve_titled(
        view, SOLVER, reference, "solver_spawn registers one."
    )


def resolve_task(view: View, reference: str) -> Resource:
    if task := find_resource(view, TASK, reference):
        return task
    raise NotFound(f"No task has the id {clip(reference, 80)!r}. solver_queue_status lists tasks.")


def oldest_first(view: View, ids: list[str]) -> list[Resource]:
    def age(resource: Resource) -> tuple[datetime, str, str]:
        return resource.time("createdAt") or view.now, resource.text(Sys.RANK).zfill(6), resource.id

    return sorted(map(view.content, ids), key=age)


def subtasks(view: View, task: Resource) -> list[Resource]:
    return oldest_first(view, view.having(Sys.PARENT_TASK, task.id))


def is_leased(view: View, task: Resource) -> bool:
    until = task.time(LEASE)
    return bool(until and until > view.now)


def status_of(view: View, task: Resource) -> str:
    if task.has(OUTCOME):
        return COMPLETED if task.text(OUTCOME) == COMPLETED else FAILED
    if any(not child.has(OUTCOME) for child in subtasks(view, task)):
        return BLOCKED
    return PROCESSING if is_leased(view, task) else PENDING


def unfinished(view: View, solver_id: str | None = None) -> Iterator[Resource]:
    """Oldest first, and loaded only as far as the caller goes."""
    ids = queries.queued_tasks(view, solver_id)
    return (task for task in map(view.content, ids) if not task.has(OUTCOME))


def tally(view: View, solver_id: str | None = None) -> dict[str, int]:
    counts = dict.fromkeys(STATUSES, 0)
    for task in unfinished(view, solver_id):
        counts[status_of(view, task)] += 1
    for outcome in (COMPLETED, FAILED):
        counts[outcome] = queries.count_finished(view, solver_id, outcome)
    return counts
