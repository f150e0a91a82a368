"""Everything that can be wrong with a project."""

from collections.abc import Iterable

from memgraph.features.maintenance import queries
from memgraph.features.maintenance.disputes import all_disputes
from memgraph.features.state.ancestry import covered_by
from memgraph.features.state.queries import parents_by_record, root_of, view_names
from memgraph.gates.findings import RED, Finding
from memgraph.graph import render
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.text.wording import count


def missing_parents(view: View) -> list[str]:
    return [
        f"Commit {view.short(child)} names the parent {parent[:8]}, which is not here. "
        "That is normal after a git revert or cherry-pick; otherwise restore the file from git."
        for child, parent in queries.absent_parents(view)
    ]


def damaged_files(view: View) -> list[str]:
    return [
        (
            f"{problem.path} is {problem.state}: {problem.reason}. It is skipped. Restore it from git, "
            "or run `memgraph doctor --repair`."
        )
        for problem in view.project.problems
    ]


def unreconciled(view: View) -> list[str]:
    parents = parents_by_record(view)
    marks = {name: root.mark if (root := root_of(view, name)) else () for name in view_names(view)}
    return [
        f"{count(behind, 'record')} not reconciled into {name} yet. `memgraph hwm --view {name}` lists them."
        for name, mark in marks.items()
        if (behind := len(parents) - len(covered_by(mark, parents)))
    ]


def check_project(session: Session, since: str | None = None) -> Result:
    """`ok` is False for a RED finding, a conflict or a damaged file. Warnings and imported history do not count.

    `since` is a git revision. Work after it needs a record, and claims written after it must cite evidence.
    """
    from memgraph.features.state.rules import judge_stored
    from memgraph.features.state.since import Since, changes_since
    from memgraph.gates.judge import judge_project
    from memgraph.gates.validation import is_imported

    def inspect(view: View) -> Result:
        own: list[Finding] = []
        imported: list[Finding] = []
        recent = Since([], set()) if since is None else changes_since(view, since)
        for finding in (*judge_project(view), *judge_stored(view)):
            if finding.gate == "I1" and finding.focus in recent.written:
                finding = finding._replace(level=RED)
            kept_in = imported if is_imported(view, finding.focus) else own
            kept_in.append(_without_doubts(view, finding))
        red = [finding for finding in own if finding.level == RED]
        yellow = [finding for finding in own if finding.level != RED]
        disputes = all_disputes(view)
        damaged = damaged_files(view)
        orphans = missing_parents(view)
        lines = [
            *_each("DAMAGED ", damaged),
            *_each("CONFLICT ", disputes),
            *recent.violations,
            *_each("", red),
            *_each("", yellow),
            *_each("NOTE ", orphans),
            *_each("NOTE ", unreconciled(view)),
            *_each("IMPORTED ", [f for f in imported if f.level == RED]),
            f"{view.project.name}: {len(red) + len(recent.violations)} red, {len(yellow)} yellow, "
            f"{count(len(disputes), 'conflict')}, "
            f"{count(len(damaged), 'damaged file')}.",
        ]
        return Result(
            "\n".join(lines),
            ok=not (red or disputes or damaged or recent.violations),
            since=recent.violations,
            findings=[f.data() for f in red + yellow],
            imported=[f.data() for f in imported],
            conflicts=disputes,
            damaged=damaged,
            missing_parents=orphans,
        )

    session.project.verify_files()
    return session.read(inspect)


def _without_doubts(view: View, finding: Finding) -> Finding:
    """Each conflict has a line of its own."""
    node = view.node(finding.focus)
    if not node or not render.doubts(view, node):
        return finding
    return finding._replace(subject=finding.subject.replace(view.label(node), view.mention(node)))


def _each(prefix: str, entries: Iterable[object]) -> list[str]:
    return [f"{prefix}{entry}" for entry in entries]
