"""Sorts what a search found, and what is linked to it, by what it means for someone starting a task."""

import json
from typing import TYPE_CHECKING, NamedTuple

from memgraph.features.state.dead_ends import describe_dead_end, resembling_dead_ends
from memgraph.features.state.model import DEAD_END, gist
from memgraph.graph.validity import CLOSED_BY, pointed_at
from memgraph.graph.view import Node, View
from memgraph.search.ranking import Hit
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold
from memgraph.text.wording import clip

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import Meaning

# A hit below this share of the best score is taken for chance.
_RELEVANT = 0.15
_FOLLOWED, _NEIGHBOUR_SHARE = 8, 0.5
_LINKS_SEEN, _NEIGHBOURS_EACH = 2_000, 6
_MOST_NODES, _MOST_RELATED = 32, 10
_COMMITS_SEEN, _COMMITS_SHOWN = 500, 5
_TEXT_LENGTH, _REASON_LENGTH = 200, 160
# Neighbours that matter although they share no word with the task.
_BINDING = (
    "(model IN ('Decision', 'Constraint', 'Preference') OR trigger = 'decision' OR "
    + " OR ".join(f"(trigger = '{trigger}' AND NOT {pointed_at(*closing)})" for trigger, closing in CLOSED_BY.items())
    + " OR relation IN ('supersedes', 'invalidates', 'contradicts', 'answers', 'resolves'))"
)


class Entry(NamedTuple):
    id: str
    name: str
    line: str


def gather(
    view: View, task: str, hits: list[Hit], focus: list[Node], agent: str, meaning: "Meaning | None" = None
) -> dict[str, list[Entry]]:
    """Each section's entries, most relevant first. No node appears twice."""
    nodes = _relevant(view, hits, focus)
    dead_ends = [Entry(end.id, end.name, end.line) for end in resembling_dead_ends(view, task, 3, meaning)]
    sections: dict[str, list[Entry]] = {"decisions": [], "open": [], "outdated": [], "related": []}
    for node in nodes:
        if any(node.id == end.id for end in dead_ends):
            continue
        if node.model == DEAD_END:
            dead_ends.append(Entry(node.id, node.name, describe_dead_end(view, node).line))
        elif not view.content(node.id).has(Sys.VIEW_NAME):
            section, line = _place(view, node)
            sections[section].append(Entry(node.id, node.name, line))
    del sections["related"][_MOST_RELATED:]
    return sections | {"dead_ends": dead_ends, "commits": _commits_by_others(view, nodes, agent)}


def _relevant(view: View, hits: list[Hit], focus: list[Node]) -> list[Node]:
    best = max((hit.score for hit in hits), default=1.0)
    scores = {hit.node: hit.score for hit in hits if hit.score >= _RELEVANT * best} | dict.fromkeys(focus, 2 * best)
    for node in sorted(scores, key=lambda node: -scores[node])[: _FOLLOWED + len(focus)]:
        for neighbour in _binding_neighbours(view, node):
            scores[neighbour] = max(scores.get(neighbour, 0.0), _NEIGHBOUR_SHARE * scores[node])
    ordered = sorted(scores, key=lambda node: -scores[node])[:_MOST_NODES]
    # Whatever replaced a relevant node is at least as relevant.
    return list(dict.fromkeys(each for node in ordered for each in (*view.successors(node.id)[:2], node)))


def _binding_neighbours(view: View, node: Node) -> list[Node]:
    """The newest few. Search leaves a hub's links alone, but a project's decisions are what is wanted here."""
    return view.nodes(
        "JOIN (SELECT * FROM (SELECT source AS neighbour, relation FROM holding_links WHERE target = ?1"
        " LIMIT ?2) UNION SELECT * FROM (SELECT target, relation FROM holding_links WHERE source = ?1"
        f" LIMIT ?2)) ON neighbour = id WHERE id != ?1 AND NOT forgotten AND {_BINDING}"
        " ORDER BY created DESC, id LIMIT ?3",
        node.id,
        _LINKS_SEEN,
        _NEIGHBOURS_EACH,
    )


def _place(view: View, node: Node) -> tuple[str, str]:
    """The node's section, and its line there."""
    for relation in ("supersedes", "invalidates"):
        if others := view.pointing_at(node.id, relation):
            return "outdated", f"{view.label(node)}{_because(_reason(view, others[0], relation, node))}"
    resource, label = view.content(node.id), view.mention(node)
    text = clip(main_text(resource), _TEXT_LENGTH)
    line = f"{label}: {text}" if text and text != node.name else label
    if node.model == "Decision" or node.trigger == "decision":
        reasons = (resource.text("rationale"), resource.text("why"))
        return "decisions", line + _because(next((r for r in reasons if r and r != main_text(resource)), ""))
    if closing := CLOSED_BY.get(node.trigger):
        closers = [other for relation in closing for other in view.pointing_at(node.id, relation)]
        if not closers:
            return "open", line
        return "related", f"{label} (settled by {view.label(closers[0])})"
    if resource.has(Sys.IN_VIEW):
        line = f"{label} is {resource.text('status')}: {gist(main_text(resource), _TEXT_LENGTH)}"
    return "related", line


def _reason(view: View, later: Node, relation: str, earlier: Node) -> str:
    links = view.links(source=later.id, relation=relation, target=earlier.id)
    resource = view.content(later.id)
    return view.content(links[0].id).text("why") or resource.text("why") or main_text(resource)


def _because(reason: str) -> str:
    return f" Why: {clip(reason, _REASON_LENGTH)}" if reason else ""


def _commits_by_others(view: View, nodes: list[Node], agent: str) -> list[Entry]:
    """Those that wrote a relevant node, newest first, and then the newest of all."""
    visible = "EXISTS(SELECT 1 FROM graphs WHERE graphs.id = commits.id AND body IS NOT NULL)"
    newest = f"SELECT id, time, agent FROM commits WHERE {visible} {{}} ORDER BY time DESC, id DESC LIMIT ?"
    touching = "AND id IN (SELECT commit_id FROM versions WHERE graph IN (SELECT value FROM json_each(?)))"
    queries = (
        (newest.format(touching), (json.dumps([node.id for node in nodes[:15]]), _COMMITS_SEEN), _COMMITS_SHOWN - 2),
        (newest.format(""), (_COMMITS_SEEN,), _COMMITS_SHOWN),
    )
    entries: dict[str, Entry] = {}
    for query, arguments, most in queries:
        for commit, time, author in view.catalog.execute(query, arguments):
            if len(entries) == most:
                break
            if fold(author) != fold(agent):
                message = clip(view.content(commit).text("message"), _REASON_LENGTH)
                entries[commit] = Entry(
                    commit, message, f"{view.short(commit)} {time[:10]} {clip(author, 60)}: {message}"
                )
    return list(entries.values())
