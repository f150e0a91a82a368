"""Commits, and what they changed."""

import heapq
from typing import Any, NamedTuple

from memgraph.graph.properties import property_key, show_value
from memgraph.graph.transaction import PROJECT_GRAPH
from memgraph.graph.view import View
from memgraph.storage.resource import Resource
from memgraph.storage.terms import decode, name_of
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import minute

_BOOKKEEPING = frozenset(
    {
        "createdAt",
        "capturedBy",
        "prov:wasGeneratedBy",
        "label",
        "linkCreatedAt",
        "linkSource",
        "linkTarget",
        "linkRelation",
        "invalidatedAt",
        "linkInvalidatedAt",
        Sys.ANCHORED_TO,
        Sys.FINGERPRINT,
        Sys.REASONING,
        Sys.FOUNDS_GRAPH,
        Sys.SINGLE_VALUED,
        Sys.SCHEDULED,
        Sys.OWN_END,
        Sys.FORMER_NAME,
        Sys.TWIN_ORIGIN,
        Sys.HEIR,
        Sys.SPLIT_INTO,
    }
)


class Difference(NamedTuple):
    property: str
    before: str | None
    after: str | None


def differences(before: Resource | None, after: Resource | None) -> list[Difference]:
    old, new = (resource.properties if resource else {} for resource in (before, after))
    return [
        Difference(_shown_name(name), _shown(old.get(key)), _shown(new.get(key)))
        for key in sorted(old.keys() | new.keys())
        if old.get(key) != new.get(key) and (name := name_of(key)) not in _BOOKKEEPING
    ]


def _shown_name(name: str) -> str:
    return "model" if name == "rdf:type" else property_key(name.removeprefix("sys:"))


def _shown(terms: list[str] | None) -> str | None:
    return ", ".join(map(show_term, terms)) if terms else None


def show_term(value: str) -> str:
    if value[0] == "<" and (name := name_of(value)) != value:
        return name
    decoded: Any = decode(value)
    return minute(decoded) if hasattr(decoded, "tzinfo") else show_value(decoded)


def is_structural(resource: Resource) -> bool:
    """A mirror link, a receipt or a file: bookkeeping, which nobody wrote on purpose."""
    return any(map(resource.has, (Sys.MIRROR, Sys.DECLARED_BY, Sys.EXTENDS))) or resource.type == Sys.FILE_CLASS


def describe(view: View, graph: str) -> str:
    """Any graph, in a few words."""
    if node := view.node(graph):
        return view.label(node)
    if link := view.link(graph):
        return f"{view.in_words(link)} [{'' if link.state == 'open' else link.state + ' '}link {view.short(graph)}]"
    if graph == PROJECT_GRAPH:
        return "the project"
    kind = view.catalog.scalar("SELECT type FROM graphs WHERE id = ?", graph) or "resource"
    if kind == Sys.FILE_CLASS and (file := view.get(graph)):
        return f"file {file.text(Sys.PATH)}"
    return f"[{kind.rpartition(':')[2]} {view.short(graph)}]"


def author_of(commit: Resource) -> str:
    """The agent, and the person whom it worked for."""
    agent, person = commit.text("agent"), commit.text(Sys.PERSON)
    return f"{agent} ({person})" if person and person != agent else agent


def written_by(view: View, commit_id: str) -> list[tuple[str, bool]]:
    """Each graph that the commit wrote, nodes first, and whether it created it."""
    graphs = view.catalog.scalar("SELECT wrote FROM commits WHERE id = ?", commit_id).split()
    counter = "SELECT counter FROM versions WHERE graph = ? AND commit_id = ?"
    found = [(graph, view.catalog.scalar(counter, graph, commit_id) == 1) for graph in graphs if graph != PROJECT_GRAPH]
    return sorted(found, key=lambda entry: view.node(entry[0]) is None)


def commits_unknown_to(view: View, commit_id: str) -> list[str]:
    """Commits that are not its ancestors, including older ones that a merge brought in."""
    heap: list[tuple[float, str]] = []
    known_to_it: dict[str, bool] = {}

    def visit(commit: str, known: bool) -> None:
        time = view.catalog.scalar("SELECT julianday(time) FROM commits WHERE id = ?", commit)
        if time is not None and (commit not in known_to_it or (known and not known_to_it[commit])):
            known_to_it[commit] = known
            heapq.heappush(heap, (-time, commit))

    visit(commit_id, True)
    for tip in view.catalog.column("SELECT id FROM tips"):
        visit(tip, False)
    while any(not known_to_it[commit] for _, commit in heap):
        _, commit = heapq.heappop(heap)
        for parent in view.catalog.column("SELECT parent FROM parents WHERE child = ?", commit):
            visit(parent, known_to_it[commit])
    return [commit for commit, known in known_to_it.items() if not known]
