"""Brings a repository with a past under memgraph: a survey, the roots, and the adoption epoch."""

import re
from collections import Counter
from pathlib import Path, PurePosixPath

from memgraph.errors import InvalidInput, Refused
from memgraph.features.state import queries
from memgraph.features.state.model import MAIN_VIEW, RECORD, WorkRecord, epoch_resource
from memgraph.features.state.queries import newest_record
from memgraph.features.state.reconciling import empty_root, stage_root
from memgraph.features.state.recording import add_record
from memgraph.features.state.repository import position_of
from memgraph.features.state.writing import approve
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction
from memgraph.runtime.installation import NAME_THE_SOURCE, UNKNOWN_SOURCE, with_install_source
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import has_written_notes
from memgraph.runtime.settings import Settings
from memgraph.storage.durable import cannot_write
from memgraph.storage.git import ask_git
from memgraph.storage.ids import random_id
from memgraph.storage.ontology import data_folder
from memgraph.storage.stores import STORE_FOLDER, repository_root
from memgraph.text.wording import clip, count, first_few

WORKFLOW = ".github/workflows/memgraph.yml"
_OURS = (f"{STORE_FOLDER}/", ".claude/skills/memgraph-")
_COMMITS_READ, _SHOWN = 5_000, 10
_UNDOING = re.compile(r"\b(revert|roll(ed)? ?back|back(ed)? out|abandon|give up|undo)", re.IGNORECASE)
_TELLING = re.compile(
    r"readme|agents|claude|contributing|changelog|architecture|design|adr|decision|roadmap|todo", re.I
)


def survey(root: Path) -> Result:
    def ask(*arguments: str) -> str:
        return ask_git(root, "-c", "core.quotepath=false", *arguments, seconds=120) or ""

    files = [path for path in ask("ls-files", "-z").split("\0") if path and not path.startswith(_OURS)]
    log = ask(
        "log",
        f"-{_COMMITS_READ}",
        "--no-renames",
        "--no-show-signature",
        "--name-only",
        "--format=%x01%h%x02%as%x02%aN%x02%s",
    )
    commits, churn = [], Counter[str]()
    for entry in log.split("\x01")[1:]:
        head, *touched = entry.split("\n")
        if len(fields := head.split("\x02", 3)) == 4:
            commits.append(fields)
            churn.update(touched)
    total, dates = int(ask("rev-list", "--count", "HEAD") or 0), sorted(commit[1] for commit in commits)
    prose = [
        path for path in files if PurePosixPath(path).suffix.lower() in (".md", ".rst", ".adoc") or path == "README"
    ]
    present = {*files}
    found = {
        "authors": _ranked(Counter(commit[2] for commit in commits)),
        "busiest_months": _ranked(Counter(date[:7] for date in dates)),
        "tags": ask("tag", "--sort=-creatordate").splitlines(),
        "folders": _ranked(Counter(path.partition("/")[0] + "/" for path in files if "/" in path)),
        "churn": _ranked(Counter({path: times for path, times in churn.items() if path in present})),
        "docs": sorted(prose, key=lambda path: (not _TELLING.search(path), path.count("/"), path)),
        "possible_dead_ends": [f"{c[0]} {clip(c[3], 100)}" for c in commits if _UNDOING.search(c[3])],
    }
    span = f" from {dates[0]} to {dates[-1]}" if dates else ""
    read = f" (the newest {_COMMITS_READ:,} were read)" if total > _COMMITS_READ else ""
    lines = [f"{root.name}: {count(total, 'commit')}{read}{span}, {count(len(files), 'file')}."]
    lines += [
        f"{name.replace('_', ' ').capitalize()}: {first_few(entries, _SHOWN, '; ')}"
        for name, entries in found.items()
        if entries
    ]
    if (root / ".hypergraph").is_dir():
        lines.append("It has a Hypergraph graph. `memgraph import .hypergraph` brings that in.")
    return Result("\n".join(lines), repository=root.name, commits=total, files=len(files), **found)


def _ranked(counts: Counter[str]) -> list[str]:
    ordered = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return [f"{name} ({amount})" for name, amount in ordered[:_SHOWN]]


def create_roots(tx: Transaction, root: Path, record_body: str, state_body: str, force: bool) -> Result:
    """The adoption record is the epoch's marker, and the record root unless there are records already."""
    if (marker := queries.epoch_marker(tx)) and not force:
        raise Refused(
            f"This project was adopted already, at {tx.name_of(marker)} [{tx.short(marker)}]. "
            "Pass --force to draw a new "
            "epoch; nothing is lost."
        )
    record = WorkRecord(
        random_id(),
        clip(f"Adopted {root.name}", 200),
        tx.now,
        record_body,
        "Recording began here.",
        parents=newest_record(tx),
        no_impact="it marks where recording began",
        repository=position_of(root),
    )
    add_record(tx, record)
    approve(tx, epoch_resource(record.id))
    state = queries.root_of(tx) or empty_root(tx, MAIN_VIEW)._replace(
        title=clip(f"{root.name} — state", 200), mark=[] if record.parents else [record.id]
    )
    stage_root(tx, state._replace(text=state_body or state.text))
    tx.message = record.title
    text = f"Created the roots. The adoption epoch begins at {record.title} [{RECORD} {tx.short(record.id)}]."
    return Result(text, marker=record.id, state_root=state.id)


def set_marker(tx: Transaction, reference: str) -> Result:
    marker = resolve(tx, reference, RECORD)
    approve(tx, epoch_resource(marker.id))
    tx.message = f"Begin the adoption epoch at {marker.name}"
    return Result(f"The adoption epoch begins at {tx.mention(marker)}.", marker=marker.id)


def _workflow() -> str:
    return with_install_source((data_folder("skills") / "adopt" / "pull-request-check.yml").read_text("utf-8"))


def workflow_differs(root: Path) -> bool:
    try:
        return (root / WORKFLOW).read_bytes().split() != _workflow().encode().split()
    except OSError:
        return False


def write_workflow(root: Path, force: bool) -> Result:
    template, target = _workflow(), root / WORKFLOW
    try:
        if not target.resolve().is_relative_to(root.resolve()):
            raise Refused(f"{WORKFLOW} leads outside the repository through a link. Remove the link.")
        if workflow_differs(root) and not force:
            raise Refused(f"{WORKFLOW} exists and differs from the template. Pass --force to replace it.")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(template.encode())
    except OSError as error:
        raise InvalidInput(f"Cannot write {target}: {error.strerror}. Check the folder.") from error
    advice = f" {NAME_THE_SOURCE}" if UNKNOWN_SOURCE in template else ""
    return Result(f"Wrote {WORKFLOW}.{advice}", workflow=WORKFLOW)


def store_in_repository(settings: Settings, folder: Path) -> list[Result]:
    """Records should travel with the code, unless the user chose a store or has memories in their own."""
    root = repository_root(folder)
    if not root or settings.store != settings.personal_store:
        return []
    if has_written_notes(settings, settings.project):
        return [Result("Using your per-user store. To share the records through git, run `memgraph init`.")]
    try:
        (root / STORE_FOLDER).mkdir(exist_ok=True)
    except OSError as error:
        raise cannot_write(root, error) from error
    return [Result(f"Created {STORE_FOLDER}; commit it with the code. `memgraph init` connects your agent to it.")]
