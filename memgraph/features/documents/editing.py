"""Makes passages, and puts them into and takes them out of a tree."""

from collections.abc import Iterable

from memgraph.graph.documents import tree
from memgraph.graph.documents.soft_references import pin_references, share_pins
from memgraph.graph.links import WORLD_CHANGE, close_link, open_link
from memgraph.graph.nodes import new_node
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Link, Node
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys

# On a passage that was cut from the one before it: "line" or "character", for where the cut is.
CONTINUES = Sys.CONTINUES


def make_document(
    node: Resource,
    content: str,
    *,
    summary: str | None = None,
    level: str | None = None,
    is_root: bool = False,
    file_type: str | None = None,
) -> Resource:
    """Turn a node, not yet staged, into a passage."""
    node.set("rdf:type", term(tree.DOCUMENT))
    node.set("content", content)
    node.set("summary", summary or None)
    node.set("level", level or None)
    node.set("fileType", file_type or None)
    node.set(tree.ROOT, is_root or None)
    return node


def take_text(tx: Transaction, passage: Resource, content: str, origins: Iterable[Resource]) -> None:
    """Give a passage text that came from others, whose soft references keep their meaning."""
    passage.set("content", content)
    for origin in origins:
        share_pins(origin, passage)
    pin_references(tx, passage)


def cut_from(tx: Transaction, whole: Resource, title: str, content: str, piece_id: str | None = None) -> Resource:
    """A new passage, not staged yet, for part of another's text."""
    piece = make_document(new_node(tx, tree.DOCUMENT, title, piece_id), "", level=whole.text("level"))
    take_text(tx, piece, content, [whole])
    return piece


def name_heir(tx: Transaction, passage_id: str, heir_id: str) -> None:
    """Says where a passage that leaves the tree went, for a branch that is still adding to it or revising it."""
    passage = tx.content(passage_id)
    passage.set(Sys.HEIR, ref(heir_id))
    tx.put(passage)


def numbered(title: str, suffix: str) -> str:
    """A title for a piece of something, short enough for the Parsimonious gate."""
    return f"{title[: 199 - len(suffix)].rstrip()} {suffix}"


def place(tx: Transaction, passage_ids: Iterable[str], parent_id: str, after_id: str | None = None) -> None:
    """Put passages under a parent: last, or after a child, or first if `after_id` is the parent itself."""
    previous: str | None
    if after_id and after_id != parent_id:
        previous = after_id
        later = [node.id for node in tree.neighbours(tx, after_id, "next", outgoing=True)]
        for node_id in later:
            _unlink(tx, tx.links(source=after_id, relation="next", target=node_id))
    elif after_id:
        # Children that it took over are read before its own, so they become its own.
        passage_ids = [*passage_ids, *_detach_all(tx, _inherited(tx, parent_id))]
        previous, later = None, [node.id for node in tree.slots(tx, parent_id)[:1]]
    else:
        previous, later = tree.last_slot(tx, parent_id), []
    for passage_id in passage_ids:
        open_link(tx, parent_id, "contains", passage_id)
        if previous:
            open_link(tx, previous, "next", passage_id)
        previous = passage_id
    for node_id in later if previous else ():
        open_link(tx, str(previous), "next", node_id)


def detach(tx: Transaction, node_id: str) -> None:
    """Take a passage out of its tree and close the gap."""
    before, after = (tree.neighbours(tx, node_id, "next", outgoing=outgoing) for outgoing in (False, True))
    for earlier in before:
        _unlink(tx, tx.links(source=earlier.id, relation="next", target=node_id))
    for later in after:
        _unlink(tx, tx.links(source=node_id, relation="next", target=later.id))
    for parent in tree.neighbours(tx, node_id, "contains", outgoing=False):
        _unlink(tx, tx.links(source=parent.id, relation="contains", target=node_id))
    for earlier in before:
        for later in after:
            if earlier != later:
                open_link(tx, earlier.id, "next", later.id)


def move_children(tx: Transaction, node_id: str, parent_id: str, after_id: str | None = None) -> None:
    if moved := _detach_all(tx, _inherited(tx, node_id) + tree.slots(tx, node_id)):
        place(tx, moved, parent_id, after_id)


def _inherited(tx: Transaction, node_id: str) -> list[Node]:
    return tree.inherited_slots(tx, node) if (node := tx.node(node_id)) else []


def _detach_all(tx: Transaction, passages: list[Node]) -> list[str]:
    for passage in passages:
        detach(tx, passage.id)
    return list(dict.fromkeys(passage.id for passage in passages))


def copy_links(tx: Transaction, from_id: str, to_id: str) -> None:
    """Give another passage the links that tie this one to the rest of the graph."""
    for link in tx.links_of(from_id):
        other = tx.node(link.other_end(from_id))
        structural = other and other.model == tree.DOCUMENT and link.relation in ("contains", "next", "supersedes")
        if other and not structural and other.id not in (from_id, to_id):
            source, target = (to_id if end == from_id else end for end in (link.source, link.target))
            open_link(tx, source, link.relation, target, why=tx.content(link.id).text("why") or None)


def _unlink(tx: Transaction, links: list[Link]) -> None:
    for link in links:
        close_link(tx, link, WORLD_CHANGE)
