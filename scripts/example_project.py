"""Harbour, a small invented engineering project, as the tool calls that record it."""

from typing import Any


def _resource(model: str, name: str, **properties: str) -> tuple[str, dict[str, Any]]:
    return "memory_store_resource", {"model": model, "properties": {"name": name, **properties}}


def _link(source: str, relation: str, target: str) -> tuple[str, dict[str, Any]]:
    return "memory_link", {"source_name": source, "relation": relation, "target_name": target}


def _batch(agent: str, message: str, *operations: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    return "graph_batch", {"agent_name": agent, "commit_message": message, "operations": list(operations)}


def _concept(trigger: str, title: str, understanding: str, why: str) -> dict[str, Any]:
    params = {"title": title, "trigger": trigger, "understanding": understanding, "why": why}
    return {"tool": "graph_add_concept", "params": params}


def _connect(source: str, relation: str, target: str, why: str) -> dict[str, Any]:
    return {"tool": "graph_connect", "params": {"from": source, "type": relation, "to": target, "why": why}}


CALLS = [
    _resource("Person", "Ada", role="backend engineer"),
    _resource("Project", "Harbour", description="A queue that runs shipping-label jobs"),
    _resource("Technology", "PostgreSQL", aliases="Postgres"),
    _link("Ada", "worksOn", "Harbour"),
    _link("Harbour", "uses", "PostgreSQL"),
    _batch(
        "planner",
        "The first version needs the simplest delivery that works",
        _concept("decision", "Poll the jobs table", "Each worker polls once a second.", "It needs no new service"),
        _connect("$0.id", "affects", "Harbour", "It is how jobs reach workers"),
        _concept("prediction", "Polling will last to 200 workers", "One indexed read a second is cheap.", "Sizing"),
        _connect("$2.id", "learned_from", "$0.id", "The decision rests on it"),
    ),
    _batch(
        "load-tester",
        "The load test failed at 60 workers",
        _concept("experiment", "Load test with 60 workers", "Row locks used 80% of database time.", "Before launch"),
        _connect("$0.id", "invalidates", "Polling will last to 200 workers", "It broke at under a third of that"),
        {
            "tool": "graph_supersede",
            "params": {
                "old": "Poll the jobs table",
                "new_name": "Wake workers with LISTEN/NOTIFY",
                "new_understanding": "Workers sleep until notified, then claim with SKIP LOCKED.",
                "why": "Polling workers fought over the same rows",
            },
        },
        _connect("$2.newId", "learned_from", "$0.id", "The test showed the contention"),
        {"tool": "graph_question", "params": {"question": "What wakes a worker that missed a notification?"}},
        _connect("$4.id", "questions", "$2.newId", "Notifications are lost while disconnected"),
    ),
]
