"""The task queue. A claim is a lease, so the task of a worker that dies returns to the queue."""

from datetime import timedelta
from typing import Annotated, Literal

import msgspec

from memgraph.errors import InvalidInput, Refused
from memgraph.features.solvers import model as solvers
from memgraph.features.solvers import queries
from memgraph.features.solvers.model import BLOCKED, COMPLETED, FAILED, LEASE, OUTCOME, PENDING, PROCESSING
from memgraph.features.solvers.modes import SOLVING
from memgraph.graph import conflicts
from memgraph.graph.nodes import tidy_name
from memgraph.graph.titled import TITLE, require_text
from memgraph.graph.transaction import Transaction, settle
from memgraph.graph.view import View
from memgraph.runtime.arguments import TextOrJson
from memgraph.runtime.modes import FULL, RESEARCH
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.storage.ids import random_id
from memgraph.storage.merge import CONFLICT
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp
from memgraph.text.wording import clip, first_few

_DEEPEST = 3
_USUAL_LEASE_SECONDS, _LONGEST_LEASE_SECONDS = 1_800, 604_800
_FEEDBACK_SHOWN, _TASKS_SHOWN = 5, 10
_CLAIM, _WORKER, _LAPSED_CLAIM, _LAPSED_WORKER = Sys.CLAIM, Sys.WORKER, Sys.LAPSED_CLAIM, Sys.LAPSED_WORKER
_TASK = {"task": "task_id", "id": "task_id"}


class _Claims(dict[tuple[str, str], str]):
    """This connection's claim per task and agent. It tells apart workers that share a client's name."""

    def close(self) -> None:
        self.clear()


def _as_status(given: object) -> object:
    """Replies say completed and failed, so workers say them back."""
    return {COMPLETED: "success", FAILED: "failure"}.get(str(given).lower(), given)


def _solver_name(view: View, task: Resource) -> str:
    solver = view.get(task.text(Sys.SOLVER))
    return solver.text(TITLE) if solver else "an unknown solver"


def _moment(task: Resource, name: str) -> str:
    return timestamp(when)[:19] + "Z" if (when := task.time(name)) else "an unknown time"


@operation(
    Kind.WRITE,
    modes=SOLVING,
    listed={RESEARCH, FULL},
    example={"name": "Sceptic", "role": "validation", "manifest": "Look for the case that breaks the claim."},
)
def solver_spawn(
    tx: Transaction, *, name: str, role: Literal["creative", "validation", "executive"], manifest: str
) -> Result:
    """Register a solver, a role that tasks can be delegated to, or update the one of that name.

    Args:
        name: What it is called.
        role: Its kind of work.
        manifest: The instructions that each of its work orders begins with.
    """
    require_text(name=name, manifest=manifest)
    if len(name := tidy_name(name)) > 200:
        raise InvalidInput("The name is over 200 characters. Shorten it and put the rest in the manifest.")
    solver = solvers.new_solver(name, role, manifest, time=tx.now, agent=tx.agent)
    if known := tx.get(solver.id):
        known.set(Sys.ROLE, role)
        known.set(Sys.MANIFEST, manifest)
    tx.put(known or solver)
    tx.message = f"{'Update' if known else 'Register'} the solver {name}"
    return Result(f"{'Updated' if known else 'Registered'} {name} ({role}).", id=solver.id, name=name)


@operation(
    Kind.WRITE, modes=SOLVING, example={"solver_name": "Reviewer", "input": "Check that polling survives a restart"}
)
def solver_delegate(
    tx: Transaction,
    *,
    solver_name: str,
    input: TextOrJson,
    accept_spec: TextOrJson | None = None,
    parent_task_id: str | None = None,
) -> Result:
    """Queue a task for a solver that solver_spawn registered. A child task blocks its parent until it ends.

    Args:
        solver_name: The solver.
        input: What to do.
        accept_spec: What the result has to satisfy.
        parent_task_id: The task that this is part of, which is offered again, with the results, once all its
            children have ended. Tasks nest 3 deep.
    """
    require_text(input=input)
    solver = solvers.resolve_solver(tx, solver_name)
    parent = solvers.resolve_task(tx, parent_task_id) if parent_task_id else None
    depth, remark = 0, ""
    if parent:
        _require_unfinished(tx, parent)
        if (depth := int(parent.text(Sys.DEPTH) or 0) + 1) > _DEEPEST:
            raise Refused(f"Tasks nest at most {_DEEPEST} deep. Do this part yourself.", code="task_depth")
        if not solvers.is_leased(tx, parent):
            _note_lapse(parent)
        for name in (LEASE, _CLAIM, _WORKER):
            parent.set(name, None)
        tx.put(parent)
        remark = f" Task {tx.short(parent.id)} is blocked until its children end, and is then offered again."
    task = solvers.new_task(
        random_id(),
        solver.id,
        input,
        time=tx.now,
        agent=tx.agent,
        accept_spec=accept_spec,
        parent_id=parent.id if parent else None,
        depth=depth,
        rank=len(tx.changes),
    )
    tx.put(task)
    tx.message = f"Delegate to {solver.text(TITLE)}: {clip(input, 100)}"
    return Result(f"Queued task {tx.short(task.id)} for {solver.text(TITLE)}.{remark}", id=task.id, task_id=task.id)


def _require_unfinished(view: View, task: Resource) -> None:
    if task.has(OUTCOME):
        raise Refused(
            f"Task {view.short(task.id)} already {task.text(OUTCOME)} ({task.text(_WORKER) or 'unknown worker'}, "
            f"{_moment(task, Sys.FINISHED_AT)}), and its result stands. Claim or delegate another.",
            code="task_finished",
        )


def _note_lapse(task: Resource) -> None:
    if task.has(_CLAIM):
        task.add(_LAPSED_CLAIM, task.text(_CLAIM))
        task.add(_LAPSED_WORKER, task.text(_WORKER))


def _require_not_overtaken(tx: Transaction, session: Session, task: Resource, claim: str | None) -> None:
    """A worker whose lease ran out may go on, unless the task has passed to another."""
    if claim and claim not in (task.text(_CLAIM), *task.texts(_LAPSED_CLAIM)):
        raise InvalidInput(f"{clip(claim, 40)!r} is no claim on task {tx.short(task.id)}. Give the one you were given.")
    claim = claim or session.pool.service("claims", _Claims).get((task.id, tx.agent))
    lapsed = tx.agent in task.texts(_LAPSED_WORKER) and tx.agent != task.text(_WORKER)
    if claim in task.texts(_LAPSED_CLAIM) if claim else lapsed:
        raise Refused(
            f"Your lease on task {tx.short(task.id)} ran out, and it passed to {task.text(_WORKER) or 'another'}. "
            "Drop it and claim again, with a longer lease_seconds.",
            code="lease_lost",
        )


def _lease(session: Session, seconds: float | None) -> timedelta:
    if seconds is None:
        stated = session.settings.options.get("MEMGRAPH_LEASE_SECONDS", _USUAL_LEASE_SECONDS)
        try:
            seconds = float(stated)
        except ValueError:
            seconds = 0
        if not 0 < seconds <= _LONGEST_LEASE_SECONDS:
            raise InvalidInput(f"MEMGRAPH_LEASE_SECONDS is {stated!r}. Set it from 1 to {_LONGEST_LEASE_SECONDS}.")
    return timedelta(seconds=seconds)


@operation(
    Kind.WRITE, modes=SOLVING, aliases={"solver_name": "specific_solver"}, example={"specific_solver": "Reviewer"}
)
def solver_claim_task(
    tx: Transaction,
    session: Session,
    *,
    specific_solver: str | None = None,
    lease_seconds: Annotated[float, msgspec.Meta(gt=0, le=_LONGEST_LEASE_SECONDS)] | None = None,
    task_id: str | None = None,
) -> Result:
    """Take the oldest pending task and get its work order. Unless it is completed, or renewed with task_id,
    within lease_seconds (default 1800), it returns to the queue.

    Args:
        specific_solver: Only this solver's tasks.
        lease_seconds: How long the task is yours.
        task_id: Take this task, or renew your lease on it.
    """
    lease, claims = _lease(session, lease_seconds), session.pool.service("claims", _Claims)
    solver_id = solvers.resolve_solver(tx, specific_solver).id if specific_solver else None
    pending = (task for task in solvers.unfinished(tx, solver_id) if solvers.status_of(tx, task) == PENDING)
    task = solvers.resolve_task(tx, task_id) if task_id else next(pending, None)
    if not task:
        waiting = solvers.tally(tx, solver_id)
        return Result(
            f"No task is pending ({waiting[PROCESSING]} processing, {waiting[BLOCKED]} blocked).",
            found=False,
            task_id=None,
        )
    _require_ready(tx, task)
    ours = task.text(_WORKER) == tx.agent and claims.get((task.id, tx.agent)) not in task.texts(_LAPSED_CLAIM)
    renewing = bool(task_id) and ours
    if solvers.is_leased(tx, task) and not renewing:
        raise Refused(
            f"{task.text(_WORKER)} holds task {tx.short(task.id)} until {_moment(task, LEASE)}. Claim another.",
            code="task_held",
        )
    if not renewing:
        _note_lapse(task)
        task.set(_CLAIM, random_id()[:8])
        task.set(_WORKER, tx.agent)
    task.set(LEASE, tx.now + lease)
    settle(task, LEASE, _CLAIM, _WORKER)
    tx.put(task)
    tx.afterwards.append(lambda: claims.update({(task.id, tx.agent): task.text(_CLAIM)}) or "")
    name, order = _solver_name(tx, task), _work_order(tx, task)
    tx.message = f"{'Renew' if renewing else 'Claim'} task {tx.short(task.id)} for {name}"
    heading = f"Task {tx.short(task.id)} is yours until {_moment(task, LEASE)} (claim {task.text(_CLAIM)})."
    if len(order) > session.limits.max_reply_chars * 0.9 or order.count("\n") > session.limits.max_reply_lines * 0.9:
        heading += " If this reply is cut short, solver_queue_status with task_id has the whole order."
    return Result(
        heading if renewing else f"{heading} End it with solver_complete_task.\n{order}",
        found=True,
        id=task.id,
        task_id=task.id,
        claim=task.text(_CLAIM),
        agent=name,
        input=task.text(Sys.INPUT),
        work_order=order,
    )


def _require_ready(view: View, task: Resource) -> None:
    _require_unfinished(view, task)
    if open_children := [view.short(child.id) for child in solvers.subtasks(view, task) if not child.has(OUTCOME)]:
        raise Refused(
            f"Task {view.short(task.id)} is blocked by its children {first_few(open_children, 8)}. End them first.",
            code="task_blocked",
        )


def _work_order(view: View, task: Resource) -> str:
    lines = []
    if solver := view.get(task.text(Sys.SOLVER)):
        lines.append(f"Solver {solver.text(TITLE)} ({solver.text(Sys.ROLE)}): {solver.text(Sys.MANIFEST)}")
    lines.append(f"Input: {task.text(Sys.INPUT)}")
    lines += [f"Accepted if: {task.text(Sys.ACCEPT_SPEC)}"] if task.has(Sys.ACCEPT_SPEC) else []
    if parent := view.get(task.text(Sys.PARENT_TASK)):
        lines.append(f"Part of task {view.short(parent.id)}: {clip(parent.text(Sys.INPUT), 300)}")
    if earlier := task.texts(_LAPSED_WORKER):
        lines.append(f"Begun and left by {first_few(earlier, 5)}; graph_history shows what was done.")
    for child in solvers.subtasks(view, task):
        about = f"{view.short(child.id)} ({clip(child.text(Sys.INPUT), 80)})"
        lines.append(f"Child {about} {solvers.status_of(view, child)}: {child.text(Sys.RESULT)}".removesuffix(": "))
    for note in solvers.oldest_first(view, view.having(Sys.FEEDBACK_FOR, task.text(Sys.SOLVER)))[-_FEEDBACK_SHOWN:]:
        kind = ", ".join(filter(None, [note.text(Sys.FEEDBACK_TYPE), note.text(Sys.FAILED_GATE)]))
        lines.append(f"Feedback ({kind}): {note.text(Sys.TEXT)}")
    return "\n".join(lines)


@operation(
    Kind.WRITE,
    modes=SOLVING,
    aliases=_TASK,
    example={"task_id": "5f0c9a1e", "result": "It survives: jobs stay in Redis"},
)
def solver_complete_task(
    tx: Transaction,
    session: Session,
    *,
    task_id: str,
    result: TextOrJson,
    status: Annotated[Literal["success", "failure"], _as_status] = "success",
    claim: str | None = None,
) -> Result:
    """End a task with its result. A task ends once.

    Args:
        task_id: The task.
        result: What came of it.
        status: Whether it was done.
        claim: The claim that solver_claim_task gave, if you claimed through another connection or process.
    """
    require_text(result=result)
    task = solvers.resolve_task(tx, task_id)
    _require_ready(tx, task)
    _require_not_overtaken(tx, session, task, claim)
    outcome = COMPLETED if status == "success" else FAILED
    solvers.finish_task(task, outcome, result, time=tx.now)
    task.set(_WORKER, tx.agent)
    settle(task, LEASE, _CLAIM, _WORKER)
    tx.put(task)
    tx.message = f"Task {tx.short(task.id)} {outcome}: {clip(result, 100)}"
    text, parent = f"Task {tx.short(task.id)} {outcome}.", tx.get(task.text(Sys.PARENT_TASK))
    if parent and solvers.status_of(tx, parent) == PENDING:
        text += f" Its parent {tx.short(parent.id)} is pending again."
    return Result(text, id=task.id, task_id=task.id, status=outcome)


def _in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{amount:,} {status}" for status, amount in counts.items() if amount) or "no tasks"


@operation(Kind.READ, modes=SOLVING, listed={RESEARCH, FULL}, example={})
def solver_list(view: View) -> Result:
    """Every solver, with its tasks counted."""
    lines, found = [], []
    for solver in sorted(view.of_type(solvers.SOLVER), key=lambda solver: solver.text(TITLE)):
        name, role, manifest = map(solver.text, (TITLE, Sys.ROLE, Sys.MANIFEST))
        counts = solvers.tally(view, solver.id)
        lines.append(f"{name} ({role}; {_in_words(counts)}): {clip(manifest)}")
        found.append(Record(id=solver.id, name=name, role=role, manifest=manifest, counts=counts))
    return Result("\n".join(lines) or "No solvers yet. solver_spawn registers one.", solvers=found)


@operation(Kind.READ, modes=SOLVING, example={})
def solver_queue_status(view: View, *, solver_name: str | None = None, task_id: str | None = None) -> Result:
    """Tasks counted by status, and the 10 that changed last. With task_id, that task and its result in full.

    Args:
        solver_name: Only this solver's tasks.
        task_id: One task.
    """
    if task_id:
        task = solvers.resolve_task(view, task_id)
        result = [f"Result: {task.text(Sys.RESULT)}"] if task.has(OUTCOME) else []
        result += [f"Merge conflict: {line}" for line in conflicts.explain(view, task)]
        return Result("\n".join([_heading(view, task), _work_order(view, task), *result]), **_record(view, task))
    solver_id = solvers.resolve_solver(view, solver_name).id if solver_name else None
    counts = solvers.tally(view, solver_id)
    recent = [view.content(found) for found in queries.last_changed(view, solver_id, _TASKS_SHOWN)]
    lines = [
        f"{_heading(view, task)}: {clip(task.text(Sys.INPUT), 100)}"
        + (f" => {clip(task.text(Sys.RESULT), 100)}" if task.has(OUTCOME) else "")
        for task in recent
    ]
    tasks = [_record(view, task) for task in recent]
    return Result("\n".join([f"Queue: {_in_words(counts)}.", *lines]), counts=counts, tasks=tasks)


def _heading(view: View, task: Resource) -> str:
    status, worker = solvers.status_of(view, task), task.text(_WORKER)
    if status == PROCESSING:
        status += f" by {worker} until {_moment(task, LEASE)}"
    elif worker:
        status += f" (the lease of {worker} ran out)" if status == PENDING else f" by {worker}"
    status += " (merged branches disagree)" if task.has(CONFLICT) else ""
    return f"Task {view.short(task.id)} for {_solver_name(view, task)}, {status}"


def _record(view: View, task: Resource) -> Record:
    return Record(
        task_id=task.id,
        solver=_solver_name(view, task),
        status=solvers.status_of(view, task),
        worker=task.text(_WORKER) or None,
        input=task.text(Sys.INPUT),
        result=task.value(Sys.RESULT),
    )
