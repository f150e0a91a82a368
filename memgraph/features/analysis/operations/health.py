"""How well the graph is made, and whether it needs opening up or settling."""

from memgraph.features.analysis.health import WEIGHTS, Health
from memgraph.graph.view import View
from memgraph.runtime.guidance import pointer
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import EMPTY, brief, similarities_of, text_of_lines
from memgraph.text.wording import count

_COMPARED_LINKS, _NEUTRAL = 50, 0.5
_ADVICE = {
    "SEED": "Record a first foundation or question.",
    "DIVERGE": "Little is open. Question an assumption, or look for a distant connection with graph_bisociate.",
    "MAINTAIN": "Open and settled matters are in balance. Carry on.",
    "CONVERGE": "Much is open or unlinked. Answer, resolve and connect before adding more; graph_analyze lists them.",
}


def _counts(health: Health) -> dict[str, int]:
    questions, tensions = health.census.open_counts
    return {
        "nodes": health.census.nodes,
        "links": health.census.links,
        "openQuestions": questions,
        "openTensions": tensions,
    }


def _open_matters(health: Health) -> str:
    questions, tensions = health.census.open_counts
    return f"{count(questions, 'open question')}, {count(tensions, 'open tension')}"


@operation(Kind.READ, listed={FULL}, example={"detailed": True})
def graph_score(view: View, session: Session, *, detailed: bool = False) -> Result:
    """Structural health from 0 to 100, with what would raise it. It says nothing of whether the ideas are right.

    Over 3,000 nodes, shares are measured on a sample. docs/analysis.md has the formula.

    Args:
        detailed: Show each metric with its points.
    """
    health = Health(view)
    if not health.census.nodes:
        return Result(f"Score 0/100. {EMPTY}", score=0, metrics={}, counts=_counts(health), issues=[], sampled=False)
    compared = health.links[:_COMPARED_LINKS]
    similarities = similarities_of(
        session, view, sorted({end for link in compared for end in (link.source, link.target)})
    )
    cosines = [similarities.between(link.source, link.target) for link in compared if similarities.vectors]
    metrics = health.metrics(sum(cosines) / len(cosines) if cosines else _NEUTRAL)
    score = round(sum(WEIGHTS[name] * value for name, value in metrics.items()))
    issues = _issues(health, metrics)
    details = [
        f"{name} {value:.0%}: {WEIGHTS[name] * value:.1f} of {WEIGHTS[name]}"
        + (" (not measured without embeddings)" if name == "coherence" and not cosines else "")
        for name, value in metrics.items()
    ]
    return Result(
        text_of_lines(
            f"Score {score}/100: {count(health.census.nodes, 'node')}, {count(health.census.links, 'link')}.",
            health.caveat,
            *(f"- {issue}" for issue in issues),
            *(details if detailed else ()),
        ),
        score=score,
        metrics={name: round(value, 4) for name, value in metrics.items()},
        counts=_counts(health),
        issues=issues,
        sampled=health.partial,
    )


def _issues(health: Health, metrics: dict[str, float]) -> list[str]:
    issues = []
    if health.unlinked:
        example = brief(health.view, health.unlinked[0])
        issues.append(f"{health.unlinked_share:.1%} of nodes have no link, such as {example}. Connect or forget them.")
    if health.census.unresolved:
        issues.append(f"{_open_matters(health)}; graph_analyze lists them.")
    if metrics["specificity"] < 0.7:
        issues.append(
            f"{1 - metrics['specificity']:.0%} of links are relatesTo. edge_update gives a more exact relation."
        )
    if health.links and metrics["explanation"] < 0.7:
        issues.append(f"{1 - metrics['explanation']:.0%} of links do not say why. edge_update adds an explanation.")
    if metrics["depth"] < 0.5:
        issues.append("Reasoning is scarce or thinly linked. Tie each step to its evidence and to what it affects.")
    return issues


@operation(Kind.READ, listed={FULL}, example={})
def graph_thermostat(view: View, session: Session) -> Result:
    """Advice to diverge, carry on or converge, from the share of open questions, open tensions and unlinked nodes."""
    health = Health(view)
    pulse = health.pulse()
    return Result(
        text_of_lines(
            f"{pulse.directive} ({pulse.phase}): {_ADVICE[pulse.directive]}",
            f"Entropy {pulse.entropy:.2f}, temperature {pulse.temperature:.2f}. "
            f"Of {count(health.census.nodes, 'node')}: {_open_matters(health)}, {health.unlinked_share:.0%} unlinked.",
            health.caveat,
            pointer(session),
        ),
        metrics=_counts(health)
        | {"openShare": round(health.open_share, 4), "unlinkedShare": round(health.unlinked_share, 4)},
        physics={"entropy": round(pulse.entropy, 4), "temperature": round(pulse.temperature, 4), "phase": pulse.phase},
        governance={"directive": pulse.directive, "advice": _ADVICE[pulse.directive]},
        sampled=health.partial,
    )
