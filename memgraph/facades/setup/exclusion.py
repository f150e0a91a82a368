"""Keeps files out of git in this clone only, through .git/info/exclude."""

import re
from functools import partial
from pathlib import Path

from memgraph.facades.setup import files
from memgraph.facades.setup.editor import Editor
from memgraph.storage.git import ask_git


def is_tracked(root: Path, path: Path) -> bool:
    return path.exists() and bool(ask_git(root, "ls-files", "--", str(path)))


def exclude_from_git(editor: Editor, excluded: list[Path], ours: list[Path]) -> bool:
    """Of `ours`, exclude just those. Returns whether any is. Other projects of the repository keep their lines."""
    answer = ask_git(editor.root, "rev-parse", "--git-path", "info/exclude", "--show-prefix")
    if not answer:
        return False
    name, _, prefix = answer.partition("\n")
    path = (editor.root / name).resolve()

    def pattern(file: Path) -> str:
        return "/" + re.sub(r"([*?\[\\])", r"\\\1", prefix + editor.shown(file))

    block = re.search(r"(?s)# memgraph:begin[^\n]*\n(.*)# memgraph:end", editor.text(path))
    lines = set(block[1].splitlines()) if block else set()
    lines = (lines - set(map(pattern, ours))) | set(map(pattern, excluded))
    if block or lines:
        editor.edit(path, partial(files.with_block, body="\n".join(sorted(lines)), force=True, comment="# {}"))
    return bool(excluded)
