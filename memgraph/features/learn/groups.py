"""Reads one group of sources and stores the difference. Only a run with something new imports this."""

import os
from collections import Counter
from collections.abc import Callable

from memgraph.features.learn import sources, state
from memgraph.features.learn.beads import read_beads
from memgraph.features.learn.conversations.passages import read_conversation
from memgraph.features.learn.history.commits import read_history
from memgraph.features.learn.history.log import last_changed
from memgraph.features.learn.item import Reading
from memgraph.features.learn.notes import basic_memory_notes, read_notes
from memgraph.features.learn.records.finding import read_records
from memgraph.features.learn.repository import GIT_SECONDS, Repository
from memgraph.features.learn.sources import HISTORY, ISSUES, NOTES, RECORDS, Group
from memgraph.features.learn.state import Summary
from memgraph.features.learn.writing import Writer
from memgraph.storage.git import ask_git
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys


def learn_group(writer: Writer, repository: Repository, group: Group) -> tuple[Summary, Counter[str]]:
    reading = _read(writer, repository, group)
    changes = writer.follow(group.name, reading, _keeps(repository, group, reading))
    named = {item.source for item in reading.items}
    keys = {item.key for item in reading.items}
    return Summary(group.stamp, len(keys), len(named), dict(reading.left_out), reading.unreadable), changes


def _read(writer: Writer, repository: Repository, group: Group) -> Reading:
    session, limits = writer.session, writer.session.limits
    if group.name == HISTORY:
        cache = None if session.dry_run else state.cache_folder(writer.project) / "changes.json"
        return read_history(repository, limits, cache, session.settings.progress)
    if group.name == ISSUES:
        return read_beads(repository, group.paths, limits)
    if group.name == RECORDS:
        documents = [path for path in group.paths if not sources.is_note(path)]
        return _dated(read_records(repository, documents, limits), repository)
    if group.name == NOTES:
        paths = [*group.paths, *basic_memory_notes(repository, sources.documents(repository))]
        return _dated(read_notes(repository, list(dict.fromkeys(paths)), group.outside, limits), repository)
    if not group.outside or not group.outside[0].is_file():
        return Reading()
    return read_conversation(repository, group.outside[0], limits, named=group.named)


def _dated(reading: Reading, repository: Repository) -> Reading:
    """What gives no date of its own has that of its file's last commit."""
    undated = sorted({item.source for item in reading.items if not item.date})
    dates = last_changed(repository, undated) if repository.head else {}
    reading.items = [item._replace(date=item.date or dates.get(item.source)) for item in reading.items]
    return reading


def _keeps(repository: Repository, group: Group, reading: Reading) -> Callable[[Resource], bool]:
    """Worktrees share what is learned, so one does not take away what only another has."""
    if group.name == HISTORY:
        elsewhere = ask_git(repository.root, "rev-list", "--branches", "--not", "HEAD", "--", seconds=GIT_SECONDS)
        on_other_branches = {f"commit {commit[:7]}" for commit in (elsewhere or "").split()}
        return lambda node: node.text(Sys.LEARNED_FROM) in on_other_branches

    def keeps(node: Resource) -> bool:
        source = node.text(Sys.LEARNED_FROM)
        if source in reading.unreadable:
            return True
        holders = [worktree for worktree in repository.worktrees if os.path.isfile(worktree / source)]
        return bool(holders) and not os.path.isfile(repository.root / source)

    return keeps
