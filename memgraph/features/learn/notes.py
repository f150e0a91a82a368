"""Other agents' rules and memories, each cut into notes that can be read alone."""

import posixpath
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from memgraph.features.learn.item import Item, Reading, Unreadable, pack
from memgraph.features.learn.outline import CODE, HEADING, ITEM, Block, Outline, outline_of, plain, read_text
from memgraph.features.learn.recalled import without_recalled
from memgraph.features.learn.repository import Repository
from memgraph.features.learn.sources import is_fixture
from memgraph.graph.learned import EVERY_CLIENT, FACT, PREFERENCE
from memgraph.limits import Limits
from memgraph.storage.ids import derived_id
from memgraph.text.decode import decode_unicode
from memgraph.text.wording import clip

CLAUDE_CODE = "claude-code"
# By the end of its path, the clients that load a file themselves.
_LOADED_BY = {
    r"CLAUDE(\.local)?\.md|\.claude/rules/.*": (CLAUDE_CODE,),
    r"AGENTS(\.override)?\.md": ("codex", "copilot", "opencode", "cursor", "vscode", "windsurf"),
    r"GEMINI\.md": ("gemini",),
    r"\.cursorrules|\.cursor/rules/.*": ("cursor",),
    r"\.windsurfrules|\.windsurf/rules/.*": ("windsurf",),
    r"\.github/(copilot-instructions\.md|instructions/.*)": ("copilot", "vscode"),
}
_OWN_BLOCK = re.compile(r"(?s)memgraph:begin\b.*?(memgraph:end|\Z)")
_IMPORT = re.compile(r"(?:^|(?<=\s))@([\w./-]*\w)")
_RELATION = re.compile(r"[-*] [\w -]*\[\[[^\]]*\]\]$")
_LONGEST_NOTE, _LONGEST_MEMORY, _SHORTEST_NOTE = 900, 1_500, 50
_DEEPEST_IMPORT = 4


def read_notes(repository: Repository, paths: list[str], memories: list[Path], limits: Limits) -> Reading:
    reading = Reading()
    waiting = [(path, _clients_that_load(path, paths), [path]) for path in paths]
    found: dict[str, Item] = {}
    seen = set()
    while waiting:
        path, clients, chain = waiting.pop(0)  # the chain of imports that leads to it
        outline = None if (path, clients) in seen else _outline(repository.root / path, path, limits, reading)
        seen.add((path, clients))
        if not outline:
            continue
        if CLAUDE_CODE in clients and len(chain) <= _DEEPEST_IMPORT:
            waiting += [(other, (CLAUDE_CODE,), [*chain, other]) for other in _imports(path, outline, repository)]
        for item in _rule_items(path, path if path in paths else chain[0], outline, repository):
            first = found.get(item.key, item)  # CLAUDE.md is often a copy of AGENTS.md, or a link to it
            withheld = {*first.withheld_from, *item.withheld_from, *clients}
            found[item.key] = first._replace(withheld_from=tuple(sorted(withheld)))
    for memory in memories:
        if outline := _outline(memory, str(memory), limits, reading):
            found |= {item.key: item for item in _memory_items(memory, outline, repository)}
    reading.items = list(found.values())
    return reading


def basic_memory_notes(repository: Repository, documents: list[str]) -> list[str]:
    """They may lie in any folder, and are known by their front matter."""
    found = []
    for path in documents:
        if path.endswith(".md") and not is_fixture(path) and repository.holds(path):
            try:
                with (repository.root / path).open("rb") as file:
                    start = decode_unicode(file.read(600), "replace")
            except OSError:
                continue
            if re.match(r"\s*---", start) and re.search(r"(?m)^permalink: *\w", start) and "\ntype:" in start:
                found.append(path)
    return found


def _outline(file: Path, source: str, limits: Limits, reading: Reading) -> Outline | None:
    try:
        text = _OWN_BLOCK.sub("", without_recalled(read_text(file, limits)))
        return outline_of(text, ".md", limits)
    except Unreadable as error:
        reading.unreadable[source] = str(error)
        return None


def _clients_that_load(path: str, paths: list[str]) -> tuple[str, ...]:
    clients = next((names for end, names in _LOADED_BY.items() if re.search(rf"(^|/)({end})$", path)), ())
    rivals = {posixpath.join(posixpath.dirname(path), name) for name in ("CLAUDE.md", ".claude/CLAUDE.md")}
    if path.endswith("AGENTS.md") and rivals.isdisjoint(paths) and "CLAUDE.md" not in paths:
        return (*clients, CLAUDE_CODE)
    return clients


def _imports(path: str, outline: Outline, repository: Repository) -> list[str]:
    prose = " ".join(re.sub(r"`[^`]*`", "", block.text) for block in outline.blocks if block.kind != CODE)
    named = [posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in _IMPORT.findall(prose)]
    return [name for name in named if name.endswith(".md") and name in repository.files and repository.holds(name)]


def _rule_items(path: str, importer: str, outline: Outline, repository: Repository) -> Iterator[Item]:
    """An imported file holds wherever its importer does."""
    is_memory = re.search(r"memories/|memory[-_]bank/|basic-memory/", path) or outline.field("permalink")
    scope = () if is_memory else _scope(importer, outline)
    name = outline.field("title", "name", "description") or posixpath.splitext(posixpath.basename(path))[0]
    for heading, text in _notes(outline.blocks):
        is_listing = text.lstrip().startswith(("```", "~~~", "|"))
        yield Item(
            f"note {derived_id(*scope, *text.split())}",
            FACT if is_memory else PREFERENCE,
            _title(heading or name, text),
            text,
            path,
            files=(*scope, *repository.files_named_in(text)),
            withheld_from=(EVERY_CLIENT,) if is_listing else (),
        )


def _scope(path: str, outline: Outline) -> tuple[str, ...]:
    """The globs that a rule is for, else its folder. None if it is for the whole repository."""
    folder = posixpath.dirname(re.sub(r"(^|/)\.(claude|cursor|windsurf|github|clinerules)/.*", r"\1x", path))
    listed = outline.field("paths", "globs", "applyto").replace("\\", "/")
    globs = [glob.strip(" \"'[]").removeprefix("./").lstrip("/") for glob in re.split(r",(?![^{}]*\})", listed)]
    globs = [glob for glob in globs if glob not in ("", "*", "**", "**/*", "null") and ".." not in glob.split("/")]
    if folder:
        return tuple(f"{folder}/{glob if '/' in glob else '**/' + glob}" for glob in globs) or (folder,)
    return tuple(globs)


def _notes(blocks: list[Block]) -> Iterator[tuple[str, str]]:
    """Each with its heading. A note begins at any paragraph or point, so an edit leaves the others as they were."""
    heading, lead = "", ""
    pieces: list[str] = []

    def finished() -> Iterator[tuple[str, str]]:
        for text in pack(pieces, _LONGEST_NOTE, "\n"):
            if len(plain(_IMPORT.sub("", text)).encode()) >= 12:
                yield heading, text
        pieces.clear()

    for block in blocks:
        if block.kind == HEADING:
            yield from finished()
            heading, lead = block.text, ""
        elif not _RELATION.match(block.text):
            is_waiting = sum(map(len, pieces[:_SHORTEST_NOTE])) < _SHORTEST_NOTE or pieces[-1].rstrip("*").endswith(":")
            if not is_waiting and block.kind != CODE and len(block.text) >= _SHORTEST_NOTE:
                yield from finished()
                pieces += [lead] if lead and block.kind == ITEM else []
            if block.kind != ITEM:  # "Never:" is part of each point below it
                lead = block.text if block.text.rstrip("*").endswith(":") and len(block.text) < 200 else ""
            pieces.append(block.text)
    yield from finished()


def _title(heading: str, text: str) -> str:
    return clip(f"{clip(heading, 40)}: {plain(text).lstrip('-+> ')}", 80)


def _memory_items(file: Path, outline: Outline, repository: Repository) -> Iterator[Item]:
    """One of Claude Code's memories is one note. Its index only lists the others, but may hold notes too."""
    date = datetime.fromtimestamp(int(file.stat().st_mtime), UTC)
    kind = PREFERENCE if outline.field("type").lower() in ("user", "feedback") else FACT
    is_index = file.name == "MEMORY.md"
    blocks = [block for block in outline.blocks if not re.match(r"[-*] +\[[^\]]*\]\([^)]*\.md\)", block.text)]
    name = outline.field("description", "name")
    if name and not is_index:
        texts = pack([block.text for block in blocks] or [name], _LONGEST_MEMORY)
        notes = [(clip(name, 120), text) for text in texts]
    else:
        notes = [(_title(heading or file.stem, text), text) for heading, text in _notes(blocks)]
    for title, text in notes:
        files = repository.files_named_in(text)
        withheld = (CLAUDE_CODE,) if is_index else ()
        key = f"note {derived_id(*text.split())}"
        yield Item(key, kind, title, text, str(file), date, files=files, withheld_from=withheld)
