"""What an agent should know before it starts on a task."""

from typing import Annotated

import msgspec

from memgraph.errors import InvalidInput
from memgraph.features.briefing.task_context import Entry, gather
from memgraph.graph.resolve import resolve
from memgraph.graph.view import View
from memgraph.runtime import modes
from memgraph.runtime.embeddings import prepare_vectors, vector_index_of
from memgraph.runtime.guidance import pointer
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import scopes_to_read
from memgraph.runtime.searching import hybrid_rank, keyword_only_notice
from memgraph.runtime.session import Session
from memgraph.runtime.workflows import Workflow, chosen_workflow
from memgraph.search.filters import EVERYTHING
from memgraph.text.budget import Item, Section, estimate_tokens, fit, line_tokens, section_lines
from memgraph.text.wording import clip

_HITS, _PRIVATE_HITS = 30, 8
_MOST_FOCUS = 20
_HEADINGS = {
    "decisions": "Current decisions",
    "dead_ends": "Dead ends",
    "open": "Open questions and tensions",
    "outdated": "No longer believed",
    "related": "Also relevant",
    "local": "From your own memory of this repository",
    "personal": "From personal memory",
    "commits": "Recent commits by other agents",
}
# By workflow, the sections that come first and take two lines for each one of the others.
_LEADING = {
    "collaborative_coding": ("commits", "decisions"),
    "coding": ("decisions", "dead_ends"),
    "research": ("open", "dead_ends"),
    "reading": ("related", "open"),
    "writing": ("related", "decisions"),
}


@operation(
    Kind.READ_PROJECTS,
    modes=modes.EVERY_MODE,
    listed=modes.ALL_BUT_LEAN,
    aliases={"query": "task", "token_budget": "max_tokens", "budget": "max_tokens", "focusNodeIds": "focus"},
    example={"task": "Make the queue workers faster", "workflow": "coding"},
)
def graph_understand(
    session: Session,
    *,
    task: str,
    workflow: Workflow = "auto",
    max_tokens: Annotated[int, msgspec.Meta(ge=50, le=1_000_000)] = 1_500,
    focus: list[str] | None = None,
) -> Result:
    """Call before a task: the decisions, open questions, dead ends and others' commits that bear on it.

    The same memory and arguments give the same packet. It also says what was superseded or invalidated, and why.

    Args:
        task: What you are about to do, in a sentence.
        workflow: Which sections lead. auto goes by the tool mode, or else by the task's words.
        max_tokens: The most tokens the packet may take.
        focus: Up to 20 nodes to start from, besides those that the task's words find.
    """
    if not task.strip():
        raise InvalidInput("task is blank. Say what you are about to do, in a sentence.")
    chosen = chosen_workflow(workflow, task, session.settings.mode)

    def look(view: View) -> tuple[dict[str, list[Entry]], bool]:
        hits, hybrid = hybrid_rank(session, view, task, _HITS, EVERYTHING)
        vectors = vector_index_of(session, view) if hybrid else None
        starts = [resolve(view, node) for node in (focus or ())[:_MOST_FOCUS]]
        return gather(view, task, hits, starts, session.agent, vectors), hybrid

    def look_at_private(view: View) -> list[Entry]:
        hits = [hit for hit in hybrid_rank(session, view, task, _PRIVATE_HITS, EVERYTHING)[0] if not hit.via]
        found = gather(view, task, hits, [], session.agent)
        return [*found["dead_ends"], *found["decisions"], *found["open"], *found["related"]][:3]

    prepare_vectors(session, session.project)
    sections, hybrid = session.read(look)
    sections |= {"local": [], "personal": []}
    for scope in scopes_to_read(session)[1:]:
        sections[scope.name] = session.read(look_at_private, scope.project)
    title = f"For {clip(task, min(100, max_tokens // 2))!r} ({chosen}):"
    if not any(entries for name, entries in sections.items() if name != "commits"):
        title += " nothing stored bears on it yet."
    ordered = _in_order(sections, _LEADING.get(chosen, ()))
    shown = fit(ordered, max_tokens - line_tokens(title) - line_tokens(_footer(999)))
    left_out = sum(map(len, sections.values())) - sum(map(len, shown.values()))
    lines = [title, *section_lines(ordered, shown)]
    next_moves = pointer(session)
    if left_out:
        lines.append(_footer(left_out))
    elif next_moves and estimate_tokens("\n".join([*lines, next_moves])) <= max_tokens:
        lines.append(next_moves)
    result = Result(
        "\n".join(lines),
        workflow=chosen,
        left_out=left_out,
        **{name: [item.data for item in section.items[: len(shown[name])]] for name, section in ordered.items()},
    )
    result.notices += [] if hybrid else keyword_only_notice(session)
    return result


def _footer(left_out: int) -> str:
    return f"({left_out} more; raise max_tokens)"


def _in_order(entries: dict[str, list[Entry]], leading: tuple[str, ...]) -> dict[str, Section]:
    sections = {}
    for name in dict.fromkeys([*leading, *_HEADINGS]):
        items = [Item(entry._asdict(), f"- {entry.line}", f"- {entry.line}") for entry in entries[name]]
        sections[name] = Section(_HEADINGS[name], items, per_turn=2 if name in leading else 1)
    return sections
