"""Where a project's context files are, and how they are read, begun and archived."""

import itertools
import os
import re
from pathlib import Path
from typing import NamedTuple

from memgraph.runtime.settings import Settings
from memgraph.storage import durable
from memgraph.storage.stores import DEFAULT_PROJECT, list_projects, project_folder, repository_root
from memgraph.text import decode as encodings

_PENDING = re.compile(r"""(?im)^([ \t]*distilled[ \t]*:[ \t]*)["']?(?:false|no)["']?""")
_OFF = ("0", "false", "off", "no")


class ContextFolder(NamedTuple):
    path: Path
    # In a folder that several projects share: the NAME of the NAME__*.md files to take, or to leave.
    only: frozenset[str] = frozenset()
    others: frozenset[str] = frozenset()
    in_store: bool = False

    def files(self, *, ours: bool = True) -> list[Path]:
        """Oldest first, as their names hold the time."""
        if self.in_store:
            durable.refuse_links(self.path.parent, self.path)
        try:
            with os.scandir(self.path) as listing:
                names = [entry.name for entry in listing if entry.is_file(follow_symlinks=not self.in_store)]
        except OSError:
            return []
        names.sort(key=lambda name: (name.rpartition("__")[2], name))
        markdown = (name for name in names if name.lower().endswith((".md", ".markdown")) and name[0] != ".")
        return [self.path / name for name in markdown if self._is_ours(name) == ours]

    def _is_ours(self, name: str) -> bool:
        owner = name.rpartition("__")[0].casefold()
        return not owner or (owner in self.only if self.only else owner not in self.others)

    def prepare(self) -> None:
        """The folder of a store that is in a repository stays out of git."""
        ignore = self.path / ".gitignore"
        if self.in_store:
            durable.refuse_links(self.path.parent, self.path, ignore)
        self.path.mkdir(parents=True, exist_ok=True)
        if self.in_store and not ignore.exists():
            ignore.write_text("*\n")


def context_folder(settings: Settings, project: str | None = None) -> ContextFolder:
    project = project or settings.project
    if not (shared := settings.options.get("CLAUDE_CONTEXT_DIR")):
        return ContextFolder(project_folder(settings.store, project) / "context", in_store=True)
    path = Path(os.path.abspath(os.path.expanduser(shared)))
    if project == DEFAULT_PROJECT:
        return ContextFolder(path, others=frozenset(map(str.casefold, list_projects(settings.store))) - {project})
    names = {project}
    if settings.working_folder and project == settings.project:
        names.add((repository_root(settings.working_folder) or settings.working_folder).name)
    return ContextFolder(path, only=frozenset(map(str.casefold, names)))


def distills_by_itself(settings: Settings) -> bool:
    switches = (settings.options.get(name, "") for name in ("MEMGRAPH_AUTO_DISTILL", "MEMORY_GRAPH_AUTO_DISTILL"))
    return not settings.read_only and next(filter(None, switches), "on").lower() not in _OFF


def decode(data: bytes) -> str:
    """The text of a context file, without what pasting and joining files leave in it. Raises UnicodeError."""
    text = encodings.decode(data).replace("\ufeff", "").rstrip("\x1a\0")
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
