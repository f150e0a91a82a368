"""Tells from a path which system's data it holds."""

import re
from pathlib import Path
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.features.transfer.backup import BACKUP
from memgraph.features.transfer.importing.claude_memory_graph import SITE
from memgraph.features.transfer.importing.files import read_head, unreadable
from memgraph.features.transfer.importing.rdf import SYNTAXES
from memgraph.storage.stores import STORE_FOLDER, list_projects, project_folder
from memgraph.text.decode import decode_unicode

# Commits name these kinds, so they never change.
TITLES = {
    "understanding-graph": "Understanding Graph project",
    "claude-memory-graph": "claude-memory-graph store",
    "hypergraph": "Hypergraph",
    "server-memory": "Memory server file",
    "rdf": "RDF",
    "backup": "memgraph history",
}
_HEAD_BYTES = 65_536
_PACKED = (b"\x1f\x8b", b"PK\x03\x04", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")  # gzip, zip, bzip2, xz, zstd
_DRAWING = re.compile(r'\{\s*"project":\s*"[^"]*",\s*"directed":\s*true,\s*"multigraph":')
_IN_A_FOLDER = (
    "store.db",
    "graph.nq",
    "store/graph.nq",
    "memory.jsonl",
    "memory.json",
)
_EXPECTED = (
    "Give an Understanding Graph project or projects folder, claude-memory-graph's graph.nq, a Hypergraph repository "
    "or its record.json, a memory.jsonl, a memgraph backup, or RDF (.nq, .trig, .ttl, .nt, .jsonld)"
)


class Source(NamedTuple):
    kind: str
    path: Path
    # Each project of a projects folder goes to the project of its name.
    project: str | None = None


def detect(path: Path) -> list[Source]:
    try:
        return _in_folder(path) if path.is_dir() else [_file(path)]
    except OSError as error:
        raise unreadable(path, error.strerror or str(error), "Check the path and its permissions") from error


def _in_folder(folder: Path) -> list[Source]:
    for own in (folder / ".hypergraph", folder):
        if (own / "config.yml").is_file() and (own.name == ".hypergraph" or (own / "graph").is_dir()):
            return [Source("hypergraph", own)]
        if (own / "graph" / "record").is_dir():
            return [Source("hypergraph", own)]
    for name in (*_IN_A_FOLDER, "record.json", "state.json"):
        if (folder / name).is_file():
            return [_file(folder / name)]
    if databases := sorted(folder.glob("*/store.db")) or sorted(folder.glob("projects/*/store.db")):
        return [Source("understanding-graph", file, _project_name(file.parent)) for file in databases]
    if (folder / "commits").is_dir():
        return [Source("backup", folder)]
    for store in (folder, folder / STORE_FOLDER):
        if projects := list_projects(store):
            raise unreadable(folder, "it is a whole memgraph store", f"Give one project, such as {store / projects[0]}")
    raise unreadable(folder, "no known store is in that folder", _remedy(folder))


def _remedy(path: Path) -> str:
    for folder in path.parents[:4]:
        if folder.name == ".hypergraph":
            return f"Give the whole repository, {folder.parent}"
    for name in (*_IN_A_FOLDER, ".hypergraph"):
        if (beside := path.parent / name) != path and beside.exists():
            return f"Did you mean {beside}? If not: {_EXPECTED[0].lower()}{_EXPECTED[1:]}"
    return _EXPECTED


def _project_name(folder: Path) -> str:
    name = re.sub(r"[^\w-]+", "-", folder.name).strip("-")[:90] or "project"
    try:
        project_folder(folder, name)
    except InvalidInput:
        return f"{name}-project"
    return name


def _file(path: Path) -> Source:
    if path.exists() and not path.is_file():
        raise unreadable(path, "it is neither a file nor a folder", "Save the data to a file first")
    data, suffix = read_head(path, _HEAD_BYTES), path.suffix.lower()
    if data.startswith(b"SQLite format 3") or suffix == ".db":
        return Source("understanding-graph", path)
    if data.startswith(_PACKED):
        raise unreadable(path, "it is compressed", "Unpack it, and give what was in it")
    head = decode_unicode(data, "replace").lstrip("\ufeff \t\r\n")
    if not head and len(data) < _HEAD_BYTES:
        raise unreadable(path, "it is empty", "Import a whole copy")
    if suffix in (".yml", ".yaml"):
        return Source("hypergraph", path)
    if _DRAWING.match(head):
        raise unreadable(
            path,
            "it is memgraph's export for renderers, which holds only part of a project",
            "Import a file from `memgraph export --history` instead",
        )
    if head.startswith(("{", "[")) and (kind := _kind_of_json(head, suffix)):
        return Source(kind, path)
    if re.search(rf"(?m)^{BACKUP} ", head):
        return Source("backup", path)
    if re.search(rf"(?m)^<{re.escape(SITE)}.*<{re.escape(SITE)}graph/", head) or head.startswith(f"<{SITE}"):
        return Source("claude-memory-graph", path)
    if suffix in SYNTAXES or re.search(r"(?im)^\s*(<\w+:[^\s>]*>\s|_:|@?prefix\s|@?base\s)", head):
        return Source("rdf", path)
    if suffix == ".jsonl" or '"entityType"' in head:
        return Source("server-memory", path)
    raise unreadable(path, "it is in no format that memgraph reads", _remedy(path))


def _kind_of_json(head: str, suffix: str) -> str | None:
    """By its keys, since a file that was cut short should still get its own reader's error."""
    keys = set(re.findall(r'(?<!\\)"([@\w]+)"\s*:', head))
    is_linked_data = suffix == ".jsonld" or ("@context" in keys and suffix != ".jsonl")
    if keys & {"entityType", "relationType", "observations", "entities"} and not is_linked_data:
        return "server-memory"
    if is_linked_data or keys & {"@context", "@id", "@graph", "@type"}:
        return "rdf"
    if keys & {"slug_name", "exported_at"}:
        return "hypergraph"
    return "server-memory" if suffix == ".jsonl" or head.startswith('{"type"') else None
