"""Staging the inverse of a commit."""

from memgraph.errors import Refused
from memgraph.features.memory import queries
from memgraph.graph import nodes
from memgraph.graph.history import describe
from memgraph.graph.links import CORRECTION, close_link, overlap
from memgraph.graph.transaction import PROJECT_GRAPH, Transaction
from memgraph.storage.commit import Commit
from memgraph.storage.ontology import properties_marked
from memgraph.storage.resource import Resource
from memgraph.storage.terms import name_of
from memgraph.storage.vocabulary import Sys


def revert_commit(tx: Transaction, commit_id: str) -> None:
    commit, reason = tx.versions.commit(commit_id), f"Reverted commit {tx.short(commit_id)}"
    if commit.resource.has(Sys.ERASES):
        raise Refused("An erasure cannot be reverted: the text is gone.", code="revert")
    for graph in sorted(commit.versions, key=lambda graph: ":" in graph):  # schema terms after their uses
        before, after, current = (
            tx.versions.before(graph, commit_id),
            tx.versions.after(graph, commit_id),
            tx.get(graph),
        )
        if before is None and current and _serves_later_notes(tx, current, commit):
            continue
        if before is None and graph != PROJECT_GRAPH:
            _undo_creation(tx, graph, reason)
        elif before and after is None and current is None:
            tx.put(before)
        elif before and after and current:
            tx.put(_undo_change(tx, before, after, current))
    for link in filter(None, map(tx.link, list(tx.changes))):
        if link.state == "removed":
            continue
        restored, before = tx.content(link.id), tx.changes[link.id].before
        rivals = [
            tx.content(rival.id)
            for rival in tx.links(source=link.source, relation=link.relation, state=None)
            if rival.id != link.id and rival.state in ("open", "scheduled", "closed")
            if rival.target == link.target or restored.flag(Sys.SINGLE_VALUED)
        ]
        if any(overlap(restored, rival) and not (before and overlap(before, rival)) for rival in rivals):
            raise Refused(
                f"Reverting would reopen {tx.in_words(link)} beside a later link. Revert or unlink that one first.",
                code="revert",
            )


def _serves_later_notes(tx: Transaction, resource: Resource, commit: Commit) -> bool:
    """Whether the commit made it only to link to, as it does the project's node, and others link to it too."""
    return resource.flag(Sys.IMPLIED) and any(link.id not in commit.versions for link in tx.links_of(resource.id))


def _undo_creation(tx: Transaction, graph: str, reason: str) -> None:
    if node := tx.node(graph):
        if not node.forgotten:
            nodes.forget(tx, node, reason)
    elif link := tx.link(graph):
        if link.state != "removed" and tx.content(graph).text("invalidationKind") != CORRECTION:
            close_link(tx, link, CORRECTION, reason=reason)
    elif ":" in graph and queries.is_term_in_use(tx, tx.short(graph)):
        return  # later commits rely on this schema term
    elif tx.get(graph):
        tx.remove(graph)


def _undo_change(tx: Transaction, before: Resource, after: Resource, current: Resource) -> Resource:
    for key in before.properties.keys() | after.properties.keys():
        old, new, now = (set(resource.properties.get(key, ())) for resource in (before, after, current))
        if old == new or now == old:
            continue
        if now != new and name_of(key) not in properties_marked(Sys.MERGES_AS_SET):
            raise Refused(
                f"A later commit changed {name_of(key)} of {describe(tx, current.id)} again. Revert that one first, "
                "or set the value you want.",
                code="revert",
            )
        current.set_terms(key, (now - (new - old)) | (old - new))
    was, became = set(before.others), set(after.others)
    current.others = sorted((set(current.others) - (became - was)) | (was - became))
    return current
