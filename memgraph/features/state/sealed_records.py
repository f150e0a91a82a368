"""Keeps every operation but their own away from records and views."""

from memgraph.features.state import rules
from memgraph.features.state.model import DEAD_END, EPOCH, RECEIPT, RECORD, SEALED, STATE
from memgraph.features.state.writing import RECONCILES, is_approved
from memgraph.gates.facts import Subject
from memgraph.gates.findings import RED, refusal
from memgraph.graph.history import is_structural
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Change, Transaction
from memgraph.graph.validity import OVERRULING
from memgraph.runtime.session import Session
from memgraph.storage.anchors import without_anchors
from memgraph.storage.index.projection import LINK
from memgraph.storage.merge import CONFLICT
from memgraph.storage.resource import Resource
from memgraph.storage.terms import term
from memgraph.storage.vocabulary import Sys

_OURS = (RECORD, STATE, DEAD_END, RECEIPT, EPOCH)
# Links that would change how a claim or record reads, or where it stands, from outside it.


def review(tx: Transaction, session: Session) -> list[Remark]:
    subjects = []
    for change in list(tx.changes.values()):
        if change.latest.type == LINK:
            subjects += _review_link(tx, change)
        elif change.latest.type in _OURS or (change.before and change.before.type in _OURS):
            subjects += _review_node(tx, change)
    findings = rules.judge(tx, subjects)
    if reds := [finding for finding in findings if finding.level == RED]:
        raise refusal(reds)
    return [finding.remark() for finding in findings]


def _is_import(change: Change) -> bool:
    return not change.before and change.latest.flag(Sys.IMPORTED)


def _trespass(resource: Resource) -> Subject:
    subject = rules.blank_subject(resource.id)
    subject.fact("recordIntact" if resource.type == RECORD else "writtenByReconcile", False)
    return subject


def _review_node(tx: Transaction, change: Change) -> list[Subject]:
    before, after, known = change.before, change.after, change.before or change.latest
    if _is_import(change):
        return []
    if after and is_approved(tx, after):
        return [] if after.flag(Sys.IMPORTED) and RECONCILES not in tx.about else [rules.measure(tx, after, before)]
    if not (known.flag(SEALED) or rules.is_in_view(known) or is_structural(known)):
        # An import or a project may have a model of its own by one of these names.
        model = tx.schema.model(known.type)
        return [_trespass(known)] if not before and model and not model.custom else []
    if before and after and not change.notes:
        if known.flag(SEALED) and rules.sealed_part(before) == rules.sealed_part(after):
            return []
        if without_anchors(before).triples() == without_anchors(after).triples():
            return []
        if {**before.properties, term(CONFLICT): []} == {**after.properties, term(CONFLICT): []}:
            tx.about.setdefault(RECONCILES, [known.text(Sys.IN_VIEW) or known.text(Sys.VIEW_NAME)])
            return []  # a merge conflict, settled in favour of what is shown already
    return [_trespass(known)]


def _review_link(tx: Transaction, change: Change) -> list[Subject]:
    link = change.latest
    source, relation, target = link.text("linkSource"), link.text("linkRelation"), link.text("linkTarget")
    ends = {node.id for node in map(tx.node, (source, target)) if node and node.model in (RECORD, STATE, DEAD_END)}
    if not ends or _is_import(change) or (change.after and is_approved(tx, change.after)):
        return []
    start, end = (tx.get(node) if node in ends else None for node in (source, target))
    if is_structural(link):
        return [_trespass(start)] if start and tx.node(target) else []  # a dangling one may be closed
    if change.before:
        return []
    if start and (rules.is_in_view(start) or (start.flag(SEALED) and relation == "followsFrom")):
        return [_trespass(start)]
    return [_trespass(end)] if end and rules.is_in_view(end) and relation in OVERRULING else []
