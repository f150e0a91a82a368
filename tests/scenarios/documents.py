"""State and arguments for the document, source, theme and solver tools."""

from contextlib import suppress

from support import step

from memgraph import InvalidInput
from memgraph.runtime.registry import all_operations

_OURS = ("doc_", "source_", "theme_", "solver_")


def prepare(memory):
    allowed = memory.call("memory_help").operations
    calls = {name: dict(all_operations()[name].example) for name in allowed if name.startswith(_OURS)}
    setup = [
        step("doc_create", title="Queue design", content="How jobs run.", isDocRoot=True),
        step("doc_create", title="Retries", content="A job is tried again.\nThree times at most.\n", parentId="$0.id"),
        step("doc_create", title="Timeouts", content="A job may take one minute.", parentId="$0.id"),
        step("source_load", title="Outage report", content="At noon the queue stalled.\nBy one it had drained.\n"),
        step("source_read", sourceId="$3.id", lines=1),
    ]
    memory.batch(setup, "Drafted the design and began the report")
    calls["doc_create"]["title"] = "Worker design"
    calls["source_load"]["title"] = "Second outage report"
    if "theme_create" in calls:
        for name, idea in (("Trust", "Belief without proof"), ("Persistence", "Trying the door again")):
            with suppress(InvalidInput):  # the format-1 store has one of them
                memory.call("theme_create", calls["theme_create"] | {"name": name, "idea": idea})
        memory.call("theme_activate", {"themeId": "Persistence"})
    if "solver_spawn" in calls:
        memory.call("solver_spawn", calls["solver_spawn"] | {"name": "Reviewer"})
        task = memory.call("solver_delegate", calls["solver_delegate"]).task_id
        memory.call("solver_lock", {"resource_ids": ["docs/queue.md"], "holder_id": "planner"})
        for tool in ("solver_complete_task", "solver_verify_spec"):
            calls[tool]["task_id"] = task
    return calls
