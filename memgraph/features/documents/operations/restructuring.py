"""Operations that split, merge and convert passages."""

import re
from itertools import pairwise
from typing import Literal

from memgraph.errors import InvalidInput
from memgraph.features.documents import editing, rendering
from memgraph.features.documents.modes import MAKING
from memgraph.graph import nodes
from memgraph.graph.documents import tree
from memgraph.graph.documents.soft_references import resolved_text
from memgraph.graph.links import open_link
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node
from memgraph.runtime.modes import CODING, FULL, WRITING
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.staging import stage_node
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count, first_few

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


@operation(
    Kind.WRITE,
    modes=MAKING,
    listed={CODING, WRITING, FULL},
    example={"nodeId": "Retries", "mode": "lines", "lineNumbers": [2]},
)
def doc_split(
    tx: Transaction,
    session: Session,
    *,
    nodeId: str,
    mode: Literal["headers", "lines"],
    lineNumbers: list[int] | None = None,
    keepParent: bool = True,
    asFiles: bool = False,
) -> Result:
    """Cut a passage into several, at its Markdown headings or before given lines. The file reads as before.

    Args:
        nodeId: The passage.
        mode: Where to cut.
        lineNumbers: For `lines`: the lines, counted from 1, that each start a new piece.
        keepParent: The pieces go under the passage. If false they replace it, and each takes over its links.
        asFiles: Each piece becomes a file of its own.
    """
    node = tree.resolve_document(tx, nodeId)
    whole = tree.require_editable(tx, node)
    lines = _LINE.findall(tree.text_of(whole))
    titles = _headings(lines) if mode == "headers" else _numbered_cuts(node, lines, lineNumbers or [])
    session.limits.check("max_operations", len(titles), "Pieces", "Split it by lines first.")
    slot = tree.slot_of(tx, node)
    parent = tree.parent_of(tx, slot.id)
    if not keepParent and not parent and not asFiles:
        raise InvalidInput(f"{tx.mention(node)} has no parent for the pieces. Use keepParent or asFiles.")
    if not keepParent:  # the first piece stands in for the passage, and so keeps its heading
        titles[0] = node.name
    starts = sorted(titles)
    pieces = []
    for start, end in pairwise([*starts, len(lines)]):
        text = "".join(lines[start:end])
        # Two branches that make the same cut make the same pieces.
        piece = editing.cut_from(tx, whole, titles[start], text, tx.unused_id("piece", node.id, str(start), text))
        if asFiles:
            piece.set(tree.ROOT, True)
            piece.set("fileType", rendering.file_type_of(tx, node))
        elif not start and not keepParent:
            for kept in (editing.CONTINUES, tree.ROOT, "fileType"):
                piece.set(kept, whole.value(kept))
        elif mode == "lines" or not start or rendering.file_type_of(tx, node) not in rendering.MARKDOWN:
            piece.set(editing.CONTINUES, "line")
        if _is_placeholder(tx, piece):  # a heading such as Notes; the text keeps it, so the file does too
            piece.set("name", editing.numbered(f"{titles[start]}: {node.name}", "").rstrip())
        tx.put(piece)
        pieces.append(piece.id)
    whole.set(Sys.SPLIT_INTO, pieces)  # different cuts on two branches are then a conflict
    if keepParent:
        whole.set("content", "".join(lines[: starts[0]]))
        tx.put(whole, {"why": f"Split into {count(len(pieces), 'passage')}"})
        editing.place(tx, pieces, node.id, node.id)
    else:
        if parent:
            editing.place(tx, pieces, parent.id, slot.id)
        for piece_id in pieces:
            editing.copy_links(tx, node.id, piece_id)
        editing.move_children(tx, node.id, pieces[-1])
        editing.detach(tx, slot.id)
        tx.put(whole)
        editing.name_heir(tx, node.id, pieces[-1])
        nodes.forget(tx, node, f"Split into {first_few([tx.short(piece) for piece in pieces], 8)}")
    made = [tx.mention(made) for made in map(tx.node, pieces) if made]
    return Result(f"Split {tx.mention(node)} into {first_few(made, 40, '; ')}.", id=node.id, ids=pieces)


def _is_placeholder(tx: Transaction, piece: Resource) -> bool:
    from memgraph.gates.validation import validate_alone

    return any(found.shape.endswith(":NameNotPlaceholder") for found in validate_alone(tx, [piece]))


def _headings(lines: list[str]) -> dict[int, str]:
    found, fence = {}, ""
    for number, line in enumerate(lines):
        if (marker := _FENCE.match(line)) and marker[1].startswith(fence):
            fence = "" if fence else marker[1]
        elif not fence and (heading := rendering.HEADING.match(line)):
            found[number] = clip(re.sub(r"\s#+$", "", heading[1].strip()), 200)
    if not found:
        raise InvalidInput("The passage has no Markdown heading to cut at. Use mode=lines with lineNumbers.")
    return found


def _numbered_cuts(node: Node, lines: list[str], numbers: list[int]) -> dict[int, str]:
    if not {*numbers} - {1} or not all(1 <= number <= len(lines) for number in numbers):
        raise InvalidInput(
            f"The passage has {count(len(lines), 'line')}. Give lineNumbers within them, each the first line of a new "
            "piece, so at least one after line 1."
        )
    starts = sorted({0, *(number - 1 for number in numbers)})
    return {start: editing.numbered(node.name, f"(part {part})") for part, start in enumerate(starts, 1)}


@operation(Kind.WRITE, modes=MAKING, listed={CODING, WRITING, FULL}, example={"nodeIds": ["Retries", "Timeouts"]})
def doc_merge(
    tx: Transaction,
    session: Session,
    *,
    nodeIds: list[str],
    separator: str = "\n\n",
    newTitle: str | None = None,
    isDocRoot: bool | None = None,
) -> Result:
    """Join passages into the first, which takes over the others' children and links.

    Args:
        nodeIds: Two or more passages, in the order of their text.
        separator: What goes between their texts.
        newTitle: The joined passage's title.
        isDocRoot: Make it a file of its own.
    """
    found = list(dict.fromkeys(tree.resolve_document(tx, given) for given in nodeIds))
    if len(found) < 2:
        raise InvalidInput("nodeIds needs two or more different passages.")
    (first, *others), passages = found, [tree.require_editable(tx, node) for node in found]
    if above := [held for node in tree.path_to(tx, first) if (held := tree.current(tx, node)) in others]:
        raise InvalidInput(f"{tx.mention(above[0])} contains {tx.mention(first)}. Put it first in nodeIds.")
    content = separator.join(filter(None, map(tree.text_of, passages)))
    session.limits.check("max_field_bytes", len(content.encode()), "Bytes in the joined text", "Merge fewer.")
    joined = passages[0]
    editing.take_text(tx, joined, content, passages[1:])
    if newTitle:
        nodes.rename(joined, newTitle)
    if isDocRoot is not None and (isDocRoot or tree.parent_of(tx, first.id)):
        joined.set(tree.ROOT, isDocRoot or None)
    for other in others:
        editing.copy_links(tx, other.id, first.id)
        editing.detach(tx, tree.slot_of(tx, other).id)
        editing.move_children(tx, other.id, first.id)
        editing.name_heir(tx, other.id, first.id)
        nodes.forget(tx, other, f"Merged into {tx.short(first.id)}")
    names = first_few([other.name for other in others], 8, "; ")
    return stage_node(tx, joined, f"Merged {names} into", notes={"why": f"Merged with {names}"})


@operation(
    Kind.WRITE,
    modes=MAKING,
    listed={FULL},
    example={"nodeId": "Timeouts", "trigger": "decision", "why": "It is a rule, not prose"},
)
def doc_to_concept(
    tx: Transaction, *, nodeId: str, moveContent: bool = True, trigger: str = "foundation", why: str | None = None
) -> Result:
    """Turn a passage into a step of reasoning, which the passage's parent then expresses.

    Args:
        nodeId: The passage.
        moveContent: The passage leaves its document and its text becomes the understanding. If false it stays,
            and expresses a new node made from its summary or text.
        trigger: The new node's trigger.
        why: Why it is worth recording.
    """
    node = tree.resolve_document(tx, nodeId)
    why = why or f"First written as the passage {node.name!r}"
    if not moveContent:
        passage = tx.content(node.id)
        concept = nodes.new_reasoning_node(tx, node.name, "foundation", None, why)
        concept.set("understanding", passage.text("summary") or resolved_text(tx, passage))
        nodes.set_trigger(concept, trigger)
        result = stage_node(tx, concept, f"{tx.mention(node)} now expresses")
        open_link(tx, node.id, "expresses", concept.id)
        return result
    concept, slot = tree.require_editable(tx, node), tree.slot_of(tx, node)
    if parent := tree.parent_of(tx, slot.id):
        editing.move_children(tx, node.id, parent.id, slot.id)
        editing.detach(tx, slot.id)
        open_link(tx, parent.id, "expresses", node.id)
        concept.set(Sys.HEIR, ref(parent.id))
    elif tree.children(tx, node):
        raise InvalidInput(f"{tx.mention(node)} has passages under it, which would be lost. Pass moveContent=false.")
    concept.set("understanding", resolved_text(tx, concept))
    editing.take_text(tx, concept, "", [])
    for name in ("content", "level", "fileType", tree.ROOT, editing.CONTINUES):
        concept.set(name, None)
    concept.set("rdf:type", term("Insight"))
    concept.set(Sys.REASONING, True)
    concept.set("why", why)
    nodes.set_trigger(concept, trigger)
    return stage_node(tx, concept, "The passage is now", notes={"why": why})
