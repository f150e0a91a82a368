"""Recording work, and reconciling it into what is true now."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from memgraph.errors import InvalidInput, Refused
from memgraph.features.state import queries, reconciling, recording, repository
from memgraph.features.state.model import MAIN_VIEW, RECORD, Impact, WorkRecord
from memgraph.features.state.notation import misses_a_status, write_line
from memgraph.features.state.pending import Waiting, backlog_of
from memgraph.features.state.reconciling import Dismissal, Update
from memgraph.features.state.recording import DeclaredImpact
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import CODING, COLLABORATIVE_CODING, FULL, GENERAL
from memgraph.runtime.registry import Gated, Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.storage.ids import random_id
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import parse_period
from memgraph.text.wording import clip, count, first_few

LISTED_IN = (GENERAL, CODING, COLLABORATIVE_CODING, FULL)
HOW_TO_JUDGE = (
    "For each, give state_reconcile `updates` (the claim, its new text or status, and `cites` with the record) or "
    "`dismiss` (the impact and a reason), with expect="
)
HOW_TO_SETTLE = "Read each with state_why, then give state_reconcile its status or text in `updates`, with expect="
NO_VERSION = "expect is missing. Read state_pending, and pass its version with updates or dismiss."
_SHOWN = 15


def _as_impact(given: Any) -> Any:
    """An impact may come as the terminal's one line, or under the field names of a reconcile's update."""
    if not isinstance(given, dict):
        return {"target": given}
    ours = {theirs: name for theirs, name in (("claim", "target"), ("text", "delta")) if name not in given}
    return {ours.get(key, key): value for key, value in given.items()}


@operation(
    Kind.WRITE,
    listed=LISTED_IN,
    aliases={"name": "title", "no_impact": "none", "parent": "parents", "impact": "impacts"},
    example={
        "title": "Tried long polling",
        "body": "Held each request for 60 s. The proxy cut them at 30 s.",
        "impacts": [
            {
                "target": "NEW job-delivery",
                "status": "open",
                "delta": "Jobs wait up to a second.",
                "dead_end": "Long polling is cut off by the proxy",
                "scope": "behind the staging proxy",
            }
        ],
    },
)
def state_record(
    tx: Transaction,
    session: Session,
    *,
    title: Gated,
    body: str = "",
    impacts: list[Annotated[DeclaredImpact, _as_impact]] | None = None,
    none: str = "",
    parents: list[str] | None = None,
    cites: list[str] | None = None,
    artifacts: list[str] | None = None,
    tags: list[str] | None = None,
    summary: str = "",
    created_at: str | None = None,
) -> Result:
    """Log work, failures too. Give impacts (target: a claim or "NEW name"; status: working, open, broken, blocked),
    or none: the reason.

    A record never changes. It notes the git branch and commit by itself. state_reconcile folds its impacts into
    the state graph.

    Args:
        title: What was done, in a line.
        body: What, why, the method and the result.
        impacts: Each has a `target` (a claim, "NEW name", or either after "VIEW/") and any of `status` (working,
            open, broken, blocked, superseded), `delta` (what is true now) and `dead_end` (what failed, with its
            `scope`, a `confidence` of low, medium or high, and for a general scope a `decision`). `parent` places a
            new claim.
        none: Why it changes no claim.
        parents: The records that led to it. Default: the newest one. An empty list starts a new line of work.
        cites: Other nodes that are evidence, such as an experiment.
        artifacts: Files that are evidence, by their path from the repository's top.
        tags: Labels.
        summary: The result in a sentence.
        created_at: When it happened, if not now.
    """
    if re.search(r"(?mi)^#+ *State Impact\s*$", body):
        raise InvalidInput("The body has a State Impact section. Remove it and give `impacts` or `none` instead.")
    created = parse_period(created_at, tx.now, "created_at").start if created_at else tx.now
    if created > tx.now:
        raise InvalidInput("created_at is in the future. A record tells of what has happened.")
    none = "" if none.strip().lower() in ("true", "false") else none  # a flag is no reason
    root = repository.local_repository(session)
    paths = [repository.artifact_path(root, path) for path in artifacts or ()]
    record = WorkRecord(
        random_id(),
        title,
        created,
        body.replace("\r\n", "\n").strip(),
        summary.strip(),
        queries.newest_record(tx) if parents is None else [resolve(tx, parent, RECORD).id for parent in parents],
        recording.resolve_impacts(tx, title, impacts or (), backdated=created < tx.now),
        none.strip(),
        _position(tx, session, root) if root else None,
        paths,
        [tag.strip() for tag in tags or () if tag.strip()],
        recording.evidence_ids(tx, cites or (), "I4"),
    )
    mistakes = [line for impact in record.impacts for line in _likely_mistakes(tx, impact)]
    recording.add_record(tx, record)
    name = tx.name_of(record.id)
    tx.message = tx.message or f"Record: {name}"
    text = f"Recorded {name} [{RECORD} {tx.short(record.id)}]"
    text += f"; {count(len(record.impacts), 'impact')} pending until state_reconcile." if record.impacts else "."
    if missing := repository.missing_artifacts(root, paths):
        text += f" Not found in the repository: {first_few(missing, 5)}."
    return Result("\n".join([text, *mistakes[:5]]), id=record.id, name=name, model=RECORD, parents=list(record.parents))


def _position(tx: Transaction, session: Session, root: Path) -> Mapping[str, str]:
    """Asking git takes longer than a write, so the records of a batch share the first one's answer."""
    for change in reversed(tx.changes.values()):
        if not change.before and change.latest.has(Sys.REPOSITORY):
            return WorkRecord.of(change.latest).repository or {}
    position: dict[str, str] = session.without_secrets(repository.position_of(root))
    return position


def _likely_mistakes(graph: View, impact: Impact) -> Iterator[str]:
    """A record cannot be edited, so its author should hear of a mistake at once."""
    if misses_a_status(impact):
        yield (
            f"{clip(impact.delta, 40)!r} sets no status, so a reconcile will have to judge it. The statuses are "
            "working, open, broken, blocked and superseded."
        )
    if impact.new and (twin := queries.claim_named_like(graph, impact.view, impact.new)):
        yield f"NEW {impact.new} is a claim apart from {graph.label(twin)}. If that is a slip, dismiss it."


def _line(graph: View, entry: Waiting) -> str:
    claim = queries.claim_title(graph, entry.impact.view, entry.impact.target) or "(missing claim)"
    obstacle = f" ({entry.obstacle})" if entry.obstacle else ""
    said = clip(write_line(entry.impact, claim), 400)
    return f"- {entry.handle(graph)} {clip(entry.record.title, 80)}: {said}{obstacle}"


def _data(graph: View, entry: Waiting) -> dict[str, Any]:
    about = {"impact": entry.handle(graph), "record": entry.record.id, "name": entry.record.title}
    return about | entry.impact.data() | {"obstacle": entry.obstacle}


def _to_settle(graph: View, conflicts: list[Node], version: str) -> list[str]:
    names = first_few([graph.mention(node) for node in conflicts], _SHOWN)
    return [f"Two branches reconciled these differently: {names}. {HOW_TO_SETTLE}{version}"] if conflicts else []


def _for_judgement(graph: View, entries: list[Waiting], most: int) -> list[str]:
    """With the claims' present text, which their author needs in order to rewrite them."""
    lines = [_line(graph, entry) for entry in entries[:most]]
    lines += [f"({len(entries) - most} more: state_pending)"] if len(entries) > most else []
    for target in dict.fromkeys(entry.impact.target for entry in entries[:most]):
        if claim := queries.claim_of(graph, target):
            lines.append(f"Now: {claim.title} [{graph.short(claim.id)}] is {claim.status}: {clip(claim.text, 600)}")
    return lines


@operation(Kind.READ, listed=LISTED_IN, example={})
def state_pending(graph: View, *, view: str = MAIN_VIEW) -> Result:
    """The records and impacts not yet reconciled, with the view's version.

    Args:
        view: A named view instead of the state graph.
    """
    view = queries.require_view(graph, view)
    backlog = backlog_of(graph, view)
    root = queries.root_of(graph, view)
    version = queries.version_of(graph, view)
    mark = list(root.mark) if root else []
    manual = [entry for entry in backlog.waiting if entry.obstacle]
    mechanical = [entry for entry in backlog.waiting if not entry.obstacle]
    busy = {entry.record.id for entry in backlog.waiting}
    quiet = [f"- {graph.short(r.id)} {clip(r.title, 80)}" for r in backlog.records if r.id not in busy]
    lines = [
        f"View {view}, version {version}. High-water mark: {first_few([*map(graph.short, mark)], 8) or 'none'}. "
        f"{count(len(backlog.records), 'record')} unreconciled, {count(len(backlog.waiting), 'impact')} pending."
    ]
    conflicts = queries.conflicted_claims(graph, view)
    lines += _to_settle(graph, conflicts, version)
    if manual:
        lines.append(f"These need judgement. {HOW_TO_JUDGE}{version}")
        lines += _for_judgement(graph, manual, len(manual))
    if mechanical:
        lines += ["state_reconcile folds these by itself:", *(_line(graph, entry) for entry in mechanical)]
    if quiet:
        lines += ["Nothing to fold from:", *quiet]
    others = [name for name in queries.view_names(graph) if name != view and queries.claims_awaiting(graph, name, 1)]
    if others:
        lines.append(f"Other views with impacts pending: {', '.join(others)}.")
    return Result(
        "\n".join(lines),
        view=view,
        version=version,
        mark=mark,
        conflicts=[{"id": node.id, "name": node.name} for node in conflicts],
        records=[{"id": record.id, "name": record.title} for record in backlog.records],
        impacts=[_data(graph, entry) for entry in manual + mechanical],
    )


@operation(Kind.WRITE, listed=LISTED_IN, aliases={"version": "expect"}, example={})
def state_reconcile(
    tx: Transaction,
    *,
    expect: str | None = None,
    updates: list[Update] | None = None,
    dismiss: list[Dismissal] | None = None,
    view: str = MAIN_VIEW,
) -> Result:
    """Fold pending impacts into claims; returns those needing judgement. expect: state_pending's version.

    Status changes, new claims and dead ends fold by themselves. The high-water mark passes a record only once
    each of its impacts is folded or dismissed. Run it on the default branch.

    Args:
        expect: The version that you read. If another reconcile came first, this one is refused. Needed with
            updates or dismiss.
        updates: Each has a `claim` (or "NEW name") and any of `text`, `status`, `title`, `parent`, `tags` and `cites`.
            Citing a record, there or as [rec: ID] in the text, folds its impacts on that claim.
        dismiss: Each has an `impact` (as state_pending names it, or a dead end that no longer holds) and a `reason`.
        view: A named view instead of the state graph.
    """
    view = queries.require_view(tx, view)
    if not expect and (updates or dismiss):
        raise InvalidInput(NO_VERSION)
    if expect and expect.strip().lower() != queries.version_of(tx, view):
        raise Refused(
            f"The view {view} is no longer at version {clip(expect, 20)}: another reconcile came first. Nothing was "
            "stored. Reread state_pending, then reconcile what is left.",
            code="stale",
        )
    staged = len(tx.changes)
    done = reconciling.reconcile(tx, view, updates or (), dismiss or ())
    lines = [] if done.left else ["Nothing to reconcile."]
    version = queries.version_of(tx, view)
    if len(tx.changes) > staged:
        version = queries.version_after(view, tx.commit_id)
        summary = f"{count(done.folded, 'impact')} folded" + (f", {done.dismissed} dismissed" if done.dismissed else "")
        tx.message = tx.message or f"Reconcile {view}: {summary}"
        changed = [f"- {claim.status}: {claim.title} [{tx.short(claim.id)}]" for claim in done.changed]
        lines = [f"Reconciled {view}: {summary}.", *filter(None, [first_few(changed, _SHOWN * 2, "\n")])]
    if done.left:
        lines.append(f"{count(len(done.left), 'impact')} left, holding the mark back. {HOW_TO_JUDGE}{version}")
        lines += _for_judgement(tx, done.left, _SHOWN)
    lines += _to_settle(tx, queries.conflicted_claims(tx, view), version)
    return Result(
        "\n".join(lines),
        view=view,
        version=version,
        mark=done.mark,
        folded=done.folded,
        dismissed=done.dismissed,
        claims=[{"id": claim.id, "name": claim.title, "status": claim.status} for claim in done.changed],
        left=[_data(tx, entry) for entry in done.left],
    )
