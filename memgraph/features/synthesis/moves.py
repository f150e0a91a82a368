"""The next moves that the state of a graph invites, each with its pressure. docs/synthesis.md lists them."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from memgraph.features.analysis.queries import newest, unchecked_serendipity
from memgraph.features.analysis.random_draws import draw_nodes
from memgraph.features.synthesis import queries
from memgraph.graph.census import census
from memgraph.graph.sample import neighbours
from memgraph.graph.view import View
from memgraph.runtime.similarity import brief
from memgraph.search.similarity import sharing_words
from memgraph.text.wording import count

CREATIVE = frozenset({"bisociate", "compare", "perturb", "disrupt", "force"})
_RECENT, _RELEVANT = 500, 30
_NEAR_BONUS = 1.5


class Move(NamedTuple):
    kind: str
    pressure: float
    route: str
    reason: str
    node: str | None = None


def _saturating(amount: int) -> float:
    """1 for one, and towards 2 for many."""
    return 2 - 1 / math.sqrt(amount)


class Situation:
    """Looks at the nodes near the task and the focus, and at the newest, so its cost does not grow with the graph."""

    def __init__(self, view: View, task: str, focus: list[str], dice: random.Random) -> None:
        self.view = view
        self.task = task
        self.focus = focus
        self.dice = dice
        self.census = census(view)
        around = [near for node in focus for near in neighbours(view, node, _RELEVANT)]
        self.near = list(dict.fromkeys([*focus, *around, *sharing_words(view, task, _RELEVANT)]))
        self.considered = list(dict.fromkeys([*self.near, *newest(view, _RECENT)]))

    def _about(self, kind: str, base: float, nodes: list[str], route: str, noun: str) -> Iterator[Move]:
        if nodes:
            near = [node for node in nodes if node in self.near]
            node = near[0] if near else self.dice.choice(nodes)
            reason = count(len(nodes), noun) + ("; this one bears on the task" if near else "")
            pressure = base * _saturating(len(nodes)) * (_NEAR_BONUS if near else 1)
            yield Move(kind, pressure, route.replace("NODE", brief(self.view, node)), reason, node)

    def _open(self, trigger: str) -> list[str]:
        unresolved = self.census.unresolved
        return [node for node in dict.fromkeys([*self.near, *sorted(unresolved)]) if unresolved.get(node) == trigger]

    def moves(self) -> Iterator[Move]:
        yield Move("pause", 0.15, "Carry on with the work, and record nothing for now.", "not every step needs a note")
        preserve = "Record what you now understand, doubt or have decided, with graph_batch."
        if not self.census.nodes:
            yield Move("preserve", 2.0, preserve, "the graph is empty")
        elif self.task.strip() and not self.near:
            yield Move("preserve", 2.0, preserve, "nothing stored shares the task's words")
        else:
            yield Move("preserve", 0.5, preserve, "what is not recorded is lost with this conversation")
        if self.census.nodes:
            yield from self._mending()
            yield from self._recovering()
            yield from self._creating()

    def _mending(self) -> Iterator[Move]:
        yield from self._about(
            "answer",
            1.0,
            self._open("question"),
            "Answer NODE with graph_answer, or note what an answer needs.",
            "open question",
        )
        yield from self._about(
            "resolve",
            1.2,
            self._open("tension"),
            "Work out NODE, then link the outcome to it with `resolves`.",
            "open tension",
        )
        yield from self._about(
            "test",
            1.0,
            queries.untested(self.view, self.considered),
            "Test NODE, then link the evidence with `validates` or `invalidates`.",
            "untested claim",
        )
        yield from self._about(
            "validate",
            0.8,
            unchecked_serendipity(self.view),
            "Scrutinise NODE, then graph_validate or graph_archive it.",
            "unchecked connection",
        )
        yield from self._about(
            "connect",
            0.8,
            queries.unlinked(self.view, self.considered),
            "Link NODE to what it bears on; graph_similar finds candidates.",
            "unlinked node",
        )
        yield from self._about(
            "revise",
            1.2,
            queries.contested(self.view, self.considered),
            "Evidence stands against NODE. graph_revise or graph_supersede it.",
            "contested belief",
        )
        yield from self._about(
            "make",
            0.3,
            queries.unimplemented(self.view, self.considered),
            "Carry out NODE, and link the result with `implements`.",
            "unimplemented decision",
        )

    def _recovering(self) -> Iterator[Move]:
        if self.near:
            reason = f"{count(len(self.near), 'node')} near the task"
            yield Move(
                "reenter",
                0.8,
                f"Re-read what is known with graph_understand, or graph_context of {brief(self.view, self.near[0])}.",
                reason,
                self.near[0],
            )
        for node in draw_nodes(self.view, self.dice, 1, cold=True):
            route = f"Look again at {brief(self.view, node)}: does it bear on the task?"
            yield Move("recover", 0.2 * math.log10(10 + self.census.nodes), route, "few links lead to it", node)

    def _creating(self) -> Iterator[Move]:
        nodes = self.census.nodes
        # The less is open, the more room there is to open something.
        room = 1 - min(2 * len(self.census.unresolved) / nodes, 0.8)
        settled = f"{1 - len(self.census.unresolved) / nodes:.0%} of the graph is settled"
        yield from self._about(
            "disrupt",
            0.4 * room,
            queries.unquestioned(self.view, self.considered),
            "Suppose that NODE is wrong. What would you see? Record a real doubt with graph_question.",
            "unquestioned belief",
        )
        yield Move(
            "perturb",
            0.3 * room,
            "Swap random words into your current idea with graph_chaos, and see what it suggests.",
            settled,
        )
        if nodes >= 2:
            yield Move(
                "compare",
                0.6 * room,
                "Compare distant nodes with graph_discover_grounded. No connection is a valid answer.",
                settled,
            )
            yield Move(
                "force",
                0.3 * room,
                "Assume for a moment that two random nodes are connected: graph_random with force=true.",
                settled,
            )
        if nodes >= 6 and self.census.links >= 4:
            focus = f" with focusNodeIds {self.view.short(self.focus[0])}" if self.focus else ""
            yield Move(
                "bisociate", 0.8 * room, f"Look for a bridge between contexts with graph_bisociate{focus}.", settled
            )
