"""One run of distill: read the files, commit what the gates accept, archive the clean files, report."""

import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from memgraph.errors import Refused
from memgraph.features.distill.folder import ContextFolder, archive, context_folder, decode
from memgraph.features.distill.grammar import ContextFile, Entry
from memgraph.features.distill.notes import kind_of_entry
from memgraph.features.distill.promotion import Place, Promotion, Residue
from memgraph.features.distill.reading import Reading
from memgraph.features.distill.seen import SeenEntries
from memgraph.graph.transaction import Transaction
from memgraph.runtime.result import Record, Result
from memgraph.runtime.scopes import preference_scope
from memgraph.runtime.session import Session
from memgraph.runtime.writing import write
from memgraph.storage import durable
from memgraph.storage.ids import derived_id
from memgraph.storage.project import Project
from memgraph.text.decode import encoding_of, is_guess
from memgraph.text.wording import clip, count, first_few

# A session may still be writing to a younger file.
_ABANDONED_SECONDS = 86_400


def distill(
    session: Session,
    folder: ContextFolder,
    *,
    keep: bool = False,
    only_abandoned: bool = False,
    skip: Container[Path] = (),
) -> Result:
    """`keep` archives nothing; `only_abandoned` archives only files that nobody has written to for a day."""
    contents: dict[Path, bytes] = {}
    readings: dict[Path, Reading] = {}
    residue: list[Residue] = []
    lines: list[str] = []
    paths = [path for path in folder.files() if path not in skip]
    for path in paths:
        try:
            if path.stat().st_size > session.limits.max_source_bytes:
                raise ValueError(f"its size is over {session.limits.describe('max_source_bytes')}")
            data = path.read_bytes()
            encoding = encoding_of(data)
            readings[path] = Reading(session, path, decode(data, encoding))
            contents[path] = data
            if is_guess(encoding):
                lines.append(f"{path.name} is not UTF-8 and was read as {encoding}. Check names that have accents.")
        except FileNotFoundError:
            continue  # another process archived it
        except (OSError, ValueError) as error:
            residue.append(Residue(path.name, 1, "", f"cannot be read ({error}); save it as UTF-8 text"))
    seen, pending = SeenEntries(session.project.cache.path), {}
    for path, reading in readings.items():
        if not (file := reading.file).distilled:
            pending[path.name] = file
        elif added := seen.added_since(path, file.entries):
            pending[path.name] = file._replace(entries=added)
    result = _commit_by_scope(session, pending)
    residue = sorted({*residue, *result["residue"]})
    doubtful = {item.file for item in residue}
    archived = []
    for path, reading in readings.items():
        file, data = reading.file, contents[path]
        # Under a mark that is set already, residue is settled by being reported, so someone has to read the report.
        if not (session.dry_run or (only_abandoned and file.distilled and path.name in doubtful)):
            seen.remember(path, file.entries, in_addition=reading.is_partial)
        if not (session.dry_run or file.distilled or path.name in doubtful):
            reading.set_bookmark()
        if keep or path.name in doubtful or not (file.entries or "distilled" in file.front_matter):
            continue
        try:
            if (not only_abandoned or _is_abandoned(path)) and (session.dry_run or archive(path, data)):
                archived.append(path.name)
                if not session.dry_run:
                    seen.forget(path)
                    reading.drop_bookmark()
        except FileNotFoundError:
            continue
        except OSError as error:
            lines.append(f"Could not archive {path.name}: {error.strerror}. It will add nothing when read again.")
    if archived:
        lines.append(f"{'Would archive' if session.dry_run else 'Archived'} {first_few(archived, 5)}.")
    if others := folder.files(ours=False):
        lines.append(f"Left {count(len(others), 'file')} named for other projects; --context-dir takes every file.")
    if residue:
        places = sorted({str(path.parent) for path in paths if path.name in doubtful})
        lines.append(
            f"Residue in {' and '.join(places)}. Mend each line or store it with a tool, "
            "then set `distilled: true` in its file:"
        )
        lines += [f"{item.file}:{item.line}: {clip(item.text, 110)} ({item.reason})" for item in residue]
    result.text = "\n".join([result.text if pending else f"No context file is pending in {folder.path}.", *lines])
    result.update(files=list(pending), archived=archived, residue=[Record(item._asdict()) for item in residue])
    return result


def _commit_by_scope(session: Session, files: dict[str, ContextFile]) -> Result:
    """Preferences get a commit of their own, where they stay private."""
    private = preference_scope(session)
    preferences = _with_entries(files, preferences=True)
    if not private.mark or not any(file.entries for file in preferences.values()):
        return _commit(session, files, session.project)
    result = _commit(session, preferences, private.project)
    result.text = private.mark + result.text
    others = _with_entries(files, preferences=False)
    if any(file.entries for file in others.values()):
        shared = _commit(session, others, session.project)
        for key in ("created", "updated", "links", "residue"):
            shared[key] += result[key]
        shared.text += f"\n{result.text}"
        return shared
    return result


def _with_entries(files: dict[str, ContextFile], *, preferences: bool) -> dict[str, ContextFile]:
    def chosen(file: ContextFile) -> list[Entry]:
        return [entry for entry in file.entries if (kind_of_entry(entry) == "preference") == preferences]

    return {name: file._replace(entries=chosen(file)) for name, file in files.items()}


def _commit(session: Session, files: dict[str, ContextFile], project: Project) -> Result:
    refused: dict[Place, str] = {}
    origins: dict[str, Place] = {}

    def stage(tx: Transaction) -> Result:
        promotion = Promotion(tx, session, refused)
        promotion.stage({name: file.entries for name, file in files.items()})
        origins.update(promotion.origins)
        sources = sorted({file for file, _ in promotion.origins.values()}) or list(files)
        stories = [
            f"{name} ({about})" if (about := files[name].front_matter.get("summary")) else name for name in sources
        ]
        tx.message = clip(f"Distilled {first_few(stories, 3, '; ')}", 500)
        lines = [
            f"Read {count(len(files), 'context file')}: {count(len(promotion.created), 'new node')}, "
            f"{len(promotion.updated)} updated, {count(promotion.links, 'new link')}."
        ]
        for verb, ids in (("Added", promotion.created), ("Updated", promotion.updated)):
            if labels := [tx.label(node) for node in map(tx.node, ids) if node]:
                lines.append(f"{verb} {first_few(labels, 10, '; ')}.")
        data = {"created": promotion.created, "updated": promotion.updated, "links": promotion.links}
        return Result("\n".join(lines), residue=promotion.residue, **data)

    if not any(file.entries for file in files.values()):
        return Result("The pending files hold no entry.", residue=[], created=[], updated=[], links=0, commit=None)
    while True:
        try:
            return write(session, stage, project)
        except Refused as refusal:
            # The gates refuse a whole commit, so the lines they name are set aside and the rest goes again.
            findings = [found for found in refusal.details.get("findings", ()) if found["focus"] in origins]
            objections = {origins[found["focus"]]: found["message"] for found in findings}
            if objections.keys() <= refused.keys():
                raise
            refused.update(objections)


def _is_abandoned(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _ABANDONED_SECONDS


def distill_changes(session: Session) -> Result | None:
    """For runs that nobody asked for, whose cost must not grow with the files that wait for someone.

    None if the files are as the last such run saw them. A file that it saw abandoned is not read again.
    """
    folder, stamp = context_folder(session.settings), session.project.cache.path / "distilled"
    durable.refuse_links(stamp.parent, stamp)
    strangers = folder.committed()  # files that came with a clone must not cause a commit
    ours = [path for path in folder.files() if path not in strangers]
    try:
        marks = {path: derived_id(path, path.stat().st_mtime_ns, _is_abandoned(path)) for path in ours}
        seen = {*stamp.read_bytes().decode("ascii", "replace").split()} if stamp.is_file() else set()
        settled = {path for path, mark in marks.items() if mark in seen and _is_abandoned(path)}
    except FileNotFoundError:
        return None  # another process is at it
    if seen.issuperset(marks.values()):
        return None
    result = distill(session.for_call(agent="distill"), folder, only_abandoned=True, skip=settled | strangers)
    with suppress(OSError):
        stamp.write_text("\n".join(marks.values()))
    return result
