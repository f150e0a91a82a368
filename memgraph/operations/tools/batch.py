"""Several operations as one commit."""

import re
from typing import Any, NotRequired, TypedDict

from memgraph.errors import InvalidInput, MemgraphError
from memgraph.graph.nodes import rate
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.operations.arguments import bind
from memgraph.operations.modes import EVERY_MODE
from memgraph.operations.registry import Operation, all_operations, operation
from memgraph.operations.result import Record, Result
from memgraph.operations.runner import allowed_operation
from memgraph.operations.session import Session

_BACK_REFERENCE = re.compile(r"\$(\d{1,6})\.([A-Za-z_]\w*)")


class Step(TypedDict):
    tool: str
    params: NotRequired[dict[str, Any]]


@operation(
    modes=EVERY_MODE,
    writes=True,
    aliases={"message": "commit_message", "agent": "agent_name"},
    example={
        "commit_message": "A retry storm showed that the queue needs backoff",
        "operations": [
            {
                "tool": "graph_add_concept",
                "params": {
                    "title": "Retry with jittered backoff",
                    "trigger": "decision",
                    "understanding": "Delays double, with random jitter.",
                    "why": "Fixed delays made all workers retry at once",
                },
            },
            {
                "tool": "graph_connect",
                "params": {"from": "$0.id", "to": "Harbour", "type": "affects", "why": "Its queue had the storm"},
            },
        ],
    },
)
def graph_batch(
    session: Session,
    *,
    operations: list[Step],
    commit_message: str,
    agent_name: str | None = None,
    dry_run: bool = False,
    pure: dict[str, Any] | None = None,
    ignoreWarnings: bool = False,
    warningThreshold: float | None = None,
    stopOnError: bool = True,
    allowUnorderedDocs: bool = False,
) -> Result:
    """Record reasoning as one atomic commit. Operations: graph_add_concept(title, trigger, understanding, why),
    graph_connect(from, to, type, why), graph_question(question), graph_answer(question, answer, explanation),
    graph_revise(node, understanding, why), graph_supersede(old, new_name, new_understanding, why), and any
    other in memory_help. Name nodes by title, id or "$0.id". Connect each new node to an existing one.
    Triggers: decision, tension, surprise, question, hypothesis, experiment, foundation and more.

    A parameter or list item that is exactly `$N.field` becomes that field of result N, counted from 0.
    If any operation fails or any gate is RED, nothing is stored.

    Args:
        operations: Each has `tool` and `params`.
        commit_message: Why this is recorded. It becomes the origin story of the new nodes.
        agent_name: Who writes. Default: the client's name.
        dry_run: Run the gates and report, but store nothing.
        pure: Your own rating per gate, for each new node that has none. See graph_add_concept.
        ignoreWarnings: Create nodes although they have twins. The override is recorded.
        warningThreshold: The similarity, from 0 to 1, at which a twin is refused in this batch.
        stopOnError: Accepted and ignored: a batch is always atomic.
        allowUnorderedDocs: Accepted and ignored: a passage without afterId goes last.
    """
    session.limits.check("max_operations", len(operations), "Operations in the batch", "Split it into several.")
    if not commit_message.strip():
        raise InvalidInput("commit_message is blank. Say why this is recorded; it becomes the new nodes' origin story.")
    if not operations:
        raise InvalidInput('operations is empty. Give at least one, as {"tool": ..., "params": {...}}.')
    pure = session.without_secrets(pure)
    if agent_name is None:
        named = (step.get("params", {}).get("agent_name") for step in operations)
        session.agent = next((name for name in named if isinstance(name, str) and name.strip()), session.agent)

    def run(tx: Transaction) -> Result:
        result = _run_steps(session, tx, operations)
        tx.twin_threshold = warningThreshold
        if ignoreWarnings:
            tx.twin_overrides.update(tx.changes)
        for node in [tx.content(graph) for graph in tx.changes if pure and tx.is_new(graph) and tx.node(graph)]:
            if not any("pure" in predicate for predicate in node.properties):
                rate(node, pure)
                tx.put(node)
        return result

    if not any(step["tool"] not in (known := all_operations()) or known[step["tool"]].writes for step in operations):
        return session.read(lambda view: _run_steps(session, view, operations))
    return session.write(run)


def _run_steps(session: Session, view: View, steps: list[Step]) -> Result:
    results: list[Result] = []
    for number, step in enumerate(steps):
        if isinstance(view, Transaction):
            view.step = f"operation {number}, {step['tool'][:60]}"
        try:
            results.append(_run_step(session, view, step, results))
        except MemgraphError as error:
            error.message = f"Operation {number} ({step['tool'][:60]}) failed, so nothing was stored: {error}"
            error.details["operation"] = number
            raise
    text = "\n".join(f"{number}: {result.text}" for number, result in enumerate(results))
    return Result(text, success=True, completed=len(results), total=len(results), results=list(map(Record, results)))


def _run_step(session: Session, view: View, step: Step, earlier: list[Result]) -> Result:
    nested: Operation = allowed_operation(session, step["tool"])
    if nested.writes and not nested.opens_view:
        raise InvalidInput(f"{nested.name} makes its own commit. Call it on its own.")
    params = {name: _expand(value, earlier) for name, value in step.get("params", {}).items()}
    arguments, common = bind(nested, params, session.limits)
    session.require_same_project(common.get("project"))
    if common.get("dry_run") and not session.dry_run:
        raise InvalidInput("dry_run applies to the whole batch. Give it to graph_batch itself.")
    return nested(session, view, session.without_secrets(arguments) if nested.writes else arguments)


def _expand(value: Any, earlier: list[Result]) -> Any:
    if isinstance(value, list):
        return [_expand(item, earlier) if isinstance(item, str) else item for item in value]
    if not isinstance(value, str) or not (reference := _BACK_REFERENCE.fullmatch(value)):
        return value
    number, field = int(reference[1]), reference[2]
    if number >= len(earlier):
        raise InvalidInput(
            f"{value} points at an operation that has not run yet. Operations count from 0; reorder them."
        )
    if field not in earlier[number]:
        raise InvalidInput(
            f"{value}: that result has no {field!r}. It has {', '.join(earlier[number]) or 'no fields'}."
        )
    return earlier[number][field]
