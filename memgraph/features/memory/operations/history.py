"""How the memory came to be what it is."""

import re
from datetime import datetime
from typing import Any

from memgraph.errors import InvalidInput, NotFound
from memgraph.features.memory import queries
from memgraph.graph.history import author_of, commits_unknown_to, describe, differences, is_structural, written_by
from memgraph.graph.resolve import find_node, ids_starting, resolve, resolve_commit, resolve_link
from memgraph.graph.revisions import GitHistory
from memgraph.graph.view import View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import parse_period, timestamp
from memgraph.text.wording import clip, count, first_few, minute

_CHANGES_PER_COMMIT = 4


def _commits(
    view: View, *, limit: int, agent: str | None = None, node: str | None = None, since: str | None = None
) -> list[str]:
    """Newest first."""
    writing = among = time = None
    if node:
        is_link = not find_node(view, node, forgotten=True) and any(map(view.link, ids_starting(view, node)))
        graph = resolve_link(view, node).id if is_link else resolve(view, node, forgotten=True).id
        writing = [graph, *(link.id for link in view.links_of(graph, None))]
    if since:
        try:
            among = commits_unknown_to(view, resolve_commit(view, since))
        except NotFound:
            among = _commits_since_git_revision(view, since)
            if among is None and re.fullmatch(r"(?=.*[a-f])[0-9a-f]{6,20}", since.strip()):
                raise
            if among is None:
                time = _start_of(view, since)
    return queries.commits(view, limit, agent=agent, writing=writing, among=among, since=time)


def _start_of(view: View, since: str) -> str:
    try:
        return timestamp(parse_period(since, view.now, "since").start)
    except InvalidInput as error:
        if view.checkout:
            error.message += " A commit or a git revision would do too, but none has that name."
        raise


def _commits_since_git_revision(view: View, ref: str) -> list[str] | None:
    """None if git knows no such revision. A year or a day is a date, even if a hash or a tag begins so."""
    if re.fullmatch(r"\d{4}(-\d\d){0,2}", ref):
        return None
    try:
        history = GitHistory(view)
    except InvalidInput:
        return None
    revision = history.find(ref)
    return history.commits_since(revision) if revision else None


def _heading(view: View, commit_id: str, most: int = 300) -> tuple[str, dict[str, Any]]:
    commit = view.content(commit_id)
    time = commit.time("time")
    assert isinstance(time, datetime)
    data = {
        "id": commit_id,
        "time": timestamp(time),
        "agent": commit.text("agent"),
        "message": commit.text("message"),
        "person": commit.text(Sys.PERSON) or None,
    }
    return f"{view.short(commit_id)} {minute(time)} {author_of(commit)}: {clip(commit.text('message'), most)}", data


@operation(Kind.READ, aliases={"entity": "node", "agent_name": "agent"}, example={"node": "Harbour", "limit": 10})
def graph_history(
    view: View,
    *,
    limit: Positive = 50,
    agent: str | None = None,
    node: str | None = None,
    since: str | None = None,
) -> Result:
    """Commits, newest first: who, why, and what each added (+) or changed (~).

    Args:
        limit: How many commits at most.
        agent: Only this agent's.
        node: Only those that touched this node or its links, or this link.
        since: Only after this date, or only those that this commit or git revision did not know of.
    """
    found = _commits(view, limit=limit + 1, agent=agent, node=node, since=since)
    lines, commits = [], []
    for commit_id in found[:limit]:
        heading, data = _heading(view, commit_id)
        written = written_by(view, commit_id)
        shown = [
            f"{'+' if created else '~'}{describe(view, graph)}" for graph, created in written[:_CHANGES_PER_COMMIT]
        ]
        more = f"; and {len(written) - len(shown):,} more" if len(written) > len(shown) else ""
        lines += [heading, f"  {'; '.join(shown)}{more}"] if shown else [heading]
        commits.append(data | {"wrote": [graph for graph, _ in written]})
    if len(found) > limit:
        lines.append("There are older commits; raise limit to see them.")
    if agent and not found and (agents := queries.agents(view)):
        lines.append(f"No commits match. Agents: {first_few(agents, 20)}.")
    return Result("\n".join(lines) or "No commits match.", commits=commits, more=len(found) > limit)


@operation(Kind.READ, example={"since": "2 days ago"})
def graph_updates(view: View, *, since: str, limit: Positive = 200) -> Result:
    """What was added or changed since a date, or since a commit (merged-in work included), and by whom.

    Args:
        since: A date, or the commit id that the last call ended with.
        limit: How many commits to look at, newest first.
    """
    found = _commits(view, limit=limit + 1, since=since)
    updates: dict[str, dict[str, Any]] = {}
    for commit_id in found[:limit]:
        _, commit = _heading(view, commit_id)
        for graph, created in written_by(view, commit_id):
            if (resource := view.get(graph)) and is_structural(resource):
                continue
            update = updates.setdefault(
                graph,
                {"id": graph, "agent": commit["agent"], "message": commit["message"], "commit": commit_id},
            )
            update["created"] = created
    latest = next(iter(_commits(view, limit=1)), None)
    header = f"{count(len(found[:limit]), 'commit')}{' (there are more; raise limit)' if len(found) > limit else ''}."
    lines = [header + (f" Next time, pass since={view.short(latest)}." if latest else "")]
    for graph, update in updates.items():
        sign, author = "+" if update["created"] else "~", author_of(view.content(update["commit"]))
        lines.append(f"{sign}{describe(view, graph)} by {author}: {clip(update['message'], 100)}")
    return Result("\n".join(lines), updates=list(updates.values()), latest=latest)


def _change(view: View, graph: str, commit_id: str, most: int) -> tuple[list[str], dict[str, Any]]:
    versions = view.versions
    after, notes = versions.after(graph, commit_id), versions.commit(commit_id).notes(graph)
    changed = differences(versions.before(graph, commit_id), after)
    lines = [
        f"  {name}: {clip(str(notes[name]), most)}"
        for name in sorted(notes, key=lambda n: (n != "why", n != "before", n))
    ]
    if after is None:
        lines.append("  removed")
    for difference in changed:
        sides = (("-", difference.before), ("+", difference.after))
        lines += [
            f"  {sign} {difference.property}: {value if len(value) <= most else clip(value, most)}"
            for sign, value in sides
            if value is not None
        ]
    lines = [line.replace("\n", "\n      ") for line in lines]  # so that no line of a value passes for one of ours
    return lines, {
        "notes": notes,
        "removed": after is None,
        "changes": [difference._asdict() for difference in changed],
    }


def _revisions(view: View, session: Session, graphs: list[str]) -> Result:
    """Stops once the page that was asked for is full."""
    lines, revisions = [describe(view, graphs[-1])], []
    chars, is_whole = len(lines[0]), True
    newest_first = ((graph, *place) for graph in reversed(graphs) for place in view.versions.newest_first(graph))
    for graph, commit_id, version in newest_first:
        if session.output.is_past_its_page(chars, len(lines), session.limits):
            is_whole = False
            break
        heading, data = _heading(view, commit_id)
        changes, details = _change(view, graph, commit_id, 20_000)
        link = view.link(graph) if len(graphs) > 1 else None
        which = f"({view.in_words(link)}) " if link else ""
        said = [f"v{version.counter} {which}{heading}", *changes]
        lines += said
        chars += sum(map(len, said))
        revisions.append({"version": version.counter, "commit": data.pop("id")} | data | details)
    result = Result("\n".join(lines), id=graphs[-1], revisions=revisions)
    result.is_whole = is_whole
    return result


@operation(Kind.READ, aliases={"node": "nodeId"}, example={"nodeId": "Poll the queue"})
def node_get_revisions(view: View, session: Session, *, nodeId: str) -> Result:
    """Every version of a node, newest first, with what changed and why.

    Args:
        nodeId: The node, which may be superseded or forgotten.
    """
    return _revisions(view, session, [resolve(view, nodeId, forgotten=True).id])


@operation(Kind.READ, listed={FULL}, example={"edgeId": "3fa85f64"})
def edge_get_revisions(view: View, session: Session, *, edgeId: str) -> Result:
    """Every version of a link, newest first.

    Args:
        edgeId: The link's id, as graph_connect and graph_history show it.
    """
    chain = [resolve_link(view, edgeId).id]
    while (link := view.get(chain[0])) and (earlier := link.text("prov:wasRevisionOf")) and earlier not in chain:
        chain.insert(0, earlier)
    return _revisions(view, session, chain)


@operation(Kind.READ, listed=False, example={"commit": "3fa85f64"})
def graph_show_commit(view: View, *, commit: str | None = None) -> Result:
    """One commit as a diff.

    Args:
        commit: Its id. Default: the newest.
    """
    commit_id = resolve_commit(view, commit) if commit else next(iter(_commits(view, limit=1)), None)
    if not commit_id:
        raise NotFound(f"Project {view.project.name} has no commits yet.")
    heading, data = _heading(view, commit_id, 1_000_000)
    parents = view.content(commit_id).texts("parent")
    path = view.project.log.place(queries.commit_path(view, commit_id))
    lines, graphs = (
        [heading, f"file: {path}", f"parents: {first_few(list(map(view.short, parents)), 10) or 'none'}"],
        [],
    )
    for graph, created in written_by(view, commit_id):
        changes, details = _change(view, graph, commit_id, 1_000_000)
        lines += [f"{'+' if created else '~'}{describe(view, graph)}", *changes]
        graphs.append({"id": graph, "created": created} | details)
    return Result("\n".join(lines), **data, parents=parents, file=path, graphs=graphs)
