"""Stages what context files state, each statement once, and sets aside whatever is doubtful."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from memgraph.errors import InvalidInput, NotFound
from memgraph.features.distill import queries
from memgraph.features.distill.grammar import MODELS, Entry, Field, unwrap
from memgraph.features.distill.notes import LoggedNote, is_only_a_note, read_note
from memgraph.features.distill.receipts import Applied
from memgraph.features.remembering.notes import add_note, find_repeat, has_the_words, notes_saying
from memgraph.features.remembering.replacing import read_earlier, supersede
from memgraph.gates.twins import Profile, find_twins, similarity
from memgraph.graph import render
from memgraph.graph.anchors.staging import resolve_anchors
from memgraph.graph.links import open_link
from memgraph.graph.nodes import find_or_make, tidy_name
from memgraph.graph.properties import property_name, set_properties
from memgraph.graph.queries import nodes_named
from memgraph.graph.resolve import explain_miss, find_node, resolve
from memgraph.graph.schema import identifier
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node
from memgraph.runtime.borrowing import borrow_node
from memgraph.runtime.session import Session
from memgraph.storage.ids import derived_id
from memgraph.storage.index.projection import searchable_texts
from memgraph.storage.resource import Resource
from memgraph.text.tokens import fold, fold_key
from memgraph.text.wording import clip

_DOUBTFUL_TWIN, _SAME_CONCEPT = 0.6, 0.8
_PROSE = ("rationale", "description", "understanding", "why")
_NEVER_LINKS = (*_PROSE, "anchorPath", "aliases", "tags")
_NAMED_BY_A_CLAIM = ("Decision", "Pattern", "Insight")
_AS_RECALLED = re.compile(r"(.*?\[\w+ [0-9a-f]{8,20}\])")
# What a hook adds to a line: its files, its author and its age.
_SOURCE = re.compile(r"\s*\([^()]{0,300}(?:just now|\d \w+ ago)\)$")
_WIKI_LINK = re.compile(r"\[\[([^][|]+)(?:\|[^][]*)?\]\]")

Place = tuple[str, int]  # a file's name and a line


class Residue(NamedTuple):
    file: str
    line: int
    text: str
    reason: str


class _Subject(NamedTuple):
    """All that one file says of one node."""

    file: str
    model: str
    entry: Entry

    def statement(self, *parts: object) -> str:
        return derived_id(self.model, fold(self.entry.name), *parts)[:12]

    @property
    def whole(self) -> str:
        """One statement for the whole entry, which stands for the others once all of them are applied."""
        return self.statement("whole", *(f"{field.key}: {field.value}" for field in self.entry.fields))


class _SetAside(Exception):
    pass


class Promotion:
    """One attempt. `refused` holds the lines that the gates objected to in earlier attempts."""

    def __init__(self, tx: Transaction, session: Session, refused: Mapping[Place, str]) -> None:
        self.tx, self._session, self._refused = tx, session, refused
        self._notes: list[tuple[str, Entry, LoggedNote]] = []
        self.residue: list[Residue] = []
        self.created: list[str] = []
        self.updated: list[str] = []
        self.links = 0
        self.origins: dict[str, Place] = {}  # the line behind each staged graph
        self._applied: dict[str, Applied] = {}

    def stage(self, files: Mapping[str, list[Entry]]) -> None:
        self._applied = {file: Applied(self.tx, file) for file in files}
        subjects = [subject for file, entries in files.items() for subject in self._subjects(file, entries)]
        subjects = [subject for subject in subjects if subject.whole not in self._applied[subject.file]]
        # Nodes first, so that a link may name one that comes later.
        nodes = [(subject, self._try_node(subject)) for subject in subjects]
        for file, entry, logged in self._notes:
            try:
                self._note(file, entry, logged)
            except (_SetAside, InvalidInput, NotFound) as objection:
                self._set_aside(file, entry.line, entry.text, str(objection))
        for subject, node in nodes:
            earlier_residue = len(self.residue)
            for field in subject.entry.fields if node else ():
                for relation, model, name in self._targets(field):
                    for single in self._listed(model, name):
                        self._try_link(subject, field, str(node), relation, model, single)
            if node and len(self.residue) == earlier_residue and self._applied[subject.file].added:
                self._applied[subject.file].add(subject.whole)
        for applied in self._applied.values():
            applied.stage_receipt()

    def _set_aside(self, file: str, line: int, text: str, reason: str) -> None:
        self.residue.append(Residue(file, line, clip(text, 200), reason))

    def _subjects(self, file: str, entries: list[Entry]) -> list[_Subject]:
        subjects: dict[tuple[str, str], _Subject] = {}
        models = [self.tx.schema.model(entry.kind) for entry in entries]
        described = {
            entry.text
            for entry, model in zip(entries, models, strict=True)
            if model and not is_only_a_note(entry, model.name)
        }
        for entry, model in zip(entries, models, strict=True):
            if not model or not (model.custom or model.name.lower() in MODELS):
                if entry.is_listed and not _AS_RECALLED.match(entry.text):
                    self._notes.append((file, entry, read_note(entry)))
                elif not self._is_recalled(entry):
                    reason = "recalled text" if entry.is_listed else "narrative; make it a bullet to keep it"
                    self._set_aside(file, entry.line, entry.text, reason)
                continue
            if entry.text not in described and not self._names_a_node(entry, model.name):
                self._notes.append((file, entry, read_note(entry, model.name)))
                continue
            name = subject_name(entry)
            first = _Subject(file, model.name, entry._replace(name=name, fields=[]))
            fields = subjects.setdefault((model.name, fold(name)), first).entry.fields
            for field in entry.fields:
                if field.key and field.value:
                    fields.append(field)
                elif field.value:
                    self._set_aside(file, field.line, field.value, "no key before it; write key: value")
        return list(subjects.values())

    def _names_a_node(self, entry: Entry, model: str) -> bool:
        """Whether it is about a node that is stored."""
        if _AS_RECALLED.match(entry.name):
            return True
        stored = nodes_named(self.tx, entry.name, model)
        return any(not has_the_words(self.tx.content(node.id), entry.name) for node in stored)

    def _note(self, file: str, entry: Entry, logged: LoggedNote) -> None:
        """Raises before it stages anything."""
        tx, note, place = self.tx, logged.note, (file, entry.line)
        statement = derived_id("note", fold(note.text))[:12]
        if not note.text or statement in self._applied[file]:
            return
        if reason := self._refused.get(place):
            raise _SetAside(reason)
        if not find_repeat(tx, note):
            if outdated := next(notes_saying(tx, note), None):
                raise _SetAside(f"{tx.mention(outdated)} was forgotten or replaced; memory_remember brings it back")
            earlier = read_earlier(tx, resolve(tx, logged.replaces)) if logged.replaces else None
            note = note._replace(files=[path for path in note.files if self._is_anchor(place, path)])
            staged = set(tx.changes)
            node = add_note(tx, self._session, note, earlier.node if earlier else None, source=file)
            if earlier:
                supersede(tx, node, earlier, note.why)
            self.origins |= dict.fromkeys(tx.changes.keys() - staged, place)
            self.created.append(node.id)
        self._applied[file].add(statement)

    def _is_anchor(self, place: Place, path: str) -> bool:
        try:
            resolve_anchors(self.tx.checkout, path)
        except (InvalidInput, NotFound) as error:
            self._set_aside(*place, f"files: {path}", f"the note is kept without it. {error}")
            return False
        return True

    def _is_recalled(self, entry: Entry) -> bool:
        """A line of a reply or an injection, pasted back with nothing added."""
        label = _AS_RECALLED.match(entry.text)
        node = label and not entry.fields and find_node(self.tx, label[1], forgotten=True)
        if not label or not node or not fold(label[1]).startswith(fold(node.name)):
            return False
        rest = _SOURCE.sub("", entry.text[label.end() :]).replace(f"({render.marks(self.tx, node)})", "").lstrip(" :")
        return not rest or _repeats(self.tx.content(node.id), rest)

    def _try_node(self, subject: _Subject) -> str | None:
        try:
            return self._node(subject)
        except (_SetAside, InvalidInput) as objection:
            self._set_aside(subject.file, subject.entry.line, subject.entry.text, str(objection))
            return None

    def _node(self, subject: _Subject) -> str | None:
        tx, entry, applied = self.tx, subject.entry, self._applied[subject.file]
        if reason := self._refused.get((subject.file, entry.line)):
            raise _SetAside(reason)
        found = find_node(tx, entry.name, None if _AS_RECALLED.match(entry.name) else subject.model, forgotten=True)
        if not found or found.forgotten:
            if subject.statement() in applied:
                return None  # it was promoted, and then forgotten or erased
            if found:
                raise _SetAside(f"{tx.mention(found)} was forgotten; if it holds again, use memory_store_resource")
        elif found.model != subject.model:
            raise _SetAside(f"{tx.mention(found)} is no {subject.model}")
        node = tx.content(found.id) if found else find_or_make(tx, subject.model, entry.name)
        before, statements = node.triples(), {subject.statement()}
        for statement, key, value in self._properties(subject):
            if statement not in applied and not (found and key in _PROSE and _repeats(node, value, key)):
                set_properties(node, {key: value})
            statements.add(statement)
        if not found:
            self._vet(subject, node)
        if not found or node.triples() != before:
            node.set("sourceContext", subject.file)
            tx.put(node)
            self.origins[node.id] = subject.file, entry.line
            if node.id not in (*self.created, *self.updated):
                (self.updated if found else self.created).append(node.id)
        applied.add(*statements)
        return node.id

    def _properties(self, subject: _Subject) -> Iterator[tuple[str, str, str]]:
        """In the file's order, so later values win. The count tells a value that returns from its first time."""
        values: dict[str, list[str]] = {}
        for field in subject.entry.fields:
            if not self._targets(field):
                key = identifier(field.key, "property") if " " in field.key or field.key[0].isupper() else field.key
                key = known if (known := property_name(key)) in _NEVER_LINKS else key
                value = ",".join(_items(field.value)) if key in ("aliases", "tags") else field.value
                if value not in (earlier := values.setdefault(key, []))[-1:]:
                    yield subject.statement(key, value, earlier.count(value)), key, value
                    earlier.append(value)

    def _vet(self, subject: _Subject, node: Resource) -> None:
        tx = self.tx
        if not subject.entry.fields:
            key = "rationale" if subject.model == "Decision" else "description"
            raise _SetAside(f"only a name; add an indented line such as `{key}: ...`")
        named = {fold(name) for field in subject.entry.fields for _, _, name in self._targets(field)}
        similar = [twin.node for twin in find_twins(tx, node) if twin.similarity >= _DOUBTFUL_TWIN]
        similar += _similarly_named(tx, node)
        if subject.model in _NAMED_BY_A_CLAIM:
            similar += nodes_named(tx, subject.entry.name, *_NAMED_BY_A_CLAIM)
        for other in similar:
            if fold(other.name) not in named:
                raise _SetAside(f"near duplicate of {tx.label(other)}; use that name, or link to it")

    def _targets(self, field: Field) -> list[tuple[str, str | None, str]]:
        """The links that the line states, as relation, model and name. Empty for a property."""
        schema = self.tx.schema
        if fold_key(field.key) in ("concepts", "concept"):
            return [("hasConcept", "Concept", name.removeprefix("Concept/")) for name in _items(field.value)]
        if property_name(field.key) in _NEVER_LINKS:
            return []
        relation, targets = schema.relation(field.key), list[tuple[str, str | None, str]]()
        for part in re.split(r"\n|[,;]\s*(?=[`*]*[A-Z]\w+ ?/)", _WIKI_LINK.sub(r"\1", field.value)):
            prefix, slash, name = unwrap(part).partition("/")
            model = schema.model(prefix) if slash else None
            if model and (relation or model.name == prefix.strip()):  # project/settings.py is a path
                targets.append((field.key, model.name, unwrap(name)))
            elif targets and "\n" not in field.value:  # the comma was part of a name
                targets[-1] = (*targets[-1][:2], f"{targets[-1][2]}, {part}")
            elif relation:
                targets.append((field.key, None, unwrap(part)))
            else:
                return []
        return targets

    def _listed(self, model: str | None, name: str) -> list[str]:
        """`Redis, Kafka` is two names if both are known and the whole is not."""
        parts = _items(name)
        with suppress(InvalidInput):
            if parts and parts != [name] and not find_node(self.tx, name, model, forgotten=True):
                return parts if all(find_node(self.tx, part, model, forgotten=True) for part in parts) else [name]
        return [name]

    def _try_link(
        self, subject: _Subject, field: Field, source: str, relation: str, model: str | None, name: str
    ) -> None:
        tx, place = self.tx, (subject.file, field.line)
        statement = subject.statement(fold_key(relation), model, fold(name))
        if statement in self._applied[subject.file]:
            return
        try:
            if reason := self._refused.get(place):
                raise _SetAside(reason)
            if not tx.schema.relation(relation):
                raise _SetAside(f"unknown relation {relation!r}; memory_reflect lists them and memory_link adds one")
            target = self._target(model, name, place)
            if target.id == source:
                raise _SetAside("it links the node to itself")
            linked = open_link(tx, source, relation, target.id)
        except (_SetAside, InvalidInput) as objection:
            self._set_aside(*place, f"{field.key}: {field.value}", str(objection))
            return
        self.origins[linked.link.id] = place
        self.links += linked.created
        self._applied[subject.file].add(statement)

    def _target(self, model: str | None, name: str, place: Place) -> Node:
        tx = self.tx
        if found := find_node(tx, borrow_node(tx, self._session, name, model), model):
            return found
        if model != "Concept" or find_node(tx, name, model, forgotten=True):
            raise _SetAside(explain_miss(tx, name, model))
        concept = find_or_make(tx, model, name)
        if (twins := find_twins(tx, concept)) and twins[0].similarity >= _SAME_CONCEPT:
            return twins[0].node
        tx.put(concept)
        self.origins[concept.id] = place
        self.created.append(concept.id)
        return resolve(tx, concept.id)


def subject_name(entry: Entry) -> str:
    recalled = _AS_RECALLED.match(entry.name)
    return tidy_name(recalled[1] if recalled else entry.name)


def _similarly_named(tx: Transaction, node: Resource) -> list[Node]:
    """The gate's quick search is for near copies, and can miss a name with a word more or less."""
    profile = Profile(node)
    return [
        other
        for other in queries.named_almost(tx, node.text("name"), node.type)
        if tx.is_current(other) and similarity(profile, Profile(tx.content(other.id))) >= _DOUBTFUL_TWIN
    ]


def _items(value: str) -> list[str]:
    value = _WIKI_LINK.sub(r"\1", value)
    inner = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    return [item for part in re.split(r"[,;\n、，]", inner) if (item := unwrap(part).strip("'"))]


def _repeats(node: Resource, value: str, key: str | None = None) -> bool:
    """Whether the node says this already, perhaps at greater length than recall showed."""
    said = fold(_SOURCE.sub("", value).replace("&lt;", "<")).rstrip(".")
    clipped = said.endswith("…") or value.endswith("...") or not (key and node.has(key))
    texts = [fold(text).rstrip(".") for text in searchable_texts(node)]
    return any(said.strip("…") in text if clipped else said == text for text in texts)
