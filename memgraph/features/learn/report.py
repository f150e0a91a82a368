"""What came from where, and what was passed over."""

from collections import Counter

from memgraph.features.learn.sources import HISTORY, ISSUES, NOTES, RECORDS
from memgraph.features.learn.state import Summary
from memgraph.runtime.result import Record, Result
from memgraph.storage.project import Project
from memgraph.text.wording import count, first_few

TRANSCRIPTS = "transcripts"
# For each kind of source: its heading, what it gives, and what it consists of.
_WORDS = {
    RECORDS: ("Decision records", "record", ""),
    HISTORY: ("Git history", "note", "commit"),
    NOTES: ("Rules and memories", "note", "file"),
    ISSUES: ("Closed issues", "note", ""),
    TRANSCRIPTS: ("Conversations", "passage", "transcript"),
}
_CHANGES = ("added", "updated", "removed")


def report(
    summaries: dict[str, Summary],
    changes: dict[str, Counter[str]],
    project: Project,
    *,
    dry_run: bool,
    with_transcripts: bool,
) -> Result:
    kinds = {kind: _total(kind, summaries, changes) for kind in _WORDS}
    totals = Counter({change: sum(entry[change] for entry in kinds.values()) for change in _CHANGES})
    skipped = [
        Record(path=path, reason=why) for summary in summaries.values() for path, why in summary.unreadable.items()
    ]
    lines = [_line(kind, entry) for kind, entry in kinds.items() if entry["items"] or entry["passed_over"]]
    if skipped:
        lines.append(first_few([f"Skipped {entry.path}: {entry.reason}." for entry in skipped], 20, "\n"))
    if not with_transcripts:
        lines.append("Transcripts are not read. `memgraph learn --read-transcripts` turns that on.")
    if not totals.total():
        known = any(entry["items"] for entry in kinds.values())
        lines.append("Nothing new. All of this is in your local scope already." if known else "Found nothing to learn.")
    elif dry_run:
        lines.append(f"Dry run, so nothing was stored. It would be: {_in_words(totals)}.")
    else:
        lines.append(f"In all: {_in_words(totals)}. It is in your local scope, outside the repository: {project.path}")
    return Result("\n".join(lines), **totals, sources=kinds, skipped=skipped, dry_run=dry_run, scope="local")


def _total(kind: str, summaries: dict[str, Summary], changes: dict[str, Counter[str]]) -> Record:
    groups = [name for name in summaries if name == kind or (kind == TRANSCRIPTS and name not in _WORDS)]
    left_out: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    for name in groups:
        left_out.update(summaries[name].left_out)
        changed.update(changes.get(name, {}))
    return Record(
        items=sum(summaries[name].items for name in groups),
        read=sum(summaries[name].sources for name in groups),
        **{change: changed[change] for change in _CHANGES},
        passed_over=dict(left_out.most_common()),
    )


def _line(kind: str, entry: Record) -> str:
    heading, item, source = _WORDS[kind]
    line = f"{heading}: {count(entry['items'], item)}"
    if source:
        line += f" from {count(entry['read'], source)}"
    if changed := _in_words(Counter({change: entry[change] for change in _CHANGES})):
        line += f" ({changed})"
    passed_over = [f"{reason} ({amount:,})" for reason, amount in entry["passed_over"].items()]
    return f"{line}. Passed over: {', '.join(passed_over)}." if passed_over else f"{line}."


def _in_words(changes: Counter[str]) -> str:
    return ", ".join(f"{amount:,} {change}" for change, amount in changes.items() if amount)
