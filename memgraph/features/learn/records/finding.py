"""Finds the decision records among a repository's documents, and joins each to those that it replaces."""

import posixpath
import re
from collections import defaultdict
from itertools import pairwise
from urllib.parse import unquote

from memgraph.features.learn.item import Item, Reading, Unreadable
from memgraph.features.learn.outline import Outline, outline_of, plain, read_text
from memgraph.features.learn.records import status as statuses
from memgraph.features.learn.records.parsing import Record, parse_record, slug_of
from memgraph.features.learn.repository import Repository
from memgraph.features.learn.sources import KEP_METADATA, is_fixture
from memgraph.graph.learned import DEAD_END, DECISION
from memgraph.limits import Limits
from memgraph.text.decode import decode_unicode

_RECORD_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:[\w.-]*[-_. ])?(?:m?adrs?|d[eé]cisions?|decisiones|decis[oõ]es|\w*entscheidungen)"
    r"(?:[-_ ]?(?:records?|logs?))?/"
)
_PROPOSAL_FOLDER = re.compile(r"(?i)(?:^|/)(?:rfcs?|keps)/|^text/")
_NUMBER = re.compile(r"(?:(?:[a-z]+[-_])?adr[-_](?:[a-z]+[-_])?|[a-z]{2,8}[-_ ]?|[a-z]-)?(\d+)(?![a-z\d])")
_TEMPLATE_WORD = r"(?:template|skeleton|example|sample|blank|vorlage|plantilla|mod[eè]l[eo])"
_FORM_WORDS = (
    r"(?:\.\w\w$|[\W\d_]|m?adr|architectur(?:e|al)|decision|record|nygard|short|long|bare|minimal|full|v\d|[xn]{2})*+"
)
_TEMPLATE_NAME = re.compile(
    rf"{_FORM_WORDS}{_TEMPLATE_WORD}{_FORM_WORDS}|[\W0_]*0\b.*{_TEMPLATE_WORD}|[\W_]*(?:adr\W)?(?:[xn]{{3,}}|yyyy).*"
)
_GUIDE_NAME = re.compile(rf"{_FORM_WORDS}(?:index|readme|toc|about|how[\W_]to.*|guide(?:lines)?|contributing)")
# Where forms for an agent, a site generator or a forge lie, and what a record folder keeps to show or to test.
_FORM_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:\w*templates?|archetypes|\.\w+/(?:skills|commands|agents|prompts)|examples?|samples?|_*fixtures?_*)/"
)
_DECISION_HEADING = re.compile(r"(?im)^[#=* \d.]*(?:decisions?|decision outcome)[*: \r]*$")
_LINK = re.compile(r"\[([^\[\]]*)\]\(<?([^()<>]*)>?\)|`([^`<]*)<([^`>]*)>`|(https?://\S+)")


def read_records(repository: Repository, paths: list[str], limits: Limits) -> Reading:
    reading, records = Reading(), []
    for path in paths:
        try:
            if logged := _read_log(repository, path, limits):
                records += logged
            elif record := _read(repository, path, limits, reading):
                records.append(record)
        except Unreadable as error:
            reading.unreadable[path] = str(error)
    links = _links(records)
    replaced = {target for pairs in links.values() for relation, target in pairs if relation == "supersedes"}
    for record in records:
        if record.path in replaced and record.status != statuses.REJECTED:
            record = record._replace(status=statuses.SUPERSEDED)
        reading.items.append(_item(record, links[record.path], repository))
    return reading


def _read_log(repository: Repository, path: str, limits: Limits) -> list[Record]:
    """A file such as DECISIONS.md, with a section for each record."""
    if not _RECORD_FOLDER.fullmatch(f"{slug_of(posixpath.basename(path))}/") or is_fixture(path):
        return []
    if not repository.holds(path):
        return []
    blocks = outline_of(read_text(repository.root / path, limits), posixpath.splitext(path)[1], limits).blocks
    for level in (2, 3):
        starts = [number for number, block in enumerate(blocks) if 0 < block.level <= level]
        sections = [blocks[start:end] for start, end in pairwise([*starts, len(blocks)])]
        records = [
            parse_record(posixpath.join(path, re.sub(r"\W+", "-", section[0].text.lower())), Outline({}, section), path)
            for section in sections
            if section[0].level == level
        ]
        # An entry has a name of its own, where a single record's section is called "Decision" or "Status".
        entries = [one for one in records if "header" in one.sections or len(one.sections) > 1]
        if entries := [one for one in entries if one.status_text or "decision" in one.sections]:
            return [entry for entry in entries if not (entry.is_template or entry.has_blanks)]
    return []


def _read(repository: Repository, path: str, limits: Limits, reading: Reading) -> Record | None:
    folder = _RECORD_FOLDER.search(path)
    slug = slug_of(path)
    is_numbered = bool(_NUMBER.match(slug))
    is_filed = bool(folder or re.match(r"adr[-_ ]?\d", slug))
    is_proposal = is_numbered and bool(_PROPOSAL_FOLDER.search(path))
    if not repository.holds(path) or not (is_filed or is_proposal or _has_decision_heading(repository, path, limits)):
        return None
    is_index = not posixpath.basename(path).lower().startswith(slug) or not slug
    if _GUIDE_NAME.fullmatch(slug) or (is_index and (not slug or _RECORD_FOLDER.fullmatch(f"{slug}/"))):
        return None
    # A record may be about templates, or have a field that nobody filled in. It then has a number of its own.
    is_in_series = bool(_number(path))
    has_template_name = bool(_TEMPLATE_NAME.fullmatch(slug))
    is_form = _FORM_FOLDER.search(posixpath.dirname(path)[: -len(slug) if is_index else None] + "/")
    if (
        is_fixture(path[: folder.start() + 1] if folder else path)
        or is_form
        or (has_template_name and not is_in_series)
    ):
        reading.left_out["template or fixture"] += 1
        return None
    text = read_text(repository.root / path, limits)
    metadata = posixpath.join(posixpath.dirname(path), KEP_METADATA)
    if is_index and repository.holds(metadata):
        text = f"---\n{read_text(repository.root / metadata, limits).removeprefix('---')}\n---\n{text}"
    record = parse_record(path, outline_of(text, posixpath.splitext(path)[1], limits))
    is_blank_form = record.has_blanks and (has_template_name or not is_in_series)
    if record.is_template or is_blank_form or (has_template_name and record.status != statuses.ACCEPTED):
        reading.left_out["template or fixture"] += 1
        return None
    parts = record.sections.keys() & {"context", "decision", "consequences", "options", "alternatives"}
    if is_filed and is_numbered and not any(record.sections.values()):
        raise Unreadable("it has no text")
    if is_filed and (is_numbered or not is_index):
        return record if is_numbered or record.status_text or "decision" in parts else None
    if is_proposal and "context" in parts and record.sections.keys() & {"summary", "decision"}:
        return record
    has_status = bool(statuses.status_word(record.status_text))
    return record if "decision" in parts and len(parts) + has_status >= 3 else None


def _has_decision_heading(repository: Repository, path: str, limits: Limits) -> bool:
    """A quick look, since every document of the repository is asked."""
    try:
        with (repository.root / path).open("rb") as file:
            text = decode_unicode(file.read(limits.max_learned_file_bytes), "replace")
    except OSError:
        return False
    return "decision" in text.lower() and bool(_DECISION_HEADING.search(text))


def _item(record: Record, links: set[tuple[str, str]], repository: Repository) -> Item:
    sections = record.sections
    why = "\n\n".join(filter(None, [sections.get("context"), sections.get("reasons")]))
    text = next(filter(None, map(sections.get, ("decision", "summary", "other", "header"))), why or record.title)
    named = repository.files_named_in("\n".join(sections.values()))
    return Item(
        _key(record.path),
        DEAD_END if record.status == statuses.REJECTED else DECISION,
        record.title,
        text,
        record.source,
        record.date,
        why=why if why != text else "",
        consequences=sections.get("consequences", ""),
        status=record.status,
        status_text=record.status_text,
        rejected_options=record.rejected_options,
        files=tuple(path for path in named if not _RECORD_FOLDER.search(path)),
        links=tuple(sorted((relation, _key(target)) for relation, target in links)),
    )


def _key(path: str) -> str:
    return f"record {path}"


def _links(records: list[Record]) -> dict[str, set[tuple[str, str]]]:
    """For each record's path, its relations to earlier records. Either end may be the one that says so."""
    whole: dict[tuple[str, str], bool] = {}
    for record in records:
        for mention in record.predecessors:
            for earlier in _named(mention.text, record, records):
                # A proposal replaces nothing yet.
                in_force = record.status not in (statuses.PROPOSED, statuses.REJECTED)
                pair = record.path, earlier.path
                replaces = mention.whole and in_force and earlier.status != statuses.PARTLY_SUPERSEDED
                whole[pair] = whole.get(pair, False) or replaces
    for record in records:
        for mention in record.successors:
            for later in _named(mention.text, record, records):
                if mention.whole and record.status != statuses.PARTLY_SUPERSEDED:
                    whole[later.path, record.path] = True
                    whole.pop((record.path, later.path), None)
                else:
                    whole.setdefault((later.path, record.path), False)
    links: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for (later_path, earlier_path), replaces in whole.items():
        if not (replaces and _leads_to(links, earlier_path, later_path)):
            links[later_path].add(("supersedes" if replaces else "refines", earlier_path))
    return links


def _leads_to(links: dict[str, set[tuple[str, str]]], start: str, end: str) -> bool:
    seen, waiting = set(), [start]
    while waiting:
        path = waiting.pop()
        seen.add(path)
        waiting += [target for relation, target in links[path] if relation == "supersedes" and target not in seen]
    return end in seen


def _named(text: str, by: Record, records: list[Record]) -> list[Record]:
    """The records that the text names: by link, file name or number, and failing those by title."""
    others = [record for record in records if record is not by]
    found: list[Record] = []

    def follow(link: re.Match[str]) -> str:
        address = unquote(link[2] or link[4] or link[5] or "").partition("#")[0].strip()
        label = link[1] or link[3] or ""
        relative = posixpath.normpath(posixpath.join(posixpath.dirname(by.path), address))
        matches = [record for record in others if slug_of(record.path) == slug_of(address)]
        found.extend([record for record in matches if record.path == relative] or _nearest(matches, by)[:1])
        if "://" in address:  # its label counts, unless the address is that of another project's record
            return " " if matches or address.endswith(".md") else " ".join(re.findall(r"(?i) ?adr\W?\d+ ?", label))
        return " " if matches else f" {label} {posixpath.basename(address)} "

    rest = _LINK.sub(follow, text).lower()
    for record in _nearest([record for record in others if slug_of(record.path) in re.findall(r"[\w-]+", rest)], by):
        found.append(record)
        rest = rest.replace(slug_of(record.path), " ")
    rest = re.sub(r"\d{4}-\d\d-\d\d|(?:pr|issue|pull request|discussion) #?\d+", " ", rest)
    numbers = re.findall(
        r"(?:\b(?:adrs?|ad|dr|rfc|kep|decision|record)(?: no\.)?[\s_#:-]*|(?<![\w.])(?=0\d))(\d+)", rest
    )
    if re.fullmatch(r"(?:[\W\d]|and|adrs?)*", rest) or re.match(r"\W*\d+\. ", rest):
        numbers += re.findall(r"\d+", rest.partition(". ")[0])
    for number in dict.fromkeys(map(int, numbers)):
        if not any(_number(record.path) == number for record in found):
            in_series = [record for record in others if _series(record) == _series(by)]
            namesakes = _nearest([record for record in in_series if _number(record.path) == number], by)
            found += sorted(namesakes, key=lambda record: _affinity(record, by, rest))[-1:]
    titled = [record for record in others if len(record.title) > 8 and record.title.lower() in plain(rest)]
    # A Sphinx label, or a title in short.
    words = set(re.findall(r"[^\W\d_]{2,}", rest)) - {"ref", "doc", "the", "adr"}
    alike = [
        one
        for one in others
        if words and words <= set(re.findall(r"[^\W_]+", f"{slug_of(one.path)} {one.title.lower()}"))
    ]
    return found or titled[:1] or (alike if len(alike) == 1 else [])


def _number(path: str) -> int | None:
    found = _NUMBER.match(slug_of(path))
    return int(found[1]) if found else None


def _series(record: Record) -> str:
    """Each package of a monorepo counts its records from one."""
    folder = _RECORD_FOLDER.search(record.path)
    return record.path[: folder.start()] if folder else record.path.rpartition("/")[0].partition("/")[0]


def _nearest(records: list[Record], by: Record) -> list[Record]:
    def shared(record: Record) -> int:
        return len(posixpath.commonpath([record.path, by.path]))

    most = max(map(shared, records), default=0)
    return [record for record in records if shared(record) == most]


def _affinity(record: Record, by: Record, mention: str) -> tuple[bool, int]:
    """Of records that share a number, the one meant names the other in return, or has its words."""
    in_return = " ".join(other.text for other in (*record.successors, *record.predecessors))
    words = set(re.findall(r"\w{4,}", f"{mention} {by.title}".lower()))
    names_it = _number(by.path) in [int(number) for number in re.findall(r"\d+", in_return)]
    return names_it, len(words & set(re.findall(r"\w{4,}", record.title.lower())))
