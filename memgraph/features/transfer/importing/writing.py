"""From a plan to commit files that appear together or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from memgraph.errors import StoreError
from memgraph.features.transfer import queries
from memgraph.features.transfer.importing.earlier import SOURCE_NOTE
from memgraph.features.transfer.importing.indexing import seal_on_new_index
from memgraph.features.transfer.importing.plan import TICK, Item, Plan, State, Step
from memgraph.graph.committing import build_commit, declare_sets, project_time
from memgraph.graph.schema import MODEL, RELATION
from memgraph.graph.transaction import PROJECT_GRAPH, Transaction
from memgraph.runtime.session import Session
from memgraph.runtime.writing import transact
from memgraph.storage import durable, locks, merge
from memgraph.storage.commit import Commit, Version
from memgraph.storage.ids import random_id
from memgraph.storage.index.index import Index
from memgraph.storage.index.indexer import Progress
from memgraph.storage.index.projection import LINK, is_node
from memgraph.storage.log import relative_path
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold

_VERSIONS_PER_COMMIT = 500
# Up to the first number of graphs, indexing under the write lock is brief. Past the second, writers would give up.
INDEXED_IN_PLACE, _NEVER_IN_PLACE = 2_000, 15_000


class Group:
    """The commits of one import into one project."""

    def __init__(self, plan: Plan, project: Project) -> None:
        self.plan, self.project, self.name = plan, project, f"{plan.kind}:{random_id()}"
        self.graphs: set[str] = set()
        self._graphs_before = 0
        self._last: list[str] = []
        # The latest version of each graph that gets several.
        self._written: dict[str, tuple[Version, Resource]] = {}

    def write(self, progress: Progress | None) -> None:
        """Call inside `importing`. Uses the plan's steps up, so that their memory is free for indexing."""
        # This also gives a new project its index, so that no other process has to wait for one.
        self._graphs_before = self.project.write(lambda index: queries.count_graphs(index.catalog))
        durable.write_file(_marker(self.project), self.name.encode(), self.project.cache.path)
        self.project.append_group(self._commits(progress))

    def _commits(self, progress: Progress | None) -> Iterator[Commit]:
        steps, time = self.plan.steps, None
        done, total = 0, sum(map(len, steps.values()))
        for step in sorted(steps, key=lambda step: step.time):
            # In id order, which is how the index reads them back if another branch imported them too.
            entries = sorted(steps.pop(step), key=lambda entry: entry[1].resource.id, reverse=True)
            for start in range(0, len(entries) or 1, _VERSIONS_PER_COMMIT):
                time = max(step.time, time + TICK) if time else step.time
                chunk = [entries.pop() for _ in entries[-_VERSIONS_PER_COMMIT:]]
                yield self._commit(step if not start else step._replace(former_id=""), time, chunk)
                done += len(chunk)
                if progress and chunk and total > _VERSIONS_PER_COMMIT:
                    progress(f"Writing {self.project.name}", done, total)

    def _commit(self, step: Step, time: datetime, entries: list[tuple[Item, State]]) -> Commit:
        commit = Commit.begin(random_id(), message=step.message, agent=step.agent, time=time, parents=self._last)
        commit.resource.set(Sys.GROUP, self.name)
        commit.resource.set(Sys.FORMER_ID, step.former_id or None)
        for item, (resource, _, notes) in entries:
            replaces: tuple[str, ...] = ()
            counter, before = 0, None
            if resource.id in self._written:
                previous, before = self._written[resource.id]
                replaces, counter = (previous.commit,), previous.counter
            elif item.earlier:
                replaces = tuple(merge.heads_of(item.earlier.lineage))
                counter, before = item.earlier.latest.counter, item.earlier.content
            if item.stamped:
                self._stamp(resource, before, step, commit.id)
            reserved = resource.flag(Sys.RESERVED)
            version = Version(resource.id, commit.id, counter + 1, replaces, resource.triples(), reserved)
            commit.add(version, {**(notes or {}), SOURCE_NOTE: f"{item.key} {item.digest}"})
            self.graphs.add(resource.id)
            if item.states > 1:
                self._written[resource.id] = version._replace(triples=None), resource
        declare_sets(commit)
        self._last = [commit.id]
        return commit

    def _stamp(self, resource: Resource, before: Resource | None, step: Step, commit_id: str) -> None:
        """Add what memgraph's own operations would have, without disturbing a node that was there first."""
        model = before or self.plan.joined.get(resource.id)
        resource.set(Sys.IMPORTED, True if model is None else model.value(Sys.IMPORTED))
        for name in ("name", "label"):
            if model and model.has(name) and fold(model.text(name)) == fold(resource.text(name)):
                resource.set(name, model.text(name))
        defaults: dict[str, object] = {}
        if resource.type == LINK:
            defaults = {"linkCreatedAt": step.time, "linkValidFrom": step.time}
        elif is_node(resource) or resource.type in (MODEL, RELATION):
            defaults = {"createdAt": step.time, "capturedBy": step.agent, "prov:wasGeneratedBy": ref(commit_id)}
        for name, value in defaults.items():
            if not resource.has(name):
                if before and before.has(name):
                    resource.set_terms(term(name), before.terms(name))
                else:
                    resource.set(name, value)

    def seal(self, session: Session, message: str) -> str | None:
        """The one commit that makes the group visible."""

        def stage(tx: Transaction) -> None:
            about = tx.get(PROJECT_GRAPH) or Resource(PROJECT_GRAPH, Sys.PROJECT_CLASS)
            about.set_all(Sys.UUID, about.texts(Sys.UUID) or [self.plan.uuid])
            about.set("goal", about.value("goal") or self.plan.goal or None)
            tx.put(about)
            tx.message = message
            tx.about[Sys.SEALS] = [self.name]
            tx.about["parent"] = [*map(ref, [*queries.tip_commits(tx), *self._last])]

        def make_seal(index: Index) -> Commit:
            now = project_time(index.catalog, session.settings.clock())
            tx = Transaction(self.project, index, now, session.without_secrets(session.agent))
            stage(tx)
            return build_commit(tx, message, session.settings.person)

        def stage_in_place(tx: Transaction) -> None:
            stage(tx)
            queries.enlarge_cache(tx.catalog)

        # A new index starts without vectors, so in between it is worth it only if the group is most of the project.
        if len(self.graphs) > min(max(self._graphs_before, INDEXED_IN_PLACE), _NEVER_IN_PLACE) and (
            seal := seal_on_new_index(self.project, self.name, make_seal, session.settings.progress)
        ):
            return seal
        return transact(session, stage_in_place, self.project).commit


def _marker(project: Project) -> Path:
    return project.cache.path / "import.pending"


@contextmanager
def importing(project: Project) -> Iterator[None]:
    """One import at a time. Removes the unsealed files of this one if it fails, and of one that was killed."""
    try:
        project.cache.prepare()
        lock = locks.acquire(project.cache.path / "import.lock", project.limits.max_lock_seconds, 0.05)
        if not lock:
            raise StoreError(f"Another import into {project.path} is running. Try again when it ends.", code="locked")
        try:
            with project.log.import_lock():
                _discard_unsealed(project)
                yield
        finally:
            with suppress(OSError, StoreError):  # the marker stays, so the next import tries again
                _discard_unsealed(project)
            lock.release()
    except OSError as error:
        raise durable.cannot_write(project.path, error) from error


def _discard_unsealed(project: Project) -> None:
    """Only the group that the marker names: others may be unsealed because git took their seal away."""
    marker = _marker(project)
    durable.refuse_links(marker)
    if not marker.is_file():
        return
    group = marker.read_bytes().decode("ascii", "replace")
    files = project.read(lambda index: queries.unsealed_files(index.catalog, group))
    if project.behind:
        return
    if files:
        with project.log.write_lock():
            project.log.remove([relative_path(folder, name) for folder, name in files])
    marker.unlink()
