"""Reading other projects, and following references into them."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, Literal, TypeVar

from memgraph.errors import InvalidInput, MemgraphError, NotFound, Refused, StoreError
from memgraph.features.projects import queries
from memgraph.graph.queries import node_count, project_uuids
from memgraph.graph.references import references_of, show_reference
from memgraph.graph.resolve import find_node, resolve
from memgraph.graph.view import Node, View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.modes import FULL
from memgraph.runtime.reach import EVERY_PROJECT, project_label, reachable, select_projects
from memgraph.runtime.recalling import Recall
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import node_at, record, text_of_lines
from memgraph.storage.index.projection import main_text
from memgraph.storage.project import Project
from memgraph.text.tokens import fold
from memgraph.text.wording import clip, count, first_few

T = TypeVar("T")
_NODE = {"node": "nodeId", "name": "nodeId", "id": "nodeId"}
_MOST_REFERENCES = 500


def _one_project(session: Session, name: str) -> Project:
    if len(chosen := select_projects(session, name)) != 1:
        raise InvalidInput("project names one project. graph_list_external without it lists them.")
    return chosen[0]


def _in_each(
    session: Session, projects: list[Project], work: Callable[[str, View], T], skipped: list[str]
) -> Iterator[T]:
    """One project that cannot be read must not hide the others."""
    for project in projects:
        label = project_label(session, project)
        try:
            yield session.read(partial(work, label), project)
        except StoreError as error:
            skipped.append(f"Skipped {label}: {error}")


def _summary(label: str, view: View, node: Node) -> tuple[str, Record]:
    text = clip(main_text(view.content(node.id)))
    line = view.label(node) + (f": {text}" if text and text != node.name else "")
    return line, record(view, node.id, project=label, snippet=text)


@operation(Kind.READ_PROJECTS, listed={FULL}, aliases=_NODE, example={"project": "default", "nodeId": "Poll the queue"})
def graph_lookup_external(session: Session, *, project: str, nodeId: str) -> Result:
    """Recall a node of another project, without switching to it.

    Args:
        project: The project, as graph_list_external names it.
        nodeId: The node there, by id or name.
    """
    target = _one_project(session, project)

    def look(view: View) -> Result:
        node, label = resolve(view, nodeId, forgotten=True), project_label(session, target)
        if node.forgotten:
            result = Result(view.label(node), **record(view, node.id, properties={}, references=[], links=[]))
        else:
            result = Recall(view, session).of(node)
        result.text = f"{label}: {result.text}"
        result["project"] = label
        return result

    return session.read(look, target)


@operation(Kind.READ_PROJECTS, listed={FULL}, example={"project": "default", "limit": 10})
def graph_list_external(session: Session, *, project: str | None = None, limit: Positive = 50) -> Result:
    """The newest nodes of another project. Without `project`, the projects within reach, in all registered stores.

    Args:
        project: The project.
        limit: How many nodes at most.
    """
    if not project or project.strip() == EVERY_PROJECT:
        names = list(reachable(session))
        return Result(text_of_lines(f"{count(len(names), 'project')} within reach.", *names), projects=names)
    target = _one_project(session, project)

    def look(view: View) -> Result:
        label, total = project_label(session, target), node_count(view)
        nodes = queries.newest_nodes(view, limit)
        entries = [_summary(label, view, node) for node in sorted(nodes, key=lambda node: not view.is_current(node))]
        header = f"{label}: {count(total, 'node')}" + (f"; the newest {limit:,} follow." if total > limit else ".")
        text = text_of_lines(header, *(line for line, _ in entries))
        return Result(text, project=label, total=total, nodes=[data for _, data in entries])

    return session.read(look, target)


@operation(Kind.READ_PROJECTS, listed={FULL}, aliases=_NODE, example={"nodeId": "Harbour"})
def graph_global_lookup(session: Session, *, nodeId: str) -> Result:
    """Find a node by id or name in every project.

    Registered stores are included.

    Args:
        nodeId: Its id, name or alias.
    """

    def look(label: str, view: View) -> list[tuple[str, Record]]:
        try:
            nodes = list(filter(None, [find_node(view, nodeId, forgotten=True)]))
        except InvalidInput as error:
            nodes = [node_at(view, node) for node in error.details.get("candidates", ())]
        hidden = [(view.label(node), record(view, node.id, project=label)) for node in nodes if node.forgotten]
        return [_summary(label, view, node) for node in nodes if not node.forgotten] + hidden

    projects, skipped = select_projects(session, EVERY_PROJECT), list[str]()
    found = [entry for entries in _in_each(session, projects, look, skipped) for entry in entries]
    if not found:
        searched = first_few([project_label(session, project) for project in projects], 10) or "there are none yet"
        missing = (
            f"No project has a node called {clip(nodeId)!r} ({searched}). memory_search finds nodes by their words."
        )
        raise NotFound(text_of_lines(missing, *skipped))
    found.sort(key=lambda entry: entry[1].status != "current")
    lines = [f"{data.project}: {line}" for line, data in found]
    return Result(text_of_lines(*lines, *skipped), matches=[data for _, data in found])


@operation(Kind.READ_PROJECTS, listed={FULL}, aliases={"nodeId": "url", "text": "url"}, example={"url": "example.org"})
def graph_find_by_reference(
    session: Session, *, url: str, projects: list[str] | None = None, limit: Positive = 50
) -> Result:
    """Nodes that cite a page, or that reference a node of another project.

    Args:
        url: Any part of the address or title, or of `project/nodeId`.
        projects: Look in these projects instead of this one; "*" is all.
        limit: How many nodes at most.
    """
    if not (wanted := fold(url)):
        raise InvalidInput("url is empty. Give part of an address, such as example.org.")

    def look(label: str, view: View) -> list[tuple[str, Record]]:
        found: list[tuple[str, Record]] = []
        for node in queries.referring_nodes(view):
            if len(found) > limit:
                break
            cited = [
                entry
                for entry in references_of(view.content(node.id))
                if wanted in fold(f"{show_reference(entry)} {entry.get('project', '')}/{entry.get('nodeId', '')}")
            ]
            if cited:
                line = f"{view.label(node)}: {first_few([clip(show_reference(entry), 300) for entry in cited], 3)}"
                found.append(
                    (f"{label}: {line}" if projects else line, record(view, node.id, project=label, references=cited))
                )
        return found

    skipped: list[str] = []
    found = [
        entry for entries in _in_each(session, select_projects(session, projects), look, skipped) for entry in entries
    ]
    more, found = len(found) > limit, sorted(found, key=lambda entry: entry[1].status != "current")[:limit]
    header = (
        f"The first {limit:,}; raise limit for more."
        if more
        else f"{count(len(found), 'node')} citing {clip(url, 80)!r}."
    )
    return Result(
        text_of_lines(header, *(line for line, _ in found), *skipped), nodes=[data for _, data in found], more=more
    )


@operation(Kind.READ_PROJECTS, listed={FULL}, aliases=_NODE, example={"nodeId": "Poll the queue"})
def graph_resolve_references(session: Session, *, nodeId: str | None = None, depth: Literal[1, 2, 3] = 1) -> Result:
    """Follow a node's references into other projects, and name those that lead nowhere.

    A reference finds its project by UUID, so it survives a renamed folder. Web pages are listed, never fetched.

    Args:
        nodeId: The node. Default: every node of this project that references another.
        depth: How many references in a row to follow.
    """

    def starts(view: View) -> list[tuple[str, str, list[dict[str, Any]]]]:
        found = []
        for node in [resolve(view, nodeId)] if nodeId else queries.referring_nodes(view):
            references = [entry for entry in references_of(view.content(node.id)) if nodeId or "project" in entry]
            if references or nodeId:
                found.append((node.id, view.label(node), references))
        return found

    follower = _Follower(session)
    for node, label, references in session.read(starts):
        if len(follower.found) < _MOST_REFERENCES:
            follower.lines.append(label)
            follower.follow(session.project, node, references, depth)
    dangling = [entry for entry in follower.found if entry.dangling]
    cut = f" Stopped at {_MOST_REFERENCES}; give a nodeId." if len(follower.found) >= _MOST_REFERENCES else ""
    header = f"{count(len(follower.found), 'reference')}, {len(dangling):,} dangling.{cut}"
    return Result(text_of_lines(header, *follower.lines), references=follower.found, dangling=dangling)


class _Follower:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.lines: list[str] = []
        self.found: list[Record] = []
        self._uuids: dict[Project, list[str]] = {}

    def follow(self, home: Project, start: str, references: list[dict[str, Any]], depth: int) -> None:
        seen = {(home, start)}
        pending = deque((home, start, reference, 1) for reference in references)
        while pending and len(self.found) < _MOST_REFERENCES:
            project, source, reference, level = pending.popleft()
            entry = Record(source=source, reference=reference, depth=level, dangling=False, node=None)
            self.found.append(entry)
            indent = "  " * level
            if not reference.get("project"):
                self.lines.append(f"{indent}page {show_reference(reference)}")
                continue
            try:
                target = self._project_of(project, reference)
                label = project_label(self.session, target)
                line, node, onward = self.session.read(partial(_read_target, label, reference), target)
            except MemgraphError as error:
                entry.update(dangling=True, reason=str(error))
                self.lines.append(f"{indent}DANGLING {show_reference(reference)}: {error}")
                continue
            entry["node"] = node
            self.lines.append(f"{indent}-> {label}: {line}")
            if level < depth and (target, node.id) not in seen:
                seen.add((target, node.id))
                pending.extendleft((target, node.id, further, level + 1) for further in reversed(onward))

    @cached_property
    def _all(self) -> list[Project]:
        return select_projects(self.session, EVERY_PROJECT)

    def _project_of(self, home: Project, reference: dict[str, Any]) -> Project:
        """A name means a project beside the referring one first. The UUID, if recorded, has the last word."""
        name, uuid = str(reference["project"]), reference.get("projectId")
        named = [
            project
            for project in self._all
            if project.path.parent == home.path.parent and fold(project.name) == fold(name)
        ]
        try:
            named = named or [_one_project(self.session, name)]
        except (NotFound, InvalidInput, Refused):
            if not uuid:
                raise
        if not uuid:
            return named[0]
        for project in (*named, *self._all):
            if uuid in self._uuids_of(project):
                return project
        raise NotFound(
            f"{name} is now another project than the one referenced."
            if named
            else f"No project within reach is {name}. `memgraph init` in its repository registers its store."
        )

    def _uuids_of(self, project: Project) -> list[str]:
        if project not in self._uuids:
            self._uuids[project] = next(_in_each(self.session, [project], lambda _, view: project_uuids(view), []), [])
        return self._uuids[project]


def _read_target(label: str, reference: dict[str, Any], view: View) -> tuple[str, Record, list[dict[str, Any]]]:
    node = find_node(view, str(reference.get("nodeId", "")), forgotten=True)
    if not node or node.forgotten:
        raise NotFound(f"{view.mention(node)} was forgotten." if node else f"{label} has no such node.")
    return *_summary(label, view, node), references_of(view.content(node.id))
