"""Brings the catalog in line with the commit files, refolding only the graphs that changed."""

import os
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from itertools import chain

from memgraph.storage import merge
from memgraph.storage.commit import Commit, UnusableFile, mentions_any, parse_commit
from memgraph.storage.index.catalog import Catalog, join_ids, pack, unpack
from memgraph.storage.index.entries import Entry, entry_of, read_commit
from memgraph.storage.index.projection import LINK, GraphWriter, VersionEntry, drop_link, project_link, store_graph
from memgraph.storage.index.versions import VersionReader
from memgraph.storage.lineage import tip_of
from memgraph.storage.log import ERASURES_FOLDER, Changes, CommitLog, FileStat
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys

# Called with a label, the steps done and their total.
Progress = Callable[[str, int, int], None]

_BYTES_PER_REPORT, _BYTES_PER_FLUSH = 1_000_000, 8_000_000
_PARALLEL_ABOVE_BYTES, _MOST_PROCESSES = 8_000_000, 4
_SINGLE_VALUED = pack("", [term(Sys.SINGLE_VALUED)])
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
        self._reserved = reserved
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

    def _entries(self, files: list[FileStat], *, known: bool) -> Generator[Entry | UnusableFile, None, None]:
        """Files that may be `known` mostly need no more than their checksum."""
        erasures = self._reader.erasures
        processes = min(os.cpu_count() or 1, _MOST_PROCESSES)
        if not known and processes > 1 and sum(file.size for file in files) > _PARALLEL_ABOVE_BYTES:
            from memgraph.storage.index.parallel import read_entries

            yield from read_entries(self._log, files, erasures, reserved=self._reserved, processes=processes)
            return
        for commit in map(read_commit, self._log.read_each([file.path for file in files])):
            if isinstance(commit, UnusableFile):
                yield commit
            else:
                yield entry_of(commit, erasures, reserved=self._reserved, with_lookups=not known)

    def _note_erasures(self, files: list[FileStat]) -> None:
        erasures = self._reader.erasures
        for content in self._log.read_each([file.path for file in files if file.folder == ERASURES_FOLDER]):
            if isinstance(content, bytes):
                with suppress(UnusableFile):  # it is reported when its turn comes
                    erasures.add(parse_commit(content))
        if erasures.named:
            # Whether a link is covered depends on whether another lineage of its end is here.
            for content in self._log.read_each([file.path for file in files]):
                if isinstance(content, bytes) and mentions_any(content, erasures.named):
                    with suppress(UnusableFile):
                        erasures.survivors |= erasures.survivors_in(parse_commit(content))
        if erasures.tombstones:
            self._catalog.set_erasures(erasures)

    def _read_files(self, files: list[FileStat], label: str, progress: Progress | None, *, known: bool) -> None:
        total, done, reported = sum(file.size for file in files), 0, 0
        with closing(self._entries(files, known=known)) as entries:
            for count, (file, entry) in enumerate(zip(files, entries, strict=True), 1):
                self._take_in(file, entry, known=known)
                done += file.size
                is_due = done - reported > _BYTES_PER_REPORT or count == len(files)
                if progress and total > _BYTES_PER_REPORT and is_due:
                    progress(label, count, len(files))
                    reported = done

    def _take_in(self, file: FileStat, entry: Entry | UnusableFile, *, known: bool) -> None:
        if isinstance(entry, UnusableFile):
            self._forget_file(file.folder, file.name)
            self._record_file(file, entry.state, str(entry), None)
            return
        if known:
            held = self._catalog.rows("SELECT path, checksum FROM commits WHERE id = ?", entry.id)
            if held == [(file.path, entry.checksum)]:
                self._record_file(file, "held", "", entry.id)
                return
            self._forget_file(file.folder, file.name)
        self._add_entry(file, entry)

    def add_file(self, file: FileStat, commit: Commit) -> None:
        self._add_entry(file, entry_of(commit, self._reader.erasures, reserved=self._reserved))

    def _add_entry(self, file: FileStat, entry: Entry) -> None:
        if self._holds(entry.id):
            self._record_file(file, "copy", "", entry.id)
        elif entry.group and not self._catalog.scalar("SELECT 1 FROM commits WHERE seals = ?", entry.group):
            self._record_file(file, "unsealed", entry.group, entry.id)
        else:
            is_new_erasure = file.folder == ERASURES_FOLDER and entry.id not in self._reader.erasures.tombstones
            if is_new_erasure or entry.outlives_erasure:
                raise MustRebuild
            self._record_file(file, "held", "", entry.id)
            self._add_commit(entry, file.path)
            self._held_back += file.size
            if self._held_back > _BYTES_PER_FLUSH:
                self._flush(meanwhile=self._from_scratch)

    def _holds(self, commit_id: str) -> bool:
        if commit_id in self._added:
            return True
        return not self._from_scratch and bool(self._catalog.scalar("SELECT 1 FROM commits WHERE id = ?", commit_id))

    def _record_file(self, file: FileStat, state: str, detail: str, commit_id: str | None) -> None:
        self._writer.rows["REPLACE INTO files VALUES(?, ?, ?, ?, ?, ?, ?)"].append((*file, state, detail, commit_id))

    def _add_commit(self, entry: Entry, path: str) -> None:
        rows = self._writer.rows
        wrote = " ".join(sorted([version.graph for version in entry.versions]))
        rows["INSERT INTO commits VALUES(?, ?, ?, ?, ?, ?, ?, ?)"].append(
            (entry.id, entry.time, entry.agent, path, entry.checksum, wrote, entry.group, entry.seals)
        )
        self._added.add(entry.id)
        self._new_parents[entry.id] = entry.parents
        rows["INSERT OR IGNORE INTO parents VALUES(?, ?)"] += [(entry.id, parent) for parent in entry.parents]
        if entry.story:
            self._writer.store(entry.id, entry.story)
        for version in entry.versions:
            self._add_version(entry.id, version)

    def _add_version(self, commit_id: str, version: VersionEntry) -> None:
        graph, counter, replaces, missed, erased, content = version
        row = graph, commit_id, counter, " ".join(replaces), join_ids(missed), int(erased)
        self._writer.rows["INSERT INTO versions VALUES(?, ?, ?, ?, ?, ?)"].append(row)
        if graph in self._unfolded or not self._writer.store_if_next(commit_id, version):
            self._unfolded.add(graph)
        elif content and _SINGLE_VALUED in content.body:
            self._note_if_contested(unpack(graph, content.body))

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
