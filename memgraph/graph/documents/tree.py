"""Reads document trees. `contains` links give the shape, and `next` links the order of siblings.

Any tool or merge can change those links, so nothing here assumes that they are free of forks or cycles.
"""

from collections.abc import Iterator
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.graph.documents import queries
from memgraph.graph.resolve import find_node, resolve
from memgraph.graph.view import Node, View
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

DOCUMENT = "Document"
ROOT = Sys.DOC_ROOT
# Where in its source a passage starts. Only passages of a source have it.
OFFSET = Sys.OFFSET
UNTITLED_LEVELS = ("paragraph", "sentence")
CONCEPT_RELATIONS = ("expresses", "implements")


class Part(NamedTuple):
    node: Node
    resource: Resource
    depth: int

    @property
    def text(self) -> str:
        return text_of(self.resource)


def text_of(passage: Resource) -> str:
    """graph_supersede gives a passage's successor a description instead of content."""
    return passage.text("content" if passage.has("content") else "description")


def resolve_document(view: View, reference: str) -> Node:
    if node := find_node(view, reference, DOCUMENT):
        return node
    other = resolve(view, reference)
    raise InvalidInput(f"{view.label(other)} is not part of a document. doc_list_roots lists the documents.")


def neighbours(view: View, node_id: str, relation: str, *, outgoing: bool) -> list[Node]:
    return [node for node in queries.linked(view, node_id, relation, outgoing=outgoing) if node.model == DOCUMENT]


def parent_of(view: View, node_id: str) -> Node | None:
    containers = queries.linked(view, node_id, "contains", outgoing=False)
    if parent := next(filter(_is_passage, containers), None):
        return parent
    return next(filter(None, (heir_of(view, gone) for gone in (*(node.id for node in containers), node_id))), None)


def _is_passage(node: Node) -> bool:
    return node.model == DOCUMENT and not node.forgotten


def heir_of(view: View, node_id: str) -> Node | None:
    """The remembered passage that took over from one that was merged, split, converted or forgotten."""
    seen = {node_id}
    while (resource := view.get(node_id)) and (heir := view.node(resource.text(Sys.HEIR))) and heir.id not in seen:
        if _is_passage(heir):
            return heir
        node_id = heir.id
        seen.add(node_id)
    return None


def stranded(view: View, heir_id: str) -> list[Node]:
    """What another branch put under passages that this one took over from, and those that were brought back."""
    found, seen, pending = [], {heir_id}, [heir_id]
    while pending:
        for gone in filter(None, map(view.node, sorted({*view.having(Sys.HEIR, pending.pop())} - seen))):
            seen.add(gone.id)
            if _is_passage(gone):
                found.append(gone)
            else:
                found += slots(view, gone.id)
                pending.append(gone.id)
    return [
        node for node in found if not any(map(_is_passage, queries.linked(view, node.id, "contains", outgoing=False)))
    ]


def path_to(view: View, node: Node) -> list[Node]:
    """From the top of its tree down to the node."""
    path = {node.id: node}
    while (parent := parent_of(view, slot_of(view, node).id)) and parent.id not in path:
        path[parent.id] = node = parent
    return list(reversed(path.values()))


def root_of(view: View, node: Node) -> Node:
    """The document whose file the node is written to."""
    path = path_to(view, node)
    return next((above for above in reversed(path) if view.content(above.id).flag(ROOT)), path[0])


def slots(view: View, parent_id: str) -> list[Node]:
    """The children in order, with the forgotten and superseded ones, which still hold their place."""
    members = {node.id: node for node in neighbours(view, parent_id, "contains", outgoing=True)}
    following: dict[str, list[str]] = {}
    waiting = dict.fromkeys(members, 0)
    for source, target in queries.next_links_under(view, parent_id):
        if source in members and target in members and source != target:
            following.setdefault(source, []).append(target)
            waiting[target] += 1
    rank = {node_id: position for position, node_id in enumerate(members)}
    ordered: dict[str, Node] = {}
    # Chains are followed from their heads; whatever is left after that lies on a cycle.
    for start in [*(node_id for node_id in members if not waiting[node_id]), *members]:
        pending = [start]
        while pending:
            if (node_id := pending.pop()) not in ordered:
                ordered[node_id] = members[node_id]
                for later in sorted(following.get(node_id, ()), key=rank.__getitem__, reverse=True):
                    waiting[later] -= 1
                    if not waiting[later]:
                        pending.append(later)
    return list(ordered.values())


def last_slot(view: View, parent_id: str) -> str | None:
    """Usually one child has nothing after it, which spares ordering them all."""
    ends = queries.children_without_next(view, parent_id, most=2)
    if len(ends) == 1 and (end := view.node(ends[0])) and end.model == DOCUMENT and end.id != parent_id:
        return end.id
    return next((node.id for node in reversed(slots(view, parent_id))), None)


def current(view: View, node: Node) -> Node:
    """The passage that now stands in this one's place."""
    seen = {node.id}
    while later := [n for n in view.successors(node.id) if n.model == DOCUMENT and n.id not in seen]:
        node = later[0]
        seen.add(node.id)
    return node


def predecessors(view: View, node: Node) -> list[Node]:
    """The node and the passages that it superseded, newest first."""
    found = [node]
    while earlier := [n for n in neighbours(view, found[-1].id, "supersedes", outgoing=True) if n not in found]:
        found.append(earlier[0])
    return found


def slot_of(view: View, node: Node) -> Node:
    """The inverse of `current`: the passage that holds this one's place in the tree."""
    return next((held for held in predecessors(view, node) if parent_of(view, held.id)), node)


def children(view: View, parent: Node) -> list[Node]:
    """In order. A superseded passage's successor takes over its place and its children."""
    held = inherited_slots(view, parent) + slots(view, parent.id)
    held += [node for heir in predecessors(view, parent) for node in stranded(view, heir.id)]
    return [node for node in dict.fromkeys(current(view, slot) for slot in held) if not node.forgotten]


def inherited_slots(view: View, parent: Node) -> list[Node]:
    """The children of the passages that this one superseded."""
    return [slot for above in reversed(predecessors(view, parent)[1:]) for slot in slots(view, above.id)]


def walk(view: View, top: Node, *, into_roots: bool = True) -> Iterator[Part]:
    """Depth first, each node once. A document inside another is a file of its own: see `into_roots`."""
    seen, pending = set(), [(current(view, top), 0)]
    while pending:
        node, depth = pending.pop()
        resource = view.content(node.id)
        if node.id in seen or (depth and not into_roots and resource.flag(ROOT)):
            continue
        seen.add(node.id)
        yield Part(node, resource, depth)
        pending += [(child, depth + 1) for child in reversed(children(view, node))]


def concepts_of(view: View, node_id: str) -> list[tuple[str, Node]]:
    """Each relation and node that the passage expresses or implements."""
    return [
        (relation, node)
        for relation in CONCEPT_RELATIONS
        for node in queries.linked(view, node_id, relation, outgoing=True)
        if not node.forgotten
    ]


def thinking_after(view: View, node_id: str) -> list[Node]:
    """The reserved thoughts that follow a passage. An ordinary index holds none."""
    found: dict[str, Node] = {}
    pending = [node_id] if view.project.reserved else []
    while pending:
        for node in queries.linked(view, pending.pop(0), "next", outgoing=True):
            if node.trigger == "thinking" and node.id not in found:
                found[node.id] = node
                pending.append(node.id)
    return [node for node in found.values() if not node.forgotten]


def thoughts_on(view: View, node_id: str) -> list[Node]:
    """What was learned from a passage, then the reserved thoughts that follow it."""
    learned = [
        n for n in queries.linked(view, node_id, "learnedFrom", outgoing=False) if n.reasoning and not n.forgotten
    ]
    return list(dict.fromkeys(learned + thinking_after(view, node_id)))


def require_editable(view: View, node: Node) -> Resource:
    resource = view.content(node.id)
    if resource.has(OFFSET):
        raise InvalidInput(
            f"{view.mention(node)} is a passage of a source, and stays exactly as it was read. "
            "Record what you make of it with source_commit, or quote it in a document of your own."
        )
    if (successor := current(view, node)) != node:
        raise InvalidInput(f"{view.mention(node)} is superseded. Edit {view.mention(successor)} instead.")
    return resource
