"""graph_bisociate."""

from typing import TYPE_CHECKING

from memgraph.features.analysis.random_draws import draw_nodes, roll
from memgraph.graph.resolve import resolve
from memgraph.graph.sample import Sample, draw_sample
from memgraph.graph.view import View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.modes import FULL, GENERAL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import brief, record, similarities_of, text_of_lines

if TYPE_CHECKING:
    from memgraph.features.synthesis.bisociation import Bridge

_RANDOM_STARTS = 30


@operation(
    Kind.READ,
    listed={GENERAL, FULL},
    aliases=dict.fromkeys(("node", "nodeId", "nodeIds", "seed_nodes"), "focusNodeIds"),
    example={"focusNodeIds": ["Poll the queue"]},
)
def graph_bisociate(
    view: View, session: Session, *, focusNodeIds: list[str] | None = None, limit: Positive = 5, seed: int | None = None
) -> Result:
    """Candidate connections between distant contexts. May find none.

    They are ranked by spreading activation and information gain.
    A candidate is a node or a link that alone joins two contexts, or two unlinked nodes in different contexts
    that share more than chance explains. docs/synthesis.md has the formula.

    Args:
        focusNodeIds: Prefer connections near these nodes.
        limit: How many at most.
        seed: Over 1,500 nodes, which part of the graph is sampled.
    """
    from memgraph.features.synthesis.bisociation import SAMPLE_SIZE, Bisociation

    focus = [resolve(view, node).id for node in focusNodeIds or ()]
    starts = focus if focus or seed is None else draw_nodes(view, roll(seed)[1], _RANDOM_STARTS)
    sample, found = draw_sample(view, SAMPLE_SIZE, around=starts), []
    if sample.links:
        search = Bisociation(view, sample, similarities_of(session, view, sample.ids), seed or 0)
        found = [_describe(view, sample, bridge) for bridge in search.bridges([*map(sample.ids.index, focus)])[:limit]]
    found.sort(key=lambda entry: any(node.status != "current" for node in entry[1].nodes))
    verdict = (
        "These are candidates, not findings. Record one that holds with graph_serendipity in a graph_batch."
        if found
        else (
            "No connection between distant contexts stands out from chance. "
            "graph_discover_grounded offers material to compare."
        )
    )
    lines = [f"{number}. {line}" for number, (line, _) in enumerate(found, 1)]
    text = text_of_lines(*lines, verdict, sample.caveat and f"{sample.caveat} Another seed samples another part.")
    return Result(text, candidates=[data for _, data in found], sampled=sample.partial)


def _describe(view: View, sample: Sample, bridge: "Bridge") -> tuple[str, Record]:
    candidate = bridge.candidate
    path = [sample.ids[node] for node in candidate.path]
    how = {
        "node": f"joined through {brief(view, path[1])}",
        "link": "joined by one link",
        "words": f"not linked, but both say {', '.join(candidate.shared)}",
        "meaning": "not linked, but alike in meaning",
    }[candidate.kind]
    contexts = [[sample.ids[node] for node in context] for context in bridge.contexts]
    line = (
        f"{brief(view, path[0])} <> {brief(view, path[-1])}: {how} (score {bridge.score:.2f}, "
        f"gain {bridge.gain:.2f} bits)\n"
        f"   contexts: {' <> '.join(brief(view, context[1], 40) for context in contexts)}"
    )
    return line, Record(
        kind=candidate.kind,
        nodes=[record(view, node) for node in path],
        words=list(candidate.shared),
        score=bridge.score,
        gain=round(bridge.gain, 4),
        contrast=round(bridge.contrast, 4),
        contexts=contexts,
    )
