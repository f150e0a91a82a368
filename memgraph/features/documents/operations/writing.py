"""Operations that write passages."""

from typing import Literal, TypedDict

from memgraph.errors import InvalidInput
from memgraph.features.documents import editing, rendering
from memgraph.features.documents.modes import MAKING
from memgraph.graph.documents import tree
from memgraph.graph.documents.soft_references import pin_references
from memgraph.graph.links import link_end, open_link
from memgraph.graph.nodes import new_node
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction, settle
from memgraph.graph.view import Node
from memgraph.runtime.arguments import Positive, TextOrJson
from memgraph.runtime.modes import ALL_BUT_LEAN, CODING, COLLABORATIVE_CODING, FULL, WRITING
from memgraph.runtime.registry import Gated, Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.staging import report_link, stage_node
from memgraph.text.wording import clip, first_few


class Connection(TypedDict):
    nodeId: str
    why: str


@operation(
    Kind.WRITE,
    modes=ALL_BUT_LEAN,
    listed=MAKING,
    example={
        "title": "Queue design",
        "content": "Workers follow {{concept:Poll the queue}}.",
        "isDocRoot": True,
        "expressesIds": ["Poll the queue"],
    },
)
def doc_create(
    tx: Transaction,
    *,
    title: Gated,
    content: TextOrJson,
    summary: str | None = None,
    level: str | None = None,
    isDocRoot: bool = False,
    fileType: str | None = None,
    parentId: str | None = None,
    afterId: str | None = None,
    expressesIds: list[str] | None = None,
) -> Result:
    """Start a document (isDocRoot) or add a passage (parentId).

    `{{concept:name or id}}` in the content reads as that node's current name. The kinds are char, character,
    story, place, concept and node.

    Args:
        title: Its heading. A root's title also names its file.
        content: Its text, which may be empty.
        summary: The text in brief, for outlines.
        level: Such as chapter, section or function. A paragraph or sentence gets no heading.
        isDocRoot: It is a document, and a file, of its own.
        fileType: A root's file extension. Default: that of a title such as `queue.py`, else md.
        parentId: The document or passage it goes under.
        afterId: The sibling it follows, or the parent to put it first. Default: it goes last.
        expressesIds: The nodes whose ideas it puts into words.
    """
    parent, after = _destination(tx, parentId, afterId)
    if not parent and not isDocRoot:
        raise InvalidInput("A passage needs a place. Give parentId, or isDocRoot=true to start a document.")
    passage = new_node(tx, tree.DOCUMENT, title)
    kind = rendering.file_type(fileType) if fileType else None
    if isDocRoot:
        kind = kind or rendering.implied_file_type(passage.text("name")) or (None if parent else "md")
    editing.make_document(
        passage, content, summary=summary, level=level, is_root=isDocRoot, file_type=kind if isDocRoot else None
    )
    unresolved = pin_references(tx, passage)
    concepts = [link_end(tx, concept) for concept in expressesIds or ()]
    result = stage_node(tx, passage, "Created")
    if parent:
        editing.place(tx, [passage.id], parent.id, after.id if after else None)
    for concept in concepts:
        open_link(tx, passage.id, "expresses", concept)
    result.text += _mention_unresolved(unresolved)
    return result


def _destination(tx: Transaction, parent_id: str | None, after_id: str | None) -> tuple[Node | None, Node | None]:
    parent, after = (tree.resolve_document(tx, given) if given else None for given in (parent_id, after_id))
    if not after or after == parent:
        return parent, after
    after = tree.slot_of(tx, after)
    actual = tree.parent_of(tx, after.id)
    if not actual or (parent and tree.current(tx, parent) != tree.current(tx, actual)):
        raise InvalidInput(
            f"afterId {tx.mention(after)} is not a child of {tx.mention(parent) if parent else 'any document'}. "
            "Name a sibling, or leave afterId out to go last."
        )
    return actual, after


def _mention_unresolved(references: list[str]) -> str:
    if not references:
        return ""
    return f" No single node is called {first_few([repr(clip(text, 60)) for text in references], 5)} yet."


@operation(
    Kind.WRITE,
    modes=ALL_BUT_LEAN,
    listed={CODING, COLLABORATIVE_CODING, WRITING, FULL},
    aliases={"node": "nodeId"},
    example={"nodeId": "Retries", "content": "A job is tried five times.", "why": "Three was too few"},
)
def doc_revise(
    tx: Transaction,
    *,
    nodeId: str,
    why: Gated,
    content: TextOrJson | None = None,
    summary: str | None = None,
    isDocRoot: bool | None = None,
) -> Result:
    """Replace a passage's content or summary. The earlier text stays in its revisions.

    Args:
        nodeId: The passage.
        why: Why it changes.
        content: Its whole new text.
        summary: Its new summary.
        isDocRoot: Make it a file of its own, or part of its parent's file again.
    """
    node = tree.resolve_document(tx, nodeId)
    if content is None and summary is None and isDocRoot is None:
        raise InvalidInput("Nothing to revise. Give content, summary or isDocRoot.")
    passage, unresolved = tx.content(node.id), []
    if content is not None:
        tree.require_editable(tx, node)
        passage.set("content", content)
        settle(passage, "content")
        unresolved = pin_references(tx, passage)
    if summary is not None:
        passage.set("summary", summary or None)
        settle(passage, "summary")
    if isDocRoot is False and not tree.parent_of(tx, node.id):
        raise InvalidInput(f"{tx.mention(node)} has no parent, so it stays a root. graph_archive removes it.")
    if isDocRoot is not None:
        passage.set(tree.ROOT, isDocRoot or None)
        passage.set(
            "fileType", passage.text("fileType") or (isDocRoot and rendering.implied_file_type(node.name)) or None
        )
    result = stage_node(tx, passage, "Revised", notes={"why": why})
    result.text += _mention_unresolved(unresolved)
    return result


@operation(
    Kind.WRITE,
    modes=ALL_BUT_LEAN,
    listed={CODING, FULL},
    example={"docNodeId": "Retries", "conceptId": "Poll the queue", "relation": "implements"},
)
def doc_link_concept(
    tx: Transaction,
    *,
    docNodeId: str,
    conceptId: str,
    relation: Literal["expresses", "implements"] = "expresses",
    why: str | None = None,
) -> Result:
    """Link a passage to the idea that it expresses or the decision that it implements.

    Args:
        docNodeId: The passage.
        conceptId: The idea or decision.
        relation: How they relate.
        why: In what way.
    """
    passage = tree.resolve_document(tx, docNodeId)
    return report_link(tx, open_link(tx, passage.id, relation, link_end(tx, conceptId), why=why or None), why)


@operation(
    Kind.WRITE,
    modes=MAKING,
    listed={WRITING, FULL},
    example={
        "parentId": "Queue design",
        "title": "Order under polling",
        "content": "Polling is simple, but leaves open which job runs first.",
        "targetNodeIds": ["Poll the queue", "Is the queue ordered?"],
        "connections": [
            {"nodeId": "Poll the queue", "why": "It states the choice"},
            {"nodeId": "Is the queue ordered?", "why": "It names the cost"},
        ],
    },
)
def doc_weave(
    tx: Transaction,
    *,
    parentId: str,
    title: Gated,
    content: str,
    targetNodeIds: list[str],
    connections: list[Connection],
    level: str | None = None,
    afterId: str | None = None,
    maxWords: Positive = 500,
) -> Result:
    """Add a short passage that draws several nodes together, with a reason for each.

    Args:
        parentId: The document or passage it goes under.
        title: Its heading.
        content: Its text.
        targetNodeIds: The nodes it must draw on.
        connections: For each of them, `nodeId` and `why` the passage expresses it.
        level: As in doc_create.
        afterId: As in doc_create.
        maxWords: The most words that the content may have.
    """
    if (length := len(content.split())) > maxWords:
        raise InvalidInput(f"The content has {length:,} words, over maxWords ({maxWords:,}). Shorten or divide it.")
    if not targetNodeIds:
        raise InvalidInput("targetNodeIds is empty. Name the nodes that the passage draws on, or use doc_create.")
    reasons = {resolve(tx, connection["nodeId"]).id: connection["why"] for connection in connections}
    targets = [resolve(tx, target) for target in targetNodeIds]
    if unexplained := [tx.mention(target) for target in targets if target.id not in reasons]:
        raise InvalidInput(f"connections has no why for {first_few(unexplained, 8, '; ')}. Add one for each target.")
    result = doc_create(tx, title=title, content=content, level=level, parentId=parentId, afterId=afterId)
    for target, why in reasons.items():
        open_link(tx, result["id"], "expresses", target, why=why)
    result.text += f" It expresses {first_few([tx.name_of(target) for target in reasons], 8, '; ')}."
    return result
