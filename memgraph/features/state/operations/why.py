"""The evidence for a claim, or for any other node."""

from collections.abc import Iterator
from typing import NamedTuple

from memgraph.features.state import queries
from memgraph.features.state.citations import all_citations
from memgraph.features.state.dead_ends import describe_dead_end
from memgraph.features.state.model import DEAD_END, SEALED, Claim, WorkRecord
from memgraph.features.state.notation import write_delta, write_line
from memgraph.features.state.operations.records import LISTED_IN
from memgraph.features.state.pending import without_number
from memgraph.graph import conflicts, render
from memgraph.graph.resolve import resolve
from memgraph.graph.view import Node, View
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count, first_few

_RESTS_ON = {
    "cites": "cited",
    "learnedFrom": "learned from",
    "followsFrom": "follows from",
    "abstractsFrom": "drawn from",
    "refines": "refines",
    "supersedes": "replaces",
    "implements": "implements",
}
_BEARS_ON = {
    "validates": "supports it",
    "invalidates": "refutes it",
    "contradicts": "contradicts it",
    "answers": "answers it",
    "supersedes": "replaces it",
}
_PENDING_SHOWN = 5


class _Evidence(NamedTuple):
    node: Node
    role: str
    why: str


@operation(Kind.READ, listed=LISTED_IN, aliases={"node": "claim", "name": "claim"}, example={"claim": "Poll the queue"})
def state_why(view: View, *, claim: str, evidence_only: bool = False) -> Result:
    """Show the evidence for a claim, a dead end or any other node.

    Args:
        claim: Its name or id.
        evidence_only: Leave out what the claim says and give its evidence in full, oldest first, so that you can
            derive it again and compare.
    """
    found = {name: hit for name in queries.view_names(view) if (hit := queries.find_claim(view, name, claim))}
    made = next(filter(None, map(view.node, found.values())), None)
    if found and not made:
        return _only_declared(view, *next(iter(found.items())))
    node = made or resolve(view, without_number(claim))
    state = queries.claim_of(view, node.id)
    evidence = sorted(
        _evidence(view, node, state), key=lambda e: (e.node.created, e.node.id), reverse=not evidence_only
    )
    lines = [f"{view.mention(node)}: derive it from this evidence alone, then compare."]
    if not evidence_only:
        lines = list(_claim_lines(view, node, state) if state else _node_lines(view, node))
    lines.append(f"Evidence ({len(evidence)}):" if evidence else "No evidence is linked to it.")
    for entry in evidence:
        role = "" if evidence_only else ": ".join(filter(None, [entry.role, clip(entry.why, 200)]))
        lines.append(f"- {entry.node.created[:10]} {view.label(entry.node)}{role and f' ({role})'}")
        lines += [f"  {line}" for line in _substance(view, entry.node, evidence_only)]
    return Result(
        "\n".join(lines),
        id=node.id,
        name=node.name,
        status=None if evidence_only else state.status if state else view.status(node),
        evidence=[_data(view, entry) for entry in evidence],
    )


def _data(view: View, entry: _Evidence) -> dict[str, str]:
    node = entry.node
    about = {"id": node.id, "name": node.name, "model": node.model, "text": main_text(view.content(node.id))}
    return about | {"role": entry.role, "why": entry.why}


def _pending(view: View, view_name: str, claim_id: str) -> list[_Evidence]:
    waiting = queries.impacts_awaiting(view, view_name, claim_id)
    return [_Evidence(node, "pending", write_delta(impact)) for r, impact in waiting if (node := view.node(r.id))]


def _pending_lines(view: View, pending: list[_Evidence]) -> str:
    lines = [f"- {entry.node.created[:10]} {view.label(entry.node)}: {clip(entry.why, 200)}" for entry in pending]
    return first_few(lines, _PENDING_SHOWN, "\n")


def _only_declared(view: View, view_name: str, claim_id: str) -> Result:
    name, pending = queries.claim_title(view, view_name, claim_id), _pending(view, view_name, claim_id)
    text = f"{name} is declared but not reconciled yet. Its records, newest first:\n{_pending_lines(view, pending)}"
    return Result(text, id=claim_id, name=name, status=None, evidence=[_data(view, entry) for entry in pending])


def _evidence(view: View, node: Node, claim: Claim | None) -> list[_Evidence]:
    found = {cited: ("", why) for cited, why in all_citations(view, claim).items()} if claim else {}
    for known in queries.dead_ends_of(view, node.id):
        found = dict.fromkeys((*known.evidence, known.decision), ("dead end", "")) | found
    if decision := view.content(node.id).text(Sys.DECISION):
        found[decision] = ("decision", "")
    for link in view.links_of(node.id):
        if role := (_RESTS_ON if link.source == node.id else _BEARS_ON).get(link.relation):
            found.setdefault(link.other_end(node.id), (role, view.content(link.id).text("why")))
    return [_Evidence(other, *about) for cited, about in found.items() if (other := view.node(cited))]


def _claim_lines(view: View, node: Node, claim: Claim) -> Iterator[str]:
    yield f"{view.label(node)} is {claim.status}."
    yield from filter(str.strip, claim.text.split("\n"))
    yield from conflicts.explain(view, view.content(claim.id))
    if gone := [cited[:8] for cited in render.lost_evidence(view, node)]:
        yield f"It cites {first_few(gone, 5)}, which this checkout lacks. It may no longer hold."
    if pending := _pending(view, claim.view, claim.id):
        yield f"May be out of date: {count(len(pending), 'impact')} pending."
        yield _pending_lines(view, pending)
    for known in queries.dead_ends_of(view, claim.id):
        if dead_end := view.node(known.id):
            yield f"Dead end: {describe_dead_end(view, dead_end).line}"


def _node_lines(view: View, node: Node) -> Iterator[str]:
    if node.model == DEAD_END:
        yield describe_dead_end(view, node).line
        return
    yield view.label(node)
    yield from (line for line in _substance(view, node, in_full=True) if line != node.name)
    if origin := view.get(view.content(node.id).text("prov:wasGeneratedBy")):
        yield f"Written {node.created[:10]} by {node.agent}: {clip(origin.text('message'), 300)}"


def _substance(view: View, node: Node, in_full: bool) -> Iterator[str]:
    resource = view.content(node.id)
    reason = resource.text("why") or resource.text("rationale")
    for text in filter(None, dict.fromkeys([resource.text("summary"), main_text(resource), reason])):
        yield from filter(str.strip, text.split("\n")) if in_full else [clip(text, 400)]
    if not resource.flag(SEALED):
        return
    record = WorkRecord.of(resource)
    if record.artifacts:
        yield f"Artifacts: {', '.join(record.artifacts)}"
    if not in_full:
        return
    if record.repository:
        yield "Repository: " + ", ".join(f"{name} {value}" for name, value in record.repository.items())
    if record.no_impact:
        yield f"No impact: {record.no_impact}"
    for number, impact in enumerate(record.impacts, 1):
        receipt = view.get(record.receipt_id(number))
        outcome = (receipt.text(Sys.OUTCOME) or "pending") if receipt else "folded"
        reason = f": {receipt.text(Sys.REASON)}" if receipt and receipt.has(Sys.REASON) else ""
        target = queries.claim_title(view, impact.view, impact.target) or "(missing claim)"
        yield f"Impact: {write_line(impact, target)} ({outcome}{reason})"
