"""Commits in time order, and what each changed."""

from typing import NamedTuple

from memgraph.features.browsing import queries
from memgraph.features.browsing.cards import Data, heading, subject
from memgraph.graph.history import differences
from memgraph.graph.resolve import resolve_commit
from memgraph.graph.view import View

_COMMITS_PER_PAGE = 50
_CHANGES_PER_PAGE = 60
_NAMED_PER_COMMIT = 4
_LONGEST_VALUE = 30_000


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
    tips = queries.tips(view, 8)
    return "-".join([str(view.catalog.sequence), *(tip[:8] for tip in tips)])


def moment(view: View, commit: str | None = None, position: int = 0) -> Moment:
    """Of a commit, else of a position, else now."""
    total = queries.count_commits(view)
    if commit:
        commit_id = resolve_commit(view, commit)
        time = queries.commit_time(view, commit_id)
        return Moment(time, commit_id, total - queries.count_commits_after(view, time, commit_id), total)
    position = min(position or total, total)
    commit_id = queries.commit_from_end(view, total - position)
    return Moment(queries.commit_time(view, commit_id), commit_id, position, total)


def commits(view: View, agent: str | None = None, before: str | None = None, limit: int = _COMMITS_PER_PAGE) -> Data:
    """Newest first."""
    found = queries.commits_before(view, resolve_commit(view, before) if before else None, agent, limit + 1)
    return {"commits": [_entry(view, commit_id) for commit_id in found[:limit]], "more": len(found) > limit}


def _entry(view: View, commit_id: str) -> Data:
    nodes, links, others = queries.written_by(view, commit_id)
    named = (nodes or links)[:_NAMED_PER_COMMIT]
    return (heading(view, commit_id) or {}) | {
        "nodes": len(nodes),
        "links": len(links),
        "others": len(others),
        "wrote": [
            subject(view, graph) | {"created": queries.was_created_by(view, graph, commit_id)} for graph in named
        ],
    }


def change(view: View, graph: str, commit_id: str) -> Data:
    """What one commit did to one graph."""
    versions = view.versions
    after = versions.after(graph, commit_id)
    return {
        "created": queries.was_created_by(view, graph, commit_id),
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
    graphs = [graph for group in queries.written_by(view, commit_id) for graph in group]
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
