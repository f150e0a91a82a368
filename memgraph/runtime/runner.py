"""Runs an operation by name. Every facade comes through here."""

from typing import Any

from memgraph.errors import MemgraphError, Refused
from memgraph.runtime.arguments import bind
from memgraph.runtime.modes import MODES
from memgraph.runtime.registry import Kind, Operation, find_operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.writing import write


def allowed_operation(session: Session, name: str) -> Operation:
    operation = find_operation(name)
    if session.settings.mode not in operation.modes:
        modes = ", ".join(mode for mode in MODES if mode in operation.modes)
        raise Refused(
            f"{operation.name} is not available in {session.settings.mode} mode. Set TOOL_MODE to one of: {modes}.",
            code="mode",
        )
    return operation


def call(session: Session, name: str, params: Any = None, *, agent: str | None = None) -> Result:
    """`agent` is who to credit if the arguments name nobody."""
    return _call(session, name, params, agent)[0]


def reply(session: Session, name: str, params: Any = None, *, agent: str | None = None) -> str:
    """Like `call`, as text within the reply limits."""
    result, page, operation = _call(session, name, params, agent)
    return result.page(page, session.limits, can_continue=not operation.writes or result.repeatable)


def _call(session: Session, name: str, params: Any, agent: str | None) -> tuple[Result, int, Operation]:
    operation = allowed_operation(session, name)
    if operation.nested_only:
        raise Refused(f"{operation.name} runs only as an operation of graph_batch.", code="nested_only")
    arguments, common = bind(operation, params, session.limits)
    given = arguments | common
    scope = session.for_call(
        common.get("project"),
        given.get("agent_name") or agent,
        given.get("commit_message"),
        dry_run=given.get("dry_run", False),
    )
    try:
        result = _run(scope, operation, arguments)
    except MemgraphError as error:
        error.message = "\n".join([error.message, *scope.notices()])
        raise
    result.notices += scope.notices()
    return result, common.get("page", result.first_page), operation


def _run(scope: Session, operation: Operation, arguments: dict[str, Any]) -> Result:
    if not operation.writes:
        scope.existing(scope.project.name)
    elif operation.kind is not Kind.BATCH:  # a batch may hold only reads
        scope.rights.require_writable()
    match operation.kind:
        case Kind.READ:
            return scope.read(lambda view: operation(scope, view, arguments))
        case Kind.WRITE | Kind.PREPARED_WRITE:
            return write(scope, operation.prepare(scope, arguments))
        case _:
            return operation(scope, None, arguments)
