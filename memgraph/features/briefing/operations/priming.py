"""What the hooks tell a session unasked. They call it here or on a server, so it imports little."""

from typing import TYPE_CHECKING

from memgraph.features.state.model import DEAD_END, SEALED, WorkRecord, gist
from memgraph.graph.view import Node, View
from memgraph.runtime.embeddings import vectors_for
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.search import queries
from memgraph.search.filters import EVERYTHING, Filter
from memgraph.storage.index.projection import main_text, searchable_texts
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

MOST_INJECTED = 2
_CANDIDATES_SHOWN, _PREFERENCES, _LINKS, _SUCCESSIONS = 8, 10, 4, 20
# A prompt is less often a proposal than a write is, so it must be this likely to repeat a dead end.
_UNASKED = 0.9


@operation(Kind.READ, modes=EVERY_MODE, listed=False, example={"prompt": "Why do the workers poll the queue?"})
def memory_prime(view: View, session: Session, *, prompt: str | None = None, budget: int = 1_000) -> Result:
    """What the hooks inject: the brief and the preferences, or for a prompt at most two clearly relevant memories.

    Args:
        prompt: What the user asked. Leave it out for the start of a session.
        budget: The most tokens that the brief may take.
    """
    if prompt is None:
        return _brief(view, budget)
    return relevant_memories(view, prompt, vectors_for(session, view, prompt))


def _brief(view: View, budget: int) -> Result:
    from memgraph.features.briefing.operations.orient import state_orient

    brief, liked = state_orient(view, budget=budget).text, preferences(view)
    about = view.get("project")
    if about and about.has("goal"):
        brief = f"Goal: {clip(about.text('goal'), 200)}\n{brief}"
    return Result("\n".join([brief, *liked]), brief=brief, preferences=liked)


def preferences(view: View) -> list[str]:
    """A heading and the newest, or nothing."""
    current = queries.newest_of_model(view, "Preference", _PREFERENCES + 1)
    lines = [f"- {clip(_line(view, node, links=False), 220)}" for node in current[:_PREFERENCES]]
    more = ["(more: memory_search with model Preference)"] if len(current) > _PREFERENCES else []
    return ["Preferences:", *lines, *more] if lines else []


def relevant_memories(
    view: View, prompt: str, vectors: "VectorIndex | None" = None, only: Filter = EVERYTHING
) -> Result:
    """`candidates`, likeliest first, and as `memories` those that are clear. A score is a probability.

    Get `vectors` from `vectors_for`. `only` narrows the memories, but not the dead ends that the prompt repeats.
    """
    from memgraph.features.state.dead_ends import repeated_dead_ends
    from memgraph.search.relevance import likeliest_first, relevant

    retried = [match._replace(clear=match.score >= _UNASKED) for match in repeated_dead_ends(view, prompt, vectors)]
    candidates: dict[str, Record] = {}
    clear: list[Record] = []
    warnings: list[Record] = []
    for match in likeliest_first(relevant(view, prompt, vectors, only) + retried)[:_CANDIDATES_SHOWN]:
        node = _current(view, match.node)
        line = memory_line(view, node)
        if node != match.node:
            line += f" (It superseded {view.mention(match.node)}.)"
        # A bare name tells the model nothing that the prompt did not.
        if node.id in candidates or line == view.label(node):
            continue
        entry = candidates[node.id] = Record(
            id=node.id, name=node.name, score=match.score, terms=match.terms, line=line
        )
        if match.clear:
            clear.append(entry)
        if _has_failed(view, node):
            warnings.append(entry)
    memories = _with_warning(clear[:MOST_INJECTED], warnings)
    said = "\n".join(entry["line"] for entry in memories)
    return Result(said or "Nothing is clearly relevant.", memories=memories, candidates=list(candidates.values()))


def _with_warning(memories: list[Record], warnings: list[Record]) -> list[Record]:
    """An attempt must not be recalled without the dead end that the same words lead to."""
    if not memories or not memories[0]["terms"] or any(entry in warnings for entry in memories):
        return memories
    for warning in warnings:
        if set(warning["terms"]) >= set(memories[0]["terms"]):
            return [*memories[: MOST_INJECTED - 1], warning]
    return memories


def _has_failed(view: View, node: Node) -> bool:
    return node.model == DEAD_END or bool(view.pointing_at(node.id, "invalidates"))


def memory_line(view: View, node: Node) -> str:
    """A memory as it is injected."""
    from memgraph.features.state.dead_ends import describe_dead_end

    return f"Dead end: {describe_dead_end(view, node).line}" if _has_failed(view, node) else _line(view, node)


def _current(view: View, node: Node) -> Node:
    for _ in range(_SUCCESSIONS):
        if not (later := view.successors(node.id)):
            break
        node = later[0]
    return node


def _line(view: View, node: Node, *, links: bool = True) -> str:
    content = view.content(node.id)
    if content.has(Sys.IN_VIEW) or content.flag(SEALED):
        return view.label(node) + (_as_record(content) if content.flag(SEALED) else _as_claim(view, content))
    said = main_text(content) or "; ".join(
        text for text in searchable_texts(content) if text != content.text("sourceContext")
    )
    parts = [clip(said, 400)] if said and said != node.name else []
    parts += [
        f"{key}: {clip(content.text(key), 160)}" for key in ("why", "anchorPath") if content.text(key) not in said
    ]
    if links and not main_text(content):
        parts += _links_in_words(view, node)
    return view.label(node) + (f": {' | '.join(parts)}" if parts else "")


def _as_claim(view: View, claim: Resource) -> str:
    from memgraph.features.state.queries import count_awaiting

    stale = count_awaiting(view, claim.text(Sys.IN_VIEW), claim.id, 1)
    return f" is {claim.text('status')}{' (may be out of date: state_why)' * stale}: {gist(main_text(claim), 400)}"


def _as_record(content: Resource) -> str:
    record = WorkRecord.of(content)
    told = [record.summary or record.body, *(impact.note or impact.status for impact in record.impacts[:_LINKS])]
    said = " | ".join(filter(None, told)) or record.no_impact
    return f": {clip(said, 400)}" if said else ""


def _links_in_words(view: View, node: Node) -> list[str]:
    lines = []
    for outgoing in (True, False):
        for relation, other in queries.neighbours(view, node.id, _LINKS, outgoing=outgoing):
            name = clip(other.name, 80)
            lines.append(f"{relation} {name}" if outgoing else f"{name} {relation} it")
    return lines[:_LINKS]
