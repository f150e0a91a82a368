"""Makes the graph say what a group of sources says now. It writes in small commits, so it can stop anywhere."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial

from memgraph.features.learn.item import Item, Reading
from memgraph.graph import committing
from memgraph.graph.anchors.staging import add_plain_anchors, file_resource
from memgraph.graph.learned import DEAD_END, DECISION, LEARNER, PASSAGE
from memgraph.graph.links import open_link
from memgraph.graph.nodes import new_node
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.session import Session
from memgraph.storage.anchors import anchors_of
from memgraph.storage.ids import derived_id
from memgraph.storage.index.projection import LINK
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import count

ADDED, UPDATED, REMOVED = "added", "updated", "removed"
_MODELS = {DECISION: "Decision", DEAD_END: "DeadEnd"}
_TEXTS = ("title", "text", "why", "consequences", "status_text")
# Few enough that other writers do not wait long for the lock.
_ITEMS_PER_COMMIT = 400

Ends = tuple[str, str, str]


def node_id(key: str) -> str:
    return derived_id(LEARNER, key)


class Writer:
    """Holds changes back until there are enough for a commit. Call `flush` at the end."""

    def __init__(self, session: Session, project: Project) -> None:
        self.session, self.project = session, project
        self._waiting: dict[str, Callable[[Transaction], object]] = {}
        self._files: set[str] = set()
        self._counted: set[str] = set()

    def follow(self, group: str, reading: Reading, keeps: Callable[[Resource], bool]) -> Counter[str]:
        """`keeps` says whether a node stays although the reading lacks it."""
        items = {node_id(item.key): item for item in reading.items}
        if not self._waiting.keys().isdisjoint(items):
            self.flush()
        due, gone, links = self.session.read(partial(_compare, group, items, keeps), self.project)
        progress = self.session.settings.progress
        changes: Counter[str] = Counter()
        for done, (node, change) in enumerate(due.items(), 1):
            # A dry run stores nothing, so it would count a passage for each transcript that has it.
            changes[change] += node not in self._counted
            self._counted.add(node)
            self._files.update(items[node].files)
            self._stage(node, partial(self._put, group, items[node]))
            if progress and len(due) > _ITEMS_PER_COMMIT:
                progress(f"Storing {count(len(due), 'item')}", done, len(due))
        for resource in gone:
            changes[REMOVED] += resource.type != LINK
            self._stage(resource.id, partial(remove, resource.id))
        for ends in links:
            self._stage(" ".join(ends), partial(_link, group, ends))
        return +changes

    def _stage(self, name: str, change: Callable[[Transaction], object]) -> None:
        self._waiting[name] = change
        if len(self._waiting) >= _ITEMS_PER_COMMIT:
            self.flush()

    def flush(self) -> None:
        waiting, files = list(self._waiting.values()), self._files
        self._waiting, self._files = {}, set()
        if not waiting or self.session.dry_run:
            return

        def stage_shared(tx: Transaction) -> None:
            tx.project_uuid()
            for file in map(file_resource, _anchored_paths(files)):
                if not tx.get(file.id):
                    tx.put(file)

        def stage(tx: Transaction) -> None:
            for change in waiting:
                change(tx)

        # Other notes rely on these too, so they are not in the commits that `learn --clear` deletes.
        commit(self.session, self.project, stage_shared, f"{LEARNER} (files)", "Name the files of what is learned")
        commit(self.session, self.project, stage, LEARNER, f"Learn {count(len(waiting), 'change')}")

    def _put(self, group: str, item: Item, tx: Transaction) -> None:
        earlier = tx.get(node_id(item.key))
        if earlier and earlier.flag("invalidated"):
            return
        texts = self.session.without_secrets({name: getattr(item, name) for name in _TEXTS})
        node = new_node(tx, _MODELS.get(item.kind, "Excerpt"), texts["title"] or item.source, node_id(item.key))
        node.set("createdAt", min(item.date or tx.now, tx.now))
        node.set("understanding", texts["text"])
        node.set("rationale" if item.kind == DECISION else "why", texts["why"] or None)
        node.set("trigger", "decision" if item.kind == DECISION else None)
        node.set("consequences", texts["consequences"] or None)
        node.set("status", item.status or None)
        node.set("statusText", texts["status_text"] if texts["status_text"].lower() not in ("", item.status) else None)
        node.set_all("rejectedOptions", self.session.without_secrets(list(item.rejected_options)))
        node.set_all("aliases", earlier.texts("aliases") if earlier else ())
        node.set(Sys.IMPORTED, True)
        node.set(Sys.LEARNED_IN, group)
        node.set(Sys.LEARNED_FROM, item.source)
        node.set(Sys.LEARNED_KIND, item.kind)
        node.set(Sys.LEARNED_DIGEST, _digest(item))
        node.set(Sys.SOURCE_DATE, item.date)
        node.set(Sys.POSITION, item.position)
        node.set_all(Sys.WITHHELD_FROM, item.withheld_from)
        add_plain_anchors(node, item.files)
        tx.put(node)


def commit(session: Session, project: Project, stage: Callable[[Transaction], None], agent: str, message: str) -> None:
    """Without reviews or gates: what a source says is not refused."""
    session.rights.require_writable()
    committing.transact(project, stage, lambda tx: [], agent=agent, message=message, clock=session.settings.clock)


def remove(resource_id: str, tx: Transaction) -> None:
    for link in tx.links_of(resource_id, state=None):
        if tx.get(link.id):
            tx.remove(link.id)
    if tx.get(resource_id):
        tx.remove(resource_id)


def _anchored_paths(files: Collection[str]) -> set[str]:
    holder = Resource("holder")
    add_plain_anchors(holder, files)
    return {anchor.path for anchor in anchors_of(holder)}


def _digest(item: Item) -> str:
    """A note has the date of its whole file, which an edit to another note changes."""
    date = item.date.timestamp() if item.date and not item.key.startswith("note ") else None
    return derived_id(*item._replace(date=None, links=()), date)


def _compare(
    group: str, items: dict[str, Item], keeps: Callable[[Resource], bool], view: View
) -> tuple[dict[str, str], list[Resource], list[Ends]]:
    """The nodes to write, the nodes and links to remove, and the links to add."""
    own = view.get_all(view.having(Sys.LEARNED_IN, group))
    present = {resource.id: resource for resource in own}
    present |= {resource.id: resource for resource in view.get_all(items.keys() - present.keys())}
    # What was forgotten stays so when its file is renamed, or its conversation goes on.
    forgotten = {node.text("understanding") for node in present.values() if node.flag("invalidated")}
    due = {}
    for node, item in items.items():
        if node not in present:
            has_grown = item.kind == PASSAGE and item.text.startswith(tuple(forgotten - {""}))
            if item.text not in forgotten and not has_grown and not view.versions.erasures.is_gone(node):
                due[node] = ADDED
        elif _is_outdated(present[node], item, group):
            due[node] = UPDATED
    wanted = {(node, relation, node_id(key)) for node, item in items.items() for relation, key in item.links}
    linked = {_ends(link): link for link in own if link.type == LINK}
    missing = [node for node in own if node.type != LINK and node.id not in items]
    gone = [node for node in missing if not node.flag("invalidated") and not keeps(node)]
    kept = {node.id for node in missing} - {node.id for node in gone}
    gone += [link for ends, link in linked.items() if ends not in wanted and kept.isdisjoint(ends)]
    return due, gone, sorted(wanted - linked.keys())


def _is_outdated(node: Resource, item: Item, group: str) -> bool:
    if node.flag("invalidated"):
        return False
    if item.kind == PASSAGE and node.text(Sys.LEARNED_IN) != group:  # said again: the later time counts
        earlier = node.time(Sys.SOURCE_DATE)
        return bool(earlier and item.date and item.date > earlier)
    return node.text(Sys.LEARNED_DIGEST) != _digest(item)


def _ends(link: Resource) -> Ends:
    return link.text("linkSource"), link.text("linkRelation"), link.text("linkTarget")


def _link(group: str, ends: Ends, tx: Transaction) -> None:
    if tx.node(ends[0]) and tx.node(ends[2]):
        link = open_link(tx, *ends).content
        link.set(Sys.LEARNED_IN, group)
        tx.put(link)
