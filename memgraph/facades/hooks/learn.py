"""Keeps what is learned current, the running session's conversation included."""

from memgraph.facades.hooks.hook import Hook

_EVENTS = ("SessionStart", "Stop", "PreCompact", "SessionEnd")


def handle(hook: Hook) -> None:
    if hook.event.name in _EVENTS and not hook.remote:
        from memgraph.facades.shared.learning import keep_learning

        keep_learning(hook.folder, hook.event.transcript)
