"""A commit and its file. docs/format.md defines the format."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from memgraph.storage import nquads
from memgraph.storage.changes import Change, decode_change, encode_change
from memgraph.storage.ids import ID_LENGTH
from memgraph.storage.resource import Resource
from memgraph.storage.terms import BASE, decode, encode, id_of, name_of, quote, ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp
from memgraph.text.decode import decode_unicode

FORMAT_MAJOR = 1
FORMAT = f"{FORMAT_MAJOR}.1"

_SUBJECT = rf"^<{BASE}([0-9a-f]{{{ID_LENGTH}}})>"
_CHECKSUM_LINE = re.compile(rf'{_SUBJECT} {term(Sys.CHECKSUM)} "([^"]*)" <{BASE}\1> \.\n', re.MULTILINE)
_FORMAT_LINE = re.compile(rf'^<[^>]*> {term(Sys.FORMAT)} "(\d+)\.(\d+)"', re.MULTILINE)
_WROTE = re.compile(rf"{term('wrote')}\s*(<[^>]*>)".encode())
_COUNTER, _REPLACES, _REMOVED, _RESERVED = map(term, (Sys.COUNTER, Sys.REPLACES, Sys.REMOVED, Sys.RESERVED))
_CHANGE, _MISSED, _ERASED = map(term, (Sys.CHANGE, Sys.MISSED, Sys.ERASED))

_MECHANICS = {
    _CHANGE,
    _MISSED,
    _ERASED,
    _COUNTER,
    _REPLACES,
    _REMOVED,
    *map(term, (Sys.VERSION_OF, Sys.FORMAT, Sys.CHECKSUM, Sys.SET_VALUED, Sys.IMPORTED_AS)),
}


class UnusableFile(Exception):
    """`state` is "damaged", "edited" (parses, but the checksum is off) or "newer" (a later major format)."""

    def __init__(self, state: str, reason: str) -> None:
        super().__init__(reason)
        self.state = state


class Version(NamedTuple):
    """One graph as one commit left it. `triples` is None for a tombstone.

    `change` is what it did to the versions that it replaces, and `missed` the earlier ones that its writer lacked.
    Both are None where the file does not say.
    """

    graph: str
    commit: str
    counter: int
    replaces: tuple[str, ...]
    triples: list[str] | None
    reserved: bool = False
    change: Change | None = None
    missed: tuple[str, ...] | None = None
    erased: bool = False

    @property
    def rank(self) -> tuple[int, str]:
        return self.counter, self.commit


def version_iri(commit_id: str, graph: str) -> str:
    return f"<{BASE}{commit_id}:{graph}>"


class Commit:
    """`resource` is the commit's own graph, which also describes each of its versions."""

    def __init__(self, resource: Resource, versions: dict[str, Version]) -> None:
        self.id = resource.id
        self.resource = resource
        self.versions = versions

    @classmethod
    def begin(
        cls, commit_id: str, *, message: str, agent: str, time: datetime, parents: Iterable[str], person: str = ""
    ) -> "Commit":
        resource = Resource(commit_id, "Commit")
        resource.set(Sys.FORMAT, FORMAT)
        resource.set("message", message)
        resource.set("agent", agent)
        resource.set(Sys.PERSON, person or None)
        resource.set("time", time)
        resource.set_all("parent", map(ref, parents))
        return cls(resource, {})

    def add(self, version: Version, notes: Mapping[str, Any] | None = None) -> None:
        """`notes` say why the graph changed; they are kept on the version, not in the graph."""
        if not version.replaces and not version.erased:
            version = version._replace(missed=())  # as it will be read back
        self.versions[version.graph] = version
        self.resource.properties.setdefault(term("wrote"), []).append(ref(version.graph))
        facts = [(term(Sys.VERSION_OF), ref(version.graph)), (_COUNTER, encode(version.counter))]
        facts += [(_REPLACES, version_iri(earlier, version.graph)) for earlier in version.replaces]
        facts += [(_MISSED, version_iri(earlier, version.graph)) for earlier in version.missed or ()]
        if version.change is not None:
            facts.append((_CHANGE, encode_change(version.change)))
        flags = {_REMOVED: version.triples is None, _RESERVED: version.reserved, _ERASED: version.erased}
        facts += [(flag, encode(True)) for flag, is_set in flags.items() if is_set]
        facts += [(term(name), encode(note)) for name, note in (notes or {}).items()]
        subject = version_iri(self.id, version.graph)
        self.resource.others += [f"{subject} {predicate} {value}" for predicate, value in facts]

    def drop(self, graphs: Iterable[str]) -> None:
        """Take versions out, with everything that the commit says about them."""
        dropped = {graph for graph in graphs if self.versions.pop(graph, None)}
        subjects = {version_iri(self.id, graph) for graph in dropped}
        self.resource.others = [t for t in self.resource.others if t.partition(" ")[0] not in subjects]
        self.resource.set_all("wrote", map(ref, self.versions))

    def drop_notes(self) -> bool:
        """Take out why each graph changed. False if it did not say."""
        others = self.resource.others
        self.resource.others = [triple for triple in others if name_of(triple.split(" ", 2)[1]).startswith("sys:")]
        return self.resource.others != others

    def drop_changes(self) -> None:
        """For a file whose content was edited, and so may differ from what it says it changed."""
        stated = (_CHANGE, _MISSED)
        self.resource.others = [triple for triple in self.resource.others if triple.split(" ", 2)[1] not in stated]

    def notes(self, graph: str) -> dict[str, Any]:
        subject = version_iri(self.id, graph) + " "
        pairs = (triple.split(" ", 2)[1:] for triple in self.resource.others if triple.startswith(subject))
        return {name_of(key): decode(value) for key, value in pairs if not name_of(key).startswith("sys:")}

    def story(self) -> Resource:
        """The commit's graph without what only reading and merging files needs."""
        story = Resource(self.id)
        story.properties = {key: values for key, values in self.resource.properties.items() if key not in _MECHANICS}
        others = [triple.split(" ", 2) for triple in self.resource.others]
        noted = {subject for subject, predicate, _ in others if predicate not in _MECHANICS}
        story.others = [" ".join(triple) for triple in others if triple[0] in noted]
        return story

    @property
    def time(self) -> datetime:
        time = self.resource.time("time")
        assert time is not None
        return time

    @property
    def file_name(self) -> str:
        return f"{re.sub(r'[-:.]', '', timestamp(self.time))}-{self.id}.nq"

    def serialise(self) -> bytes:
        """The file's bytes. Sets the checksum."""
        self.resource.set(Sys.CHECKSUM, None)
        lines = nquads.quad_lines(ref(self.id), self.resource.triples())
        for version in self.versions.values():
            lines += nquads.quad_lines(ref(version.graph), version.triples or ())
        lines.sort()
        checksum = nquads.digest("".join(lines))
        self.resource.set(Sys.CHECKSUM, checksum)
        lines += nquads.quad_lines(ref(self.id), [f"{ref(self.id)} {term(Sys.CHECKSUM)} {quote(checksum)}"])
        return "".join(sorted(lines)).encode()


def parse_commit(data: bytes) -> Commit:
    """Raises UnusableFile."""
    try:
        text = decode_unicode(data)
    except UnicodeError as error:
        raise UnusableFile("damaged", "it is not UTF-8 text") from error
    try:
        commit = _parse(text)
    except UnusableFile:
        _refuse_if_newer(text)
        raise
    if commit.resource.text(Sys.FORMAT) not in ("1.0", FORMAT):
        _refuse_if_newer(text)
    return commit


def _refuse_if_newer(text: str) -> None:
    """Goes by one line, since a later format may change all the rest."""
    if (stated := _line_with(text, Sys.FORMAT, _FORMAT_LINE)) and int(stated[1]) > FORMAT_MAJOR:
        raise UnusableFile("newer", f"it has format {stated[1]}.{stated[2]}, and this memgraph reads {FORMAT_MAJOR}.x")


def _parse(text: str) -> Commit:
    commit_id, intact = _verify(text)
    graphs = nquads.split_graphs(text) if intact else None
    if graphs is None:
        try:
            text = nquads.canonicalise(text)
        except SyntaxError as error:
            raise UnusableFile("damaged", f"line {error.lineno} is not valid N-Quads") from error
        commit_id, intact = _verify(text)
        graphs = nquads.split_graphs(text)
    if not commit_id or graphs is None:
        raise UnusableFile("damaged", "it is not a whole commit")
    commit = assemble(commit_id, graphs)
    if not intact:
        raise UnusableFile("edited", "its content does not match its checksum")
    return commit


def mentions_any(data: bytes, graphs: set[str]) -> bool:
    """Whether a commit file may hold a version of one of these graphs. Much quicker than parsing it."""
    written = _WROTE.findall(data.replace(b"\0", b""))  # also in a file saved as UTF-16
    return any(id_of(iri.decode(errors="replace")) in graphs for iri in written)


def _line_with(text: str, predicate: str, pattern: re.Pattern[str]) -> re.Match[str] | None:
    # Starting at the first mention is several times quicker than searching from the top.
    return pattern.search(text, text.rfind("\n", 0, max(text.find(term(predicate)), 0)) + 1)


def _verify(text: str) -> tuple[str, bool]:
    line = _line_with(text, Sys.CHECKSUM, _CHECKSUM_LINE)
    if not line:
        return "", False
    return line[1], nquads.digest(text[: line.start()] + text[line.end() :]) == line[2]


def assemble(commit_id: str, graphs: Mapping[str, list[str]]) -> Commit:
    """A commit from its triples by graph IRI. Raises UnusableFile."""
    resource = Resource.from_triples(commit_id, graphs.get(ref(commit_id), ()))
    if resource.time("time") is None:
        raise UnusableFile("damaged", "it does not say when it was written")
    described: dict[str, dict[str, list[str]]] = {}
    for triple in resource.others:
        subject, predicate, value = triple.split(" ", 2)
        described.setdefault(subject, {}).setdefault(predicate, []).append(value)
    versions = {}
    states_changes = resource.text(Sys.FORMAT) != "1.0"
    for iri in resource.terms("wrote"):
        graph = id_of(iri)
        facts = described.get(version_iri(commit_id, graph), {})
        counter = _counter(facts[_COUNTER][0]) if _COUNTER in facts else None
        triples = None if _REMOVED in facts else graphs.get(iri, [])
        if not counter or triples == []:
            raise UnusableFile("damaged", f"its version of {graph} is incomplete")
        replaces = _commits_of(facts.get(_REPLACES))
        change = decode_change(facts[_CHANGE][0]) if _CHANGE in facts else None
        is_stated = change is not None or (states_changes and not replaces)
        missed = _commits_of(facts.get(_MISSED)) if is_stated else None
        reserved, erased = _RESERVED in facts, triples is None and _ERASED in facts
        versions[graph] = Version(graph, commit_id, counter, replaces, triples, reserved, change, missed, erased)
    return Commit(resource, versions)


@lru_cache(maxsize=64)
def _counter(value: str) -> int | None:
    counter = decode(value)
    return counter if isinstance(counter, int) and 0 < counter < 2**62 else None


def _commits_of(version_iris: list[str] | None) -> tuple[str, ...]:
    return tuple(iri[len(BASE) + 1 :][:ID_LENGTH] for iri in version_iris) if version_iris else ()
