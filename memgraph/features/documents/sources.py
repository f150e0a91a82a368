"""A source is a document root with a text waiting to be read: fixed chunks, and a position in a graph of its own."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from memgraph.errors import InvalidInput, NotFound, StoreError
from memgraph.graph.documents import tree
from memgraph.graph.queries import nodes_named
from memgraph.graph.resolve import find_node
from memgraph.graph.transaction import settle
from memgraph.graph.view import Node, View
from memgraph.storage.ids import derived_id
from memgraph.storage.merge import CONFLICT
from memgraph.storage.resource import Resource
from memgraph.storage.terms import Term, encode, ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, first_few

READING, OF_SOURCE = Sys.READING_CLASS, Sys.OF_SOURCE
CHUNK_LENGTH = 16_384
_LINE_END = r"(?:\r\n|\r(?!\n)|\n)"


class Chunks:
    """A text cut up and encoded, which for a long one is slow."""

    def __init__(self, text: str) -> None:
        self.length = len(text)
        self.terms = [Term(encode(text[start : start + CHUNK_LENGTH])) for start in range(0, len(text), CHUNK_LENGTH)]


def source_resources(
    root_id: str,
    text: str | Chunks,
    *,
    source_type: str | None = None,
    position: int = 0,
    last_passage: str | None = None,
    passages: int = 0,
) -> list[Resource]:
    """The graphs that make a document root a source. Positions count code points."""
    chunks = Chunks(text) if isinstance(text, str) else text
    reading = Resource(derived_id("reading", root_id), READING)
    reading.set(OF_SOURCE, ref(root_id))
    reading.set(Sys.SOURCE_TYPE, source_type or None)
    reading.set(Sys.LENGTH, chunks.length)
    reading.set(Sys.CHUNK_LENGTH, CHUNK_LENGTH)
    reading.set(Sys.POSITION, position)
    reading.set(Sys.PASSAGES, passages)
    reading.set(Sys.LAST_PASSAGE, ref(last_passage) if last_passage else None)
    resources = [reading]
    for number, piece in enumerate(chunks.terms):
        chunk = Resource(derived_id("chunk", root_id, number), Sys.SOURCE_CHUNK_CLASS)
        chunk.set(OF_SOURCE, ref(root_id))
        chunk.set(Sys.CHUNK_START, number * CHUNK_LENGTH)
        chunk.set(Sys.TEXT, piece)
        resources.append(chunk)
    return resources


def whole_number(resource: Resource, name: str) -> int:
    value = resource.value(name)
    return max(value, 0) if isinstance(value, int) else 0


def _start(part: tree.Part) -> int:
    return whole_number(part.resource, tree.OFFSET)


def _end(part: tree.Part) -> int:
    return _start(part) + len(part.text)


def read_once(parts: Iterable[tree.Part]) -> Iterator[tree.Part]:
    """A source's passages in the order of its text, and what two merged branches both read only once."""
    for (in_source, _), run in groupby(parts, lambda part: (part.resource.has(tree.OFFSET), part.depth)):
        if not in_source:
            yield from run
            continue
        furthest = None
        for part in sorted(run, key=_start):
            known = furthest.text[_start(part) - _start(furthest) :][: len(part.text)] if furthest else ""
            if not furthest or _end(part) > _end(furthest):
                furthest = part
            if known and part.text.startswith(known):
                rest = Resource.from_triples(part.node.id, part.resource.triples())
                rest.set("content", part.text[len(known) :])
                part = part._replace(resource=rest)
            yield part


class Source:
    def __init__(self, view: View, root: Node, reading: Resource) -> None:
        self.view, self.root, self.reading = view, root, reading
        if reading.has(CONFLICT):
            self._go_on_from_the_furthest()

    def _go_on_from_the_furthest(self) -> None:
        """Two merged branches both read on. Their passages say how far; the next read stores it."""
        if passages := [part for part in tree.walk(self.view, self.root) if part.resource.has(tree.OFFSET)]:
            last = max(passages, key=_end)
            self.reading.set(Sys.POSITION, max(self.position, _end(last)))
            self.reading.set(Sys.PASSAGES, len(passages))
            self.reading.set(Sys.LAST_PASSAGE, ref(last.node.id))
            settle(self.reading, Sys.POSITION, Sys.PASSAGES, Sys.LAST_PASSAGE)

    @classmethod
    def of(cls, view: View, root: Node) -> "Source | None":
        reading = view.get(derived_id("reading", root.id))
        return cls(view, root, reading) if reading else None

    @property
    def length(self) -> int:
        return whole_number(self.reading, Sys.LENGTH)

    @property
    def position(self) -> int:
        return whole_number(self.reading, Sys.POSITION)

    @property
    def done(self) -> bool:
        return self.position >= self.length

    @property
    def status(self) -> str:
        return "completed" if self.done else "reading" if self.position else "pending"

    @property
    def percent(self) -> int:
        return 100 if self.done else 100 * self.position // self.length

    def holds(self, chunks: Chunks) -> bool:
        stored = (self.view.get(derived_id("chunk", self.root.id, number)) for number in range(len(chunks.terms)))
        return self.length == chunks.length and all(
            chunk and chunk.terms(Sys.TEXT) == [piece] for chunk, piece in zip(stored, chunks.terms, strict=True)
        )

    def last_passage(self) -> Node | None:
        """Found from the position, so that its cost does not grow with what has been read."""
        last = self.view.node(self.reading.text(Sys.LAST_PASSAGE))
        if not last or last.model != tree.DOCUMENT or last.id == self.root.id:
            return next(reversed(tree.slots(self.view, self.root.id)), None)
        seen = {last.id}
        while later := [n for n in tree.neighbours(self.view, last.id, "next", outgoing=True) if n.id not in seen]:
            last = later[-1]
            seen.add(last.id)
        return last

    def _unread(self) -> Iterator[str]:
        size = whole_number(self.reading, Sys.CHUNK_LENGTH) or CHUNK_LENGTH
        first, skipped = divmod(self.position, size)
        for number in range(first, -(-self.length // size)):
            chunk = self.view.get(derived_id("chunk", self.root.id, number))
            if not chunk or not (text := chunk.text(Sys.TEXT)[skipped:]):
                raise StoreError(
                    f"The text of {self.view.mention(self.root)} is missing from character {number * size + skipped:,}"
                    ". Restore the commit that loaded it (see `memgraph doctor`), or load it again.",
                    code="missing_text",
                )
            yield text
            skipped = 0

    def peek(self, most: int, ending: str | None = None, times: int = 1) -> tuple[str, bool]:
        """Up to `most` unread characters, through the `times`th `ending`, and whether that was reached.

        A line break in `ending` stands for any kind of line break.
        """
        pattern = re.compile(_LINE_END.join(map(re.escape, re.split(_LINE_END, ending)))) if ending else None
        text, searched = "", 0
        for piece in self._unread():
            text += piece
            more_follows = self.position + len(text) < self.length
            for match in pattern.finditer(text, searched) if pattern else ():
                if match.end() > most or (more_follows and match.end() == len(text)):  # perhaps half of a CR LF
                    break
                searched, times = match.end(), times - 1
                if not times:
                    return text[:searched], True
            if len(text) > most:
                break
        return text[:most], False


def all_sources(view: View) -> list[Source]:
    """Oldest first."""
    found = [
        Source(view, root, reading)
        for reading in view.of_type(READING)
        if (root := view.node(reading.text(OF_SOURCE))) and not root.forgotten
    ]
    return sorted(found, key=lambda source: (source.root.created, source.root.id))


def resolve_source(view: View, reference: str) -> Source:
    try:
        node = find_node(view, reference, tree.DOCUMENT)
        candidates = [node.id] if node else []
    except InvalidInput as ambiguous:  # of several documents, perhaps only one is a source
        candidates = ambiguous.details["candidates"]
    roots = [*filter(None, map(view.node, candidates)), *nodes_named(view, reference, tree.DOCUMENT)]
    found = [source for root in dict.fromkeys(roots) if (source := Source.of(view, root))]
    if len(found) == 1:
        return found[0]
    known = first_few([view.label(source.root) for source in found or all_sources(view)], 8, "; ")
    if found:
        raise InvalidInput(f"{clip(reference)!r} could be {known}. Use the id.", code="ambiguous")
    raise NotFound(
        f"No source is called {clip(reference)!r}. " + (f"Sources: {known}." if known else "source_load adds one.")
    )
