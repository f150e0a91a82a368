"""Several operations as one commit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Annotated, Any, NotRequired, TypedDict

from memgraph.errors import InvalidInput, MemgraphError
from memgraph.gates.findings import RED, refusal
from memgraph.graph.nodes import rate
from memgraph.graph.properties import GATES
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.arguments import bind
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Gated, Kind, Operation, Staging, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.runner import allowed_operation
from memgraph.runtime.scopes import Scope, own_scope
from memgraph.runtime.session import Session
from memgraph.runtime.writing import write
from memgraph.storage.resource import Resource

_BACK_REFERENCE = re.compile(r"\$(\d{1,6})\.([A-Za-z_]\w*)")
_TOOL_KEYS, _PARAMS_KEYS = ("tool", "op", "operation", "name"), ("params", "arguments", "args", "parameters")


class Step(TypedDict):
    tool: str
    params: NotRequired[dict[str, Any]]


def _as_step(given: Any) -> Any:
    """Also takes MCP's own {name, arguments}, parameters beside the tool, and a tool's bare name."""
    if not isinstance(given, dict):
        return {"tool": given} if isinstance(given, str) else given
    tool, params = (
        next((key for known in keys for key in given if str(key).lower() == known), None)
        for keys in (_TOOL_KEYS, _PARAMS_KEYS)
    )
    if not tool:
        raise ValueError('no tool is named; write each operation as {"tool": ..., "params": {...}}')
    rest = {key: value for key, value in given.items() if key not in (tool, params)}
    return {**rest, "tool": given[tool], "params": given[params]} if params else {"tool": given[tool], "params": rest}


@operation(
    Kind.BATCH,
    modes=EVERY_MODE,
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
    operations: list[Annotated[Step, _as_step]],
    commit_message: Gated,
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
    If any operation fails or any gate is RED, nothing is stored. A batch that only reads needs no
    commit_message, and takes `page`.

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
    if not operations:
        raise InvalidInput('operations is empty. Give at least one, as {"tool": ..., "params": {...}}.')
    if warningThreshold is not None and not 0 <= warningThreshold < 2:  # a percentage would let every twin through
        raise InvalidInput("warningThreshold is a similarity from 0 to 1, such as 0.8.")
    batch = _Batch(session, operations)
    if not batch.writes:
        result = session.read(batch.run, batch.home().project)
        result.repeatable = True
        return result
    if not commit_message.strip():
        raise InvalidInput(
            "commit_message is missing or blank. Say why this is recorded; it becomes the new nodes' origin story.",
            code="missing_argument",
        )
    session.rights.require_writable()
    pure = session.without_secrets(pure)
    if agent_name is None:
        named = (step.get("params", {}).get("agent_name") for step in operations)
        session.agent = next((name for name in named if isinstance(name, str) and name.strip()), session.agent)

    batch.prepare()

    def run(tx: Transaction) -> Result:
        result = batch.run(tx)
        tx.twin_threshold = warningThreshold
        if ignoreWarnings:
            tx.twin_overrides.update(tx.changes)
        if pure:
            _rate_batch(tx, pure)
        return result

    home = batch.home()
    result = write(session, run, home.project)
    if home.mark:
        result["scope"] = home.name
        result.text += (
            f"\nA batch is one commit, and part of this one is private, so all of it is in your {home.name} scope."
        )
    return result


def _rate_batch(tx: Transaction, pure: dict[str, Any]) -> None:
    """Each new node takes the batch's rating for the gates that it has no rating for."""
    from memgraph.gates.validation import validate_alone

    ratings = Resource("batch")
    rate(ratings, pure)
    nodes = [tx.content(graph) for graph in tx.changes if tx.is_new(graph) and tx.node(graph)]
    for node in nodes:
        for gate in GATES:
            if ratings.has(f"pure{gate}") and not node.has(f"pure{gate}"):
                node.set(f"pure{gate}", ratings.value(f"pure{gate}"))
                node.set(f"pure{gate}Reason", ratings.value(f"pure{gate}Reason"))
        tx.put(node)
    if not nodes:  # nothing carries the rating to the gates
        reds = [finding for finding in validate_alone(tx, [ratings]) if finding.level == RED]
        if reds:
            raise refusal([finding._replace(subject="The batch") for finding in reds])


class _Batch:
    def __init__(self, session: Session, steps: list[Step]) -> None:
        self._session, self._steps = session, steps
        self._operations: list[Operation] = []
        self._prepared: dict[int, Staging] = {}
        self._page = 1
        for number, step in enumerate(steps):
            with self._naming(number):
                nested = allowed_operation(session, step["tool"])
                if nested.kind in (Kind.OWN_COMMIT, Kind.BATCH):
                    raise InvalidInput(f"{nested.name} makes its own commit. Call it on its own.")
                self._operations.append(nested)
        self.writes = any(nested.writes for nested in self._operations)

    @contextmanager
    def _naming(self, number: int) -> Iterator[None]:
        try:
            yield
        except MemgraphError as error:
            tool = self._steps[number]["tool"][:60]
            error.message = f"Operation {number} ({tool}) failed, so nothing was stored: {error}"
            error.details["operation"] = number
            raise

    def prepare(self) -> None:
        """Slow work that waits for no earlier result is done before the lock is taken."""
        for number, nested in enumerate(self._operations):
            given = self._steps[number].get("params", {}).values()
            if nested.kind is Kind.PREPARED_WRITE and not any(
                isinstance(v, str) and _BACK_REFERENCE.fullmatch(v) for v in given
            ):
                with self._naming(number):
                    self._prepared[number] = nested.prepare(self._session, self._arguments(number, []))

    def home(self) -> Scope:
        """The private scope that one of its operations belongs in, if there is one."""
        own = own_scope(self._session)
        homes = []
        for number, nested in enumerate(self._operations if self._session.settings.personal_store else ()):
            if nested.writes == self.writes:
                # Arguments that are wrong, or that wait for an earlier result, are dealt with in their turn.
                with suppress(MemgraphError):
                    arguments, _ = bind(nested, self._steps[number].get("params"), self._session.limits)
                    homes.append(nested.home(self._session, arguments))
        chosen = {home.name: home for home in homes if home}
        if len(chosen) > 1 and self.writes:
            raise InvalidInput(
                f"A batch is one commit, but these operations belong in the {' and '.join(chosen)} scopes. "
                "Send a batch for each.",
                code="scope",
            )
        return next(iter(chosen.values())) if len(chosen) == 1 else own

    def run(self, view: View) -> Result:
        results: list[Result] = []
        for number in range(len(self._steps)):
            with self._naming(number):
                results.append(self._run_step(view, number, results))
        text = "\n".join(f"{number}: {result.text}" for number, result in enumerate(results))
        done = Result(text, success=True, completed=len(results), total=len(results), results=[*map(Record, results)])
        done.first_page = 1 if self.writes else self._page
        return done

    def _run_step(self, view: View, number: int, earlier: list[Result]) -> Result:
        nested = self._operations[number]
        if not nested.writes:
            view.project.require_own_turn()
            return nested(self._session, view, self._arguments(number, earlier))
        assert isinstance(view, Transaction)
        view.step = f"operation {number}, {nested.name}"
        return (self._prepared.get(number) or nested.prepare(self._session, self._arguments(number, earlier)))(view)

    def _arguments(self, number: int, earlier: list[Result]) -> dict[str, Any]:
        session, given = self._session, self._steps[number].get("params")
        arguments, common = bind(self._operations[number], given, session.limits, partial(_expand, earlier))
        if common.get("project") and session.named(common["project"]) is not session.project:
            raise InvalidInput(
                f"A batch stays in one project, here {session.project.name!r}. Give `project` to graph_batch itself."
            )
        if common.get("dry_run") and not session.dry_run:
            raise InvalidInput("dry_run applies to the whole batch. Give it to graph_batch itself.")
        self._page = common.get("page", self._page)
        return arguments


def _expand(earlier: list[Result], text: str) -> Any:
    if not (reference := _BACK_REFERENCE.fullmatch(text)):
        return text
    number, field = int(reference[1]), reference[2]
    if number >= len(earlier):
        raise InvalidInput(
            f"{text} points at an operation that has not run yet. Operations count from 0; reorder them."
        )
    if field not in earlier[number]:
        raise InvalidInput(f"{text}: that result has no {field!r}. It has {', '.join(earlier[number]) or 'no fields'}.")
    return earlier[number][field]
