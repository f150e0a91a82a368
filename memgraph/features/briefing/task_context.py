"""Sorts what a search found, and what is linked to it, by what it means for someone starting a task."""

from typing import TYPE_CHECKING, NamedTuple

from memgraph.features.briefing import queries
from memgraph.features.state.dead_ends import describe_dead_end, resembling_dead_ends
from memgraph.features.state.model import DEAD_END, gist
from memgraph.graph import render, validity
from memgraph.graph.view import Node, View
from memgraph.search.ranking import Hit
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold
from memgraph.text.wording import clip

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

# A hit below this share of the best score is taken for chance.
_RELEVANT = 0.15
_FOLLOWED = 8
_NEIGHBOUR_SHARE = 0.5
_NEIGHBOURS_EACH = 6
_MOST_NODES = 32
_MOST_RELATED = 10
_COMMITS_SEEN = 500
_COMMITS_SHOWN = 5
_TEXT_LENGTH = 200
_REASON_LENGTH = 160


class Entry(NamedTuple):
    id: str
    name: str
    line: str


def gather(
    view: View, task: str, hits: list[Hit], focus: list[Node], agent: str, vectors: "VectorIndex | None" = None
) -> dict[str, list[Entry]]:
    """Each section's entries, most relevant first. No node appears twice."""
    nodes = _relevant(view, hits, focus)
    dead_ends = [Entry(end.id, end.name, end.line) for end in resembling_dead_ends(view, task, 3, vectors)]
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
        # Search leaves a hub's links alone, but a project's decisions are what is wanted here.
        for neighbour in queries.binding_neighbours(view, node.id, _NEIGHBOURS_EACH):
            scores[neighbour] = max(scores.get(neighbour, 0.0), _NEIGHBOUR_SHARE * scores[node])
    ordered = sorted(scores, key=lambda node: -scores[node])[:_MOST_NODES]
    # Whatever replaced a relevant node is at least as relevant.
    return list(dict.fromkeys(each for node in ordered for each in (*view.successors(node.id)[:2], node)))


def _place(view: View, node: Node) -> tuple[str, str]:
    """The node's section, and its line there."""
    label = view.label(node)
    standing = render.standing(view, node)
    if standing.state != render.CURRENT:
        reason = _reason(view, standing.by[0], node) if standing.by else ""
        return "outdated", label + _because(reason)
    resource = view.content(node.id)
    text = clip(main_text(resource), _TEXT_LENGTH)
    line = f"{label}: {text}" if text and text != node.name else label
    if node.model == "Decision" or node.trigger == "decision":
        reasons = (resource.text("rationale"), resource.text("why"))
        return "decisions", line + _because(next((r for r in reasons if r and r != main_text(resource)), ""))
    if validity.is_open(view.catalog, node.id):
        return "open", line
    for relation in validity.CLOSED_BY.get(node.trigger, ()):
        if closers := view.pointing_at(node.id, relation):
            return "related", f"{label} (settled by {view.label(closers[0])})"
    if resource.has(Sys.IN_VIEW):
        line = f"{label} is {resource.text('status')}: {gist(main_text(resource), _TEXT_LENGTH)}"
    return "related", line


def _reason(view: View, later: Node, earlier: Node) -> str:
    """Why `later` made `earlier` outdated. They have no link if a node between them was forgotten."""
    links = view.links(source=later.id, target=earlier.id)
    reasons = [view.content(link.id).text("why") for link in links if link.relation in validity.OVERRULING]
    resource = view.content(later.id)
    return next(filter(None, reasons), "") or resource.text("why") or main_text(resource)


def _because(reason: str) -> str:
    return f" Why: {clip(reason, _REASON_LENGTH)}" if reason else ""


def _commits_by_others(view: View, nodes: list[Node], agent: str) -> list[Entry]:
    """Those that wrote a relevant node, newest first, and then the newest of all."""
    relevant = queries.commits_writing(view, [node.id for node in nodes[:15]], _COMMITS_SEEN)
    newest = queries.newest_commits(view, _COMMITS_SEEN)
    entries: dict[str, Entry] = {}
    for commits, most in ((relevant, _COMMITS_SHOWN - 2), (newest, _COMMITS_SHOWN)):
        for commit, time, author in commits:
            if len(entries) == most:
                break
            if fold(author) != fold(agent):
                message = clip(view.content(commit).text("message"), _REASON_LENGTH)
                entries[commit] = Entry(
                    commit, message, f"{view.short(commit)} {time[:10]} {clip(author, 60)}: {message}"
                )
    return list(entries.values())
