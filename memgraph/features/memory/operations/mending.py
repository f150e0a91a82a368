"""Settling merge conflicts and undoing commits."""

from typing import Literal

from memgraph.errors import InvalidInput, NotFound
from memgraph.features.memory.reverting import revert_commit
from memgraph.graph import conflicts
from memgraph.graph.history import describe
from memgraph.graph.properties import property_key
from memgraph.graph.resolve import find_node, ids_starting, resolve, resolve_commit
from memgraph.graph.rivalry import Rivalry, opponents, rivalries_of, settle_rivalry
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.storage.merge import conflicts_of
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold_key
from memgraph.text.wording import clip, count, first_few


@operation(Kind.WRITE, modes=EVERY_MODE, listed=False, example={"node": "Ada", "keep": "other", "property": "role"})
def memory_settle_conflict(
    tx: Transaction, *, node: str, keep: Literal["current", "other"], property: str | None = None
) -> Result:
    """Settle a merge conflict. Writing the disputed property or link anew settles it too.

    Of competing successors, name the right one with keep=current: it then supersedes the others. If the
    superseded node is named, its newest successor counts as current.

    Args:
        node: The node or link, as recall or `memgraph check` names it. A node's links are included.
        keep: current: what recall shows now. other: the other branch's value.
        property: Which conflict, if there are several.
    """
    disputed = {resource.id: resource for resource in conflicts.conflicted(tx)}
    direct = (
        []
        if find_node(tx, node, forgotten=True)
        else [r for g, r in disputed.items() if g in ids_starting(tx, node) or tx.short(g) == node]
    )
    resources = direct or conflicts.conflicted(tx, resolve(tx, node, forgotten=True).id)
    found = [(resource.id, entry) for resource in resources for entry in conflicts_of(resource)]
    names = {
        graph + entry["property"]: link.relation
        if (link := tx.link(graph)) and not direct
        else property_key(entry["property"])
        for graph, entry in found
    }
    chosen = [
        (graph, entry)
        for graph, entry in found
        if not property or fold_key(names[graph + entry["property"]]) == fold_key(property)
    ]
    if not chosen and not direct and fold_key(property or "supersedes") == "supersedes":
        named = resolve(tx, node, forgotten=True)
        if rivalries := rivalries_of(tx, named):
            return _settle_successors(tx, named, rivalries, keep)
    if not chosen:
        raise NotFound(
            f"{clip(node)!r} has no such conflict." + (f" Disputed: {', '.join(names.values())}." if names else "")
        )
    if keep == "other" and len({(graph, entry["property"]) for graph, entry in chosen}) < len(chosen):
        raise InvalidInput(
            "More than two branches disagree, so `other` is ambiguous. Write the value you want instead.",
            code="ambiguous",
        )
    for graph, entry in chosen:
        conflicts.settle_conflict(tx, graph, entry, keep_current=keep == "current")
    return Result(
        f"Settled {count(len(chosen), 'conflict')}, keeping the {keep} side.",
        id=chosen[0][0],
        settled=len(chosen),
    )


def _settle_successors(tx: Transaction, named: Node, rivalries: list[Rivalry], keep: str) -> Result:
    sentences = []
    for rivalry in rivalries:
        winner = named if named in rivalry.successors else rivalry.successors[0]
        if keep == "other":
            others = opponents(tx, rivalry, winner)
            if len(others) > 1:
                raise InvalidInput(
                    f"`other` could be {first_few([tx.mention(other) for other in others], 8, ' or ')}. "
                    "Name the one that is right, with keep=current.",
                    code="ambiguous",
                )
            winner = others[0] if others else winner
        if losers := settle_rivalry(tx, rivalry, winner):
            sentences.append(f"{tx.mention(winner)} now supersedes {' and '.join(map(tx.mention, losers))}.")
    return Result(
        " ".join([f"Settled {count(len(rivalries), 'conflict')}.", *sentences]), id=named.id, settled=len(rivalries)
    )


@operation(Kind.WRITE, listed=False, example={"commit": "3fa85f64"})
def graph_revert(tx: Transaction, *, commit: str) -> Result:
    """Undo a commit with a new one. Later changes to other properties are kept.

    A node that the commit created is forgotten and a link it created is withdrawn, so both stay in the history.

    Args:
        commit: Its id.
    """
    commit_id = resolve_commit(tx, commit)
    revert_commit(tx, commit_id)
    if tx.changes:
        tx.about[Sys.REVERTS] = [ref(commit_id)]
        tx.message = f"Revert {tx.short(commit_id)}"
    undone = first_few([describe(tx, graph) for graph in tx.changes], 5, "; ")
    return Result(
        f"Reverted {tx.short(commit_id)}: {undone}." if undone else "It is undone already.",
        reverted=commit_id,
    )
