"""What a git branch did to the memory: its changes of belief, its conflicts, and the notes that its code made stale."""

from collections.abc import Iterator

from memgraph.features.review.attention import all_conflicts
from memgraph.features.review.changes import Changes, Entry
from memgraph.features.review.pairs import find_pairs
from memgraph.graph.anchors.checkout import Checkout
from memgraph.graph.anchors.lookup import anchored_notes
from memgraph.graph.anchors.staleness import Check, check_anchor, stale_anchors
from memgraph.graph.revisions import GitHistory
from memgraph.graph.view import View
from memgraph.runtime.session import Session
from memgraph.storage.commit import UnusableFile, parse_commit
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import first_few

_MOST_DELETED_READ = 50


class _CheckoutThen(Checkout):
    """The files of a git commit."""

    def __init__(self, root: Checkout, revision: str) -> None:
        super().__init__(root.root)
        self._revision = revision

    def exists(self, path: str) -> bool:
        return self.holds(path) and self.ask_git("cat-file", "-e", f"{self._revision}:./{path}") is not None

    def text(self, path: str) -> str | None:
        return self.text_at(self._revision, path)


def branch_entries(session: Session, view: View, ref: str) -> list[Entry]:
    history = GitHistory(view)
    base = history.merge_base(ref)
    commits = history.commits_since(base)
    changes = Changes(view, commits)
    return [
        *_conflicts(view, changes),
        *_contradictions(session, view, changes),
        *_made_stale(view, history, base, changes),
        *changes.entries(),
        *_erasures(view, commits),
        *_deleted(history, base),
    ]


def _conflicts(view: View, changes: Changes) -> Iterator[Entry]:
    """Those in which the branch had a hand."""
    for item in all_conflicts(view):
        ids = tuple(node.id for node in item.nodes)
        named = [remedy.arguments["node"] for remedy in item.remedies]
        replacing = [link.id for node in ids for link in view.links(source=node, relation="supersedes")]
        if who := changes.who(*ids, *named, *replacing):
            names = [node.name for node in item.nodes] or ["A resource"]
            others = " and ".join(names[1:])
            yield Entry("conflicts", ids, names[0], "and" if others else "", others, who, item.why)


def _contradictions(session: Session, view: View, changes: Changes) -> Iterator[Entry]:
    if not changes.by_graph:
        return
    for pair in find_pairs(session, view).found:
        ids = (pair.newer.id, pair.older.id)
        if pair.disagreement and pair.is_probable and (who := changes.who(*ids)):
            yield Entry("contradictions", ids, pair.newer.name, "against", pair.older.name, who, pair.disagreement)


def _made_stale(view: View, history: GitHistory, base: str, changes: Changes) -> Iterator[Entry]:
    assert view.checkout
    changed_paths = history.changed_since(base)
    then = _CheckoutThen(view.checkout, base)

    def was_fresh(note_id: str, check: Check) -> bool:
        paths = (check.anchor.path, check.path)
        is_touched = any(
            changed == path or changed.startswith(f"{path}/") for path in paths for changed in changed_paths
        )
        return is_touched and check_anchor(then, view.content(note_id), check.anchor).changes != check.changes

    for note in anchored_notes(view):
        checks = stale_anchors(view, note.id)
        if note.id not in changes.by_graph:
            checks = [check for check in checks if was_fresh(note.id, check)]
        if checks:
            yield Entry("stale", (note.id,), note.name, why=first_few([str(check) for check in checks], 2, "; "))


def _erasures(view: View, commits: list[str]) -> Iterator[Entry]:
    for commit in map(view.content, commits):
        if any(map(commit.has, (Sys.ERASES, Sys.ERASES_LINEAGE, Sys.ERASES_MESSAGE, Sys.ERASES_SPAN))):
            who = commit.text(Sys.PERSON) or commit.text("agent")
            yield Entry("forgotten", (), "Some text was erased for good", who=who)


def _deleted(history: GitHistory, base: str) -> Iterator[Entry]:
    """As after `git revert`: what such a commit said is gone from the memory."""
    for number, path in enumerate(history.deleted_since(base)):
        text = history.file_at(base, path) if number < _MOST_DELETED_READ else None
        try:
            said = parse_commit(f"{text}\n".encode()).resource.text("message") if text else ""
        except UnusableFile:
            said = ""
        yield Entry("deleted", (), said or "A commit of the memory")
