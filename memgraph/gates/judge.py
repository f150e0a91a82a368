"""Measures what a commit touches, or what a project holds, and lets the shapes judge it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from memgraph.errors import InvalidInput, Refused
from memgraph.gates import facts
from memgraph.gates.facts import Subject
from memgraph.gates.findings import RED, YELLOW, Finding
from memgraph.gates.reach import reach_of_new_nodes
from memgraph.gates.shapes import shapes_for
from memgraph.graph.history import describe
from memgraph.graph.resolve import explain_miss, find_node
from memgraph.graph.transaction import Change, Transaction
from memgraph.graph.view import View
from memgraph.storage.index.catalog import unpack
from memgraph.storage.index.projection import is_node
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, first_few

IMPORTED = Sys.IMPORTED
_CHECKED_AT_ONCE = 500
_SHOWN_IN_REFUSAL = 8
_SAID_AT_CREATION = ("fact:linked", "fact:onlyGenericLinks")


def judge_transaction(tx: Transaction) -> list[Finding]:
    """Raises Refused on any RED. Returns the YELLOW findings."""
    reach = reach_of_new_nodes(tx)
    order = {graph: position for position, graph in enumerate(tx.changes)}
    subjects = [
        _measure_change(tx, change, reach, order)
        for change in list(tx.changes.values())
        if change.after
        and (facts.is_gated(change.after) or (change.before is None and not change.after.flag(IMPORTED)))
    ]
    findings = []
    for finding in _run(tx, subjects):
        change = tx.changes[finding.focus]
        if change.before and finding.level == YELLOW and finding.path in _SAID_AT_CREATION:
            continue
        if change.latest.flag(IMPORTED):  # history that came from elsewhere is kept as it is
            finding = finding._replace(level=YELLOW)
        findings.append((change.step, finding._replace(subject=_in_words(tx, change))))
    if reds := [(step, finding) for step, finding in findings if finding.level == RED]:
        lines = [f"{finding}{f' (in {step})' if step else ''}" for step, finding in reds]
        raise Refused(
            "Refused; nothing was stored.\n" + first_few(lines, _SHOWN_IN_REFUSAL, "\n"),
            code="gate",
            findings=[finding.data() for _, finding in reds],
        )
    return [finding for _, finding in findings]


def _in_words(tx: Transaction, change: Change) -> str:
    if link := tx.link(change.latest.id):
        source, target = (
            clip(tx.missing[end][0], 40) if end in tx.missing else tx.name_of(end) for end in (link.source, link.target)
        )
        return clip(f"{source} {link.relation} {target}")
    return repr(clip(change.latest.text("name"), 80)) if is_node(change.latest) else describe(tx, change.latest.id)


def _explain_end(tx: Transaction, reference: str, model: str | None) -> str:
    with suppress(InvalidInput):
        if not find_node(tx, reference, model):
            return explain_miss(tx, reference, model)
    return f"{clip(reference)!r} is made by a later operation. Put that one first."


def _measure_change(
    tx: Transaction,
    change: Change,
    reach: dict[str, bool],
    order: dict[str, int],
) -> Subject:
    node, before, twins = change.latest, change.before, []
    if is_node(node) and (
        not before or before.flag("invalidated") or (before.text("name"), before.type) != (node.text("name"), node.type)
    ):
        # Of two twins in one batch, the later is at fault.
        twins = [
            t
            for t in facts.twins_of(tx, node, tx.paraphrases)
            if not (tx.is_new(t.node.id) and order[t.node.id] > order[node.id])
        ]
        allowed = [t for t in twins if node.id in tx.twin_overrides or t.similarity < (tx.twin_threshold or 0)]
        if allowed:
            node.set_all(
                facts.TWIN_OVERRIDE,
                [*map(ref, node.texts(facts.TWIN_OVERRIDE)), *(ref(t.node.id) for t in allowed)],
            )
            tx.put(node)
    ends = (node.text("linkSource"), node.text("linkTarget")) if tx.missing else ()
    subject = facts.measure(tx, node, {end: _explain_end(tx, *tx.missing[end]) for end in ends if end in tx.missing})
    facts.add_twins(tx, subject, twins)
    if twins and tx.twin_threshold is not None:
        subject.fact("callersThreshold", tx.twin_threshold)
    if node.id in reach:
        subject.fact("reachesGraph", reach[node.id])
    if "why" in change.notes:
        subject.fact("whyChanged", change.notes["why"])
    return subject


def _run(view: View, subjects: list[Subject]) -> list[Finding]:
    shapes = shapes_for(view.project.path)
    by_id = {subject.resource.id: subject for subject in subjects}
    context = _surroundings(view, by_id.keys()) if shapes.has_own else ()
    findings = shapes.validate([subject.resource for subject in subjects], context)
    return [by_id[finding.focus].explain(finding) for finding in findings]


def _surroundings(view: View, graphs: Iterable[str]) -> list[Resource]:
    """The open links of these resources and the nodes at their ends, for a project's shapes to follow."""
    near: set[str] = set()
    for graph in graphs:
        for link in filter(None, [view.link(graph), *view.links_of(graph)]):
            near.update((link.id, link.source, link.target))
    return [resource for resource in map(view.get, near) if resource and facts.is_gated(resource)]


def measured_resources(view: View) -> Iterator[Subject]:
    """Everything the gates apply to, with its facts."""
    for graph, body in view.catalog.execute(
        "SELECT id, body FROM graphs WHERE body IS NOT NULL AND type != 'Commit' ORDER BY id"
    ):
        if facts.is_gated(resource := unpack(graph, body)):
            yield facts.measure_stored(view, resource)


def judge_resource(view: View, resource: Resource) -> list[Finding]:
    return _run(view, [facts.measure_stored(view, resource)])


def judge_project(view: View) -> Iterator[Finding]:
    subjects = measured_resources(view)
    while chunk := list(islice(subjects, _CHECKED_AT_ONCE)):
        for finding in _run(view, chunk):
            yield finding._replace(subject=describe(view, finding.focus))
