"""Records, claims, views, dead ends and tags as plain values, each with its way to and from a Resource.

Every reference is a full id.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold_key
from memgraph.text.wording import clip

RECORD, STATE, DEAD_END = "Record", "State", "DeadEnd"
RECEIPT, TAG, EPOCH = Sys.IMPACT_RECEIPT_CLASS, Sys.TAG_CLASS, Sys.EPOCH_CLASS
MAIN_VIEW = "state"
FRONTIER = ("broken", "blocked", "open")
EPOCH_ID = "dbde0d6d99b8df8a7d35"  # derived_id("adoption epoch"), which would load OpenSSL in every hook
# Marks a record as ours: an import may bring nodes of a model that is also called Record.
SEALED = Sys.SEALED
INLINE_CITATION = re.compile(r" ?\[rec: *([^\]\n]+)\]")


def view_id(name: str) -> str:
    """The id of a view's root, the same on every branch."""
    return derived_id("view", name)


def new_claim_id(view: str, name: str) -> str:
    """Two branches that declare the same new claim mean one node."""
    return derived_id("claim", view, fold_key(name))


class Impact(NamedTuple):
    """What a record says it changes. `target` is a claim's id; `new` names the claim if it is yet to be made."""

    target: str
    delta: str = ""
    view: str = MAIN_VIEW
    new: str = ""
    parent: str = ""
    status: str = ""
    was: str = ""  # the status that the author saw
    dead_end: str = ""
    scope: str = ""
    confidence: str = ""
    decision: str = ""

    @property
    def note(self) -> str:
        """What it says beyond the status."""
        return self.delta if fold_key(self.delta) != self.status else ""

    @property
    def is_only_a_dead_end(self) -> bool:
        return bool(self.dead_end) and not (self.status or self.delta)

    def data(self) -> dict[str, str]:
        return {field: value for field, value in self._asdict().items() if value}


class WorkRecord(NamedTuple):
    id: str
    title: str
    created: datetime | None
    body: str = ""
    summary: str = ""
    parents: Sequence[str] = ()
    impacts: Sequence[Impact] = ()
    no_impact: str = ""  # the reason, if there are no impacts
    repository: Mapping[str, str] | None = None  # repo, branch, commit
    artifacts: Sequence[str] = ()
    tags: Sequence[str] = ()
    cites: Sequence[str] = ()

    def resource(self) -> Resource:
        node = _node(self.id, RECORD, self.title, self.created, self.body)
        node.set(SEALED, True)
        node.set("summary", self.summary or None)
        node.set_all(Sys.FOLLOWS, map(ref, self.parents))
        node.set(Sys.IMPACTS, [impact.data() for impact in self.impacts] or None)
        node.set(Sys.NO_IMPACT, self.no_impact or None)
        node.set(Sys.REPOSITORY, dict(self.repository) if self.repository else None)
        node.set_all(Sys.ARTIFACT, self.artifacts)
        node.set_all("tags", self.tags)
        node.set_all(Sys.CITES, map(ref, self.cites))
        return node

    @classmethod
    def of(cls, node: Resource) -> "WorkRecord":
        declared, repository = node.value(Sys.IMPACTS), node.value(Sys.REPOSITORY)
        impacts = [
            Impact(**{field: str(value) for field, value in entry.items() if field in Impact._fields})
            for entry in (declared if isinstance(declared, list) else ())
            if isinstance(entry, dict) and "target" in entry
        ]
        return cls(
            node.id,
            node.text("name"),
            node.time("createdAt"),
            node.text("description"),
            node.text("summary"),
            node.texts(Sys.FOLLOWS),
            impacts,
            node.text(Sys.NO_IMPACT),
            repository if isinstance(repository, dict) else None,
            node.texts(Sys.ARTIFACT),
            node.texts("tags"),
            node.texts(Sys.CITES),
        )

    def receipt_id(self, number: int) -> str:
        """Impacts are numbered from 1."""
        return derived_id("receipt", self.id, number)

    def dead_end_id(self, number: int) -> str:
        return derived_id("dead end", self.id, number)


class Claim(NamedTuple):
    """A state node. `citations` maps each cited node to why it is cited. No `parent` means the view's root."""

    id: str
    title: str
    created: datetime | None
    status: str
    text: str = ""
    citations: Mapping[str, str] = {}
    view: str = MAIN_VIEW
    parent: str = ""
    summary: str = ""
    tags: Sequence[str] = ()

    def resource(self) -> Resource:
        node = _node(self.id, STATE, self.title, self.created, self.text)
        node.set("status", self.status or None)
        node.set("summary", self.summary or None)
        node.set(Sys.IN_VIEW, self.view)
        node.set(Sys.UNDER, ref(self.parent or view_id(self.view)))
        node.set_all(Sys.CITES, map(ref, self.citations))
        node.set_all(Sys.CITATION_NOTE, [[cited, why] for cited, why in self.citations.items() if why])
        node.set_all("tags", self.tags)
        return node

    @classmethod
    def of(cls, node: Resource) -> "Claim":
        notes = {note[0]: note[1] for note in node.values(Sys.CITATION_NOTE) if isinstance(note, list) and note[1:]}
        return cls(
            node.id,
            node.text("name"),
            node.time("createdAt"),
            node.text("status"),
            node.text("description"),
            {cited: notes.get(cited, "") for cited in node.texts(Sys.CITES)},
            node.text(Sys.IN_VIEW),
            node.text(Sys.UNDER),
            node.text("summary"),
            node.texts("tags"),
        )


class ViewRoot(NamedTuple):
    """The top of a view's tree. `mark` is the high-water mark: a set of record tips."""

    name: str
    title: str
    created: datetime | None
    text: str = ""
    mark: Sequence[str] = ()
    reconciled: datetime | None = None

    @property
    def id(self) -> str:
        return view_id(self.name)

    def resource(self) -> Resource:
        node = _node(self.id, STATE, self.title, self.created, self.text)
        node.set(Sys.VIEW_NAME, self.name)
        node.set_all(Sys.HIGH_WATER_MARK, map(ref, self.mark))
        node.set(Sys.RECONCILED_AT, self.reconciled)
        return node

    @classmethod
    def of(cls, node: Resource) -> "ViewRoot":
        times = [moment for moment in node.values(Sys.RECONCILED_AT) if isinstance(moment, datetime)]
        return cls(
            node.text(Sys.VIEW_NAME),
            node.text("name"),
            node.time("createdAt"),
            node.text("description"),
            node.texts(Sys.HIGH_WATER_MARK),
            max(times, default=None),
        )


class NegativeKnowledge(NamedTuple):
    """A dead end. It has no `claim` until a reconcile has folded the record that declared it."""

    id: str
    statement: str
    created: datetime | None
    scope: str
    confidence: str
    evidence: Sequence[str]
    claim: str = ""
    decision: str = ""

    def resource(self) -> Resource:
        node = _node(self.id, DEAD_END, clip(self.statement, 200), self.created, self.statement)
        node.set("scope", self.scope)
        node.set("confidence", self.confidence)
        node.set(Sys.NEGATIVE, True)
        node.set_all(Sys.CITES, map(ref, self.evidence))
        node.set(Sys.OF_CLAIM, ref(self.claim) if self.claim else None)
        node.set(Sys.DECISION, ref(self.decision) if self.decision else None)
        return node

    @classmethod
    def of(cls, node: Resource) -> "NegativeKnowledge":
        return cls(
            node.id,
            node.text("description") or node.text("name"),
            node.time("createdAt"),
            node.text("scope"),
            node.text("confidence"),
            node.texts(Sys.CITES),
            node.text(Sys.OF_CLAIM),
            node.text(Sys.DECISION),
        )


class Tag(NamedTuple):
    """An entry of the tag vocabulary. `graph` is "record" or a view's name; `options` holds colours and flags."""

    name: str
    graph: str = "record"
    options: Mapping[str, Any] = {}

    @property
    def id(self) -> str:
        return derived_id("tag", self.graph, self.name)

    def resource(self) -> Resource:
        tag = Resource(self.id, TAG)
        tag.set(Sys.TAG_NAME, self.name)
        tag.set(Sys.TAG_GRAPH, self.graph)
        tag.set(Sys.TAG_OPTIONS, dict(self.options) or None)
        return tag

    @classmethod
    def of(cls, tag: Resource) -> "Tag":
        options = tag.value(Sys.TAG_OPTIONS)
        return cls(tag.text(Sys.TAG_NAME), tag.text(Sys.TAG_GRAPH), options if isinstance(options, dict) else {})


def epoch_resource(marker: str) -> Resource:
    """Records older than the marker record need not declare an impact."""
    epoch = Resource(EPOCH_ID, EPOCH)
    epoch.set(Sys.MARKER, ref(marker))
    return epoch


def _node(node_id: str, model: str, name: str, created: datetime | None, text: str) -> Resource:
    node = Resource(node_id, model)
    node.set("name", " ".join(name.split()))
    node.set("createdAt", created)
    node.set("description", text or None)
    return node


def gist(text: str, length: int = 160) -> str:
    """The first paragraph on one line, without headings and inline citations."""
    paragraphs: Iterable[str] = re.split(r"\n\s*\n", re.sub(r"(?m)^#+ .*$", "", text[:4_000]))
    return clip(INLINE_CITATION.sub("", next(filter(str.strip, paragraphs), "")), length)


def inline_citations(text: str) -> list[str]:
    """What stands in each `[rec: A, B]` of the text."""
    names = (name.strip() for group in INLINE_CITATION.findall(text) for name in re.split(r"[,;](?: *rec:)?", group))
    return list(dict.fromkeys(filter(None, names)))
