"""The facts that shapes cannot measure for themselves. Nothing here decides whether a fact is acceptable."""

from datetime import datetime
from typing import Any, NamedTuple

from memgraph.gates import queries, thresholds
from memgraph.gates.findings import RED, Finding
from memgraph.gates.reach import ever_reached
from memgraph.gates.twins import Paraphrases, Twin, find_twins
from memgraph.graph import validity
from memgraph.graph.links import direct_triple
from memgraph.graph.properties import GATES
from memgraph.graph.validity import NOT_ENDED
from memgraph.graph.view import Link, View
from memgraph.storage.index.projection import LINK, is_node, main_text
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

TWIN_OVERRIDE = Sys.TWIN_OVERRIDE
FROM_LINKS = ("fact:linked", "fact:onlyGenericLinks")
# Reasoning has a stricter rule, and the roots of documents, records and views start unlinked.
_LINKED_BY_OTHER_RULES = (Sys.REASONING, Sys.DOC_ROOT, Sys.SEALED, Sys.VIEW_NAME)


class Advice(NamedTuple):
    """By path, what to tell the author should a shape object."""

    details: dict[str, str]
    # Said only in a refusal: after a warning the node is stored, and there is nothing to try again.
    remedies: dict[str, str]

    def explain(self, finding: Finding) -> Finding:
        remedy = self.remedies.get(finding.path) if finding.level == RED else None
        sentences = [finding.message, self.details.get(finding.path), remedy]
        return finding._replace(message=" ".join(filter(None, sentences)))


class Subject:
    """A resource that takes fact: triples, with the advice that goes with them."""

    def __init__(self, resource: Resource) -> None:
        self.resource = resource
        self.advice: dict[str, str] = {}
        self.remedies: dict[str, str] = {}

    def explain(self, finding: Finding) -> Finding:
        return Advice(self.advice, self.remedies).explain(finding)

    def fact(self, name: str, value: Any, advice: str = "") -> None:
        self.resource.set(f"fact:{name}", value)
        if advice:
            self.advice[f"fact:{name}"] = advice


def is_gated(resource: Resource, now: datetime) -> bool:
    """What is forgotten or has ended is history, and no longer has to pass."""
    if resource.type == LINK:
        return validity.has_not_ended(resource, now)
    if resource.type in (Sys.ITEM_CLASS, Sys.MEMORY_FILE_CLASS):  # a framework's data, kept as it was given
        return False
    return not resource.flag("invalidated")


def as_of(resource: Resource, now: datetime) -> Resource:
    """A copy. A link has its direct triple just while it holds."""
    copy = Resource(resource.id)
    copy.properties = dict(resource.properties)
    copy.others = resource.others
    if resource.type == LINK and resource.flag(Sys.SCHEDULED):
        copy.others = [direct_triple(resource)] if validity.holds(resource, now) else []
    return copy


def measure_stored(view: View, resource: Resource) -> Subject:
    """For `check`: of two twins, the later one gets the warning."""
    subject = measure(view, resource, {})
    if node := view.node(resource.id):
        if view.is_current(node):
            twins = twins_of(view, resource)
            add_twins(view, subject, [t for t in twins if (t.node.created, t.node.id) < (node.created, node.id)])
            if (subject.resource.value("fact:twinSimilarity") or 0) >= thresholds.twin():
                subject.advice["fact:twinSimilarity"] += " `memgraph review` says how to merge them or keep both."
        if node.reasoning:
            subject.fact("reachesGraph", ever_reached(view, node.id))
    return subject


def measure(view: View, resource: Resource, missing: dict[str, str]) -> Subject:
    subject = Subject(as_of(resource, view.now))
    if link := view.link(resource.id):
        _measure_link(view, subject, link, missing)
    elif is_node(resource):
        _measure_node(view, subject)
    return subject


def _measure_link(view: View, subject: Subject, link: Link, missing: dict[str, str]) -> None:
    ends = {end: view.node(end) for end in (link.source, link.target)}
    absent = [
        missing.get(end, f"Nothing has the id {view.short(end)}; restore it or remove the link.")
        for end, node in ends.items()
        if not node
    ]
    # The project's node comes with the first note, which git may have reverted. The next note makes it again.
    is_excused = subject.resource.flag(Sys.IMPLIED) and len(absent) == 1
    subject.fact("endsExist", not absent or is_excused, " ".join(dict.fromkeys(absent)))
    relation = view.schema.relation(link.relation)
    subject.fact("relationKnown", bool(relation), "" if relation else view.schema.relation_advice(link.relation))
    if relation and not absent:
        if relation.source.flag("acyclic") and link.state in NOT_ENDED:
            advice = "To go back to an earlier belief, graph_disconnect the link that superseded it, in the same batch."
            closes_circle = queries.leads_to(view, link.target, link.relation, link.source)
            subject.fact("closesCircle", closes_circle, advice if link.source != link.target else "")
        usual = relation.models("domainIncludes"), relation.models("rangeIncludes")
        if any(usual):
            models = [node.model for end in (link.source, link.target) if (node := ends[end])]
            fits = all(not allowed or model in allowed for model, allowed in zip(models, usual, strict=True))
            source, target = (" or ".join(allowed) or "anything" for allowed in usual)
            subject.fact(
                "fitsRelation", fits, "" if fits else f"{relation.name} usually goes from {source} to {target}."
            )


def _measure_node(view: View, subject: Subject) -> None:
    node = subject.resource
    linked = specific = node.has(Sys.ANCHOR)
    for name in queries.linking_relations(view, node.id):
        linked = True
        relation = view.schema.relation(name)
        if not relation or not relation.source.flag("generic"):
            specific = True
            break
    if linked:
        subject.fact("onlyGenericLinks", not specific)
    if not any(map(node.has, _LINKED_BY_OTHER_RULES)):
        subject.fact("linked", linked)
    trigger = node.text("trigger")
    if gaps := _gaps_in_reasoning(node):
        for gap in gaps - _gaps_once_allowed(view, node):
            subject.fact(gap, trigger)
    if trigger == "reference":
        subject.fact("hasReferences", node.has(Sys.REFERENCE))
    if node.has("trigger") and trigger not in view.schema.triggers:
        subject.advice["trigger"] = view.schema.trigger_advice(trigger)
    subject.advice |= {f"pure{gate}": f"Reason: {why}" for gate in GATES if (why := node.text(f"pure{gate}Reason"))}


def _gaps_in_reasoning(node: Resource) -> set[str]:
    gaps = set()
    if node.flag(Sys.REASONING):
        if not main_text(node).strip() and not node.has("understanding") and not node.has("content"):
            gaps.add("withoutUnderstanding")
        if not node.has("why") and not node.has("rationale"):
            gaps.add("withoutWhy")
    return gaps


def _gaps_once_allowed(view: View, node: Resource) -> set[str]:
    """Those that it had, with this trigger, in format 1.0. Its writers let them pass, and their stores stay green."""
    for commit_id, _ in view.versions.newest_first(node.id):
        if view.versions.commit(commit_id).resource.text(Sys.FORMAT) == "1.0":
            then = view.versions.after(node.id, commit_id)
            return _gaps_in_reasoning(then) if then and then.text("trigger") == node.text("trigger") else set()
    return set()


def twins_of(view: View, node: Resource, paraphrases: Paraphrases | None = None) -> list[Twin]:
    model = view.schema.model(node.type)
    return [] if model and model.source.flag("allowsTwins") else find_twins(view, node, paraphrases)


def is_acknowledged(view: View, node: Resource, twin: Twin) -> bool:
    """Either overrides the other, or they have ever been linked."""
    other = twin.node.id
    return bool(
        ref(other) in node.terms(TWIN_OVERRIDE)
        or ref(node.id) in view.content(other).terms(TWIN_OVERRIDE)
        or view.links(source=node.id, target=other, state=None)
        or view.links(source=other, target=node.id, state=None)
    )


def add_twins(view: View, subject: Subject, twins: list[Twin]) -> None:
    node = subject.resource
    for twin in reversed(twins):  # the nearest of each kind is set last
        other, short = twin.node.id, view.short(twin.node.id)
        if is_acknowledged(view, node, twin):
            subject.fact("acknowledgedTwinSimilarity", twin.similarity, f"That node is {view.mention(twin.node)}.")
            continue
        text = clip(main_text(view.content(other)), 200)
        which = f"That node is {view.mention(twin.node)}{f': {text!r}' if text else ''}."
        if twin.is_reversal:
            which += f" This seems to reverse it. If the belief has changed, link this to {short} with supersedes."
        subject.fact("twin", ref(other))
        subject.fact("twinSimilarity", twin.similarity, which)
        subject.remedies["fact:twinSimilarity"] = (
            f"To update it, graph_revise {short}; to replace it, graph_supersede it; to add to it, link the new node "
            "with refines; if they do differ, pass skipDuplicateCheck."
            if node.flag(Sys.REASONING)
            else "To update it, store it under that name, or graph_revise it; to replace it, graph_supersede it; "
            "if they do differ, pass force."
        )
        if replacing := view.links(source=node.id, relation="supersedes"):
            subject.remedies["fact:twinSimilarity"] = (
                f"To make it the successor, graph_connect {short} to {view.short(replacing[0].target)} with type "
                "supersedes; if they do differ, pass skipDuplicateCheck."
            )
