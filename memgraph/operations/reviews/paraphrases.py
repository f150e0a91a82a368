"""Lets the Unique gate see a node that says the same in other words.

A write never waits for a model to load or for vectors to catch up. Where looking would take noticeable
time, in a large project or batch, it is done once calls pause, and a later reply names the twin.
"""

from collections.abc import Iterator
from functools import partial

from memgraph.graph.gates.facts import TWIN_OVERRIDE, twins_of
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.operations.meaning import embeddings_of
from memgraph.operations.session import Session
from memgraph.storage.index.projection import is_node, main_text
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource

_MOST_NEW_NODES, _MOST_VECTORS = 8, 5_000
_MOST_RECENT = 16
_MOST_LOOKED_AT_LATER = 20
# Bare names, such as two people's, are near in meaning however different they are.
_FEWEST_WORDS = 5
# Cosines from the first up count as similar, and from the second as a twin: 0.55 and 0.8 to the gate.
_SIMILAR, _TWIN = 0.7, 0.85
_GATE_SIMILAR, _GATE_TWIN = 0.55, 0.8


def review(tx: Transaction, session: Session) -> list[str]:
    embeddings = embeddings_of(session)
    if embeddings.unavailable:
        return []
    new = [graph for graph, change in tx.changes.items() if not change.before and _is_compared(change.latest)]
    vectors, later = embeddings.held(tx.project, tx.index), None
    if new and vectors is not None and len(new) <= _MOST_NEW_NODES and len(vectors) <= _MOST_VECTORS:
        tx.paraphrases = partial(_paraphrases, session)
    elif new and session.settings.can_switch_project:  # on a shared server, the next reply may be another's
        later = partial(_report_twins, session, tx.project, new[:_MOST_LOOKED_AT_LATER])
    if not session.dry_run:
        embeddings.note_use(tx.project, later)
    return []


def _is_compared(node: Resource) -> bool:
    return is_node(node) and len(main_text(node)[:500].split()) >= _FEWEST_WORDS


def _paraphrases(session: Session, view: View, node: Resource) -> Iterator[tuple[str, float]]:
    from memgraph.search.embeddings.vectors import changes_after, text_of

    embeddings = embeddings_of(session)
    if (vectors := embeddings.held(view.project, view.index)) is None or not _is_compared(node):
        return
    try:
        vector = vectors.model.embed(text_of(node))
        cosines = vectors.nearest(vector, 8)
        # The last few writes have no stored vectors yet, but the model remembers those that it saw here.
        recent = changes_after(view.catalog, vectors.followed, _MOST_RECENT).texts
        if len(recent) < _MOST_RECENT:
            cosines |= {other: float(vector @ vectors.model.embed(text)) for other, text in recent.items() if text}
    except Exception as error:  # whatever the model does, the write goes on
        embeddings.fail(error)
        return
    slope = (_GATE_TWIN - _GATE_SIMILAR) / (_TWIN - _SIMILAR)
    for other, cosine in cosines.items():
        if cosine >= _SIMILAR:
            yield other, _GATE_SIMILAR + slope * (cosine - _SIMILAR)


def _report_twins(session: Session, project: Project, new: list[str]) -> None:
    def look(view: View, node_id: str) -> str | None:
        if not (node := view.node(node_id)) or not view.is_active(node):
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
