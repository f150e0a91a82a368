"""Which of a project's commits a git revision has."""

from pathlib import Path

from memgraph.errors import InvalidInput
from memgraph.graph.history import written_by
from memgraph.graph.queries import commit_files
from memgraph.graph.view import View
from memgraph.storage.git import ask_git, find_commit, git_fields
from memgraph.storage.stores import repository_root
from memgraph.text.wording import clip, did_you_mean

_SECONDS = 120
_FETCH_ALL = "Run `git fetch --unshallow`; in GitHub Actions, check out with fetch-depth: 0."


class GitHistory:
    """That of the repository in which the project is committed."""

    def __init__(self, view: View) -> None:
        self._view = view
        commits = view.project.path.resolve() / "commits"
        root = repository_root(commits) if view.checkout else None
        if address := view.project.log.address:
            raise InvalidInput(
                f"This memory is in the database {address}, which does not follow git's branches. "
                "`memgraph log --since DATE` shows what changed.",
                code="no_repository",
            )
        if not root:
            raise InvalidInput(
                "This memory is in no git repository, so a git revision says nothing of it. "
                "`memgraph init` makes a store that is.",
                code="no_repository",
            )
        self.root: Path = root
        self._folder = commits.relative_to(root).as_posix() + "/"

    def _ask(self, *arguments: str) -> str | None:
        return ask_git(self.root, *arguments, seconds=_SECONDS)

    def _paths(self, *arguments: str) -> list[str]:
        return git_fields(self.root, *arguments, seconds=_SECONDS)

    def _is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository") == "true"

    def find(self, ref: str) -> str | None:
        """The hash of the git commit."""
        return find_commit(self.root, ref, _SECONDS)

    def merge_base(self, ref: str) -> str:
        """Where the checked-out branch left `ref`."""
        commit = self.find(ref)
        if not commit:
            known = self._paths("for-each-ref", "--count=2000", "--format=%(refname:short)%00")
            advice = did_you_mean(ref, map(str.strip, known)) or " Check the name, or fetch it."
            shallow = f" This clone is shallow. {_FETCH_ALL}" if self._is_shallow() else ""
            raise InvalidInput(f"git knows no {clip(ref, 80)!r}.{advice}{shallow}", code="unknown_ref")
        if base := self._ask("merge-base", commit, "HEAD"):
            return base
        if self._is_shallow():
            message = f"This clone is shallow, and lacks the commit at which the branch left {clip(ref, 80)}."
            raise InvalidInput(f"{message} {_FETCH_ALL}", code="shallow_clone")
        raise InvalidInput(f"{clip(ref, 80)} and HEAD share no history. Name the branch that this one began from.")

    def _commit_files(self, revision: str) -> set[str]:
        paths = self._paths("ls-tree", "-r", "-z", "--name-only", revision, "--", self._folder)
        return {path.rpartition("/")[2] for path in paths if path.endswith(".nq")}

    def commits_since(self, revision: str) -> list[str]:
        """The ids of the memory's commits that the revision lacks, committed to git or not, oldest first."""
        had = self._commit_files(revision)
        return [commit for commit, path in commit_files(self._view).items() if path.rpartition("/")[2] not in had]

    def deleted_since(self, revision: str) -> list[str]:
        """The commit files that the revision has and the working tree lacks."""
        paths = self._paths(
            "diff", "--name-only", "--no-renames", "--diff-filter=D", "-z", revision, "--", self._folder
        )
        return [path for path in paths if path.endswith(".nq")]

    def graphs_written_since(self, revision: str) -> dict[str, bool]:
        """And of each, whether it was made since."""
        written: dict[str, bool] = {}
        for commit in self.commits_since(revision):
            for graph, is_new in written_by(self._view, commit):
                written[graph] = is_new or written.get(graph, False)
        return written

    def changed_since(self, revision: str) -> set[str]:
        """The tracked files that differ in the working tree."""
        return set(self._paths("diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", revision, "--"))

    def file_at(self, revision: str, path: str) -> str | None:
        return self._ask("cat-file", "blob", f"{revision}:{path}")
