"""Writes a fortnight of the example project into a new store, to look at with `memgraph --store DIR ui`."""

import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from example_project import CALLS

from memgraph.runtime import runner
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings

PROJECT = "harbour"
Call = tuple[str, dict[str, Any]]
NOTIFY = "Wake workers with LISTEN/NOTIFY"


def _step(tool: str, **params: Any) -> dict[str, Any]:
    return {"tool": tool, "params": params}


def _batch(agent: str, message: str, *steps: dict[str, Any]) -> Call:
    return "graph_batch", {"agent_name": agent, "commit_message": message, "operations": list(steps)}


def _thing(model: str, name: str, **properties: str) -> dict[str, Any]:
    return _step("memory_store_resource", model=model, properties={"name": name, **properties})


def _idea(trigger: str, title: str, understanding: str, why: str, **more: Any) -> dict[str, Any]:
    return _step("graph_add_concept", trigger=trigger, title=title, understanding=understanding, why=why, **more)


def _link(source: str, relation: str, target: str, why: str | None = None) -> dict[str, Any]:
    if why:
        return _step("graph_connect", **{"from": source, "type": relation, "to": target, "why": why})
    return _step("memory_link", source_name=source, relation=relation, target_name=target)


def _passage(title: str, content: str, **more: Any) -> dict[str, Any]:
    return _step("doc_create", title=title, content=content, **more)


_LATER = [
    _batch(
        "planner",
        "Mapped who and what the queue depends on",
        _thing("Person", "Femi", role="on-call lead"),
        _thing("Company", "Parcelway", description="The carrier whose API prints the labels"),
        _thing("Technology", "PgBouncer", description="Pools connections in front of PostgreSQL"),
        _thing("Constraint", "Labels within five seconds", description="A packer waits at the printer"),
        _link("Femi", "worksOn", "Harbour"),
        _link("Harbour", "uses", "PgBouncer"),
        _link("Harbour", "hasConstraint", "Labels within five seconds"),
        _link("Parcelway", "affects", "Harbour"),
    ),
    _batch(
        "builder",
        "Staging stayed silent although every local test passed",
        _idea(
            "surprise",
            "Notifications vanish behind the pooler",
            "Transaction pooling drops a session's LISTEN.",
            "No staging worker woke",
        ),
        _link("$0.id", "affects", NOTIFY, "It needs a session that stays open"),
        _link("$0.id", "learnedFrom", "PgBouncer", "Its pooling mode is the cause"),
        _idea(
            "decision",
            "One direct connection for each host",
            "A listener on each host wakes its workers.",
            "It bypasses the pooler",
        ),
        _link("$3.id", "resolves", "$0.id", "The listener keeps its session"),
        _link("$3.id", "refines", NOTIFY, "It says who listens"),
    ),
    _batch(
        "load-tester",
        "Repeated the load test on the new design",
        _idea(
            "experiment",
            "Load test with 400 workers",
            "Median wait 40 ms; locks took 3% of database time.",
            "To check the redesign",
        ),
        _link("$0.id", "validates", NOTIFY, "Twice the planned load"),
        _link("$0.id", "appliesTo", "Labels within five seconds", "It leaves room for the carrier"),
    ),
    _batch(
        "reviewer",
        "A customer was charged twice for one parcel",
        _idea(
            "surprise", "A retry bought a second label", "The carrier timed out after it had charged.", "Support ticket"
        ),
        _link("$0.id", "learnedFrom", "Parcelway", "Its invoice shows both"),
        _idea(
            "tension",
            "Quick retries against double charges",
            "Retrying at once meets the deadline but may buy twice.",
            "Both goals are firm",
        ),
        _link("$2.id", "learnedFrom", "$0.id", "The incident shows the cost"),
        _link("$2.id", "affects", "Labels within five seconds", "Waiting uses the allowance"),
        _step(
            "graph_question",
            question="How long does the carrier honour an idempotency key?",
            speculation="A day, but its manual does not say.",
        ),
        _link("$5.id", "questions", "$2.id", "A lasting key would dissolve it"),
    ),
    _batch(
        "builder",
        "Made label purchases safe to repeat",
        _idea(
            "decision",
            "Send the job id as idempotency key",
            "Every purchase carries its job's id.",
            "A repeat then returns the first label",
        ),
        _link("$0.id", "learnedFrom", "A retry bought a second label", "It prevents a recurrence"),
        _link("$0.id", "madeBy", "Ada", "She chose it in review"),
        _thing("Pattern", "Backoff with jitter", description="Wait a random time that doubles with each failure"),
        _link("Harbour", "uses", "Backoff with jitter"),
        _link("Backoff with jitter", "appliesTo", "Parcelway"),
    ),
    _batch(
        "load-tester",
        "Morning peaks are slower than the load test predicts",
        _idea(
            "hypothesis",
            "Dead rows slow the morning peak",
            "Finished jobs pile up faster than vacuum clears them.",
            "Claims slow down by nine",
        ),
        _link("$0.id", "affects", "PostgreSQL", "Autovacuum has its default settings"),
        _idea(
            "consequence",
            "Finished jobs need their own table",
            "Moving them keeps the hot index small.",
            "It follows if the hypothesis holds",
        ),
        _link("$2.id", "learnedFrom", "$0.id", "It removes the dead rows"),
        _thing("Task", "Archive finished jobs", description="Move them nightly"),
        _link("Archive finished jobs", "implements", "Finished jobs need their own table"),
        _link("Archive finished jobs", "assignedTo", "Femi"),
    ),
    _batch(
        "reviewer",
        "A failover left jobs waiting for eleven minutes",
        _step(
            "graph_revise",
            node=NOTIFY,
            understanding=(
                "Workers sleep until notified or for thirty seconds at most, then claim a batch with SKIP LOCKED."
            ),
            why="Notifications sent during a failover are lost",
            pivot="The failover drill",
        ),
    ),
    _batch(
        "builder",
        "Recorded where the launch stands",
        _step(
            "state_record",
            title="Launch rehearsal",
            body="Replayed a day of orders on staging, with a failover at noon.",
            cites=["Load test with 400 workers"],
            impacts=[
                {
                    "target": "NEW Job delivery",
                    "status": "working",
                    "delta": "Jobs reach a worker in about 40 ms.",
                    "dead_end": "Listening for notifications through the pooler",
                    "scope": "PgBouncer in transaction mode",
                    "confidence": "high",
                },
                {
                    "target": "NEW Failover recovery",
                    "status": "broken",
                    "delta": "Listeners do not reconnect after a failover.",
                },
                {
                    "target": "NEW Safe label retries",
                    "status": "blocked",
                    "delta": "Waiting for the carrier to say how long a key lasts.",
                },
                {"target": "NEW Morning throughput", "status": "open", "delta": "Archiving finished jobs is untested."},
            ],
        ),
        _step("state_reconcile"),
    ),
    _batch(
        "planner",
        "Wrote down how delivery works, for whoever is on call",
        _passage(
            "How jobs reach workers",
            "Harbour keeps its queue in **one PostgreSQL table**. "
            "This page says how a job gets from that table to a worker, and what to look at when it does not.",
            isDocRoot=True,
            summary="The delivery design, and what to check when jobs wait",
        ),
        _passage(
            "Waking",
            "A trigger sends `NOTIFY jobs` after each insert. One listener on each host holds a direct "
            "connection and wakes that host's workers.\n\n> The listener must not go through the pooler, "
            "which drops its subscription without an error.",
            parentId="$0.id",
            expressesIds=[NOTIFY, "One direct connection for each host"],
        ),
        _passage(
            "Claiming",
            "A worker that wakes takes up to ten jobs, passing over any that another holds:\n\n```sql\nSELECT id "
            "FROM jobs WHERE state = 'ready'\nORDER BY id LIMIT 10 FOR UPDATE SKIP LOCKED;\n```",
            parentId="$0.id",
            afterId="$1.id",
            expressesIds=["Load test with 400 workers"],
        ),
        _passage(
            "When jobs wait",
            "1. Check that each host has a listener.\n2. Compare the wait with this table.\n\n| Wait | Likely "
            "cause |\n|---|---|\n| Thirty seconds | A lost listener |\n| Growing through the morning | Dead rows |",
            parentId="$0.id",
            afterId="$2.id",
            expressesIds=["Dead rows slow the morning peak"],
        ),
    ),
]


def _role(role: str) -> Call:
    return _batch("planner", "Ada's role changed", _thing("Person", "Ada", role=role))


def write_example(store: Path) -> None:
    calls = [*CALLS, *_LATER]
    start, made = datetime.now(UTC).replace(microsecond=0) - timedelta(days=13), 0

    def run(folder: Path, *some: Call) -> None:
        nonlocal made
        step = timedelta(days=13) / (len(calls) + 1.1)
        with Session(Settings(folder, PROJECT, agent="planner", clock=lambda: start + step * made)) as session:
            for tool, arguments in some:
                runner.call(session, tool, arguments)
                made += 1

    run(store, *calls)
    # Two branches change one property, and are merged as git would: by taking the files of both.
    with tempfile.TemporaryDirectory() as branch:
        ours, theirs = (Path(folder, PROJECT, "commits") for folder in (store, branch))
        shutil.copytree(ours, theirs)
        run(store, _role("tech lead"))
        run(Path(branch), _role("staff engineer"))
        shutil.copytree(theirs, ours, dirs_exist_ok=True)


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1], PROJECT).exists():
        sys.exit("Give a folder for the new store: python scripts/example_store.py DIR")
    write_example(Path(sys.argv[1]))
    print(f"Now run: memgraph --store {sys.argv[1]} --project {PROJECT} ui")
