"""What a brief must not present as settled: disputed nodes, and claims that records have overtaken."""

from typing import Any

from memgraph.features.briefing import queries
from memgraph.features.briefing.lines import first_sentences
from memgraph.features.state import queries as state
from memgraph.graph import render, validity
from memgraph.graph.view import Node, View
from memgraph.storage.vocabulary import Sys
from memgraph.text.budget import Item
from memgraph.text.wording import clip

MOST_CLAIMS = 500
CLAIM_NAME_LENGTH = 80
_COUNTED = 999
_IMPACTS_READ = 40


def disputed_nodes(graph: View, view: str, working: list[Node]) -> list[Node]:
    """Claims that lost their evidence, current nodes that branches disagree about, and rival successors."""
    unfounded = [claim for claim in working if render.lost_evidence(graph, claim)]
    disputed = [
        node
        for node in queries.in_merge_conflict(graph, MOST_CLAIMS)
        if graph.content(node.id).text(Sys.IN_VIEW) in ("", view) and graph.is_current(node)
    ]
    rivals = [rival for heads in validity.contested_nodes(graph.catalog).values() for rival in heads]
    return list(dict.fromkeys([*unfounded, *disputed, *filter(None, map(graph.node, rivals))]))


def pending_mark(pending: dict[str, Any], status: str = "") -> str:
    amount = f"{_COUNTED}+" if pending["impacts"] > _COUNTED else pending["impacts"]
    recorded = f"; last recorded as {pending['recorded']}" if pending["recorded"] not in ("", status) else ""
    return f"({amount} pending{recorded})"


def pending_claims(graph: View, view: str) -> list[Item]:
    """The claims with impacts that are not reconciled, those with the most first."""
    claims = state.claims_awaiting(graph, view, MOST_CLAIMS)
    counts = {claim: state.count_awaiting(graph, view, claim, _COUNTED + 1) for claim in claims}
    items = []
    few = sum(counts.values()) <= _IMPACTS_READ
    for claim, impacts in counts.items():
        node = graph.node(claim)
        name = state.claim_title(graph, view, claim) or "(missing claim)"
        # On a branch nothing is reconciled, so what the records say is all the news there is.
        latest = state.impacts_awaiting(graph, view, claim) if few else []
        if not node and latest and all(impact.is_only_a_dead_end for _, impact in latest):
            continue  # it is among the dead ends
        status = next((impact.status for _, impact in latest if impact.status), "open" if latest and not node else "")
        said = next((impact.note or record.title for record, impact in latest if impact.note or impact.status), "")
        data = {"id": claim, "name": name, "impacts": impacts, "new": not node, "recorded": status}
        if node:
            label = render.label(graph, node._replace(name=clip(node.name, CLAIM_NAME_LENGTH)), kind=False)
        else:
            label = f"{clip(name, CLAIM_NAME_LENGTH)} [new]"
        line = f"- {label} {pending_mark(data)}"
        items.append(Item(data, line, f"{line}: {first_sentences(said, 200)}" if said else line))
    return sorted(items, key=lambda item: (-item.data["impacts"], item.data["name"]))
