"""The reserved `thinking` nodes: a reader's reconstructed thoughts, set between the passages of a text.

A thought hangs off its passage by a reserved `next` link. The passages' own chain never runs through it,
so other modes see an unbroken document.
"""

from typing import Annotated

import msgspec

from memgraph.errors import InvalidInput
from memgraph.features.documents import editing
from memgraph.features.documents.operations.sources import passage_reached
from memgraph.features.documents.sources import resolve_source, whole_number
from memgraph.graph.documents import queries, tree
from memgraph.graph.links import WORLD_CHANGE, close_link, open_link
from memgraph.graph.nodes import new_reasoning_node
from memgraph.graph.resolve import resolve
from memgraph.graph.schema import RESERVED_TRIGGER
from memgraph.graph.titled import require_text
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import SYNTHETIC_READER
from memgraph.runtime.registry import Gated, Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.staging import stage_node
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold
from memgraph.text.wording import clip

_RESERVED = {SYNTHETIC_READER}
_SIGNATURE = Sys.SIGNATURE


def _think(tx: Transaction, passage: Node, title: str, thought: str, agent: str, drawn_from: list[str]) -> Result:
    require_text(agentId=agent)
    if not drawn_from:
        raise InvalidInput("synthesizes_nodes is empty. Name the existing nodes that the thought draws on.")
    bases = [resolve(tx, given) for given in drawn_from]
    previous = [passage, *tree.thinking_after(tx, passage.id)][-1]
    node = new_reasoning_node(tx, title, RESERVED_TRIGGER, thought, f"Reading {passage.name}")
    node.set("capturedBy", agent)
    node.add(_SIGNATURE, {"agent": agent, "contribution": "wrote it"})
    # A reader returns to the same thought, and each return belongs to its own place in the text.
    result = stage_node(tx, node, f"After {tx.mention(passage)}, added", override_twins=True)
    open_link(tx, previous.id, "next", node.id)
    for base in bases:
        open_link(tx, node.id, "abstractsFrom", base.id)
    result.update(thinkingId=node.id, contentNodeId=passage.id)
    return result


@operation(
    Kind.WRITE,
    modes=_RESERVED,
    example={
        "sourceId": "Outage report",
        "title": "A stall, not a crash",
        "thought": "It drained by itself, so nothing was lost.",
        "agentId": "reader",
        "synthesizes_nodes": ["Poll the queue"],
    },
)
def doc_append_thinking(
    tx: Transaction, *, sourceId: str, title: Gated, thought: Gated, agentId: str, synthesizes_nodes: list[str]
) -> Result:
    """Add a reserved thought after the passage last read.

    Args:
        sourceId: The source.
        title: The thought in a few words.
        thought: The thought.
        agentId: Its author, who signs it.
        synthesizes_nodes: The existing nodes that it draws on.
    """
    return _think(tx, passage_reached(resolve_source(tx, sourceId)), title, thought, agentId, synthesizes_nodes)


@operation(
    Kind.WRITE,
    modes=_RESERVED,
    example={
        "nodeId": "Retries",
        "atChar": 10,
        "thought": "How often, I wonder?",
        "agentId": "reader",
        "synthesizes_nodes": ["Poll the queue"],
    },
)
def doc_insert_thinking(
    tx: Transaction,
    *,
    nodeId: str,
    atChar: Annotated[int, msgspec.Meta(ge=0)],
    thought: Gated,
    agentId: str,
    synthesizes_nodes: list[str],
    sourceId: str | None = None,
    title: str | None = None,
) -> Result:
    """Split a passage and set a reserved thought between its halves. Other modes see the same text as before.

    Args:
        nodeId: The passage.
        atChar: How many of its characters come before the thought.
        thought: The thought.
        agentId: Its author, who signs it.
        synthesizes_nodes: The existing nodes that it draws on.
        sourceId: The source that the passage must belong to.
        title: The thought in a few words. Default: its beginning.
    """
    node = tree.current(tx, tree.resolve_document(tx, nodeId))
    path = tree.path_to(tx, node)
    if sourceId and (root := resolve_source(tx, sourceId).root) not in path:
        raise InvalidInput(f"{tx.mention(node)} is no passage of {tx.mention(root)}. Leave sourceId out.")
    text = tree.text_of(tx.content(node.id))
    if atChar > len(text):
        raise InvalidInput(f"atChar is {atChar:,}, but {tx.mention(node)} has {len(text):,} characters. Lower it.")
    rest = _cut(tx, node, atChar) if atChar < len(text) else None
    result = _think(tx, node, title or clip(thought, 120), thought, agentId, synthesizes_nodes)
    result.text += f" The text goes on in {tx.short(rest)}." if rest else ""
    result.update(beforeId=node.id, afterId=rest)
    return result


def _cut(tx: Transaction, node: Node, at: int) -> str:
    first, slot = tx.content(node.id), tree.slot_of(tx, node)
    text, parent = tree.text_of(first), tree.parent_of(tx, slot.id)
    title = editing.numbered(node.name.removesuffix(" (continued)"), "(continued)")
    rest = editing.cut_from(tx, first, title, text[at:])
    rest.set(editing.CONTINUES, "character")
    if first.has(tree.OFFSET):
        rest.set(tree.OFFSET, whole_number(first, tree.OFFSET) + at)
    first.set("content", text[:at])
    tx.put(first, {"why": "Split in two"})
    tx.put(rest)
    # Thoughts that followed the whole passage now follow its end.
    for link in tx.links(source=node.id, relation="next"):
        if (later := tx.node(link.target)) and later.trigger == RESERVED_TRIGGER:
            close_link(tx, link, WORLD_CHANGE)
            open_link(tx, rest.id, "next", later.id)
    if parent and not first.flag(tree.ROOT) and not tree.children(tx, node):
        editing.place(tx, [rest.id], parent.id, slot.id)
    else:
        editing.place(tx, [rest.id], node.id, node.id)
    return rest.id


def _signatures(thought: Resource) -> dict[str, dict[str, str]]:
    return {fold(str(entry.get("agent"))): entry for entry in thought.values(_SIGNATURE) if isinstance(entry, dict)}


@operation(Kind.WRITE, modes=_RESERVED, example={"thinkingId": "It drained unaided", "agentId": "sceptic"})
def doc_sign_thinking(tx: Transaction, *, thinkingId: str, agentId: str, contribution: str | None = None) -> Result:
    """Sign a reserved thought, as having checked or added to it.

    Args:
        thinkingId: The thought.
        agentId: Who signs.
        contribution: What they did.
    """
    require_text(agentId=agentId)
    thought = tx.content(resolve(tx, thinkingId, RESERVED_TRIGGER).id)
    signatures = _signatures(thought)
    entry = signatures.setdefault(fold(agentId), {"agent": agentId})
    entry |= {"contribution": contribution} if contribution else {}
    thought.set_all(_SIGNATURE, signatures.values())
    signers = sorted(str(entry.get("agent")) for entry in signatures.values())
    result = stage_node(tx, thought, f"Signed by {', '.join(signers)}:")
    result.update(signers=signers)
    return result


@operation(Kind.READ, modes=_RESERVED, example={"requiredSigners": ["reader", "sceptic"]})
def doc_get_unsigned_thinking(view: View, *, requiredSigners: list[str]) -> Result:
    """The reserved thoughts that lack one of these signatures, oldest first.

    Args:
        requiredSigners: Who has to sign.
    """
    if not requiredSigners:
        raise InvalidInput("requiredSigners is empty. Name the agents who have to sign.")
    lines, unsigned = [], []
    for node in queries.reserved_thoughts(view):
        signatures = _signatures(view.content(node.id))
        if missing := [signer for signer in requiredSigners if fold(signer) not in signatures]:
            lines.append(f"{view.label(node)} lacks {', '.join(missing)}")
            unsigned.append(Record(id=node.id, name=node.name, missing=missing))
    return Result("\n".join(lines) or "No thought lacks those signatures.", unsigned=unsigned)


@operation(
    Kind.WRITE,
    modes=_RESERVED,
    example={"thinking_node_id": "It drained unaided", "thought_fluid": "So it mended itself, as I had hoped."},
)
def translate_thinking(tx: Transaction, *, thinking_node_id: str, thought_fluid: str) -> Result:
    """Give a reserved thought a version in plain prose, which source_export uses with thinkingMode=fluid.

    Args:
        thinking_node_id: The thought.
        thought_fluid: The same thought, with no ids or graph terms.
    """
    require_text(thought_fluid=thought_fluid)
    thought = tx.content(resolve(tx, thinking_node_id, RESERVED_TRIGGER).id)
    thought.set(Sys.FLUID, thought_fluid)
    return stage_node(tx, thought, "Translated")
