"""The one-line notation for impacts: `[VIEW/][NEW ]TARGET — DELTA`."""

import re

from memgraph.features.state.model import MAIN_VIEW, Impact

_STATUS = "(working|open|broken|blocked|superseded)"
_END = r"(?:\s*$|\s*[:;,.—–]\s*|\s+-+\s+|\s*(?=\())"
_CHANGE = re.compile(
    rf"(?:status\b\s*+:?\s*+)?(?:(?:from\s+)?{_STATUS}\s*(?:→|-+>|=>|\bto\b)\s*|(?:→|-+>|to\b|now\b)\s*)?{_STATUS}{_END}",
    re.IGNORECASE,
)
# "Working on it" says that it does not work yet.
_LEADING_STATUS = re.compile(rf"(?:status\b\s*+:?\s*+)?(?!working (?:on|towards?)\b){_STATUS}\b", re.IGNORECASE)
_FAILED = r"(?:negative knowledge|dead[ _-]?end)"
_DEAD_END = re.compile(
    rf"{_FAILED}(?:\s*[:—–]|\s+-+\s|(?=\s*\[[^\]]*:))\s*(?:\[([^\]]*:[^\]]*)\]\s*+:?\s*)?(.+)", re.I | re.DOTALL
)
_LATER_DEAD_END = re.compile(rf"(?:(?:;|(?<=\.))\s*+|(?<=\n)[^\S\n]*+)(?={_FAILED}\s*:)", re.IGNORECASE)
_BOLD_LABEL = re.compile(r"^\*\*([^*]{1,40})\*\*")
# It starts only where white space starts, or a long run of it would be scanned once for each character.
_DASH = re.compile(r"(?<!\s)(?:\s*+—\s*|\s++--\s+)")
_NAME_PUNCTUATION = re.compile(r"\s+[–-]\s+|(?<!NEW):\s+")


def split_line(line: str) -> tuple[str, str]:
    """The target and the delta, which may hold dashes of its own."""
    line = re.sub(r"^\s*(?:- +)?target: *", "", line).strip()
    dash = _DASH.search(line)
    # A name may hold a hyphen or a colon, so these end it only before a fixed form, or for want of a dash.
    marks = [*_NAME_PUNCTUATION.finditer(line, 0, min(dash.start() if dash else len(line), 300))]
    fixed = (m for m in marks if _DEAD_END.match(line, m.end()) or _is_status_change(line[m.end() :]))
    cut = next(fixed, None) or dash or next((mark for mark in marks if ":" not in mark[0]), None)
    return (line[: cut.start()], line[cut.end() :]) if cut else (line, "")


def _is_status_change(rest: str) -> bool:
    """Not so in `Tickets: open — ...`, where the status word may end the name."""
    change = _CHANGE.match(rest)
    return bool(change and not _DASH.search(rest[: change.end() + 1]))


def read_delta(impact: Impact) -> Impact:
    """Move what the delta says in a fixed form (a status change, a dead end) into the impact's fields."""
    delta = impact.delta.strip()
    if _CHANGE.match(plain := _BOLD_LABEL.sub(r"\1", delta)) or _DEAD_END.match(plain):
        delta = plain
    if not impact.status:
        if change := _CHANGE.match(delta):
            impact = impact._replace(was=(change[1] or "").lower(), status=change[2].lower())
            delta = delta[change.end() :]
        elif impact.new and (leading := _LEADING_STATUS.match(delta)):
            impact = impact._replace(status=leading[1].lower())
    # Beside a new status or claim, the prose before a dead end becomes the claim's text.
    later = _LATER_DEAD_END.search(delta) if (impact.status or impact.new) and not _DEAD_END.match(delta) else None
    if not impact.dead_end and (failed := _DEAD_END.fullmatch(delta, later.end() if later else 0)):
        pairs = (part.partition(":") for part in (failed[1] or "").split("|"))
        fields = {name.strip().lower(): value.strip() for name, _, value in pairs}
        impact = impact._replace(
            dead_end=failed[2],
            scope=impact.scope or fields.get("scope", ""),
            confidence=impact.confidence or fields.get("confidence", "").lower(),
            decision=impact.decision or fields.get("decision", ""),
        )
        delta = delta[: later.start()].strip() if later else ""
    return impact._replace(delta=delta)


def misses_a_status(impact: Impact) -> bool:
    """As `status: done` or `fixed` does, which is prose although its author meant a status."""
    meant = r"status\b|\w+ ?(?:→|-+>|=>)|(?:fixed|done|resolved|closed|complete[d]?|failing|failed|works)(?:$|[:;.,])"
    return not impact.status and bool(re.match(meant, impact.delta, re.IGNORECASE))


def write_delta(impact: Impact) -> str:
    """The inverse of `read_delta`."""
    unchanged = impact.was in ("", impact.status)
    change = f"status: {impact.status}" if unchanged else f"status {impact.was} → {impact.status}"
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
