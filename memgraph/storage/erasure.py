"""What the tombstones of `memgraph erase` cover, and taking that out of a commit."""

import json
import re
from collections.abc import Iterator

from memgraph.storage.changes import content_of, origins_of
from memgraph.storage.commit import Commit, Version
from memgraph.storage.resource import Resource
from memgraph.storage.terms import lexical, name_of, ref
from memgraph.storage.vocabulary import Sys

ERASED_MESSAGE = "[erased]"
MASK = "█"
TOMBSTONE_TERMS = (Sys.ERASES, Sys.ERASES_LINEAGE, Sys.ERASES_MESSAGE, Sys.ERASES_SPAN)
_OWNERS = ("linkSource", "linkTarget", Sys.OF_SOURCE)
_NOT_SAID = frozenset({"capturedBy", "linkRelation", "invalidationKind", "trigger", "sourceContext", "anchorPath"})
_DISTINCTIVE_LENGTH, _TELLING_LENGTH = 25, 8
_KEY_LIKE = re.compile(r"\b(?=\w{8})(?=[^\W\d]*+\d)(?=\d*+[^\W\d])\w+")


def is_tombstone(commit: Commit) -> bool:
    return commit.resource.has(Sys.ERASES)


def resource_in(version: Version) -> Resource:
    return Resource.from_triples(version.graph, version.triples or ())


def lineages_of(version: Version) -> set[tuple[str, str]]:
    """Its graph with each of its origins."""
    return {(version.graph, origin) for origin in origins_of(content_of(resource_in(version)))}


def owners_of(version: Version) -> set[str]:
    """The ends of a link, or the source of a piece of text."""
    resource = resource_in(version)
    return {resource.text(name) for name in _OWNERS if resource.has(name)}


def telling_texts(text: str) -> Iterator[str]:
    """The parts that others are unlikely to have said by chance. A short phrase of plain words is none."""
    for line in map(str.strip, text.splitlines()):
        is_plain = re.fullmatch(r"[^\W\d_]+(?:[ ,'-]+[^\W\d_]+)*[.!?:]?", line[: _DISTINCTIVE_LENGTH + 1])
        if len(line) >= _DISTINCTIVE_LENGTH or (len(line) >= _TELLING_LENGTH and not is_plain):
            yield line
        yield from _KEY_LIKE.findall(line)


def written_in(resource: Resource) -> Iterator[tuple[str, str]]:
    """Each text that people wrote in it, with its property."""
    for predicate, values in resource.properties.items():
        name = name_of(predicate)
        if name == Sys.TEXT or not (name.startswith("sys:") or name in _NOT_SAID):
            yield from ((name, lexical(value)) for value in values if value[-1] == '"')


def said_by(resource: Resource) -> Iterator[str]:
    """The telling parts of its texts."""
    for name, text in written_in(resource):
        is_mere_name = name in ("name", "label", "aliases", "tags") and len(text) < _DISTINCTIVE_LENGTH
        yield from _KEY_LIKE.findall(text) if is_mere_name else telling_texts(text)


class Erasures:
    def __init__(self) -> None:
        self.tombstones: set[str] = set()
        self.graphs: set[str] = set()  # a tombstone of format 1.0 covers every lineage
        self.lineages: set[tuple[str, str]] = set()
        self.messages: set[str] = set()
        self.spans: set[tuple[str, int, int]] = set()
        self.named: set[str] = set()  # the graphs of `lineages`
        self.survivors: set[str] = set()  # those of them that have another lineage too

    def add(self, tombstone: Commit) -> None:
        about = tombstone.resource
        self.tombstones.add(tombstone.id)
        self.messages.update(about.texts(Sys.ERASES_MESSAGE))
        for entry in (*about.values(Sys.ERASES_LINEAGE), *about.values(Sys.ERASES_SPAN)):
            match entry:
                case [str(graph), str(origin)]:
                    self.add_lineage(graph, origin)
                case [str(graph), int(start), int(end)] if 0 <= start < end:
                    self.spans.add((graph, start, end))
        if not any(map(about.has, TOMBSTONE_TERMS[1:])):
            self.graphs.update({*about.texts(Sys.ERASES)} - {tombstone.id})

    def add_lineage(self, graph: str, origin: str) -> None:
        self.lineages.add((graph, origin))
        self.named.add(graph)

    def describe_in(self, tombstone: Commit, unique: set[str]) -> None:
        """A reader of format 1.0 erases whole graphs, so it is told only of those that have no other lineage.

        Naming the tombstone itself makes such a reader purge its index.
        """
        tombstone.resource.set_all(Sys.ERASES, map(ref, {tombstone.id, *unique}))
        tombstone.resource.set_all(Sys.ERASES_LINEAGE, map(list, self.lineages))
        tombstone.resource.set_all(Sys.ERASES_MESSAGE, map(ref, self.messages))
        tombstone.resource.set_all(Sys.ERASES_SPAN, map(list, self.spans))

    def as_json(self) -> str:
        return json.dumps({name: sorted(members) for name, members in vars(self).items()})

    @classmethod
    def from_json(cls, text: str | None) -> "Erasures":
        erasures = cls()
        for name, members in json.loads(text or "{}").items():
            setattr(erasures, name, {tuple(member) if isinstance(member, list) else member for member in members})
        return erasures

    def is_gone(self, graph: str) -> bool:
        """Nothing is left of it, so its links go too."""
        return graph in self.graphs or (graph in self.named and graph not in self.survivors)

    def survivors_in(self, commit: Commit) -> set[str]:
        """The erased graphs of which it holds another lineage."""
        versions = [commit.versions[graph] for graph in self.named.intersection(commit.versions)]
        return {v.graph for v in versions if v.triples and self.lineages.isdisjoint(lineages_of(v))}

    def covers(self, version: Version) -> bool:
        if self.is_gone(version.graph):
            return True
        if version.graph in self.named and version.triples and not self.lineages.isdisjoint(lineages_of(version)):
            return True
        return any(map(self.is_gone, owners_of(version)))

    def apply(self, commit: Commit) -> bool:
        """Take out what is covered. True if there was any. Clones that each do this get the same bytes."""
        if not (self.graphs or self.lineages or self.messages or self.spans):
            return False
        doomed = [version for version in commit.versions.values() if not version.erased and self.covers(version)]
        # What an erasure in format 1.0 left has no mark, and no text either.
        changed = any(v.triples or v.change or commit.notes(v.graph) for v in doomed)
        if commit.id in self.messages:
            changed |= commit.drop_notes()
        if commit.id in self.messages or (doomed and not self._keeps_message(commit, doomed)):
            changed |= commit.resource.text("message") != ERASED_MESSAGE
            commit.resource.set("message", ERASED_MESSAGE)
        if doomed:
            commit.drop(version.graph for version in doomed)
        for version in doomed:
            commit.add(version._replace(triples=None, change=None, missed=None, erased=True))
        for graph, start, end in self.spans:
            if graph in commit.versions:
                changed |= _mask(commit, commit.versions[graph], start, end)
        return changed

    def _keeps_message(self, commit: Commit, doomed: list[Version]) -> bool:
        """It is another node's story too, and at most names what is erased."""
        if any(version.graph in self.graphs or owners_of(version) & self.graphs for version in doomed):
            return False
        erased = {version.graph for version in doomed}
        others = (resource_in(version) for graph, version in commit.versions.items() if graph not in erased)
        message = commit.resource.text("message")
        quotes = any(text in message for version in doomed for text in said_by(resource_in(version)))
        return not quotes and any(other.has("name") for other in others)


def _mask(commit: Commit, version: Version, start: int, end: int) -> bool:
    """The length stays, as positions in the source count on it."""
    chunk = resource_in(version)
    text = chunk.text(Sys.TEXT)
    masked = text[:start] + MASK * len(text[start:end]) + text[end:]
    if masked != text:
        chunk.set(Sys.TEXT, masked)
        commit.versions[version.graph] = version._replace(triples=chunk.triples())
    return masked != text
