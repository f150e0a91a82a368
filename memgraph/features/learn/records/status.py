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
    "已取代 已替代 заменено",
    REVERTED: "reverted reversed revoked rescinded overturned retracted",
    DEPRECATED: "deprecated obsolete retired outdated archived expired inactive historical veraltet déprécié obsoleto "
    "已弃用 已废弃 廃止 非推奨 устарело",
    REJECTED: "rejected declined abandoned withdrawn refused denied dropped discarded cancelled wontfix abgelehnt "
    "rejeté rechazado rejeitado 已拒绝 却下 отклонено",
    PARTLY_SUPERSEDED: "",
    ACCEPTED: "accepted accept approved adopted agreed decided implemented active final done completed complete "
    "ratified amended current confirmed effective published shipped akzeptiert angenommen accepté aceptado aceito "
    "implementable 已接受 已采纳 承認済み 承認 採用 принято",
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
_REPLACED = rf"(?:{_SUPERSEDE}ed|replaced|obsoleted|made obsolete)\b"
_BY = r"[\W\d_]{0,20}(?:(?:on|in|as of) [\w ,-]{4,25}? |in part |\w+ly )?(?:by|with|see|in favou?r of)\b"
_PASSIVE = re.compile(rf"(?i)(?:{_OPENING}|\b{_ITSELF} ){_ADVERBS}{_REPLACED}{_BY}(?P<rest>.*)")
_PASSIVE_IN_STATUS = re.compile(rf"(?i){_ADVERBS}(?:{_REPLACED}|deprecated(?=.*(?:adr|\.md))){_BY}(?P<rest>.*)")
_REPLACES = rf"(?:{_SUPERSEDE}(?:es|ing)|replaces|obsoletes|(?P<amends>amends|refines|extends|clarifies))\b"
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
    r"not yet (?:accepted|approved|decided)": "proposed",
}
_UNDONE = re.compile(
    rf"(?i)\b{_ITSELF} (?:has been|was|is) (?:now |since |later )?"
    r"(reverted|reversed|revoked|deprecated|obsolete|withdrawn)\b"
)
LONGEST_LINE = 1_000


class Mention(NamedTuple):
    text: str  # names other records, by link, number or title
    whole: bool


def in_usual_words(line: str) -> str:
    """A status line with the phrases of other languages and habits put as the rest of this module knows them."""
    for phrase, usual in _IN_ENGLISH.items():
        line = re.sub(rf"(?i)\b(?:{phrase})\b{_ARTICLE}", f"{usual} ", line)
    return re.sub(
        r"(?i),? (?:and |but )?(?:then|later|now) (?=deprecated|re(?:vert|vers|ject)ed|withdrawn)", " -> ", line
    )


def undone_by_own_word(line: str) -> str:
    """The status that a sentence such as "This decision was reversed" gives, wherever it stands."""
    found = _UNDONE.search(_unemphasised(line))
    is_supposed = found and re.search(r"(?i)\b(?:if|when|once|until|unless)\b", found.string[: found.start()])
    return status_word(found[1]) if found and not is_supposed else ""


def status_word(line: str) -> str:
    """The status with which the line begins, misspelt or not. Empty if it begins with none."""
    line = plain(re.sub(r"~~.*?~~|<(del|s)>.*?</\1>|:[a-z_]+:(?=\s)", "", line[:LONGEST_LINE])).lower()
    line = re.split(r"->|→|=>", line)[-1] if len(line) < 80 and not line.startswith("super") else line
    words = [word for word in re.findall(r"[^\W\d_]+", line) if word not in _FILLERS]
    if not words or re.match(rf"{_SUPERSEDE}(es|ing)|replaces|amends", words[0]):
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
    choices = re.split(r"[|/,]| or ", re.sub(r"\([^()]*\)", "", line))
    return len({status_word(choice) for choice in choices} - {""}) >= 3


def successors_named(line: str, *, in_status: bool) -> Mention | None:
    found = (_PASSIVE_IN_STATUS if in_status else _PASSIVE).search(_unemphasised(line))
    if not found:
        return None
    names_itself = re.search(f"(?i){_ITSELF}|{_SUPERSEDE}", found[0][: found.start("rest") - found.start()])
    if not (in_status or names_itself or _WHOLE.match(found["rest"])):
        return None  # "Replaced by a cron job" in a list of changes
    return Mention(_sentence(found["rest"]), not _PARTLY.search(found.string[: found.start("rest")]))


def predecessors_named(line: str, *, in_status: bool) -> Mention | None:
    found = (_ACTIVE_IN_STATUS if in_status else _ACTIVE).search(_unemphasised(line))
    if not found:
        return None
    rest = _sentence(found["rest"])
    partly = found["amends"] or _PARTLY.search(found.string[found.start() : found.start("rest")] + plain(rest))
    is_qualified = _PART_OF_IT.search(re.sub(r"\[[^\[\]]*\]\(", "(", rest))
    return Mention(rest, not partly and not is_qualified and bool(_WHOLE.match(rest)))


def _unemphasised(line: str) -> str:
    return line[:LONGEST_LINE].replace("*", "")


def _sentence(text: str) -> str:
    """Up to its full stop. One inside a link, or after a record's number, ends nothing."""
    masked = re.sub(r"\[[^\[\]]*\]|`[^`]*`", lambda link: "x" * len(link[0]), text)
    end = re.search(rf"(?i)\.\s|;|\b(?:which|because|see also|amend|{_SUPERSEDE})", masked[1:])
    return text[: end.start() + 1] if end else text
