"""What the analysis and synthesis tools share: comparing nodes, and naming them in results."""

from collections.abc import Iterable

from memgraph.graph import render
from memgraph.graph.view import Node, View
from memgraph.runtime.embeddings import vector_index_of
from memgraph.runtime.result import Record
from memgraph.runtime.session import Session
from memgraph.search.similarity import Similarities, main_body, sharing_words, text_of, texts_of
from memgraph.text.wording import clip

EMPTY = "The graph is empty. Begin with graph_batch or memory_store_resource."


def similarities_of(session: Session, view: View, ids: Iterable[str], *, embeddings: bool = True) -> Similarities:
    """By the vectors that are stored already, if there is a model."""
    texts = texts_of(view, ids)
    index = vector_index_of(session, view) if embeddings else None
    return Similarities(texts, index.vectors(texts), index.scale) if index else Similarities(texts)


def similarities_of_texts(session: Session, view: View, texts: dict[str, str]) -> Similarities:
    if not (index := vector_index_of(session, view)):
        return Similarities(texts)
    return Similarities(texts, dict(zip(texts, index.embed(list(texts.values())), strict=True)), index.scale)


def nearest_to(session: Session, view: View, node_id: str, most: int) -> list[str]:
    """Candidates for being like the node."""
    by_words = sharing_words(view, text_of(view.content(node_id)), most)
    index = vector_index_of(session, view)
    return [*by_words, *(index.neighbours(node_id, most) if index else ())]


def body_of(view: View, node_id: str) -> str:
    resource = view.content(node_id)
    return body if (body := main_body(resource)) != resource.text("name") else ""


def node_at(view: View, node_id: str) -> Node:
    """For an id that the catalog has just given."""
    node = view.node(node_id)
    assert node is not None, node_id
    return node


def brief(view: View, node_id: str, length: int = 60) -> str:
    """A label with long names cut."""
    node = node_at(view, node_id)
    return view.label(node._replace(name=clip(node.name, length)))


def record(view: View, node_id: str, **more: object) -> Record:
    node = node_at(view, node_id)
    status = view.status(node) or "current"
    doubts = [str(doubt) for doubt in render.doubts(view, node)]
    trigger = node.trigger or None
    return Record(id=node.id, name=node.name, model=node.model, trigger=trigger, status=status, doubts=doubts, **more)


def text_of_lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
