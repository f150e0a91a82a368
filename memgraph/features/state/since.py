"""The pull-request check: work since a git revision has to come with a record."""

from pathlib import Path
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.features.state import queries
from memgraph.features.state.model import SEALED
from memgraph.features.state.rendering import NOTICE
from memgraph.graph.view import View
from memgraph.storage.git import ask_git, git_fields
from memgraph.storage.stores import repository_root
from memgraph.text.wording import clip, count, first_few

_SECONDS = 120


class Since(NamedTuple):
    violations: list[str]
    written: set[str]  # the graphs that commit files added since then wrote


def changes_since(view: View, revision: str) -> Since:
    if view.project.log.address:
        raise InvalidInput("--since compares git revisions, and a store in a database has none. Leave it out.")
    store = view.project.path.parent.resolve()
    if not (root := repository_root(store)):
        raise InvalidInput(
            f"--since compares git revisions, but the store {store} is in no repository. "
            "`memgraph init` makes one that is."
        )
    if not (base := ask_git(root, "merge-base", "--end-of-options", revision, "HEAD", seconds=_SECONDS)):
        raise InvalidInput(
            f"git finds no common ancestor of {clip(revision, 80)!r} and HEAD. Check the name; in CI, fetch the whole "
            "history (fetch-depth: 0)."
        )
    commits = (view.project.path.resolve() / "commits").relative_to(root).as_posix() + "/"
    fields = git_fields(
        root, "diff", "--name-status", "--no-renames", "--no-ext-diff", "-z", base, "--", seconds=_SECONDS
    )
    changed = dict(zip(fields[1::2], fields[::2], strict=True))
    untracked = git_fields(root, "ls-files", "--others", "--exclude-standard", "-z", "--", commits, seconds=_SECONDS)
    changed |= dict.fromkeys(untracked, "A")
    added = {path.removeprefix(commits) for path, how in changed.items() if how == "A" and path.startswith(commits)}
    written = queries.graphs_written_by(view, added)
    recorded = any(_is_new_record(view, graph, added) for graph in written)
    work = sorted(path for path in changed if not (root / path).is_relative_to(store) and not _is_rendered(root / path))
    violations = []
    if work and not recorded:
        violations.append(
            f"RED I1: {count(len(work), 'file')} changed since {revision} ({first_few(work, 3)}), and no record was "
            "added. Run `memgraph record`, with --none REASON if no claim changes, and commit its file."
        )
    if gone := sorted(path for path, how in changed.items() if how == "D" and path.startswith(commits)):
        violations.append(
            f"RED I1: history is append-only, but {count(len(gone), 'commit file')} went missing since {revision}: "
            f"{first_few(gone, 3)}. Restore with `git checkout {base[:12]} -- PATH`."
        )
    return Since(violations, written)


def _is_new_record(view: View, graph: str, commit_files: set[str]) -> bool:
    """An older record whose artifacts were edited is no new record."""
    resource = view.get(graph)
    return bool(resource and resource.flag(SEALED)) and queries.first_commit_file(view, graph) in commit_files


def _is_rendered(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return path.suffix == ".md" and NOTICE.encode() in file.read(1_000)
    except OSError:
        return False
