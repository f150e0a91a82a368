"""Making and counting the embeddings that search uses."""

import time
from typing import Annotated

import msgspec

from memgraph.errors import InvalidInput
from memgraph.graph.view import View
from memgraph.runtime.embeddings import embeddings_of, has_vectors, is_writing, reader
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.search.queries import count_remembered
from memgraph.text.wording import count

# Clients give up on a call after about a minute.
_SERVER_SECONDS = 20.0


@operation(Kind.READ_PROJECTS, listed={FULL}, example={})
def graph_backfill_embeddings(
    session: Session, *, seconds: Annotated[float, msgspec.Meta(ge=0)] | None = None
) -> Result:
    """Embed the nodes that have no vector yet, fetching the model if need be. A server also does so unasked.

    Writers are not held up, and it can be stopped and run again at any point.

    Args:
        seconds: Stop after about this long. Default: 20 in a server, which carries on in the background, and
            otherwise when all is done.
    """
    embeddings, project, progress = embeddings_of(session), session.project, session.settings.progress
    seconds = _SERVER_SECONDS if seconds is None and embeddings.is_server else seconds
    embeddings.failure, made = "", 0
    if is_writing(session, project):
        raise InvalidInput("graph_backfill_embeddings would hold up the batch. Call it on its own.")
    if embeddings.load(download=True):
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        embeddings.note_use(project)
        waiting = _stats(session)["pending"]
        while time.monotonic() < deadline and (done := embeddings.step(project, reader(session, project))) is not None:
            made += done
            if progress and made < waiting:
                progress("Embedding nodes", made, waiting)
        if progress and made:
            progress("Embedding nodes", waiting, waiting)
    result = _stats(session)
    result.text = f"Embedded {count(made, 'node')}. {result.text}"
    result["processed"] = made
    return result


@operation(Kind.READ_PROJECTS, listed={FULL}, example={})
def graph_embedding_stats(session: Session) -> Result:
    """Whether search goes by meaning too: the model, and how many nodes have vectors."""
    return _stats(session)


def _stats(session: Session) -> Result:
    embeddings, project = embeddings_of(session), session.project
    model = embeddings.load(download=False) if has_vectors(project) else embeddings.model

    def look(view: View) -> tuple[int, int]:
        nodes = count_remembered(view)
        if not model:
            return nodes, nodes
        from memgraph.search.embeddings.vectors import count_waiting

        vectors = embeddings.vectors(project, lambda work: work(view.index))
        return nodes, count_waiting(view.catalog, vectors.followed)

    nodes, pending = session.read(look)
    if problem := embeddings.unavailable:
        text = f"Search is by keyword only. {problem}"
    else:
        text = f"{nodes - pending:,} of {count(nodes, 'node')} have vectors from {embeddings.source}."
        if pending:
            embeddings.catch_up_later(project)
            in_background = embeddings.is_server or (embeddings.in_background and model)
            text += " The rest follow in the background." if in_background else ""
            text += " graph_backfill_embeddings makes them now."
    return Result(
        text,
        available=not problem,
        model=embeddings.source,
        tag=model.tag if model else None,
        dimensions=model.dimensions if model else None,
        nodes=nodes,
        embedded=nodes - pending,
        pending=pending,
    )
