"""Adds a record: resolves what its author wrote, and stages it with its receipts and dead ends."""

import re
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from memgraph.errors import InvalidInput, Refused
from memgraph.features.state import queries
from memgraph.features.state.companions import declared_dead_end, receipt
from memgraph.features.state.model import MAIN_VIEW, STATE, Impact, WorkRecord, new_claim_id
from memgraph.features.state.notation import read_delta, split_line, title_of
from memgraph.features.state.writing import approve, stage
from memgraph.graph.links import open_link
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.text.tokens import fold
from memgraph.text.wording import clip

_NEW = re.compile(r"NEW(?:[ :]\s*(.*))?", re.DOTALL)


class DeclaredImpact(TypedDict):
    target: str
    delta: NotRequired[str]
    status: NotRequired[str]
    dead_end: NotRequired[str]
    scope: NotRequired[str]
    confidence: NotRequired[str]
    decision: NotRequired[str]
    parent: NotRequired[str]


def new_name(target: str) -> str | None:
    """The name in `NEW name`."""
    if not (match := _NEW.fullmatch(target.strip())):
        return None
    if not (match[1] and len(match[1]) <= 200):
        raise InvalidInput("NEW needs a name of up to 200 characters, as in `NEW key-rotation`.")
    return " ".join(match[1].split())


def evidence_ids(view: View, references: Sequence[str], invariant: str) -> list[str]:
    nodes = [resolve(view, reference) for reference in references]
    if claim := next((node for node in nodes if node.model == STATE), None):
        raise Refused(
            f"RED {invariant}: {view.mention(claim)} is a claim, and so no evidence. Cite what it rests on; "
            "state_why lists that.",
            code="gate",
        )
    return list(dict.fromkeys(node.id for node in nodes))


def resolve_impacts(
    view: View, title: str, declared: Sequence[DeclaredImpact], *, backdated: bool = False
) -> list[Impact]:
    impacts: list[Impact] = []
    for given in declared:
        impacts.append(_resolve_impact(view, title, given, impacts, backdated))
    return impacts


def _resolve_impact(view: View, title: str, given: DeclaredImpact, earlier: list[Impact], backdated: bool) -> Impact:
    target, delta = given["target"].strip(), given.get("delta", "")
    if len(given) == 1:
        target, delta = split_line(target)
    prefix, slash, rest = target.partition("/")
    view_name = fold(prefix) if slash and fold(prefix) in queries.view_names(view) else MAIN_VIEW
    if slash and fold(prefix) == view_name:
        target = rest.strip()

    def existing(reference: str) -> str | None:
        derived = new_claim_id(view_name, reference)
        declared_here = any(impact.target == derived for impact in earlier)
        return derived if declared_here else queries.find_claim(view, view_name, reference)

    def required(reference: str) -> str:
        if found := existing(reference):
            return found
        raise Refused(
            f"RED I2: {clip(title, 80)!r}: {queries.explain_missing_claim(view, view_name, reference)} "
            + ("Put ` -- ` between the claim and what changes. " if len(given) == 1 and not delta else "")
            + "To add a claim, write the target as `NEW name`, or `VIEW/NEW name` for a view of `memgraph views`.",
            code="gate",
        )

    name = new_name(target)
    impact = read_delta(
        Impact(
            target=(existing(name) or new_claim_id(view_name, name)) if name else required(target),
            delta=delta,
            view=view_name,
            new=name or "",
            parent=required(given["parent"]) if given.get("parent") else "",
            status=fold(given.get("status", "")),
            dead_end=given.get("dead_end", "").strip(),
            scope=given.get("scope", "").strip(),
            confidence=fold(given.get("confidence", "")),
            decision=given.get("decision", ""),
        )
    )
    if not impact.dead_end and (impact.scope or impact.confidence or impact.decision):
        raise InvalidInput("scope, confidence and decision describe a dead end. Give `dead_end` too: what failed.")
    if impact.parent and not name:
        raise InvalidInput("`parent` places a NEW claim. To move a claim, update it in state_reconcile.")
    if name and existing(name) and (impact.delta or impact.status or impact.dead_end):
        impact = impact._replace(new="", parent="")
    seen = [other.status for other in earlier if other.target == impact.target and other.status]
    if impact.status and not impact.was and (seen or not backdated):  # today's status says nothing of an earlier day's
        impact = impact._replace(was=seen[-1] if seen else _status_seen(view, impact))
    return impact._replace(
        decision=evidence_ids(view, [impact.decision], "I7")[0] if impact.decision else "",
    )


def _status_seen(view: View, impact: Impact) -> str:
    """The status as the author knows it: pending declarations in this checkout come before the reconciled one."""
    if declared := queries.last_declared_status(view, impact.view, impact.target):
        return declared
    claim = queries.claim_of(view, impact.target)
    return claim.status if claim else ""


def add_record(tx: Transaction, record: WorkRecord) -> None:
    stage(tx, record.resource())
    for number, impact in enumerate(record.impacts, 1):
        approve(tx, receipt(record, number))
        if tx.node(impact.target):
            open_link(tx, record.id, "affects", impact.target)
        if impact.dead_end:
            title = queries.claim_title(tx, impact.view, impact.target) or title_of(impact.new)
            stage(tx, declared_dead_end(record, number, title).resource())
