"""The automatic prompt for a next move, which UG_GUIDANCE_MODE=direct turns off."""

from memgraph.runtime.modes import AGENT, LEAN
from memgraph.runtime.session import Session


def is_direct(session: Session) -> bool:
    return session.settings.options.get("UG_GUIDANCE_MODE", "").strip().lower() == "direct"


def pointer(session: Session) -> str:
    """A last line for replies that orient, or nothing."""
    return "" if is_direct(session) or session.settings.mode in (AGENT, LEAN) else "For next moves: graph_suggest_next."
