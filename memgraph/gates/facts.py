"""The facts that shapes cannot measure for themselves. Nothing here decides whether a fact is acceptable."""

from typing import Any

from memgraph.gates.findings import RED, Finding
from memgraph.gates.reach import ever_reached
from memgraph.gates.twins import Paraphrases, Twin, find_twins
from memgraph.graph.properties import GATES
from memgraph.graph.view import Link, View
from memgraph.storage.index.projection import is_node, main_text
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

TWIN_OVERRIDE = Sys.TWIN_OVERRIDE
# Reasoning has a stricter rule, and the roots of documents, records and views start unlinked.
_LINKED_BY_OTHER_RULES = (Sys.REASONING, Sys.DOC_ROOT, Sys.SEALED, Sys.VIEW_NAME)


class Subject:
    """A resource with its fact: triples, and what to tell the author should a shape object to one."""

    def __init__(self, resource: Resource) -> None:
        self.resource = resource.copy()
        self.advice: dict[str, str] = {}
        # Said only in a refusal: after a warning the node is stored, and there is nothing to try again.
        self.remedies: dict[str, str] = {}

    def explain(self, finding: Finding) -> Finding:
        remedy = self.remedies.get(finding.path) if finding.level == RED else None
        return finding._replace(
            message=" ".join(filter(None, [finding.message, self.advice.get(finding.path), remedy]))
        )

    def fact(self, name: str, value: Any, advice: str = "") -> None:
        self.resource.set(f"fact:{name}", value)
        self.advice[f"fact:{name}"] = advice


def is_gated(resource: Resource) -> bool:
    """What is forgotten or closed is history, and no longer has to pass."""
    return not resource.flag("invalidated") and not resource.has("linkInvalidatedAt")


def measure_stored(view: View, resource: Resource) -> Subject:
    """For `check`: of two twins, the later one is at fault."""
    subject = measure(view, resource, {})
    if node := view.node(resource.id):
        if view.is_current(node):
            twins = twins_of(view, resource)
            add_twins(view, subject, [t for t in twins if (t.node.created, t.node.id) < (node.created, node.id)])
        if node.reasoning:
            subject.fact("reachesGraph", ever_reached(view, node.id))
    return subject


def measure(view: View, resource: Resource, missing: dict[str, str]) -> Subject:
    subject = Subject(resource)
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
    subject.fact("endsExist", not absent, " ".join(dict.fromkeys(absent)))
    relation = view.schema.relation(link.relation)
    subject.fact("relationKnown", bool(relation), "" if relation else view.schema.relation_advice(link.relation))
    if relation and not absent:
        if relation.source.flag("acyclic") and link.state == "open":
            advice = "To go back to an earlier belief, graph_disconnect the link that superseded it, in the same batch."
            subject.fact("closesCircle", _leads_back(view, link), advice if link.source != link.target else "")
        usual = relation.models("domainIncludes"), relation.models("rangeIncludes")
        if any(usual):
            models = [node.model for end in (link.source, link.target) if (node := ends[end])]
            fits = all(not allowed or model in allowed for model, allowed in zip(models, usual, strict=True))
            source, target = (" or ".join(allowed) or "anything" for allowed in usual)
            subject.fact("fitsRelation", fits, f"{relation.name} usually goes from {source} to {target}.")


def _leads_back(view: View, link: Link) -> bool:
    """Walks against the links, because a new successor has nothing above it."""
    return bool(
        view.catalog.scalar(
            "WITH RECURSIVE above(id) AS (SELECT ?1 UNION SELECT source FROM above CROSS JOIN links"
            " ON target = above.id AND relation = ?2 AND state = 'open') SELECT 1 FROM above WHERE id = ?3",
            link.source,
            link.relation,
            link.target,
        )
    )


def _measure_node(view: View, subject: Subject) -> None:
    node = subject.resource
    generic = [relation.name for relation in view.schema.relations.values() if relation.source.flag("generic")]
    specific = _has_link(view, node.id, generic)
    linked = specific or _has_link(view, node.id, [])
    if linked:
        subject.fact("onlyGenericLinks", not specific)
    if not any(map(node.has, _LINKED_BY_OTHER_RULES)):
        subject.fact("linked", linked)
    trigger = node.text("trigger")
    if trigger == "reference":
        subject.fact("hasReferences", node.has(Sys.REFERENCE))
    if node.has("trigger") and trigger not in view.schema.triggers:
        subject.advice["trigger"] = view.schema.trigger_advice(trigger)
    subject.advice |= {f"pure{gate}": f"Reason: {why}" for gate in GATES if (why := node.text(f"pure{gate}Reason"))}


def _has_link(view: View, node_id: str, except_relations: list[str]) -> bool:
    others = f"state = 'open' AND relation NOT IN ({', '.join('?' * len(except_relations))})"
    return any(
        view.catalog.scalar(f"SELECT 1 FROM links WHERE {end} = ? AND {others} LIMIT 1", node_id, *except_relations)
        for end in ("source", "target")
    )


def twins_of(view: View, node: Resource, paraphrases: Paraphrases | None = None) -> list[Twin]:
    model = view.schema.model(node.type)
    return [] if model and model.source.flag("allowsTwins") else find_twins(view, node, paraphrases)


def add_twins(view: View, subject: Subject, twins: list[Twin]) -> None:
    node = subject.resource
    for twin in reversed(twins):  # the nearest of each kind is set last
        other, short = twin.node.id, view.short(twin.node.id)
        acknowledged = (
            ref(other) in node.terms(TWIN_OVERRIDE)
            or ref(node.id) in view.content(other).terms(TWIN_OVERRIDE)
            or view.links(source=node.id, target=other, state=None)
            or view.links(source=other, target=node.id, state=None)
        )
        if acknowledged:
            subject.fact("acknowledgedTwinSimilarity", twin.similarity, f"That node is {view.mention(twin.node)}.")
            continue
        text = clip(main_text(view.content(other)), 200)
        which = f"That node is {view.mention(twin.node)}{f': {text!r}' if text else ''}."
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
