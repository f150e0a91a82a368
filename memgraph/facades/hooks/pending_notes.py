"""Notes in other sessions' context files, which are not in the graph yet."""

import re
import zlib
from contextlib import suppress

from memgraph.facades.hooks.hook import Hook
from memgraph.features.briefing.offers import Offer
from memgraph.features.distill.folder import context_folder, decode
from memgraph.text.wording import clip

_LOGS_READ, _LOG_BYTES = 5, 40_000


def pending_notes(hook: Hook, prompt: str) -> list[Offer]:
    """Those that the prompt is clearly about. Entries are left to distill, which knows what was forgotten."""
    origins = _origins(hook)
    if not origins or not hook.session.project.indexed:
        return []
    from memgraph.search.relevance import relevant_texts
    from memgraph.text.redaction import redact

    offers = []
    for said, (score, terms) in hook.session.read(lambda view: relevant_texts(view, prompt, list(origins))).items():
        line = f"(local) {clip(redact(said, []), 400)} ({origins[said]})"
        note_id = f"{zlib.crc32(said.encode()):08x}"
        offers.append(Offer(note_id, "", line, "prompt", origins[said], "local", score=score, terms=terms))
    return sorted(offers, key=lambda offer: -offer.score)


def _origins(hook: Hook) -> dict[str, str]:
    # The session's own log is still in its context, until a compaction.
    own = None if hook.state.get("compacted") else hook.state.get("log")
    paths = [path for path in context_folder(hook.settings).files() if path.name != own]
    if not paths:
        return {}
    from memgraph.features.distill.grammar import MODELS, parse
    from memgraph.features.distill.seen import SeenEntries

    seen = SeenEntries(hook.session.project.cache.path)
    origins: dict[str, str] = {}
    room = _LOG_BYTES
    for path in reversed(paths[-_LOGS_READ:]):
        with suppress(OSError, UnicodeError):
            if (size := path.stat().st_size) > room:
                continue
            room -= size
            file = parse(decode(path.read_bytes()))
            for entry in () if file.distilled else seen.unpromoted(path, file.entries):
                said = "; ".join([entry.text, *(f"{field.key}: {field.value}" for field in entry.fields)])
                if entry.kind.lower() not in MODELS and not _names_a_node(said):
                    origins.setdefault(said, f"context file {path.name}, line {entry.line}")
    return origins


def _names_a_node(text: str) -> bool:
    """Recalled text that was pasted into a log; the node may have been forgotten since."""
    return bool(re.search(r"\[(?:\w+ )?[0-9a-f]{8,20}\]", text))
