"""Everything about one node: what it says, where it came from, and how it has changed."""

from itertools import islice

from memgraph.features.browsing import changes, documents, forgetting, queries
from memgraph.features.browsing.cards import Data, card, disputes, heading, is_markdown, mention, phrase, sentence
from memgraph.features.remembering.kinds import kind_of
from memgraph.features.state.model import SEALED, WorkRecord
from memgraph.features.state.rules import is_in_view
from memgraph.graph import conflicts
from memgraph.graph.anchors.staleness import check_anchors
from memgraph.graph.documents.tree import DOCUMENT
from memgraph.graph.properties import GATES, own_properties, show_value
from memgraph.graph.references import references_of
from memgraph.graph.resolve import resolve
from memgraph.graph.view import Link, Node, View
from memgraph.storage.anchors import anchors_of
from memgraph.storage.index.projection import main_text
from memgraph.storage.intervals import stated_start
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

_PROSE = ("understanding", "content", "rationale", "description", "summary", "why", "consequences")
_REVISABLE = ("understanding", "rationale", "description")
_LINKS_PER_PAGE = 60
_REVISIONS_PER_PAGE = 20
_LONGEST_CHAIN = 50
_MOST_EVIDENCE = 40
# By relation and by whether the node is the link's source: how the other end bears on it.
_EVIDENCE = {
    ("learnedFrom", True): "source",
    ("abstractsFrom", True): "source",
    ("cites", True): "source",
    ("validates", False): "for",
    ("answers", False): "answer",
    ("resolves", False): "answer",
    ("invalidates", False): "against",
    ("contradicts", False): "against",
    ("contradicts", True): "against",
    ("questions", False): "doubt",
}


def is_forgettable(resource: Resource) -> bool:
    """A record never changes, and only a reconcile writes a claim or its dead ends."""
    return not resource.flag(SEALED) and not is_in_view(resource)


def revisable_fields(resource: Resource) -> list[str]:
    """The first is the node's main text."""
    if not is_forgettable(resource) or resource.has(Sys.LEARNED_FROM):
        return []
    if resource.type == DOCUMENT:
        return ["content"]
    fields = [name for name in _REVISABLE if resource.has(name)]
    texts = [key for key, value in own_properties(resource).items() if isinstance(value, str) and key not in fields]
    unwritten = [] if fields else ["understanding" if resource.flag(Sys.REASONING) else "description"]
    return fields + sorted(texts) + unwritten


def version_of(view: View, node_id: str) -> str:
    return " ".join(view.catalog.heads(node_id)[0])


def page(view: View, reference: str) -> Data:
    node = resolve(view, reference, forgotten=True)
    resource = view.content(node.id)
    properties = {key: show_value(value) for key, value in own_properties(resource).items()}
    heads, counter = view.catalog.heads(node.id)
    return card(view, node) | {
        "name": node.name,
        "short": view.short(node.id),
        "version": version_of(view, node.id),
        "prose": {key: properties.pop(key) for key in _PROSE if key in properties},
        "properties": properties | _record_facts(view, resource),
        "revisable": [] if node.forgotten else revisable_fields(resource),
        "forgettable": not node.forgotten and is_forgettable(resource),
        "forgotten": forgetting.when_and_why(view, node) if node.forgotten else None,
        "markdown": is_markdown(resource),
        "impacts": [changes.impact_line(view, impact) for impact in WorkRecord.of(resource).impacts],
        "anchors": _anchors(view, node),
        "asNote": as_note(view, node),
        "origin": heading(view, resource.text("prov:wasGeneratedBy"), 4_000),
        "changed": heading(view, heads[-1]) if counter > 1 else None,
        "chain": _chain(view, node),
        "evidence": _evidence(view, node),
        "references": references_of(resource),
        "conflicts": [entry for found in conflicts.conflicted(view, node.id) for entry in disputes(view, found)],
        "document": documents.place_of(view, node),
    }


def _anchors(view: View, node: Node) -> list[Data]:
    """`changes` is null where nothing was compared."""
    checks = {check.anchor: check for check in check_anchors(view, node.id)} if view.is_current(node) else {}
    return [
        {
            "path": anchor.path,
            "symbol": anchor.symbol or None,
            "changes": checks[anchor].changes if anchor in checks else None,
        }
        for anchor in anchors_of(view.content(node.id))
    ]


def as_note(view: View, node: Node) -> Data | None:
    """What a note that takes its place starts from. None if no note can."""
    resource = view.content(node.id)
    if node.model == DOCUMENT or not view.is_current(node) or not is_forgettable(resource) or not main_text(resource):
        return None
    reasons = [resource.text(name) for name in ("why", "rationale")]
    why = next((reason for reason in reasons if reason and reason != main_text(resource)), "")
    return {"kind": kind_of(resource), "text": main_text(resource), "why": why}


def _record_facts(view: View, resource: Resource) -> dict[str, str]:
    if not resource.flag(SEALED):
        return {}
    record = WorkRecord.of(resource)
    impacts = [
        f"{impact.new or view.name_of(impact.target)}{impact.status and f' ({impact.status})'}: {impact.delta}"
        + (impact.dead_end and f" Dead end: {impact.dead_end}")
        for impact in record.impacts
    ]
    facts = {
        "impacts": "\n".join(impacts) or record.no_impact,
        "repository": " ".join(map(str, (record.repository or {}).values())),
        "artifacts": "\n".join(record.artifacts),
    }
    return {name: text for name, text in facts.items() if text}


def _chain(view: View, node: Node) -> list[Data]:
    """Oldest first: what the node superseded, the node, and what superseded it. Empty if it stands alone."""
    seen = {node.id}

    def follow(outgoing: bool) -> list[Node]:
        found = [node]
        for current in found:
            for _, other in queries.linked_by(view, current.id, "supersedes", outgoing, _LONGEST_CHAIN):
                if other.id not in seen and len(found) <= _LONGEST_CHAIN:
                    seen.add(other.id)
                    found.append(other)
        return found[1:]

    chain = [*reversed(follow(outgoing=True)), node, *follow(outgoing=False)]
    if len(chain) == 1:
        return []
    return [
        card(view, step)
        | {
            "why": clip(view.content(step.id).text("why"), 300),
            "supersedes": [link.target for link in view.links(source=step.id, relation="supersedes")],
        }
        for step in chain
    ]


def _evidence(view: View, node: Node) -> list[Data]:
    found = []
    for (relation, outgoing), bearing in _EVIDENCE.items():
        found += [
            card(view, other) | {"bearing": bearing, "phrase": phrase(relation), "link": link_id}
            for link_id, other in queries.linked_by(view, node.id, relation, outgoing, _MOST_EVIDENCE)
            if not other.forgotten
        ]
    return found[:_MOST_EVIDENCE]


def links(view: View, reference: str, offset: int = 0) -> Data:
    """Links that hold come first, then those that ended or are yet to begin."""
    node = resolve(view, reference, forgotten=True)
    shown, total = queries.page_of_links(view, node.id, _LINKS_PER_PAGE, offset)
    return {"links": [_link(view, link) for link in shown], "total": total, "more": offset + len(shown) < total}


def _link(view: View, link: Link) -> Data:
    resource = view.content(link.id)
    return sentence(view, link) | {
        "why": clip(resource.text("why"), 600),
        "since": stated_start(resource),
        "until": resource.time("linkValidUntil"),
        "ended": clip(resource.text("linkClosingReason"), 600),
    }


def revisions(view: View, reference: str, offset: int = 0) -> Data:
    """Newest first."""
    node = resolve(view, reference, forgotten=True)
    total = view.versions.count(node.id)
    return {
        "revisions": [
            {"version": version.counter, "commit": heading(view, commit)} | changes.change(view, node.id, commit)
            for commit, version in islice(view.versions.newest_first(node.id), offset, offset + _REVISIONS_PER_PAGE)
        ],
        "total": total,
        "more": total > offset + _REVISIONS_PER_PAGE,
    }


def gates(view: View, reference: str) -> Data:
    """The shapes' verdict on the node as it is now, beside its author's own. A forgotten node is not judged."""
    from memgraph.gates.judge import judge_resource

    node = resolve(view, reference, forgotten=True)
    resource = view.content(node.id)
    findings = [] if node.forgotten else judge_resource(view, resource)
    verdicts = []
    for gate in dict.fromkeys([*GATES, *(finding.gate for finding in findings)]):
        own = [finding for finding in findings if finding.gate == gate]
        level = min((finding.level for finding in own), default="GREEN")  # RED sorts before YELLOW
        verdicts.append(
            {
                "gate": gate,
                "level": level,
                "messages": [finding.message for finding in own if finding.level == level],
                "rating": resource.text(f"pure{gate}") or None if gate in GATES else None,
                "reason": resource.text(f"pure{gate}Reason") or None if gate in GATES else None,
            }
        )
    return {"node": mention(view, node), "gates": [] if node.forgotten else verdicts}
