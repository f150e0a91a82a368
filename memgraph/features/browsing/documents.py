"""Documents, read from top to bottom."""

from itertools import islice

from memgraph.features.browsing.cards import Data, card, mention
from memgraph.graph.documents import queries, tree
from memgraph.graph.documents.soft_references import resolved_text
from memgraph.graph.view import Node, View

_DOCUMENTS_PER_PAGE = 50
_PARTS_PER_PAGE, _CHARACTERS_PER_PAGE = 200, 200_000
_NOTES_PER_PART = 12


def _file_type(view: View, node: Node) -> str:
    return view.content(tree.root_of(view, node).id).text("fileType") or "md"


def shelf(view: View, offset: int = 0) -> Data:
    """Newest first."""
    roots = queries.roots(view)[::-1]
    shown = roots[offset : offset + _DOCUMENTS_PER_PAGE]
    return {
        "documents": [card(view, root) | {"fileType": _file_type(view, root)} for root in shown],
        "more": offset + len(shown) < len(roots),
    }


def place_of(view: View, node: Node) -> Data | None:
    """The document that a passage belongs to, with the passage's text as it reads there."""
    if node.model != tree.DOCUMENT:
        return None
    text = resolved_text(view, view.content(node.id))
    return {"root": mention(view, tree.root_of(view, node)), "fileType": _file_type(view, node), "text": text}


def document(view: View, reference: str, offset: int = 0) -> Data:
    """The passages under a node in reading order, each with the ideas that it expresses or gave rise to."""
    top = tree.resolve_document(view, reference)
    parts: list[Data] = []
    room, more = _CHARACTERS_PER_PAGE, False
    types = {-1: _file_type(view, top)}  # by depth: a document inside another has a type of its own
    for number, part in enumerate(islice(tree.walk(view, top), offset + _PARTS_PER_PAGE + 1)):
        own_type = part.resource.text("fileType") if part.resource.flag(tree.ROOT) else ""
        types[part.depth] = own_type or types[part.depth - 1]
        if number < offset:
            continue
        if more := room <= 0 or len(parts) == _PARTS_PER_PAGE:
            break
        text = resolved_text(view, part.resource)
        room -= len(text)
        concepts = [node for _, node in tree.concepts_of(view, part.node.id)]
        notes = list(dict.fromkeys(concepts + tree.thoughts_on(view, part.node.id)))
        parts.append(
            {
                "id": part.node.id,
                "name": part.node.name,
                "depth": part.depth,
                "text": text,
                "fileType": types[part.depth],
                "fromSource": part.resource.has(tree.OFFSET),
                "notes": [mention(view, node) for node in notes[:_NOTES_PER_PART]],
                "moreNotes": len(notes[_NOTES_PER_PART:]),
                "titled": part.resource.text("level").lower() not in tree.UNTITLED_LEVELS,
            }
        )
    return card(view, top) | {"parts": parts, "more": more}
