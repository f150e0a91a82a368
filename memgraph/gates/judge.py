"""Measures what a commit touches, or what a project holds, and lets the shapes judge it."""

from collections.abc import Iterator
from contextlib import suppress

from memgraph.errors import InvalidInput
from memgraph.gates import facts, queries, validation
from memgraph.gates.facts import Subject
from memgraph.gates.findings import RED, YELLOW, Finding, refusal
from memgraph.gates.new_twins import excuse_revived_twins, new_twins, record_override
from memgraph.gates.reach import reach_of_new_reasoning
from memgraph.gates.twins import Twin
from memgraph.graph.history import describe
from memgraph.graph.resolve import explain_miss, find_node
from memgraph.graph.transaction import Change, Transaction
from memgraph.graph.view import View
from memgraph.storage.index.projection import is_node
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip


def judge_transaction(tx: Transaction) -> list[Finding]:
    """Raises Refused on any RED. Returns the YELLOW findings."""
    reach = reach_of_new_reasoning(tx)
    revived = excuse_revived_twins(tx)
    order = {graph: position for position, graph in enumerate(tx.changes)}
    subjects = {
        graph: _measure_change(tx, change, reach, order, revived.get(graph, []))
        for graph, change in list(tx.changes.items())
        if change.after
        and (facts.is_gated(change.after, tx.now) or (change.before is None and not change.after.flag(Sys.IMPORTED)))
    }
    findings = []
    for finding in validation.validate_changes(tx, [subject.resource for subject in subjects.values()]):
        if finding.level == YELLOW and finding.path in facts.FROM_LINKS and not tx.is_new(finding.focus):
            continue  # said once, when the node was made
        if finding.focus in subjects:
            finding = subjects[finding.focus].explain(finding)
        if validation.is_imported(tx, finding.focus):  # history that came from elsewhere is kept as it is
            finding = finding._replace(level=YELLOW)
        findings.append(finding._replace(subject=finding.subject or _in_words(tx, finding.focus)))
    if reds := [finding for finding in findings if finding.level == RED]:
        raise refusal(reds, {graph: change.step for graph, change in tx.changes.items()})
    return findings


def _in_words(tx: Transaction, graph: str) -> str:
    if link := tx.link(graph):
        source, target = (
            clip(tx.missing[end][0], 40) if end in tx.missing else tx.name_of(end) for end in (link.source, link.target)
        )
        return clip(f"{source} {link.relation} {target}")
    node = tx.node(graph)
    return repr(clip(node.name, 80)) if node else describe(tx, graph)


def _explain_end(tx: Transaction, reference: str, model: str | None) -> str:
    with suppress(InvalidInput):
        if not find_node(tx, reference, model):
            return explain_miss(tx, reference, model)
    return f"{clip(reference)!r} is made by a later operation. Put that one first."


def _measure_change(
    tx: Transaction, change: Change, reach: dict[str, bool], order: dict[str, int], excused: list[Twin]
) -> Subject:
    node = change.latest
    twins = excused
    if not excused and is_node(node):
        # Of two twins in one batch, the later is at fault.
        twins = [t for t in new_twins(tx, change) if not (tx.is_new(t.node.id) and order[t.node.id] > order[node.id])]
        allowed = [t for t in twins if node.id in tx.twin_overrides or t.similarity < (tx.twin_threshold or 0)]
        record_override(tx, node, allowed)
    ends = (node.text("linkSource"), node.text("linkTarget")) if tx.missing else ()
    subject = facts.measure(tx, node, {end: _explain_end(tx, *tx.missing[end]) for end in ends if end in tx.missing})
    facts.add_twins(tx, subject, twins)
    if twins:
        subject.fact("makesTwin", True)
    if twins and change.before:
        subject.remedies["fact:twinSimilarity"] = (
            "Keep them apart, or link them with refines or supersedes; if they do differ, use graph_batch with "
            "ignoreWarnings."
        )
    if twins and tx.twin_threshold is not None:
        subject.fact("callersThreshold", tx.twin_threshold)
    if node.id in reach:
        subject.fact("reachesGraph", reach[node.id])
    if "why" in change.notes:
        subject.fact("whyChanged", change.notes["why"])
    return subject


def measured_resources(view: View) -> Iterator[Subject]:
    """Everything the gates apply to, with its facts."""
    for resource in queries.all_resources(view):
        if facts.is_gated(resource, view.now):
            yield facts.measure_stored(view, resource)


def judge_resource(view: View, resource: Resource) -> list[Finding]:
    subject = facts.measure_stored(view, resource)
    return [subject.explain(finding) for finding in validation.validate_stored(view, subject.resource)]


def judge_project(view: View) -> Iterator[Finding]:
    advice: dict[str, facts.Advice] = {}

    def resources() -> Iterator[Resource]:
        for subject in measured_resources(view):
            if subject.advice:
                advice[subject.resource.id] = facts.Advice(subject.advice, subject.remedies)
            yield subject.resource

    for finding in validation.validate_project(view, resources()):
        if finding.focus in advice:
            finding = advice[finding.focus].explain(finding)
        yield finding._replace(subject=finding.subject or describe(view, finding.focus))
