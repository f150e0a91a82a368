"""Where a project's context files are, and how they are read, begun and archived."""

import itertools
import os
import re
from pathlib import Path
from typing import NamedTuple

from memgraph.runtime.settings import OFF_VALUES, Settings
from memgraph.storage import durable
from memgraph.storage.git import ask_git
from memgraph.storage.stores import DEFAULT_PROJECT, git_folders, list_projects, project_folder, repository_root
from memgraph.text import decode as encodings

_PENDING = re.compile(r"""(?im)^([ \t]*distilled[ \t]*:[ \t]*)["']?(?:false|no)["']?""")
_WORKTREES = "worktrees"


class ContextFolder(NamedTuple):
    path: Path
    # In a folder that several projects share: the NAME of the NAME__*.md files to take, or to leave.
    only: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()
    # The project folder that it lies in. Nothing between the two may be a link.
    project: Path | None = None
    # More folders of the same kind, whose files are read but to which none is added.
    also: tuple["ContextFolder", ...] = ()

    def files(self, *, ours: bool = True) -> list[Path]:
        """Oldest first, as their names hold the time. Of namesakes, one waits until the other is archived."""
        paths = {name: folder.path / name for folder in (*self.also, self) for name in folder._names()}
        names = sorted(paths, key=lambda name: (name.rpartition("__")[2], name))
        return [paths[name] for name in names if self._is_ours(name) == ours]

    def committed(self) -> set[Path]:
        """The files in a store that git tracks. They came with the repository, not from this user's sessions."""
        tracked: set[Path] = set()
        for folder in (self, *self.also):
            if folder.project and folder._names():
                listing = ask_git(folder.path, "ls-files", "-z") or ""
                tracked.update(folder.path / name for name in listing.split("\0") if name)
        return tracked

    def _names(self) -> list[str]:
        self._refuse_links()
        try:
            with os.scandir(self.path) as listing:
                names = [entry.name for entry in listing if entry.is_file(follow_symlinks=not self.project)]
        except OSError:
            return []
        return [name for name in names if name.lower().endswith((".md", ".markdown")) and name[0] != "."]

    def _refuse_links(self) -> None:
        if self.project:
            way = (self.path, *self.path.parents)
            durable.refuse_links(*way[: way.index(self.project) + 1])

    def _is_ours(self, name: str) -> bool:
        owner = name.rpartition("__")[0].casefold()
        return not owner or (owner in self.only if self.only else owner not in self.others)

    def prepare(self) -> None:
        """The folder of a store that is in a repository stays out of git."""
        ignore = self.path / ".gitignore"
        self._refuse_links()
        self.path.mkdir(parents=True, exist_ok=True)
        if self.project and not os.path.lexists(ignore):
            ignore.write_text("*\n")


def context_folder(settings: Settings, project: str | None = None) -> ContextFolder:
    project = project or settings.project
    if not (shared := settings.options.get("CLAUDE_CONTEXT_DIR")):
        return _in_store(project_folder(settings.store, project))
    path = Path(os.path.abspath(os.path.expanduser(shared)))
    if project == DEFAULT_PROJECT:
        # Of a database's projects, those that this machine has used have a folder.
        known = (
            [one.name for one in settings.store.glob("*")] if settings.in_database else list_projects(settings.store)
        )
        return ContextFolder(path, others=frozenset(map(str.casefold, known)) - {project})
    names = {project}
    if settings.working_folder and project == settings.project:
        names.add((repository_root(settings.working_folder) or settings.working_folder).name)
    return ContextFolder(path, only=frozenset(map(str.casefold, names)))


def _in_store(project: Path) -> ContextFolder:
    """Git deletes a worktree's ignored files with it, so a linked worktree keeps its own outside.

    They are its business while it lasts, since they are about its branch. Afterwards the main checkout takes them.
    """
    here = ContextFolder(project / "context", project=project)
    root = repository_root(project.parent)
    if not root:
        return here
    git = git_folders(root)
    inside = project.relative_to(root)
    in_git_folder = git.common / "memgraph" / inside
    if git.own == git.common:
        shelters = [folder for home in (project, in_git_folder) for folder in _shelters(home)]
        left = (folder for folder in shelters if not (git.common / _WORKTREES / folder.path.name).exists())
        return here._replace(also=tuple(left))

    # Clients guard git's own folder against agents, so it serves only where there is no main checkout with a store.
    homes = [in_git_folder]
    in_main = git.common.parent / inside
    if git.common.name == ".git" and in_main.parent.is_dir() and not in_main.parent.is_symlink():
        homes.insert(0, in_main)
    first, *rest = (_shelter(home, git.own.name) for home in homes)
    return first._replace(also=(here, *rest))


def _shelter(project: Path, worktree: str) -> ContextFolder:
    return ContextFolder(project / "context" / _WORKTREES / worktree, project=project)


def _shelters(project: Path) -> list[ContextFolder]:
    return [_shelter(project, path.name) for path in sorted(project.glob(f"context/{_WORKTREES}/*"))]


def distills_by_itself(settings: Settings) -> bool:
    switches = (settings.options.get(name, "") for name in ("MEMGRAPH_AUTO_DISTILL", "MEMORY_GRAPH_AUTO_DISTILL"))
    return not settings.read_only and next(filter(None, switches), "on").lower() not in OFF_VALUES


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text of a context file, without what pasting and joining files leave in it. Raises UnicodeError."""
    text = encodings.decode(data, encoding).replace("\ufeff", "").rstrip("\x1a\0")
    if text.count("\0") > len(text) // 50:
        raise UnicodeError("it holds binary data")
    text = re.sub(r"\x1b\[[\d;]*m|\x00", "", text).replace("\xa0", " ")  # pasted from a terminal or a web page
    return encodings.with_line_feeds(text)


def archive(path: Path, as_read: bytes) -> Path | None:
    """Move the file to archive/ and mark it there. None if someone wrote to it since it was read."""
    folder = path.parent / "archive"
    durable.refuse_links(folder)
    folder.mkdir(exist_ok=True)
    if path.read_bytes() != as_read:
        return None
    for number in itertools.count(1):
        target = folder / (path.name if number == 1 else f"{path.stem}-{number}{path.suffix}")
        try:
            target.touch(exist_ok=False)  # claims the name
        except FileExistsError:
            continue
        try:
            durable.replace(path, target)
        except OSError:
            target.unlink()
            raise
        break
    if target.read_bytes() != as_read:
        durable.replace(target, path)
        return None
    encoding = encodings.encoding_of(as_read)
    text = _PENDING.sub(r"\1true", encodings.decode(as_read, encoding), count=1)
    marked = encodings.encode_like(text, as_read, encoding)
    if marked != as_read:
        durable.write_file(target, marked, folder)
    return target
