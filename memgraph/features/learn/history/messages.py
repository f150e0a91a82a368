"""What a commit message says, once its boilerplate is gone."""

import re
from typing import NamedTuple

from memgraph.features.learn.item import tidy_text
from memgraph.text.sentences import sentences

_TRAILER = re.compile(
    r"(?i)^\s*(?:(?:[a-z]+-)+(?:by|id|to|on|from|session|url|with|revision|position|source)|cc|bug|refs?|see-also|"
    r"fixes|closes|resolves|issue|ticket|jira|link|pr|reviewers?|subscribers|differential revision):\s*"
    r"(?:\S+|.*<.*@.*>|[#\w-]+(?:, *[#\w-]+)*)\s*$|"
    r"^\s*(?:(?:signed-off|co-authored|reviewed|acked|approved)[- ]by|git-svn-id|pull request resolved|\w+-revid):.*|"
    r"^bug=\S+$|^release-note: none$|^squashed commit of the following:$|^\W*by submitting this pull request.*|"
    r"^\W*(?:fix(?:es|ed)?|close[sd]?|resolve[sd]?|refs?|see|part of):? +(?:[\w/-]*#\d+|https?://\S+)[\W\d]*$|"
    r"^\W*generated (?:with|by) \[?(?:claude|codex|copilot|cursor).*|^\(cherry picked from .*|^\s*[-=_]{3,}\s*$|"
    r"^#\s*(?:conflicts:|\t).*"
)
# Copied from a terminal: a line with a part of a box, or an agent's bill.
_PASTED = re.compile(
    r"(?i).*[\u2500-\u259f]|\W*(?:total )?(?:(?:input |output )?tokens?(?: used)?|cost)\W*\d[\d.,]*\s?k?\W*$"
)
# What a pull request's form asks for besides the reasons: a section with such a heading, and boxes to tick.
_FORM = re.compile(
    r"(?ims)^#+ [^\w\n]*(?:(?:\w+ )?checklist|types? of changes?|test plan|how has this been tested|screenshots?)\b"
    r".*?(?=^#+ |\n\n\* \w|\Z)|^ *[-*] \[[ x]\] [^\n]*|<!--.*?(?:-->|\Z)"
)
_EMPTY_SECTION = re.compile(r"(?m)^#{2,} [^\n]*\s*(?=^#+ |\Z)")
_LOGGED_COMMIT = re.compile(r"(?m)^commit [0-9a-f]{40}.*\n(?:\w+: .*\n)+\s*")
# In a squashed pull request, such as "* Address the review".
_BRIEF_STEP = re.compile(r"(?m)^\* (?:\S+ ){0,3}\S+\s*?(?:\n\n(?=\* )|\Z)")
_MERGE = re.compile(r"Merged? (?:pull request #\d+|PR #?\d+$|(?:remote-tracking )?branch ['\"]|in \S+ \(pull request)")
_BOT = re.compile(
    r"(?i)\[bot\]|(?:^|[ _.-])(?:ro)?bot(?: <|@)|dependabot|renovate|greenkeeper|github.actions|pre-commit.ci|weblate"
)
_VERSION = r"v?\d+\.\d[\w.+-]*"
_PREFIX = r"(?i)^(?:[\w.]+(?:\([^()]*\))?!?: *|\[[^\[\]]*\] *)*"
_RELEASE = re.compile(
    rf"{_PREFIX}(?:(?:bump|update|increment|set)\w* (?:the )?(?:package |project |app )?versions?(?: numbers?)?"
    rf"(?: (?:to|for|from)\b.*)?|version bump\b.*|(?:prepare (?:for )?)?(?:release|version|publish):? *{_VERSION}.*|"
    rf"{_VERSION}(?: release)?)(?: \(#\d+\))?\W*$"
)
_UPGRADE = re.compile(rf"{_PREFIX}(?:bump|upgrade|update)\w* .*\b(?:to|from) {_VERSION}")
_REASON = re.compile(
    r"(?i)\b(?:because|since|otherwise|so that|so (?:we|it|the|they)|due to|caus(?:e[sd]|ing)|in order to|"
    r"to (?:avoid|prevent|stop|keep|work around)|(?:broke|breaks)\b|as (?:it|they|we)\b|"
    r"(?:why|reason|rationale|motivation):)"
)
_FAULT = re.compile(r"(?i)n['’]t\b|\b(?:cannot|corrupt|crash|deadlock|fail|hang|leak|regress|segfault|vulnerab)")
# One clause that opens with a verb of change, as in "Added an overview page".
_DEED = re.compile(
    r"(?i)(?:also |i |we |this (?:commit |pr |change )?)?(?:add|adjust|appl[yi]|chang|clean|correct|creat|delet|"
    r"display|document|enhanc|extend|fix|implement|improv|introduc|mov|refactor|remov|renam|replac|show|simplif[yi]|"
    r"updat)(?:e|s|es|ed)? (?!.*(?:[;:—]| - |\b(?:so|but|which|when|after|instead|not)\b))"
)
# A clause with a subject of its own tells how things are, where "Fix the tests" tells what was done.
_STATEMENT = re.compile(r"(?i)(?:^|, )(?:the|an?|we|it|they|our|some|each|otherwise|without|when|if) (?:\S+ ){3}")
_REVERT = re.compile(
    rf"{_PREFIX}?(?:revert(?:s|ed|ing)?|roll(?:ed|ing)? back|rollback(?=:| of| to| \")|back(?:ed)? ?out)"
    r"(?:\(.*?\))?[: ]+(.*)"
)
# In "Roll back the transaction on failure", it is the program that undoes something.
_BEHAVIOUR = re.compile(r"(?i)(?!\W).*\b(?:transactions?|when|if|unless|on (?:error|fail|time|cancel|exception|sig))")
_RELAND = re.compile(rf"{_PREFIX}?(?:re-?appl(?:y|ied)|re-?land(?:ed)?|un-?revert)[: ]+(.*)")
_NAMED = r"(?:\s+(?:commit|pr|pull request))?\s+(?:(?:\S+/commit/)?([0-9a-f]{7,64})|[\w/.-]*(#\d+))\b"
_REVERTED_COMMIT = re.compile(rf"(?i)\b(?:reverts?|reverting|backs? out){_NAMED}")
_RELANDED_COMMIT = re.compile(rf"(?i)\bre-?(?:lands?|appl(?:y|ies))(?: of)?{_NAMED}")
_SAYS_ONLY_WHICH = re.compile(
    r"(?im)^(?:this )?reverts? (?:commit [0-9a-f]{7,64}|\S+#\d+|https?://\S+)"
    r"(?:,\s+reversing\s+changes made to \w+)?\.?\s*?$"
)
# In UTF-8, so that a script with short words needs as much to say as another.
_LEAST_PROSE_BYTES, _LEAST_POINT_BYTES = 40, 110


class Message(NamedTuple):
    subject: str
    body: str


def tidy(message: str) -> Message:
    subject, _, rest = tidy_text(message).replace("\r\n", "\n").strip().partition("\n")
    if _MERGE.match(subject) and rest.strip():  # squashed, with the real subject below
        subject, _, rest = rest.strip().partition("\n")
    first, gap, others = rest.partition("\n\n")
    if first[:1].islower() and len(subject) + len(first) < 200:  # a wrapped subject
        subject, rest = f"{subject} {first}", gap + others
    rest = _LOGGED_COMMIT.sub("* ", rest)
    lines = [line.rstrip() for line in rest.split("\n") if not (_TRAILER.match(line[:300]) or _PASTED.match(line))]
    body = _EMPTY_SECTION.sub("", _SAYS_ONLY_WHICH.sub("", _FORM.sub("", "\n".join(lines))))
    body = re.sub(r"\n{3,}", "\n\n", body).strip()
    if pull_request(subject) and "\n\n* " in body:
        body = _BRIEF_STEP.sub("", body).strip()
    return Message(" ".join(subject.split()), body)


def pull_request(subject: str) -> str:
    """Such as "#12", if the commit is a squashed pull request."""
    found = re.search(r"\((#\d+)\)\s*$", subject)
    return found[1] if found else ""


def is_bot(author: str) -> bool:
    return bool(_BOT.search(author))


def is_version_bump(message: Message) -> bool:
    """A new version of a dependency counts unless a person says why it was needed."""
    subject = message.subject[:200]
    if _RELEASE.match(subject):
        return True
    is_explained = _REASON.search(f"{subject} {message.body}") or _FAULT.search(message.body)
    return bool(_UPGRADE.match(subject)) and (not is_explained or message.body.startswith("Bumps "))


def gives_a_reason(message: Message) -> bool:
    """Prose under the subject does. Short points, as a squash leaves, and short reports only say what was done."""
    if _REASON.search(f"{message.subject} {message.body}") or _STATEMENT.search(message.subject, 1):
        return len(message.subject) + len(message.body) >= _LEAST_PROSE_BYTES
    prose = len(message.subject.partition(". ")[2].encode())  # older habits put it all in one paragraph
    for paragraph in re.split(r"\n\n|\n(?=\s*[-*+] )", message.body):
        size = len(re.sub(r"https?://\S+", "", paragraph).strip().encode())
        point = re.match(r"\s*[-*+] +", paragraph)
        is_step = point and size < _LEAST_POINT_BYTES and not _STATEMENT.match(paragraph[point.end() :])
        if paragraph != message.subject and not is_step:
            prose += size - _size_of_deeds(paragraph)
    return prose >= _LEAST_PROSE_BYTES or bool(prose > 0 and _STATEMENT.match(message.body.lstrip("-* ")))


def _size_of_deeds(paragraph: str) -> int:
    unwrapped = re.sub(r"\n(?![A-Z])", " ", paragraph.lstrip("-*+ "))
    short = [" ".join(part.split()) for part in sentences(unwrapped) if len(part.strip()) < _LEAST_POINT_BYTES]
    return sum(len(sentence.encode()) + 1 for sentence in short if _DEED.match(sentence))


def reverted_subject(subject: str) -> str | None:
    found = _REVERT.match(subject[:300])
    is_behaviour = found and _BEHAVIOUR.match(found[1]) and not subject.lower().startswith("revert:")
    return _unquoted(found[1]) if found and not is_behaviour else None


def relanded_subject(subject: str) -> str | None:
    found = _RELAND.match(subject[:300])
    return _unquoted(found[1]) if found else None


def reverted_commits(message: str) -> list[str]:
    """Each by its id, or by its pull request."""
    return [commit.lower() or number for commit, number in _REVERTED_COMMIT.findall(message)]


def relanded_commits(message: str) -> list[str]:
    return [commit.lower() or number for commit, number in _RELANDED_COMMIT.findall(message)]


def says_it_reverts(message: str) -> bool:
    """A squashed pull request lists its steps, and one that reverts another is no revert of the whole."""
    own = re.split(r"(?m)^\* |^commit [0-9a-f]{40}", message, maxsplit=1)[0]
    return bool(re.search(r"(?m)^This (?:commit )?reverts (?:commit )?[0-9a-f]{7}", own))


def comparable(subject: str) -> str:
    """Without what a pull request adds, or a second attempt."""
    subject = re.sub(r"(?i)\s*\((?:#\d+|again|take \d|v\d|attempt \d|reland)\)", "", subject)
    return subject.strip(" .\"'").casefold()


def _unquoted(text: str) -> str:
    quoted = re.match(r'["“](.*)["”]', text)
    return quoted[1] if quoted else text
