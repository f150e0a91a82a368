"""The one-line notation for impacts: `[VIEW/][NEW ]TARGET — DELTA`."""

import re

from memgraph.graph.state.model import MAIN_VIEW, Impact

_STATUS = "(working|open|broken|blocked|superseded)"
_END = r"(?:\s*$|\s*[:;,.—–]\s*|\s+-+\s+|\s*(?=\())"
_CHANGE = re.compile(
    rf"(?:status\b\s*:?\s*)?(?:(?:from\s+)?{_STATUS}\s*(?:→|-+>|=>|\bto\b)\s*|(?:→|-+>|to\b|now\b)\s*)?{_STATUS}{_END}",
    re.IGNORECASE,
)
_LEADING_STATUS = re.compile(rf"(?:status\b\s*:?\s*)?{_STATUS}\b", re.IGNORECASE)
_DEAD_END = re.compile(r"(?:negative knowledge|dead[ -]end)\s*:\s*(?:\[([^\]]*:[^\]]*)\]\s*)?(.+)", re.I | re.DOTALL)
_SEPARATOR = re.compile(r"\s*—\s*|\s+(?:–|--?)\s+")


def split_line(line: str) -> tuple[str, str]:
    """The target and the delta."""
    line = re.sub(r"^\s*(?:- +)?target: *", "", line).strip()
    target, *delta = re.split(r"\s*—\s*" if "—" in line else _SEPARATOR, line, maxsplit=1)
    return target, "".join(delta)


def read_delta(impact: Impact) -> Impact:
    """Move what the delta says in a fixed form (a status change, a dead end) into the impact's fields."""
    delta = impact.delta.strip()
    if not impact.status:
        if change := _CHANGE.match(delta):
            impact = impact._replace(was=(change[1] or "").lower(), status=change[2].lower())
            delta = delta[change.end() :]
        elif impact.new and (leading := _LEADING_STATUS.match(delta)):
            impact = impact._replace(status=leading[1].lower())
    if not impact.dead_end and (failed := _DEAD_END.fullmatch(delta)):
        pairs = (part.partition(":") for part in (failed[1] or "").split("|"))
        fields = {name.strip().lower(): value.strip() for name, _, value in pairs}
        impact = impact._replace(
            dead_end=failed[2],
            scope=impact.scope or fields.get("scope", ""),
            confidence=impact.confidence or fields.get("confidence", "").lower(),
            decision=impact.decision or fields.get("decision", ""),
        )
        delta = ""
    return impact._replace(delta=delta)


def write_delta(impact: Impact) -> str:
    """The inverse of `read_delta`."""
    change = f"status {impact.was} → {impact.status}" if impact.was else f"status: {impact.status}"
    fields = " | ".join(f"{name}: {value}" for name in ("scope", "confidence") if (value := getattr(impact, name)))
    failed = f"dead end: {f'[{fields}] ' if fields else ''}{impact.dead_end}"
    return "; ".join(filter(None, [impact.status and change, impact.delta, impact.dead_end and failed]))


def write_line(impact: Impact, target: str) -> str:
    """`target` is how to name an existing claim."""
    view = "" if impact.view == MAIN_VIEW else f"{impact.view}/"
    return f"{view}{f'NEW {impact.new}' if impact.new else target} — {write_delta(impact)}".removesuffix(" — ")


def title_of(name: str) -> str:
    """`token-storage` becomes `Token storage`; any other name stays as it is."""
    return name.replace("-", " ").capitalize() if re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) else name
