"""What a view has not taken in yet, and how much of that needs no judgement."""

import re
from typing import NamedTuple

from memgraph.features.state import queries
from memgraph.features.state.ancestry import Parents, beyond
from memgraph.features.state.model import FRONTIER, RECORD, Impact, WorkRecord
from memgraph.features.state.queries import parents_by_record
from memgraph.graph.view import View
from memgraph.storage.merge import CONFLICT
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp

PROSE = "only prose says what changes"
DISPUTED = "records disagree about the status"
NO_CLAIM = "its claim does not exist"
OUTDATED = "it is dated before the evidence for the present status"
NEED_A_STATUS = (DISPUTED, OUTDATED)
IN_CONFLICT = "its claim has a merge conflict"


class Waiting(NamedTuple):
    record: WorkRecord
    number: int
    impact: Impact
    obstacle: str = ""  # why it cannot be folded mechanically

    @property
    def receipt_id(self) -> str:
        return self.record.receipt_id(self.number)

    def handle(self, view: View) -> str:
        return view.short(self.record.id) + (f"#{self.number}" if len(self.record.impacts) > 1 else "")


def without_number(reference: str) -> str:
    """The record of an impact's handle."""
    return re.sub(r"^\s*([0-9a-f]{8,20})#\d+\s*$", r"\1", reference)


class Backlog(NamedTuple):
    parents: Parents
    records: list[WorkRecord]  # beyond the mark, parents first
    waiting: list[Waiting]


def backlog_of(view: View, view_name: str) -> Backlog:
    root, parents = queries.root_of(view, view_name), parents_by_record(view)
    unreconciled = beyond(root.mark if root else (), parents)
    passed = (queries.records_awaiting(view, view_name) & parents.keys()) - {*unreconciled}
    records = [WorkRecord.of(view.content(record)) for record in (*sorted(passed), *unreconciled)]
    waiting = [
        Waiting(record, number, impact)
        for record in records
        for number, impact in enumerate(record.impacts, 1)
        if impact.view == view_name
        and (receipt.has(Sys.AWAITING) if (receipt := view.get(record.receipt_id(number))) else record.id not in passed)
    ]
    return Backlog(parents, records, with_obstacles(view, view_name, waiting))


def with_obstacles(view: View, view_name: str, waiting: list[Waiting]) -> list[Waiting]:
    by_claim: dict[str, list[Waiting]] = {}
    for entry in waiting:
        impact = entry.impact
        if impact.new and not view.node(impact.target):  # a claim of that name may have been made meanwhile
            impact = impact._replace(target=queries.find_claim(view, view_name, impact.new) or impact.target)
        by_claim.setdefault(impact.target, []).append(entry._replace(impact=impact))
    judged = {entry.receipt_id: entry for claim, group in by_claim.items() for entry in _judge(view, claim, group)}
    ordered = [judged[entry.receipt_id] for entry in waiting]
    return sorted(ordered, key=lambda entry: not entry.impact.new)  # a claim is made before it is changed


def _judge(view: View, claim_id: str, group: list[Waiting]) -> list[Waiting]:
    claim = view.get(claim_id)
    if claim and claim.has(CONFLICT):
        return [entry._replace(obstacle=IN_CONFLICT) for entry in group]
    maker = None if claim else next((entry for entry in group if entry.impact.new), None)
    if not (claim or maker):
        return [entry._replace(obstacle=NO_CLAIM) for entry in group]
    status = claim.text("status") if claim else (maker and maker.impact.status) or "open"
    disputed, outdated = False, _outdated(view, claim, group)
    for entry in group:
        impact = entry.impact
        if entry is not maker and entry.receipt_id not in outdated and impact.status not in ("", status):
            # Its author saw another status, so did not know of the change that came in between.
            disputed |= impact.was != status if impact.was else bool(impact.new)
            status = impact.status

    def obstacle(entry: Waiting) -> str:
        impact = entry.impact
        if entry.receipt_id in outdated and impact.status != status:
            return OUTDATED
        if impact.status and disputed:
            return DISPUTED
        changes_status = impact.status and impact.status != impact.was
        return PROSE if impact.delta and not (changes_status or impact.dead_end or impact.new) else ""

    return [entry if entry is maker else entry._replace(obstacle=obstacle(entry)) for entry in group]


def _outdated(view: View, claim: Resource | None, group: list[Waiting]) -> set[str]:
    """The receipts of impacts that give a status as of a past date, before other evidence.

    Only a date that its author chose counts: clocks alone say nothing about who knew what.
    """
    stating = [
        (entry, timestamp(entry.record.created)) for entry in group if entry.impact.status and entry.record.created
    ]
    backdated = [(entry, date) for entry, date in stating if _is_backdated(view, entry.record)]
    if not backdated:
        return set()
    cited = map(view.node, claim.texts(Sys.CITES)) if claim else ()
    dates = [node.created for node in cited if node and node.model == RECORD]
    if claim and len(dates) == 1 and claim.text("status") in FRONTIER:
        # A claim that was only ever opened takes a backdated impact whose author names its present status.
        backdated = [(entry, date) for entry, date in backdated if entry.impact.was != claim.text("status")]
    settled = max(dates, default="")
    # Those before it in the group are folded first, and it would undo them.
    return {
        entry.receipt_id
        for position, (entry, date) in enumerate(stating)
        if (entry, date) in backdated and date < max([settled, *(earlier for _, earlier in stating[:position])])
    }


def _is_backdated(view: View, record: WorkRecord) -> bool:
    commit = view.get(view.content(record.id).text("prov:wasGeneratedBy"))
    written = commit.time("time") if commit else None
    return bool(written and record.created and record.created < written)
