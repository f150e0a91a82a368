"""Commits and the files that they changed, streamed from git."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.features.learn.repository import GIT_SECONDS, MOST_FILES, Repository
from memgraph.storage import durable
from memgraph.storage.git import ask_git, stream_git
from memgraph.storage.index.indexer import Progress

_LONGEST_MESSAGE = 50_000
_MOST_RESTARTS = 100
_LATEST_TIME = 253_402_300_799


class Commit(NamedTuple):
    id: str
    is_merge: bool
    author: str
    date: datetime
    message: str


class Changes(NamedTuple):
    files: list[str]  # none if there were very many
    renames: list[list[str]]  # each the old path and the new
    outcome: int  # equal for commits that make the same files the same


def commits_of(repository: Repository, most: int) -> list[Commit]:
    """The newest first, and each before its parents."""
    fields = "--format=%x00%P%x00%an <%ae>%x00%at%x00%B%x00"
    arguments = "rev-list", "--date-order", "--encoding=UTF-8", f"--max-count={most}", fields, repository.head, "--"
    stream = stream_git(repository.root, *arguments)
    return [
        Commit(header.split()[-1], " " in parents, author, _date(time), message[:_LONGEST_MESSAGE])
        for header, parents, author, time, message in zip(*[stream] * 5, strict=False)
    ]


def _date(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(int(seconds), _LATEST_TIME) if seconds.isdigit() else 0, UTC)


def changes_of(
    repository: Repository, commits: list[Commit], cache: Path | None, progress: Progress | None
) -> dict[str, Changes]:
    """Comparing trees is the slow part of learning, so its results are kept in `cache`, even when interrupted."""
    known: dict[str, Changes] = {}
    with suppress(OSError, ValueError, TypeError, AttributeError):
        known = {commit: Changes(*entry) for commit, entry in json.loads(cache.read_bytes() if cache else "").items()}
    missing = [commit.id for commit in commits if commit.id not in known and not commit.is_merge]
    if not missing:
        return known
    try:
        for done, (commit, changes) in enumerate(_compare_all(repository, missing), 1):
            known[commit] = changes
            if progress and (done % 100 == 0 or done == len(missing)):
                progress("Reading the history", done, len(missing))
    finally:
        if cache:
            durable.write_file(cache, json.dumps(known).encode(), cache.parent)
    return known


def _compare_all(repository: Repository, commits: list[str]) -> Iterator[tuple[str, Changes]]:
    """Telling a file that was renamed and edited takes its contents, which a partial or damaged clone may lack."""
    is_partial = ask_git(repository.root, "config", "--get-regexp", r"^remote\..*\.promisor$")
    waiting = dict.fromkeys(commits)

    def compare(some: list[str], renames: str) -> Iterator[tuple[str, Changes]]:
        with suppress(InvalidInput):
            for commit, changes in _compare(repository, some, renames):
                del waiting[commit]
                yield commit, changes

    for _ in range(0 if is_partial else _MOST_RESTARTS):
        yield from compare(list(waiting), "-M")
        if not waiting:
            return
        # git stopped at the first or the second of these.
        yield from compare(list(waiting)[:2], "-M100%")
    yield from compare(list(waiting), "-M100%")


def _compare(repository: Repository, commits: list[str], renames: str) -> Iterator[tuple[str, Changes]]:
    options = "--stdin", "--always", "--root", "-r", "-z", "--raw", renames
    stream = stream_git(repository.root, "diff-tree", *options, lines=commits)
    commit = ""
    entries: list[tuple[str, str, str]] = []
    for field in stream:
        if field.startswith(":"):
            *_, content, status = field.split()
            old = next(stream)
            entries.append((old, next(stream) if status[0] in "RC" else old, content))
        elif field.strip():
            if commit:
                yield commit, _summary(entries)
            commit, entries = field.strip(), []
    if commit:
        yield commit, _summary(entries)


def _summary(entries: list[tuple[str, str, str]]) -> Changes:
    files = [new for _, new, _ in entries] if len(entries) <= MOST_FILES else []
    renames = [[old, new] for old, new, _ in entries if old != new]
    return Changes(files, renames, zlib.crc32(repr([entry[1:] for entry in entries]).encode()) if entries else 0)


def present_paths(repository: Repository, commits: list[Commit], changes: dict[str, Changes]) -> dict[str, list[str]]:
    """For each commit, its files by the names that they have now. Those that have gone are left out."""
    now_called: dict[str, str] = {}
    found = {}
    for commit in commits:
        if commit.id in changes:
            found[commit.id] = [now_called.get(path, path) for path in changes[commit.id].files]
            now_called |= {old: now_called.get(new, new) for old, new in changes[commit.id].renames}
    for commit_id, paths in found.items():
        # A branch may have gone on using a name after another branch changed it.
        later = (path if path in repository.files else now_called.get(path, path) for path in paths)
        found[commit_id] = sorted({path for path in later if path in repository.files})
    return found


def last_changed(repository: Repository, paths: list[str]) -> dict[str, datetime]:
    """When each file was last committed."""
    found: dict[str, datetime] = {}
    for start in range(0, len(paths), 100):  # a command line has room for only so many
        options = "-z", "--format=%x01%at", "--name-only", "--no-renames", "--no-show-signature"
        listing = ask_git(repository.root, "log", *options, "--", *paths[start : start + 100], seconds=GIT_SECONDS)
        for entry in (listing or "").split("\x01")[1:]:
            time, *names = entry.split("\0")
            for name in names:
                found.setdefault(name.strip("\n"), _date(time))
    return found
