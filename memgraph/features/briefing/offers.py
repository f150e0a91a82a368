"""A memory that an agent may be given unasked, and what is known of that agent."""

import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from memgraph.graph import render
from memgraph.graph.learned import is_learned
from memgraph.graph.view import Node, View
from memgraph.runtime.result import Record
from memgraph.runtime.scopes import Scope
from memgraph.storage.anchors import anchors_of
from memgraph.storage.vocabulary import Sys

T = TypeVar("T")


class ScopeReader(Protocol):
    """Runs a read on each scope, as `read_scopes` does. A hook's also skips what would take too long."""

    def __call__(self, work: Callable[[View], T], /) -> list[tuple[Scope, T]]: ...


class Recipient(NamedTuple):
    client: str = ""
    given: Collection[str] = ()  # the keys of the offers that are still in its context
    transcript: str = ""  # the path of its own, while all of that is in its context
    near: Sequence[str] = ()  # the keys of the learned nodes that bear on its latest prompt, best first


class Offer(NamedTuple):
    id: str
    name: str
    line: str
    reason: str  # start, prompt, file, stale or error
    about: str = ""  # the file, or the brief's heading
    scope: str = "team"
    # Set if the note is stale. Confirming the note changes this value, so that its next change is told too.
    stale_key: str = ""
    files: Sequence[str] = ()  # its anchors' paths
    score: float = 0.0
    terms: Sequence[str] = ()
    learned: bool = False

    @property
    def key(self) -> str:
        """An offer is made once for each key."""
        return self.stale_key or note_key(self.id)

    def data(self) -> Record:
        return Record(self._asdict())


def note_key(node_id: str) -> str:
    """Short, as the ids in replies are."""
    return node_id[:8]


def stale_key(view: View, node: Node) -> str:
    content = view.content(node.id)
    compared_with = repr([content.values(Sys.FINGERPRINT), content.text("anchorCommit")])
    return f"{note_key(node.id)} stale {zlib.crc32(compared_with.encode()):08x}"


def make_offer(view: View, node: Node, reason: str, about: str = "") -> Offer | None:
    """None for a bare name."""
    from memgraph.features.briefing.lines import memory_line  # most events have nothing to say

    line = memory_line(view, node, under_heading=about == "Dead ends")
    if not line:
        return None
    is_stale = "stale: " in line and any(doubt.code == "stale" for doubt in render.doubts(view, node))
    files = [anchor.path for anchor in anchors_of(view.content(node.id)) if not anchor.is_glob]
    offer = Offer(node.id, node.name, line, reason, about, files=files, learned=is_learned(node))
    return offer._replace(stale_key=stale_key(view, node)) if is_stale else offer


def in_scope(scope: Scope, offers: Iterable[Offer]) -> list[Offer]:
    """Marks what is not the team's. What was learned names its source instead."""
    return [
        offer._replace(scope=scope.name, line=offer.line if offer.learned else scope.mark + offer.line)
        for offer in offers
    ]
