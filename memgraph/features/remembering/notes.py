"""Stages a note: the node, its anchors, and its link to what it is about."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.features.remembering.kinds import FORMS, NoteKind, new_note
from memgraph.features.remembering.mentions import mentioned_files
from memgraph.features.remembering.titles import titles_for
from memgraph.features.state.writing import approve
from memgraph.gates.twins import find_twins
from memgraph.graph.anchors.staging import anchor_node
from memgraph.graph.learned import is_learned
from memgraph.graph.links import open_link
from memgraph.graph.nodes import find_or_make
from memgraph.graph.queries import nodes_called
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node
from memgraph.runtime.session import Session
from memgraph.search.candidates import best_matches
from memgraph.storage.identity import shared_name
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.storage.stores import DEFAULT_PROJECT
from memgraph.storage.vocabulary import Sys
from memgraph.text.numbers import with_digits
from memgraph.text.wording import clip

_NUMBER = re.compile(r"\b\d+(?:[.,]\d+)*")


class Note(NamedTuple):
    text: str
    kind: NoteKind = "fact"
    why: str = ""
    files: Sequence[str] = ()
    title: str = ""


def find_repeat(tx: Transaction, note: Note) -> Node | None:
    """The current note that has the same words."""
    return next(filter(tx.is_current, notes_saying(tx, note)), None)


def notes_saying(tx: Transaction, note: Note) -> Iterator[Node]:
    """Those that have the same words, forgotten and replaced ones too."""
    titles = [note.title] if note.title else titles_for(note.text)
    draft = new_note(tx, note.kind, titles[0], note.text, note.why)
    candidates = [node for title in titles for node in nodes_called(tx, title)]
    candidates += [twin.node for twin in find_twins(tx, draft)]
    for node in candidates:
        # A plain fact adds nothing to the same words under a more exact kind.
        fits = note.kind == "fact" or (node.model, node.trigger) == (draft.type, draft.text("trigger"))
        if fits and not is_learned(node) and has_the_words(tx.content(node.id), note.text):
            yield node


def has_the_words(node: Resource, text: str) -> bool:
    return _bare(main_text(node)) == _bare(text)


def reason_of(node: Resource) -> str:
    return node.text("rationale") or node.text("why")


def differs(node: Resource, note: Note) -> bool:
    """In any detail that the note gives."""
    is_retitled = note.title not in ("", node.text("name"))
    return main_text(node) != note.text or note.why not in ("", reason_of(node)) or is_retitled


def _bare(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!。")


def with_other_numbers(tx: Transaction, node: Node, text: str) -> Node | None:
    """A current note that says the same but for its numbers: most likely one that this should have replaced."""
    pattern, numbers = _NUMBER.subn("0", with_digits(_bare(text)))
    for other in best_matches(tx, text, 5) if numbers else ():
        is_alike = _NUMBER.sub("0", with_digits(_bare(main_text(tx.content(other.id))))) == pattern
        if is_alike and other.id != node.id and tx.is_current(other):
            return other
    return None


def add_to(tx: Transaction, repeated: Node, note: Note) -> None:
    """A repeat may bring a first reason, or more files."""
    node = tx.content(repeated.id)
    if note.why and not reason_of(node):
        node.set("why", note.why)
        tx.put(node)
    if note.files:
        anchor_node(tx, repeated.id, note.files)


def add_note(
    tx: Transaction, session: Session, note: Note, replaced: Node | None = None, *, source: str | None = None
) -> Node:
    """`source` is the context file that it came from."""
    resource = new_note(tx, note.kind, _free_title(tx, note, replaced), note.text, note.why)
    resource.set("sourceContext", source)
    approve(tx, resource)  # dead ends are let through only so
    # Its words are its own, or it would be a repeat. So the Unique gate names a near twin and does not refuse.
    if any(twin.node != replaced for twin in find_twins(tx, resource)):
        tx.twin_overrides.add(resource.id)
    files = note.files or (mentioned_files(tx.checkout, note.text) if tx.checkout else [])
    if files:
        anchor_node(tx, resource.id, files)
    _link_to_subject(tx, session, resource, note.kind)
    node = tx.node(resource.id)
    assert node is not None
    return node


def _free_title(tx: Transaction, note: Note, replaced: Node | None) -> str:
    def holders(title: str) -> list[Node]:
        return [node for node in nodes_called(tx, title) if node != replaced and tx.is_current(node)]

    if not note.title:
        titles = titles_for(note.text)
        numbered = (f"{titles[0]} ({number})" for number in count(2))
        return next(title for title in chain(titles, numbered) if not holders(title))
    if taken := holders(note.title):
        raise InvalidInput(
            f"{tx.mention(taken[0])} has that title. To put this in its place, pass replaces={tx.short(taken[0].id)}; "
            "to keep both, give another title or none.",
            code="title_taken",
        )
    return note.title


def _link_to_subject(tx: Transaction, session: Session, note: Resource, kind: NoteKind) -> None:
    """A personal note is about the user, and any other about the project."""
    is_private = tx.project.path.parent == session.settings.personal_store
    if is_private and tx.project.name == DEFAULT_PROJECT:
        user = _subject(tx, "Person", session.settings.person or "The user")
        ends = (user, "hasPreference", note.id) if kind == "preference" else (note.id, "appliesTo", user)
        _imply_link(tx, *ends)
        return
    name = tx.project.name
    if is_private or name == DEFAULT_PROJECT:
        name = shared_name(tx.checkout.root) if tx.checkout else "This project"
    _imply_link(tx, note.id, FORMS[kind].relation, _subject(tx, "Project", name))


def _imply_link(tx: Transaction, source: str, relation: str, target: str) -> None:
    link = open_link(tx, source, relation, target).content
    link.set(Sys.IMPLIED, True)
    tx.put(link)


def _subject(tx: Transaction, model: str, name: str) -> str:
    for title in (clip(name, 150), f"{clip(name, 150)} ({model.lower()})"):
        known = [node for node in nodes_called(tx, title) if node.model == model and tx.is_current(node)]
        if known:
            return known[0].id
    node = find_or_make(tx, model, clip(name, 150))
    if _is_refused_as_a_name(tx, node):  # a repository may be called notes or misc
        node = find_or_make(tx, model, title)
    node.set(Sys.IMPLIED, True)
    tx.put(node)
    tx.twin_overrides.add(node.id)
    return node.id


def _is_refused_as_a_name(tx: Transaction, node: Resource) -> bool:
    from memgraph.gates.findings import RED
    from memgraph.gates.validation import validate_alone

    return any(finding.level == RED and finding.path == "name" for finding in validate_alone(tx, [node]))
