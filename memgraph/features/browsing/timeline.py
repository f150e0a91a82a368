"""Commits in time order, and what each changed."""

import json
from typing import NamedTuple

from memgraph.features.browsing.cards import Data, heading, subject
from memgraph.graph.history import differences
from memgraph.graph.resolve import resolve_commit
from memgraph.graph.transaction import PROJECT_GRAPH
from memgraph.graph.view import View

_COMMITS_PER_PAGE = 50
_CHANGES_PER_PAGE = 60
_NAMED_PER_COMMIT = 4
_LONGEST_VALUE = 30_000
_VISIBLE = "EXISTS(SELECT 1 FROM graphs WHERE graphs.id = commits.id AND body IS NOT NULL)"


class Moment(NamedTuple):
    """Just after a commit, in the order of (time, id). `position` counts from 1; an empty project has 0."""

    time: str
    commit: str
    position: int
    total: int

    @property
    def is_now(self) -> bool:
        return self.position == self.total


def head(view: View) -> str:
    """Changes whenever anything in the project does."""
    tips = view.catalog.column("SELECT id FROM tips ORDER BY id LIMIT 8")
    return "-".join([str(view.catalog.sequence), *(tip[:8] for tip in tips)])


def moment(view: View, commit: str | None = None, position: int = 0) -> Moment:
    """Of a commit, else of a position, else now."""
    catalog = view.catalog
    total = catalog.scalar("SELECT count(*) FROM commits")
    if commit:
        commit_id = resolve_commit(view, commit)
        time = catalog.scalar("SELECT time FROM commits WHERE id = ?", commit_id)
        later = catalog.scalar("SELECT count(*) FROM commits WHERE (time, id) > (?, ?)", time, commit_id)
        return Moment(time, commit_id, total - later, total)
    position = min(position or total, total)
    rows = catalog.rows("SELECT time, id FROM commits ORDER BY time DESC, id DESC LIMIT 1 OFFSET ?", total - position)
    time, commit_id = rows[0] if rows else ("", "")
    return Moment(time, commit_id, position, total)


def commits(view: View, agent: str | None = None, before: str | None = None, limit: int = _COMMITS_PER_PAGE) -> Data:
    """Newest first."""
    cursor = ("~", "")
    if before:
        commit_id = resolve_commit(view, before)
        cursor = (view.catalog.scalar("SELECT time FROM commits WHERE id = ?", commit_id), commit_id)
    found = view.catalog.column(
        f"SELECT id FROM commits WHERE (time, id) < (?1, ?2) AND (?3 IS NULL OR agent = ?3) AND {_VISIBLE}"
        " ORDER BY time DESC, id DESC LIMIT ?4",
        *cursor,
        agent,
        limit + 1,
    )
    return {"commits": [_entry(view, commit_id) for commit_id in found[:limit]], "more": len(found) > limit}


def _written(view: View, commit_id: str) -> tuple[list[str], list[str], list[str]]:
    """Its nodes, its links and the rest."""
    rows = view.catalog.rows(
        "SELECT value, EXISTS(SELECT 1 FROM nodes WHERE id = value), EXISTS(SELECT 1 FROM links WHERE id = value)"
        " FROM json_each(?) WHERE value != ?",
        json.dumps(view.catalog.scalar("SELECT wrote FROM commits WHERE id = ?", commit_id).split()),
        PROJECT_GRAPH,
    )
    return (
        [graph for graph, is_node, _ in rows if is_node],
        [graph for graph, _, is_link in rows if is_link],
        [graph for graph, is_node, is_link in rows if not is_node and not is_link],
    )


def _created(view: View, graph: str, commit_id: str) -> bool:
    return bool(
        view.catalog.scalar("SELECT counter = 1 FROM versions WHERE graph = ? AND commit_id = ?", graph, commit_id)
    )


def _entry(view: View, commit_id: str) -> Data:
    nodes, links, others = _written(view, commit_id)
    named = (nodes or links)[:_NAMED_PER_COMMIT]
    return (heading(view, commit_id) or {}) | {
        "nodes": len(nodes),
        "links": len(links),
        "others": len(others),
        "wrote": [subject(view, graph) | {"created": _created(view, graph, commit_id)} for graph in named],
    }


def change(view: View, graph: str, commit_id: str) -> Data:
    """What one commit did to one graph."""
    versions = view.versions
    after = versions.after(graph, commit_id)
    return {
        "created": _created(view, graph, commit_id),
        "removed": after is None,
        "notes": {name: _bounded(str(note)) for name, note in versions.commit(commit_id).notes(graph).items()},
        "changes": [
            {"property": name, "before": _bounded(old), "after": _bounded(new)}
            for name, old, new in differences(versions.before(graph, commit_id), after)
        ],
    }


def _bounded(text: str | None) -> str | None:
    if text and len(text) > _LONGEST_VALUE:
        return f"{text[:_LONGEST_VALUE]}… ({len(text) - _LONGEST_VALUE:,} more characters)"
    return text


def commit(view: View, reference: str, offset: int = 0) -> Data:
    commit_id = resolve_commit(view, reference)
    graphs = [graph for group in _written(view, commit_id) for graph in group]
    parents = (heading(view, parent) for parent in view.content(commit_id).texts("parent")[:20])
    return (heading(view, commit_id, _LONGEST_VALUE) or {}) | {
        "parents": [parent for parent in parents if parent],
        "total": len(graphs),
        "wrote": [
            subject(view, graph) | change(view, graph, commit_id)
            for graph in graphs[offset : offset + _CHANGES_PER_PAGE]
        ],
        "more": len(graphs) > offset + _CHANGES_PER_PAGE,
    }
