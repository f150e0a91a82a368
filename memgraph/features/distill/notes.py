"""Reads a log's entry as the note that memory_remember would have been given."""

import re
from typing import NamedTuple

from memgraph.features.distill.grammar import MODELS, Entry, unwrap
from memgraph.features.remembering.kinds import NoteKind, kind_called
from memgraph.features.remembering.notes import Note
from memgraph.text.intent import states_a_preference
from memgraph.text.tokens import fold_key

_KEYS = {
    **dict.fromkeys(("why", "rationale", "reason"), "why"),
    **dict.fromkeys(("files", "file", "anchorpath"), "files"),
    **dict.fromkeys(("replaces", "supersedes"), "replaces"),
}
_NOTE_OF_MODEL: dict[str, NoteKind] = {
    "Decision": "decision",
    "Pattern": "gotcha",
    "Preference": "preference",
    "Task": "task",
    "Constraint": "fact",
}
_BECAUSE = re.compile(r"\b(?:because|since|so that)\b.+", re.DOTALL)


class LoggedNote(NamedTuple):
    note: Note
    replaces: str


def is_only_a_note(entry: Entry, model: str) -> bool:
    """Whether an entry that names a model is a sentence, and not a name with properties."""
    keys = {fold_key(field.key) for field in entry.fields}
    is_a_note = not keys or not keys.isdisjoint(("files", "file", "replaces"))
    return model in _NOTE_OF_MODEL and keys <= _KEYS.keys() and is_a_note


def kind_of_entry(entry: Entry) -> NoteKind | None:
    """By its label. One that has none, or only a fact's, may still be worded as a preference."""
    kind = kind_called(entry.kind)
    if kind in (None, "fact") and entry.kind.lower() not in MODELS:
        return "preference" if states_a_preference(entry.name if kind else entry.text) else kind
    return kind


def read_note(entry: Entry, model: str = "") -> LoggedNote:
    """Lines that are none of a note's own stay in its text."""
    kind = _NOTE_OF_MODEL.get(model) or kind_of_entry(entry)
    is_labelled = model in _NOTE_OF_MODEL or kind_called(entry.kind)
    lines, given = [entry.name if is_labelled else entry.text], dict[str, str]()
    for field in entry.fields:
        if key := _KEYS.get(fold_key(field.key)):
            given[key] = field.value
        else:
            lines.append(f"{field.key}: {field.value}")
    text, why = "\n".join(lines).strip(), given.get("why", "")
    if kind == "decision" and not why:
        reason = _BECAUSE.search(text)
        if reason:
            why = reason[0].removeprefix("because ")
        else:
            kind, text = "fact", f"{entry.kind}: {text}"
    files = [unwrap(path) for path in re.split(r"[,;\n]", given.get("files", "").strip("[]")) if path.strip()]
    return LoggedNote(Note(text, kind or "fact", why, files), given.get("replaces", ""))
