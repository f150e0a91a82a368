"""Artifacts and tags: the two things about a record that may change."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from memgraph.errors import InvalidInput, NotFound, Refused
from memgraph.features.state import queries
from memgraph.features.state.model import RECORD, SEALED, Tag, WorkRecord
from memgraph.features.state.repository import missing_artifacts
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count, first_few

RECORD_GRAPH = "record"


def _record(view: View, reference: str) -> Resource:
    node = resolve(view, reference)
    if not (resource := view.content(node.id)).flag(SEALED):
        raise InvalidInput(f"{view.mention(node)} is no {RECORD}, and artifacts belong on records. Name a record.")
    return resource


def list_artifacts(view: View, root: Path | None, reference: str | None) -> Result:
    records = [WorkRecord.of(_record(view, reference))] if reference else queries.records(view)
    rows = [
        {"record": record.id, "name": record.title, "path": path, "missing": bool(missing_artifacts(root, [path]))}
        for record in records
        for path in record.artifacts
    ]
    lines = [f"{view.short(str(row['record']))} {row['path']}{' (missing)' if row['missing'] else ''}" for row in rows]
    return Result("\n".join(lines) or "No artifacts.", artifacts=rows)


def change_artifacts(tx: Transaction, reference: str, add: Sequence[str] = (), remove: Sequence[str] = ()) -> Result:
    record = _record(tx, reference)
    held = record.texts(Sys.ARTIFACT)
    if unknown := [path for path in remove if path not in held]:
        raise NotFound(f"The record has no artifact {unknown[0]!r}. It has: {first_few(held, 10) or 'none'}.")
    record.set_all(Sys.ARTIFACT, {*held} - {*remove} | {*add})
    tx.put(record)
    now = record.texts(Sys.ARTIFACT)
    return Result(f"Artifacts of {tx.short(record.id)}: {first_few(now, 10) or 'none'}.", id=record.id, artifacts=now)


def _uses(view: View, graph: str) -> Counter[str]:
    if graph == RECORD_GRAPH:
        return Counter(tag for record in queries.records(view) for tag in record.tags)
    return Counter(tag for claim in queries.claims(view, queries.require_view(view, graph)) for tag in claim.tags)


def list_tags(view: View, graph: str) -> Result:
    uses, defined = _uses(view, graph), {tag.name: tag for tag in queries.tags(view) if tag.graph == graph}
    names = sorted(uses.keys() | defined.keys())
    lines = [
        f"{name}: {count(uses[name], 'use')}{'' if name in defined else ' (not in the vocabulary)'}" for name in names
    ]
    rows = [
        {
            **(defined[name].options if name in defined else {}),
            "name": name,
            "uses": uses[name],
            "defined": name in defined,
        }
        for name in names
    ]
    return Result("\n".join(lines) or "No tags.", tags=rows)


def add_tag(tx: Transaction, name: str, graph: str, options: Mapping[str, Any]) -> Result:
    if not (name := name.strip()) or len(name) > 100 or not name.isprintable():
        raise InvalidInput("A tag's name is one line of 1 to 100 characters.")
    tag = Tag(name, graph if graph == RECORD_GRAPH else queries.require_view(tx, graph))
    earlier = Tag.of(stored).options if (stored := tx.get(tag.id)) else {}
    tx.put(tag._replace(options={**earlier, **{key: value for key, value in options.items() if value}}).resource())
    tx.message = f"Define the tag {name}"
    return Result(f"The tag {name} is in the vocabulary.", id=tag.id, name=name)


def remove_tag(tx: Transaction, name: str, graph: str, force: bool) -> Result:
    tag = Tag(name.strip(), graph)
    if not tx.get(tag.id):
        raise NotFound(f"The vocabulary has no tag {clip(name, 80)!r}. `memgraph tags list` shows it.")
    if (uses := _uses(tx, graph)[tag.name]) and not force:
        raise Refused(f"The tag {tag.name} has {count(uses, 'use')}. Pass --force; the nodes keep their tag.")
    tx.remove(tag.id)
    tx.message = f"Drop the tag {tag.name}"
    return Result(f"The tag {tag.name} is out of the vocabulary.", name=tag.name)
