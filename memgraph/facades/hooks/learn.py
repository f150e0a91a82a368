"""Keeps what is learned current, the running session's conversation included."""

from memgraph.facades.hooks.hook import Hook

_EVENTS = ("SessionStart", "Stop", "PreCompact", "SessionEnd")


def handle(hook: Hook) -> None:
    if hook.event.name in _EVENTS and not hook.remote:
        from memgraph.facades.shared.learning import keep_learning, transcript_notice

        if hook.event.name == "SessionStart":
            # Claude Code says when it runs headless, where nobody would read it.
            is_seen = hook.event.attended or hook.event.client != "claude-code"
            hook.reply.notice = transcript_notice(hook.folder, is_seen=is_seen)
        keep_learning(hook.folder, hook.event.transcript)
