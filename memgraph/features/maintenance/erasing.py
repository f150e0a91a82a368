"""The one exception to "nothing is deleted": taking a leaked secret out of every file."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memgraph.graph.committing import project_time
from memgraph.graph.properties import SYSTEM_PROPERTIES
from memgraph.graph.resolve import resolve
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.storage.commit import Commit, UnusableFile, parse_commit
from memgraph.storage.ids import random_id
from memgraph.storage.index.index import Index
from memgraph.storage.index.versions import ERASED_MESSAGE, depends_on, erase_versions
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource
from memgraph.storage.terms import name_of, ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count, first_few

SET_ASIDE = "set-aside"
_DISTINCTIVE_LENGTH = 25
_TELLING_LENGTH = 8
GIT_IS_YOURS = (
    "Git history, backups and other clones still hold the text and are yours to clean (git filter-repo). "
    "Treat the secret as leaked and change it."
)


class Plan(NamedTuple):
    graphs: set[str]  # the node, its links, and a source's text
    texts: set[bytes]  # what the node ever said, as the files spell it
    files: list[Path]
    quoted_by: set[str]
    messages: dict[Path, str]


def erase(session: Session, reference: str, *, confirmed: bool) -> Result:
    project = session.project
    node, label = session.read(lambda view: (found := resolve(view, reference, forgotten=True), view.mention(found)))
    paths = _all_files(project)
    plan = _plan(paths, node.id)
    lines = [
        f"{'Erased' if confirmed else 'Would erase'} {label}, every version of it, "
        f"{count(len(plan.graphs) - 1, 'link')} "
        f"and the commit messages of {count(len(plan.files), 'file')}:",
        first_few(
            [
                f"  {path.relative_to(project.path)} {plan.messages[path] if not confirmed else ''}".rstrip()
                for path in plan.files
            ],
            20,
            "\n",
        ),
    ]
    if quoting := session.read(
        lambda view: [view.mention(other) for other in filter(None, map(view.node, plan.quoted_by))]
    ):
        lines.append(
            "These repeat some of its text and are left alone; erase them too if need be: "
            f"{first_few(quoting, 10, '; ')}"
        )

    if (project.path / "context").is_dir():
        lines.append(f"The session logs in {project.path / 'context'} are left alone; search them too.")

    def carry_out(index: Index) -> None:
        known = set(paths)
        late = _plan([*plan.files, *(path for path in _all_files(project) if path not in known)], node.id)
        graphs, time = plan.graphs | late.graphs, project_time(index.catalog, session.settings.clock())
        parents = index.catalog.column("SELECT id FROM tips")
        tombstone = Commit.begin(
            random_id(), message=f"Erase {node.id[:8]}", agent=session.agent, time=time, parents=parents
        )
        tombstone.resource.set_all(Sys.ERASES, map(ref, graphs))
        # First, so that a crash leaves the text suppressed and `doctor --repair` can finish.
        project.append(index, tombstone)
        for path in late.files:
            _scrub(project, path, graphs, plan.texts | late.texts)

    if confirmed:
        project.write(carry_out)
        session.read(lambda view: None)  # builds a new index and deletes the old
        lines += [
            f"{folder} may still hold the text, as another program has it open. Stop this store's servers, then "
            "delete that folder if it is still there."
            for folder in project.cache.other_indexes()
        ]
    text = "\n".join([*lines, GIT_IS_YOURS] if confirmed else lines)
    return Result(
        text, id=node.id, erased=confirmed, files=list(map(str, plan.files)), quoted_by=sorted(plan.quoted_by)
    )


def _all_files(project: Project) -> list[Path]:
    found = [*project.commits.rglob("*.nq"), *(project.path / SET_ASIDE).glob("*.txt")]
    return sorted(path for path in found if not path.is_symlink())


def _mentioning(paths: Iterable[Path], needles: Iterable[bytes]) -> Iterator[tuple[Path, Commit | None]]:
    wanted = set(needles)
    short = re.compile(b"|".join(re.escape(needle[:200]) for needle in wanted))
    for path in paths:
        data = path.read_bytes()
        if short.search(data.replace(b"\0", b"")):  # also in a file saved as UTF-16
            try:
                yield path, parse_commit(data)
            except UnusableFile:
                yield path, None


def _plan(paths: list[Path], node: str) -> Plan:
    graphs, texts = {node}, set[bytes]()
    for _, commit in _mentioning(paths, [node.encode()]):
        for graph, version in commit.versions.items() if commit else ():
            resource = Resource.from_triples(graph, version.triples or ())
            if graph == node:
                texts.update(_texts(resource))
            elif depends_on(version, {node}):
                graphs.add(graph)
    messages, quoted_by = {}, set()
    for path, commit in _mentioning(paths, {*texts, *map(str.encode, graphs)}):
        if not commit or graphs & commit.versions.keys() or _message_quotes(commit, texts):
            messages[path] = clip(commit.resource.text("message"), 80) if commit else "(damaged)"
        for graph, version in commit.versions.items() if commit else ():
            if graph not in graphs and any(text in "\n".join(version.triples or ()).encode() for text in texts):
                quoted_by.add(graph)
    return Plan(graphs, texts, list(messages), quoted_by, messages)


def _texts(node: Resource) -> Iterator[bytes]:
    """Only what others are unlikely to have said by chance: a short phrase of plain words is left out."""
    for predicate, values in node.properties.items():
        if name_of(predicate) == "name" or name_of(predicate) not in SYSTEM_PROPERTIES:
            for text in (value[1:-1] for value in values if value[-1] == '"' and len(value) > _TELLING_LENGTH + 1):
                if (
                    len(text) >= _DISTINCTIVE_LENGTH
                    or name_of(predicate) == "name"
                    or not text.replace(" ", "").isalpha()
                ):
                    yield text.encode()


def _message_quotes(commit: Commit, texts: set[bytes]) -> bool:
    return any(text in message.encode() for message in commit.resource.terms("message") for text in texts)


def _scrub(project: Project, path: Path, graphs: set[str], texts: set[bytes]) -> None:
    """The result depends only on the file and the erased graphs, so clones that each do this agree."""
    data = path.read_bytes()
    try:
        commit = parse_commit(data)
    except UnusableFile:
        doomed = (*texts, *map(str.encode, graphs), b"urn:memgraph:ns:message")
        lines = data.replace(b"\0", b"").splitlines(keepends=True)
        project.rewrite_file(path, b"".join(line for line in lines if not any(text in line for text in doomed)))
        return
    erase_versions(commit, graphs)
    commit.resource.set("message", ERASED_MESSAGE)
    project.rewrite_file(path, commit.serialise())


def files_with_erased_text(view: View) -> list[Path]:
    """Files that were merged in after the erasure. The index hides their text; the files still have it."""
    erased = set(view.catalog.column("SELECT graph FROM erased"))
    blanked = "SELECT path FROM graphs JOIN commits USING(id) WHERE type = 'Commit' AND instr(body, ?)"
    paths = [view.project.commits / path for path in view.catalog.column(blanked, ERASED_MESSAGE)] if erased else []
    return [
        path
        for path, commit in _mentioning(paths, map(str.encode, erased))
        if commit and any(v.triples and (v.graph in erased or depends_on(v, erased)) for v in commit.versions.values())
    ]


def finish_erasures(session: Session) -> int:
    """Returns how many files were rewritten."""
    project, paths = session.project, session.read(files_with_erased_text)

    def rewrite(index: Index) -> None:
        for path in paths:
            _scrub(project, path, set(index.catalog.column("SELECT graph FROM erased")), set())

    if paths:
        project.write(rewrite)
    return len(paths)
