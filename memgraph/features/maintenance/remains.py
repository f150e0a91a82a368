"""Searching the files that memgraph wrote for erased text."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from memgraph.graph.history import describe
from memgraph.graph.view import View
from memgraph.runtime.scopes import Scope, scopes_to_read
from memgraph.runtime.session import Session
from memgraph.storage.commit import Commit, UnusableFile, parse_commit
from memgraph.storage.index.read_ahead import read_each
from memgraph.storage.log import CommitLog
from memgraph.storage.stores import repository_root
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|[btnfr\\])")
_WORD = re.compile(r"[^\W_]+")
_OPENING_WORDS = 4
_CHOSEN_FOLDERS = ("MEMGRAPH_OUTPUT_DIR", "CLAUDE_CONTEXT_DIR")


class Remnant(NamedTuple):
    file: str
    place: str  # in words
    id: str | None = None  # what `memgraph erase` would take


class StoredFile(NamedTuple):
    """A file of a commit log, or with no `log` one on this disk."""

    path: str
    log: CommitLog | None = None

    def __str__(self) -> str:
        return self.log.place(self.path) if self.log else self.path

    def read(self) -> bytes:
        return self.log.read(self.path) if self.log else Path(self.path).read_bytes()


class Phrases:
    """Finds any of many texts in linear time, whatever quoting, markup or line breaks stand between their words."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_longest_word: dict[str, set[str]] = defaultdict(set)
        self._openings: set[tuple[str, ...]] = set()
        for text in texts:
            if words := _WORD.findall(text):
                self._openings.add(tuple(words[:_OPENING_WORDS]))
                self._by_longest_word[max(words, key=len)].add(f" {' '.join(words)} ")

    def occur_in(self, text: str) -> bool:
        """As it stands, or with the escapes of JSON and N-Quads undone."""
        spellings = {text, _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)}
        return any(self._occur_among(_WORD.findall(spelling)) for spelling in spellings)

    def begin_in(self, text: str) -> bool:
        """For a text that may have been clipped: whether it has the first words of one of them."""
        words = _WORD.findall(text)
        runs = (tuple(words[start : start + _OPENING_WORDS]) for start in range(len(words)))
        return not self._openings.isdisjoint(runs)

    def occur_in_file(self, data: bytes) -> bool:
        return self.occur_in(data.replace(b"\0", b"").decode(errors="replace"))  # also in UTF-16

    def _occur_among(self, words: list[str]) -> bool:
        hits = self._by_longest_word.keys() & words
        joined = f" {' '.join(words)} " if hits else ""
        return any(phrase in joined for word in hits for phrase in self._by_longest_word[word])


def files_below(folder: Path) -> list[Path]:
    """Regular files, but for those of indexes, which hold only what the commits do."""
    found = []
    for parent, folders, names in os.walk(folder):
        is_cache = os.path.basename(parent) == ".cache"
        folders[:] = [name for name in folders if not (is_cache and name.startswith("index-"))]
        found += [Path(parent, name) for name in names]
    return sorted(path for path in found if path.is_file() and not path.is_symlink())


def commit_files(log: CommitLog) -> list[StoredFile]:
    return [StoredFile(path, log) for path in log.paths()]


def written_files(session: Session) -> list[StoredFile]:
    """Of the store's projects, the user's own store, the hooks, and what was generated."""
    settings = session.settings
    chosen = (settings.options.get(name) for name in _CHOSEN_FOLDERS)
    folders = [settings.store, settings.personal_store, settings.user_folder and settings.user_folder / "hooks"]
    folders += [Path(os.path.abspath(os.path.expanduser(folder))) for folder in chosen if folder]
    files = [path for folder in dict.fromkeys(folders) if folder for path in files_below(folder)]
    tops = (settings.working_folder, settings.store.parent, repository_root(settings.store))
    files += [path for top in tops if top for path in sorted(top.glob("STATE*.md")) if path.is_file()]
    commits = [file for scope in scopes_to_read(session) for file in commit_files(scope.project.log)]
    listed = set(map(str, commits))
    return commits + [StoredFile(path) for path in dict.fromkeys(map(str, files)) if path not in listed]


def search(files: Iterable[StoredFile], phrases: Phrases) -> dict[StoredFile, bytes]:
    """A file that cannot be read counts as found, and is given as empty."""
    found = {}
    for log, run in groupby(files, key=lambda file: file.log):
        paths = [file.path for file in run]
        for path, content in zip(paths, log.read_each(paths) if log else read_each(paths), strict=True):
            if isinstance(content, bytes):
                if phrases.occur_in_file(content):
                    found[StoredFile(path, log)] = content
            elif not isinstance(content, FileNotFoundError):
                found[StoredFile(path, log)] = b""
    return found


def places(session: Session, found: dict[StoredFile, bytes], phrases: Phrases) -> list[Remnant]:
    """A node that has the text in many versions is named once."""
    scopes = {scope.project.log: scope for scope in scopes_to_read(session)}
    named: dict[str, Remnant] = {}
    for path, data in found.items():
        within: list[Remnant] = []
        if path.log in scopes:
            with suppress(UnusableFile):
                within = _in_scope(session, scopes[path.log], path, parse_commit(data), phrases)
        whole = Remnant(str(path), str(path) if data else f"{path} (it cannot be read)")
        for remnant in within or [whole]:
            named.setdefault(remnant.place, remnant)
    return list(named.values())


def _in_scope(session: Session, scope: Scope, path: StoredFile, commit: Commit, phrases: Phrases) -> list[Remnant]:
    found = session.read(lambda view: list(_in_commit(view, path, commit, phrases)), scope.project)
    return [remnant._replace(place=scope.mark + remnant.place) for remnant in found]


def _in_commit(view: View, path: StoredFile, commit: Commit, phrases: Phrases) -> Iterator[Remnant]:
    notes = [str(note) for graph in commit.versions for note in commit.notes(graph).values()]
    if any(map(phrases.occur_in, [commit.resource.text("message"), *notes])):
        place = f"the message or notes of commit {view.short(commit.id)}"
        known = view.get(commit.id)  # as this mode may see it
        yield Remnant(str(path), f"{place}: {clip(known.text('message'), 80)}" if known else place, commit.id)
    for graph, version in commit.versions.items():
        if phrases.occur_in("\n".join(triple.split(" ", 2)[2] for triple in version.triples or ())):
            resource = view.get(graph)
            source = resource.text(Sys.OF_SOURCE) if resource else ""
            place = f"the text of the source {describe(view, source)}" if source else describe(view, graph)
            yield Remnant(str(path), place, source or graph)
