"""Reads a context file as people and models write it. It knows nothing of the graph."""

import re
from typing import NamedTuple

from memgraph.text.frames import RECALLED_TAG
from memgraph.text.front_matter import fields_by_line, split_front_matter

MODELS = frozenset(
    "person project company task technology decision pattern skill concept constraint preference".split()
)

_BULLET = re.compile(r"(?:[-*+–—]\s+|[•◦▪‣·]\s*|-(?=[\[A-Z*])|\d{1,3}[.)]\s+)(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"#{1,6}\s+")
_TIME = r"\d[\dTZ:./ +-]{0,34}(?i:[ap]\.?m\.?|utc)?"
_STAMP = re.compile(
    rf"([*_`]{{0,2}})(?:\[(?:~?{_TIME}|HH:MM)\]|\({_TIME}\)|"
    rf"(?:\d{{4}}-\d\d-\d\d[T ]?)?\d\d?:\d\d(?::\d\d)?Z?(?i: ?[ap]m)?"
    r"|\d{4}-\d\d-\d\d)(\1?)\s*(?:[-–—:|]\s+)?"
)
_LABEL = re.compile(r"([*_`]{0,3})([^\W\d_][\w -]{0,40}?)(\1?) ?(?:：|:(?=\s|$|[*_`])|:(?=[A-Z][a-z]))(.*)")
_FENCE = re.compile(r"```|~~~")
_RULE = re.compile(r"([-*_=])(?:\s*\1){2,}")
_MOST_FRONT_LINES = 40
_SKIPPED = re.compile(rf"(?ms)^[ \t]*<!--.{{0,5000}}?-->|<{RECALLED_TAG}\b.{{0,10000}}?</{RECALLED_TAG}>")
_EMOJI = re.compile(r"(?:[\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff][\ufe0f\u200d]*){1,4}\s*")
_INLINE_KEY = re.compile(r"(?i)(?:[—|;.,]| [–-]-?) {0,3}\*{0,2}(rationale|why|description|concepts)\*{0,2}:\*{0,2} ")
_RECALLED_ID = re.compile(r"\[\w+ [0-9a-f]{8,20}\]")
_COMMON_KEYS = frozenset("rationale description why concepts aliases affects appliesto supersedes anchorpath".split())


class Field(NamedTuple):
    line: int
    key: str
    value: str


class Entry(NamedTuple):
    """A bullet and what is indented under it. `kind` is the word before its colon, if it has one."""

    line: int
    kind: str
    name: str
    fields: list[Field]
    # False for code and for running prose.
    is_listed: bool = False

    @property
    def text(self) -> str:
        return f"{self.kind}: {self.name}" if self.kind else self.name


class ContextFile(NamedTuple):
    front_matter: dict[str, str]
    entries: list[Entry]

    @property
    def distilled(self) -> bool:
        return self.front_matter.get("distilled", "").lower() in ("true", "yes")


class _Line(NamedTuple):
    number: int
    indent: int
    text: str  # without bullet and stamp
    bullet: bool
    heading: bool
    stamped: bool
    key: str
    value: str


def unwrap(text: str) -> str:
    """Without the bold, code marks or quotes that enclose all of it."""
    text = text.strip()
    for opening, closing in (("**", "**"), ("__", "__"), ("*", "*"), ("`", "`"), ('"', '"'), ("“", "”")):
        inner = text[len(opening) : -len(closing)]
        enclosed = text.startswith(opening) and text.endswith(closing) and opening not in inner
        if inner and enclosed and not (opening == "__" and inner.isidentifier() and inner.islower()):
            return unwrap(inner)
    return text


def _read_line(number: int, raw: str) -> _Line:
    raw = re.sub(r"^(?:> ?)+", "", raw)
    text = raw.strip()
    indent = len(raw[: len(raw) - len(raw.lstrip())].expandtabs(4))
    heading, bullet = _HEADING.match(text), _BULLET.match(text)
    if mark := heading or bullet:
        text = text[mark.end() :]
    if stamp := _STAMP.match(text) if mark or text[0] in "[*" or not indent else None:
        text = ("" if stamp[2] else stamp[1]) + text[stamp.end() :]
    key = value = ""
    # A mark such as a cross may negate the entry, so only those that decorate are passed over.
    if (emoji := _EMOJI.match(text)) and not {*emoji[0]} & {*"❌❎✖✗✘🚫⛔🛑👎❓❔🤔"}:
        plain = _LABEL.match(text, emoji.end())
        text = plain[0] if plain and plain[2].lower() in MODELS else text
    if (label := _LABEL.match(text)) and label[2].count(" ") <= 2:
        key, value = label[2].strip(), label[4]
        if label[1] and not label[3]:  # the emphasis closes after the colon, or later
            value = value.replace(label[1], "", 1)
    return _Line(number, indent, text, bool(bullet), bool(heading), bool(stamp), key, unwrap(value))


class _Reader:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._head: _Line | None = None
        self._field: _Line | None = None
        self._after_gap = False

    def gap(self) -> None:
        self._after_gap = True

    def end_entry(self) -> None:
        self._head = self._field = None

    def take(self, line: _Line) -> None:
        if not self._belongs(line):
            self._begin(line)
        elif self._starts_field(line):
            self.entries[-1].fields.append(Field(line.number, line.key, "" if line.value in ("|", ">") else line.value))
            self._field = line
        elif self._field:
            self._extend_field(unwrap(line.text) if line.bullet else line.text, "\n" if line.bullet else " ")
        elif self.entries[-1].kind.lower() in MODELS:
            self.entries[-1].fields.append(Field(line.number, "", line.text))
        else:
            self.entries[-1] = self.entries[-1]._replace(name=f"{self.entries[-1].name} {line.text}".strip())
        self._after_gap = False

    def take_code(self, number: int, lines: list[str], *, indented: bool) -> None:
        if code := "\n".join(lines).strip():
            if self._field and indented:
                self._extend_field(code, "\n")
            else:
                self.entries.append(Entry(number, "", code, []))
                self.end_entry()

    def _begin(self, line: _Line) -> None:
        self.end_entry()
        if not line.text or (line.heading and line.key.lower() not in MODELS):
            return
        name, fields = line.value if line.key else line.text, []
        if line.key.lower() in MODELS and not _RECALLED_ID.search(name):
            name, *pairs = _INLINE_KEY.split(name)
            fields = [
                Field(line.number, key.lower(), unwrap(value))
                for key, value in zip(pairs[::2], pairs[1::2], strict=True)
            ]
        is_listed = line.bullet or line.stamped or bool(line.key)
        self.entries.append(Entry(line.number, line.key, unwrap(name) if fields else name, fields, is_listed))
        self._head = line

    def _belongs(self, line: _Line) -> bool:
        head = self._head
        if not head or line.heading or (line.stamped and line.key):
            return False
        is_model, within_model = line.key.lower() in MODELS, head.key.lower() in MODELS
        if line.indent > head.indent:
            nested = is_model and line.key[0].isupper() and line.bullet
            return not (nested and (not within_model or line.key.lower() in ("decision", "pattern")))
        if is_model or line.stamped:
            return False
        if head.heading:
            return bool(line.key) or not (line.bullet or self._after_gap)
        if within_model and line.key.lower().replace(" ", "") in _COMMON_KEYS:
            return True
        # Markdown lets a paragraph go on without indentation.
        lazy = not (line.bullet or self._after_gap)
        return lazy and (line.key[:1].islower() if within_model else not head.bullet)

    def _starts_field(self, line: _Line) -> bool:
        previous = self._field
        if not line.key or (previous and line.indent > previous.indent + 1 and not line.bullet and " " in line.key):
            return False
        # "a wrapped sentence: goes on" is no key.
        return line.bullet or line.text[0] in "*_`" or line.key.count(" ") <= 1

    def _extend_field(self, text: str, separator: str) -> None:
        fields = self.entries[-1].fields
        fields[-1] = fields[-1]._replace(value=f"{fields[-1].value}{separator}{text}".strip())


def _blank_out(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def parse(text: str) -> ContextFile:
    """`text` has \\n line ends."""
    front_matter: dict[str, str] = {}
    front, body = split_front_matter(text)
    # A log may also begin with a rule, and have entries before the next.
    if front is not None and front.count("\n") <= _MOST_FRONT_LINES and not re.search(r"(?m)^[-*] ", front):
        for key, values in fields_by_line(front).items():
            front_matter[key] = " ".join(values).partition(" #")[0].strip(" \"'")
        text = "\n" * (text.count("\n") - body.count("\n")) + body
    reader, fence, code = _Reader(), None, list[str]()
    for number, raw in enumerate(_SKIPPED.sub(_blank_out, text).split("\n"), 1):
        stripped = raw.strip()
        if _FENCE.match(stripped) and stripped.count("```") < 2:
            if fence:
                reader.take_code(fence[0], code, indented=fence[1])
            fence, code = None if fence else (number, raw[0].isspace()), []
        elif fence:
            code.append(raw)
        elif not stripped.strip("> "):
            reader.gap()
        elif _RULE.fullmatch(stripped):
            reader.end_entry()
        else:
            reader.take(_read_line(number, raw))
    if fence:
        reader.take_code(fence[0], code, indented=fence[1])
    return ContextFile(front_matter, reader.entries)
