"""Operations that read documents."""

from typing import Annotated

import msgspec

from memgraph.features.documents import rendering
from memgraph.features.documents.sources import Source, read_once
from memgraph.graph import conflicts
from memgraph.graph.documents import queries, tree
from memgraph.graph.documents.soft_references import resolved_text
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import ALL_BUT_LEAN, CODING, FULL, READING, RESEARCH, WRITING
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.storage.index.projection import main_text
from memgraph.text.wording import clip, count, first_few, minute

_ANY_NODE = {"rootId": "nodeId", "node": "nodeId"}
_ANY_ROOT = {"nodeId": "rootId", "node": "rootId"}


def _record(node: Node, **more: object) -> Record:
    return Record(id=node.id, name=node.name, **more)


def _listing(view: View, found: list[Node], otherwise: str) -> str:
    return "\n".join(map(view.label, found)) or otherwise


@operation(Kind.READ, aliases=_ANY_NODE, example={"nodeId": "Queue design", "showRevisions": True})
def doc_read(view: View, *, nodeId: str, showRevisions: bool = False) -> Result:
    """The text of a document or subtree, with ids.

    Args:
        nodeId: The document or passage.
        showRevisions: Add each passage's earlier texts, and why they changed.
    """
    blocks, passages, resolved = [], [], False
    for part in read_once(tree.walk(view, tree.resolve_document(view, nodeId))):
        text = resolved_text(view, part.resource)
        passages.append(_record(part.node, depth=part.depth, content=text))
        lines = [f"{'#' * min(part.depth + 1, 6)} {view.label(part.node)}", text]
        resolved = resolved or text != part.text
        lines += [f"Merge conflict: {line}" for line in _disputes(view, part.node)]
        if showRevisions:
            passages[-1]["revisions"] = earlier = _earlier_texts(view, part.node)
            lines += [f"--- until {r.time}, changed by {r.agent}: {r.why}\n{r.content}" for r in earlier]
        for thought in tree.thinking_after(view, part.node.id):
            lines.append(f"> {view.label(thought)}: {main_text(view.content(thought.id))}")
        blocks.append("\n".join(filter(None, lines)))
    if resolved:
        blocks.append("(Some names are {{soft references}}. To keep them, revise from node_get_metadata's content.)")
    return Result("\n\n".join(blocks), id=passages[0].id, passages=passages)


def _disputes(view: View, node: Node) -> list[str]:
    return [line for disputed in conflicts.conflicted(view, node.id) for line in conflicts.explain(view, disputed)]


def _earlier_texts(view: View, node: Node) -> list[Record]:
    """Newest first."""
    found = []
    for commit_id in reversed(view.versions.lineage(node.id)):
        before, after = view.versions.before(node.id, commit_id), view.versions.after(node.id, commit_id)
        if before and after and tree.text_of(before) != tree.text_of(after):
            commit = view.versions.commit(commit_id)
            found.append(
                Record(
                    content=tree.text_of(before),
                    why=commit.notes(node.id).get("why") or commit.resource.text("message"),
                    agent=commit.resource.text("agent"),
                    time=minute(commit.resource.time("time") or view.now),
                )
            )
    return found


@operation(Kind.READ, listed=ALL_BUT_LEAN - {RESEARCH}, aliases=_ANY_ROOT, example={"rootId": "Queue design"})
def doc_get_tree(
    view: View, *, rootId: str, maxDepth: Annotated[int, msgspec.Meta(ge=0)] = 10, brief: bool = False
) -> Result:
    """A document's outline and linked concepts.

    Args:
        rootId: The document or passage.
        maxDepth: How many levels to show below it.
        brief: Titles and ids only.
    """
    lines, outline, deeper = [], [], 0
    for part in tree.walk(view, tree.resolve_document(view, rootId)):
        if part.depth > maxDepth:
            deeper += 1
            continue
        line = "  " * part.depth + view.label(part.node)
        concepts = tree.concepts_of(view, part.node.id)
        if not brief:
            if gist := part.resource.text("summary") or resolved_text(view, part.resource).strip():
                line += f": {clip(gist, 80)}"
            if concepts:
                line += " -> " + first_few([f"{relation} {view.label(node)}" for relation, node in concepts], 5, "; ")
        lines.append(line)
        outline.append(_record(part.node, depth=part.depth, concepts=[node.id for _, node in concepts]))
    lines += [f"{count(deeper, 'deeper passage')} not shown; raise maxDepth."] if deeper else []
    return Result("\n".join(lines), id=outline[0].id, outline=outline)


@operation(Kind.READ, listed={READING, CODING, WRITING, FULL}, example={})
def doc_list_roots(view: View) -> Result:
    """Every document."""
    lines, found = [], []
    for root in queries.roots(view):
        kind = "source" if Source.of(view, root) else view.content(root.id).text("fileType") or "md"
        lines.append(f"{view.label(root)}: {kind}")
        found.append(_record(root, kind=kind))
    return Result("\n".join(lines) or "No documents yet. doc_create with isDocRoot starts one.", roots=found)


@operation(Kind.READ, listed={FULL}, aliases=_ANY_NODE, example={"nodeId": "Queue design"})
def doc_get_children(view: View, *, nodeId: str) -> Result:
    """The passages directly under a document or passage, in order.

    Args:
        nodeId: The document or passage.
    """
    node = tree.resolve_document(view, nodeId)
    found = tree.children(view, tree.current(view, node))
    return Result(_listing(view, found, f"Nothing is under {view.label(node)}."), children=list(map(_record, found)))


@operation(Kind.READ, listed={CODING, FULL}, aliases=_ANY_NODE, example={"nodeId": "Queue design"})
def doc_get_concepts(view: View, *, nodeId: str) -> Result:
    """What a passage expresses or implements. Superseded ones are marked, which shows text that is out of date.

    Args:
        nodeId: The passage.
    """
    node = tree.resolve_document(view, nodeId)
    found = tree.concepts_of(view, node.id)
    lines = [
        f"{relation} {view.label(concept)}: {clip(main_text(view.content(concept.id)))}".removesuffix(": ")
        for relation, concept in found
    ]
    return Result(
        "\n".join(lines) or f"{view.label(node)} is linked to no concept. doc_link_concept adds one.",
        concepts=[_record(concept, relation=how, status=view.status(concept) or "current") for how, concept in found],
    )


@operation(Kind.READ, listed={FULL}, aliases=_ANY_NODE, example={"nodeId": "Retries"})
def doc_get_path(view: View, *, nodeId: str) -> Result:
    """The way from a document's root down to a passage.

    Args:
        nodeId: The passage.
    """
    path = tree.path_to(view, tree.resolve_document(view, nodeId))
    return Result(" > ".join(map(view.label, path)), path=list(map(_record, path)))


def _siblings(view: View, node: Node) -> tuple[Node | None, list[Node], list[Node]]:
    """The parent, and the siblings before and after."""
    parent = tree.parent_of(view, tree.slot_of(view, node).id)
    order, shown = tree.children(view, parent) if parent else [], tree.current(view, node)
    if shown not in order:
        return parent, [], []
    return parent, order[: order.index(shown)], order[order.index(shown) + 1 :]


@operation(Kind.READ, listed={FULL}, aliases=_ANY_NODE, example={"nodeId": "Retries"})
def doc_navigate(view: View, *, nodeId: str) -> Result:
    """A passage's text with its parent, neighbours, children and concepts.

    Args:
        nodeId: The passage.
    """
    node = tree.resolve_document(view, nodeId)
    parent, before, after = _siblings(view, node)
    around = {
        "parent": [parent] if parent else [],
        "previous": before[-1:],
        "next": after[:1],
        "children": tree.children(view, node),
        "concepts": [concept for _, concept in tree.concepts_of(view, node.id)],
        "thoughts": tree.thoughts_on(view, node.id),
    }
    content = resolved_text(view, view.content(node.id))
    lines = [f"{way}: {first_few(list(map(view.label, found)), 20, '; ')}" for way, found in around.items() if found]
    data = {way: [found.id for found in nodes] for way, nodes in around.items()}
    single = {way: next(iter(data.pop(way)), None) for way in ("parent", "previous", "next")}
    return Result("\n".join([view.label(node), *lines, content]), id=node.id, content=content, **single, **data)


@operation(Kind.READ, listed={FULL}, aliases={"nodeId": "startId"}, example={"startId": "Retries"})
def doc_get_chain(view: View, *, startId: str) -> Result:
    """A passage and the siblings that follow it, in order.

    Args:
        startId: The first passage.
    """
    start = tree.resolve_document(view, startId)
    passages = [start, *_siblings(view, start)[2]]
    chain = [node for passage in passages for node in (passage, *tree.thinking_after(view, passage.id))]
    return Result(_listing(view, chain, ""), chain=list(map(_record, chain)))


@operation(Kind.READ, listed={FULL}, aliases=_ANY_ROOT, example={"rootId": "Queue design"})
def doc_flatten(view: View, *, rootId: str) -> Result:
    """The text that doc_generate would write, without writing it.

    Args:
        rootId: The document or passage.
    """
    top = tree.resolve_document(view, rootId)
    text = rendering.render(view, top)
    result = Result(text, id=top.id, content=text)
    result.notices += rendering.unsettled(view, [top])
    return result
