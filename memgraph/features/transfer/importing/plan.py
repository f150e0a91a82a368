"""What a source holds, as the versions that this project still lacks.

An import is a branch: an item's versions replace only those of earlier imports. Whatever the project
did meanwhile is then merged with them like any other concurrent work, so no edit is overwritten.
"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memgraph.features.transfer import queries
from memgraph.features.transfer.importing.earlier import Imported, earlier_imports
from memgraph.features.transfer.importing.files import read_text
from memgraph.graph.nodes import tidy_name
from memgraph.graph.queries import nodes_named
from memgraph.graph.transaction import PROJECT_GRAPH
from memgraph.graph.view import View
from memgraph.storage.ids import derived_id
from memgraph.storage.index.indexer import Progress
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold
from memgraph.text.wording import clip

T = TypeVar("T")
TICK = timedelta(milliseconds=1)
UNKNOWN_AGENT = "unknown"
_UNDATED_CHANGE = "Imported a change that its source does not date"
_TREE_RELATIONS = ("contains", "next")
_SURROGATE = re.compile("[\ud800-\udfff]")

# Given what an earlier import brought and what the source has now, changes the latter to hold both.
Combine = Callable[[Resource, Resource], None]


class Step(NamedTuple):
    """A commit of the source, or the moment that stands for one."""

    time: datetime
    agent: str
    message: str
    former_id: str = ""


class State(NamedTuple):
    """An item's whole content after a step, and why it changed."""

    resource: Resource
    step: Step
    notes: dict[str, Any] | None = None


class Item(NamedTuple):
    key: str
    digest: str
    earlier: Imported | None
    # Foreign RDF is kept exactly; everything else is marked, and dated if its source did not date it.
    stamped: bool
    states: int = 1


class Plan:
    """A reader asks for ids, builds resources and adds them. A key names an item in its source for good."""

    def __init__(
        self, view: View, kind: str, uuid: str, without_secrets: Callable[[Any], Any], progress: Progress | None
    ) -> None:
        self.view, self.kind, self.uuid, self._without_secrets = view, kind, uuid, without_secrets
        self._progress = progress
        self.goal = ""
        self.steps: dict[Step, list[tuple[Item, State]]] = {}
        self.found: Counter[str] = Counter()
        self.added: Counter[str] = Counter()
        self.updated: Counter[str] = Counter()
        # Parts and kinds of the items, such as revisions and closed links.
        self.details: Counter[str] = Counter()
        self.conflicts = 0
        self.left_out: dict[str, list[str]] = {}
        self.adjusted: dict[str, list[str]] = {}
        self.remarks: list[str] = []
        # Nodes and links of the project that an item turned out to be.
        self.joined: dict[str, Resource] = {}
        self._earlier, self._former_commits = earlier_imports(view, kind)
        about = view.get(PROJECT_GRAPH)
        self._id_seed = (about and about.text(Sys.ID_SEED)) or uuid
        self._erased = queries.erased_graphs(view)
        self._claimed = {item.graph for item in self._earlier.values()}

    def read_text(self, path: Path) -> str:
        return read_text(path, self.remarks, self.view.project.limits)

    def clean(self, value: T) -> T:
        """JSON-like data that is fit to store: no credentials, and no half of a surrogate pair."""
        cleaned: T = self._without_secrets(self._whole_characters(value))
        return cleaned

    def _whole_characters(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._whole_characters(str(key)): self._whole_characters(entry) for key, entry in value.items()}
        if isinstance(value, list):
            return [self._whole_characters(entry) for entry in value]
        if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
            value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            self.adjust("Half a character was replaced by \ufffd in", value)
        return value

    def with_progress(self, what: str, entries: Collection[T]) -> Iterator[T]:
        """The entries, with a progress bar if they are many."""
        for done, entry in enumerate(entries, 1):
            yield entry
            if self._progress and len(entries) >= 1_000 and (done % 500 == 0 or done == len(entries)):
                self._progress(f"Reading {what}", done, len(entries))

    def leave_out(self, reason: str, example: str) -> None:
        self.left_out.setdefault(reason, []).append(clip(example, 100))

    def adjust(self, what: str, example: str) -> None:
        """Note something that came in, but not quite as it was."""
        self.adjusted.setdefault(what, []).append(clip(example, 100))

    def now(self, message: str) -> Step:
        """The step for what a source does not date."""
        return Step(self.view.now, "import", message)

    def beginning(self, message: str, times: Iterable[datetime | None]) -> Step:
        """The step for the few things that a dated source leaves undated. It is the same at every import."""
        return self.now(message)._replace(time=min(filter(None, times), default=self.view.now))

    def knows(self, key: str) -> bool:
        return derived_id(key) in self._earlier

    def own_id(self, key: str) -> str:
        """For what memgraph would give a random id. Derived, so that imports on two branches agree."""
        earlier = self._earlier.get(derived_id(key))
        return earlier.graph if earlier else derived_id(self._id_seed, self.kind, key)

    def preferred_id(self, key: str, preferred: str) -> str:
        """An id that follows from a name, unless another item of that name has it."""
        if self.knows(key) or preferred in self._claimed:
            return self.own_id(key)
        self._claimed.add(preferred)
        return preferred

    def node_id(self, key: str, model: str, name: str, *, forgotten: bool = False) -> str:
        """The id that memory_store_resource would use."""
        if earlier := self._earlier.get(derived_id(key)):
            return earlier.graph
        nodes = [] if forgotten else nodes_named(self.view, name, model)
        nodes.sort(key=lambda node: (not self.view.is_current(node), node.name != name, node.id))
        return self._claim([node.id for node in nodes], self._id_seed, model, fold(name))

    def link_id(self, key: str, source: str, relation: str, target: str, *, closed: bool = False) -> str:
        """The id that memory_link would use."""
        if earlier := self._earlier.get(derived_id(key)):
            return earlier.graph
        links = [] if closed else self.view.links(source=source, relation=relation, target=target)
        if relation in _TREE_RELATIONS:  # an imported document would fall apart when a reused link ends
            links = [link for link in links if not self.view.content(link.id).has("linkValidUntil")]
        return self._claim([link.id for link in links], source, relation, target)

    def release(self, keys_present: Iterable[str]) -> None:
        """Let items join what came from another source of this kind: only these keys' graphs are spoken for."""
        self._claimed = {item.graph for key in keys_present if (item := self._earlier.get(derived_id(key)))}

    def _claim(self, existing: list[str], *parts: str) -> str:
        graph = next((graph for graph in existing if graph not in self._claimed), None)
        if graph:
            self.joined[graph] = self.view.content(graph)
        else:
            candidates = (derived_id(*parts, reuse) for reuse in itertools.count())
            graph = next(
                candidate
                for candidate in candidates
                if candidate not in self._claimed
                and (candidate in self._erased or not self.view.catalog.heads(candidate)[0])
            )
        self._claimed.add(graph)
        return graph

    def keep_commit(self, step: Step) -> None:
        """A commit of the source is kept for its message, even if nothing can be traced to it."""
        self.found["commits"] += 1
        if step.former_id not in self._former_commits:
            self.added["commits"] += 1
            self.steps.setdefault(step, [])

    def add(
        self, what: str, key: str, states: Sequence[State], *, combine: Combine | None = None, stamped: bool = True
    ) -> None:
        """An item with its states, oldest first. `what` is the plural that the report counts it under."""
        final = states[-1].resource
        if self._erased and self._erased & {final.id, final.text("linkSource"), final.text("linkTarget")}:
            self.leave_out("Erased from this project", self.view.short(final.id))
            return
        self.found[what] += 1
        key, digest = derived_id(key), derived_id(*final.triples())
        earlier = self._earlier.get(key)
        if earlier:
            if digest in earlier.digests:
                return
            if combine:
                before = earlier.content
                combine(before, final)
                if {*final.triples()} <= {*before.triples()}:
                    return
            states = [*(state for state in states[:-1] if state.step.time > earlier.time), states[-1]]
            if states[-1].step.time <= earlier.time:  # it changed in a way that its source does not date
                states = [states[-1]._replace(step=self.now(_UNDATED_CHANGE))]
        (self.updated if earlier else self.added)[what] += 1
        item, time = Item(key, digest, earlier, stamped, len(states)), earlier.time if earlier else None
        for state in states:
            step = state.step
            if time and step.time <= time:  # a commit holds one version of a graph
                step = step._replace(time=time + TICK, former_id="")
            time = step.time
            self.steps.setdefault(step, []).append((item, state))

    def earlier_items(self) -> list[tuple[str, Resource]]:
        """What imports of this kind last made of each item, with a handle for `revise`."""
        return [(handle, item.content) for handle, item in self._earlier.items() if item.graph not in self._erased]

    def revise(self, what: str, handle: str, resource: Resource) -> None:
        """End an item that its source has dropped."""
        earlier, step = self._earlier[handle], self.now(_UNDATED_CHANGE)
        item = Item(handle, derived_id(*resource.triples()), earlier, stamped=True)
        self.steps.setdefault(step, []).append((item, State(resource, step)))
        self.updated[what] += 1


def make_node(node_id: str, model: str, name: str, created: datetime | None = None) -> Resource:
    node = Resource(node_id, model)
    node.set("name", tidy_name(name))
    node.set("createdAt", created)
    return node


def closed(link: Resource, kind: str, at: datetime, until: datetime | None) -> Resource:
    link = link.copy()
    link.others = []
    link.set("linkInvalidatedAt", at)
    link.set("invalidationKind", kind)
    link.set("linkValidUntil", until)
    return link


def forgotten(node: Resource, at: datetime, reason: str) -> Resource:
    node = node.copy()
    node.set("invalidated", True)
    node.set("invalidatedAt", at)
    node.set("invalidationReason", reason or None)
    return node
