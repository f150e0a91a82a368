"""Brings the catalog in line with the commit files, refolding only the graphs that changed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

from memgraph.storage import merge
from memgraph.storage.commit import Commit, UnusableFile, Version, mentions_any, parse_commit
from memgraph.storage.index.catalog import Catalog, join_ids
from memgraph.storage.index.projection import LINK, GraphWriter, drop_link, project_link, store_graph
from memgraph.storage.index.scan import UNREADABLE
from memgraph.storage.index.versions import RESERVED_MESSAGE, VersionReader
from memgraph.storage.lineage import tip_of
from memgraph.storage.log import ERASURES_FOLDER, Changes, CommitLog, FileStat
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp

# Called with a label, the steps done and their total.
Progress = Callable[[str, int, int], None]

_BYTES_PER_REPORT, _BYTES_PER_FLUSH = 1_000_000, 8_000_000
_MARK_IF_TIP = (
    "INSERT OR IGNORE INTO tips SELECT id FROM commits WHERE id = ?1"
    " AND NOT EXISTS(SELECT 1 FROM parents WHERE parent = ?1)"
)


class MustRebuild(Exception):
    """What is erased has changed. Only a new index is sure to hold no trace of erased text."""


class Indexer:
    """Use one instance for one catalog transaction, and end with `finish`."""

    def __init__(self, catalog: Catalog, log: CommitLog, *, reserved: bool, from_scratch: bool = False) -> None:
        self._catalog, self._log, self._from_scratch = catalog, log, from_scratch
        self._reader = VersionReader(catalog, log, reserved=reserved)
        self._writer = GraphWriter(catalog, from_scratch=from_scratch)
        self._new_parents: dict[str, list[str]] = {}  # of each commit whose rows the writer holds back
        self._held_back = 0
        self._added: set[str] = set()
        self._unfolded: set[str] = set()
        self._contested: set[tuple[str, str]] = set()

    def apply(self, changes: Changes, progress: Progress | None = None) -> None:
        arrived = sorted(changes.arrived, key=lambda file: file.name)
        if self._from_scratch:
            self._note_erasures(arrived)
        for folder, name in changes.vanished:
            self._forget_file(folder, name)
        self._read_files(arrived, "Reading commits", progress, known=not self._from_scratch)
        self.finish(progress)

    def finish(self, progress: Progress | None = None) -> None:
        self._flush()
        while due := self._catalog.rows(
            "SELECT folder, name, size, mtime FROM files WHERE state != 'held' AND ("
            " state = 'unsealed' AND EXISTS(SELECT 1 FROM commits WHERE seals = detail) OR"
            " state = 'copy' AND NOT EXISTS(SELECT 1 FROM commits WHERE id = commit_id)) ORDER BY name"
        ):
            self._read_files(list(map(FileStat._make, due)), "Indexing", progress, known=False)
            self._flush()
        # Graphs of one commit go together, so that its file is parsed once.
        last_commit = "SELECT max(commit_id) FROM versions WHERE graph = ?"
        for graph in sorted(self._unfolded, key=lambda graph: (self._catalog.scalar(last_commit, graph) or "", graph)):
            self._refold(graph)
        for source, relation in sorted(self._contested):
            self._rank_rivals(source, relation)

    def _flush(self, *, meanwhile: bool = False) -> None:
        added, parents = self._new_parents.keys(), {*chain.from_iterable(self._new_parents.values())}
        if added:
            self._writer.rows["DELETE FROM tips WHERE id = ?"] = [(parent,) for parent in parents - added]
            self._writer.rows[_MARK_IF_TIP] = [(commit_id,) for commit_id in added - parents]
        self._writer.flush(meanwhile=meanwhile)
        self._new_parents.clear()
        self._held_back = 0

    def _parse_each(self, files: list[FileStat]) -> Iterator[tuple[FileStat, Commit | UnusableFile]]:
        contents = self._log.read_each([file.path for file in files])
        for file, content in zip(files, contents, strict=True):
            if isinstance(content, OSError):
                yield file, UnusableFile("damaged", f"{UNREADABLE} ({content.strerror})")
                continue
            try:
                yield file, parse_commit(content)
            except UnusableFile as problem:
                yield file, problem

    def _note_erasures(self, files: list[FileStat]) -> None:
        erasures = self._reader.erasures
        for _, commit in self._parse_each([file for file in files if file.folder == ERASURES_FOLDER]):
            if isinstance(commit, Commit):  # any other is reported when its turn comes
                erasures.add(commit)
        if erasures.named:
            # Whether a link is covered depends on whether another lineage of its end is here.
            for content in self._log.read_each([file.path for file in files]):
                if isinstance(content, bytes) and mentions_any(content, erasures.named):
                    with suppress(UnusableFile):
                        erasures.survivors |= erasures.survivors_in(parse_commit(content))
        self._catalog.set_erasures(erasures)

    def _read_files(self, files: list[FileStat], label: str, progress: Progress | None, *, known: bool) -> None:
        total, done, reported = sum(file.size for file in files), 0, 0
        for count, (file, commit) in enumerate(self._parse_each(files), 1):
            self._take_in(file, commit, known=known)
            done += file.size
            if progress and total > _BYTES_PER_REPORT and (done - reported > _BYTES_PER_REPORT or count == len(files)):
                progress(label, count, len(files))
                reported = done

    def _take_in(self, file: FileStat, commit: Commit | UnusableFile, *, known: bool) -> None:
        if isinstance(commit, UnusableFile):
            self._forget_file(file.folder, file.name)
            self._record_file(file, commit.state, str(commit), None)
            return
        if known:
            held = self._catalog.rows("SELECT path, checksum FROM commits WHERE id = ?", commit.id)
            if held == [(file.path, commit.resource.text(Sys.CHECKSUM))]:
                self._record_file(file, "held", "", commit.id)
                return
            self._forget_file(file.folder, file.name)
        self.add_file(file, commit)

    def add_file(self, file: FileStat, commit: Commit) -> None:
        catalog, group = self._catalog, commit.resource.text(Sys.GROUP)
        if self._holds(commit.id):
            self._record_file(file, "copy", "", commit.id)
        elif group and not catalog.scalar("SELECT 1 FROM commits WHERE seals = ?", group):
            self._record_file(file, "unsealed", group, commit.id)
        else:
            erasures = self._reader.erasures
            if file.folder == ERASURES_FOLDER and commit.id not in erasures.tombstones:
                raise MustRebuild
            if erasures.named and not erasures.survivors_in(commit) <= erasures.survivors:
                raise MustRebuild
            self._record_file(file, "held", "", commit.id)
            self._add_commit(self._reader.visible(commit), file.path)
            self._held_back += file.size
            if self._held_back > _BYTES_PER_FLUSH:
                self._flush(meanwhile=self._from_scratch)

    def _holds(self, commit_id: str) -> bool:
        if commit_id in self._added:
            return True
        return not self._from_scratch and bool(self._catalog.scalar("SELECT 1 FROM commits WHERE id = ?", commit_id))

    def _record_file(self, file: FileStat, state: str, detail: str, commit_id: str | None) -> None:
        self._writer.rows["REPLACE INTO files VALUES(?, ?, ?, ?, ?, ?, ?)"].append((*file, state, detail, commit_id))

    def _add_commit(self, commit: Commit, path: str) -> None:
        rows, about = self._writer.rows, commit.resource
        facts = timestamp(commit.time), about.text("agent"), path, about.text(Sys.CHECKSUM)
        groups = about.text(Sys.GROUP) or None, about.text(Sys.SEALS) or None
        rows["INSERT INTO commits VALUES(?, ?, ?, ?, ?, ?, ?, ?)"].append(
            (commit.id, *facts, " ".join(sorted(commit.versions)), *groups)
        )
        self._added.add(commit.id)
        parents = self._new_parents[commit.id] = about.texts("parent")
        rows["INSERT OR IGNORE INTO parents VALUES(?, ?)"] += [(commit.id, parent) for parent in parents]
        if commit.versions or about.text("message") != RESERVED_MESSAGE:
            self._writer.store(commit.id, commit.story())
        for version in commit.versions.values():
            self._add_version(version)

    def _add_version(self, version: Version) -> None:
        place = version.counter, join_ids(version.replaces), join_ids(version.missed), int(version.erased)
        self._writer.rows["INSERT INTO versions VALUES(?, ?, ?, ?, ?, ?)"].append(
            (version.graph, version.commit, *place)
        )
        if version.graph not in self._unfolded and (resource := self._writer.store_if_next(version)):
            self._note_if_contested(resource)
        else:
            self._unfolded.add(version.graph)

    def _forget_file(self, folder: str, name: str) -> None:
        rows = self._catalog.rows("SELECT state, commit_id FROM files WHERE folder = ? AND name = ?", folder, name)
        if rows:
            self._flush()
            self._catalog.execute("DELETE FROM files WHERE folder = ? AND name = ?", (folder, name))
            if rows[0][0] == "held":
                if folder == ERASURES_FOLDER:
                    raise MustRebuild
                self._forget_commit(rows[0][1])

    def _forget_commit(self, commit_id: str) -> None:
        catalog = self._catalog
        [(wrote, seals)] = catalog.rows("SELECT wrote, seals FROM commits WHERE id = ?", commit_id)
        if self._reader.erasures.survivors.intersection(wrote.split()):
            raise MustRebuild
        parents = catalog.column("SELECT parent FROM parents WHERE child = ?", commit_id)
        for table, key in (("commits", "id"), ("tips", "id"), ("parents", "child")):
            catalog.execute(f"DELETE FROM {table} WHERE {key} = ?", (commit_id,))
        self._added.discard(commit_id)
        catalog.executemany(_MARK_IF_TIP, [(parent,) for parent in parents])
        store_graph(catalog, commit_id, None)
        catalog.executemany(
            "DELETE FROM versions WHERE graph = ? AND commit_id = ?", [(g, commit_id) for g in wrote.split()]
        )
        self._unfolded.update(wrote.split())
        for member, path in catalog.rows("SELECT id, path FROM commits WHERE member_of = ?", seals):
            folder, _, name = path.rpartition("/")
            catalog.execute(
                "UPDATE files SET state = 'unsealed', detail = ? WHERE folder = ? AND name = ?",
                (seals, folder, name),
            )
            self._forget_commit(member)

    def _refold(self, graph: str) -> Resource | None:
        catalog, lineage = self._catalog, self._reader.lineage(graph)
        resource = self._reader.fold(graph, lineage)
        self._contested.update(catalog.rows("SELECT source, relation FROM links WHERE id = ? AND single_valued", graph))
        store_graph(catalog, graph, resource, tip_of(lineage))
        self._note_if_contested(resource)
        if resource is None:
            drop_link(catalog, graph)
            last = next(filter(None, (self._reader.after(graph, commit) for commit in lineage)), None)
            if last and last.type == LINK:
                project_link(catalog, last, "removed")
        return resource

    def _note_if_contested(self, resource: Resource | None) -> None:
        if resource and resource.flag(Sys.SINGLE_VALUED) and resource.type == LINK:
            self._contested.add((resource.text("linkSource"), resource.text("linkRelation")))

    def _rank_rivals(self, source: str, relation: str) -> None:
        """Of several open single-valued links the highest stays open; the rest read as closed, in conflict."""
        catalog = self._catalog
        rows = catalog.rows(
            "SELECT id, closure FROM link_rows WHERE source = ? AND relation = ? AND single_valued"
            " AND (ends IS NULL OR closure = 'outranked')",
            source,
            relation,
        )
        current = (self._refold(link) if outranked else catalog.get(link) for link, outranked in rows)
        rivals = [link for link in current if link and not link.has("linkInvalidatedAt")]
        if len(rivals) < 2:
            return
        ranks = {
            link.id: max((v.counter, commit) for commit, v in self._reader.lineage(link.id).items()) for link in rivals
        }
        *losers, winner = sorted(rivals, key=lambda link: (ranks[link.id], link.id))
        for link in losers:
            link.others = []
            link.set(
                "linkInvalidatedAt",
                max(self._reader.commit(ranks[rival.id][1]).time for rival in (link, winner)),
            )
            link.set("invalidationKind", "conflict")
            link.add(merge.CONFLICT, merge.conflict(merge.RIVAL_LINK, [ref(winner.id)], [ref(link.id)]))
            store_graph(catalog, link.id, link)
            project_link(catalog, link, "outranked")
