"""Changes staged on a view. Reads see them at once; they reach the disk together or not at all."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from memgraph.graph.view import View
from memgraph.storage import merge
from memgraph.storage.identity import first_uuid
from memgraph.storage.ids import derived_id, random_id
from memgraph.storage.index.index import Index
from memgraph.storage.index.projection import LINK, drop_link, store_graph
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource
from memgraph.storage.terms import name_of
from memgraph.storage.vocabulary import Sys

PROJECT_GRAPH = "project"
_MOST_CHANGES_IN_A_SHARED_TURN = 20


class Change(NamedTuple):
    before: Resource | None
    after: Resource | None
    notes: dict[str, Any]
    step: str

    @property
    def latest(self) -> Resource:
        resource = self.after or self.before
        assert resource is not None
        return resource


class Transaction(View):
    def __init__(self, project: Project, index: Index, now: datetime, agent: str) -> None:
        super().__init__(project, index, now)
        self.agent = agent
        self.commit_id = random_id()
        self.changes: dict[str, Change] = {}
        # The commit message if the caller gives none; `summary` is the last resort.
        self.message = ""
        # Run outside the lock once the write has succeeded. What they return joins the reply.
        self.afterwards: list[Callable[[], str]] = []
        # Extra properties of the commit resource.
        self.about: dict[str, list[Any]] = {}
        # Which operation of a batch is running, so that a refusal can name it.
        self.step = ""
        # What was written, and for which model, where a link's end is no node. The gate will refuse the link.
        self.missing: dict[str, tuple[str, str | None]] = {}
        # By id, the triples that a feature's own operation staged, which its review lets through.
        self.approved: dict[str, list[str]] = {}
        self.twin_overrides: set[str] = set()
        self.twin_threshold: float | None = None
        # Lets the Unique gate use embeddings too; see gates.twins.Paraphrases.
        self.paraphrases: Callable[[View, Resource], Iterable[tuple[str, float]]] | None = None

    def put(self, resource: Resource, notes: Mapping[str, Any] | None = None) -> None:
        """Stage the resource's whole new content. `notes` (why, before, after, pivot) go into its history."""
        if resource.has(merge.CONFLICT) and (current := self.get(resource.id)):
            keys = current.properties.keys() | resource.properties.keys()
            settle(
                resource,
                *(name_of(key) for key in keys if current.properties.get(key) != resource.properties.get(key)),
            )
        self._stage(resource.id, resource.copy(), notes)

    def remove(self, resource_id: str, notes: Mapping[str, Any] | None = None) -> None:
        """Stage a tombstone. Earlier versions stay in the history."""
        self._stage(resource_id, None, notes)

    def _stage(self, graph: str, after: Resource | None, notes: Mapping[str, Any] | None) -> None:
        if len(self.changes) > _MOST_CHANGES_IN_A_SHARED_TURN:
            self.project.require_own_turn()
        earlier = self.changes.pop(graph, None) or Change(self.get(graph), None, {}, self.step)
        store_graph(self.catalog, graph, after)
        given = {name: note for name, note in (notes or {}).items() if note is not None}
        if given or _differ(earlier.before, after):
            self.changes[graph] = earlier._replace(after=after, notes=earlier.notes | given)
        if after is None and earlier.before is None:
            self.changes.pop(graph, None)
            drop_link(self.catalog, graph)
        if ":" in graph:
            vars(self).pop("schema", None)

    def is_new(self, graph: str) -> bool:
        return graph in self.changes and self.changes[graph].before is None

    def unused_id(self, *parts: str) -> str:
        """Derived from the parts and a reuse counter, so that two branches adding the same thing agree."""
        candidates = (derived_id(*parts, reuse) for reuse in itertools.count())
        taken = "SELECT 1 FROM graphs WHERE id = ? AND (heads != '' OR body IS NOT NULL)"
        erasures = self.versions.erasures
        return next(
            candidate
            for candidate in candidates
            if not self.catalog.scalar(taken, candidate) and not erasures.is_gone(candidate)
        )

    def project_uuid(self, id_seed: str | None = None) -> str:
        """Stages the project's identity if this is its first commit."""
        about = self.get(PROJECT_GRAPH) or Resource(PROJECT_GRAPH, Sys.PROJECT_CLASS)
        if not about.has(Sys.UUID):
            about.set(Sys.UUID, first_uuid(self.project.path))
            about.set(Sys.ID_SEED, id_seed)
            self.put(about)
        return about.text(Sys.UUID)

    def id_seed(self) -> str:
        """Goes into every derived id, so that ids differ between projects and agree between clones."""
        about = self.get(PROJECT_GRAPH)
        return (about and (about.text(Sys.ID_SEED) or about.text(Sys.UUID))) or self.project_uuid()

    def summary(self) -> str:
        """A commit message for a write that came without one."""
        parts = []
        for graph, change in self.changes.items():
            resource = change.latest
            if resource.type == LINK and (link := self.link(graph)):
                verb = (
                    "Link"
                    if change.before is None
                    else "Update link"
                    if not resource.has("linkInvalidatedAt") and change.after
                    else "Unlink"
                )
                parts.append(f"{verb} {self.in_words(link)}")
            elif resource.has("name"):
                verb = "Add" if change.before is None else "Forget" if resource.flag("invalidated") else "Update"
                parts.append(f"{verb} {resource.type} {resource.text('name')}")
            elif graph != PROJECT_GRAPH and resource.type != Sys.FILE_CLASS:
                parts.append(f"Update {resource.type.rpartition(':')[2]} {self.short(graph)}")
        return (
            "; ".join(parts[:3]) + (f"; and {len(parts) - 3} more" if len(parts) > 3 else "") or "Describe the project"
        )


def _differ(before: Resource | None, after: Resource | None) -> bool:
    return before.triples() != after.triples() if before and after else before is not after


def settle(resource: Resource, *names: str) -> None:
    """Drop the resource's merge conflicts over these properties."""
    if resource.has(merge.CONFLICT):
        resource.set_all(merge.CONFLICT, [c for c in merge.conflicts_of(resource) if c["property"] not in names])
