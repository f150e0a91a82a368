"""Keeps what is learned current, the running session's conversation included."""

from memgraph.facades.hooks.event import Event
from memgraph.facades.shared.learning import keep_learning

_EVENTS = ("SessionStart", "Stop", "PreCompact", "SessionEnd")


def handle(event: Event) -> None:
    if event.name in _EVENTS and not event.remote:
        keep_learning(event.folder, event.text("transcript_path"))
