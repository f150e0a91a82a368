"""The changes of belief that some commits add up to. What they added and took back again is no change."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memgraph.features.review.same_fact import statement
from memgraph.graph import validity
from memgraph.graph.history import differences, is_structural, written_by
from memgraph.graph.validity import OVERRULING
from memgraph.graph.view import Link, Node, View
from memgraph.search.similarity import main_body
from memgraph.storage.anchors import anchors_of
from memgraph.storage.index.projection import LINK, is_node
from memgraph.storage.lineage import only
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import first_few

# By relation: the section, and the word between the target and the source.
_SECTIONS_BY_RELATION = {
    "supersedes": ("replaced", "→"),
    "invalidates": ("replaced", "is disproved by"),
    "answers": ("answered", "→"),
    "resolves": ("answered", "is resolved by"),
}
_UNSAID = frozenset({"invalidated", "invalidationReason", "twinOverride", "conflict", "reference", "updatedAt"})
_TEXTS = ("understanding", "rationale", "description", "content")
# How the messages begin that memgraph makes up for a write that came without one.
_MADE_UP = re.compile(
    r"(Add|Update|Forget|Link|Unlink|Confirm|Remember|Merge|Revert|Record:|Reconcile) |Recorded from Python$"
)
_CITATION = re.compile(r"\s*\[rec: [^\]]*\]")
_PREFIXES = {
    "question": "Question: ",
    "Decision": "Decision: ",
    "DeadEnd": "Dead end: ",
    "Task": "Task: ",
    "Record": "Record: ",
}


class Entry(NamedTuple):
    """`subject joint outcome`, as in "Poll the queue → Use webhooks"."""

    section: str
    nodes: tuple[str, ...]
    subject: str
    joint: str = ""
    outcome: str = ""
    who: str = ""
    why: str = ""

    def as_data(self) -> dict[str, object]:
        text = " ".join(filter(None, [self.subject, self.joint, self.outcome]))
        return {"nodes": list(self.nodes), "text": text, "who": self.who, "why": self.why}


class _Change(NamedTuple):
    before: Resource | None
    after: Resource | None
    commits: list[str]


class Changes:
    def __init__(self, view: View, commits: list[str]) -> None:
        """`commits` are oldest first."""
        self._view = view
        writers: dict[str, list[str]] = {}
        for commit in commits:
            for graph, _ in written_by(view, commit):
                writers.setdefault(graph, []).append(commit)
        self.by_graph = {graph: self._change(graph, ids) for graph, ids in writers.items()}

    def _change(self, graph: str, commits: list[str]) -> _Change:
        lineage = self._view.versions.lineage(graph)
        before = self._view.versions.fold(graph, only(lineage, lineage.keys() - set(commits)))
        return _Change(before, self._view.get(graph), commits)

    def entries(self) -> list[Entry]:
        nodes: list[Entry] = []
        links: list[Entry] = []
        for graph, change in self.by_graph.items():
            latest = change.after or change.before
            if not latest or is_structural(latest):
                continue
            if latest.type == LINK and (link := self._view.link(graph)):
                links += self._link_entries(link, change)
            elif is_node(latest):
                nodes += self._node_entries(latest, change)
            elif latest.type == Sys.KEPT_CLASS and not change.before and not latest.has(Sys.KEPT_UNTIL):
                ids = tuple(latest.texts(Sys.KEEPS))
                first, second = self._view.name_of(ids[0]), self._view.name_of(ids[-1])
                links.append(self._signed(Entry("confirmed", ids, first, "holds beside", second), change))
        answered = {entry.nodes for entry in links if entry.section == "answered"}
        links = [entry for entry in links if entry.section != "replaced" or entry.nodes not in answered]
        # A successor, an answer and a merged duplicate are named once, with their link.
        told = {node for entry in links if entry.section in ("replaced", "answered") for node in entry.nodes}
        merged = {entry.nodes[0] for entry in links if entry.section == "merged"}
        told_elsewhere = {"added": told, "forgotten": merged}
        return links + [entry for entry in nodes if entry.nodes[0] not in told_elsewhere.get(entry.section, ())]

    def who(self, *graphs: str) -> str:
        """The people who wrote these graphs, or where a commit names none, its agent."""
        ids = [commit for graph in graphs if graph in self.by_graph for commit in self.by_graph[graph].commits]
        return self._people(ids)

    def _people(self, commits: list[str]) -> str:
        names = [commit.text(Sys.PERSON) or commit.text("agent") for commit in map(self._view.content, commits)]
        return first_few(list(dict.fromkeys(names)), 3)

    def _signed(self, entry: Entry, change: _Change, why: str = "") -> Entry:
        message = self._view.content(change.commits[-1]).text("message")
        if not why and not _MADE_UP.match(message) and message not in (entry.subject, entry.outcome):
            why = message
        return entry._replace(who=self._people(change.commits), why=why)

    def _is_new(self, node_id: str) -> bool:
        return node_id in self.by_graph and self.by_graph[node_id].before is None

    def _node_entries(self, node: Resource, change: _Change) -> Iterator[Entry]:
        before, after = change.before, change.after
        ids = (node.id,)
        was_there = bool(before and not before.flag("invalidated"))
        if not after or after.flag("invalidated"):
            if before and was_there:
                entry = Entry("forgotten", ids, before.text("name"))
                yield self._signed(entry, change, node.text("invalidationReason"))
        elif not before:
            if not _is_only_a_label(after):
                kind = after.text("trigger") if after.type == "Insight" else after.type
                prefix = _PREFIXES.get(kind, "")
                yield self._signed(
                    Entry("added", ids, prefix + _CITATION.sub("", statement(after))), change, _reason(after)
                )
        elif not was_there:
            yield self._signed(Entry("restored", ids, statement(after)), change)
        elif not self._is_merge(change):
            yield from self._revision(before, after, change)

    def _is_merge(self, change: _Change) -> bool:
        """What a kept node takes over from its duplicate is not news."""
        return all(self._view.content(commit).has(Sys.MERGES) for commit in change.commits)

    def _revision(self, before: Resource, after: Resource, change: _Change) -> Iterator[Entry]:
        changed: list[str] = []
        texts: list[str] = []
        for name, old, new in differences(before, after):
            if name in _TEXTS:
                texts.append(_CITATION.sub("", new) if new else f"no {name}")
            elif name not in _UNSAID and "urn:" not in f"{old}{new}" and not after.has(f"sys:{name}"):
                changed.append(f"{name} {new} (was {old})" if old and new else f"{name} {new}" if new else f"no {name}")
        if anchors_of(before) != anchors_of(after):
            changed.append(f"about {first_few([str(anchor) for anchor in anchors_of(after)], 3) or 'no file'}")
        changed += texts  # last, since they are the likeliest to be cut
        name = before.text("name")
        if changed:
            why = self._view.versions.commit(change.commits[-1]).notes(after.id).get("why") or ""
            yield self._signed(Entry("revised", (after.id,), name, "→", "; ".join(changed)), change, str(why))
        elif before.terms(Sys.FINGERPRINT) != after.terms(Sys.FINGERPRINT):
            yield self._signed(Entry("confirmed", (after.id,), name), change)

    def _link_entries(self, link: Link, change: _Change) -> Iterator[Entry]:
        view = self._view
        held = bool(change.before and validity.has_not_ended(change.before, view.now))
        holds = bool(change.after and validity.has_not_ended(change.after, view.now))
        source, target = view.node(link.source), view.node(link.target)
        if held == holds or not source or not target:
            return
        content = change.after or Resource(link.id)
        if not holds:
            revives = link.relation in OVERRULING and view.is_current(target)
            entry = (
                Entry("restored", (target.id,), target.name) if revives else _in_words("unlinked", link, source, target)
            )
            yield self._signed(entry, change, content.text("linkClosingReason"))
        elif source.forgotten:
            return
        elif self._is_merge(change):
            if link.relation == "supersedes":
                entry = Entry("merged", (target.id, source.id), target.name, "→", source.name)
                yield self._signed(entry, change, content.text("why"))
        elif link.relation in _SECTIONS_BY_RELATION:
            section, joint = _SECTIONS_BY_RELATION[link.relation]
            successor = view.content(source.id)
            entry = Entry(section, (target.id, source.id), target.name, joint, statement(successor))
            own_why = _reason(successor) if self._is_new(source.id) else ""
            yield self._signed(entry, change, own_why or content.text("why"))
        elif not target.forgotten and not self._only_files_a_new_node(link, source, target):
            yield self._signed(_in_words("linked", link, source, target), change, content.text("why"))

    def _only_files_a_new_node(self, link: Link, source: Node, target: Node) -> bool:
        """Every new note is linked to something, if only to its project."""
        if not self._is_new(source.id) or link.relation == "contradicts":
            return False
        if source.model in ("Record", "Document", "DeadEnd"):  # their tools make these links
            return True
        relation = self._view.schema.relation(link.relation)
        is_vague = bool(relation and (relation.source.flag("generic") or relation.source.flag("inherited")))
        return (is_vague or target.model == "Project") and bool(
            source.reasoning or main_body(self._view.content(source.id))
        )


def _in_words(section: str, link: Link, source: Node, target: Node) -> Entry:
    return Entry(section, (source.id, target.id), source.name, link.relation, target.name)


def _reason(node: Resource) -> str:
    """A rationale that is the node's only text has been shown as that."""
    return node.text("why") or (node.text("rationale") if node.has("understanding") else "")


def _is_only_a_label(node: Resource) -> bool:
    """A project node without text exists only for notes to link to."""
    return node.type == "Project" and not main_body(node)
