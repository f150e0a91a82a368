"""The memory-recall extension: at each moment, asks features/briefing what the agent should be given."""

import os
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from memgraph.errors import MemgraphError
from memgraph.facades.hooks import event as events
from memgraph.facades.hooks import watching
from memgraph.facades.hooks.clients import CLIENTS
from memgraph.facades.hooks.delivering import STALE_ADVICE, deliver, mark_as_given
from memgraph.facades.hooks.frame import frame
from memgraph.facades.hooks.hook import Hook
from memgraph.facades.hooks.sources import Sources, offers_in
from memgraph.features.briefing.by_file import offers_for_files
from memgraph.features.briefing.offers import Offer, Recipient
from memgraph.text.wording import clip

if TYPE_CHECKING:
    from memgraph.features.briefing.by_prompt import Weighed

PROTOCOL = (
    "memgraph is this project's memory. A file's notes come when you read it; memory_search finds more. "
    "Keep gotchas, decisions and dead ends with memory_remember."
)
_ONLY_LEARNED = "No note is written yet, but memory_search finds what was learned from the repository."
_SERVER_TOKENS = 1_100


def handle(hook: Hook) -> None:
    event = hook.event
    if event.name in (events.START, events.SUBAGENT_START):
        _at_start(hook)
    elif event.name == events.PROMPT and event.prompt:
        _at_prompt(hook)
    elif event.name in (events.TOOL, events.TOOL_FAILURE):
        _after_tool(hook)
    elif event.name == events.COMPACT:
        hook.given.clear()
    elif event.name == events.STOP:
        from memgraph.facades.hooks import handover

        handover.note_edits(hook, watching.watched(hook))
        handover.note_progress(hook)


def _recipient(hook: Hook) -> Recipient:
    sees_it_all = not hook.state.get("compacted") and not hook.event.agent_id
    transcript = os.path.abspath(hook.event.transcript) if hook.event.transcript and sees_it_all else ""
    return Recipient(hook.event.client, hook.given.keys, transcript, str(hook.state.get("near", "")).split())


def _at_start(hook: Hook) -> None:
    from memgraph.facades.hooks import handover
    from memgraph.features.briefing import brief

    event = hook.event
    hook.reply.parts.insert(0, PROTOCOL + _command_hint())
    is_new = event.name == events.START and event.source not in ("resume", "compact")
    if event.source != "resume":
        hook.given.clear()
    if event.name == events.START:
        hook.state.setdefault("began", time.time())
        hook.state["compacted"] = event.source == "compact"
    sources = Sources(hook)
    if served := sources.ask_server(budget=_SERVER_TOKENS):
        hook.reply.parts.append(frame(sources.name, [served.text], hook.room - 500))
        mark_as_given(hook, offers_in(served))
    gathered = brief.gather(sources.read, brief.BUDGET, handover.left_off(hook) if is_new else "")
    hook.reply.parts += dict.fromkeys(sources.remarks)
    is_empty = not any(gathered.sections.values()) and not gathered.learned
    gathered = gathered.without(hook.given.keys)  # a resumed session still has those
    for budget in range(brief.BUDGET, 0, -60):  # the budget is in tokens, and the room in characters
        chosen = brief.fitted(gathered, budget)
        text = frame("memgraph on this machine" if hook.remote else sources.name, [chosen.text()])
        if any(offer.stale_key for offer in chosen.offers):
            text += f"\n{STALE_ADVICE}"
        if (chosen.offers or chosen.opening or chosen.learned) and len(text) <= hook.room - 2:
            hook.reply.parts.append(text)
            mark_as_given(hook, chosen.offers)
            break
    if is_empty and not (served or sources.remarks or "indexing" in hook.reply.record):
        hook.reply.parts.insert(1, "It has no notes yet." if gathered.is_all else _ONLY_LEARNED)
    hook.reply.record |= {"project": sources.name, "characters": sum(map(len, hook.reply.parts))}


def _command_hint() -> str:
    """The plugin's own environment is not on the PATH."""
    import shlex
    import sys

    scripts = [os.path.join(folder, name) for folder in os.get_exec_path() for name in ("memgraph", "memgraph.exe")]
    if any(map(os.path.isfile, scripts)):
        return ""
    return f" In a shell, `memgraph` is {shlex.quote(sys.executable.replace(os.sep, '/'))} -P -m memgraph"


def weigh(hook: Hook, sources: Sources, prompt: str) -> "Weighed":
    from memgraph.facades.hooks.pending_notes import pending_notes
    from memgraph.features.briefing.by_prompt import MOST_INJECTED, Weighed, combined, offers_for_prompt

    served = sources.ask_server(prompt=prompt)
    from_server = Weighed(offers_in(served), offers_in(served, "candidates"))
    from_here = offers_for_prompt(sources.read, prompt, sources.vectors, _recipient(hook))
    clear, candidates, near = combined([from_server, from_here])
    if len(clear) < MOST_INJECTED and not hook.remote:
        with suppress(MemgraphError):
            notes = pending_notes(hook, prompt)
            return Weighed([*clear, *notes][:MOST_INJECTED], [*clear, *notes, *candidates[len(clear) :]], near)
    return Weighed(clear, candidates, near)


def _at_prompt(hook: Hook) -> None:
    from memgraph.facades.hooks import handover
    from memgraph.search.relevance import has_topic
    from memgraph.text.redaction import redact

    prompt = hook.event.prompt
    if not has_topic(prompt):
        return
    prompt = prompt if len(prompt) <= 4_000 else f"{prompt[:2_000]}\n{prompt[-1_999:]}"
    hook.state["prompt"] = redact(prompt, [])
    hook.state.setdefault("began", time.time())
    handover.note_progress(hook)
    _recall_for(hook, prompt)


def _recall_for(hook: Hook, prompt: str) -> None:
    sources = Sources(hook)
    clear, candidates, near = weigh(hook, sources, prompt)
    hook.state["near"] = " ".join(near)
    if events.PROMPT not in CLIENTS[hook.event.client].listens_at:
        return
    scores = {offer.id[:8]: offer.score for offer in candidates[:4]}
    hook.reply.record |= {"prompt": _loggable(prompt), "injected": [], "scores": scores}
    deliver(hook, sources.name, clear)


def _loggable(prompt: str) -> str:
    """Only its plain words, so that a pasted key or password stays out of the log."""
    plain = re.compile(r"""["(]?[^\W\d_]{1,19}(?:['’-][^\W\d_]{1,12})?[.,;:?!")]*""")
    return clip(" ".join(word if plain.fullmatch(word) else "…" for word in prompt[:400].split()), 160)


def _after_tool(hook: Hook) -> None:
    tool = hook.event.tool
    if tool.kind == events.MEMORY:
        _note_own_words(hook)
        return
    opened = [path for path in tool.paths if os.path.isfile(path)]
    # A script, a formatter or git may change files that the command does not name.
    suspects = [*tool.paths, *watching.watched(hook)] if tool.kind == events.SHELL else tool.paths
    versions = {path: watching.version_key(path) for path in suspects if not os.path.isdir(path)}
    changed = [path for path, version in versions.items() if version not in hook.given.keys]
    # Where the client does not say, a command that shows files prints their words, and no error of its own.
    may_have_failed = tool.kind == events.SHELL and (tool.failed or (tool.failed is None and not opened))
    if not opened and not changed and not may_have_failed:
        return
    sources = Sources(hook)
    offers = _offers_for_error(hook, sources) if may_have_failed else []
    for touched in watching.by_working_tree(hook, opened, changed):
        if touched.opened:
            offers += offers_in(sources.ask_server(files=touched.opened))
        offers += offers_for_files(sources.read, touched, _recipient(hook))
    left_out = deliver(hook, sources.name, list({offer.key: offer for offer in offers}.values()))
    if not any(offer.stale_key for offer in left_out) and not hook.reply.is_sent:
        known = set(watching.watched(hook))
        hook.given.claim([versions[path] for path in changed if path in opened or path in known])


def _offers_for_error(hook: Hook, sources: Sources) -> list[Offer]:
    from memgraph.features.briefing.by_error import error_lines, offers_for_error
    from memgraph.text.redaction import redact

    tool = hook.event.tool
    lines = error_lines(tool.output, failed=bool(tool.failed))
    served = sources.ask_server(error=redact("\n".join(lines), [])) if lines and hook.remote else None
    return offers_in(served) + offers_for_error(sources.read, lines, _recipient(hook))


def _note_own_words(hook: Hook) -> None:
    """What the agent has just remembered is in its context, so it does not come back with the file."""
    tool = hook.event.tool
    if tool.name.endswith("memory_remember") and not tool.failed:
        hook.given.claim(re.findall(r"\[\w+ ([0-9a-f]{8})", tool.output)[:1])
