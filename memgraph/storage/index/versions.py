"""Reads earlier versions of graphs from the commit files that the catalog points to."""

from pathlib import Path

from memgraph.storage import merge
from memgraph.storage.commit import Commit, UnusableFile, Version, parse_commit
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

_CACHED_COMMITS = 16
ERASED_MESSAGE, RESERVED_MESSAGE = "[erased]", "[reserved]"


class OutOfStep(Exception):
    """The index and the files disagree. The project has been told; the call can simply be run again."""


def depends_on(version: Version, nodes: set[str]) -> bool:
    """Whether it is a link of one of these nodes, or a piece of its source text."""
    resource = Resource.from_triples(version.graph, version.triples or ())
    return any(resource.text(name) in nodes for name in ("linkSource", "linkTarget", Sys.OF_SOURCE))


def erase_versions(commit: Commit, graphs: set[str]) -> bool:
    """Turn the commit's versions of these graphs, and of their links, into tombstones and blank its message."""
    if not graphs:
        return False
    doomed = [version for graph, version in commit.versions.items() if graph in graphs or depends_on(version, graphs)]
    if not doomed:
        return False
    commit.drop(version.graph for version in doomed)
    for version in doomed:
        commit.add(version._replace(triples=None))
    commit.resource.set("message", ERASED_MESSAGE)
    return True


def _ordinary_message(commit: Commit) -> str:
    """For a commit whose own message may speak of reserved thoughts: what else it wrote."""
    names = [
        f"{'Add' if version.counter == 1 else 'Update'} {resource.type} {resource.text('name')}"
        for graph, version in sorted(commit.versions.items(), key=lambda entry: (entry[1].counter > 1, entry[0]))
        if (resource := Resource.from_triples(graph, version.triples or ())).has("name")
    ]
    rest = f"; and {len(names) - 3} more" if len(names) > 3 else ""
    return "; ".join(names[:3]) + rest or ("Update the graph" if commit.versions else RESERVED_MESSAGE)


class VersionReader:
    def __init__(self, catalog: Catalog, root: Path, *, reserved: bool) -> None:
        self._catalog, self._root, self._reserved = catalog, root, reserved
        self._commits: dict[str, Commit] = {}
        self._erased: set[str] | None = None

    def visible(self, commit: Commit) -> Commit:
        """The commit as this index may show it: without erased text and, in ordinary modes, reserved graphs."""
        if self._erased is None:
            self._erased = set(self._catalog.column("SELECT graph FROM erased"))
        erase_versions(commit, self._erased)
        if not self._reserved and (hidden := [graph for graph, v in commit.versions.items() if v.reserved]):
            commit.drop(hidden)
            commit.resource.set("message", _ordinary_message(commit))
        return commit

    def commit(self, commit_id: str) -> Commit:
        if commit_id not in self._commits:
            [(path, checksum)] = self._catalog.rows("SELECT path, checksum FROM commits WHERE id = ?", commit_id)
            try:
                commit = parse_commit((self._root / path).read_bytes())
            except (OSError, UnusableFile) as error:
                raise OutOfStep(path) from error
            if commit.resource.text(Sys.CHECKSUM) != checksum:
                raise OutOfStep(path)
            if len(self._commits) >= _CACHED_COMMITS:
                del self._commits[next(iter(self._commits))]
            self._commits[commit_id] = self.visible(commit)
        return self._commits[commit_id]

    def version(self, graph: str, commit_id: str) -> Version:
        return self.commit(commit_id).versions[graph]

    def lineage(self, graph: str, until: str = "~") -> dict[str, merge.Lineage]:
        """The graph's versions by commit id, oldest first, up to a timestamp."""
        rows = self._catalog.rows(
            "SELECT commit_id, counter, replaces FROM versions JOIN commits ON id = commit_id"
            " WHERE graph = ? AND time <= ? ORDER BY counter, time, id",
            graph,
            until,
        )
        return {commit: merge.Lineage(counter, tuple(replaces.split())) for commit, counter, replaces in rows}

    def fold(self, graph: str, lineage: dict[str, merge.Lineage]) -> Resource | None:
        def load(commit_id: str) -> merge.Loaded:
            commit = self.commit(commit_id)
            return merge.Loaded(commit.versions[graph].triples, commit.resource.terms(Sys.SET_VALUED))

        return merge.fold(graph, lineage, load) if lineage else None

    def before(self, graph: str, commit_id: str) -> Resource | None:
        """The graph as the commit's author saw it."""
        lineage = self.lineage(graph)
        pending, earlier = list(lineage[commit_id].replaces), {}
        while pending:
            if (commit := pending.pop()) in lineage and commit not in earlier:
                earlier[commit] = lineage[commit]
                pending += lineage[commit].replaces
        return self.fold(graph, earlier)

    def after(self, graph: str, commit_id: str) -> Resource | None:
        triples = self.version(graph, commit_id).triples
        return Resource.from_triples(graph, triples) if triples else None
