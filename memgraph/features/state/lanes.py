"""Lanes: git worktrees in which agents work side by side, each with an advisory claim on a target."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple, TextIO

from memgraph.errors import InvalidInput, NotFound, Refused, StoreError
from memgraph.features.state.model import MAIN_VIEW, WorkRecord
from memgraph.features.state.pending import backlog_of
from memgraph.features.state.queries import claim_title, find_claim
from memgraph.graph.view import View
from memgraph.runtime.settings import Settings
from memgraph.storage import durable
from memgraph.storage.files import read_toml
from memgraph.storage.git import ask_git, find_commit
from memgraph.storage.programs import find_program
from memgraph.storage.stores import list_projects, project_folder
from memgraph.text.tokens import fold_key, words
from memgraph.text.wording import clip, count, first_few

_BRANCHES = "refs/heads/lane/"
_OPENING, _CLOSING = "Dispatch:", re.compile(r"(?m)^\W*Dispatch closed:")


class Lane(NamedTuple):
    name: str
    target: str
    folder: Path | None  # None once its worktree is gone
    unharvested: int  # commits
    uncommitted: list[str]

    @property
    def branch(self) -> str:
        return f"lane/{self.name}"


def _git(folder: Path, *arguments: str) -> str:
    try:
        command = [find_program("git"), *arguments]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except (OSError, ValueError) as error:
        raise StoreError(f"Cannot run git ({error}). Lanes need it on the PATH.", code="git") from error
    if done.returncode:
        said = (done.stdout + done.stderr).decode("utf-8", "replace")
        raise Refused(f"git {arguments[0]} failed: {clip(said, 600)}", code="git")
    return os.fsdecode(done.stdout).rstrip()


def _worktrees(root: Path) -> dict[str, Path]:
    """By branch. The main worktree comes first."""
    found = {}
    for block in _git(root, "worktree", "list", "--porcelain").split("\n\n"):
        fields = dict(line.partition(" ")[::2] for line in block.splitlines())
        found[fields.get("branch") or fields["worktree"]] = Path(fields["worktree"])
    return found


def _main_checkout(root: Path) -> Path:
    """For a submodule, git lists its folder inside .git/, whose configuration names the checkout."""
    listed = next(iter(_worktrees(root).values()))
    return Path(ask_git(listed, "rev-parse", "--show-toplevel") or listed)


def _lanes_folder(root: Path) -> Path:
    """Beside the repository. For a submodule, beside the outermost one, where lanes are nobody's untracked files."""
    main = outermost = _main_checkout(root)
    while above := ask_git(outermost, "rev-parse", "--show-superproject-working-tree"):
        outermost = Path(above)
    name = main.name if main == outermost else f"{outermost.name}.{main.name}"
    return outermost.parent / f"{name}.lanes"


def lanes(root: Path) -> list[Lane]:
    worktrees = _worktrees(root)
    found = []
    # Seen from inside a lane, its own work is not harvested yet either.
    in_lane = (ask_git(root, "symbolic-ref", "HEAD") or "").startswith(_BRANCHES)
    home = _main_checkout(root) if in_lane else root
    for branch in _git(root, "for-each-ref", "--format=%(refname)", _BRANCHES).splitlines():
        name = branch.removeprefix(_BRANCHES)
        folder = worktrees[branch] if branch in worktrees and worktrees[branch].is_dir() else None
        status = _git(folder, "status", "--porcelain", "--untracked-files=all") if folder else ""
        found.append(
            Lane(
                name,
                ask_git(root, "config", "--get", f"branch.lane/{name}.description") or "",
                folder,
                int(_git(home, "rev-list", "--count", f"HEAD..{branch}")),
                [line[3:] for line in status.splitlines()],
            )
        )
    return found


def require_lane(root: Path, name: str | None) -> Lane:
    known = lanes(root)
    chosen = [lane for lane in known if not name or lane.name == name.removeprefix("lane/")]
    names = first_few([lane.name for lane in known], 20)
    if not chosen:
        remedy = f"Lanes: {names}." if known else "`memgraph dispatch open` makes one."
        raise NotFound(f"There is no lane{f' {clip(name, 80)!r}' if name else ''}. {remedy}")
    if len(chosen) > 1:
        raise InvalidInput(f"Name the lane. Lanes: {names}.")
    if (folder := chosen[0].folder) and folder.resolve() == root.resolve():
        raise Refused(f"This is the lane {chosen[0].name} itself. Run it in the checkout that opened the lane.")
    return chosen[0]


def open_lane(root: Path, store: Path, name: str | None, target: str) -> Lane:
    if not find_commit(root, "HEAD"):
        raise Refused("The repository has no commit for a lane to start from. Commit first.")
    inside = store.resolve().is_relative_to(root.resolve())
    if inside and not ask_git(root, "ls-tree", "--name-only", "HEAD", "--", str(store.resolve())):
        raise Refused(f"The store {store} is not committed, so a lane would have no memory. Commit it first.")
    taken = {lane.name for lane in lanes(root)}
    if not name:
        stem = "-".join(word for word in words(target) if word.isascii())[:40].strip("-") or "work"
        name = next(n for n in (stem, *(f"{stem}-{i}" for i in range(2, len(taken) + 3))) if n not in taken)
    if not re.fullmatch(r"\w[\w-]{0,79}", name := name.removeprefix("lane/")):
        raise InvalidInput(f"{clip(name, 80)!r} cannot name a lane. Use letters, digits, hyphens and underscores.")
    if name in taken:
        raise Refused(f"The lane {name} is open already. Choose another name, or `memgraph dispatch close {name}`.")
    folder = _lanes_folder(root) / name
    if os.path.lexists(folder):
        raise Refused(f"{folder} is in the way. Move it, or choose another name.")
    _git(root, "worktree", "add", "--no-track", "-b", f"lane/{name}", str(folder), "HEAD")
    # Every worktree shares the configuration, so the claim shows in all lanes at once.
    _git(root, "config", "--", f"branch.lane/{name}.description", target)
    return Lane(name, target, folder, 0, [])


def harvest(root: Path, lane: Lane) -> None:
    if lane.uncommitted:
        raise Refused(
            f"The lane {lane.name} has uncommitted work ({first_few(lane.uncommitted, 3)}). Commit it in {lane.folder}."
        )
    if find_commit(root, "MERGE_HEAD"):
        raise Refused("A merge is under way here. Finish or abort it first.")
    try:
        # --ff is git's default, said aloud so that a configured merge.ff=only does not refuse the merge.
        _git(root, "merge", "--ff", "--no-edit", _BRANCHES + lane.name, "-m", f"Harvest {lane.branch}")
    except Refused as error:
        if not (clashing := _git(root, "diff", "--name-only", "--diff-filter=U").splitlines()):
            raise
        _git(root, "merge", "--abort")
        raise Refused(
            f"The lane {lane.name} conflicts in {first_few(clashing, 5)}; nothing was merged. Run `git merge "
            f"{lane.branch}` and settle them.",
            code="git",
        ) from error


def uncommitted_memories(root: Path, store: Path) -> int:
    """How many of the store's commits a new lane would lack."""
    if not store.resolve().is_relative_to(root.resolve()):
        return 0
    status = _git(root, "status", "--porcelain", "-z", "--untracked-files=all", "--", str(store.resolve()))
    return sum(line.endswith(".nq") and line[0] in "?A" for line in status.split("\0"))


def keep_context_files(root: Path, store: Path, lane: Lane) -> int:
    """Copy the lane's context files here. Git ignores them, so it would delete them with the worktree."""
    if not lane.folder or not store.resolve().is_relative_to(root.resolve()):
        return 0
    theirs, kept = lane.folder / store.resolve().relative_to(root.resolve()), 0
    for project in list_projects(theirs):
        source, home = project_folder(theirs, project) / "context", project_folder(store, project) / "context"
        for path in [*source.glob("*.*"), *source.glob("archive/*.*")]:
            if not path.is_file() or not path.resolve().is_relative_to(lane.folder.resolve()):
                continue
            target = first = home / path.relative_to(source)
            durable.refuse_links(home.parent, home, target.parent)
            if path.name == ".gitignore" and os.path.lexists(target):
                continue
            try:
                data, number = path.read_bytes(), 1
                while os.path.lexists(target) and not (target.is_file() and target.read_bytes() == data):
                    number += 1
                    target = first.with_stem(f"{first.stem}-{number}")
                if not target.exists():
                    durable.write_file(target, data, target.parent)
                    kept += path.name != ".gitignore"
            except OSError as error:
                raise StoreError(f"Cannot copy {path} to {home}: {error.strerror}. The lane stays open.") from error
    return kept


def close_lane(root: Path, lane: Lane, force: bool) -> None:
    if not force and (lane.unharvested or lane.uncommitted):
        raise Refused(
            f"The lane {lane.name} has unharvested work: {count(lane.unharvested, 'commit')}, "
            f"{count(len(lane.uncommitted), 'uncommitted file')}. Run `memgraph dispatch harvest {lane.name}`, or pass "
            "--force to throw it away."
        )
    if folder := _worktrees(root).get(_BRANCHES + lane.name):
        _git(root, "worktree", "remove", *(["--force"] if force else []), str(folder))
        if folder.parent.name.endswith(".lanes") and folder.parent.is_dir() and not any(folder.parent.iterdir()):
            folder.parent.rmdir()
    _git(root, "branch", "-D", lane.branch)


def recorded_claims(view: View) -> list[WorkRecord]:
    """Unreconciled `Dispatch: TARGET` records. A `Dispatch closed:` line ends the nearest one above it."""
    standing: dict[str, WorkRecord] = {}
    nearest: dict[str, set[str]] = {}
    for record in backlog_of(view, MAIN_VIEW).records:
        above = {claim for parent in record.parents for claim in nearest.get(parent, ())}
        if record.title.startswith(_OPENING):
            standing[record.id], above = record, {record.id}
        elif _CLOSING.search(f"{record.title}\n{record.body}"):
            standing = {claim: entry for claim, entry in standing.items() if claim not in above}
        nearest[record.id] = above
    return list(standing.values())


def claimed_target(record: WorkRecord) -> str:
    return record.title.removeprefix(_OPENING).strip()


def target_named(view: View, target: str) -> str:
    """A claim is known by its title, however it was given."""
    claim = find_claim(view, MAIN_VIEW, target)
    return claim_title(view, MAIN_VIEW, claim) if claim else " ".join(target.split())


def claimants(view: View, root: Path, target: str) -> list[str]:
    """The lanes and records that have claimed the target, in words."""
    key = fold_key(target)
    open_lanes = [f"the lane {lane.name}" for lane in lanes(root) if fold_key(lane.target) == key]
    records = [record for record in recorded_claims(view) if fold_key(claimed_target(record)) == key]
    return open_lanes + [f"the record {record.id[:8]}" for record in records]


def run_agent(command: list[str], lane: Lane, steps: str, output: TextIO | None) -> int:
    """Returns its exit status."""
    program, *arguments = command
    try:
        done = subprocess.run([find_program(program), *arguments], cwd=lane.folder, input=steps.encode(), stdout=output)
    except OSError as error:
        raise InvalidInput(f"Cannot run the agent {program}: {error.strerror}. The lane stays open.") from error
    return done.returncode


def agent_command(settings: Settings) -> list[str]:
    """Only from the user's own environment or folder: a store may come from someone else's repository."""
    command: object = settings.options.get("MEMGRAPH_DISPATCH_AGENT", "")
    source, path = "MEMGRAPH_DISPATCH_AGENT", settings.user_folder and settings.user_folder / "config.toml"
    try:
        if not command and path and path.is_file():
            source = str(path)
            command = read_toml(path).get("dispatch", {}).get("agent", "")
        if isinstance(command, list):
            return list(map(str, command))
        parts = shlex.split(str(command), posix=os.name != "nt")
    except (OSError, ValueError, AttributeError) as error:
        raise InvalidInput(
            f'Cannot read the agent command in {source}: {error}. In a file, write: dispatch.agent = "COMMAND"'
        ) from error
    return [part.strip('"') for part in parts] if os.name == "nt" else parts


def instructions(lane: Lane, budget: int) -> str:
    title = shlex.quote(clip(f"{_OPENING} {lane.target}", 200))
    return "\n".join(
        [
            f"Work in {lane.folder}, on the branch {lane.branch}. Target: {lane.target}",
            "1. Run `memgraph orient`.",
            f"2. Claim the target: memgraph record --title {title} --none 'a lane claim'",
            f"3. Do at most {count(budget, 'unit')} of work. After each, `memgraph record` it with its impacts.",
            "4. In the last record's body, put a line `Dispatch closed: OUTCOME`.",
            "5. Commit everything, the store's new files too. Do not reconcile here.",
        ]
    )
