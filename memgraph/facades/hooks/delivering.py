"""Puts offers into the reply: each once, whole, and within the event's room. The log says which and why."""

import os
from collections.abc import Sequence

from memgraph.facades.hooks.frame import frame
from memgraph.facades.hooks.hook import Hook
from memgraph.facades.hooks.watching import version_key, working_tree
from memgraph.features.briefing.offers import Offer, note_key

STALE_ADVICE = (
    "A stale note no longer matches the code. If it still holds, memory_confirm(node=ID). If not, "
    "memory_remember(text, replaces=ID) corrects it, and memory_forget(name=ID) drops it."
)
_MORE = "More is known of {}: memory_recall(file=...) gives it."


def deliver(hook: Hook, source: str, offers: Sequence[Offer]) -> list[Offer]:
    """Returns those that did not fit. They are not marked as given, so they can come with a later event."""
    due = [offer for offer in offers if offer.key not in hook.given.keys]
    chosen: list[Offer] = []
    left_out = []
    for offer in due:
        reserve = len(_MORE) + len(due[-1].about[-100:]) if len(due) > 1 else 0
        if len(_text(source, [*chosen, offer])) + reserve <= hook.room:
            chosen.append(offer)
        else:
            left_out.append(offer)
    # Of tool events that run side by side, one gives each memory.
    chosen = mark_as_given(hook, chosen)
    if chosen:
        on_files = [offer.about[-100:] for offer in left_out if offer.reason in ("file", "stale")]
        more = f"\n{_MORE.format(on_files[-1])}" if on_files else ""
        text = _text(source, chosen)
        hook.reply.parts.append(text + more if len(text + more) <= hook.room else text)
    return left_out


def _text(source: str, offers: list[Offer]) -> str:
    framed = frame(source, [f"- {offer.line}" for offer in offers])
    return f"{framed}\n{STALE_ADVICE}" if any(offer.stale_key for offer in offers) else framed


def mark_as_given(hook: Hook, offers: Sequence[Offer]) -> list[Offer]:
    """Returns those that no other event has given."""
    if not offers or hook.reply.is_sent:
        return []
    keys = [key for offer in offers for key in (offer.key, note_key(offer.id))]
    # A file event watches its own files. For the others, their notes have just been checked.
    anchored = [path for offer in offers if offer.reason not in ("file", "stale") for path in offer.files[:4]]
    root = working_tree(hook) if anchored else None
    if root:
        keys += [version_key(os.path.normpath(root / path)) for path in anchored if os.path.isfile(root / path)]
    won = hook.given.claim(keys)
    given = [offer for offer in offers if offer.key in won]
    record = hook.reply.record
    record["store"] = hook.remote.url if hook.remote else str(hook.session.project.path)
    record.setdefault("injected", []).extend(note_key(offer.id) for offer in given)
    record.setdefault("why", []).extend(
        {"id": offer.id, "scope": offer.scope, "reason": offer.reason, "about": offer.about} for offer in given
    )
    return given
