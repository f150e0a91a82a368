"""The one exception to "nothing is deleted": taking a leaked secret out of every file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from memgraph.errors import InvalidInput, NotFound
from memgraph.features.maintenance import queries, remains
from memgraph.features.maintenance.hook_state import hook_files, scrub_hook_files
from memgraph.features.maintenance.remains import Phrases, StoredFile
from memgraph.graph import validity
from memgraph.graph.anchors.fingerprints import quoted_code
from memgraph.graph.committing import begin_commit, project_time, transact
from memgraph.graph.history import describe
from memgraph.graph.links import open_link
from memgraph.graph.resolve import ids_starting, resolve, resolve_commit, resolve_link
from memgraph.graph.revival import revived_by_forgetting
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, scopes_to_read
from memgraph.runtime.session import Session
from memgraph.storage import durable
from memgraph.storage.commit import Commit, UnusableFile, parse_commit
from memgraph.storage.erasure import (
    ERASED_MESSAGE,
    MASK,
    Erasures,
    lineages_of,
    owners_of,
    resource_in,
    said_by,
    telling_texts,
    written_in,
)
from memgraph.storage.ids import random_id
from memgraph.storage.index.index import Index
from memgraph.storage.project import Project
from memgraph.storage.resource import Resource
from memgraph.storage.terms import term
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count, first_few

SET_ASIDE = "set-aside"
GIT_IS_YOURS = (
    "Git history, exports, backups and other clones still hold the text and are yours to clean (git filter-repo). "
    "Treat the secret as leaked and change it."
)
_DATABASE_IS_YOURS = (
    "Each other machine drops the text from its index at its next call. PostgreSQL's own files hold it until `VACUUM "
    "FULL memgraph.files`, and its write-ahead log, backups and your exports for as long as they are kept. "
    "Treat the secret as leaked and change it."
)
_BACKUPS_ARE_YOURS = "Exports, backups and your client's transcripts may still hold the text, and are yours to clean."
_SHOWN = 20
_SHORTEST_HINT = 8


class Target(NamedTuple):
    """A node, a link, or a commit for its message."""

    id: str
    label: str
    graphs: set[str]  # with a source's passages; empty for a commit
    spans: set[tuple[str, int, int]]  # where a source's text holds it
    unique: set[str]  # graphs whose ids are random, so that no branch has another lineage


class Plan(NamedTuple):
    erasures: Erasures
    texts: set[str]  # the telling parts of what it ever said
    hints: set[str]  # what else to search for: too common to erase a message by
    links: set[str]
    files: dict[StoredFile, str]  # those to rewrite, with the message of each that loses it


def erase(session: Session, reference: str, *, confirmed: bool) -> Result:
    scope, target = _locate(session, reference)
    project = scope.project
    consequences = session.read(lambda view: _consequences(view, target, confirmed), project)
    paths = _commit_files(project)
    plan = _plan(paths, target)
    if confirmed:
        _keep_chain_whole(session, project, target)
        plan = project.write(lambda index: _carry_out(session, project, index, target, plan, paths))
        session.read(lambda view: None, project)  # builds a new index and deletes the old
        scrub_hook_files(session.settings.user_folder, Phrases(plan.texts | plan.hints))
    left = _remaining(session, plan, rehearsal=not confirmed)
    lines = [scope.mark + _heading(target, plan, confirmed)]
    shown = (f"  {_within(project, path)} {'' if confirmed else said}" for path, said in plan.files.items())
    lines.append(first_few([line.rstrip() for line in shown], _SHOWN, "\n"))
    lines += consequences
    if left:
        lines.append(
            f"Its name or some of its text {'remains' if confirmed else 'would remain'} in {count(len(left), 'place')}."
            " If need be, erase each node, link or commit by its id, and edit or delete each file:"
        )
        lines += [f"  {remnant.place}" for remnant in left]
    elif confirmed:
        lines.append("A search of the files that memgraph wrote finds none of its text.")
    if confirmed:
        lines += [
            f"{folder} may still hold the text, as another program has it open. Stop this store's servers, then "
            "delete that folder if it is still there."
            for folder in project.cache.other_indexes()
        ]
        if project.log.address:
            lines.append(_DATABASE_IS_YOURS)
        else:
            lines.append(GIT_IS_YOURS if scope.name == "team" else _BACKUPS_ARE_YOURS)
    return Result(
        "\n".join(lines),
        id=target.id,
        erased=confirmed,
        files=list(map(str, plan.files)),
        quoted_by=session.read(lambda view: sorted({r.id for r in left if r.id and view.node(r.id)}), project),
        remaining=[remnant._asdict() for remnant in left],
    )


def _within(project: Project, file: StoredFile) -> Path:
    return Path("commits", file.path) if file.log else Path(file.path).relative_to(project.path)


def _heading(target: Target, plan: Plan, confirmed: bool) -> str:
    parts = [target.label]
    if target.graphs:
        parts.append("every version of it")
    if len(target.graphs) > 1:
        parts.append(count(len(target.graphs) - 1, "passage"))
    if target.spans:
        parts.append("its part of the source's text")
    if plan.links:
        parts.append(count(len(plan.links), "link"))
    if target.graphs:
        parts.append(count(sum(map(bool, plan.files.values())), "commit message"))
    return f"{'Erased' if confirmed else 'Would erase'} {', '.join(parts)}, in {count(len(plan.files), 'file')}:"


def _locate(session: Session, reference: str) -> tuple[Scope, Target]:
    """In the first scope that has it."""
    refusals = []
    for scope in scopes_to_read(session):
        try:
            return scope, session.read(lambda view: _find(view, reference), scope.project)
        except NotFound as error:
            refusals.append(error)
    raise refusals[0]


def _consequences(view: View, target: Target, confirmed: bool) -> list[str]:
    node = view.node(target.id)
    if not node:
        return []
    verb = "is" if confirmed else "would be"
    said = [f"{view.mention(other)} {verb} current again." for other in revived_by_forgetting(view, node)]
    if source := view.content(node.id).text(Sys.LEARNED_FROM):
        said.append(f"It was learned from {source}, which memgraph does not change.")
    return said


def _keep_chain_whole(session: Session, project: Project, target: Target) -> None:
    """Erasure drops its links, so its successors must supersede its predecessors, or those would be current again."""

    def missing(view: View) -> list[tuple[str, str]]:
        earlier = [link.target for link in view.links(source=target.id, relation="supersedes")]
        pairs = product(validity.successors(view.catalog, target.id), earlier)
        return [(later, first) for later, first in pairs if later != first and view.node(first)]

    def stage(tx: Transaction) -> None:
        for later, first in missing(tx):
            open_link(tx, later, "supersedes", first)

    if session.read(missing, project):
        message = f"Keep superseded what {target.id[:8]} replaced"
        transact(project, stage, lambda tx: [], agent=session.agent, message=message, clock=session.settings.clock)


def _find(view: View, reference: str) -> Target:
    try:
        node = resolve(view, reference, forgotten=True)
    except (NotFound, InvalidInput):
        found = ids_starting(view, reference.removesuffix(".nq").rpartition("-")[2])
        if not found or any(map(view.node, found)):
            raise
        if any(map(view.link, found)):
            link = resolve_link(view, reference).id
            return Target(link, describe(view, link), {link}, set(), set())
        commit = resolve_commit(view, reference)
        return Target(commit, f"the message and notes of commit {view.short(commit)}", set(), set(), set())
    resource = view.content(node.id)
    children = view.get_all(link.target for link in view.links(source=node.id, relation="contains", state=None))
    is_source = any(reading.text(Sys.OF_SOURCE) == node.id for reading in view.of_type(Sys.READING_CLASS))
    passages = {child.id for child in children if is_source and child.has(Sys.OFFSET)}
    unique = {node.id} if node.reasoning and not resource.flag(Sys.IMPORTED) else set()
    return Target(node.id, view.mention(node), {node.id, *passages}, set(_spans(view, resource)), unique)


def _spans(view: View, passage: Resource) -> Iterator[tuple[str, int, int]]:
    """The chunks of each source that has the passage's text at the passage's offset."""
    start, text = passage.value(Sys.OFFSET), passage.text("content")
    if not isinstance(start, int) or not text:
        return
    for chunk in view.of_type(Sys.SOURCE_CHUNK_CLASS):
        begins, held = chunk.value(Sys.CHUNK_START), chunk.text(Sys.TEXT)
        if isinstance(begins, int):
            first, last = max(start - begins, 0), min(start + len(text) - begins, len(held))
            expected = text[begins + first - start : begins + last - start]
            # Another erasure may have masked a part.
            if first < last and all(
                ours in (theirs, MASK) for ours, theirs in zip(held[first:last], expected, strict=True)
            ):
                yield chunk.id, first, last


def _commit_files(project: Project) -> list[StoredFile]:
    set_aside = [path for path in remains.files_below(project.path / SET_ASIDE) if path.suffix in (".nq", ".txt")]
    return remains.commit_files(project.log) + [StoredFile(str(path)) for path in set_aside]


def _holding(paths: Iterable[StoredFile], phrases: Phrases) -> Iterator[tuple[StoredFile, Commit | None]]:
    for path, data in remains.search(paths, phrases).items():
        try:
            yield path, parse_commit(data)
        except UnusableFile:
            yield path, None


def _plan(paths: list[StoredFile], target: Target) -> Plan:
    plan = Plan(Erasures(), set(), set(), set(), {})
    erasures = plan.erasures
    erasures.spans.update(target.spans)
    for _, commit in _holding(paths, Phrases({target.id, *target.graphs})):
        if commit:
            _gather(plan, target, commit)
    if not target.graphs:
        erasures.messages.add(target.id)
    quotes = Phrases(plan.texts if target.graphs else ())
    wanted = {*erasures.named, *erasures.messages, *(graph for graph, _, _ in erasures.spans)}
    for path, commit in _holding(paths, Phrases(wanted | plan.texts)):
        if not commit:
            plan.files[path] = "(damaged)"
            continue
        message = commit.resource.text("message")
        changed = erasures.apply(commit)
        if quotes.occur_in(commit.resource.text("message")):
            erasures.messages.add(commit.id)
            changed |= erasures.apply(commit)
        if changed:
            plan.files[path] = clip(message, 80) if commit.resource.text("message") != message else ""
    return plan


def _gather(plan: Plan, target: Target, commit: Commit) -> None:
    if commit.id == target.id:
        notes = [str(note) for graph in commit.versions for note in commit.notes(graph).values()]
        plan.texts.update(telling_texts("\n".join([commit.resource.text("message"), *notes])))
        plan.hints.update({commit.resource.text("message")} - {ERASED_MESSAGE})
    for graph, version in commit.versions.items():
        if not version.triples or not (graph in target.graphs or owners_of(version) & target.graphs):
            continue
        for _, origin in lineages_of(version):
            plan.erasures.add_lineage(graph, origin)
        resource = resource_in(version)
        if graph in target.graphs or resource.has(Sys.TEXT):
            plan.texts.update(said_by(resource))
        elif resource.has("linkSource"):
            plan.links.add(graph)
            plan.hints.update(said_by(resource))
        if graph == target.id:
            plan.hints.update(resource.texts("name"))
            plan.hints.update(text for line in quoted_code(resource) for text in telling_texts(line))
            plan.hints.update(text for _, text in written_in(resource) if len(text) >= _SHORTEST_HINT)


def _carry_out(
    session: Session, project: Project, index: Index, target: Target, preview: Plan, known: list[StoredFile]
) -> Plan:
    arrived = sorted({*_commit_files(project)} - {*known}, key=str)
    plan = _plan([*preview.files, *arrived], target) if arrived else preview
    time = project_time(index.catalog, session.settings.clock())
    message = f"Erase {target.id[:8]}"
    tombstone = begin_commit(index.catalog, random_id(), message, session.agent, session.settings.person, time)
    plan.erasures.describe_in(tombstone, target.unique)
    # First, so that a crash leaves the text suppressed and `doctor --repair` can finish.
    project.append(index, tombstone)
    for path in plan.files:
        _scrub(project, path, plan.erasures, plan.texts)
    return plan


def _scrubbed(data: bytes, erasures: Erasures, texts: set[str]) -> bytes:
    try:
        commit = parse_commit(data)
    except UnusableFile:
        masked = (graph for graph, _, _ in erasures.spans)
        doomed = Phrases({*texts, *erasures.named, *masked, term("message")})
        lines = data.replace(b"\0", b"").splitlines(keepends=True)
        return b"".join(line for line in lines if not doomed.occur_in_file(line))
    return commit.serialise() if erasures.apply(commit) else data


def _scrub(project: Project, path: StoredFile, erasures: Erasures, texts: set[str]) -> None:
    data = _scrubbed(path.read(), erasures, texts)
    if path.log:
        path.log.replace(path.path, data)
    else:
        durable.refuse_links(Path(path.path).parent)
        durable.write_file(Path(path.path), data, project.cache.scratch)


def _remaining(session: Session, plan: Plan, *, rehearsal: bool) -> list[remains.Remnant]:
    phrases = Phrases(plan.texts | plan.hints)
    found = remains.search(remains.written_files(session), phrases)
    for state in hook_files(session.settings.user_folder) if rehearsal else ():
        found.pop(StoredFile(str(state)), None)
    for path in found.keys() & plan.files.keys() if rehearsal else ():
        found[path] = _scrubbed(found[path], plan.erasures, plan.texts)
        if not phrases.occur_in_file(found[path]):
            del found[path]
    return remains.places(session, found, phrases)


def files_with_erased_text(view: View) -> list[StoredFile]:
    """Files that were merged in after the erasure. The index hides their text; the files still have it."""
    erasures = view.versions.erasures
    if not erasures.tombstones:
        return []
    paths = [StoredFile(path, view.project.log) for path in queries.files_touched_by(view, erasures)]
    found = []
    for path in paths:
        with suppress(OSError, UnusableFile):  # reported as damaged
            if erasures.apply(parse_commit(path.read())):
                found.append(path)
    return found


def finish_erasures(session: Session) -> int:
    """Returns how many files were rewritten."""
    project, paths = session.project, session.read(files_with_erased_text)

    def rewrite(index: Index) -> None:
        erasures = index.catalog.erasures()
        for path in paths:
            _scrub(project, path, erasures, set())

    if paths:
        project.write(rewrite)
    return len(paths)
