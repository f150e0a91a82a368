"""Steps that many write operations share."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.graph.links import Linked
from memgraph.graph.properties import own_properties, show_value
from memgraph.graph.references import Reference, check_reference
from memgraph.graph.resolve import find_node
from memgraph.graph.transaction import PROJECT_GRAPH, Transaction
from memgraph.graph.view import View
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.storage.intervals import stated_start
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import clip, day, first_few


def stage_node(
    tx: Transaction,
    node: Resource,
    verb: str,
    *,
    override_twins: bool = False,
    notes: Mapping[str, Any] | None = None,
) -> Result:
    tx.put(node, notes)
    if override_twins:
        tx.twin_overrides.add(node.id)
    staged = tx.node(node.id)
    assert staged is not None
    return Result(f"{verb} {tx.label(staged)}.", id=staged.id, name=staged.name, model=staged.model)


def report_replaced(result: Result, before: Resource, after: Resource) -> None:
    result["replaced"] = _replaced(before, after)
    if losses := [f"{key} (was {clip(show_value(old), 100)!r})" for key, old in result["replaced"].items()]:
        result.text += f" Replaced {first_few(losses, 5)}."


def _replaced(before: Resource, after: Resource) -> dict[str, Any]:
    """The earlier values that are gone. A list that only grew has lost nothing."""
    now, replaced = own_properties(after), {}
    for key, old in own_properties(before).items():
        new = now.get(key)
        only_grew = isinstance(old, list) and isinstance(new, list) and all(entry in new for entry in old)
        if old != new and not only_grew:
            replaced[key] = old
    return replaced


def report_link(tx: Transaction, linked: Linked, why: str | None = None) -> Result:
    link = linked.link
    text = f"{'Linked' if linked.created else 'Already linked:'} {tx.in_words(link)} [link {tx.short(link.id)}]."
    content = linked.content
    start = stated_start(content)
    if start and start > tx.now:
        text += f" It starts {day(start)}."
    if until := content.time("linkValidUntil"):
        text += f" It {'ends' if until > tx.now else 'ended'} {day(until)}."
    if why and not linked.created and why != content.text("why"):
        text += " It keeps its earlier why; edge_update changes that."
    ending = "Then it ends" if start and start > tx.now else "Ended"
    text += "".join(f" {ending} {tx.in_words(earlier)}." for earlier in linked.ended)
    return Result(
        text,
        id=link.id,
        edgeId=link.id,
        created=linked.created,
        ended=[earlier.id for earlier in linked.ended],
    )


def describe_references(tx: Transaction, session: Session, given: list[Reference] | None) -> list[dict[str, Any]]:
    """Pin each reference into another project to its UUID and the node's full id, where they can be found."""
    described = []
    for reference in map(check_reference, given or ()):
        if "project" in reference:
            with suppress(InvalidInput):
                other = session.named(reference["project"])
                reference |= session.read(partial(_pin, reference["nodeId"]), other) if other.indexed else {}
        described.append(reference)
    return described


def _pin(node_reference: str, view: View) -> dict[str, str]:
    about, node = view.get(PROJECT_GRAPH), find_node(view, node_reference)
    return ({"projectId": about.text(Sys.UUID)} if about else {}) | ({"nodeId": node.id} if node else {})
