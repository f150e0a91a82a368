"""Puts the commits of a backup back, exactly as they were, so that the project still merges with its clones."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from memgraph.features.transfer.backup import BACKUP, without_erased
from memgraph.features.transfer.importing.files import read_bytes, read_text, unreadable
from memgraph.gates.shapes import project_shape_files
from memgraph.graph.queries import commit_files
from memgraph.graph.view import View
from memgraph.limits import Limits
from memgraph.storage import durable, nquads
from memgraph.storage.commit import UnusableFile, parse_commit
from memgraph.storage.file_log import FileLog
from memgraph.storage.ids import ID_LENGTH
from memgraph.storage.index.catalog import Catalog
from memgraph.storage.index.indexer import Progress
from memgraph.storage.log import NewFile
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource
from memgraph.storage.terms import BASE, id_of, ref, term
from memgraph.storage.vocabulary import Sys

_GRAPH = re.compile(rf"<{BASE}([0-9a-f]{{{ID_LENGTH}}})(?::(.+))?>")
_LIMIT = "max_backup_bytes"
_SHAPES_FILE = re.compile(r'[^./\\:*?"<>|\x00-\x1f][^/\\:*?"<>|\x00-\x1f]{0,150}\.ttl')


class CommitFile(NamedTuple):
    id: str
    name: str
    data: bytes
    erasure: bool


class Backup(NamedTuple):
    commits: list[CommitFile]
    shapes: dict[str, str]


def read_backup(path: Path, limits: Limits) -> Backup:
    """A backup file or a project's folder. Checks every commit against its checksum."""
    if path.is_dir():
        return _read_project(path, limits)
    text = read_text(path, [], limits, _LIMIT)
    try:
        graphs = nquads.split_graphs(text) or nquads.split_graphs(nquads.canonicalise(text)) or {}
    except SyntaxError as error:
        raise unreadable(path, f"it is cut short or malformed at line {error.lineno}") from error
    manifest = Resource.from_triples(id_of(BACKUP), graphs.pop(BACKUP, ()))
    lines: dict[str, list[str]] = {}
    for graph, triples in graphs.items():
        if not (match := _GRAPH.fullmatch(graph)):
            raise unreadable(path, f"the graph {graph} is no part of a memgraph backup")
        lines.setdefault(match[1], []).extend(nquads.quad_lines(ref(match[2] or match[1]), triples))
    if len(lines) != (expected := manifest.value(Sys.COMMITS)):
        raise unreadable(path, f"it holds {len(lines):,} of its {expected} commits, so it was cut short or edited")
    commits = [_checked(path, f"commit {name[:8]}", "".join(sorted(own)).encode()) for name, own in lines.items()]
    shapes = {}
    for entry in manifest.values(Sys.SHAPES):
        if not isinstance(entry, dict) or not _SHAPES_FILE.fullmatch(str(entry.get("file"))):
            raise unreadable(path, "it names a shapes file that is not a plain .ttl name")
        shapes[entry["file"]] = str(entry.get("text"))
    return Backup(sorted(commits, key=lambda commit: commit.name), shapes)


def _read_project(folder: Path, limits: Limits) -> Backup:
    """Sees the files that the project's own index would."""
    with closing(Catalog.create(None)) as empty:
        files = FileLog(folder, limits).scanner().changes(empty).arrived
    paths = [folder / "commits" / file.path for file in sorted(files, key=lambda file: file.name)]
    checked = (_checked(path, "it", read_bytes(path, limits, _LIMIT)) for path in paths)
    commits = {commit.id: commit for commit in checked}
    if not commits:
        raise unreadable(folder, "it holds no commit", "Check the path")
    return Backup(
        list(commits.values()), {file.name: read_text(file, [], limits) for file in project_shape_files(folder)}
    )


def _checked(path: Path, what: str, data: bytes) -> CommitFile:
    try:
        commit = parse_commit(data)
    except UnusableFile as error:
        remedy = "Upgrade memgraph-memory" if error.state == "newer" else "Import a whole, unedited copy"
        raise unreadable(path, f"{what} cannot be used, as {error}", remedy) from error
    return CommitFile(commit.id, commit.file_name, data, commit.resource.has(Sys.ERASES))


def without_learned(backup: Backup) -> Backup:
    """What `learn` read, conversations included, is one user's and is never committed."""
    predicate = term(Sys.LEARNED_IN)

    def holds_learned(file: CommitFile) -> bool:
        versions = parse_commit(file.data).versions.values() if predicate.encode() in file.data else ()
        return any(triple.split(" ", 2)[1] == predicate for version in versions for triple in version.triples or ())

    return backup._replace(commits=[file for file in backup.commits if not holds_learned(file)])


def missing_from(view: View, backup: Backup) -> Backup:
    held = commit_files(view)
    commits = [commit for commit in backup.commits if commit.id not in held]
    erasures = view.catalog.erasures()
    if erasures.tombstones:
        for commit in commits:
            erasures.survivors |= erasures.survivors_in(parse_commit(commit.data))
        commits = [commit._replace(data=without_erased(commit.data, erasures)) for commit in commits]
    return Backup(
        commits,
        {name: text for name, text in backup.shapes.items() if not (view.project.path / "shapes" / name).exists()},
    )


def restore(project: Project, backup: Backup, progress: Progress | None) -> None:
    """The commits appear together or not at all. Call inside `importing`."""

    def files() -> Iterator[NewFile]:
        for done, commit in enumerate(backup.commits, 1):
            yield NewFile(commit.name, commit.data, commit.erasure)
            if progress:
                progress(f"Restoring {project.name}", done, len(backup.commits))

    durable.refuse_links(project.path / "shapes")
    if backup.commits:
        if not project.exists:
            project.discard_index()  # building one anew is quicker than adding to an empty one
        project.log.add_together(files())
    for name, text in backup.shapes.items():
        durable.write_file(project.path / "shapes" / name, text.encode(), project.cache.path)
