"""The nodes of a Hypergraph repository, or of its JSON exports, in one shape."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from memgraph.features.state.model import MAIN_VIEW
from memgraph.features.transfer.importing.files import (
    as_list,
    as_text,
    as_time,
    json_values,
    malformed,
    read_head,
    too_deep,
    unreadable,
)
from memgraph.features.transfer.importing.plan import Plan
from memgraph.text.decode import decode_unicode
from memgraph.text.front_matter import split_front_matter
from memgraph.text.nesting import DEEPEST, yaml_depths

RECORDS = "record"
SLUG = re.compile(r"[a-z]+-[a-z]+-\d{4}")
_USUAL = {"node_id", "slug", "slug_name", "title", "created_at", "parents", "parent_ids", "summary", "content"}
# YAML forbids the tabs and no-break spaces that editors and web pages put here.
_INDENT = re.compile(r"^[\t\xa0]+", re.MULTILINE)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MOST_ALIASES = 12  # each can double the size of the data


class Page(NamedTuple):
    """One node. `parents` are slugs or node ids."""

    file: Path
    slug: str
    node_id: str
    title: str
    created: datetime | None
    created_as_written: str
    parents: list[str]
    summary: str
    tags: list[str]
    artifacts: list[str]
    body: str
    extras: dict[str, Any]


class Repository(NamedTuple):
    graphs: dict[str, list[Page]]
    config: dict[str, Any]
    tags: Any = None


def load(path: Path, plan: Plan) -> Repository:
    if path.is_file() and path.suffix.lower() not in (".yml", ".yaml"):
        return _from_exports(path, plan)
    folder, file = (path.parent, path) if path.is_file() else (path, path / "config.yml")
    config = _mapping(file, plan.read_text(file), plan) if file.is_file() else {}
    graph_folder, repository = folder / "graph", folder.parent.resolve()
    if named := as_text(config.get("graph_dir")).strip().replace("\\", "/"):
        named_folder = (repository / named).resolve()
        graph_folder = (
            named_folder if named_folder.is_relative_to(repository) and named_folder.is_dir() else graph_folder
        )
    graphs = {
        kind.name: [*_pages_in(kind, plan)]
        for kind in (sorted(graph_folder.iterdir()) if graph_folder.is_dir() else ())
        if kind.is_dir() and not kind.name.startswith(".")
    }
    if not any(graphs.values()):
        raise unreadable(path, f"there are no node files in {graph_folder}", "Import its record.json instead")
    for kind in (RECORDS, MAIN_VIEW) if file.is_file() else ():
        root = config.get(f"{kind}_root")
        slug = as_text(root.get("slug") if isinstance(root, dict) else root).strip()
        if not slug:
            raise unreadable(file, f"it names no {kind}_root slug, so it was cut short or is not Hypergraph's")
        if slug not in {page.slug for page in graphs.get(kind, ())}:
            raise unreadable(file, f"its {kind}_root, {slug}, is not in {graph_folder / kind}")
    tags = folder / "tags.yml"
    return Repository(graphs, config, _yaml(tags, plan.read_text(tags), plan) if tags.is_file() else None)


def _yaml(file: Path, text: str, plan: Plan) -> Any:
    """Every scalar stays text, so a title such as No or 1.10 is not reinterpreted."""
    text = _INDENT.sub(lambda indent: indent[0].replace("\xa0", " ").expandtabs(2), text.replace(":\xa0", ": "))
    text = re.sub(r"\A\s*```\w*\n(.*)```\s*\Z", r"\1", text, flags=re.DOTALL)
    try:
        _refuse_costly_yaml(file, text)
        return plan.clean(yaml.load(text, _LOADER))
    except yaml.YAMLError as error:
        raise malformed(file, text, f"its YAML is cut short or malformed ({' '.join(str(error).split())})") from error


def _refuse_costly_yaml(file: Path, text: str) -> None:
    """By its events, since building deep YAML overflows the stack."""
    for depth, aliases in yaml_depths(text, _LOADER):
        if depth > DEEPEST:
            raise too_deep(file)
        if aliases > _MOST_ALIASES:
            raise unreadable(file, "its YAML has too many aliases", "Write the values out")


def _mapping(file: Path, text: str, plan: Plan) -> dict[str, Any]:
    if not isinstance(data := _yaml(file, text, plan), dict):
        raise unreadable(file, "it has no YAML keys, so it was cut short or is not Hypergraph's")
    return {key: value for key, value in data.items() if value not in ("", "null", "~")}


def _pages_in(folder: Path, plan: Plan) -> Iterator[Page]:
    files = (file for file in folder.rglob("*.md") if not file.name.startswith(".") and file.is_file())
    # Of a node and its copy, the one named after the slug comes first, and so is the one that is kept.
    for file in sorted(files, key=lambda file: (not SLUG.fullmatch(file.stem), file)):
        text = plan.read_text(file)
        front, body = split_front_matter(text)
        if front is not None:
            yield _page(file, _mapping(file, front, plan), plan.clean(body))
        elif SLUG.fullmatch(file.stem) or text.lstrip().startswith("---"):
            raise unreadable(file, "it has no whole front matter between two --- lines, so it was probably cut short")
        else:
            plan.leave_out("A Markdown file that is no node", f"{folder.name}/{file.name}")


def _page(file: Path, fields: dict[str, Any], body: str) -> Page:
    names = fields.get("slug"), fields.get("slug_name"), file.stem if file.suffix == ".md" else fields.get("node_id")
    if not (slug := next((name.strip() for name in names if isinstance(name, str) and name.strip()), "")):
        raise unreadable(file, "a node has neither a slug nor a node_id")
    tags, artifacts = ([_label(entry) for entry in as_list(fields.get(key))] for key in ("tags", "artifacts"))
    created = as_text(fields.get("created_at") or fields.get("created"))
    return Page(
        file,
        slug,
        as_text(fields.get("node_id")),
        as_text(fields.get("title")).strip() or slug,
        as_time(created),
        created,
        [as_text(parent) for parent in as_list(fields.get("parents") or fields.get("parent_ids"))],
        as_text(fields.get("summary")),
        tags,
        artifacts,
        body,
        {key: value for key, value in fields.items() if key not in {*_USUAL, "tags", "artifacts"} and value},
    )


def _label(entry: Any) -> str:
    return as_text(entry.get("name") or entry.get("path") or entry if isinstance(entry, dict) else entry)


def _from_exports(path: Path, plan: Plan) -> Repository:
    """Claims cite records, so the other exports in the folder come too."""
    files = [path]
    if path.stem in (RECORDS, MAIN_VIEW):
        files += [file for file in sorted(path.parent.glob("*.json")) if file != path]
    graphs = {}
    for file in files:
        needed = file == path or file.stem in (RECORDS, MAIN_VIEW)
        if not needed and '"exported_at"' not in decode_unicode(read_head(file, 1_600), "replace")[:400]:
            continue
        export = next((value for _, value in json_values(file, plan.read_text(file))), None)
        nodes = export.get("nodes") if isinstance(export, dict) else None
        if not isinstance(nodes, list) or not all(isinstance(node, dict) for node in nodes):
            raise unreadable(file, "it has no list of nodes", "Write it again with `hypergraph export`")
        pages = [_page(file, node, as_text(node.get("content")).replace("\r\n", "\n")) for node in plan.clean(nodes)]
        is_view = any(re.search(r"(?m)^## Reconciliation", page.body) for page in pages if not page.parents)
        if file.stem in (RECORDS, MAIN_VIEW) or (is_view and file != path):
            graphs[file.stem] = pages
        elif file == path:
            graphs[MAIN_VIEW if is_view else RECORDS] = pages
    return Repository(graphs, {})
