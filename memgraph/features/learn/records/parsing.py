"""One decision record, in the Nygard, MADR, front-matter or reStructuredText form."""

import posixpath
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import unquote

from rapidfuzz import fuzz

from memgraph.errors import InvalidInput
from memgraph.features.learn.item import pack
from memgraph.features.learn.outline import CODE, HEADING, ITEM, TABLE, Block, Outline, plain
from memgraph.features.learn.records import status as statuses
from memgraph.features.learn.records.status import Mention
from memgraph.text.dates import parse_period

_STATUS = (
    r"(?:(?:adr|decision|current)[ _-])?"
    r"(?:status|state|statut|[ée]tat|estado|stato|статус|状态|ステータス|상태)"
)
_SECTIONS = {
    "status": rf"(?!current state){_STATUS}(?: history| and date)?$",
    "header": r"(?:metadata|meta|date|changelog|authors?|deciders)$",
    "successors": r"(?:super[sc]ee?ded|replaced) by$",
    "predecessors": r"(?:super[sc]ee?des|replaces)$",
    "summary": r"(?:summary|abstract)$",
    "reasons": r"decision (?:drivers|criteria|rationale)|"
    r"(?:rationale|reasons?|reasoning|justification|why|begründung|理由)\b",
    "context": r"(?:context|problem|background|motivation|issue|"
    r"kontext|contexte|contexto|контекст|背景|コンテキスト)\b",
    "decision": r"(?:the |our |final |proposed )?(?:decisions?|outcome|proposal|solution|resolution|chosen \w+|"
    r"entscheidung|besluit|décision|decisión|decisão|decisione|решение|决策|决定|決定|결정)\b"
    r"(?! (?:makers?|date|log|record))",
    "rejected": r"(?:rejected|discarded|dismissed) \w+|\w+ (?:rejected|not chosen)$",
    "options": r"(?:(?:considered|possible) )?options(?: considered)?$",
    "alternatives": r"(?:(?:considered|possible) )?(?:alternatives?|other options)(?: \w+){0,2}$",
    "consequences": r"(?:positive |negative )?(?:consequences?|implications|konsequenzen|conséquences|consecuencias)",
}
_OPTIONS = ("options", "alternatives", "rejected")
_DATED = r"(?:start )?date|created|decided|datum"
_LABEL = rf"(?:{_STATUS}|{_DATED}|(?:super[sc]ee?ded|replaced)[ -]by|super[sc]ee?des|replaces|amends)"
_LABELLED = re.compile(
    rf"(?i)^[\W_]*(?P<label>{_STATUS}|{_DATED})(?:[*_ ]*[:：|(]|[*_]* [-–—] |\*\* )[*_ ]*(?P<value>.*)"
)
_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?\w{0,2} [A-Z][a-z]+,? \d{4}|[A-Z][a-z]+ \d\d?\w{0,2},? \d{4}")
_NUMBERING = re.compile(
    r"(?i)^\[?(?:(?:adr|dr|kep|rfc|decision(?: record)?)[\s_#-]*\d+\]?|"
    r"\d+(?=[.:)] | [-–—])|0\d+|adr(?=:))[.:)]?[ :–—-]*"
)
_BADGE = re.compile(
    r"(?i)shields\.io/(?:badge/|static/v1\?label=)(?:status|state|adr|decision|)(?:-|&message=)([\w%]+)"
)
_PLACEHOLDER = re.compile(
    r"(?i)^[{<\[]+[^}>\]]*[}>\]]+$|^(?:short )?title\b(?: of|$)|^(?:adr |decision record )?template$"
)
_BLANKS = re.compile(r"(?i:\byyyy\b|\b(?:x{3,}|n{3,})\b)|\b(?:TITLE|NUMBER|DATE|STATUS)\W*$")
_ADMONITION = re.compile(r'(?:!!!|:::) ?\w+[ \["]+(\w+)["\]]?$')
_POINTER = r"(?i)\W*(?:see|by|\[|adr|0\d)"
_MOST_MENTIONS = 30
_LONGEST_SECTION, _MOST_OPTIONS, _SIMILARITY_OF_THE_CHOSEN = 6_000, 12, 85


class Record(NamedTuple):
    path: str
    title: str
    date: datetime | None
    status: str
    status_text: str
    sections: dict[str, str]
    rejected_options: tuple[str, ...]
    successors: list[Mention]
    predecessors: list[Mention]
    is_template: bool
    has_blanks: bool  # as a template has, but also a record that was copied from one in haste
    source: str  # its file. In a log of several records, `path` goes on with the record's own name


def slug_of(path: str) -> str:
    """The file's name without its suffix, or the folder's name if the record is a folder."""
    folder, name = posixpath.split(path.lower().rstrip("/"))
    stem = re.sub(r"(\.(md|mdx|qmd|markdown|rst|adoc|html?|erb))+$", "", name)
    return posixpath.basename(folder) if stem in ("readme", "index", "_index") else stem


def parse_record(path: str, outline: Outline, source: str = "") -> Record:
    title, sections = _sections(outline)
    header = _field_lines(sections.get("header", []))
    status_lines = _status_lines(outline, sections, header)
    offers_a_choice = any(map(statuses.offers_a_choice, status_lines[:1]))
    if offers_a_choice:
        status_lines[:1] = re.findall(r"\*\*(\w+)\*\*", status_lines[0])[:1]
    stated = [statuses.in_usual_words(line) for line in status_lines]
    successors, predecessors = _mentions(outline, sections, [*stated, *re.findall(r"\((super.*)\)", title)], header)
    prose = _lines([block for name in ("header", "other") for block in sections.get(name, [])])
    undone = statuses.latest([statuses.undone_by_own_word(line) for line in [*status_lines, *prose]])
    status = _status(path, title, stated, successors)
    texts = {name: _text(blocks) for name, blocks in sections.items()}
    dates = [outline.field("date", "created", "creation-date"), *_values(header, _DATED)]
    title = _NUMBERING.sub("", title or outline.field("title")).strip() or _title_from_name(path)
    chosen, rejected = _options_taken_and_not(sections, texts.get("decision", ""))
    if chosen and chosen.lower() not in plain(texts["decision"]).lower():
        texts["decision"] += f"\n\n({chosen})"
    return Record(
        path,
        title,
        _first_date([*dates, *status_lines, *header[:8], _date_in_name(path)]),
        statuses.latest([status, undone]) or status,
        plain(" ".join(dict.fromkeys(status_lines)))[:400],
        texts,
        rejected,
        successors,
        predecessors,
        is_template=bool(_PLACEHOLDER.search(title)) or any(re.match(r"\{+[A-Z_ ]+\}", date) for date in dates),
        has_blanks=offers_a_choice or any(map(_BLANKS.search, [title, *dates, *status_lines[:1]])),
        source=source or path,
    )


def _sections(outline: Outline) -> tuple[str, dict[str, list[Block]]]:
    """The title, and the blocks by the part that they play. A section holds its subsections."""
    title, current, level = "", "header", 0
    sections: dict[str, list[Block]] = {}
    for block in _with_bold_headings(outline.blocks):
        if block.kind == HEADING:
            heading = re.sub(r"^[\W\d_]+", "", block.text.lower()).rstrip(": ")
            role = next((name for name, pattern in _SECTIONS.items() if re.match(pattern, heading)), "other")
            if role == "other" and (_LABELLED.match(block.text) or re.match(r"super[sc]ee?de[sd]\b.*\d", heading)):
                sections.setdefault("header", []).append(block._replace(kind=ITEM))
                continue
            is_first = not title and current == "header"
            if is_first and (role == "other" or (block.level == 1 and len(heading.split()) > 1 and role != "context")):
                title = block.text
                continue
            is_inside = level and block.level > level and current not in ("other", "summary", "status", "header")
            is_inside = is_inside and (role, current) != ("status", "consequences")
            stands_alone = role in ("consequences", *_OPTIONS) or (current, role) == ("context", "decision")
            if not is_inside or (stands_alone and current not in _OPTIONS):
                current, level = role, block.level
                if role == "status" and "decision" in sections and block.level > 2:
                    current = "late status"  # perhaps that of something that the record describes
                sections.setdefault(current, [])
                continue
        sections.setdefault(current, []).append(block)
    return title, sections


def _with_bold_headings(blocks: list[Block]) -> Iterator[Block]:
    """In a record without section headings, a line such as **Context** is one."""
    has_sections = sum(block.kind == HEADING for block in blocks) > 1
    for block in blocks:
        bold = re.match(r"(?s)\*\*([\w ]{3,40}):?\*\*:?\s*(.*)", block.text)
        if has_sections or not bold or _LABELLED.match(block.text):
            yield block
        else:
            yield Block(HEADING, bold[1], 2)
            yield from [block._replace(text=bold[2])] if bold[2] else []


def _lines(blocks: list[Block]) -> list[str]:
    """A line that only continues a sentence is joined to it."""
    prose = [block.text for block in blocks if block.kind != CODE]
    joined = [re.sub(r"(?<![.|])\n[> ]*(?=[a-z\[(`]|ADR)(?![\w -]+:)|(?<= by)\n[> ]*", " ", text) for text in prose]
    return [line[: statuses.LONGEST_LINE] for text in joined for line in text.split("\n") if re.search(r"\w", line)]


def _field_lines(blocks: list[Block]) -> list[str]:
    """A header or a status section with one field on each line, as "Label: value", however it was laid out."""
    lines = []
    for block in blocks:
        rows = [row.strip("| ").split("|") for row in block.text.split("\n")] if block.kind == TABLE else []
        labels = [bool(re.fullmatch(rf"(?i)\W*{_LABEL}\W*", cell)) for cell in rows[0]] if len(rows) > 2 else []
        if any(labels) and (len(labels) > 2 or all(labels)):
            lines += [f"{label.strip()}: {cell}" for row in rows[2:] for label, cell in zip(rows[0], row, strict=False)]
            continue
        text = re.sub(r"(?i)</t[hd]>\s*<td[^<>]*>", ": ", block.text)
        text = re.sub(r"(?i)\s*</?(?:br|t(?:able|body|[rhd]))\b[^<>]*>", "\n", text)
        is_header = sum(bool(_LABELLED.match(line)) for line in text.split("\n")) > 1  # even in a code block
        lines += _lines([Block(ITEM if is_header else block.kind, text)])
    # A label with its value on the next line; then several fields on one line.
    text = re.sub(rf"(?i)(?m:^)[*_ ]*({_STATUS})(?:[*_: ]*\n+:?| (?=[a-z]+$))(?![\w* ]+:)", r"\1: ", "\n".join(lines))
    text = re.sub(rf"(?i) [·•|] (?=\W*\w+\W*:)|(?<=[\w,.]) (?=\*\*\w+:)|(?<=[\d,]) (?={_LABEL}:)", "\n", text)
    return [line[: statuses.LONGEST_LINE] for line in text.split("\n") if re.search(r"\w", line)]


def _values(lines: list[str], label: str) -> list[str]:
    fields = filter(None, map(_LABELLED.match, lines))
    return [field["value"].strip("| ") for field in fields if re.fullmatch(label, field["label"].lower())]


def _status_lines(outline: Outline, sections: dict[str, list[Block]], header: list[str]) -> list[str]:
    lines = [value for name, values in outline.fields.items() if re.fullmatch(_STATUS, name) for value in values]
    lines += _values(header, _STATUS)
    marks = [found[1] for line in header for found in (_BADGE.search(line), _ADMONITION.match(line)) if found]
    lines += filter(statuses.status_word, (unquote(mark).replace("_", " ") for mark in marks))
    section = _field_lines(sections.get("status", []))
    labelled = _values(section, _STATUS)
    lines += [*labelled, *(line for line in section if not _values([line], _STATUS))]
    if not lines:
        # Anywhere else, it is the record's own only if it is plain and there is no other.
        elsewhere = [block for name, blocks in sections.items() if name not in _OPTIONS for block in blocks]
        found = [*header[:3], *_values(_lines(elsewhere), _STATUS), *_lines(sections.get("late status", []))[:1]]
        found = [
            line for line in found if statuses.is_bare_status(line) and re.search(r"(?i)^\W*(\w+ed|draft)\b", line)
        ]
        lines = found if len(found) == 1 else []
    ticked = [line for line in lines[:_MOST_MENTIONS] if not re.match(r"\W*\[ \]", line)]
    return [line[: statuses.LONGEST_LINE] for line in ticked]


def _mentions(
    outline: Outline, sections: dict[str, list[Block]], status_lines: list[str], header: list[str]
) -> tuple[list[Mention], list[Mention]]:
    successors = [Mention(line, whole=True) for line in _lines(sections.get("successors", []))]
    predecessors = [Mention(line, whole=True) for line in _lines(sections.get("predecessors", []))]
    for name, values in outline.fields.items():
        if re.fullmatch(r"(super[sc]ee?ded|replaced)[ _-]?by", name):
            successors += [Mention(value, whole=True) for value in values]
        elif re.fullmatch(r"super[sc]ee?des|replaces|amends", name):
            predecessors += [Mention(value, whole=name != "amends") for value in values]
    # What is said of an option that was not taken is not said of the record.
    elsewhere = [
        block for name, blocks in sections.items() if name not in (*_OPTIONS, "header", "status") for block in blocks
    ]
    for in_status, lines in ((True, status_lines), (False, [*header, *_lines(elsewhere)])):
        for number, line in enumerate(lines):
            if not re.search(
                r"(?i)super[sc]|replace|overrid|obsolete|deprecate|amends|refines|extends|clarifies", line
            ):
                continue
            if re.search(r"(?i)(:|\bby)\W*$", line) and re.match(r"\s*[-*+] ", "".join(lines[number + 1 : number + 2])):
                line += " ".join(item[1:] for item in lines[number + 1 : number + 4] if re.match(_POINTER, item))
            if mention := statuses.successors_named(line, in_status=in_status):
                successors.append(mention)
            elif (
                in_status
                and statuses.status_word(line) == statuses.SUPERSEDED
                and not statuses.is_left_blank(line.partition(":")[2] or line)
            ):
                pointers = [later for later in lines[number + 1 : number + 6] if re.match(_POINTER, later)]
                successors.append(Mention(" ".join([line, *pointers]), whole=True))
            if mention := statuses.predecessors_named(line, in_status=in_status):
                predecessors.append(mention)
    named = [
        mention
        for mention in successors[:_MOST_MENTIONS]
        if not (statuses.is_left_blank(mention.text) or _BLANKS.search(mention.text))
    ]
    return named, predecessors[:_MOST_MENTIONS]


def _status(path: str, title: str, lines: list[str], successors: list[Mention]) -> str:
    found = statuses.stated_in(lines)
    if statuses.PARTLY_SUPERSEDED not in found:
        found += [statuses.SUPERSEDED if mention.whole else statuses.PARTLY_SUPERSEDED for mention in successors]
        marks = re.findall(r"^[\[(]\w+[\])]|^\w+(?:ed|ED):|[\[(]\w+[\])]$| [-–—] \w+(?:ed|ED)$", title)
        found += map(statuses.status_word, marks)
    by_folder = statuses.status_word(posixpath.basename(posixpath.dirname(path)))
    own_words = " ".join(re.findall(r"[^\W\d_]+", plain(lines[0]).lower())[:3]) if lines else ""
    return statuses.latest(found) or own_words or by_folder


def _text(blocks: list[Block]) -> str:
    text = ""
    for before, block in zip([None, *blocks], blocks, strict=False):
        in_list = before and before.kind == block.kind == ITEM
        text += ("\n" if in_list else "\n\n") + (f"{block.text}:" if block.kind == HEADING else block.text)
    parts = pack([text], _LONGEST_SECTION)
    return f"{parts[0]} […]" if len(parts) > 1 else "".join(parts)


def _options_taken_and_not(sections: dict[str, list[Block]], decision: str) -> tuple[str, tuple[str, ...]]:
    """Where the decision names none of the considered options, none is called rejected."""
    considered, alternatives = _options(sections.get("options", [])), _options(sections.get("alternatives", []))
    outcome = plain(decision).lower()[:400].partition("because")[0]
    numbers = re.findall(r"\b(?:option|alternative):? (\d+[a-z]?|[a-h])\b", outcome)

    def similarity(number: int, option: str) -> float:
        label = re.match(r"(?i)(?:option|alternative) (\w{1,2})\b", option)
        if numbers:
            return 100 if (label[1].lower() if label else str(number)) in numbers else 0
        return fuzz.partial_ratio(option.lower()[:60], outcome) + min(len(option), 60) / 100

    scores = {option: similarity(number, option) for number, option in enumerate(considered or alternatives, 1)}
    best = max([*scores.values(), _SIMILARITY_OF_THE_CHOSEN])
    chosen = [option for option, score in scores.items() if score >= best]
    others = [option for option in [*(considered if chosen else []), *alternatives] if option not in chosen]
    return "; ".join(chosen), tuple([*_options(sections.get("rejected", [])), *others][:_MOST_OPTIONS])


def _options(blocks: list[Block]) -> list[str]:
    headings = [block for block in blocks if block.kind == HEADING]
    top = min((block.level for block in headings), default=0)
    listed = [block for block in headings if block.level == top] or [b for b in blocks if b.kind == ITEM]
    return [plain(re.sub(r"^([-*+]|\d+[.)])\s+", "", block.text))[:300] for block in listed[: 2 * _MOST_OPTIONS]]


def _title_from_name(path: str) -> str:
    return re.sub(r"[-_]+", " ", re.sub(r"^(adr)?[\d_-]+", "", slug_of(path))).capitalize() or slug_of(path)


def _date_in_name(path: str) -> str:
    found = re.match(r"(\d{4})-?(\d\d)-?(\d\d)(?!\d)", slug_of(path))
    return "-".join(found.groups()) if found else ""


def _first_date(texts: list[str]) -> datetime | None:
    for text in texts:
        day_last = re.sub(r"\b(\d\d?)\.(\d\d?)\.(\d{4})\b", r"\3-\2-\1", text[:300])
        for written in _DATE.findall(day_last):
            try:
                return parse_period(written, datetime.now(UTC), "date").start
            except InvalidInput:
                continue
    return None
