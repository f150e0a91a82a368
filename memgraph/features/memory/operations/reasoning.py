"""Operations that add to the line of reasoning or change a belief."""

from typing import Any

from memgraph.errors import InvalidInput
from memgraph.graph.documents.tree import DOCUMENT, require_editable
from memgraph.graph.links import open_link
from memgraph.graph.nodes import new_node, new_reasoning_node, rate, set_trigger
from memgraph.graph.references import References, add_references
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction, settle
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Gated, Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.staging import describe_references, stage_node
from memgraph.text.wording import clip

_NAME_LENGTH = 200


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases={"name": "title"},
    example={
        "title": "Workers retry in step",
        "trigger": "surprise",
        "understanding": "All workers woke in the same second.",
        "why": "It explains the load spikes",
    },
)
def graph_add_concept(
    tx: Transaction,
    session: Session,
    *,
    title: Gated,
    trigger: Gated,
    understanding: Gated,
    why: Gated,
    references: References | None = None,
    skipDuplicateCheck: bool = False,
    pure: dict[str, Any] | None = None,
) -> Result:
    """Add a step of reasoning. The same batch must connect it to the graph.

    Args:
        title: The claim in a few words.
        trigger: The cognitive act behind it, such as decision, tension or surprise. memory_reflect lists all.
        understanding: What is now understood.
        why: What made it worth recording.
        references: Each has a `url`, or a `project` and `nodeId`, and perhaps a `title`.
        skipDuplicateCheck: Create it although it has a twin. The override is recorded.
        pure: Your own verdict per gate, as {"unique": {"rating": "green", "reason": "..."}}. Red refuses.
    """
    node = new_reasoning_node(tx, title, trigger, understanding, why)
    add_references(node, describe_references(tx, session, references))
    rate(node, pure)
    return stage_node(tx, node, "Added", override_twins=skipDuplicateCheck)


@operation(Kind.WRITE, modes=EVERY_MODE, listed=False, example={"question": "Should retries have a ceiling?"})
def graph_question(
    tx: Transaction,
    *,
    question: Gated,
    speculation: str | None = None,
    why: str | None = None,
    skipDuplicateCheck: bool = False,
    pure: dict[str, Any] | None = None,
) -> Result:
    """Add an open question. The same batch must connect it to the graph.

    Args:
        question: The question.
        speculation: What the answer might be.
        why: What raised it.
        skipDuplicateCheck: Create it although it has a twin.
        pure: Your own verdict per gate.
    """
    name = _as_name(question)
    text = "\n".join(filter(None, [question if name != question else "", (speculation or "").strip()]))
    node = new_reasoning_node(tx, name, "question", text or None, why or None)
    rate(node, pure)
    return stage_node(tx, node, "Asked", override_twins=skipDuplicateCheck)


def _as_name(text: str) -> str:
    return text if len(text) <= _NAME_LENGTH else clip(text, 120)


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    example={
        "question": "Is the queue ordered?",
        "answer": "Only within one key",
        "explanation": "Two keys were seen out of order",
    },
)
def graph_answer(
    tx: Transaction, *, question: str, answer: Gated, explanation: Gated, pure: dict[str, Any] | None = None
) -> Result:
    """Answer a question, which closes it.

    Args:
        question: The question's node.
        answer: The answer.
        explanation: How it is known.
        pure: Your own verdict per gate.
    """
    asked = resolve(tx, question)
    node = new_reasoning_node(tx, _as_name(answer), "analysis", answer, explanation)
    rate(node, pure)
    # "Yes" answers many questions, so equal answers are no twins.
    result = stage_node(tx, node, f"Answered {tx.mention(asked)} with", override_twins=True)
    link = open_link(tx, node.id, "answers", asked.id).link
    if not asked.trigger:
        result.text += f" {asked.name} is no question, though."
    result.update(answerId=node.id, questionId=asked.id, edgeId=link.id)
    return result


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases={"nodeId": "node"},
    example={
        "node": "Poll the queue",
        "understanding": "Poll every five seconds.",
        "why": "Each second was too costly",
        "pivot": "The March bill",
    },
)
def graph_revise(
    tx: Transaction,
    session: Session,
    *,
    node: str,
    why: Gated,
    understanding: str | None = None,
    before: str | None = None,
    after: str | None = None,
    pivot: str | None = None,
    references: References | None = None,
    pure: dict[str, Any] | None = None,
) -> Result:
    """Change what a node says. Its earlier text stays in node_get_revisions.

    Args:
        node: The node.
        why: Why it changed.
        understanding: The new text. For a node with only a description, it replaces that.
        before: What was believed.
        after: What is believed now.
        pivot: What changed your mind.
        references: References to add.
        pure: Your own verdict per gate.
    """
    resource = tx.content(resolve(tx, node).id)
    if understanding is not None:
        # A description is the node's text; a second text beside it would leave the old one standing.
        described = resource.has("description") and not resource.has("understanding") and resource.type != DOCUMENT
        field = "description" if described and understanding.strip() else "understanding"
        resource.set(field, understanding)
        settle(resource, field)
    add_references(resource, describe_references(tx, session, references))
    rate(resource, pure)
    result = stage_node(tx, resource, "Revised", notes={"why": why, "before": before, "after": after, "pivot": pivot})
    if resource.type == DOCUMENT:
        result.text += " The passage's content is as it was; doc_revise changes that."
    elif after and understanding is None:
        result.text += " Its text is as it was, since `after` is only a note; `understanding` changes it."
    return result


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases={"node": "old", "new_title": "new_name", "title": "new_name", "understanding": "new_understanding"},
    example={
        "old": "Poll the queue",
        "new_name": "Push from the queue",
        "new_understanding": "The broker calls the workers.",
        "why": "Polling added latency",
    },
)
def graph_supersede(
    tx: Transaction,
    *,
    old: str,
    new_name: Gated,
    new_understanding: Gated,
    why: Gated,
    trigger: str | None = None,
    skipDuplicateCheck: bool = False,
    pure: dict[str, Any] | None = None,
) -> Result:
    """Replace a belief. The old node stays, labelled with its successor, which takes over what it affects.

    Args:
        old: The node that no longer holds.
        new_name: The successor's title.
        new_understanding: What is believed now.
        why: Why the old belief failed.
        trigger: The successor's trigger. Default: the old node's.
        skipDuplicateCheck: Create it although another node is its twin.
        pure: Your own verdict per gate.
    """
    previous = resolve(tx, old)
    if later := tx.successors(previous.id):
        raise InvalidInput(f"{tx.mention(previous)} is already superseded. Supersede {tx.label(later[0])} instead.")
    if previous.model == DOCUMENT:
        require_editable(tx, previous)
    if previous.model in ("Insight", "Decision"):
        node = new_reasoning_node(tx, new_name, trigger or previous.trigger or "foundation", new_understanding, why)
    else:
        node = new_node(tx, previous.model, new_name)
        node.set("description", new_understanding)
        node.set("why", why)
        node.set("label", node.text("name") if tx.content(previous.id).has("label") else None)
        if trigger:
            set_trigger(node, trigger)
    rate(node, pure)
    result = stage_node(tx, node, f"Superseded {tx.mention(previous)} with", override_twins=skipDuplicateCheck)
    link = open_link(tx, node.id, "supersedes", previous.id, why=why or None).link
    for earlier in tx.links(source=previous.id):
        relation, target = tx.schema.relation(earlier.relation), tx.node(earlier.target)
        if relation and relation.source.flag("inherited") and target and not target.forgotten:
            open_link(tx, node.id, earlier.relation, earlier.target)
    result.update(oldId=previous.id, newId=node.id, edgeId=link.id)
    return result
