"""An Understanding Graph project's solvers, with their tasks, feedback, verdicts and locks."""

from memgraph.features.solvers import locks
from memgraph.features.solvers import model as solvers
from memgraph.features.transfer.importing.files import as_text, as_time
from memgraph.features.transfer.importing.plan import Plan, State, Step
from memgraph.features.transfer.importing.understanding_database import Row
from memgraph.features.transfer.importing.understanding_history import History
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys


def add_solvers(plan: Plan, tables: dict[str, list[Row]], history: History, node_ids: dict[str, str]) -> None:
    _Solvers(plan, history, node_ids).add(tables)


class _Solvers:
    def __init__(self, plan: Plan, history: History, node_ids: dict[str, str]) -> None:
        self._plan, self._history, self._ids = plan, history, dict(node_ids)

    def add(self, tables: dict[str, list[Row]]) -> None:
        self._solvers(tables["solvers"])
        self._ids |= {as_text(row.get("id")): self._own_id(row) for row in tables["tasks"]}
        for rank, row in enumerate(tables["tasks"]):
            self._task(row, rank)
        for row in tables["solver_feedback"]:
            self._feedback(row)
        for row in tables["enforcement_log"]:
            self._verdict(row)
        for row in tables["resource_locks"]:
            self._lock(row)

    def _own_id(self, row: Row) -> str:
        return self._plan.own_id(f"team {row.get('id')} {row.get('created_at')}")

    def _id_at(self, row: Row, column: str) -> str | None:
        return self._ids.get(as_text(row.get(column)))

    def _step(self, row: Row, verb: str, column: str = "created_at") -> Step:
        return self._history.change(as_time(row.get(column)) or as_time(row.get("created_at")), verb)

    def _keep(self, what: str, row: Row, *states: tuple[Resource, Step]) -> None:
        for resource, _ in states:
            resource.set(Sys.FORMER_ID, as_text(row.get("id")) or None)
        self._plan.add(what, f"team {row.get('id')} {row.get('created_at')}", [State(*state) for state in states])

    def _solvers(self, rows: list[Row]) -> None:
        seen = set()
        for row in rows:
            step = self._step(row, "Spawned a solver")
            name, role, manifest = (as_text(row.get(column)) for column in ("name", "role", "manifest"))
            solver = solvers.new_solver(name, role, manifest, time=step.time)
            self._ids[as_text(row.get("id"))] = solver.id
            if solver.id in seen:
                self._plan.leave_out(
                    "A solver whose name differs from another's only in case; that one has its tasks", name
                )
            else:
                seen.add(solver.id)
                self._keep("solvers", row, (solver, step))

    def _task(self, row: Row, rank: int) -> None:
        if not (solver := self._id_at(row, "solver_id")):
            self._plan.leave_out("A task whose solver the project lacks", as_text(row.get("input_payload")))
            return
        step, status = self._step(row, "Delegated a task"), row.get("status")
        task = solvers.new_task(
            self._own_id(row),
            solver,
            as_text(row.get("input_payload")),
            time=step.time,
            accept_spec=as_text(row.get("accept_spec")),
            parent_id=self._id_at(row, "parent_task_id"),
            depth=row["depth"] if isinstance(row.get("depth"), int) else 0,
            rank=rank,
        )
        states = [(task, step)]
        if status in (solvers.COMPLETED, solvers.FAILED):
            states.append((task.copy(), self._step(row, "Finished a task", "updated_at")))
            solvers.finish_task(states[1][0], status, as_text(row.get("output_payload")), time=states[1][1].time)
        elif status == solvers.PROCESSING:
            self._plan.adjust(
                "A claimed task is pending again, as its claim was with the old server", as_text(row.get("id"))
            )
        if len(states) == 1 and as_text(row.get("output_payload")).strip():
            self._plan.leave_out("The partial result of an unfinished task", as_text(row.get("id")))
        self._keep("tasks", row, *states)

    def _feedback(self, row: Row) -> None:
        if not (solver := self._id_at(row, "solver_id")):
            self._plan.leave_out("Feedback for a solver that the project lacks", as_text(row.get("content")))
            return
        step = self._step(row, "Gave feedback")
        kind, content, gate = (as_text(row.get(column)) for column in ("feedback_type", "content", "failed_gate"))
        feedback = solvers.new_feedback(
            self._own_id(row),
            solver,
            kind,
            content,
            time=step.time,
            task_id=self._id_at(row, "task_id"),
            failed_gate=gate,
        )
        self._keep("pieces of feedback", row, (feedback, step))

    def _verdict(self, row: Row) -> None:
        if not (target := self._id_at(row, "target_id")):
            self._plan.leave_out("A verdict on something that the project lacks", as_text(row.get("target_id")))
            return
        step, gates = self._step(row, "Gave a verdict"), row.get("pure_json")
        verdict = solvers.new_verdict(
            self._own_id(row),
            target,
            as_text(row.get("light")).lower(),
            gates if isinstance(gates, dict) else {},
            time=step.time,
            agent=as_text(row.get("enforcer_id")) or None,
        )
        self._keep("verdicts", row, (verdict, step))

    def _lock(self, row: Row) -> None:
        until, target = as_time(row.get("expires_at")), as_text(row.get("resource_id"))
        if not until or until <= self._plan.view.now:
            self._plan.leave_out("A lock that has expired", target)
            return
        step = self._step(row, "Took a lock", "acquired_at")
        lock = locks.new_lock(
            self._ids.get(target, target),
            as_text(row.get("holder_id")),
            time=step.time,
            until=until,
            scope=as_text(row.get("scope")) or "node",
            reason=as_text(row.get("reason")),
        )
        self._plan.add("locks", f"lock {lock.id}", [State(lock, step)])
