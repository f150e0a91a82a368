"""Commits that explain themselves become notes, and reverts become dead ends."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memgraph.features.learn.history import log, messages
from memgraph.features.learn.history.log import Changes, Commit
from memgraph.features.learn.history.messages import Message
from memgraph.features.learn.item import Item, Reading, pack
from memgraph.features.learn.repository import Repository
from memgraph.graph.learned import DEAD_END, FACT
from memgraph.limits import Limits
from memgraph.storage.ids import derived_id
from memgraph.storage.index.indexer import Progress
from memgraph.text.wording import clip

# A note of this length fits whole into what one hook may add.
_LONGEST_NOTE = 1_400
_SHORT_ID = 7


@dataclass(eq=False)
class _Entry:
    commit: Commit
    message: Message
    outcome: int
    is_revert: bool = False
    reverts: list["_Entry"] = field(default_factory=list)
    reverted_by: "_Entry | None" = None
    lifts: "_Entry | None" = None  # the revert whose change this commit lands again
    undoes_reland: "_Entry | None" = None

    @property
    def source(self) -> str:
        return f"commit {self.commit.id[:_SHORT_ID]}"

    @property
    def key(self) -> str:
        """A rebase or a cherry-pick keeps it."""
        return f"commit {derived_id(self.commit.date.timestamp(), *self.message)}"

    @property
    def subject(self) -> str:
        return self.message.subject


def read_history(repository: Repository, limits: Limits, cache: Path | None, progress: Progress | None) -> Reading:
    reading = Reading()
    commits = log.commits_of(repository, limits.max_learned_commits) if repository.head else []
    if len(commits) == limits.max_learned_commits:
        reading.left_out[f"all before {limits.describe('max_learned_commits')}"] = 1
    changes = log.changes_of(repository, commits, cache, progress)
    paths = log.present_paths(repository, commits, changes)
    entries = [
        _Entry(commit, messages.tidy(commit.message), changes.get(commit.id, Changes([], [], 0)).outcome)
        for commit in reversed(commits)
    ]
    _match_reverts(entries)
    for entry in entries:
        if reason := _reason_to_leave_out(entry):
            reading.left_out[reason] += 1
        else:
            reading.items += _items(entry, tuple(paths.get(entry.commit.id, ())))
    return reading


def _match_reverts(entries: list[_Entry]) -> None:
    """`entries` begin with the oldest."""
    by_id: dict[str, _Entry] = {}
    by_subject: dict[str, _Entry] = {}
    # The reverts that still stand, by the subject and by the outcome of what they reverted.
    standing: dict[str | int, _Entry] = {}
    for entry in entries:
        subject = messages.comparable(entry.subject)
        if not entry.commit.is_merge:
            undone = messages.reverted_subject(entry.subject)
            named = [by_id.get(commit[:_SHORT_ID]) for commit in messages.reverted_commits(entry.commit.message)]
            if undone is not None or messages.says_it_reverts(entry.commit.message):
                found = [*filter(None, named)] or [*filter(None, [by_subject.get(messages.comparable(undone or ""))])]
                # A merge has the subject of the commit that it brought in.
                found = [
                    by_subject.get(messages.comparable(one.subject), one) if one.commit.is_merge else one
                    for one in found
                ]
                _revert(entry, list(dict.fromkeys(found)), undone or "", standing)
            else:
                again = messages.comparable(messages.relanded_subject(entry.subject) or entry.subject)
                by_name = standing.get(again)
                # "Update README" comes again and again without being the same change.
                if by_name and again == subject and len(subject.split()) < 3:
                    by_name = None
                landed = (by_id.get(commit[:_SHORT_ID]) for commit in messages.relanded_commits(entry.commit.message))
                by_word = next((one.reverted_by for one in landed if one), None)
                _lift(entry, by_word or by_name or standing.get(entry.outcome), standing)
        by_id[entry.commit.id[:_SHORT_ID]] = by_id[messages.pull_request(entry.subject)] = entry
        if subject and not (entry.commit.is_merge and subject in by_subject):
            by_subject[subject] = entry


def _revert(entry: _Entry, targets: list[_Entry], undone: str, standing: dict[str | int, _Entry]) -> None:
    target = targets[0] if targets else None
    if target and target.is_revert:
        _lift(entry, target, standing)
        return
    twice_undone = messages.reverted_subject(undone)
    if twice_undone is not None and not (target and target.lifts) and messages.reverted_subject(twice_undone) is None:
        _lift(entry, standing.get(messages.comparable(twice_undone)), standing)
        return
    entry.undoes_reland = target if target and target.lifts else None
    while target and target.lifts and target.lifts.reverts and not messages.gives_a_reason(target.message):
        target = targets[0] = target.lifts.reverts[0]
    entry.is_revert, entry.reverts = True, [one for one in targets if not one.is_revert]
    if undone:
        standing[messages.comparable(undone)] = entry
    for target in entry.reverts:
        target.reverted_by = entry
        standing[messages.comparable(target.subject)] = entry
        if target.outcome:
            standing[target.outcome] = entry


def _lift(entry: _Entry, revert: _Entry | None, standing: dict[str | int, _Entry]) -> None:
    if not revert:
        return
    entry.lifts = revert
    for tried in revert.reverts:
        tried.reverted_by = None
    for key in [key for key, other in standing.items() if other is revert]:
        del standing[key]


def _reason_to_leave_out(entry: _Entry) -> str:
    if entry.commit.is_merge:
        return "merge"
    if entry.is_revert or entry.lifts:
        return ""
    if messages.is_bot(entry.commit.author):
        return "by a bot"
    if entry.reverted_by:
        return "told with its revert"
    if messages.is_version_bump(entry.message):
        return "version bump"
    return "" if messages.gives_a_reason(entry.message) else "no reason given"


def _items(entry: _Entry, files: tuple[str, ...]) -> Iterator[Item]:
    subject, body = entry.message
    item = Item(entry.key, FACT, clip(subject, 180), body, entry.source, entry.commit.date, files=files)
    if item.title != subject:
        body = f"{subject}\n\n{body}"
        item = item._replace(text=body)
    if entry.is_revert:
        paragraphs = [body or ("The revert gives no reason." if entry.reverts else subject)]
        for tried in entry.reverts:
            paragraphs.append(f"What was tried ({tried.source}): {tried.subject}")
            paragraphs.append(tried.message.body.removeprefix(tried.subject))
        links = (("supersedes", entry.undoes_reland.key),) if entry.undoes_reland else ()
        item = item._replace(kind=DEAD_END, text="\n\n".join(paragraphs), links=links)
    elif entry.lifts:
        text = f"{body}\n\nThis lands again what {entry.lifts.source} reverted."
        item = item._replace(text=text, links=(("supersedes", entry.lifts.key),))
    parts = pack((item.text or subject).split("\n\n"), _LONGEST_NOTE)
    if entry.is_revert or entry.lifts:  # one node, so that it is lifted as one
        parts = ["\n\n".join(parts)]
    for number, part in enumerate(parts, 1):
        if number == 1:
            yield item._replace(text=part)
        elif messages.gives_a_reason(Message("", part)):
            yield item._replace(key=f"{item.key} {number}", title=f"{item.title} (part {number})", text=part)
