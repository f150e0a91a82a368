"""Changes a project's files one at a time, and keeps an account of what it did and could not do."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from memgraph.facades.setup import files
from memgraph.facades.setup.files import Document, Edited, TextFile, Unusable
from memgraph.facades.setup.vacancies import Vacancies
from memgraph.facades.shared.environment import user_folder
from memgraph.storage.git import ask_git


class Editor:
    def __init__(self, root: Path, *, dry_run: bool, force: bool) -> None:
        self.root = root
        self.dry_run = dry_run
        self.force = force
        self.changes: list[str] = []
        self._places: dict[Path, tuple[int, bool]] = {}  # each file's line in `changes`, and whether it was there
        self.notes: list[str] = []
        self.problems: list[str] = []
        # Files that are the user's and not the project's, which a link may lead anywhere.
        self.per_user_files: set[Path] = set()
        self._pending: dict[Path, str | None] = {}
        self._vacancies = Vacancies(user_folder())

    def shown(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)

    def note(self, line: str) -> None:
        if line not in self.notes:
            self.notes.append(line)

    def text(self, path: Path) -> str:
        """With the changes so far. Empty if it cannot be read."""
        try:
            return self._pending.get(path.resolve(), TextFile.read(path).text) or ""
        except Unusable:
            return ""

    def document(self, path: Path) -> Document:
        """Empty if it cannot be read."""
        try:
            return files.parse_document(path, self.text(path))
        except Unusable:
            return {}

    def is_link_as_text(self, path: Path) -> bool:
        """Where git cannot make links, as on most of Windows, it writes a file that holds the link's target."""
        text = self.text(path)
        if not text or "\n" in text or path.is_symlink():
            return False
        return (ask_git(path.parent, "ls-files", "--stage", "--", path.name) or "").startswith("120000 ")

    def set_block(self, path: Path, body: str | None, comment: str = files.MARKDOWN_COMMENT) -> None:
        if body or "memgraph" in self.text(path):
            self.edit(path, partial(files.with_block, body=body, force=self.force, comment=comment))

    def set_copy(self, path: Path, original: str | None, comment: str = files.MARKDOWN_COMMENT) -> None:
        if original or files.is_copy(self.text(path)):
            self.edit(path, partial(files.as_copy, original=original, force=self.force, comment=comment))

    def edit_document(self, path: Path, change: Callable[[Document], None]) -> None:
        careful = partial(self._vacancies.keep_in_document, path, change=change)
        self.edit(path, lambda text: files.edit_document(path, text, careful))

    def edit(self, path: Path, change: Callable[[str | None], str | None]) -> None:
        try:
            real = path.resolve()
            is_projects = path.is_relative_to(self.root) and path not in self.per_user_files
            if is_projects and self.root != Path.home() and not real.is_relative_to(self.root.resolve()):
                raise Unusable(f"a symbolic link leads it out of the project, to {real}")
            file = TextFile.read(path)
            before = self._pending.get(real, file.text)
            after = self._vacancies.keep_file(path, before, change(before))
            if after == before:
                return
            if self.is_link_as_text(path):
                raise Unusable(
                    "git has it as a symbolic link, which an edit would break; check it out with core.symlinks"
                )
            if not self.dry_run:
                file.save(after)
                self._vacancies.save()
                if after is None:
                    self._remove_empty_folders(path.parent)
            place, was_there = self._places.setdefault(real, (len(self.changes), before is not None))
            verb = "remove" if after is None else "update" if was_there else "create"
            done = f"Would {verb}" if self.dry_run else f"{verb.capitalize()}d"
            self.changes[place : place + 1] = [f"{done} {self.shown(path)}"]
            self._pending[real] = after
        except Edited:
            self.note(f"Kept {self.shown(path)}: it has been edited. --force overrules that.")
        except (Unusable, OSError) as error:
            reason = f"cannot write it: {error.strerror}" if isinstance(error, OSError) else error
            problem = f"Left {self.shown(path)} alone: {reason}. Mend it and run this again."
            if problem not in self.problems:
                self.problems.append(problem)

    def _remove_empty_folders(self, folder: Path) -> None:
        with suppress(OSError):
            while folder != self.root and folder.is_relative_to(self.root):
                folder.rmdir()
                folder = folder.parent
