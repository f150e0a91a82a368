"""graph_suggest_next: a weighted draw among the moves that the graph invites."""

import threading
from collections import deque
from collections.abc import Hashable

from memgraph.features.analysis.random_draws import roll
from memgraph.features.synthesis.moves import CREATIVE, Situation
from memgraph.graph.resolve import resolve
from memgraph.graph.view import View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import text_of_lines
from memgraph.runtime.workflows import Workflow, chosen_workflow

_LEANINGS: dict[str, dict[str, float]] = {
    "reading": {"preserve": 2, "answer": 1.5, "connect": 1.5, "make": 0.3},
    "research": {"answer": 1.5, "test": 2, "bisociate": 1.5, "compare": 1.5, "disrupt": 1.5},
    "coding": {"make": 3, "test": 2, "revise": 1.5, "perturb": 0.3, "force": 0.3},
    "collaborative_coding": {"make": 3, "test": 2, "reenter": 2, "preserve": 2, "perturb": 0.3, "force": 0.3},
    "writing": {"make": 2, "resolve": 1.5, "perturb": 2, "force": 2, "recover": 1.5},
}
# What a kind's weight is multiplied by if it was suggested one, two or three calls ago.
_FATIGUE = (0.25, 0.5, 0.75)


class _Recent:
    """The kinds lately suggested to each agent in each project. It lasts as long as the server."""

    def __init__(self) -> None:
        self.rolls: dict[Hashable, deque[tuple[Hashable, frozenset[str]]]] = {}
        self.mutex = threading.Lock()

    def close(self) -> None:
        self.rolls.clear()


@operation(
    Kind.READ, aliases={"count": "limit"}, example={"task": "Cut the queue's latency", "workflow": "coding", "seed": 7}
)
def graph_suggest_next(
    view: View,
    session: Session,
    *,
    task: str = "",
    workflow: Workflow = "auto",
    focusNodeIds: list[str] | None = None,
    creativity: bool = True,
    limit: Positive = 3,
    seed: int | None = None,
) -> Result:
    """A few optional next moves, drawn from the graph's state.

    Kinds suggested in the last three calls weigh less. docs/synthesis.md has the weights.

    Args:
        task: What you are doing.
        workflow: The kind of work. auto goes by the tool mode, and then by the task's words.
        focusNodeIds: Nodes that you are working on.
        creativity: False leaves out bisociation, random comparison, random words, disruption and forcing.
        limit: How many moves.
        seed: Repeats a draw.
    """
    seed, dice = roll(seed)
    focus = [resolve(view, node).id for node in focusNodeIds or ()]
    chosen = chosen_workflow(workflow, task, session.settings.mode)
    moves = [move for move in Situation(view, task, focus, dice).moves() if creativity or move.kind not in CREATIVE]
    request = (seed, task, chosen, *focus, creativity, limit)
    recent = session.pool.service("suggested moves", _Recent)
    with recent.mutex:
        rolls = recent.rolls.setdefault((view.project.path, session.agent), deque(maxlen=len(_FATIGUE) + 1))
        if rolls and rolls[0][0] == request:
            rolls.popleft()  # the same call again is a replay, not a later roll
        weights = {move.kind: move.pressure * _LEANINGS.get(chosen, {}).get(move.kind, 1) for move in moves}
        tired: set[str] = set()
        for (_, kinds), factor in zip(rolls, _FATIGUE, strict=False):
            weights |= {kind: weights[kind] * factor for kind in kinds & weights.keys()}
            tired |= kinds
        # Sorting by exponential clocks draws without replacement, in proportion to weight.
        drawn = sorted(moves, key=lambda move: dice.expovariate(weights[move.kind]))[:limit]
        rolls.appendleft((request, frozenset(move.kind for move in drawn)))
    total = sum(weights.values())
    shares = {kind: round(weight / total, 4) for kind, weight in weights.items()}
    suggestions = [
        Record(
            kind=move.kind,
            weight=shares[move.kind],
            route=move.route,
            reason=move.reason + ("; weighted down as recently suggested" if move.kind in tired else ""),
            nodeId=move.node,
        )
        for move in drawn
    ]
    lines = [f"- {entry.kind} (weight {entry.weight:.2f}): {entry.route} Why: {entry.reason}." for entry in suggestions]
    header = f"Possible moves ({chosen}, seed {seed}). Take, combine or skip them:"
    return Result(text_of_lines(header, *lines), seed=seed, workflow=chosen, suggestions=suggestions, weights=shares)
