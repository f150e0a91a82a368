import time

import pytest
from support import commit_files, concept, connect, step

from benchmarks.task_queue import work_queue
from memgraph import Memory
from memgraph.errors import InvalidInput, NotFound, Refused

BRIEFLY = {"lease_seconds": 0.001}


@pytest.fixture
def run(harbour):
    for name in ("Sceptic", "Builder"):
        harbour.call("solver_spawn", {"name": name, "role": "validation", "manifest": f"Be the {name}"})
    return lambda tool, **params: harbour.call(tool, params)


def delegate(run, text="Check it", solver="Sceptic", **more):
    return run("solver_delegate", solver_name=solver, input=text, **more).task_id


def test_tasks_are_claimed_oldest_first_and_end_once(run, harbour):
    names = ["Builder", "Sceptic", "Sceptic", "Builder", "Builder"]
    harbour.batch([step("solver_delegate", solver_name=name, input=f"walrus {n}") for n, name in enumerate(names)], "Q")
    assert not harbour.search("walrus")
    first = run("solver_claim_task", specific_solver="sceptic")
    assert first.input == "walrus 1"
    assert [run("solver_claim_task").input for _ in range(4)] == [f"walrus {n}" for n in (0, 2, 3, 4)]
    assert not run("solver_claim_task").found
    run("solver_complete_task", task_id=first.task_id[:8], result="It broke", status="failure")
    with pytest.raises(Refused, match="already failed"):
        run("solver_complete_task", task_id=first.task_id, result="Again")
    with pytest.raises(NotFound):
        run("solver_complete_task", task_id="0123456789", result="Of nothing")
    status = run("solver_queue_status", solver_name="Sceptic")
    assert (status.counts["failed"], status.counts["processing"], status.tasks[0].result) == (1, 1, "It broke")


def test_spawning_again_updates_and_orders_carry_the_last_feedback(run, harbour):
    run("solver_spawn", name="sceptic", role="creative", manifest="Doubt more")
    assert [(s.name, s.role) for s in run("solver_list").solvers] == [
        ("Builder", "validation"),
        ("Sceptic", "creative"),
    ]
    notes = [step("solver_feedback", solver_name="Sceptic", feedback_type="pattern", content=f"N{n}") for n in range(7)]
    harbour.batch(notes, "Advise")
    delegate(run, accept_spec="Has a test")
    order = run("solver_claim_task").work_order
    assert "Doubt more" in order and "Has a test" in order
    assert [line[-2:] for line in order.splitlines() if line.startswith("Feedback")] == ["N2", "N3", "N4", "N5", "N6"]
    with pytest.raises(NotFound, match="Did you mean Sceptic"):
        delegate(run, solver="Skeptic")


def test_children_block_their_parent_and_hand_it_their_results(run):
    parent = delegate(run, "Whole")
    run("solver_claim_task")
    children = [delegate(run, part, parent_task_id=parent) for part in ("Left", "Right")]
    with pytest.raises(Refused, match="blocked"):
        run("solver_complete_task", task_id=parent, result="Too soon")
    for child, status in zip(children, ("success", "failure"), strict=True):
        assert run("solver_claim_task").task_id == child
        run("solver_complete_task", task_id=child, result=f"Ended in {status}", status=status)
    resumed = run("solver_claim_task")
    assert resumed.task_id == parent and "failed: Ended in failure" in resumed.work_order
    for _ in range(3):
        parent = delegate(run, parent_task_id=parent)
    with pytest.raises(Refused, match="3 deep"):
        delegate(run, parent_task_id=parent)


@pytest.mark.parametrize("told_apart_by", ["connection", "name", "claim"])
def test_a_worker_that_was_overtaken_cannot_complete(run, store, told_apart_by):
    task = delegate(run)
    with Memory(store, agent="slow" if told_apart_by == "name" else "python") as slow, Memory(store) as fresh:
        claim = slow.call("solver_claim_task", BRIEFLY).claim
        time.sleep(0.02)
        assert run("solver_queue_status").counts["pending"] == 1
        assert run("solver_claim_task").task_id == task
        late, extra = {
            "connection": (slow, {}),
            "name": (fresh, {"agent_name": "slow"}),
            "claim": (fresh, {"claim": claim}),
        }[told_apart_by]
        with pytest.raises(Refused, match="lease"):
            late.call("solver_complete_task", {"task_id": task, "result": "Late", **extra})
        with pytest.raises(Refused, match="holds task"):
            slow.call("solver_claim_task", {"task_id": task})
    assert run("solver_complete_task", task_id=task, result="In time").status == "completed"


def test_a_lease_is_renewed_and_a_late_worker_may_finish_if_nobody_took_over(run):
    task = delegate(run)
    claim = run("solver_claim_task", **BRIEFLY).claim
    assert run("solver_claim_task", task_id=task).claim == claim
    time.sleep(0.02)
    assert not run("solver_claim_task").found
    run("solver_claim_task", task_id=task, **BRIEFLY)
    time.sleep(0.02)
    assert run("solver_complete_task", task_id=task, result="Done").status == "completed"


def test_processes_complete_every_task_once_while_one_is_killed(store):
    report = work_queue(store, workers=3, tasks=12, lease=2)
    assert (report["completions per task"], report["completing commits"]) == ({1: 12}, 12)
    assert report["the killed worker's task was completed by another"]


def test_another_holders_lock_is_reported_to_the_writer(run):
    run("doc_create", title="Guide", content="", isDocRoot=True)
    inner = run("doc_create", title="Inner", content="", parentId="Guide").id
    run("solver_lock", resource_ids=["Guide", "src/"], holder_id="ann", scope="subtree", reason="Rewriting")
    attempt = run("solver_lock", resource_ids=["Inner", "Ada", "./src/a.py", "src2"], holder_id="bo")
    assert [lock.resource_id for lock in attempt.blocked] == [inner, "src/a.py"] and len(attempt.acquired) == 2
    revise = {"nodeId": "Inner", "why": "Better"}
    assert "ann holds Guide" in str(run("doc_revise", **revise, content="1", agent_name="bo"))
    assert "Rewriting" in str(run("doc_create", title="More", content="", parentId="Inner", agent_name="bo"))
    assert "holds" not in str(run("doc_revise", **revise, content="2", agent_name="ann"))
    assert "holds" not in str(run("graph_revise", node="Redis", understanding="Fast", why="New", agent_name="cy"))
    assert [lock.holder_id for lock in run("solver_check_locks", resource_ids=["Inner"]).locks] == ["ann"]
    assert not run("solver_unlock", holder_id="bo", resource_ids=["Guide"]).released
    assert len(run("solver_unlock", holder_id="ann").released) == 2
    assert run("solver_lock", resource_ids=["Inner"], holder_id="bo").acquired
    assert run("solver_lock", resource_ids=["Guide"], holder_id="ann", scope="subtree").blocked


def test_locks_expire(run):
    run("solver_lock", resource_ids=["Ada"], holder_id="ann", duration_minutes=0.0001)
    time.sleep(0.03)
    assert not run("solver_check_locks").locks
    assert "30 minutes" in str(run("solver_lock", resource_ids=["Ada"], holder_id="bo", duration_minutes=99))


def test_verify_spec_checks_the_graph(run, harbour):
    task = delegate(run, "Is the queue ordered?")
    spec = {"min_novelty": 0.5, "required_connections": ["Redis"], "must_answer_question": "Is the queue ordered?"}
    failing = run("solver_verify_spec", task_id=task, result="The queue is ordered", spec=spec)
    assert [check.passed for check in failing.checks] == [False] * 3
    steps = [
        concept("Keys fix the sequence"),
        connect("$0.id", "Redis"),
        connect("$0.id", spec["must_answer_question"], "answers"),
    ]
    result = f"Only within one key, see {harbour.batch(steps, 'Found out').results[0].id[:8]}"
    assert run("solver_verify_spec", task_id=task, result=result, spec=spec).passed
    counted = {"required_connections": 3, "must_answer_question": True}
    assert run("solver_verify_spec", task_id=task, result=result, spec=counted).passed
    assert not run("solver_verify_spec", task_id=task, result=result, spec={"required_connections": 4}).passed
    with pytest.raises(InvalidInput, match="min_novelty"):
        run("solver_verify_spec", task_id=task, result=result, spec={"novelty": 1})


def test_the_worst_colour_wins_and_a_shape_refuses_red(run, harbour, store):
    gates = {gate: {"decision": "green", "reason": "Fine"} for gate in ("parsimonious", "realizable", "expansive")}
    assert (
        run("solver_enforce", target_id="Ada", unique={"decision": "yellow", "reason": "Hm"}, **gates).verdict
        == "yellow"
    )
    assert "Unique yellow" in str(harbour.recall("Ada"))
    task = delegate(run)
    before = commit_files(store)
    for target in ("Ada", task):
        with pytest.raises(Refused, match="RED Unique"):
            run("solver_enforce", target_id=target, unique={"decision": "RED", "reason": "Said before"}, **gates)
    assert commit_files(store) == before
