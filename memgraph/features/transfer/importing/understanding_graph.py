"""An Understanding Graph project: reasoning nodes, edges, documents and sources, with their revisions."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.features.documents.editing import make_document
from memgraph.features.documents.sources import source_resources
from memgraph.features.transfer.importing.files import as_list, as_text, as_time, json_values
from memgraph.features.transfer.importing.leftovers import add_properties, keep_other_fields, keep_unread_time
from memgraph.features.transfer.importing.plan import Plan, State, closed, forgotten, make_node
from memgraph.features.transfer.importing.understanding_database import Row, read_tables
from memgraph.features.transfer.importing.understanding_history import History, revision_notes
from memgraph.features.transfer.importing.understanding_solvers import add_solvers
from memgraph.features.transfer.importing.vocabulary import GENERIC_RELATION, Vocabulary
from memgraph.graph.documents import tree
from memgraph.graph.links import WORLD_CHANGE, make_link
from memgraph.graph.references import add_references
from memgraph.graph.schema import RESERVED_TRIGGER
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold

_REVISED = ("title", "trigger", "why", "understanding", "content", "summary")
_COLUMNS = {"id", "why", "active", "version", "revisions", "created_at", "updated_at", "commit_id"}
_COLUMNS |= {"conversation_id", "tool_call_id"}
_EDGE_COLUMNS = {*_COLUMNS, "from_id", "to_id", "type", "explanation"}
_NODE_COLUMNS = {*_COLUMNS, *_REVISED, "archived_at", "archive_reason", "validated", "source_elements", "references"}
_NODE_COLUMNS |= {"metadata", "level", "is_doc_root", "file_type", "last_accessed", "access_count"}
_DOCUMENT_WHY = "Document node"


def read(path: Path, plan: Plan) -> None:
    tables = read_tables(path, plan)
    if (meta := path.with_name("meta.json")).is_file():
        try:
            about = next((value for _, value in json_values(meta, plan.read_text(meta))), None)
            plan.goal = plan.clean(as_text(about.get("goal"))) if isinstance(about, dict) else ""
        except InvalidInput:
            plan.leave_out("The project's goal, as its file is malformed", meta.name)
    for source in tables["text_sources"]:
        _measure_reading(source, plan)
    reader = _Reader(plan, plan.clean(tables))
    reader.read()


def _measure_reading(source: Row, plan: Plan) -> None:
    """The position counts UTF-16 units of the text before redaction; memgraph counts characters."""
    units = source.get("position") if isinstance(source.get("position"), int) else 0
    done = as_text(source.get("content")).encode("utf-16-le")[: max(units or 0, 0) * 2].decode("utf-16-le", "ignore")
    source["position"] = len(plan.clean(done))


def _is_active(row: Row) -> bool:
    return fold(as_text(row.get("active"))) not in ("0", "false")


def _is_thinking(row: Row) -> bool:
    """A thought that was set into a document may say so only by its file type."""
    return RESERVED_TRIGGER in (fold(as_text(row.get("trigger"))), fold(as_text(row.get("file_type"))))


def _title_column(row: Row) -> str:
    """Older versions call it otherwise."""
    return next((column for column in ("title", "text", "name") if row.get(column)), "title")


def _reference(entry: Any) -> dict[str, str]:
    given = entry if isinstance(entry, dict) else {"url": entry}
    return {key: text for key, value in given.items() if (text := as_text(value))}


def _key(row: Row) -> str:
    return f"{row.get('id')} {row.get('created_at')}"


class _Reader:
    def __init__(self, plan: Plan, tables: dict[str, list[Row]]) -> None:
        self._plan, self._tables = plan, tables
        self._history = History(plan, tables)
        self._vocabulary = Vocabulary(plan, self._history.undated)
        self._rows = {as_text(row.get("id")): row for row in tables["nodes"]}
        self._ids = {name: plan.own_id(_key(row)) for name, row in self._rows.items()}
        self._born = {name: self._history.creation(row) for name, row in self._rows.items()}
        self._reserved = {name for name, row in self._rows.items() if _is_thinking(row)}
        self._targets: dict[tuple[str, str], list[str]] = {}
        for edge in tables["edges"]:
            edge["from_id"], edge["to_id"] = as_text(edge.get("from_id")), as_text(edge.get("to_id"))
            if _is_active(edge) and edge["from_id"] in self._rows and edge["to_id"] in self._rows:
                self._targets.setdefault((edge["from_id"], as_text(edge.get("type"))), []).append(edge["to_id"])
        # What sources add to the nodes that are their roots and passages.
        self._source_ids: dict[str, str] = {}
        self._offsets: dict[str, int] = {}

    def read(self) -> None:
        for source in self._tables["text_sources"]:
            self._source(source)
        superseded = self._superseded()
        for name, row in self._plan.with_progress("nodes", self._rows.items()):
            self._node(name, row, superseded=name in superseded)
        edges = sorted(self._tables["edges"], key=lambda edge: as_text(edge.get("created_at")))
        for edge in self._plan.with_progress("edges", edges):
            self._edge(edge)
        self._bypass_thinking()
        add_solvers(self._plan, self._tables, self._history, self._ids)
        if self._reserved:
            self._plan.remarks.append(
                f"Reserved thinking nodes ({len(self._reserved):,}) and their links came in too, and only "
                "TOOL_MODE=synthetic_reader shows them."
            )

    def _superseded(self) -> set[str]:
        """Archived nodes that memgraph shows as superseded instead of forgotten: a visible node replaces them."""
        found: set[str] = set()
        pending = [name for name, row in self._rows.items() if _is_active(row) and name not in self._reserved]
        while pending:
            for old in self._targets.get((pending.pop(), "supersedes"), ()):
                reason = fold(as_text(self._rows[old].get("archive_reason")))
                if old not in found and not _is_active(self._rows[old]) and reason in ("superseded", ""):
                    found.add(old)
                    pending.append(old)
        return found

    def _node(self, name: str, row: Row, *, superseded: bool) -> None:
        revisions = [revision for revision in as_list(row.get("revisions")) if isinstance(revision, dict)]
        if isinstance(row.get("revisions"), str) and row["revisions"]:
            self._plan.leave_out("The earlier versions of a node, as their JSON is malformed", name)
        step, notes, states = self._born[name], None, []
        for revision in revisions:
            then = row | {field: revision[field] for field in _REVISED if field in revision}
            if "content" not in revision and self._is_document(name, row):
                then["content"] = then.get("understanding")  # the only trace of a passage's earlier text
            states.append(State(self._content(name, then, current=False), step, notes))
            step = self._history.change(as_time(revision.get("timestamp")), "Revised", name)
            notes = revision_notes(revision.get("revisionWhy"))
        states.append(State(self._content(name, row, current=True), step, notes))
        if not _is_active(row) and not superseded:
            time = as_time(row.get("archived_at")) or as_time(row.get("updated_at")) or step.time
            gone = forgotten(states[-1].resource, time, as_text(row.get("archive_reason")))
            states.append(State(gone, self._history.change(time, "Archived", name)))
        self._plan.details.update({"revisions": len(revisions), "superseded nodes": int(superseded)})
        self._plan.details["forgotten nodes"] += not _is_active(row) and not superseded
        self._plan.add("nodes", _key(row), states)

    def _is_document(self, name: str, row: Row) -> bool:
        content = row.get("content")
        is_heading = content is not None and (row.get("level") or not row.get("understanding"))
        is_passage = content or is_heading or row.get("is_doc_root") or name in self._source_ids
        return bool(is_passage) and name not in self._reserved

    def _content(self, name: str, row: Row, *, current: bool) -> Resource:
        trigger, content = fold(as_text(row.get("trigger"))), as_text(row.get("content"))
        understanding, why = as_text(row.get("understanding")), as_text(row.get("why"))
        model = "Decision" if trigger == "decision" else "Insight"
        title = as_text(row.get(_title_column(row))).strip() or name
        node = make_node(self._ids[name], model, title, as_time(row.get("created_at")))
        node.set_all(Sys.FORMER_ID, filter(None, [name, self._source_ids.get(name)]))
        if name in self._reserved:
            node.set(Sys.RESERVED, True)
            trigger = RESERVED_TRIGGER
            if content and _take_signatures(node, understanding):
                understanding = content
            node.set("content", content if content and content != understanding and current else None)
        if self._is_document(name, row):
            summary, level, file_type = (as_text(row.get(field)) for field in ("summary", "level", "file_type"))
            is_root = bool(row.get("is_doc_root")) or name in self._source_ids
            make_document(node, content, summary=summary, level=level, is_root=is_root, file_type=file_type)
            node.set(tree.OFFSET, self._offsets.get(name))
            # The server copies each passage into its understanding, where it would go stale.
            repeats = content.startswith(understanding.removesuffix("...")) or understanding == summary
            understanding = "" if repeats else understanding
        else:
            node.set(Sys.REASONING, True)
            node.set("summary", as_text(row.get("summary")) or None)
        node.set("trigger", trigger or None)
        node.set("understanding", understanding or None)
        node.set("why", why if why and why != _DOCUMENT_WHY else None)
        if current:
            self._annotate(node, row)
        return node

    def _annotate(self, node: Resource, row: Row) -> None:
        """What revisions do not record, and so is known only of the last version."""
        references = [reference for entry in as_list(row.get("references")) if (reference := _reference(entry))]
        placed = [r for r in references if "url" in r or r.keys() >= {"project", "nodeId"}]
        add_references(node, placed)
        node.set("otherReferences", [" ".join(r.values()) for r in references if r not in placed] or None)
        metadata = row.get("metadata") or {}
        for key, value in (metadata if isinstance(metadata, dict) else {"metadata": metadata}).items():
            if key == "thought_fluid" and node.flag(Sys.RESERVED):
                node.set(Sys.FLUID, as_text(value))
            else:
                add_properties(node, {key: value}, "metadata")
        elements = [as_text(element) for element in as_list(row.get("source_elements"))]
        node.set("sourceElements", elements or None)
        if row.get("validated") or node.text("trigger") == "serendipity":
            node.set("validated", bool(row.get("validated")))
        if not node.has("createdAt"):
            keep_unread_time(self._plan, node, row.get("created_at"))
        keep_other_fields(self._plan, node, row, {*_NODE_COLUMNS, _title_column(row)})

    def _edge(self, row: Row) -> None:
        plan, source, target, given = self._plan, row["from_id"], row["to_id"], as_text(row.get("type")) or "relates"
        if source not in self._rows or target not in self._rows:
            plan.leave_out("An edge with an end that the project lacks", f"{row.get('id')}: {source} {given} {target}")
            return
        relation, revisions = self._vocabulary.relation(given), as_list(row.get("revisions"))
        ends = self._ids[source], relation, self._ids[target]
        link = make_link(
            plan.link_id(_key(row), *ends, closed=not _is_active(row)), *ends, as_time(row.get("created_at"))
        )
        link.set(Sys.FORMER_ID, as_text(row.get("id")) or None)
        link.set(Sys.RESERVED, bool(self._reserved & {source, target}) or None)
        if relation == GENERIC_RELATION and not plan.view.schema.relation(given):
            link.set("typeAsWritten", given)
        if not link.has("linkCreatedAt"):
            keep_unread_time(plan, link, row.get("created_at"))
        keep_other_fields(plan, link, row, _EDGE_COLUMNS)
        step, notes, states = self._history.between(row, self._born[source], self._born[target]), None, []
        for revision in (*(revision for revision in revisions if isinstance(revision, dict)), None):
            link, then = link.copy(), row | (revision or {})
            for field in ("why", "explanation"):
                link.set(field, as_text(then.get(field)) or None)
            states.append(State(link, step, notes))
            if revision is not None:
                step = self._history.change(as_time(revision.get("timestamp")), "Revised", as_text(row.get("id")))
                notes = revision_notes(revision.get("revisionWhy"))
                plan.details["revisions"] += 1
        if not _is_active(row):
            time = as_time(row.get("updated_at")) or step.time
            step = self._history.change(time, "Disconnected", as_text(row.get("id")))
            states.append(State(closed(link, WORLD_CHANGE, time, time), step))
            plan.details["closed links"] += 1
        plan.add("links", _key(row), states)

    def _bypass_thinking(self) -> None:
        """Where a chain of `next` runs through hidden nodes, the visible ones need a link of their own."""
        for name in self._rows if self._reserved else ():
            direct = [] if name in self._reserved else self._targets.get((name, "next"), [])
            for later in self._beyond_thinking(direct):
                if later != name and later not in direct:
                    key, ends = f"bypass {_key(self._rows[name])} {later}", (self._ids[name], "next", self._ids[later])
                    link = make_link(self._plan.link_id(key, *ends), *ends)
                    self._plan.add("links past thinking", key, [State(link, max(self._born[name], self._born[later]))])

    def _beyond_thinking(self, starts: list[str]) -> list[str]:
        reached = dict.fromkeys(starts)
        pending = [name for name in reached if name in self._reserved]
        while pending:
            for name in self._targets.get((pending.pop(), "next"), ()):
                if name in self._reserved and name not in reached:
                    pending.append(name)
                reached[name] = None
        return [name for name in reached if name not in self._reserved]

    def _source(self, row: Row) -> None:
        plan, text, root = self._plan, as_text(row.get("content")), as_text(row.get("root_node_id"))
        source_id, created = as_text(row.get("id")), as_time(row.get("created_at"))
        loaded = self._history.change(created, "Loaded a source")
        # A source stays in view although its root was archived, or serves another source of the same title.
        usable = root in self._rows and _is_active(self._rows[root]) and root not in self._reserved
        if usable and root not in self._source_ids:
            self._source_ids[root], root_id, passages = source_id, self._ids[root], self._passages(root, text)
        else:
            root_id, passages = plan.own_id(f"root {_key(row)}"), []
            node = make_node(root_id, tree.DOCUMENT, as_text(row.get("title")).strip() or source_id, created)
            node.set(Sys.FORMER_ID, source_id)
            plan.add(
                "roots made for sources", f"root {_key(row)}", [State(make_document(node, "", is_root=True), loaded)]
            )
        reading, *chunks = source_resources(
            root_id,
            text,
            source_type=as_text(row.get("source_type")),
            position=len(text) if row.get("status") == "completed" else min(row["position"], len(text)),
            last_passage=self._ids[passages[-1]] if passages else None,
            passages=len(passages),
        )
        read_on = self._history.change(as_time(row.get("updated_at")) or created, "Read a source")
        plan.add("sources", f"reading {_key(row)}", [State(reading, read_on)])
        for chunk in chunks:
            plan.add("", f"chunk {chunk.id}", [State(chunk, loaded)])

    def _passages(self, root: str, text: str) -> list[str]:
        """In reading order. Notes where each starts in the text."""
        found, searched = [], 0
        for name in sorted(self._targets.get((root, "contains"), ()), key=lambda name: self._born[name].time):
            content = as_text(self._rows[name].get("content"))
            if content and name not in self._reserved:
                found.append(name)
                if (offset := text.find(content, searched)) >= 0:
                    self._offsets[name], searched = offset, offset + len(content)
        return found


def _take_signatures(node: Resource, understanding: str) -> bool:
    """Signing a thought overwrote its understanding with the signatures, as JSON."""
    signed: Any = None
    with suppress(ValueError, RecursionError):
        signed = json.loads(understanding)
    if not isinstance(signed, dict) or "signatures" not in signed:
        return False
    for entry in as_list(signed["signatures"]):
        if isinstance(entry, dict):
            node.add(
                Sys.SIGNATURE,
                {"agent": as_text(entry.get("agentId")), "contribution": as_text(entry.get("contribution"))},
            )
    return True
