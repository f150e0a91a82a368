"""What the hooks tell a session unasked. They call it here or on a server, so it imports little."""

from memgraph.features.state.model import SEALED, WorkRecord, gist
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.storage.index.projection import main_text, searchable_texts
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip

MOST_INJECTED = 2
_CANDIDATES_SHOWN, _PREFERENCES, _LINKS, _SUCCESSIONS = 8, 10, 4, 20
# A prompt is less often a proposal than a write is, so it must resemble a dead end more.
_UNASKED = 0.8


@operation(Kind.READ, modes=EVERY_MODE, listed=False, example={"prompt": "Why do the workers poll the queue?"})
def memory_prime(view: View, *, prompt: str | None = None, budget: int = 1_000) -> Result:
    """What the hooks inject: the brief and the preferences, or for a prompt at most two clearly relevant memories.

    Args:
        prompt: What the user asked. Leave it out for the start of a session.
        budget: The most tokens that the brief may take.
    """
    return _brief(view, budget) if prompt is None else _relevant(view, prompt)


def _brief(view: View, budget: int) -> Result:
    from memgraph.features.briefing.operations.orient import state_orient

    brief, liked = state_orient(view, budget=budget).text, preferences(view)
    about = view.get("project")
    if about and about.has("goal"):
        brief = f"Goal: {clip(about.text('goal'), 200)}\n{brief}"
    return Result("\n".join([brief, *liked]), brief=brief, preferences=liked)


def preferences(view: View) -> list[str]:
    """A heading and the newest, or nothing."""
    newest = view.nodes("WHERE model = 'Preference' AND forgotten = 0 ORDER BY created DESC LIMIT ?", _PREFERENCES * 5)
    current = [node for node in newest if not view.status(node)]
    lines = [f"- {clip(_line(view, node, links=False), 220)}" for node in current[:_PREFERENCES]]
    more = ["(more: memory_search with model Preference)"] * (len(current) > _PREFERENCES)
    return ["Preferences:", *lines, *more] if lines else []


def _relevant(view: View, text: str) -> Result:
    from memgraph.features.state.dead_ends import describe_dead_end, resembling_dead_ends
    from memgraph.search.relevance import ENOUGH, Match, Prompt, clear_winners, ranked_matches

    prompt = Prompt(text)
    matches = ranked_matches(view, prompt)[: _CANDIDATES_SHOWN * 2] if prompt.weights else []
    # A proposal may repeat a dead end in other words, such as those of its evidence.
    for retried in resembling_dead_ends(view, text[:4_000], MOST_INJECTED) if len(prompt.weights) > 1 else ():
        if node := view.node(retried.id):
            matches.append(Match(round(retried.score * _UNASKED, 2), node, []))
    candidates: dict[str, Record] = {}
    failed: set[str] = set()
    for match in sorted(matches, key=lambda match: -match.score):
        node = _current(view, match.node)
        if node.id not in candidates and len(candidates) < _CANDIDATES_SHOWN:
            if node.model == "DeadEnd" or view.pointing_at(node.id, "invalidates"):
                failed.add(node.id)
                line = f"Dead end: {describe_dead_end(view, node).line}"
            else:
                line = _line(view, node) + (
                    f" (It superseded {view.mention(match.node)}.)" if node != match.node else ""
                )
            if line != view.label(node):  # a bare name tells the model nothing that the prompt did not
                candidates[node.id] = Record(
                    id=node.id, name=node.name, score=match.score, terms=match.terms, line=line
                )
    ranked = list(candidates.values())
    clear = ranked[: clear_winners([entry["score"] for entry in ranked], MOST_INJECTED)]
    if clear and clear[0]["terms"] and not any(entry["id"] in failed for entry in clear):
        # An attempt must not be recalled without the dead end that the same words lead to.
        warnings = [entry for entry in ranked if entry["id"] in failed and entry["score"] >= ENOUGH]
        if warning := next((entry for entry in warnings if {*entry["terms"]} >= {*clear[0]["terms"]}), None):
            clear = [*clear[: MOST_INJECTED - 1], warning]
    said = "\n".join(entry["line"] for entry in clear)
    return Result(said or "Nothing is clearly relevant.", memories=clear, candidates=ranked)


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
    for end, other_end in (("source", "target"), ("target", "source")):
        sql = f"SELECT relation, {other_end} FROM holding_links WHERE {end} = ? LIMIT ?"
        for relation, other_id in view.catalog.rows(sql, node.id, _LINKS * 3):
            if (other := view.node(other_id)) and not view.status(other):
                name = clip(other.name, 80)
                lines.append(f"{relation} {name}" if end == "source" else f"{name} {relation} it")
    return lines[:_LINKS]
