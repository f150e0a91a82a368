"""The first call of a session. Hooks run it too, so it imports little and every lookup is bounded."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from memgraph.errors import InvalidInput
from memgraph.graph.state import reading
from memgraph.graph.state.model import DEAD_END, FRONTIER, MAIN_VIEW, STATE, gist
from memgraph.graph.view import Node, View
from memgraph.graph.wording import clip, first_few
from memgraph.operations.modes import EVERY_MODE
from memgraph.operations.registry import operation
from memgraph.operations.result import Result
from memgraph.search.dead_ends import describe_dead_end, newest_dead_ends
from memgraph.storage.index.projection import main_text

SMALLEST_BUDGET = 100
_SCANNED = 2_000
_COUNTED = 999
_IMPACTS_READ = 40
_TOKEN = re.compile(r"[A-Za-z]{1,4}|[^ A-Za-z]")
_WITH_STATUS = (
    "FROM attributes member CROSS JOIN attributes standing ON standing.graph = member.graph"
    " WHERE member.name = 'sys:inView' AND member.value = ? AND standing.name = 'status' AND standing.value = ?"
)
_UNSETTLED = (
    "NOT EXISTS(SELECT 1 FROM links WHERE target = nodes.id AND state = 'open'"
    " AND relation IN ('supersedes', 'invalidates', 'answers', 'resolves'))"
)


class _Item(NamedTuple):
    data: dict[str, Any]
    brief: str
    full: str


class _Section(NamedTuple):
    heading: str
    items: list[_Item]
    total: int | None = None  # None if only the newest were looked for
    rest: str = ""  # where to find what was left out
    more: bool = False  # without a total: whether there are older ones


def estimate_tokens(text: str) -> int:
    """On the high side for the usual tokenisers: each digit, mark and non-Latin letter counts as one."""
    return max(len(_TOKEN.findall(text)), -(-len(text) // 4))


@operation(modes=EVERY_MODE, example={"budget": 1500})
def state_orient(graph: View, *, budget: int = 1500, view: str = MAIN_VIEW) -> Result:
    """Call first: what is broken, open or working, what failed, decisions and why, questions.

    It also says which claims have impacts that are not reconciled yet, and so may be out of date.

    Args:
        budget: The most tokens the reply may take.
        view: A named view instead of the state graph.
    """
    if budget < SMALLEST_BUDGET:
        raise InvalidInput(f"budget is {budget}. Give at least {SMALLEST_BUDGET} tokens.")
    view, most = reading.require_view(graph, view), min(budget // 12, 500)
    waiting = _pending(graph, view)
    frontier = _frontier(graph, view, most, {item.data["id"]: item.data for item in waiting})
    flagged = {item.data["id"] for item in frontier.items}
    elsewhere = [item for item in waiting if item.data["id"] not in flagged]
    few = max(3, min(budget // 150, 50))
    sections = {
        "frontier": frontier,
        "dead_ends": _dead_ends(graph, few * 2),
        "pending": _Section(
            "Impacts also pending on" if frontier.items else "Impacts pending on",
            elsewhere,
            len(elsewhere),
            "state_pending",
        ),
        "working": _working(graph, view, few, {item.data["id"] for item in waiting}),
        "decisions": _decisions(graph, few),
        "questions": _open_matters(graph, "Open questions", "question", few),
        "tensions": _open_matters(graph, "Unresolved tensions", "tension", few // 3),
        "recent": _recent(graph, few // 2),
    }
    opening = _opening(graph, view, bool(waiting), any(section.items for section in sections.values()))
    if conflicts := reading.conflicted_claims(graph, view):
        names = first_few([clip(node.name, 30) for node in conflicts], min(few - 2, 5))
        opening += f" Two branches disagree about {names}."
    lines = _fit(sections, budget - estimate_tokens(opening))
    return Result(
        "\n".join([opening, *_text(sections, lines)]),
        **{key: [item.data for item in section.items] for key, section in sections.items() if key != "pending"},
        pending=[item.data for item in waiting],
        frontier_total=frontier.total,
        left_out=(frontier.total or 0) - len(lines["frontier"]),
    )


def _opening(graph: View, view: str, stale: bool, anything: bool) -> str:
    name = clip(graph.project.name, 40) + ("" if view == MAIN_VIEW else f", view {clip(view, 40)}")
    if stale:
        return f"{name}: claims with impacts pending may be out of date (state_pending)."
    if graph.having("sys:viewName", view):
        return f"{name}: no impacts pending. state_why gives a claim's evidence."
    if anything:
        return f"{name}: no claims yet; state_record makes them."
    unmade = "" if graph.project.exists else " The store has no such project; the first write makes it."
    return f"{name}: nothing is remembered yet.{unmade}"


def _frontier(graph: View, view: str, most: int, waiting: dict[str, dict[str, Any]]) -> _Section:
    items: list[_Item] = []
    total = 0
    for status in FRONTIER:
        total += graph.catalog.scalar(f"SELECT count(*) {_WITH_STATUS}", view, status)
        within = f"WHERE id IN (SELECT member.graph {_WITH_STATUS} LIMIT ?) ORDER BY name, id"
        for node in graph.nodes(within, view, status, most - len(items)):
            stale = f" {_staleness(waiting[node.id], status)}" if node.id in waiting else ""
            brief = f"- {status}: {clip(node.name, 80)} [{graph.short(node.id)}]{stale}"
            items.append(_item(graph, node, brief, status=status))
    return _Section("Frontier", items, total, "memgraph render")


def _working(graph: View, view: str, most: int, waiting: set[str]) -> _Section:
    """But for those with impacts pending, which have their own section."""
    within = f"WHERE id IN (SELECT member.graph {_WITH_STATUS} LIMIT ?) ORDER BY created DESC, name, id"
    nodes = [node for node in graph.nodes(within, view, "working", _SCANNED // 4) if node.id not in waiting]
    items = [_item(graph, node, f"- {clip(node.name, 80)} [{graph.short(node.id)}]") for node in nodes[:most]]
    return _Section("Working", items, rest="memgraph render", more=len(nodes) > most)


def _item(graph: View, node: Node, brief: str, **data: Any) -> _Item:
    content = graph.content(node.id)
    said = gist(content.text("summary") or main_text(content), 140)
    full = f"{brief}: {said}" if said and said.rstrip(".") != node.name.rstrip(".") else brief
    return _Item({"id": node.id, "name": node.name, **data, "text": said}, brief, full)


def _staleness(pending: dict[str, Any], status: str = "") -> str:
    amount = f"{_COUNTED}+" if pending["impacts"] > _COUNTED else pending["impacts"]
    recorded = f"; last recorded as {pending['recorded']}" if pending["recorded"] not in ("", status) else ""
    return f"({amount} pending{recorded})"


def _pending(graph: View, view: str) -> list[_Item]:
    claims = reading.claims_awaiting(graph, view, _SCANNED // 4)
    counts = {claim: reading.count_awaiting(graph, view, claim, _COUNTED + 1) for claim in claims}
    items, few = [], sum(counts.values()) <= _IMPACTS_READ
    for claim, impacts in counts.items():
        node = graph.node(claim)
        name = reading.claim_title(graph, view, claim) or "(missing claim)"
        # On a branch nothing is reconciled, so what the records say is all the news there is.
        latest = reading.impacts_awaiting(graph, view, claim) if few else []
        status = next((impact.status for _, impact in latest if impact.status), "open" if latest and not node else "")
        said = next((impact.note or record.title for record, impact in latest if impact.note or impact.status), "")
        data = {"id": claim, "name": name, "impacts": impacts, "new": not node, "recorded": status}
        line = f"- {clip(name, 80)} [{graph.short(claim) if node else 'new'}] {_staleness(data)}"
        items.append(_Item(data, line, f"{line}: {gist(said, 140)}" if said else line))
    return sorted(items, key=lambda item: (-item.data["impacts"], item.data["name"]))


def _dead_ends(graph: View, most: int) -> _Section:
    items = []
    for node in newest_dead_ends(graph, most):
        known = describe_dead_end(graph, node)
        brief = f"- {clip(node.name, 110)} [{graph.short(node.id)}]{'' if node.model == DEAD_END else ' (invalidated)'}"
        items.append(_Item(known.data(), brief, f"- {known.line}"))
    declared = "SELECT count(*) FROM (SELECT 1 FROM nodes WHERE model = ? AND forgotten = 0 LIMIT ?)"
    total = max(len(items), graph.catalog.scalar(declared, DEAD_END, _SCANNED))
    return _Section("Dead ends", items, total if total < _SCANNED else None, "memory_search")


def _newest(graph: View, condition: str, most: int) -> list[Node]:
    newest = f"SELECT number FROM nodes WHERE {condition} ORDER BY created DESC LIMIT {_SCANNED}"
    numbers = graph.catalog.column(newest)
    found = (
        n for number in numbers for n in graph.nodes(f"WHERE number = ? AND NOT forgotten AND {_UNSETTLED}", number)
    )
    return list(islice(found, most))


def _open_matters(graph: View, heading: str, trigger: str, most: int) -> _Section:
    nodes = _newest(graph, f"trigger = '{trigger}' AND trigger != ''", most + 1)
    items = [_item(graph, node, f"- {clip(node.name, 110)} [{graph.short(node.id)}]") for node in nodes[:most]]
    return _Section(heading, items, rest="graph_find_by_trigger", more=len(nodes) > most)


def _decisions(graph: View, most: int) -> _Section:
    nodes = _newest(graph, "model = 'Decision' AND forgotten = 0", most + 1)
    items = [_decision(graph, node) for node in nodes[:most]]
    return _Section("Recent decisions", items, rest="memory_search", more=len(nodes) > most)


def _decision(graph: View, node: Node) -> _Item:
    brief = f"- {clip(node.name, 110)} [{graph.short(node.id)}]"
    replaced = "SELECT target FROM links WHERE source = ? AND relation = 'supersedes' AND state = 'open' LIMIT 1"
    for earlier in graph.nodes(f"WHERE id IN ({replaced}) AND NOT forgotten", node.id):
        # Two branches may each have replaced it, and then both successors look current.
        rivals = [other for other in graph.successors(earlier.id)[:3] if other != node and not graph.status(other)]
        also = f", as does {graph.short(rivals[0].id)}" if rivals else ""
        brief += f" (replaces {clip(earlier.name, 50)}{also})"
    item, content = _item(graph, node, brief), graph.content(node.id)
    reasons = (gist(content.text(key), 140) for key in ("rationale", "why"))
    why = next((reason for reason in reasons if reason and reason != item.data["text"]), "")
    return _Item(item.data | {"why": why}, brief, f"{item.full} | why: {why}" if why else item.full)


def _recent(graph: View, most: int) -> _Section:
    found = (
        node
        for node in graph.nodes("ORDER BY created DESC, number DESC LIMIT 60")
        if node.model not in (STATE, DEAD_END, "Decision")
        and node.trigger not in ("question", "tension")
        and not graph.status(node)
    )
    items = [_item(graph, n, f"- {clip(n.name, 110)} [{n.kind} {graph.short(n.id)}]") for n in islice(found, most)]
    return _Section("Latest", items)


def _fit(sections: dict[str, _Section], budget: int) -> dict[str, list[str]]:
    """Names come before detail: the frontier's, then the other sections' in turn, then more about each."""
    lines: dict[str, list[str]] = {key: [] for key in sections}
    frontier = sections["frontier"]
    room = budget - (_overhead(frontier) if frontier.items else 0)

    def name_next(key: str, keep_free: int = 0) -> bool:
        nonlocal room
        section, shown = sections[key], lines[key]
        if len(shown) == len(section.items):
            return False
        brief = section.items[len(shown)].brief
        cost = estimate_tokens(brief) + 1 + (0 if shown or section is frontier else _overhead(section))
        if cost > room - keep_free:
            return False
        shown.append(brief)
        room -= cost
        return True

    others = [key for key in sections if key != "frontier"]
    while name_next("frontier", keep_free=budget // 4):
        pass
    for key in others:
        name_next(key)
    while name_next("frontier"):
        pass
    while [key for key in others if name_next(key)]:
        pass
    places = zip_longest(*([(key, place) for place in range(len(lines[key]))] for key in sections))
    for key, place in (entry for row in places for entry in row if entry):
        item = sections[key].items[place]
        if (cost := estimate_tokens(item.full) - estimate_tokens(item.brief) + 1) <= room:
            lines[key][place] = item.full
            room -= cost
    return lines


def _overhead(section: _Section) -> int:
    return estimate_tokens(f"{section.heading}:\n{_left_out(section, 0)}\n")


def _left_out(section: _Section, shown: int) -> str:
    if section.total is not None:
        return f"({section.total - shown} more left out: {section.rest})" if section.total > shown else ""
    return f"(more: {section.rest})" if section.rest and (section.more or len(section.items) > shown) else ""


def _text(sections: dict[str, _Section], lines: dict[str, list[str]]) -> Iterator[str]:
    for key, section in sections.items():
        if lines[key] or (key == "frontier" and section.items):
            yield f"{section.heading}:"
            yield from lines[key]
            if rest := _left_out(section, len(lines[key])):
                yield rest
