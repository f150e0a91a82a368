"""What is stored of the code that a note is about, and what has changed since."""

import difflib
import re
from collections import Counter
from contextlib import suppress
from typing import Annotated, Any

import msgspec

from memgraph.graph.anchors.renames import Signature, signature_of
from memgraph.storage.anchors import Anchor
from memgraph.storage.index.projection import searchable_texts
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.code_lines import Line, code_lines
from memgraph.text.digest import digest
from memgraph.text.named_lines import defined_name, named_lines
from memgraph.text.redaction import redact
from memgraph.text.symbols import find_definitions, has_grammar
from memgraph.text.wording import clip

_LONGEST_QUOTE, _SHOWN = 200, 90
_MOST_QUOTES, _MOST_LINES = 16, 400
_LINE_DIGEST = 4
_ALIKE = 0.6


class NamedLine(msgspec.Struct, omit_defaults=True):
    digest: str
    tokens: Annotated[int, msgspec.Meta(ge=1, le=1_000)]
    text: str
    name: str  # a word by which to know the line after a change
    times: int = 1
    whole: bool = True
    # If other lines have its name too: the digests of the nearest unique lines above and below, or "" for none.
    between: tuple[str, str] | None = None


class Body(msgspec.Struct):
    """A symbol's definition."""

    digests: list[str]  # of the normal form of each overload
    verbatim: str  # of the text, which holds whichever version of a grammar reads it
    lines: str  # a short digest of each line; these and the quotes serve only to say what changed
    quotes: dict[str, str]


class Fingerprint(msgspec.Struct, omit_defaults=True):
    anchor: str
    file: str = ""  # the digest of the whole text: while it is the same, nothing need be parsed
    body: Body | None = None
    lines: Annotated[list[NamedLine], msgspec.Meta(max_length=50)] = []
    signature: Signature | None = msgspec.field(default=None, name="likeness")  # its key in commits
    unchecked: bool = False  # git ignores the file, or the note was confirmed when its code had gone


def fingerprints_of(node: Resource) -> list[Fingerprint]:
    found = []
    for value in node.values(Sys.FINGERPRINT):
        with suppress(msgspec.ValidationError):
            found.append(msgspec.convert(value, Fingerprint))
    return found


def quoted_code(node: Resource) -> list[str]:
    """The lines of code that its fingerprints hold verbatim."""
    quotes = []
    for fingerprint in fingerprints_of(node):
        quotes += [line.text for line in fingerprint.lines]
        quotes += fingerprint.body.quotes.values() if fingerprint.body else ()
    return quotes


def as_value(fingerprint: Fingerprint) -> Any:
    return msgspec.to_builtins(fingerprint)


def what_it_says(node: Resource) -> str:
    """The note's words. Its paths are left out, as they name the file and nothing in it."""
    paths = node.texts("anchorPath")
    return "\n".join([node.text("name"), *(text for text in searchable_texts(node) if text not in paths)])


def take_fingerprint(anchor: Anchor, text: str, note: str) -> Fingerprint | None:
    """None if the file lacks the anchor's symbol."""
    fingerprint = Fingerprint(str(anchor), digest(text), signature=signature_of(text))
    note = re.sub(rf"\S*{re.escape(anchor.path.rpartition('/')[2])}\b", " ", note) if "." in anchor.path else note
    if anchor.symbol and has_grammar(anchor.path):
        fingerprint.body = _body(anchor, text, note)
        return fingerprint if fingerprint.body else None
    code = code_lines(text, anchor.path)
    symbol = _spelled_in(text, anchor.symbol)
    if anchor.symbol and not symbol:
        return None
    for line in dict.fromkeys(named_lines(note, code.lines, symbol)):
        times = max(code.occurrences(line.digest, len(line.tokens), whole=line.whole), 1)
        name = defined_name(line) or max(line.tokens, key=len)
        name = name if name in _quote(line) else ""
        has_namesakes = sum(defined_name(other) == name for other in code.lines) > 1
        between = _unique_neighbours(line, code.lines) if name and has_namesakes else None
        fingerprint.lines.append(
            NamedLine(line.digest, len(line.tokens), _quote(line), name, times, line.whole, between)
        )
    return fingerprint


def _unique_neighbours(line: Line, lines: list[Line]) -> tuple[str, str]:
    times = Counter(other.tokens for other in lines)
    place = lines.index(line)
    above = next((other.digest for other in reversed(lines[:place]) if times[other.tokens] == 1), "")
    below = next((other.digest for other in lines[place + 1 :] if times[other.tokens] == 1), "")
    return above, below


def _lines_between(above: str, below: str, lines: list[Line]) -> list[Line]:
    """Empty if either neighbour has gone."""
    digests = [line.digest for line in lines]
    if not {above, below} <= {"", *digests}:
        return []
    start = digests.index(above) + 1 if above else 0
    return lines[start : digests.index(below) if below else None]


def _spelled_in(text: str, symbol: str) -> str:
    """The symbol, or else its last part, as a nested key such as server.port stands in a file."""
    for name in (symbol, re.split(r"\.|::", symbol)[-1]):
        if name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
            return name
    return ""


def _body(anchor: Anchor, text: str, note: str) -> Body | None:
    found = find_definitions(text, anchor.path, anchor.symbol)
    if not found:
        return None
    source = "\n".join(one.text for one in found)
    lines = code_lines(source, anchor.path).lines[:_MOST_LINES]
    quoted = [*named_lines(note, lines), *lines][:_MOST_QUOTES]
    return Body(
        digests=sorted({digest(one.normal_form()) for one in found}),
        verbatim=digest(source),
        lines=" ".join(line.digest[:_LINE_DIGEST] for line in lines),
        quotes={line.digest[:_LINE_DIGEST]: _quote(line) for line in quoted},
    )


def _quote(line: Line) -> str:
    return clip(redact(line.text, []), _LONGEST_QUOTE)


def changes_since(fingerprint: Fingerprint, anchor: Anchor, text: str) -> list[str]:
    """In words. Empty if what the note is about is as it was."""
    if fingerprint.unchecked or fingerprint.file == digest(text):
        return []
    if fingerprint.body and has_grammar(anchor.path):
        return _changes_of_body(fingerprint.body, anchor, text)
    code = code_lines(text, anchor.path)
    known = {line.digest for line in fingerprint.lines}
    return [
        _what_became_of(old, code.lines, known)
        for old in fingerprint.lines
        if not code.still_has(old.digest, old.tokens, old.times, whole=old.whole)
    ]


def _what_became_of(old: NamedLine, lines: list[Line], known: set[str]) -> str:
    if old.between:
        lines = _lines_between(*old.between, lines)
    others = [line for line in lines if line.digest not in known]
    redefined = [_quote(line) for line in others if old.name and defined_name(line) == old.name]
    holding = [_quote(line) for line in others if old.name in line.tokens]
    nearest = difflib.get_close_matches(old.text, redefined, 1, 0) or difflib.get_close_matches(
        old.text, holding, 1, _ALIKE
    )
    if nearest:
        return _is_now(old.text, nearest[0])
    return f"{clip(old.text, _SHOWN)} {'has changed or gone' if old.between else 'is gone'}"


def _changes_of_body(body: Body, anchor: Anchor, text: str) -> list[str]:
    found = find_definitions(text, anchor.path, anchor.symbol)
    symbol = clip(anchor.symbol, _SHOWN)
    if not found:
        return [f"{symbol} is gone"]
    source = "\n".join(one.text for one in found)
    if body.verbatim == digest(source) or {*body.digests} <= {digest(one.normal_form()) for one in found}:
        return []
    old = body.lines.split()[:_MOST_LINES]
    new = code_lines(source, anchor.path).lines[:_MOST_LINES]
    matcher = difflib.SequenceMatcher(None, old, [line.digest[:_LINE_DIGEST] for line in new], autojunk=False)
    replaced, others = [], []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal":
            continue
        removed = [body.quotes[line] for line in old[old_start:old_end] if line in body.quotes]
        added = [_quote(line) for line in new[new_start:new_end]]
        if removed and added:
            replaced.append(_is_now(removed[0], difflib.get_close_matches(removed[0], added, 1, 0)[0]))
        elif added:
            others.append(f"{symbol} now has {clip(added[0], _SHOWN)}")
        elif removed:
            others.append(f"{symbol} no longer has {clip(removed[0], _SHOWN)}")
    return replaced + others or [f"{symbol} has changed"]


def _is_now(old: str, new: str) -> str:
    if old == new:  # the difference is in a secret, or beyond the quote
        return f"{clip(old, _SHOWN)} has changed"
    shared = 0
    while old[shared : shared + 1] == new[shared : shared + 1]:
        shared += 1
    if shared > _SHOWN - 20:
        start = shared - _SHOWN // 2
        old, new = f"…{old[start:]}", f"…{new[start:]}"
    return f"{clip(old, _SHOWN)} is now {clip(new, _SHOWN)}"
