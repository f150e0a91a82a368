"""Runs an operation by name. Every facade comes through here."""

from collections.abc import Callable
from typing import Any

from memgraph.errors import MemgraphError, Refused
from memgraph.runtime.arguments import bind
from memgraph.runtime.modes import MODES
from memgraph.runtime.output import Output
from memgraph.runtime.registry import Kind, Operation, find_operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, own_scope
from memgraph.runtime.session import Session
from memgraph.runtime.writing import write_in


def allowed_operation(session: Session, name: str) -> Operation:
    operation = find_operation(name)
    if session.settings.mode not in operation.modes:
        modes = ", ".join(mode for mode in MODES if mode in operation.modes)
        raise Refused(
            f"{operation.name} is not available in {session.settings.mode} mode. Set TOOL_MODE to one of: {modes}.",
            code="mode",
        )
    return operation


def call(
    session: Session, name: str, params: Any = None, *, agent: str | None = None, output: Output | None = None
) -> Result:
    """`agent` is who to credit if the arguments name nobody."""
    return _call(session, name, params, agent, output)[0]


def reply(session: Session, name: str, params: Any = None, *, agent: str | None = None) -> str:
    """Like `call`, as text within the reply limits."""
    result, page, operation = _call(session, name, params, agent, paged=True)
    return result.page(page, session.limits, can_continue=not operation.writes or result.repeatable)


def check(session: Session, name: str, params: Any) -> None:
    """Refuses what `call` would refuse before running, for a facade that needs the answer in a form of its own."""
    bind(allowed_operation(session, name), params, session.limits)


def serve(session: Session, work: Callable[[Session], Result], *, project: str | None, writes: bool) -> Result:
    """Runs a request that is no tool, such as one of the web page's, under a tool's checks and with its notices."""

    def checked(scope: Session) -> Result:
        scope.existing(scope.project.name)
        if writes:
            scope.rights.require_writable()
        return work(scope)

    return _with_notices(session.for_call(project), checked)


def _call(
    session: Session, name: str, params: Any, agent: str | None, output: Output | None = None, *, paged: bool = False
) -> tuple[Result, int, Operation]:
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
    scope.output = output or Output()
    if paged and operation.kind in (Kind.READ, Kind.READ_PROJECTS):
        scope.output = Output(page=common.get("page", 1))
    result = _with_notices(scope, lambda scope: _run(scope, operation, arguments))
    return result, common.get("page", result.first_page), operation


def _with_notices(scope: Session, work: Callable[[Session], Result]) -> Result:
    try:
        result = work(scope)
    except MemgraphError as error:
        error.message = "\n".join([error.message, *scope.notices()])
        raise
    result.notices += scope.notices()
    return result


def _run(scope: Session, operation: Operation, arguments: dict[str, Any]) -> Result:
    if not operation.writes:
        scope.existing(scope.project.name)
    elif operation.kind is not Kind.BATCH:  # a batch may hold only reads
        scope.rights.require_writable()
    match operation.kind:
        case Kind.READ:
            home = _home(scope, operation, arguments)
            return scope.read(lambda view: operation(scope, view, arguments), home.project)
        case Kind.WRITE | Kind.PREPARED_WRITE:
            return write_in(scope, operation.prepare(scope, arguments), _home(scope, operation, arguments))
        case _:
            return operation(scope, None, arguments)


def _home(session: Session, operation: Operation, arguments: dict[str, Any]) -> Scope:
    if not session.settings.personal_store:
        return own_scope(session)
    return operation.home(session, arguments) or own_scope(session)
