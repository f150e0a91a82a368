"""The pull-request check: work since a git revision has to come with a record."""

from pathlib import Path
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.features.state.model import SEALED
from memgraph.features.state.rendering import NOTICE
from memgraph.graph.revisions import GitHistory
from memgraph.graph.view import View
from memgraph.text.wording import count, first_few


class Since(NamedTuple):
    violations: list[str]
    written: set[str]  # the graphs that commit files added since then wrote


def changes_since(view: View, revision: str) -> Since:
    if view.project.log.address:
        raise InvalidInput("--since compares git revisions, and a store in a database has none. Leave it out.")
    history = GitHistory(view)
    base, root, store = history.merge_base(revision), history.root, view.project.path.parent.resolve()
    written = history.graphs_written_since(base)
    # An older record whose artifacts were edited is no new record.
    recorded = any(new.flag(SEALED) for new in view.get_all(graph for graph, is_new in written.items() if is_new))
    changed = sorted(history.changed_since(base))
    work = [path for path in changed if not (root / path).is_relative_to(store) and not _is_rendered(root / path)]
    violations = []
    if work and not recorded:
        violations.append(
            f"RED I1: {count(len(work), 'file')} changed since {revision} ({first_few(work, 3)}), and no record was "
            "added. Run `memgraph record`, with --none REASON if no claim changes, and commit its file."
        )
    if gone := history.deleted_since(base):
        violations.append(
            f"RED I1: history is append-only, but {count(len(gone), 'commit file')} went missing since {revision}: "
            f"{first_few(gone, 3)}. Restore with `git checkout {base[:12]} -- PATH`."
        )
    return Since(violations, set(written))


def _is_rendered(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return path.suffix == ".md" and NOTICE.encode() in file.read(1_000)
    except OSError:
        return False
