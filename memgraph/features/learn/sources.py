"""Where the sources lie. This runs even when nothing is new, so it opens none of them."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memgraph.features.learn.repository import Repository
from memgraph.storage.stores import git_folders
from memgraph.text.decode import decode_unicode

RECORDS, NOTES, ISSUES, HISTORY = "records", "notes", "issues", "history"
KEP_METADATA = "kep.yaml"
_DOCUMENTS = (".md", ".mdx", ".mdc", ".markdown", ".qmd", ".md.erb", ".rst", ".adoc")
_FIXTURE_FOLDER = (
    r"(?i)(?:^|/)(?:(?:[\w.]*[-_.])?(?:tests?|fixtures?|testdata|test[-_]?data|snapshots?|mocks?)_*|e2e|"
    r"_?templates?|examples?|samples?|skeleton|scaffold|assets|node_modules|vendor|third[-_]party|\{\{.*?\}\})/"
)
_NOT_OURS = r"(?i)(?:^|/)(?:_*fixtures?_*|test[-_]?data|_?templates?|node_modules|vendor|third[-_]party|\.memgraph)/"
_NOTE = (
    r"(?:^|/)(?:(?:CLAUDE(?:\.local)?|AGENTS(?:\.override)?|GEMINI)\.md|\.cursorrules|\.clinerules|\.windsurfrules|"
    r"\.github/copilot-instructions\.md|(?:\.claude/rules|\.cursor/rules|\.serena/memories|\.clinerules|"
    r"\.windsurf/rules|\.github/instructions|memory[-_]bank|\.?basic-memory)/.*\.mdc?)$"
)
# People keep these out of git, so its listing may lack them.
_PRIVATE_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", ".claude/CLAUDE.md")
_PRIVATE_FOLDERS = (".claude/rules", ".cursor/rules", ".serena/memories", ".clinerules", "memory-bank")
_BEADS = (".beads/issues.jsonl", ".beads/beads.jsonl")
_LONGEST_SLUG = 200


class Clients(NamedTuple):
    """The folders in which agents keep memories and transcripts."""

    claude: Path | None = None
    codex: Path | None = None
    home: Path | None = None


class Group(NamedTuple):
    """Sources that are read together, and again when the stamp has changed."""

    name: str  # RECORDS, HISTORY, NOTES, ISSUES, or the path of a transcript
    stamp: str
    paths: list[str]  # in the repository
    outside: list[Path]
    named: bool = False  # by the user, as a transcript of this repository


def repository_groups(repository: Repository, clients: Clients) -> list[Group]:
    root, all_documents, rules = repository.root, documents(repository), notes(repository)
    memories, issues = auto_memories(repository, clients), beads(repository)
    of_documents = stamp(all_documents, root)
    metadata = sorted(path for path in repository.files if path.endswith(f"/{KEP_METADATA}"))
    return [
        Group(RECORDS, f"{of_documents} {stamp(metadata, root)}", all_documents, []),
        Group(NOTES, f"{of_documents} {stamp([*rules, *memories], root)}", rules, memories),
        Group(ISSUES, stamp(issues, root), issues, []),
        Group(HISTORY, f"{repository.head} {stamp(['shallow'], git_folders(root).common)}", [], []),
    ]


def transcript_group(file: Path, *, named: bool) -> Group:
    return Group(str(file), stamp([file], file.parent), [], [file], named)


def is_fixture(path: str) -> bool:
    return bool(re.search(_FIXTURE_FOLDER, path))


def documents(repository: Repository) -> list[str]:
    return sorted(path for path in repository.files if path.lower().endswith(_DOCUMENTS))


def is_note(path: str) -> bool:
    """Whether the name says that it holds an agent's rules or memories."""
    return bool(re.search(_NOTE, path)) and not re.search(_NOT_OURS, path)


def notes(repository: Repository) -> list[str]:
    root = repository.root
    listed = [path for path in repository.files if path.endswith((".md", ".mdc", "rules"))]
    private = [path.relative_to(root).as_posix() for folder in _PRIVATE_FOLDERS for path in _below(root / folder, "")]
    return sorted(path for path in {*listed, *private, *_PRIVATE_FILES} if is_note(path) and repository.holds(path))


def beads(repository: Repository) -> list[str]:
    return [path for path in _BEADS if repository.holds(path)][:1]


def auto_memories(repository: Repository, clients: Clients) -> list[Path]:
    if not clients.claude:
        return []
    folders = [folder / "memory" for folder in _claude_folders(repository, clients.claude, subfolders=False)]
    # Only the user's own settings may move it: a repository's could point anywhere.
    try:
        moved = json.loads(decode_unicode((clients.claude / "settings.json").read_bytes()))["autoMemoryDirectory"]
        folders.append(clients.home / moved[2:] if clients.home and moved.startswith("~/") else Path(moved))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return sorted({path for folder in folders if folder.is_absolute() for path in _below(folder, ".md")})


def transcripts(repository: Repository, clients: Clients, folders: Iterable[Path]) -> list[Path]:
    """Those that may be about the repository. Only their rows can tell."""
    places = [*folders]
    if clients.claude:
        places += _claude_folders(repository, clients.claude, subfolders=True)
    if clients.codex:
        places += [clients.codex / "sessions", clients.codex / "archived_sessions"]
    found = {path for place in places for path in ([place] if place.is_file() else _below(place, ".jsonl"))}
    return sorted(path for path in found if "subagents" not in path.parts[-3:])


def _claude_folders(repository: Repository, claude: Path, *, subfolders: bool) -> list[Path]:
    """Each is named after a working folder, with a hash in place of the end of a long name."""
    # On Windows an editor spells the drive c:, and a terminal C:.
    slugs = {os.path.normcase(re.sub(r"[^A-Za-z0-9]", "-", str(worktree))) for worktree in repository.worktrees}
    starts = [slug[:_LONGEST_SLUG] for slug in slugs if len(slug) > _LONGEST_SLUG]
    starts += [f"{slug}-" for slug in slugs if subfolders]
    try:
        folders = {os.path.normcase(folder.name): folder for folder in (claude / "projects").iterdir()}
    except OSError:
        return []
    return [folder for name, folder in folders.items() if name in slugs or name.startswith(tuple(starts))]


def _below(folder: Path, suffix: str) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in names if name.endswith(suffix))


def stamp(paths: Iterable[str | Path], root: Path) -> str:
    """Changes when one of the files does."""
    marks = []
    for path in paths:
        try:
            status = os.stat(os.path.join(root, path))
            marks.append((str(path), status.st_size, status.st_mtime_ns))
        except OSError:
            continue
    return f"{len(marks)} {zlib.crc32(repr(marks).encode())}"
