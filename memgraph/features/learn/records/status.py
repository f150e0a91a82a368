"""What a record says of its own standing, and of the records that it replaces or that replace it."""

import re
from typing import NamedTuple

from rapidfuzz import fuzz, process

from memgraph.features.learn.outline import plain

ACCEPTED, PROPOSED, REJECTED = "accepted", "proposed", "rejected"
SUPERSEDED, PARTLY_SUPERSEDED, DEPRECATED, REVERTED = "superseded", "partly superseded", "deprecated", "reverted"
# Where a record gives several, as a log of its life does, the one that is listed first here stands.
_WORDS = {
    SUPERSEDED: "superseded supersede replaced obsoleted ersetzt abgelöst remplacé reemplazado substituído sustituido "
    "overridden vervangen sostituito 已取代 已替代 대체됨 заменено",
    REVERTED: "reverted reversed revoked rescinded overturned retracted",
    DEPRECATED: "deprecated obsolete retired outdated archived expired inactive historical veraltet déprécié obsoleto "
    "已弃用 已废弃 廃止 非推奨 устарело",
    REJECTED: "rejected declined abandoned withdrawn refused denied dropped discarded cancelled wontfix abgelehnt "
    "unaccepted disapproved afgewezen rejeté rechazado rejeitado rifiutato 已拒绝 却下 거부됨 отклонено",
    PARTLY_SUPERSEDED: "",
    ACCEPTED: "accepted accept approved adopted agreed decided implemented active final done completed complete "
    "ratified amended current confirmed effective published shipped akzeptiert angenommen accepté aceptado aceito "
    "implementable geaccepteerd accettato aprobado aprovado validé 승인됨 已接受 已采纳 承認済み 承認 採用 принято",
    PROPOSED: "proposed proposal draft drafted pending provisional open review discussion wip rfc considering "
    "submitted undecided vorgeschlagen entwurf proposé propuesto proposto 提议 草案 提案 предложено",
}
_STATUS_OF = {word: status for status, words in _WORDS.items() for word in words.split()}
_FILLERS = {"status", "in", "under", "for", "on", "as", "of", "now", "fully", "conditionally", "is", "was", "been"}

_PARTLY = re.compile(r"(?i)\b(partly|partial(ly)?|in part|parts? of|mostly|largely)\b")
_SUPERSEDE = r"super[sc]ee?d"
_ITSELF = r"this (?:adr|record|decision(?: record)?|document|proposal|rfc|one)"
_ADVERBS = r"(?:(?:has|had|have|is|was|been|now|since|later|also|hereby|\w+ly|in part),? )*"
# What may come before a statement on its line: bullets, emphasis, a date, or a label such as "Update (2024):".
_OPENING = r"^[\W\d_]*(?:(?:note|update|edit|warning|important)\b[^a-z]{0,30})?"
_REPLACED = rf"(?:{_SUPERSEDE}ed|replaced|overridden|obsoleted|made obsolete)\b"
_BY = r"[\W\d_]{0,20}(?:(?:on|in|as of) [\w ,-]{4,25}? |in part |\w+ly )?(?:by|with|see|in favou?r of)\b"
_PASSIVE = re.compile(rf"(?i)(?:{_OPENING}|\b{_ITSELF} |^\W*this ){_ADVERBS}{_REPLACED}{_BY}(?P<rest>.*)")
_PASSIVE_IN_STATUS = re.compile(rf"(?i){_ADVERBS}(?:{_REPLACED}|deprecated(?=.*(?:adr|\.md))){_BY}(?P<rest>.*)")
_AMENDS = r"(?P<amends>amends|refines|extends|clarifies)"
_REPLACES = rf"(?:{_SUPERSEDE}(?:es|ing)|replaces|overrides|deprecates|obsoletes|{_AMENDS})\b"
_ACTIVE = re.compile(rf"(?i)(?:{_OPENING}|\b(?:{_ITSELF}|this|it) ){_ADVERBS}(?:\w+s and )?{_REPLACES}(?P<rest>.*)")
_ACTIVE_IN_STATUS = re.compile(rf"(?i){_ADVERBS}{_REPLACES}(?P<rest>.*)")
# "Supersedes the retry rule of ADR 4" replaces a part. "Supersedes the earlier ADR 4" replaces the whole.
_WHOLE = re.compile(
    r"(?i)[\s:*_|]*(?:(?:the|our|both|earlier|previous|original|decisions?|records?|made|taken|in|of) )*"
    r"(?:[\[`<#\d\"“]|:(?:ref|doc):|[a-z]{2,5}[\s_#-]*\d|adrs?\b|\S*[/\d]\S*)"
)
_PART_OF_IT = re.compile(
    r"(?:\d\]?|\.md\))(?:['’]s\b| (?!and|adr|in full|on|as|from|with|since|entirely|completely|by)[a-z]+\b)"
)
_ARTICLE = r"(?: (?:l['’]|(?:le|la|el|o|a|al|den|die|das) ))?"
_IN_ENGLISH = {
    r"(?:ersetzt|abgelöst) (?:durch|von)|remplacée? par": "superseded by",
    r"(?:reemplazad|su(?:b?)stitu[ií]d)[oa] p(?:or|el[oa])": "superseded by",
    r"(?:ersetzt|remplace|reemplaza|sustituye|substitui)(?=:? +\S*(?: ?\[|adr| ?\d))": "supersedes",
    r"no longer (?:valid|relevant|applicable|applies|in (?:use|force|effect))": "deprecated",
    r"not yet (?:accepted|approved|decided)|request for comments?": "proposed",
    r"^\W*super[sc]ee?de(?= \W*(?:adr|\d))": "supersedes",
}
_UNDONE = re.compile(
    rf"(?i)\b{_ITSELF} (?:has been|was|is) (?:now |since |later )?"
    r"(reverted|reversed|revoked|deprecated|obsolete|withdrawn)\b"
)
_BY_ITSELF = re.compile(
    rf"(?i)^(?P<earlier>.*?)(?:\b{_ADVERBS}{_REPLACED} by (?:{_ITSELF}|this\W*$)|\({_SUPERSEDE}ed\)\W*$)"
)
_STRUCK = re.compile(r"~~.*?~~|~\w+~|<(del|s|strike)>.*?</\1>")
_NOT_YET = re.compile(r"(?i)\b(?:not|never|if|when|once|until|unless|be|awaiting|waiting)\b")
# A field that was left blank, as in "Superseded by: none".
_BLANK = re.compile(r"(?i)[\W_]*(?:(?:none|n/?a|null|nothing|tbd|no|false|not applicable)(?: yet)?[\W_]*)?$")
LONGEST_LINE = 1_000


class Mention(NamedTuple):
    text: str  # names other records, by link, number or title
    whole: bool


def in_usual_words(line: str) -> str:
    """A status line with the phrases of other languages and habits put as the rest of this module knows them."""
    for phrase, usual in _IN_ENGLISH.items():
        line = re.sub(rf"(?i)\b(?:{phrase})\b{_ARTICLE}", f"{usual} ", line)
    return line


def stated_in(lines: list[str]) -> list[str]:
    """The statuses of a record's status lines. After the first clause, most only explain it."""
    clauses = [
        clause
        for line in lines
        if not offers_a_choice(line)
        for clause in re.split(r"(?i)[.,;] (?:and |but )?(?:then |later )?| (?:then|later|now) ", _unemphasised(line))
    ]
    first = status_word(lines[0]) or _status_inside(lines[0]) if lines else ""
    return [first, *(status_word(clause) for clause in clauses[1:] if is_bare_status(clause))]


def is_bare_status(text: str) -> bool:
    """A status with no more than when, by whom or why: "Rejected in May", but not "Rejected options follow"."""
    words = re.findall(r"[^\W\d_]+", plain(text).lower())
    rest = [word for word in words if word not in _FILLERS and not status_word(word) and not _PARTLY.match(word)]
    is_credit = re.match(r"(?i)[\W_]*(?:implemented|approved|reviewed|proposed|decided) (?:by|in)\b", text)
    is_blank = (field := re.search(r"(?::|\bby\b)(.+)", plain(text))) and is_left_blank(field[1])
    goes_on = rest and not re.match(r"(?i)[\W\d_]*(?:\w+ly )?\w+(?:[^\w ]| (?:\W|\d|(?:by|on|in|as|see)\b))", text)
    return bool(status_word(text)) and len(words) <= 8 and not (is_credit or is_blank or goes_on)


def _status_inside(line: str) -> str:
    """In a sentence, or in a site generator's markup."""
    said = re.findall(r"[a-z]+ed\b|draft", _unemphasised(line).lower())
    return "" if _NOT_YET.search(line) else latest([_STATUS_OF.get(word, "") for word in said])


def is_left_blank(value: str) -> bool:
    return bool(_BLANK.match(value[:200]))


def undone_by_own_word(line: str) -> str:
    """The status that a sentence such as "This decision was reversed" gives, wherever it stands."""
    found = _UNDONE.search(_unemphasised(line))
    is_supposed = found and _NOT_YET.search(found.string[: found.start()].rpartition(". ")[2])
    return status_word(found[1]) if found and not is_supposed else ""


def status_word(line: str) -> str:
    """The status with which the line begins, misspelt or not. Empty if it begins with none."""
    line = plain(re.sub(r"(?i):[a-z_]+:(?=\s)|^\W*\[x\]", "", _unemphasised(line))).lower()
    line = re.split(r"->|→|=>", line)[-1] if len(line) < 80 and not line.startswith("super") else line
    words = [word for word in re.findall(r"[^\W\d_]+", line) if word not in _FILLERS]
    if not words or re.match(_REPLACES, words[0]):
        return ""
    if words[0] == "not" and words[1:]:
        return REJECTED if status_word(words[1]) == ACCEPTED and words[1] != "implemented" else ""
    if _PARTLY.match(" ".join(words)):
        status = status_word(" ".join(words[2 if words[1:2] == ["part"] else 1 :]))
        return PARTLY_SUPERSEDED if status in (SUPERSEDED, DEPRECATED, REVERTED) else status
    near = process.extractOne(words[0], list(_STATUS_OF), scorer=fuzz.ratio, score_cutoff=85)
    status = _STATUS_OF[near[0]] if near else ""
    return PARTLY_SUPERSEDED if status == SUPERSEDED and _PARTLY.search(" ".join(words[:3])) else status


def latest(statuses: list[str]) -> str:
    return next((status for status in _WORDS if status in statuses), "")


def offers_a_choice(line: str) -> bool:
    """As a template does: "proposed | accepted | rejected"."""
    choices = re.split(r"[|/,]| or ", re.sub(r"(?<=.)\([^()]*\)", "", line))
    return len({status_word(choice) for choice in choices} - {""}) >= 3


def successors_named(line: str, *, in_status: bool) -> Mention | None:
    found = (_PASSIVE_IN_STATUS if in_status else _PASSIVE).search(_unemphasised(line))
    if not found or _is_denied(found) or _BY_ITSELF.match(found.string):
        return None
    names_itself = re.search(f"(?i){_ITSELF}|{_SUPERSEDE}", found[0][: found.start("rest") - found.start()])
    if not (in_status or names_itself or re.match(r"(?i)\W*(?:adr|0\d|\[[^\]]*\]\([^:]*\))", found["rest"])):
        return None  # "Replaced by a cron job" in a list of changes
    return Mention(_sentence(found["rest"]), not _PARTLY.search(found.string[: found.start("rest")]))


def predecessors_named(line: str, *, in_status: bool) -> Mention | None:
    if (passive := _BY_ITSELF.match(_unemphasised(line))) and not _NOT_YET.search(passive[0]):
        earlier = passive["earlier"].rpartition(". ")[2].lstrip("-+> ")
        return Mention(earlier, _is_whole(earlier) and not _PARTLY.search(passive[0]))
    found = (_ACTIVE_IN_STATUS if in_status else _ACTIVE).search(_unemphasised(line))
    if not found or _is_denied(found):
        return None
    rest = _sentence(found["rest"])
    partly = found["amends"] or _PARTLY.search(found.string[found.start() : found.start("rest")] + plain(rest))
    return Mention(rest, not partly and _is_whole(rest))


def _is_whole(naming: str) -> bool:
    return bool(_WHOLE.match(naming)) and not _PART_OF_IT.search(re.sub(r"\[[^\[\]]*\]\(", "(", naming))


def _is_denied(found: re.Match[str]) -> bool:
    """As in "not superseded by" and "will be superseded by"."""
    return bool(re.search(r"(?i)\b(?:not|never|be)(?: yet)? $", found.string[: found.start()]))


def _unemphasised(line: str) -> str:
    """And without what is struck through."""
    return _STRUCK.sub("", line[:LONGEST_LINE]).replace("*", "")


def _sentence(text: str) -> str:
    """Up to its full stop. One inside a link, or after a record's number, ends nothing."""
    masked = re.sub(r"\[[^\[\]]*\]|`[^`]*`", lambda link: "x" * len(link[0]), text)
    end = re.search(rf"(?i)(?<!\bno)\.\s|;|\b(?:which|because|see also|amend|{_SUPERSEDE})", masked[1:])
    return text[: end.start() + 1] if end else text
