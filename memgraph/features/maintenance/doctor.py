"""Which store is in use and why, what is wrong with it, and mending that."""

import time
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from memgraph.features.maintenance import queries
from memgraph.features.maintenance.checking import missing_parents
from memgraph.features.maintenance.erasing import SET_ASIDE, files_with_erased_text, finish_erasures
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.storage import durable, merge
from memgraph.storage.commit import UnusableFile, parse_commit
from memgraph.storage.git import ask_git
from memgraph.storage.index.index import Index
from memgraph.storage.project import Problem, Project
from memgraph.storage.resource import Resource
from memgraph.storage.salvage import adopt_edit, salvage
from memgraph.text.dates import timestamp
from memgraph.text.wording import count


def diagnose(session: Session, *, repair: bool = False) -> Result:
    """`ok` is False while a file is damaged or holds erased text."""
    settings, project = session.settings, session.project
    store_reason, project_reason = settings.reasons
    lines = [f"Store: {settings.store_name} ({store_reason})", f"Project: {project.name} ({project_reason})"]
    where = {"store": settings.store_name, "project": project.name}
    if not project.exists:
        return Result("\n".join([*lines, "Nothing is stored yet; the first write creates it."]), **where, ok=True)
    if not session.read(queries.index_is_sound):
        project.discard_index()
        lines.append("The index was damaged, and has been rebuilt from the commit files.")
    project.verify_files()
    repairs = _repair(session) if repair else []
    state = session.read(_state)
    problems = [
        f"{_problem_in_words(problem)} `memgraph doctor --repair` {_PLANS[problem.state]}."
        for problem in project.problems
    ]
    if leftovers := session.read(files_with_erased_text):
        problems.append(
            f"{count(len(leftovers), 'merged-in file')} still hold erased text. `memgraph doctor --repair` removes it."
        )
    lines += [state.text, *repairs, *(f"PROBLEM {problem}" for problem in problems)]
    return Result("\n".join(lines), **where, **state, ok=not problems, problems=problems, repairs=repairs)


_PLANS = {
    "edited": "adopts the edit; `git restore` undoes it",
    "damaged": "sets it aside and restores it from git, or else salvages the lines that parse",
}


def _problem_in_words(problem: Problem) -> str:
    return f"{problem.path} is {problem.state} ({problem.reason}) and skipped."


def _state(view: View) -> Result:
    index = view.index
    commits, nodes, conflicts, unsealed = queries.totals(view)
    published = index.triples.generations.published() if index.triples.generations else []
    triples = (
        f"a published generation, {count(index.triples.lag, 'graph')} behind"
        if published
        else "loaded when SPARQL is asked"
    )
    place = str(index.folder) if index.folder else "in memory, since .cache/ cannot be written"
    orphans = missing_parents(view)
    lines = [
        f"Files: {count(commits, 'commit')} verified, {count(nodes, 'node')}",
        f"Index: current, {place}; triples: {triples}",
    ]
    if conflicts:
        lines.append(f"NOTE {count(conflicts, 'resource')} with a merge conflict; `memgraph check` lists them.")
    if unsealed:
        lines.append(f"NOTE {count(unsealed, 'file')} of an unfinished import are ignored.")
    lines += [f"NOTE {orphan}" for orphan in orphans[:10]]
    if len(orphans) > 10:
        lines.append(f"NOTE and {len(orphans) - 10:,} more")
    return Result(
        "\n".join(lines), commits=commits, nodes=nodes, conflicts=conflicts, missing_parents=orphans, index=place
    )


def _repair(session: Session) -> list[str]:
    project, done = session.project, []
    for problem in list(project.problems):  # in time order, so that a salvage builds on the one before
        done.append(project.write(partial(_mend, session, problem)))
    if rewritten := finish_erasures(session):
        done.append(f"Removed erased text from {count(rewritten, 'file')}.")
    return done


def _mend(session: Session, problem: Problem, index: Index) -> str:
    view = View(session.project, index, session.settings.clock())

    def earlier(graph: str, moment: datetime) -> tuple[Resource | None, tuple[str, ...], int]:
        lineage = view.versions.lineage(graph, timestamp(moment - timedelta(milliseconds=1)))
        counter = max((version.counter for version in lineage.values()), default=0)
        return view.versions.fold(graph, lineage), tuple(merge.heads_of(lineage)), counter

    project = view.project
    path = project.path / "commits" / problem.file
    try:
        data = project.log.read(problem.file)
    except OSError as error:
        return f"Left {path.name} as it is, since it cannot be read: {error.strerror}."
    committed = None if project.log.address else _committed_copy(path)
    cut_short = bool(committed and committed.startswith(data))
    if problem.state == "edited" and not cut_short:
        mended, action = adopt_edit(data).serialise(), "Adopted the edit to"
    elif committed:
        mended, action = committed, "Restored from git:"
    elif commit := salvage(path.name, data, earlier):
        mended, action = (
            commit.serialise(),
            f"Salvaged {count(len(commit.versions), 'graph')}, perhaps incomplete, from",
        )
    else:
        mended, action = b"", "Found nothing to salvage in"
    kept = _set_aside(project, path.name, data)
    if mended:
        project.log.replace(problem.file, mended)
    else:
        project.log.remove([problem.file])
    return f"{action} {path.name}. The file as it was is kept as {kept}."


def _committed_copy(path: Path) -> bytes | None:
    text = ask_git(path.parent, "cat-file", "blob", f"HEAD:./{path.name}")
    try:
        return parse_commit(f"{text}\n".encode()).serialise() if text else None
    except UnusableFile:
        return None


def _set_aside(project: Project, name: str, data: bytes) -> Path:
    folder = project.path / SET_ASIDE
    durable.refuse_links(folder)
    kept = folder / f"{name}.{time.time_ns() // 1_000_000}.txt"
    durable.write_file(folder / ".gitignore", b"*\n", project.cache.scratch)
    durable.write_file(kept, data, project.cache.scratch)
    return kept
