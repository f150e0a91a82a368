"""A branch's changes as Markdown for a pull request."""

from memgraph.features.review.changes import Entry
from memgraph.text.escaping import as_markdown_text
from memgraph.text.wording import clip

SECTIONS = {
    "conflicts": "CONFLICT",
    "contradictions": "Likely contradictions",
    "stale": "Made stale by the code",
    "replaced": "Replaced",
    "revised": "Revised",
    "forgotten": "Forgotten",
    "deleted": "History deleted",
    "restored": "Restored",
    "merged": "Merged",
    "answered": "Answered",
    "added": "Added",
    "linked": "Linked",
    "unlinked": "Unlinked",
    "confirmed": "Confirmed",
}
_AIMED_LENGTH = 3_000
# Texts are cut ever shorter until the whole fits, but no change is left out for that.
_TEXT_LENGTHS = (400, 240, 160, 120, 100, 80, 70, 60, 50)
_MOST_IN_A_SECTION = 200


def as_markdown(entries: list[Entry], ref: str, *, full: bool = False) -> str:
    if not entries:
        return f"The memory has not changed since {as_markdown_text(ref)}, and no note has gone stale."
    if full:
        return _document(entries, ref, None)
    for length in _TEXT_LENGTHS:
        document = _document(entries, ref, length)
        if len(document) < _AIMED_LENGTH:
            break
    return document


def _document(entries: list[Entry], ref: str, length: int | None) -> str:
    parts = [f"## Memory since {as_markdown_text(ref)}"]
    for section, heading in SECTIONS.items():
        own = [entry for entry in entries if entry.section == section]
        lines = [_line(entry, length) for entry in (own[:_MOST_IN_A_SECTION] if length else own)]
        if len(own) > len(lines):
            lines.append(f"- and {len(own) - len(lines):,} more, which `--full` lists")
        if lines:
            parts.append("\n".join([f"### {heading}", *lines]))
    if any(entry.section in ("conflicts", "contradictions", "stale") for entry in entries):
        parts.append("`memgraph review` gives the remedies.")
    return "\n\n".join(parts)


def _line(entry: Entry, length: int | None) -> str:
    def shown(text: str, at_least: int = 0) -> str:
        return as_markdown_text(clip(text, max(length, at_least)) if length else text)

    joint = f"*{shown(entry.joint)}*" if entry.joint[:1].isalpha() else shown(entry.joint)
    said = " ".join(filter(None, [shown(entry.subject), joint, shown(entry.outcome)]))
    # Of a conflict or a stale note, the reason is the news.
    why = shown(entry.why, 160 if entry.section in ("conflicts", "stale") else 0)
    credit = ": ".join(filter(None, [shown(entry.who), why]))
    return f"- {said} — {credit}" if credit else f"- {said}"
