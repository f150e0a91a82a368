"""Stage, validate, write: how a transaction becomes a commit."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.storage.cancellation import stop_if_cancelled
from memgraph.storage.changes import change_between, content_of
from memgraph.storage.commit import Commit, Version
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.index import WRITTEN_HERE, Index
from memgraph.storage.ontology import properties_marked
from memgraph.storage.project import Project
from memgraph.storage.terms import term
from memgraph.storage.vocabulary import Sys

T = TypeVar("T")

_TOLERATED_SKEW = timedelta(days=1)


class Outcome(NamedTuple, Generic[T]):
    value: T
    commit: str | None  # None after a dry run, or if nothing changed
    short: str
    message: str
    remarks: list[Remark]
    afterwards: Sequence[Callable[[], str]] = ()


def wall_clock() -> datetime:
    now = datetime.now(UTC)
    return now.replace(microsecond=now.microsecond // 1000 * 1000)


def project_time(catalog: Catalog, now: datetime) -> datetime:
    """Later than every parent even if the clock jumped back, unless a stranger's clock is far ahead."""
    for tip, time in catalog.rows("SELECT id, time FROM tips JOIN commits USING(id)"):
        moment = datetime.fromisoformat(time)
        if moment >= now and (moment - now < _TOLERATED_SKEW or tip == catalog.meta(WRITTEN_HERE)):
            now = moment + timedelta(milliseconds=1)
    return now


def transact(
    project: Project,
    work: Callable[[Transaction], T],
    judge: Callable[[Transaction], list[Remark]],
    *,
    agent: str,
    message: str | None,
    person: str = "",
    dry_run: bool = False,
    clock: Callable[[], datetime] = wall_clock,
) -> Outcome[T]:
    """`judge` raises to refuse, and returns remarks."""

    def attempt(index: Index) -> Outcome[T]:
        tx = Transaction(project, index, project_time(index.catalog, clock()), agent)
        value = work(tx)
        if not tx.changes and not tx.about:
            return Outcome(value, None, "", message or "", [], () if dry_run else tx.afterwards)
        tx.project_uuid()
        remarks, said = judge(tx), message or tx.message or tx.summary()
        if dry_run:
            return Outcome(value, None, "", said, remarks)
        short = tx.short(tx.commit_id)
        stop_if_cancelled()
        project.append(index, build_commit(tx, said, person))
        return Outcome(value, tx.commit_id, short, said, remarks, tx.afterwards)

    return project.write(attempt, dry_run=dry_run, shares_turn=True)


def begin_commit(catalog: Catalog, commit_id: str, message: str, agent: str, person: str, time: datetime) -> Commit:
    tips = catalog.column("SELECT id FROM tips")
    return Commit.begin(commit_id, message=message, agent=agent, time=time, parents=tips, person=person)


def build_commit(tx: Transaction, message: str, person: str = "") -> Commit:
    commit = begin_commit(tx.catalog, tx.commit_id, message, tx.agent, person, tx.now)
    for name, values in tx.about.items():
        commit.resource.set_all(name, values)
    for graph, change in tx.changes.items():
        tip = tx.catalog.tip(graph)
        triples = change.after.triples() if change.after else None
        version = Version(graph, commit.id, tip.counter + 1, tip.heads, triples, change.latest.flag(Sys.RESERVED))
        if tip.heads:
            before, after = (content_of(side) if side else None for side in (change.before, change.after))
            version = version._replace(change=change_between(before, after), missed=tip.gaps or ())
        commit.add(version, change.notes)
    declare_sets(commit)
    return commit


def declare_sets(commit: Commit) -> None:
    """A commit says which of its properties are sets, since folding must not depend on the installed ontology."""
    used = {triple.split(" ", 2)[1] for version in commit.versions.values() for triple in version.triples or ()}
    commit.resource.set_all(
        Sys.SET_VALUED, [term(name) for name in properties_marked(Sys.MERGES_AS_SET) if term(name) in used]
    )
