"""The memory-recall extension: primes a session, and injects what a prompt is clearly about."""

import os
import re
import shlex
import sys
import zlib
from contextlib import suppress
from typing import NamedTuple

from memgraph.errors import MemgraphError
from memgraph.facades.hooks.event import Event
from memgraph.facades.hooks.frame import MOST_CHARACTERS, frame
from memgraph.facades.hooks.sources import PERSONAL, Sources
from memgraph.features.briefing.operations.priming import MOST_INJECTED, preferences
from memgraph.text.wording import clip

PROTOCOL = (
    "memgraph is this project's memory, shared with other sessions and agents. Before you decide something or "
    "dig through code, memory_search it. Keep decisions and surprises as they happen with graph_batch, each with "
    "its why, and finished or failed work with state_record. When a belief changes, supersede it."
)
_PREFERENCE_CHARACTERS, _OWN_PREFERENCE_CHARACTERS, _BRIEF_TOKENS = 1_200, 700, 1_500
_LOGS_READ, _LOG_BYTES = 5, 40_000


class Candidate(NamedTuple):
    id: str
    score: float
    source: str
    line: str
    terms: list[str]
    clear: bool


def handle(event: Event) -> None:
    if event.name in ("SessionStart", "SubagentStart"):
        _prime(event)
    elif event.name == "UserPromptSubmit" and event.prompt:
        _inject(event)


def _room(event: Event) -> int:
    return MOST_CHARACTERS - sum(len(part) + 2 for part in event.parts) - 2


def _prime(event: Event) -> None:
    event.parts.insert(0, PROTOCOL + _command_hint())
    if event.name == "SessionStart" and event.text("source") != "resume":
        event.state.update(shown=[], compacted=event.text("source") == "compact")  # earlier injections are gone
    sources = Sources(event)
    liked = frame(PERSONAL, sources.personal(preferences) or [], _PREFERENCE_CHARACTERS)
    if answer := sources.project(budget=_BRIEF_TOKENS):
        event.record["project"] = sources.name
        brief, own = answer["brief"], list(answer["preferences"])
        while len("\n".join(own)) > _OWN_PREFERENCE_CHARACTERS:
            own.pop()
        room = _room(event) - len(liked) - sum(len(remark) + 2 for remark in sources.remarks) - 2
        if len(brief) > (left := room - len("\n".join(own)) - 300):
            # The brief knows best what to leave out.
            shorter = sources.project(budget=max(100, _BRIEF_TOKENS * left // len(brief) - 50))
            brief = shorter["brief"] if shorter else brief
        event.parts.append(frame(sources.name, [brief, *own], room))
    event.parts += filter(None, [liked, *dict.fromkeys(sources.remarks)])
    event.record["characters"] = MOST_CHARACTERS - _room(event)


def _command_hint() -> str:
    """The plugin's own environment is not on the PATH."""
    scripts = [os.path.join(folder, name) for folder in os.get_exec_path() for name in ("memgraph", "memgraph.exe")]
    if any(map(os.path.isfile, scripts)):
        return ""
    return f" In a shell, `memgraph` is {shlex.quote(sys.executable.replace(os.sep, '/'))} -P -m memgraph"


def weigh(event: Event, sources: Sources, prompt: str) -> list[Candidate]:
    """Those that are clearly relevant first, at most two of them."""
    prompt = prompt if len(prompt) <= 4_000 else f"{prompt[:2_000]}\n{prompt[-1_999:]}"
    answers = {
        sources.name: sources.project(prompt=prompt),
        PERSONAL: sources.personal(lambda view: sources.prime(view, prompt=prompt)),
    }
    candidates = [
        Candidate(entry["id"], entry["score"], source, entry["line"], entry["terms"], entry in answer["memories"])
        for source, answer in answers.items()
        if answer
        for entry in answer["candidates"]
    ]
    candidates.sort(key=lambda candidate: (not candidate.clear, -candidate.score))
    if (clear := sum(candidate.clear for candidate in candidates)) < MOST_INJECTED and not event.remote:
        with suppress(MemgraphError):
            candidates[clear:clear] = _notes(event, sources, prompt)
    return [found._replace(clear=found.clear and place < MOST_INJECTED) for place, found in enumerate(candidates)]


def _notes(event: Event, sources: Sources, prompt: str) -> list[Candidate]:
    """Clearly relevant notes in pending context files. Entries are left to distill, which knows what was forgotten."""
    from memgraph.features.distill.folder import context_folder, decode

    # The session's own log is still in its context, until a compaction.
    own = None if event.state.get("compacted") else event.state.get("log")
    if not (paths := [path for path in context_folder(event.settings).files() if path.name != own]):
        return []
    from memgraph.features.distill.grammar import MODELS, parse
    from memgraph.search.relevance import relevant_texts
    from memgraph.text.redaction import redact

    origins: dict[str, str] = {}
    room = _LOG_BYTES
    for path in reversed(paths[-_LOGS_READ:]):
        with suppress(OSError, UnicodeError):
            if (size := path.stat().st_size) > room:
                continue
            room -= size
            file = parse(decode(path.read_bytes()))
            for entry in () if file.distilled else file.entries:
                said = "; ".join([entry.text, *(f"{field.key}: {field.value}" for field in entry.fields)])
                if entry.kind.lower() not in MODELS and not _names_a_node(said):
                    origins.setdefault(said, f"context file {path.name}, line {entry.line}")
    found = sources.weighed_by_project(lambda view: relevant_texts(view, prompt, list(origins))) if origins else None
    notes = [
        Candidate(f"{zlib.crc32(said.encode()):08x}", score, origins[said], clip(redact(said, []), 400), terms, True)
        for said, (score, terms) in (found or {}).items()
    ]
    return sorted(notes, key=lambda note: -note.score)


def _names_a_node(text: str) -> bool:
    """Recalled text that was pasted into a log; the node may have been forgotten since."""
    return bool(re.search(r"\[(?:\w+ )?[0-9a-f]{8,20}\]", text))


def framed(chosen: list[Candidate]) -> list[str]:
    sources = dict.fromkeys(candidate.source for candidate in chosen)
    return [frame(source, [f"- {one.line}" for one in chosen if one.source == source]) for source in sources]


def _inject(event: Event) -> None:
    from memgraph.search.relevance import has_topic

    if not has_topic(event.prompt):
        return
    shown = earlier if isinstance(earlier := event.state.get("shown"), list) else []
    candidates = weigh(event, Sources(event), event.prompt)
    chosen = [candidate for candidate in candidates if candidate.clear and candidate.id not in shown]
    event.state["shown"] = shown + [candidate.id for candidate in chosen]
    event.parts += framed(chosen)
    event.record |= {
        "prompt": _loggable(event.prompt),
        "injected": [candidate.id[:8] for candidate in chosen],
        "scores": {candidate.id[:8]: candidate.score for candidate in candidates[:4]},
    }


def _loggable(prompt: str) -> str:
    """Only its plain words, so that a pasted key or password stays out of the log."""
    plain = re.compile(r"""["(]?[^\W\d_]{1,19}(?:['’-][^\W\d_]{1,12})?[.,;:?!")]*""")
    return clip(" ".join(word if plain.fullmatch(word) else "…" for word in prompt[:400].split()), 160)
