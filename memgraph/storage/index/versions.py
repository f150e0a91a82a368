"""Reads earlier versions of graphs from the commit files that the catalog points to."""

from collections.abc import Iterator
from functools import cached_property

from memgraph.storage import changes, merge
from memgraph.storage.commit import Commit, UnusableFile, Version, parse_commit
from memgraph.storage.erasure import Erasures
from memgraph.storage.index.catalog import Catalog, split_ids
from memgraph.storage.lineage import Lineage, Versions, only, seen_by
from memgraph.storage.log import CommitLog
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

_CACHED_COMMITS = 16
_FIRST_SLICE = 100
RESERVED_MESSAGE = "[reserved]"
_PLACE = "commit_id, counter, replaces, missed, erased"


class OutOfStep(Exception):
    """The index and the files disagree. The project has been told; the call can simply be run again."""


def _ordinary_message(commit: Commit) -> str:
    """For a commit whose own message may speak of reserved thoughts: what else it wrote."""
    names = [
        f"{'Add' if version.counter == 1 else 'Update'} {resource.type} {resource.text('name')}"
        for graph, version in sorted(commit.versions.items(), key=lambda entry: (entry[1].counter > 1, entry[0]))
        if (resource := Resource.from_triples(graph, version.triples or ())).has("name")
    ]
    rest = f"; and {len(names) - 3} more" if len(names) > 3 else ""
    return "; ".join(names[:3]) + rest or ("Update the graph" if commit.versions else RESERVED_MESSAGE)


def visible(commit: Commit, erasures: Erasures, *, reserved: bool) -> Commit:
    """The commit as an index may show it: without erased text and, in ordinary modes, reserved graphs."""
    erasures.apply(commit)
    if not reserved and (hidden := [graph for graph, version in commit.versions.items() if version.reserved]):
        commit.drop(hidden)
        commit.resource.set("message", _ordinary_message(commit))
    return commit


class VersionReader:
    def __init__(self, catalog: Catalog, log: CommitLog, *, reserved: bool) -> None:
        self._catalog, self._log, self._reserved = catalog, log, reserved
        self._commits: dict[str, Commit] = {}

    @cached_property
    def erasures(self) -> Erasures:
        return self._catalog.erasures()

    def commit(self, commit_id: str) -> Commit:
        if commit_id not in self._commits:
            [(path, checksum)] = self._catalog.rows("SELECT path, checksum FROM commits WHERE id = ?", commit_id)
            try:
                commit = parse_commit(self._log.read(path))
            except (OSError, UnusableFile) as error:
                raise OutOfStep(path) from error
            if commit.resource.text(Sys.CHECKSUM) != checksum:
                raise OutOfStep(path)
            if len(self._commits) >= _CACHED_COMMITS:
                del self._commits[next(iter(self._commits))]
            self._commits[commit_id] = visible(commit, self.erasures, reserved=self._reserved)
        return self._commits[commit_id]

    def version(self, graph: str, commit_id: str) -> Version:
        return self.commit(commit_id).versions[graph]

    def lineage(self, graph: str, until: str = "~") -> dict[str, Lineage]:
        """The graph's versions by commit id, oldest first, up to a timestamp."""
        return self._places(
            "JOIN commits ON id = commit_id WHERE graph = ? AND time <= ? ORDER BY counter, time, id", graph, until
        )

    def newest_first(self, graph: str) -> Iterator[tuple[str, Lineage]]:
        """Read in growing slices, as most callers want only the first few."""
        clauses = "WHERE graph = ? ORDER BY counter DESC, commit_id DESC LIMIT ? OFFSET ?"
        size, taken = _FIRST_SLICE, 0
        while True:
            found = self._places(clauses, graph, size, taken)
            yield from found.items()
            if len(found) < size:
                return
            taken += size
            size *= 4

    def count(self, graph: str) -> int:
        return int(self._catalog.scalar("SELECT count(*) FROM versions WHERE graph = ?", graph))

    def _places(self, clauses: str, *arguments: object) -> dict[str, Lineage]:
        rows = self._catalog.rows(f"SELECT {_PLACE} FROM versions {clauses}", *arguments)
        return {
            commit: Lineage(counter, tuple(replaces.split()), split_ids(missed), bool(erased))
            for commit, counter, replaces, missed, erased in rows
        }

    def fold(self, graph: str, lineage: Versions) -> Resource | None:
        def load(commit_id: str) -> merge.Loaded:
            commit = self.commit(commit_id)
            version = commit.versions[graph]
            return merge.Loaded(version.triples, commit.resource.terms(Sys.SET_VALUED), version.change)

        return merge.fold(graph, lineage, load) if lineage else None

    def before(self, graph: str, commit_id: str) -> Resource | None:
        """The graph as the commit's author saw it."""
        version = self.version(graph, commit_id)
        if not version.replaces:
            return None
        parent = version.replaces[0]
        place = self._places("WHERE graph = ? AND commit_id = ?", graph, parent).get(parent)
        if place and len(version.replaces) == 1 and (place.missed or ()) == (version.missed or ()):
            return self.after(graph, parent)
        lineage = self.lineage(graph)
        if version.change is None or lineage.keys() >= {*version.replaces}:
            return self.fold(graph, only(lineage, seen_by(lineage, commit_id)))
        # Its parent is missing, so what it changed is taken from the versions that are here.
        lower = self.fold(graph, {commit: v for commit, v in lineage.items() if v.counter < version.counter})
        after = self.after(graph, commit_id)
        if not (lower and after):
            return lower
        untouched = {name: values for name, values in changes.content_of(after).items() if name not in version.change}
        earlier = {name: values for name, values in changes.content_of(lower).items() if name in version.change}
        return changes.resource_of(graph, untouched | earlier)

    def after(self, graph: str, commit_id: str) -> Resource | None:
        triples = self.version(graph, commit_id).triples
        return Resource.from_triples(graph, triples) if triples else None
