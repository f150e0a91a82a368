"""Runs a write: stage, review, judge, commit, and say how it went.

A review is a feature's second look at every transaction, after its operations and before the gates. It may stage
more, raise to refuse, or return remarks. It runs under the write lock, so it returns at once if it has no business.
"""

import importlib
from collections.abc import Callable
from functools import cache, partial
from typing import TypeVar

from memgraph.graph import committing
from memgraph.graph.committing import Outcome
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.runtime.checkouts import find_checkout
from memgraph.runtime.destination import unexpected_destination
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope
from memgraph.runtime.session import Session
from memgraph.storage.project import Project
from memgraph.text.wording import first_few
from memgraph.wiring import FEATURES

T = TypeVar("T")
Review = Callable[[Transaction, Session], list[Remark]]
_REMARKS_SHOWN = 6


@cache
def all_reviews() -> list[Review]:
    modules = [f"memgraph.features.{feature.name}.{module}" for feature in FEATURES for module in feature.reviews]
    return [importlib.import_module(module).review for module in modules]


def transact(session: Session, work: Callable[[Transaction], T], project: Project | None = None) -> Outcome[T]:
    """`work` may be run more than once, so it must only stage."""
    # The gates and the reviews are slow to import, so they come before the lock is taken.
    from memgraph.gates.judge import judge_transaction
    from memgraph.gates.own_shapes import own_shapes

    session.rights.require_writable()
    reviews = all_reviews()
    target = project or session.project
    session.consulted[target.path] = target
    own_shapes(target)

    def stage(tx: Transaction) -> T:
        session.staging = tx
        tx.find_checkout = partial(find_checkout, session.settings, target.path)
        try:
            return work(tx)
        finally:
            session.staging = None

    def judge(tx: Transaction) -> list[Remark]:
        remarks = [remark for review in reviews for remark in review(tx, session)]
        return remarks + [finding.remark() for finding in judge_transaction(tx)]

    return committing.transact(
        target,
        stage,
        judge,
        agent=session.without_secrets(session.agent),
        message=session.without_secrets(session.message),
        person=session.settings.person,
        dry_run=session.dry_run,
        clock=session.settings.clock,
    )


def write(session: Session, work: Callable[[Transaction], Result], project: Project | None = None) -> Result:
    """Commit what `work` stages, and add the commit and the remarks to its result."""
    target = project or session.project
    is_new = target is session.project and target is not session.active_project and not target.exists
    outcome = transact(session, work, target)
    remarks = []
    if session.redacted:
        kinds = first_few(list(dict.fromkeys(session.redacted)), 8)
        message = f"{kinds}. Store where a secret is kept, not the secret."
        remarks.append(Remark("redacted", message, "Redacted before writing"))
    for finish in outcome.afterwards:
        if said := finish():
            remarks.append(Remark("after_commit", said))
    remarks += outcome.remarks
    if is_new and outcome.commit:
        remarks.append(Remark("new_project", f"This created the project {target.name}."))
    if outcome.commit:
        remarks = _destination(session, target) + remarks

    result = outcome.value
    result.update(
        commit={"id": outcome.commit, "message": outcome.message} if outcome.commit else None,
        warnings=[str(remark) for remark in remarks],
        remarks=[remark._asdict() for remark in remarks],
    )
    result.text = _reply(result.text, _verdict(session, outcome), remarks)
    return result


def write_in(session: Session, work: Callable[[Transaction], Result], scope: Scope) -> Result:
    """Like `write`. The reply names a scope that is not the call's own."""

    def marked(tx: Transaction) -> Result:
        result = work(tx)
        if scope.mark and "scope" not in result:
            result["scope"] = scope.name
            result.text = scope.mark + result.text
        return result

    return write(session, marked, scope.project)


def _destination(session: Session, target: Project) -> list[Remark]:
    """Said once in a session, and only of a project that the caller did not choose."""
    if target is not session.active_project or target.path in session.pool.announced:
        return []
    session.pool.announced.add(target.path)
    place = unexpected_destination(session.settings, target.name)
    return [Remark("destination", place)] if place else []


def _verdict(session: Session, outcome: Outcome[Result]) -> str:
    if session.dry_run:
        return "Dry run: this would be accepted; nothing was stored."
    if not outcome.commit:
        return "Nothing changed."
    return outcome.value.once_stored or f"Committed {outcome.short}."


def _reply(text: str, verdict: str, remarks: list[Remark]) -> str:
    remarked = first_few([str(remark) for remark in remarks], _REMARKS_SHOWN, "\n")
    # A long batch is cut from its end, so the verdict comes first there.
    lines = [verdict, remarked, text] if "\n" in text else [f"{text} {verdict}".strip(), remarked]
    return "\n".join(filter(None, lines))
