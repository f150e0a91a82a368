"""The kinds of note, and the resource that each becomes."""

from typing import Literal, NamedTuple

from memgraph.features.state.model import DEAD_END
from memgraph.graph.nodes import new_node
from memgraph.graph.transaction import Transaction
from memgraph.storage.resource import Resource
from memgraph.text.tokens import fold_key

NoteKind = Literal["fact", "decision", "gotcha", "dead_end", "preference", "question", "task"]


class Form(NamedTuple):
    model: str
    text_key: str
    relation: str  # to the project
    why_key: str = "why"
    trigger: str | None = None


FORMS: dict[NoteKind, Form] = {
    "fact": Form("Insight", "understanding", "appliesTo"),
    "decision": Form("Decision", "understanding", "affects", "rationale", "decision"),
    "gotcha": Form("Pattern", "description", "appliesTo"),
    "dead_end": Form(DEAD_END, "description", "appliesTo"),
    "preference": Form("Preference", "description", "appliesTo"),
    "question": Form("Insight", "understanding", "questions", trigger="question"),
    "task": Form("Task", "description", "partOf"),
}
_OTHER_WORDS: dict[NoteKind, str] = {
    "fact": "note finding insight convention learned",
    "decision": "decided",
    "gotcha": "pitfall trap warning caveat surprise lesson",
    "dead_end": "failed ruledout",
    "preference": "prefers",
    "question": "openquestion",
    "task": "todo next",
}
_KIND_BY_WORD = {word: kind for kind, words in _OTHER_WORDS.items() for word in (fold_key(kind), *words.split())}


def kind_called(word: str) -> NoteKind | None:
    """Whatever its case and spacing, or by another usual word."""
    return _KIND_BY_WORD.get(fold_key(word))


def kind_of(node: Resource) -> NoteKind:
    """The nearest kind, also for what another tool wrote."""
    if node.text("trigger") == "question":
        return "question"
    return next((kind for kind, form in FORMS.items() if form.model == node.type), "fact")


def new_note(tx: Transaction, kind: NoteKind, title: str, text: str, why: str) -> Resource:
    """Not staged."""
    form = FORMS[kind]
    node = new_node(tx, form.model, title)
    node.set(form.text_key, text)
    node.set(form.why_key, why or None)
    node.set("trigger", form.trigger)
    if kind == "gotcha":
        node.set("kind", kind)
    if kind == "preference":
        node.set("label", node.text("name"))
    return node
