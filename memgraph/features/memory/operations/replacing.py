"""Find and replace across the text of many nodes."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, TypedDict

from memgraph.errors import InvalidInput
from memgraph.features.memory import queries
from memgraph.graph.documents.soft_references import pin_references
from memgraph.graph.nodes import rename
from memgraph.graph.transaction import Transaction, settle
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.similarity import brief, text_of_lines
from memgraph.storage.resource import Resource
from memgraph.storage.terms import quote
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, count

Field = Literal["title", "name", "understanding", "why", "rationale", "description", "content", "summary"]
_ALL_FIELDS = ("name", "understanding", "why", "rationale", "description", "content", "summary")
_SHOWN, _AROUND = 30, 30


class Replacement(TypedDict):
    find: str
    replace: str


@operation(
    Kind.WRITE, listed={FULL}, example={"find": "queue", "replace": "job queue", "fields": ["title"], "preview": False}
)
def graph_bulk_replace(
    tx: Transaction,
    *,
    find: str | None = None,
    replace: str | None = None,
    replacements: list[Replacement] | None = None,
    fields: list[Field] | None = None,
    caseSensitive: bool = False,
    preview: bool = True,
) -> Result:
    """Replace plain text in all current nodes, as one commit. It only previews unless preview is false.

    Several replacements are made at once, the longest match first, so none sees another's result. Earlier text stays
    in the revisions, and a changed name still finds its node. Source passages, records and state are left alone.

    Args:
        find: The text to find. Nothing in it is a pattern.
        replace: What to put there; may be empty.
        replacements: Several, each with `find` and `replace`.
        fields: Where to look. Default: all of them.
        caseSensitive: Match letter case exactly.
        preview: Only show what would change.
    """
    pairs = [(entry["find"], entry["replace"]) for entry in replacements or ()]
    if find is not None and replace is not None:
        pairs.insert(0, (find, replace))
    if not pairs or (find is None) != (replace is None) or not all(old for old, _ in pairs):
        raise InvalidInput('Give find and replace (which may be ""), or replacements. No find may be empty.')
    tx.project.limits.check("max_operations", len(pairs), "Replacements", "Split them up.")
    pairs.sort(key=lambda pair: -len(pair[0]))
    flags = re.NOFLAG if caseSensitive else re.IGNORECASE
    pattern = re.compile("|".join(f"({re.escape(old)})" for old, _ in pairs), flags)
    stored_form = re.compile("|".join(re.escape(quote(old)[1:-1]) for old, _ in pairs), flags)
    names = list(dict.fromkeys("name" if field == "title" else field for field in fields or _ALL_FIELDS))

    def substitute(match: re.Match[str]) -> str:
        return pairs[(match.lastindex or 1) - 1][1]

    edited, changes, kept = [], [], 0
    for node in queries.current_nodes_matching(tx, stored_form):
        if found := list(_edit(node, names, pattern, substitute, tx.project.limits.max_field_bytes)):
            if _is_fixed(node):
                kept += 1
            else:
                edited.append(node)
                changes += found
    lines = [f"{brief(tx, change.id)} {change.field}: {change.before} => {change.after}" for change in changes[:_SHOWN]]
    if not preview:
        tx.project.limits.check("max_operations", len(edited), "Nodes to change", "Narrow fields or the text to find.")
        tx.message = clip("Replace " + ", ".join(f"{old!r} with {new!r}" for old, new in pairs), 200)
        for node in edited:
            if node.type == "Document":
                pin_references(tx, node)
            tx.put(node, {"why": tx.message})
    total = sum(change.count for change in changes)
    return Result(
        text_of_lines(
            f"{'Would make' if preview else 'Made'} {count(total, 'replacement')} in {count(len(edited), 'node')}."
            + (" Repeat with preview=false to make them." if preview and total else ""),
            *lines,
            f"and {count(len(changes) - _SHOWN, 'more field')}" if len(changes) > _SHOWN else "",
            f"Left alone: {count(kept, 'node')} (source passages, records or state)." if kept else "",
        ),
        preview=preview,
        replaced=total,
        changes=changes,
        skipped=kept,
    )


def _is_fixed(node: Resource) -> bool:
    """A passage stays as it was read, a record as it was written, and only reconciling writes state."""
    return node.has(Sys.OFFSET) or node.type in ("Record", "State", "DeadEnd")


def _edit(
    node: Resource,
    names: list[str],
    pattern: re.Pattern[str],
    substitute: Callable[[re.Match[str]], str],
    most_bytes: int,
) -> Iterator[Record]:
    for name in names:
        if not isinstance(old := node.value(name), str) or not (matches := list(pattern.finditer(old))):
            continue
        if (
            len(old.encode()) + sum(len(substitute(match).encode()) - len(match[0].encode()) for match in matches)
            > most_bytes
        ):
            raise InvalidInput(
                f"The {name} of {node.text('name')!r} would pass {most_bytes:,} bytes. Use a shorter replacement.",
                code="limit",
            )
        if (new := pattern.sub(substitute, old)) != old:
            if name == "name":
                rename(node, new)
            else:
                node.set(name, new)
                settle(node, name)
            start = max(matches[0].start() - _AROUND, 0)
            before, after = ("…" * bool(start) + clip(text[start:], 3 * _AROUND) for text in (old, new))
            yield Record(id=node.id, field=name, count=len(matches), before=before, after=after)
