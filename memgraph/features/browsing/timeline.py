"""Commits in time order, and what each changed."""

from typing import NamedTuple

from memgraph.features.browsing import queries
from memgraph.features.browsing.cards import Data, heading, subject
from memgraph.features.browsing.changes import change
from memgraph.features.state.model import SEALED
from memgraph.graph.history import is_structural
from memgraph.graph.resolve import resolve_commit
from memgraph.graph.view import View
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

_COMMITS_PER_PAGE = 50
_CHANGES_PER_PAGE = 60
_NAMED_PER_COMMIT = 4
_LONGEST_VALUE = 30_000
_MOST_AGENTS = 500
_KEEPS_REVISIONS = "understanding-graph:"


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


def agents(view: View) -> Data:
    """Everyone who has written, in the order of their first commits."""
    found = queries.agents(view, _MOST_AGENTS)
    return {"agents": [{"name": clip(name, 200), "commits": amount, "last": last} for name, amount, last in found]}


def _written(view: View, graph: str, commit_id: str) -> Data:
    entry = subject(view, graph) | change(view, graph, commit_id)
    content = view.versions.after(graph, commit_id)
    entry["bookkeeping"] = "other" in entry or bool(content and is_structural(content))
    entry["textAsOf"] = dated_by_import(view, content, commit_id) if content and "node" in entry else None
    return entry


def dated_by_import(view: View, node: Resource, commit_id: str) -> str | None:
    """The time of the import, if it dated this commit back although its source has only the node's last text."""
    if not node.flag(Sys.IMPORTED) or node.flag(SEALED):
        return None
    group, time = queries.import_of(view, commit_id)
    return time if time and not group.startswith(_KEEPS_REVISIONS) else None


def commit(view: View, reference: str, offset: int = 0) -> Data:
    commit_id = resolve_commit(view, reference)
    graphs = [graph for group in queries.written_by(view, commit_id) for graph in group]
    parents = (heading(view, parent) for parent in view.content(commit_id).texts("parent")[:20])
    return (heading(view, commit_id, _LONGEST_VALUE) or {}) | {
        "parents": [parent for parent in parents if parent],
        "total": len(graphs),
        "wrote": [_written(view, graph, commit_id) for graph in graphs[offset : offset + _CHANGES_PER_PAGE]],
        "more": len(graphs) > offset + _CHANGES_PER_PAGE,
    }
