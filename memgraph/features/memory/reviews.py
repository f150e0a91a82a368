"""Lets the Unique gate see a node that says the same in other words.

A write never waits for a model to load or for vectors to catch up. Where looking would take noticeable
time, in a large project or batch or with a slow model, it is done once calls pause, and a later reply names the twin.
"""

from collections.abc import Iterator
from functools import partial

from memgraph.gates.facts import TWIN_OVERRIDE, twins_of
from memgraph.gates.twins import STATEMENTS, at_most_similar
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.embeddings import embeddings_of
from memgraph.runtime.session import Session
from memgraph.storage.index.projection import is_node, main_text
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource
from memgraph.text.terms import written_in_english
from memgraph.text.tokens import words

_MOST_NEW_NODES, _MOST_CHARACTERS, _MOST_VECTORS = 8, 2_000, 5_000
_MOST_RECENT = 16
_MOST_LOOKED_AT_LATER = 20
# Bare names, such as two people's, are near by their embeddings however different they are.
_FEWEST_WORDS, _FEWEST_IN_A_LABEL = 5, 2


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
    """A preference or the like may be only a label."""
    if not is_node(node):
        return False
    has_text = len(words(main_text(node)[:500])) >= _FEWEST_WORDS
    return has_text or (node.type in STATEMENTS and len(words(node.text("name"))) >= _FEWEST_IN_A_LABEL)


def _paraphrases(session: Session, view: View, node: Resource) -> Iterator[tuple[str, float]]:
    from memgraph.search.embeddings.vectors import text_of

    embeddings = embeddings_of(session)
    if (vectors := embeddings.held(view.project, view.index)) is None or not _is_compared(node):
        return
    # To a model of English, any two texts in one other language are alike.
    if not vectors.model.calibration.is_multilingual and written_in_english(text_of(node)) is False:
        return
    try:
        vector = vectors.model.embed(text_of(node))
        cosines = vectors.nearest(vector, 8)
        recent = _not_stored_yet(view, vectors.followed)
        cosines |= {other: float(vector @ vectors.model.embed(text)) for other, text in recent.items()}
    except Exception as error:  # whatever the model does, the write goes on
        embeddings.fail(error)
        return
    calibration = vectors.model.calibration
    yield from ((other, calibration.scale(cosine)) for other, cosine in cosines.items())


def _report_twins(session: Session, project: Project, new: list[str]) -> None:
    def look(view: View, node_id: str) -> str | None:
        if not (node := view.node(node_id)) or not view.is_current(node):
            return None
        resource = view.content(node_id)
        known = {*resource.texts(TWIN_OVERRIDE), *(link.other_end(node_id) for link in view.links_of(node_id, None))}
        by_words = {twin.node.id: twin.similarity for twin in twins_of(view, resource)}
        for similarity, twin, is_reversal in twins_of(view, resource, partial(_paraphrases, session)):
            earlier = (twin.created, twin.id) < (node.created, node.id)
            is_news = similarity > by_words.get(twin.id, 0.0)
            if similarity >= at_most_similar() and is_news and earlier and twin.id not in known:
                says = "seems to reverse" if is_reversal else "says the same as"
                return (
                    f"YELLOW Unique: {view.mention(node)}, stored earlier, {says} {view.mention(twin)}. "
                    "Link them with refines or supersedes, or forget one."
                )
        return None

    reader = session.for_call()
    found = filter(None, (reader.read(partial(look, node_id=node_id), project) for node_id in new))
    if notice := next(found, None):
        session.say_once(notice)
