"""Weighing new ideas, and recording those that are kept."""

from typing import Annotated, Any

import msgspec

from memgraph.errors import InvalidInput, NotFound
from memgraph.graph.links import open_link
from memgraph.graph.nodes import new_reasoning_node, rate
from memgraph.graph.resolve import find_node, resolve
from memgraph.graph.schema import RESERVED_TRIGGER
from memgraph.graph.transaction import Transaction, settle
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Gated, Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import similarities_of_texts, text_of_lines
from memgraph.runtime.staging import stage_node
from memgraph.search.similarity import Similarities, known_words, texts_of
from memgraph.text.wording import clip, first_few

Coherence = Annotated[float, msgspec.Meta(ge=0, le=10)]
_ACCEPT_FROM, _USUAL_COHERENCE = 0.35, 8.0
_MOST_VARIATIONS, _WORDS_CHECKED = 100, 60


def novelty(divergence: float, coherence: float) -> Record:
    """The harmonic mean, so that neither a copy nor nonsense scores."""
    score = round(2 * divergence * coherence / (divergence + coherence), 4) if divergence and coherence else 0.0
    verdict = "ACCEPT" if score >= _ACCEPT_FROM else "RETRY"
    return Record(novelty=score, divergence=round(divergence, 4), coherence=round(coherence, 4), verdict=verdict)


def _in_words(judged: Record) -> str:
    return (
        f"{judged.verdict} {judged.novelty:.2f} (divergence {judged.divergence:.2f}, coherence {judged.coherence:.2f})"
    )


@operation(
    Kind.READ,
    listed={FULL},
    example={
        "context": "Workers poll the queue",
        "variations": ["Workers poll the queue often", "The broker wakes one worker per job"],
        "coherence_scores": [9, 7],
    },
)
def graph_evaluate_variations(
    view: View,
    session: Session,
    *,
    context: str,
    variations: list[str],
    coherence_scores: list[Coherence] | None = None,
) -> Result:
    """Rank alternatives by novelty: how far each is from the context, balanced by how coherent you rate it.

    Novelty is 2DC/(D+C). D is 1 minus the similarities to the context, and C is your score over 10.

    Args:
        context: What they are alternatives to.
        variations: The alternatives, up to 100.
        coherence_scores: One per variation, from 0 to 10. Default: 8 each.
    """
    if not context.strip() or not 0 < len(variations) <= _MOST_VARIATIONS or not all(map(str.strip, variations)):
        raise InvalidInput(f"Give a context and from 1 to {_MOST_VARIATIONS} variations, none of them blank.")
    scores = coherence_scores or [_USUAL_COHERENCE] * len(variations)
    if len(scores) != len(variations):
        raise InvalidInput(f"There are {len(variations)} variations but {len(scores)} coherence_scores. Give one each.")
    similarities = similarities_of_texts(
        session, view, {"context": context} | {str(n): text for n, text in enumerate(variations)}
    )
    ranked = [
        Record(
            index=number,
            variation=text,
            **novelty(round(1 - similarities.between("context", str(number)), 4), score / 10),
        )
        for number, (text, score) in enumerate(zip(variations, scores, strict=True))
    ]
    ranked.sort(key=lambda entry: -entry.novelty)
    lines = [f"{_in_words(entry)}: {clip(entry.variation)}" for entry in ranked]
    caveat = " A paraphrase in other words counts as far." if similarities.method == "keywords" else ""
    return Result(
        text_of_lines(f"Most novel first, by {similarities.method}.{caveat}", *lines),
        ranked=ranked,
        method=similarities.method,
    )


def _distinct(tx: Transaction, references: list[str], what: str) -> list[Node]:
    if not references:
        raise InvalidInput(f'{what} is empty. Name the nodes, by title, id or "$0.id".')
    tx.project.limits.check("max_operations", len(references), f"Nodes in {what}", "Name fewer.")
    try:
        return list(dict.fromkeys(resolve(tx, reference) for reference in references))
    except NotFound as error:
        error.message += f" {what} are nodes: add a new one earlier in the same graph_batch."
        raise


@operation(
    Kind.WRITE,
    nested_only=True,
    aliases={"title": "name"},
    example={
        "name": "Polling hides disorder",
        "synthesis": "Workers that poll at different moments take jobs out of order.",
        "source_elements": ["Poll the queue", "Is the queue ordered?"],
    },
)
def graph_serendipity(
    tx: Transaction,
    *,
    name: Gated,
    synthesis: Gated,
    source_elements: list[str],
    why: str | None = None,
    skipDuplicateCheck: bool = False,
    pure: dict[str, Any] | None = None,
) -> Result:
    """Record an unexpected connection, linked to its sources, as not yet validated. The reply rates its novelty.

    Args:
        name: The connection in a few words.
        synthesis: What it is.
        source_elements: The nodes that it came from.
        why: What makes it worth keeping.
        skipDuplicateCheck: Create it although it has a twin.
        pure: Your own verdict per gate.
    """
    sources = _distinct(tx, source_elements, "source_elements")
    # By words, because a write never waits for a model.
    text = f"{name}. {synthesis}"
    similarities = Similarities(texts_of(tx, [source.id for source in sources]) | {"": text})
    known = known_words(tx, text, _WORDS_CHECKED)
    closeness = sum(similarities.between("", source.id) for source in sources) / len(sources)
    judged = novelty(round(1 - closeness, 4), sum(known) / max(len(known), 1))
    node = new_reasoning_node(tx, name, "serendipity", synthesis, why or None)
    node.set("validated", False)
    node.set("novelty", judged.novelty)
    rate(node, pure)
    result = stage_node(tx, node, "Added", override_twins=skipDuplicateCheck)
    for source in sources:
        open_link(tx, node.id, "learnedFrom", source.id, why="A source of this connection")
    result.text += f" Novelty: {_in_words(judged)}. Once it has held up, graph_validate it."
    result.update(judged, validated=False)
    return result


@operation(
    Kind.WRITE,
    nested_only=True,
    aliases={"nodeId": "node"},
    example={"node": "Poll the queue", "insight": "It held under a week of real load"},
)
def graph_validate(tx: Transaction, *, node: str, insight: Gated) -> Result:
    """Mark a connection as having survived scrutiny. The earlier version stays in its revisions.

    Args:
        node: The node, usually one from graph_serendipity.
        insight: What checking it showed.
    """
    resource = tx.content(resolve(tx, node).id)
    resource.set("validated", True)
    resource.set("insight", insight)
    settle(resource, "validated", "insight")
    result = stage_node(tx, resource, "Validated", notes={"why": insight})
    result.update(validated=True)
    return result


@operation(
    Kind.WRITE,
    listed=False,
    example={
        "question": "What wakes the workers?",
        "options": ["Poll the queue", "Redis"],
        "chosen": "Redis",
        "reasoning": "Its blocking pop needs no timer",
    },
)
def graph_decide(
    tx: Transaction,
    *,
    question: str,
    options: list[str],
    chosen: str,
    reasoning: Gated,
    pure: dict[str, Any] | None = None,
) -> Result:
    """Record a choice among existing nodes as a Decision, with a link from each option.

    Args:
        question: What had to be decided. If it names an open question, the decision answers it.
        options: The nodes that were considered.
        chosen: The one that was taken.
        reasoning: Why it won.
        pure: Your own verdict per gate.
    """
    if not question.strip():
        raise InvalidInput("question is blank. Say what had to be decided.")
    considered, taken = _distinct(tx, options, "options"), resolve(tx, chosen)
    if taken not in considered:
        labels = first_few([tx.label(option) for option in considered], 8, "; ")
        raise InvalidInput(f"chosen is {tx.label(taken)}, which is not among the options: {labels}.")
    if reserved := [option for option in considered if option.trigger == RESERVED_TRIGGER]:
        raise InvalidInput(
            f"{tx.label(reserved[0])} is reserved, and a Decision names its options to every mode. "
            "Record the option with graph_add_concept, and give that."
        )
    asked = find_node(tx, question, "question")
    question = asked.name if asked else question.strip()
    rejected = [option.name for option in considered if option != taken]
    account = f"{question} Chose {taken.name}{f' over {first_few(rejected, 10)}' if rejected else ''}."
    node = new_reasoning_node(tx, f"{clip(question, 100)} Chose {clip(taken.name, 90)}", "decision", account, reasoning)
    node.set("chosen", taken.name)
    rate(node, pure)
    result = stage_node(tx, node, "Decided")
    for option in considered:
        open_link(
            tx, option.id, "contextualizes", node.id, why="Chosen" if option == taken else "Considered, not chosen"
        )
    if asked:
        open_link(tx, node.id, "answers", asked.id, why="The decision settles it")
    result.update(chosenId=taken.id, optionIds=[option.id for option in considered])
    return result
