"""A project's whole history as one N-Quads document, from which its commit files can be made again.

Each commit keeps its own graph. Each version of another graph is named by its version IRI.
"""

from collections.abc import Iterator

from memgraph.errors import StoreError
from memgraph.gates.shapes import project_shape_files
from memgraph.graph.queries import commit_files
from memgraph.graph.view import View
from memgraph.storage import nquads
from memgraph.storage.commit import UnusableFile, parse_commit, version_iri
from memgraph.storage.erasure import Erasures
from memgraph.storage.resource import Resource
from memgraph.storage.terms import BASE, id_of, ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.decode import decode_unicode

BACKUP = f"<{BASE}backup>"


def history_nquads(view: View) -> Iterator[str]:
    """The manifest comes first and counts the commits, so that a copy that was cut short is noticed."""
    commits = commit_files(view)
    manifest = Resource(id_of(BACKUP), Sys.BACKUP_CLASS)
    manifest.set(Sys.COMMITS, len(commits))
    for file in project_shape_files(view.project.path):
        manifest.add(Sys.SHAPES, {"file": file.name, "text": decode_unicode(file.read_bytes())})
    yield "".join(nquads.quad_lines(BACKUP, manifest.triples()))
    log = view.project.log
    for (commit_id, path), content in zip(commits.items(), log.read_each([*commits.values()]), strict=True):
        try:
            if isinstance(content, OSError):
                raise content
            data = without_erased(content, view.versions.erasures)
        except (OSError, UnusableFile) as error:
            raise StoreError(
                f"{log.place(path)} changed during the export ({error}), so the backup is incomplete. Run it again."
            ) from error
        text = decode_unicode(data)
        graphs = nquads.split_graphs(text) or nquads.split_graphs(nquads.canonicalise(text)) or {}
        for graph, triples in sorted(graphs.items()):
            name = graph if graph == ref(commit_id) else version_iri(commit_id, id_of(graph))
            yield "".join(nquads.quad_lines(name, triples))


def without_erased(data: bytes, erasures: Erasures) -> bytes:
    """A file that was merged in after an erasure still holds the text. Raises UnusableFile."""
    commit = parse_commit(data)
    return commit.serialise() if erasures.apply(commit) else data
