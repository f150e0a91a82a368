"""The first call of a session. Hooks run it too, so it imports little and every lookup is bounded."""

from typing import Any

from memgraph.errors import InvalidInput
from memgraph.features.briefing import from_learning, queries
from memgraph.features.briefing.doubts import (
    CLAIM_NAME_LENGTH,
    MOST_CLAIMS,
    disputed_nodes,
    pending_claims,
    pending_mark,
)
from memgraph.features.state import queries as state
from memgraph.features.state.dead_ends import describe_dead_end, newest_dead_ends
from memgraph.features.state.model import DEAD_END, FRONTIER, MAIN_VIEW, gist
from memgraph.graph import render
from memgraph.graph.learned import has_learned
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.budget import Item, Section, estimate_tokens, fit, section_lines
from memgraph.text.wording import clip

SMALLEST_BUDGET = 100
_NAME_LENGTH = 110


@operation(Kind.READ, modes=EVERY_MODE, example={"budget": 1500})
def state_orient(graph: View, *, budget: int = 1500, view: str = MAIN_VIEW) -> Result:
    """Call first: what is broken, open or working, what failed, decisions and why, questions.

    It also says what is in doubt, and which claims have impacts that are not reconciled yet.

    Args:
        budget: The most tokens the reply may take.
        view: A named view instead of the state graph.
    """
    if budget < SMALLEST_BUDGET:
        raise InvalidInput(f"budget is {budget}. Give at least {SMALLEST_BUDGET} tokens.")
    view = state.require_view(graph, view)
    waiting = pending_claims(graph, view)
    pending = {item.data["id"]: item.data for item in waiting}
    frontier = _frontier(graph, view, min(budget // 12, MOST_CLAIMS), pending)
    on_frontier = {item.data["id"] for item in frontier.items}
    elsewhere = [item for item in waiting if item.data["id"] not in on_frontier]
    working = queries.claims(graph, view, "working", MOST_CLAIMS)
    few = max(3, min(budget // 150, 50))
    doubted = [node for node in disputed_nodes(graph, view, working) if node.id not in on_frontier]
    pending_heading = "Impacts also pending on" if frontier.items else "Impacts pending on"
    sections = {
        "frontier": frontier,
        "doubts": Section(
            "In doubt", [_item(graph, node) for node in doubted[: few * 2]], len(doubted), "memgraph check"
        ),
        "dead_ends": _dead_ends(graph, few * 2),
        "pending": Section(pending_heading, elsewhere, len(elsewhere), "state_pending"),
        "working": _working(graph, [node for node in working if node.id not in pending], few),
        "decisions": _decisions(graph, few),
        "constraints": _constraints(graph, few // 2),
        "questions": _open_matters(graph, "Open questions", "question", few),
        "tensions": _open_matters(graph, "Unresolved tensions", "tension", few // 3),
        "recent": _recent(graph, few // 2),
    }
    opening = _opening(graph, view, bool(waiting), any(section.items for section in sections.values()))
    shown = _doubts_once(sections)
    lines = fit(shown, budget - estimate_tokens(opening))
    learned = from_learning.for_brief(graph) if has_learned(graph) else []
    text = "\n".join([opening, *section_lines(shown, lines)])
    return Result(
        "\n".join([text, *from_learning.section(learned, budget - estimate_tokens(text))]),
        **{key: [item.data for item in section.items] for key, section in sections.items() if key != "pending"},
        pending=[item.data for item in waiting],
        frontier_total=frontier.total,
        left_out=(frontier.total or 0) - len(lines["frontier"]),
    )


def _opening(graph: View, view: str, stale: bool, anything: bool) -> str:
    name = clip(graph.project.name, 40) + ("" if view == MAIN_VIEW else f", view {clip(view, 40)}")
    if stale:
        return f"{name}: claims with impacts pending may be out of date (state_pending)."
    if graph.having(Sys.VIEW_NAME, view):
        return f"{name}: no impacts pending. state_why gives a claim's evidence."
    if anything:
        return f"{name}: no claims yet; state_record makes them."
    unmade = "" if graph.project.exists else " The store has no such project; the first write makes it."
    return f"{name}: nothing is remembered yet.{unmade}"


def _line(graph: View, node: Node, length: int = _NAME_LENGTH, *, kind: bool = False) -> str:
    """The node's label. A section's heading usually says its kind."""
    return render.label(graph, node._replace(name=clip(node.name, length)), kind=kind)


def _item(graph: View, node: Node, line: str = "", **data: Any) -> Item:
    brief = f"- {line or _line(graph, node, kind=True)}"
    content = graph.content(node.id)
    said = gist(content.text("summary") or main_text(content), 140)
    full = f"{brief}: {said}" if said and said.rstrip(".") != node.name.rstrip(".") else brief
    doubts = [str(doubt) for doubt in render.doubts(graph, node)]
    return Item({"id": node.id, "name": node.name, **data, "text": said, "doubts": doubts}, brief, full)


def _frontier(graph: View, view: str, most: int, pending: dict[str, dict[str, Any]]) -> Section:
    items: list[Item] = []
    for status in FRONTIER:
        for node in queries.claims(graph, view, status, most - len(items)):
            line = f"{status}: {_line(graph, node, CLAIM_NAME_LENGTH)}"
            if node.id in pending:
                line += f" {pending_mark(pending[node.id], status)}"
            items.append(_item(graph, node, line, status=status))
    total = sum(queries.count_claims(graph, view, status) for status in FRONTIER)
    return Section("Frontier", items, total, "memgraph render", leads=True)


def _doubts_once(sections: dict[str, Section]) -> dict[str, Section]:
    """What is listed as in doubt is not listed again as settled."""
    doubted = {item.data["id"] for item in sections["doubts"].items}
    shown = dict(sections)
    for key in ("working", "decisions", "constraints", "questions", "tensions", "recent"):
        items = [item for item in sections[key].items if item.data["id"] not in doubted]
        shown[key] = sections[key]._replace(items=items)
    return shown


def _working(graph: View, claims: list[Node], most: int) -> Section:
    newest = sorted(claims, key=lambda node: node.created, reverse=True)[:most]
    items = [_item(graph, node, _line(graph, node, CLAIM_NAME_LENGTH)) for node in newest]
    return Section("Working", items, rest="memgraph render", more=len(claims) > most)


def _dead_ends(graph: View, most: int) -> Section:
    items = []
    for node in newest_dead_ends(graph, most, learned=False):
        known = describe_dead_end(graph, node)
        informative = node.model != DEAD_END or len(node.name) > _NAME_LENGTH
        items.append(Item(known.data(), f"- {_line(graph, node)}", f"- {known.line}", informative))
    total = max(len(items), queries.count_dead_ends(graph))
    return Section("Dead ends", items, total if total < queries.SCANNED else None, "memory_search")


def _open_matters(graph: View, heading: str, trigger: str, most: int) -> Section:
    nodes = queries.newest_open(graph, trigger, most + 1)
    items = [_item(graph, node, _line(graph, node)) for node in nodes[:most]]
    return Section(heading, items, rest="graph_find_by_trigger", more=len(nodes) > most)


def _constraints(graph: View, most: int) -> Section:
    nodes = queries.newest_current(graph, "Constraint", most + 1)
    items = [_item(graph, node, _line(graph, node)) for node in nodes[:most]]
    return Section("Constraints", items, rest="memory_search", more=len(nodes) > most)


def _decisions(graph: View, most: int) -> Section:
    nodes = queries.newest_current(graph, "Decision", most + 1)
    items = [_decision(graph, node) for node in nodes[:most]]
    return Section("Recent decisions", items, rest="memory_search", more=len(nodes) > most)


def _decision(graph: View, node: Node) -> Item:
    line = _line(graph, node)
    if earlier := queries.replaced_by(graph, node.id):
        line += f" (replaces {clip(earlier.name, 50)})"
    item = _item(graph, node, line)
    content = graph.content(node.id)
    reasons = (gist(content.text(key), 140) for key in ("rationale", "why"))
    why = next((reason for reason in reasons if reason and reason != item.data["text"]), "")
    return Item(item.data | {"why": why}, item.brief, f"{item.full} | why: {why}" if why else item.full)


def _recent(graph: View, most: int) -> Section:
    items = [_item(graph, node)._replace(informative=False) for node in queries.latest_notes(graph, most)]
    return Section("Latest", items)
