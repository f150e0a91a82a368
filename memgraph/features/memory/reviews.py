"""Lets the Unique gate see a node that says the same in other words.

A write never waits for a model to load or for vectors to catch up. Where looking would take noticeable
time, in a large project or batch or with a slow model, it is done once calls pause, and a later reply names the twin.
"""

from collections.abc import Iterator
from functools import partial

from memgraph.gates.facts import TWIN_OVERRIDE, twins_of
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.embeddings import embeddings_of
from memgraph.runtime.session import Session
from memgraph.storage.index.projection import is_node, main_text
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource

_MOST_NEW_NODES, _MOST_CHARACTERS, _MOST_VECTORS = 8, 2_000, 5_000
_MOST_RECENT = 16
_MOST_LOOKED_AT_LATER = 20
# Bare names, such as two people's, are near in meaning however different they are.
_FEWEST_WORDS = 5
# Cosines from the first up count as similar, and from the second as a twin: 0.55 and 0.8 to the gate.
_SIMILAR, _TWIN = 0.7, 0.85
_GATE_SIMILAR, _GATE_TWIN = 0.55, 0.8


def review(tx: Transaction, session: Session) -> list[Remark]:
    embeddings = embeddings_of(session)
    if embeddings.unavailable:
        return []
    new = [graph for graph, change in tx.changes.items() if not change.before and _is_compared(change.latest)]
    later = None
    if new and _embedded_in_time(tx, session, new):
        tx.paraphrases = partial(_paraphrases, session)
    elif new and not session.settings.shared_server:  # on a shared server, the next reply may be another's
        later = partial(_report_twins, session, tx.project, new[:_MOST_LOOKED_AT_LATER])
    if not session.dry_run:
        embeddings.note_use(tx.project, later)
    return []


def _embedded_in_time(tx: Transaction, session: Session, new: list[str]) -> bool:
    embeddings = embeddings_of(session)
    vectors = embeddings.held(tx.project, tx.index)
    if vectors is None or len(new) > _MOST_NEW_NODES or len(vectors) > _MOST_VECTORS:
        return False
    from memgraph.search.embeddings.vectors import text_of

    texts = [text_of(tx.changes[graph].latest) for graph in new]
    if sum(map(len, texts)) > _MOST_CHARACTERS:
        return False
    return embeddings.embed_for(tx, [*texts, *_not_stored_yet(tx, vectors.followed).values()])


def _not_stored_yet(view: View, followed: int) -> dict[str, str]:
    """The texts of the last few writes. They have no stored vectors, but the model remembers those it saw here."""
    from memgraph.search.embeddings.vectors import changes_after

    recent = changes_after(view.catalog, followed, _MOST_RECENT).texts
    return {graph: text for graph, text in recent.items() if text} if len(recent) < _MOST_RECENT else {}


def _is_compared(node: Resource) -> bool:
    return is_node(node) and len(main_text(node)[:500].split()) >= _FEWEST_WORDS


def _paraphrases(session: Session, view: View, node: Resource) -> Iterator[tuple[str, float]]:
    from memgraph.search.embeddings.vectors import text_of

    embeddings = embeddings_of(session)
    if (vectors := embeddings.held(view.project, view.index)) is None or not _is_compared(node):
        return
    try:
        vector = vectors.model.embed(text_of(node))
        cosines = vectors.nearest(vector, 8)
        recent = _not_stored_yet(view, vectors.followed)
        cosines |= {other: float(vector @ vectors.model.embed(text)) for other, text in recent.items()}
    except Exception as error:  # whatever the model does, the write goes on
        embeddings.fail(error)
        return
    slope = (_GATE_TWIN - _GATE_SIMILAR) / (_TWIN - _SIMILAR)
    for other, cosine in cosines.items():
        if cosine >= _SIMILAR:
            yield other, _GATE_SIMILAR + slope * (cosine - _SIMILAR)


def _report_twins(session: Session, project: Project, new: list[str]) -> None:
    def look(view: View, node_id: str) -> str | None:
        if not (node := view.node(node_id)) or not view.is_current(node):
            return None
        resource = view.content(node_id)
        known = {*resource.texts(TWIN_OVERRIDE), *(link.other_end(node_id) for link in view.links_of(node_id, None))}
        for similarity, twin in twins_of(view, resource, partial(_paraphrases, session)):
            earlier = (twin.created, twin.id) < (node.created, node.id)
            if similarity >= _GATE_TWIN and earlier and twin.id not in known:
                return (
                    f"YELLOW Unique: {view.mention(node)}, stored earlier, says the same as {view.mention(twin)}. "
                    "Link them with refines or supersedes, or forget one."
                )
        return None

    reader = session.for_call()
    found = filter(None, (reader.read(partial(look, node_id=node_id), project) for node_id in new))
    if notice := next(found, None):
        session.say_once(notice)
