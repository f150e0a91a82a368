"""The facts that ontology/state.shapes.ttl cannot measure for itself."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from memgraph.errors import InvalidInput
from memgraph.features.state import queries
from memgraph.features.state.ancestry import covered_by
from memgraph.features.state.model import (
    DEAD_END,
    EPOCH,
    RECORD,
    SEALED,
    STATE,
    ViewRoot,
    WorkRecord,
    inline_citations,
)
from memgraph.features.state.notation import title_of
from memgraph.features.state.queries import parents_by_record
from memgraph.features.state.writing import RECONCILES
from memgraph.gates.facts import Subject
from memgraph.gates.findings import RED, Finding
from memgraph.graph.history import describe
from memgraph.graph.resolve import find_node
from memgraph.graph.view import Node, View
from memgraph.storage.anchors import ANCHOR_PROPERTIES
from memgraph.storage.merge import CONFLICT
from memgraph.storage.resource import Resource
from memgraph.storage.terms import term
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import first_few

# What may change on a record: files move, and tags are only labels.
_UNSEALED = frozenset(map(term, ("tags", Sys.ARTIFACT, CONFLICT, *ANCHOR_PROPERTIES)))


def sealed_part(record: Resource) -> dict[str, list[str]]:
    return {key: values for key, values in record.properties.items() if key not in _UNSEALED}


def is_in_view(resource: Resource) -> bool:
    return resource.has(Sys.IN_VIEW) or resource.has(Sys.VIEW_NAME) or resource.has(Sys.NEGATIVE)


def blank_subject(resource_id: str) -> Subject:
    """Facts alone: the gates run the shapes that read the resource itself."""
    return Subject(Resource(resource_id))


def cited_node(view: View, reference: str) -> Node | None:
    with suppress(InvalidInput):
        return view.node(reference) or find_node(view, reference, forgotten=True)
    return None


def measure(view: View, resource: Resource, before: Resource | None = None) -> Subject:
    """Given `before`, only what is new is measured, so that an old fault does not block the write that mends it."""
    subject = blank_subject(resource.id)
    if resource.flag(SEALED) and not before:
        _measure_record(view, subject, resource)
    elif resource.has(Sys.VIEW_NAME):
        _measure_mark(view, subject, ViewRoot.of(resource))
    elif resource.type == EPOCH:
        marker = view.get(resource.text(Sys.MARKER))
        subject.fact("markerIsRecord", bool(marker and marker.flag(SEALED)))
    elif is_in_view(resource) and not resource.flag("invalidated"):
        cited = {name: cited_node(view, name) for name in _references(resource) - _references(before)}
        unusable = [view.mention(n) if n else repr(name) for name, n in cited.items() if not n or n.model == STATE]
        _list(subject, "unusableEvidence" if resource.type == DEAD_END else "unusableCitation", unusable)
        outdated = [view.label(n) for n in cited.values() if n and _needs_review(view, n, resource)]
        _list(subject, "outdatedCitation", outdated)
    return subject


def _needs_review(view: View, evidence: Node, citing: Resource) -> bool:
    if evidence.model == RECORD or not view.status(evidence):
        return False
    # Giving up an approach confirms the dead end that it led to.
    attempted = evidence.model == "Decision" or evidence.trigger in ("hypothesis", "prediction")
    if attempted and any(other.model == DEAD_END for other in view.pointing_at(evidence.id, "cites")):
        return False
    # Citations are never dropped, so citing what came after is how a review is shown.
    later = [*view.successors(evidence.id), *view.pointing_at(evidence.id, "invalidates")]
    return {node.id for node in later}.isdisjoint(citing.texts(Sys.CITES))


def _references(node: Resource | None) -> set[str]:
    if not node:
        return set()
    return {*node.texts(Sys.CITES), *node.texts(Sys.DECISION), *inline_citations(node.text("description"))}


def _list(subject: Subject, fact: str, faults: list[str]) -> None:
    if faults:
        subject.fact(fact, min(faults), f"At fault: {first_few(sorted(faults), 4, '; ')}.")


def _measure_record(view: View, subject: Subject, node: Resource) -> None:
    record, marker = WorkRecord.of(node), view.get(queries.epoch_marker(view))
    epoch = marker.time("createdAt") if marker else None
    subject.resource.set_all("fact:declaredStatus", [impact.status for impact in record.impacts if impact.status])
    if (epoch and record.created and record.created < epoch) or (node.flag(Sys.IMPORTED) and not record.parents):
        return
    subject.fact("impactDeclarations", bool(record.impacts) + bool(record.no_impact.strip()))
    faults = []
    for number, impact in enumerate(record.impacts, 1):
        if not (impact.new or impact.delta or impact.status or impact.dead_end):
            faults.append(f"impact {number} needs a delta, a status or a dead_end")
        if impact.new and (objection := _objection_to_name(view, impact.new)):
            faults.append(f"impact {number}: {objection.rstrip('.')}")
        receipt = view.get(record.receipt_id(number))
        settled = receipt is not None and not receipt.has(Sys.AWAITING)
        if not (impact.new or settled or queries.claim_title(view, impact.view, impact.target)):
            faults.append(f"impact {number} names no claim, so dismiss it in state_reconcile")
    _list(subject, "unusableImpact", faults)


def _objection_to_name(view: View, name: str) -> str:
    """The gates would otherwise refuse the whole reconcile, long after the author has gone."""
    from memgraph.gates.validation import validate_alone

    probe = Resource("claim")
    probe.set("name", title_of(name))
    findings = validate_alone(view, [probe])
    return next((finding.message for finding in findings if finding.level == RED and finding.path == "name"), "")


def _measure_mark(view: View, subject: Subject, root: ViewRoot) -> None:
    _list(subject, "unknownTip", [view.short(tip) for tip in root.mark if not view.node(tip)])
    if waiting := queries.records_awaiting(view, root.name):
        passed = waiting & covered_by(root.mark, parents_by_record(view))
        _list(subject, "passedImpact", [describe(view, record) for record in passed])


def judge(view: View, subjects: Iterable[Subject]) -> list[Finding]:
    from memgraph.gates.validation import validate_alone

    measured = {subject.resource.id: subject for subject in subjects if subject.resource.properties}
    if not measured:
        return []
    return [
        measured[finding.focus].explain(finding)._replace(subject=describe(view, finding.focus))
        for finding in validate_alone(view, [subject.resource for subject in measured.values()])
    ]


def judge_stored(view: View) -> list[Finding]:
    """For `check`, which also finds what a merge, a revert or another program left behind."""
    return judge(view, _stored(view))


def _stored(view: View) -> Iterator[Subject]:
    for kind in (RECORD, STATE, DEAD_END, EPOCH):
        for resource in view.of_type(kind):
            subject = measure(view, resource)
            heads, versions = view.catalog.heads(resource.id)
            if resource.flag(SEALED) and versions > 1:
                first = view.versions.after(resource.id, next(iter(view.versions.lineage(resource.id))))
                intact = not first or sealed_part(first) == sealed_part(resource)
                subject.fact("recordIntact", intact, f"Revert the commit {view.short(heads[0])} in git.")
            elif kind == STATE and is_in_view(resource) and not resource.flag(Sys.IMPORTED):
                commits = [commit for commit in map(view.get, heads) if commit]
                subject.fact("writtenByReconcile", all(commit.has(RECONCILES) for commit in commits))
            yield subject
