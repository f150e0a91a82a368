"""Competing successors of one node in words, and settling them."""

from typing import NamedTuple

from memgraph.graph import validity
from memgraph.graph.links import open_link
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.text.wording import first_few


class Rivalry(NamedTuple):
    superseded: Node
    successors: list[Node]  # newest first


def rivalries_of(view: View, node: Node) -> list[Rivalry]:
    """Those in which it is the superseded node or one of the successors."""
    found = []
    for fork, heads in validity.rivals(view.catalog, node.id).items():
        superseded = view.node(fork)
        if superseded and node.id in (fork, *heads):
            successors = sorted(filter(None, map(view.node, heads)), key=lambda head: head.created, reverse=True)
            found.append(Rivalry(superseded, successors))
    return found


def explain_rivalry(view: View, rivalry: Rivalry) -> str:
    names = first_few([view.mention(successor) for successor in rivalry.successors], 4, " and ")
    return (
        f"{names} each supersede {view.mention(rivalry.superseded)} "
        "(settle with memory_settle_conflict on the one that is right, keep=current)"
    )


def opponents(view: View, rivalry: Rivalry, successor: Node) -> list[Node]:
    """The successors that compete with this one, which the other parts of its own split do not."""
    sides = validity.successors_by_commit(view.catalog, rivalry.superseded.id)
    allies = max((side for side in sides if successor.id in side), key=len, default={successor.id})
    return [other for other in rivalry.successors if other.id not in allies]


def settle_rivalry(tx: Transaction, rivalry: Rivalry, winner: Node) -> list[Node]:
    """The winner supersedes its opponents, so they stay in the history and point to it. Returns them."""
    losers = opponents(tx, rivalry, winner)
    for loser in losers:
        open_link(tx, winner.id, "supersedes", loser.id, why=f"Chosen as the successor of {rivalry.superseded.name}")
    return losers
