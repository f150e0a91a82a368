"""What an import says: what came in, what changed on the way, and what did not come."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from memgraph.features.transfer.importing.detecting import TITLES, Source
from memgraph.features.transfer.importing.plan import Plan
from memgraph.features.transfer.importing.restoring import Backup
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.text.wording import count, first_few

Report = dict[str, Any]
_EXAMPLES = 5
_SINGULARS = {
    "entities": "entity",
    "links past thinking": "link past thinking",
    "pieces of feedback": "piece of feedback",
    "roots made for sources": "root made for a source",
}


def _tally(counts: Mapping[str, int]) -> dict[str, int]:
    return {what: amount for what, amount in counts.items() if what and amount}


def amounts(counts: Mapping[str, int]) -> str:
    return ", ".join(
        f"{amount:,} {what if amount != 1 else _SINGULARS.get(what, what.removesuffix('s'))}"
        for what, amount in _tally(counts).items()
    )


def _report(source: Source, project: str, found: Mapping[str, int], added: Mapping[str, int], **more: Any) -> Report:
    basics = {"format": source.kind, "path": str(source.path), "project": project}
    blanks: Report = {"updated": {}, "details": {}, "adjusted": {}, "left_out": {}, "remarks": [], "commit": None}
    return basics | {"found": _tally(found), "added": _tally(added)} | blanks | more


def of_plan(source: Source, project: str, plan: Plan, commit: str | None) -> Report:
    remarks = list(dict.fromkeys(plan.remarks))
    if plan.joined:
        remarks.append(f"Merged with a node or link that the project already had: {len(plan.joined):,}.")
    if plan.conflicts:
        remarks.append(
            f"{count(plan.conflicts, 'conflict')} with what the project said before; both values are kept. "
            "`memgraph check` lists them, and `memgraph settle` ends each conflict."
        )
    return _report(
        source,
        project,
        plan.found,
        plan.added,
        updated=_tally(plan.updated),
        details=_tally(plan.details),
        adjusted=plan.adjusted,
        left_out=plan.left_out,
        remarks=remarks,
        commit=commit,
    )


def of_backup(source: Source, project: str, backup: Backup, missing: Backup, shapes_left_out: list[str]) -> Report:
    found, added = ({"commits": len(part.commits), "shapes files": len(part.shapes)} for part in (backup, missing))
    left_out = {"A database holds no shapes of its own": shapes_left_out} if shapes_left_out else {}
    return _report(source, project, found, added, left_out=left_out)


def conclude(reports: list[Report], session: Session, *, dry_run: bool) -> Result:
    lines = [line for report in reports for line in _lines(report, dry_run=dry_run)]
    redacted = list(dict.fromkeys(session.redacted))
    if redacted:
        lines.append(f"Redacted on the way in: {', '.join(redacted)}. The source still holds them.")
    elsewhere = [report["project"] for report in reports if report["project"] != session.project.name]
    if elsewhere:
        lines.append(f"Reach each project by its name, as in `memgraph --project {elsewhere[0]} reflect`.")
    if dry_run:
        lines.append("Dry run: nothing was stored.")
    elif any(report["added"] or report["updated"] for report in reports):
        lines.append(f"Stored in {session.settings.store_name}.")
    return Result("\n".join(lines), dry_run=dry_run, imports=reports, redacted=redacted)


def _lines(report: Report, *, dry_run: bool) -> list[str]:
    added, updated = report["added"], report["updated"]
    held: Counter[str] = Counter(report["found"]) - Counter(added) - Counter(updated)
    counted = {
        "Would add" if dry_run else "Added": added,
        "Would update" if dry_run else "Updated": updated,
        "Already here": held,
        "With them": report["details"] if added and not held and not updated else {},
    }
    lines = [f"{label}: {amounts(counts)}." for label, counts in counted.items() if counts]
    if not added and not updated:
        lines.append("Nothing new.")
    for prefix, groups in (("Note", report["adjusted"]), ("Left out", report["left_out"])):
        lines += [
            f"{prefix} ({len(examples):,}). {reason}: {first_few(examples, _EXAMPLES, '; ')}."
            for reason, examples in groups.items()
        ]
    heading = f"{TITLES[report['format']]} {report['path']} -> project {report['project']}"
    return [heading, *(f"  {line}" for line in lines + report["remarks"])]
