"""The first call of a session. Every lookup is bounded."""

from itertools import zip_longest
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
from memgraph.features.briefing.lines import first_sentences, whole_sentences
from memgraph.features.state import queries as state
from memgraph.features.state.dead_ends import describe_dead_end, newest_dead_ends
from memgraph.features.state.model import DEAD_END, FRONTIER, MAIN_VIEW
from memgraph.graph import render
from memgraph.graph.learned import has_learned
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, read_scopes
from memgraph.runtime.session import Session
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.budget import Item, Section, estimate_tokens, fit, line_tokens, section_lines
from memgraph.text.wording import clip

SMALLEST_BUDGET = 100
_NAME_LENGTH, _GIST_LENGTH, _STATEMENT_LENGTH = 110, 280, 600


@operation(Kind.READ, modes=EVERY_MODE, example={"budget": 1500})
def state_orient(graph: View, session: Session | None = None, *, budget: int = 1500, view: str = MAIN_VIEW) -> Result:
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
    frontier = _explained(frontier, budget * 2 // 3)
    on_frontier = {item.data["id"] for item in frontier.items}
    elsewhere = [item for item in waiting if item.data["id"] not in on_frontier]
    working = queries.claims(graph, view, "working", MOST_CLAIMS)
    few = max(3, min(budget // 150, 50))
    doubted = [node for node in disputed_nodes(graph, view, working) if node.id not in on_frontier]
    pending_heading = "Impacts also pending on" if frontier.items else "Impacts pending on"
    sections = {
        "frontier": frontier,
        "tasks": _tasks(graph, few),
        "doubts": Section(
            "In doubt", [_item(graph, node) for node in doubted[: few * 2]], len(doubted), "memgraph check"
        ),
        "dead_ends": _dead_ends(graph, few * 2),
        "pending": Section(pending_heading, elsewhere, len(elsewhere), "state_pending"),
        "working": _working(graph, [node for node in working if node.id not in pending], few),
        "decisions": _decisions(graph, few),
        "constraints": _constraints(graph, few // 2),
        "preferences": _preferences(graph, few // 2),
        "questions": _open_matters(graph, "Open questions", "question", few),
        "tensions": _open_matters(graph, "Unresolved tensions", "tension", few // 3),
        "recent": _recent(graph, few // 2),
    }
    learned, anything_learned = _learned(graph), has_learned(graph)
    if session and view == MAIN_VIEW:
        _add_other_scopes(sections, session, few)
        learned = [line for _, found in read_scopes(session, _learned) for line in found]
        anything_learned = any(found for _, found in read_scopes(session, has_learned))
    anything = bool(learned) or any(section.items for section in sections.values())
    opening = _opening(graph, view, bool(waiting), anything, anything_learned)
    shown = _doubts_once(sections)
    lines = fit(shown, budget - estimate_tokens(opening))
    text = "\n".join([opening, *section_lines(shown, lines)])
    return Result(
        "\n".join([text, *from_learning.section(learned, budget - estimate_tokens(text))]),
        **{key: [item.data for item in section.items] for key, section in sections.items() if key != "pending"},
        pending=[item.data for item in waiting],
        frontier_total=frontier.total,
        left_out=(frontier.total or 0) - len(lines["frontier"]),
    )


def _learned(graph: View) -> list[str]:
    return from_learning.for_brief(graph) if has_learned(graph) else []


def _add_other_scopes(sections: dict[str, Section], session: Session, few: int) -> None:
    """Claims belong to one project, so only the notes of the others are added."""

    def notes(graph: View) -> dict[str, Section]:
        return {
            "tasks": _tasks(graph, few),
            "dead_ends": _dead_ends(graph, few),
            "decisions": _decisions(graph, few),
            "constraints": _constraints(graph, few // 2),
            "preferences": _preferences(graph, few // 2),
            "questions": _open_matters(graph, "", "question", few),
            "recent": _recent(graph, few // 2),
        }

    for scope, found in read_scopes(session, lambda graph: {} if graph.project is session.project else notes(graph)):
        for key, section in found.items():
            own = sections[key]
            marked = [_marked(item, scope) for item in section.items]
            in_turn = [item for pair in zip_longest(own.items, marked) for item in pair if item]
            total = None if own.total is None or section.total is None else own.total + section.total
            sections[key] = own._replace(items=in_turn, total=total, more=own.more or section.more)


def _marked(item: Item, scope: Scope) -> Item:
    brief, full = (f"- {scope.mark}{line.removeprefix('- ')}" for line in (item.brief, item.full))
    return Item(item.data | {"scope": scope.name}, brief, full, item.informative)


def _opening(graph: View, view: str, stale: bool, anything: bool, anything_learned: bool) -> str:
    name = clip(graph.project.name, 40) + ("" if view == MAIN_VIEW else f", view {clip(view, 40)}")
    if stale:
        return f"{name}: claims with impacts pending may be out of date (state_pending)."
    if graph.having(Sys.VIEW_NAME, view):
        return f"{name}: no impacts pending. state_why gives a claim's evidence."
    if anything:
        return f"{name} remembers:"
    if anything_learned:
        return f"{name}: no notes yet. memory_search finds what was learned from the repository."
    unmade = "" if graph.project.exists else " The store has no such project; the first write makes it."
    return f"{name}: nothing is remembered yet.{unmade}"


def _line(graph: View, node: Node, length: int = _NAME_LENGTH, *, kind: bool = False) -> str:
    """The node's label. A section's heading usually says its kind."""
    return render.label(graph, node._replace(name=clip(node.name, length)), kind=kind)


def _item(graph: View, node: Node, line: str = "", **data: Any) -> Item:
    brief = f"- {line or _line(graph, node, kind=True)}"
    content = graph.content(node.id)
    said = first_sentences(content.text("summary") or main_text(content), _GIST_LENGTH)
    name = clip(node.name, _NAME_LENGTH)
    if said.startswith(name.rstrip("….")) and name in brief:  # the title was made from the text
        brief = full = brief.replace(name, name if said.rstrip(".") == name.rstrip(".") else said, 1)
    else:
        full = f"{brief}: {said}" if said else brief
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


def _explained(section: Section, budget: int) -> Section:
    """If there is room to say what each item is about, that comes before more items of other sections."""
    if sum(line_tokens(item.full) for item in section.items) > budget:
        return section
    return section._replace(items=[item._replace(brief=item.full) for item in section.items])


def _tasks(graph: View, most: int) -> Section:
    nodes = queries.open_tasks(graph, most + 1)
    items = [_item(graph, node, _line(graph, node)) for node in nodes[:most]]
    return Section("Open tasks", items, rest="memory_search", more=len(nodes) > most, leads=True)


def _preferences(graph: View, most: int) -> Section:
    nodes = queries.newest_current(graph, "Preference", most + 1)
    items = [_item(graph, node, _line(graph, node)) for node in nodes[:most]]
    return Section("Preferences", items, rest="memory_search", more=len(nodes) > most)


def _doubts_once(sections: dict[str, Section]) -> dict[str, Section]:
    """What is listed as in doubt is not listed again as settled."""
    doubted = {item.data["id"] for item in sections["doubts"].items}
    shown = dict(sections)
    for key in ("working", "decisions", "constraints", "preferences", "questions", "tensions", "recent"):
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
        brief, full = _line(graph, node), known.line
        if node.model == DEAD_END:  # half a warning is of no use, so it is whole or left out
            statement = whole_sentences(main_text(graph.content(node.id)) or node.name, _STATEMENT_LENGTH)
            brief = statement + render.label(graph, node._replace(name=""), kind=False)
            full = full if full.startswith(statement) else brief
        items.append(Item(known.data(), f"- {brief}", f"- {full}", node.model != DEAD_END))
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
    reasons = (first_sentences(content.text(key), _GIST_LENGTH) for key in ("rationale", "why"))
    why = next((reason for reason in reasons if reason and reason != item.data["text"]), "")
    return Item(item.data | {"why": why}, item.brief, f"{item.full} | why: {why}" if why else item.full)


def _recent(graph: View, most: int) -> Section:
    items = [_item(graph, node)._replace(informative=False) for node in queries.latest_notes(graph, most)]
    return Section("Latest", items)
