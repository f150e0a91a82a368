"""What earlier imports brought in, read from their commits."""

from datetime import datetime

from memgraph.features.transfer import queries
from memgraph.graph.view import View
from memgraph.storage import merge
from memgraph.storage.commit import UnusableFile, Version, parse_commit, version_iri
from memgraph.storage.index.versions import OutOfStep
from memgraph.storage.resource import Resource
from memgraph.storage.terms import lexical, term
from memgraph.storage.vocabulary import Sys

# A note on each imported version: a hash of the item's key in its source, and one of its content there.
SOURCE_NOTE = Sys.IMPORTED_AS


class Imported:
    """The versions that imports made of one item of a source. Later edits in memgraph are no part of it."""

    def __init__(self, latest: Version, time: datetime) -> None:
        self.graph, self.latest, self.time = latest.graph, latest, time
        self.lineage: dict[str, merge.Lineage] = {}
        self.digests: set[str] = set()

    @property
    def content(self) -> Resource:
        return Resource.from_triples(self.graph, self.latest.triples or ())


def earlier_imports(view: View, kind: str) -> tuple[dict[str, Imported], set[str]]:
    """The items by key hash, and the source's ids of the commits.

    Files are read directly, since the index leaves out reserved graphs.
    """
    items: dict[str, Imported] = {}
    former_commits: set[str] = set()
    marker = f" {term(SOURCE_NOTE)} "
    for path in queries.commit_files_imported(view, kind):
        try:
            commit = parse_commit(view.project.log.read(path))
        except (OSError, UnusableFile) as error:
            raise OutOfStep(path) from error
        former_commits.update(commit.resource.texts(Sys.FORMER_ID))
        notes = dict(triple.split(marker, 1) for triple in commit.resource.others if marker in triple)
        time = commit.time
        for graph, version in commit.versions.items():
            if note := notes.get(version_iri(commit.id, graph)):
                key, _, digest = lexical(note).partition(" ")
                item = items.get(key) or items.setdefault(key, Imported(version, time))
                if graph == item.graph:
                    item.lineage[commit.id] = merge.Lineage(version.counter, version.replaces)
                    item.latest, item.time = max(item.latest, version, key=lambda v: v.rank), time
                item.digests.add(digest)
    return items, former_commits
