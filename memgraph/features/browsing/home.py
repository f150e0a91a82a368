"""The first view: what state_orient tells an agent, with the conflicts and the newest commits."""

from memgraph.features.briefing.operations.orient import state_orient
from memgraph.features.browsing import queries, timeline
from memgraph.features.browsing.cards import Data, card, disputes, mention_of
from memgraph.features.state.model import DEAD_END
from memgraph.graph.queries import conflicted_graphs, newest_nodes, nodes_per_model
from memgraph.graph.transaction import PROJECT_GRAPH
from memgraph.graph.view import View
from memgraph.search.queries import newest_of_model
from memgraph.text.wording import clip

_BUDGET = 2_700  # orient then finds 6 tensions, and more of everything else
_PER_SECTION = 6
_FRONTIER = 60
_CONFLICTS = 20
_COMMITS = 8


def home(view: View) -> Data:
    oriented = state_orient(view, budget=_BUDGET)
    about = view.get(PROJECT_GRAPH)
    pending = {item["id"]: item["impacts"] for item in oriented["pending"]}

    def cards(section: str, most: int = _PER_SECTION) -> list[tuple[Data, Data]]:
        return [(item, card(view, node)) for item in oriented[section][:most] if (node := view.node(item["id"]))]

    models = nodes_per_model(view).items()
    newest = newest_nodes(view, _PER_SECTION)
    # The brief leaves out most of what is learned.
    decisions = [shown for _, shown in cards("decisions")] or _newest_of(view, "Decision")
    dead_ends = [shown | _failure(view, item["id"], item["evidence"]) for item, shown in cards("dead_ends")]
    dead_ends = dead_ends or [shown | _failure(view, shown["id"], []) for shown in _newest_of(view, DEAD_END)]
    conflicted = conflicted_graphs(view)
    conflicts = [dispute for graph in conflicted[:_CONFLICTS] for dispute in disputes(view, view.content(graph))]
    return {
        "repository": view.checkout.root.name if view.checkout else None,
        "goal": clip(about.text("goal"), 600) if about else "",
        "nodes": sum(amount for _, amount in models),
        "models": [{"model": model, "count": amount} for model, amount in models],
        "newest": [card(view, node) for node in newest],
        "forgotten": queries.count_forgotten(view),
        "commits": queries.count_commits(view),
        "frontier": [
            shown | {"text": item["text"], "standing": item["status"], "pending": pending.get(item["id"], 0)}
            for item, shown in cards("frontier", _FRONTIER)
        ],
        "frontierTotal": oriented["frontier_total"],
        "pending": sum(pending.values()),
        "deadEnds": dead_ends,
        **{key: [shown for _, shown in cards(key)] for key in ("doubts", "questions", "tensions")},
        "decisions": decisions,
        "conflicts": conflicts[:_CONFLICTS],
        "conflicted": len(conflicted),
        "recent": timeline.commits(view, limit=_COMMITS)["commits"],
    }


def _newest_of(view: View, model: str) -> list[Data]:
    return [card(view, node) for node in newest_of_model(view, model, _PER_SECTION)]


def _failure(view: View, dead_end: str, evidence: list[str]) -> Data:
    resource = view.content(dead_end)
    return {
        "scope": clip(resource.text("scope"), 200),
        "confidence": clip(resource.text("confidence"), 40),
        "evidence": [found for cited in evidence[:3] if (found := mention_of(view, cited))],
    }
