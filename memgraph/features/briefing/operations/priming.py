"""What the hooks tell a session unasked, as an operation: a hook asks a shared server through it."""

from functools import partial

from memgraph.features.briefing import brief
from memgraph.features.briefing.by_error import error_lines, offers_for_error
from memgraph.features.briefing.by_file import Touched, offers_for_files
from memgraph.features.briefing.by_prompt import offers_for_prompt
from memgraph.features.briefing.offers import Offer, Recipient, ScopeReader
from memgraph.runtime.embeddings import vectors_for
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.recalling_files import as_anchor
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import read_scopes
from memgraph.runtime.session import Session


@operation(Kind.READ_PROJECTS, modes=EVERY_MODE, listed=False, example={"prompt": "Why do the workers poll the queue?"})
def memory_prime(
    session: Session,
    *,
    prompt: str | None = None,
    budget: int = brief.BUDGET,
    files: list[str] | None = None,
    error: str | None = None,
) -> Result:
    """What the hooks inject: the brief, or the few memories that bear on a prompt, on files or on an error.

    Args:
        prompt: What the user asked. Leave out this, files and error for the start of a session.
        budget: The most tokens that the brief may take.
        files: Files that were read or edited.
        error: The output of a command that failed.
    """
    read: ScopeReader = partial(read_scopes, session)
    if files is not None:
        paths = session.read(lambda view: [as_anchor(view, file).path for file in files])
        near = offers_for_prompt(read, prompt, partial(vectors_for, session), Recipient()).near if prompt else ()
        return _as_result(offers_for_files(read, Touched(paths), Recipient(near=near)))
    if error is not None:
        return _as_result(offers_for_error(read, error_lines(error), Recipient()))
    if prompt is not None:
        weighed = offers_for_prompt(read, prompt, partial(vectors_for, session), Recipient())
        return _as_result(weighed.clear, weighed.candidates)
    chosen = brief.fitted(brief.gather(read, budget), budget)
    return Result(
        chosen.text(),
        brief=chosen.text(without=brief.PREFERENCES),
        preferences=chosen.section(brief.PREFERENCES),
        memories=[offer.data() for offer in chosen.offers],
    )


def _as_result(memories: list[Offer], candidates: list[Offer] | None = None) -> Result:
    return Result(
        "\n".join(offer.line for offer in memories) or "Nothing is clearly relevant.",
        memories=[offer.data() for offer in memories],
        candidates=[offer.data() for offer in candidates or memories],
    )
