"""Chooses what the shapes must see to give the verdict that they would give on the whole graph.

A built-in shape reads one resource. A project's own may follow paths, so a change to one node can break another.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from memgraph.gates import facts
from memgraph.gates.data import DataGraph, triples_of
from memgraph.gates.findings import Finding
from memgraph.gates.footprint import Triple
from memgraph.gates.own_shapes import OwnShapes, own_shapes
from memgraph.gates.shapes import Violation, builtin_shapes
from memgraph.graph.history import describe
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.storage.index.projection import LINK
from memgraph.storage.resource import Resource
from memgraph.storage.terms import id_of, lexical, ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

_CHECKED_AT_ONCE = 500
_CHANGES_PER_TIME_LIMIT = 1_000


def validate_alone(view: View, resources: Sequence[Resource]) -> list[Finding]:
    """As if there were nothing else in the graph."""
    own = own_shapes(view.project)
    if not own:
        return _validate_builtin(resources)
    violations = own.validate(triple for resource in resources for triple in triples_of(resource))
    wanted = {ref(resource.id) for resource in resources}
    return _distinct(violation.finding for violation in violations if violation.focus in wanted)


def validate_stored(view: View, resource: Resource) -> list[Finding]:
    own = own_shapes(view.project)
    if not own:
        return _validate_builtin([resource])
    data = DataGraph(view, {resource.id: resource}, with_facts=own.reads_facts)
    candidates = {shape: {str(ref(resource.id))} for shape in (*own.footprint.shapes, *own.footprint.unbounded)}
    violations = own.validate(_needed(own, candidates, data), candidates)
    return _distinct(violation.finding for violation in violations if violation.focus == ref(resource.id))


def validate_project(view: View, resources: Iterator[Resource]) -> Iterator[Finding]:
    own = own_shapes(view.project)
    if not own:
        while chunk := list(islice(resources, _CHECKED_AT_ONCE)):
            yield from _validate_builtin(chunk)
        return
    triples = {triple for resource in resources for triple in triples_of(resource) if own.footprint.reads(triple[1])}
    yield from _located(view, own.validate(triples, limit_each_step=True), triples)


def validate_changes(tx: Transaction, resources: Sequence[Resource]) -> list[Finding]:
    """All findings on the staged resources, and elsewhere those that the transaction brings about."""
    own = own_shapes(tx.project)
    if not own:
        return _validate_builtin(resources)
    tx.project.require_own_turn()
    after: dict[str, Resource | None] = dict.fromkeys(tx.changes)
    after |= {resource.id: resource for resource in resources}
    before = {graph: _as_judged(tx, change.before) for graph, change in tx.changes.items()}
    data = DataGraph(tx, after, with_facts=own.reads_facts)

    changed = _triples(before.values()) ^ _triples(after.values())
    if own.reads_facts:
        changed |= _link_facts(tx)
    staged = {str(ref(resource.id)) for resource in resources}
    candidates = {shape: nodes | staged for shape, nodes in own.footprint.affected(changed, data).items()}
    triples = _needed(own, candidates, data)
    periods = 1 + len(tx.changes) // _CHANGES_PER_TIME_LIMIT
    violations = own.validate(triples, candidates, periods=periods)

    # An old fault elsewhere must not block this write, which may be a step in mending it. Earlier facts are not known.
    def may_be_old(violation: Violation) -> bool:
        return violation.focus not in staged and not violation.finding.path.startswith("fact:")

    if any(map(may_be_old, violations)):
        earlier = DataGraph(tx, before, with_facts=own.reads_facts)
        old = {
            (violation.focus, violation.constraint): violation.values
            for violation in own.validate(_needed(own, candidates, earlier), candidates, periods=periods)
        }
        violations = [v for v in violations if not may_be_old(v) or v.values > old.get((v.focus, v.constraint), -1)]
    return _located(tx, violations, triples)


def _validate_builtin(resources: Sequence[Resource]) -> list[Finding]:
    shapes = builtin_shapes()
    triples = [triple for resource in resources for triple in triples_of(resource) if triple[1] in shapes.named_terms]
    wanted = {ref(resource.id) for resource in resources}
    return _distinct(violation.finding for violation in shapes.validate(triples) if violation.focus in wanted)


def _as_judged(view: View, resource: Resource | None) -> Resource | None:
    return facts.as_of(resource, view.now) if resource and facts.is_gated(resource, view.now) else None


def _triples(resources: Iterable[Resource | None]) -> set[Triple]:
    return {triple for resource in resources if resource for triple in triples_of(resource)}


def _link_facts(tx: Transaction) -> set[Triple]:
    """The facts that a link can change at its ends, whatever their values."""
    links = [change.latest for change in tx.changes.values() if change.latest.type == LINK]
    ends = {end for link in links for end in (*link.terms("linkSource"), *link.terms("linkTarget"))}
    return {(end, term(fact), '""') for end in ends for fact in facts.FROM_LINKS}


def _needed(own: OwnShapes, candidates: dict[str, set[str]], data: DataGraph) -> set[Triple]:
    return data.everything() if own.footprint.unbounded else own.footprint.needed(candidates, data)


def _located(view: View, violations: list[Violation], triples: set[Triple]) -> list[Finding]:
    """A finding on a value goes to a resource that has the value, since that is what can be mended."""
    holders: dict[str, list[str]] = {v.focus: [] for v in violations if v.focus[0] == '"'}
    for subject, _, value in triples if holders else ():
        if value in holders:
            holders[value].append(id_of(subject))
    findings = []
    for finding, focus, _, _ in violations:
        if focus in holders:
            finding = finding._replace(subject=repr(clip(lexical(focus), 80)))
        if holders.get(focus):
            holder = min(holders[focus], key=lambda graph: (is_imported(view, graph), graph))
            finding = finding._replace(focus=holder, subject=f"{finding.subject} in {describe(view, holder)}")
        findings.append(finding)
    return _distinct(findings)


def is_imported(view: View, graph: str) -> bool:
    resource = view.get(graph)
    return bool(resource and resource.flag(Sys.IMPORTED))


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    return list(dict.fromkeys(findings))
