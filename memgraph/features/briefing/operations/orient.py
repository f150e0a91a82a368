"""The first call of a session. Hooks run it too, so it imports little and every lookup is bounded."""

from itertools import islice
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.features.state import queries
from memgraph.features.state.dead_ends import describe_dead_end, newest_dead_ends
from memgraph.features.state.model import DEAD_END, FRONTIER, MAIN_VIEW, STATE, gist
from memgraph.graph.validity import CURRENT, UNRESOLVED, pointed_at
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.budget import Item, Section, estimate_tokens, fit, section_lines
from memgraph.text.wording import clip, first_few

SMALLEST_BUDGET = 100
_SCANNED = 2_000
_COUNTED = 999
_IMPACTS_READ = 40
_WITH_STATUS = (
    "FROM attributes member CROSS JOIN attributes standing ON standing.graph = member.graph"
    " WHERE member.name = 'sys:inView' AND member.value = ? AND standing.name = 'status' AND standing.value = ?"
)
_STANDING = f"{CURRENT} AND NOT {pointed_at('invalidates')}"


@operation(Kind.READ, modes=EVERY_MODE, example={"budget": 1500})
def state_orient(graph: View, *, budget: int = 1500, view: str = MAIN_VIEW) -> Result:
    """Call first: what is broken, open or working, what failed, decisions and why, questions.

    It also says which claims have impacts that are not reconciled yet, and so may be out of date.

    Args:
        budget: The most tokens the reply may take.
        view: A named view instead of the state graph.
    """
    if budget < SMALLEST_BUDGET:
        raise InvalidInput(f"budget is {budget}. Give at least {SMALLEST_BUDGET} tokens.")
    view, most = queries.require_view(graph, view), min(budget // 12, 500)
    waiting = _pending(graph, view)
    frontier = _frontier(graph, view, most, {item.data["id"]: item.data for item in waiting})
    flagged = {item.data["id"] for item in frontier.items}
    elsewhere = [item for item in waiting if item.data["id"] not in flagged]
    few = max(3, min(budget // 150, 50))
    sections = {
        "frontier": frontier,
        "dead_ends": _dead_ends(graph, few * 2),
        "pending": Section(
            "Impacts also pending on" if frontier.items else "Impacts pending on",
            elsewhere,
            len(elsewhere),
            "state_pending",
        ),
        "working": _working(graph, view, few, {item.data["id"] for item in waiting}),
        "decisions": _decisions(graph, few),
        "constraints": _constraints(graph, few // 2),
        "questions": _open_matters(graph, "Open questions", "question", few),
        "tensions": _open_matters(graph, "Unresolved tensions", "tension", few // 3),
        "recent": _recent(graph, few // 2),
    }
    opening = _opening(graph, view, bool(waiting), any(section.items for section in sections.values()))
    if conflicts := queries.conflicted_claims(graph, view):
        names = first_few([clip(node.name, 30) for node in conflicts], min(few - 2, 5))
        opening += f" Two branches disagree about {names}."
    lines = fit(sections, budget - estimate_tokens(opening))
    return Result(
        "\n".join([opening, *section_lines(sections, lines)]),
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


def _frontier(graph: View, view: str, most: int, waiting: dict[str, dict[str, Any]]) -> Section:
    items: list[Item] = []
    total = 0
    for status in FRONTIER:
        total += graph.catalog.scalar(f"SELECT count(*) {_WITH_STATUS}", view, status)
        within = f"WHERE id IN (SELECT member.graph {_WITH_STATUS} LIMIT ?) ORDER BY name, id"
        for node in graph.nodes(within, view, status, most - len(items)):
            stale = f" {_staleness(waiting[node.id], status)}" if node.id in waiting else ""
            brief = f"- {status}: {clip(node.name, 80)} [{graph.short(node.id)}]{stale}"
            items.append(_item(graph, node, brief, status=status))
    return Section("Frontier", items, total, "memgraph render")


def _working(graph: View, view: str, most: int, waiting: set[str]) -> Section:
    """But for those with impacts pending, which have their own section."""
    within = f"WHERE id IN (SELECT member.graph {_WITH_STATUS} LIMIT ?) ORDER BY created DESC, name, id"
    nodes = [node for node in graph.nodes(within, view, "working", _SCANNED // 4) if node.id not in waiting]
    items = [_item(graph, node, f"- {clip(node.name, 80)} [{graph.short(node.id)}]") for node in nodes[:most]]
    return Section("Working", items, rest="memgraph render", more=len(nodes) > most)


def _item(graph: View, node: Node, brief: str, **data: Any) -> Item:
    content = graph.content(node.id)
    said = gist(content.text("summary") or main_text(content), 140)
    full = f"{brief}: {said}" if said and said.rstrip(".") != node.name.rstrip(".") else brief
    return Item({"id": node.id, "name": node.name, **data, "text": said}, brief, full)


def _staleness(pending: dict[str, Any], status: str = "") -> str:
    amount = f"{_COUNTED}+" if pending["impacts"] > _COUNTED else pending["impacts"]
    recorded = f"; last recorded as {pending['recorded']}" if pending["recorded"] not in ("", status) else ""
    return f"({amount} pending{recorded})"


def _pending(graph: View, view: str) -> list[Item]:
    claims = queries.claims_awaiting(graph, view, _SCANNED // 4)
    counts = {claim: queries.count_awaiting(graph, view, claim, _COUNTED + 1) for claim in claims}
    items, few = [], sum(counts.values()) <= _IMPACTS_READ
    for claim, impacts in counts.items():
        node = graph.node(claim)
        name = queries.claim_title(graph, view, claim) or "(missing claim)"
        # On a branch nothing is reconciled, so what the records say is all the news there is.
        latest = queries.impacts_awaiting(graph, view, claim) if few else []
        status = next((impact.status for _, impact in latest if impact.status), "open" if latest and not node else "")
        said = next((impact.note or record.title for record, impact in latest if impact.note or impact.status), "")
        data = {"id": claim, "name": name, "impacts": impacts, "new": not node, "recorded": status}
        line = f"- {clip(name, 80)} [{graph.short(claim) if node else 'new'}] {_staleness(data)}"
        items.append(Item(data, line, f"{line}: {gist(said, 140)}" if said else line))
    return sorted(items, key=lambda item: (-item.data["impacts"], item.data["name"]))


def _dead_ends(graph: View, most: int) -> Section:
    items = []
    for node in newest_dead_ends(graph, most):
        known = describe_dead_end(graph, node)
        brief = f"- {clip(node.name, 110)} [{graph.short(node.id)}]{'' if node.model == DEAD_END else ' (invalidated)'}"
        items.append(Item(known.data(), brief, f"- {known.line}", node.model != DEAD_END or len(node.name) > 110))
    declared = "SELECT count(*) FROM (SELECT 1 FROM nodes WHERE model = ? AND forgotten = 0 LIMIT ?)"
    total = max(len(items), graph.catalog.scalar(declared, DEAD_END, _SCANNED))
    return Section("Dead ends", items, total if total < _SCANNED else None, "memory_search")


def _newest(graph: View, condition: str, standing: str, most: int) -> list[Node]:
    newest = f"SELECT number FROM nodes WHERE {condition} ORDER BY created DESC LIMIT {_SCANNED}"
    numbers = graph.catalog.column(newest)
    found = (n for number in numbers for n in graph.nodes(f"WHERE number = ? AND {standing}", number))
    return list(islice(found, most))


def _open_matters(graph: View, heading: str, trigger: str, most: int) -> Section:
    nodes = _newest(graph, f"trigger = '{trigger}' AND trigger != ''", f"{UNRESOLVED} AND {_STANDING}", most + 1)
    items = [_item(graph, node, f"- {clip(node.name, 110)} [{graph.short(node.id)}]") for node in nodes[:most]]
    return Section(heading, items, rest="graph_find_by_trigger", more=len(nodes) > most)


def _constraints(graph: View, most: int) -> Section:
    nodes = _newest(graph, "model = 'Constraint' AND forgotten = 0", _STANDING, most + 1)
    items = [_item(graph, node, f"- {clip(node.name, 110)} [{graph.short(node.id)}]") for node in nodes[:most]]
    return Section("Constraints", items, rest="memory_search", more=len(nodes) > most)


def _decisions(graph: View, most: int) -> Section:
    nodes = _newest(graph, "model = 'Decision' AND forgotten = 0", _STANDING, most + 1)
    items = [_decision(graph, node) for node in nodes[:most]]
    return Section("Recent decisions", items, rest="memory_search", more=len(nodes) > most)


def _decision(graph: View, node: Node) -> Item:
    brief = f"- {clip(node.name, 110)} [{graph.short(node.id)}]"
    replaced = "SELECT target FROM holding_links WHERE source = ? AND relation = 'supersedes' LIMIT 1"
    for earlier in graph.nodes(f"WHERE id IN ({replaced}) AND NOT forgotten", node.id):
        # Two branches may each have replaced it, and then both successors look current.
        rivals = [other for other in graph.successors(earlier.id)[:3] if other != node and not graph.status(other)]
        also = f", as does {graph.short(rivals[0].id)}" if rivals else ""
        brief += f" (replaces {clip(earlier.name, 50)}{also})"
    item, content = _item(graph, node, brief), graph.content(node.id)
    reasons = (gist(content.text(key), 140) for key in ("rationale", "why"))
    why = next((reason for reason in reasons if reason and reason != item.data["text"]), "")
    return Item(item.data | {"why": why}, brief, f"{item.full} | why: {why}" if why else item.full)


def _recent(graph: View, most: int) -> Section:
    found = (
        node
        for node in graph.nodes("ORDER BY created DESC, number DESC LIMIT 60")
        if node.model not in (STATE, DEAD_END, "Decision", "Constraint")
        and node.trigger not in ("question", "tension")
        and not graph.status(node)
    )
    items = [_item(graph, n, f"- {clip(n.name, 110)} [{n.kind} {graph.short(n.id)}]") for n in islice(found, most)]
    return Section("Latest", [item._replace(telling=False) for item in items])
