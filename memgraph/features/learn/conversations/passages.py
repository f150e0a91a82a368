"""A transcript as passages of what the user and the agent said, with the files that were in play."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from memgraph.features.learn.conversations.events import AGENT, MEMORY, TOOL_INPUT, USER, Events
from memgraph.features.learn.item import Item, Reading, Unreadable, pack
from memgraph.features.learn.recalled import Recalled, without_recalled
from memgraph.features.learn.repository import MOST_FILES, Repository
from memgraph.features.learn.rows import rows_of, text_at, time_at
from memgraph.graph.learned import EVERY_CLIENT, PASSAGE
from memgraph.limits import Limits
from memgraph.storage.ids import derived_id
from memgraph.storage.stores import repository_root
from memgraph.text.redaction import redact
from memgraph.text.sentences import sentences
from memgraph.text.wording import clip

_LONGEST_PASSAGE, _SHORTEST_PASSAGE, _LONGEST_MESSAGE = 800, 25, 20_000
_TURNS_BEFORE, _TURNS_AFTER = 6, 2
_LONGEST_QUESTION, _LONGEST_ANSWER = 400, 200
# What clients put into a message that nobody said: <system-reminder>, <bash-stdout>, <environment_context>.
_WRAPPED = re.compile(
    r"(?s)<(system[-_]reminder|(?:local-)?command-(?!args)\w+|bash-\w+|task-notification|environment_context|hook_\w+|"
    r"ide_\w+|user[-_](?:instructions|shell_command|action|prompt-submit-hook)|turn_aborted|subagent_notification|"
    r"INSTRUCTIONS|(?<![ `]<)skill)\b[^<>]{0,200}>.*?(?:</\1>|\Z)|</?(?:command-args|user-memory-input)>|"
    r"\[Request interrupted[^\]]{0,80}\]|^No response requested\.$|^# Context from my IDE .*?## My request for Codex:"
)
# Three or more lines of a log or a stack trace, of which the first is kept.
_LOG_LINE = r"""[ \[]*(?:\d{4}-\d\d-\d\d[ T])?(?:\d\d:\d\d:\d\d|DEBUG|INFO|WARN|ERROR|at \S.*:\d+|File ".*\n ).*"""
_PASTED_LOG = re.compile(rf"(?m)^({_LOG_LINE})(?:\n{_LOG_LINE}){{2,}}")
_LONG_LISTING = re.compile(r"(?s)```.*?(?:```|\Z)")
_LONGEST_LISTING = 200
# Most of a conversation asks for work or reports on it. A passage is told unasked only if it may settle something.
_SETTLES = re.compile(
    r"(?i)\b(?:never|always|must|mustn.t|should(?:n.t)?|don.t|do not|can.t|cannot|won.t|avoid|prefer\w*|instead|"
    r"rather than|because|since|otherwise|so that|reason|decid\w+|decision|agreed?|rule|policy|convention|remember|"
    r"from now on|going forward|no longer|any ?more|on purpose|deliberate\w*|intentional\w*|turn(?:s|ed) out|"
    r"cause[sd]?|ha(?:s|ve) to|needs?|we|us|our|so|why|broke\w*|fail\w*|only|stays?|keep|stick|leave|stop|go with|"
    r"make sure|required?s?|forbid\w*|banned|allowed|not)\b"
)
# A user who goes beyond one order is telling how things are: with a second sentence, or a verb such as "is".
_TELLS = re.compile(
    r"(?i)\w[.;!] +\w|\b(?:is|are|was|were|has|have|had|can|will|would|gets?|(?:it|that).s)\b|^(?:use|no)\b"
)
_ENGLISH = re.compile(r"(?i)\b(?:the|and|for|this|that|with|you|it|what|how|please|is|to|of)\b")


@dataclass
class _Exchange:
    """One turn of the user, and what the agent said and touched until the next."""

    date: datetime | None
    said: list[tuple[str, str]] = field(default_factory=list)
    files: set[str] = field(default_factory=set)


def read_conversation(repository: Repository, file: Path, limits: Limits, *, named: bool) -> Reading:
    """`named` says that the user pointed at it, so it may come from another machine."""
    reading, damaged = Reading(), list[int]()
    try:
        exchanges = _exchanges(repository, file, limits, damaged, named)
    except Unreadable as error:
        reading.unreadable[str(file)] = str(error)
        return reading
    if exchanges is None:
        reading.left_out["about another repository"] += 1
    elif damaged and not exchanges:
        reading.unreadable[str(file)] = f"line {damaged[0]} is no JSON, and no line holds a message"
    else:
        # The last line of a running session's transcript may be half written.
        reading.left_out.update({"damaged line": len(damaged)} if damaged else {})
        changed = datetime.fromtimestamp(int(file.stat().st_mtime), UTC)
        passages = {item.key: item for item in _passages(exchanges, str(file), repository, changed)}
        reading.items = list(passages.values())
    return reading


def _exchanges(
    repository: Repository, file: Path, limits: Limits, damaged: list[int], named: bool
) -> list[_Exchange] | None:
    """None if the session took place elsewhere."""
    events, recalled, folder = Events(), Recalled(), ""
    exchanges: list[_Exchange] = []
    for row in rows_of(file, limits, damaged):
        if not folder:
            folder = text_at(row, "cwd") or text_at(row, "payload", "cwd")
            if folder and not _is_in(repository, folder, named):
                return None
        for kind, text in events.of(row):
            recalled.add_frames(text)
            if kind == MEMORY:
                recalled.add(text)
            elif kind == TOOL_INPUT and exchanges:
                exchanges[-1].files.update(_files_in(text, folder, repository))
            elif kind in (USER, AGENT) and (said := _spoken(text)):
                if kind == USER or not exchanges:
                    exchanges.append(_Exchange(time_at(row, "timestamp")))
                # The user does not see what is recalled, and may say much the same to change it.
                said = recalled.without_repeats(said) if kind == AGENT else said
                exchanges[-1].said += [(kind, said)] if said else []
    return exchanges


def _is_in(repository: Repository, folder: str, named: bool) -> bool:
    real = Path(os.path.realpath(folder.replace("\0", "")))
    worktrees = [Path(os.path.realpath(worktree)) for worktree in repository.worktrees]
    if os.path.isdir(real):
        return repository_root(real) in worktrees
    has_its_name = any(worktree.name in PureWindowsPath(folder).parts for worktree in worktrees)
    return any(map(real.is_relative_to, worktrees)) or (named and has_its_name)


def _files_in(text: str, folder: str, repository: Repository) -> set[str]:
    text = text.replace("\\", "/")
    for root in sorted([*map(Path.as_posix, repository.worktrees), folder.replace("\\", "/")], key=len, reverse=True):
        text = re.sub(_spellings(root), "", text) if root else text
    return {text} if text in repository.files else set(repository.files_named_in(text))


def _spellings(root: str) -> str:
    """A pattern for the start of a path below it. C:/work may be written in any case, and as /c/work in Git Bash."""
    if root[1:2] != ":":
        return re.escape(f"{root}/")
    drive = re.escape(root[0])
    return f"(?i)(?:{drive}:|/{drive}){re.escape(root[2:])}/"


def _spoken(text: str) -> str:
    text = _PASTED_LOG.sub(r"\1 […]", _WRAPPED.sub("", without_recalled(text)))
    text = _LONG_LISTING.sub(lambda listing: listing[0] if len(listing[0]) <= _LONGEST_LISTING else "[…]", text)
    # Before it is cut into passages, which could part a secret from what gives it away.
    return str(redact(text.strip()[:_LONGEST_MESSAGE], []))


def _passages(exchanges: list[_Exchange], source: str, repository: Repository, changed: datetime) -> Iterator[Item]:
    position = 0
    for number, exchange in enumerate(exchanges):
        in_play = exchange.files or _files_around(exchanges, number)
        pieces = [
            f"{speaker}: {part}"
            for speaker, said in [*_question_before(exchanges, number), *exchange.said]
            for part in pack(said.split("\n\n"), _LONGEST_PASSAGE - len(f"{speaker}: "), "\n")
        ]
        for text in pack(pieces, _LONGEST_PASSAGE, "\n"):
            if len(text.encode()) < _SHORTEST_PASSAGE:
                continue
            files = {*repository.files_named_in(text), *(in_play if len(in_play) <= MOST_FILES else ())}
            position += 1
            yield Item(
                f"passage {derived_id(*text.split())}",
                PASSAGE,
                clip((text.partition(f"{USER}: ")[2] or text.partition(": ")[2]).partition("\n")[0], 70),
                text,
                source,
                exchange.date or changed,
                files=tuple(sorted(files)),
                withheld_from=() if _may_settle_something(text) else (EVERY_CLIENT,),
                position=position,
            )


def _question_before(exchanges: list[_Exchange], number: int) -> list[tuple[str, str]]:
    """A short answer such as "the second one" means nothing without it."""
    before, own = exchanges[number - 1].said if number else [], exchanges[number].said
    if not (before and own and before[-1][0] == AGENT and before[-1][1].endswith(("?", "？"))):
        return []
    question = pack(before[-1][1].split("\n\n")[-2:], _LONGEST_QUESTION, "\n")[-1]
    return [(AGENT, question)] if len(own[0][1]) <= _LONGEST_ANSWER else []


def _files_around(exchanges: list[_Exchange], number: int) -> set[str]:
    """A turn in which no file is touched is about those that were opened last, or are opened next."""
    before = reversed(exchanges[max(number - _TURNS_BEFORE, 0) : number])
    after = exchanges[number + 1 : number + 1 + _TURNS_AFTER]
    nearest = [next((other.files for other in side if other.files), set()) for side in (before, after)]
    return nearest[0] | nearest[1]


def _may_settle_something(text: str) -> bool:
    statements = _without_questions(text)
    by_user = re.findall(rf"(?s){USER}: (.*?)(?=\n{AGENT}: |\Z)", text)
    if _SETTLES.search(statements) or any(_TELLS.search(_without_questions(said)) for said in by_user):
        return True
    return not _ENGLISH.search(text) and len(statements.encode()) >= 2 * _SHORTEST_PASSAGE


def _without_questions(text: str) -> str:
    return "".join(part for part in sentences(text) if not part.rstrip().endswith(("?", "？")))
