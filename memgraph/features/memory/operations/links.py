"""Operations that open, change and close links."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from memgraph.errors import InvalidInput, NotFound
from memgraph.features.memory.link_dates import end_of, read_dates
from memgraph.graph.extending import define_relation
from memgraph.graph.links import (
    CORRECTION,
    WORLD_CHANGE,
    close_link,
    link_end,
    open_link,
    relation_name,
)
from memgraph.graph.properties import own_properties, refuse_system_keys, set_properties
from memgraph.graph.resolve import resolve
from memgraph.graph.transaction import Transaction
from memgraph.graph.validity import has_not_ended
from memgraph.graph.view import Link
from memgraph.runtime.borrowing import borrow_node
from memgraph.runtime.modes import EVERY_MODE
from memgraph.runtime.registry import Gated, Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.scopes import Scope, private_home
from memgraph.runtime.session import Session
from memgraph.runtime.staging import report_link
from memgraph.storage.intervals import stated_start
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import parse_period
from memgraph.text.wording import day, first_few

_END_IDS = {"fromId": "from", "toId": "to"}


def _home_of_ends(session: Session, arguments: Mapping[str, Any]) -> Scope | None:
    """A link to a private node is private."""
    return private_home(session, *(arguments.get(key) for key in ("source_name", "target_name", "from_", "to")))


def _end(tx: Transaction, session: Session, reference: str, model: str | None = None) -> str:
    return link_end(tx, borrow_node(tx, session, reference, model), model)


def _annotate(tx: Transaction, link_id: str, properties: dict[str, Any]) -> None:
    if properties:
        link = tx.content(link_id)
        set_properties(link, properties)
        tx.put(link)


def _links_between(
    tx: Transaction, source: str, target: str, relation: str | None, *, past: bool = False
) -> list[Link]:
    """The links that hold, which includes those whose end lies ahead; with `past`, the others too."""
    name = tx.schema.require_relation(relation).name if relation else None
    known = [
        link for link in tx.links(source=source, target=target, relation=name, state=None) if link.state != "removed"
    ]
    if found := [link for link in known if past or has_not_ended(tx.content(link.id), tx.now)]:
        return found
    others = [
        tx.in_words(link) for link in {*tx.links(source=source, target=target), *tx.links(source=target, target=source)}
    ]
    raise NotFound(
        f"No open {name + ' ' if name else ''}link goes from {tx.name_of(source)} to {tx.name_of(target)}. "
        + (f"Between them: {first_few(sorted(others), 8, '; ')}." if others else "memory_recall shows their links.")
    )


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases=_END_IDS,
    home=_home_of_ends,
    example={"from": "Poll the queue", "to": "Redis", "type": "uses", "why": "The queue is a Redis list"},
)
def graph_connect(
    tx: Transaction,
    session: Session,
    *,
    from_: str,
    to: str,
    why: Gated,
    type: str | None = None,
    relation: str | None = None,
) -> Result:
    """Link two nodes. It reads as "from type to".

    Args:
        from: The source node.
        to: The target node.
        why: Why they are linked.
        type: The relation, such as learned_from, refines, contradicts or affects. Default: relates.
        relation: The relation in your own words, kept as the link's explanation.
    """
    if not type and relation and tx.schema.relation(relation):
        type, relation = relation, None
    linked = open_link(tx, _end(tx, session, from_), type or "relatesTo", _end(tx, session, to), why=why)
    _annotate(tx, linked.link.id, {"explanation": relation} if relation else {})
    return report_link(tx, linked, why)


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    home=_home_of_ends,
    example={
        "source_name": "Ada",
        "relation": "employedBy",
        "target_name": "Northwind",
        "metadata": {"linkValidFrom": "2026-03-01"},
    },
)
def memory_link(
    tx: Transaction,
    session: Session,
    *,
    source_name: str,
    relation: str,
    target_name: str,
    source_model: str | None = None,
    target_model: str | None = None,
    why: str | None = None,
    metadata: dict[str, Any] | None = None,
    new_relation_description: str | None = None,
    new_relation_verb_forms: list[str] | None = None,
) -> Result:
    """Link two existing nodes: worksOn, employedBy, uses, affects, madeBy, partOf, hasConcept and more.
    metadata.linkValidFrom backdates it. A new relation needs a description and verb forms.

    A single-valued relation (employedBy, assignedTo) ends the source's earlier link when the new one starts.

    Args:
        source_name: The source node.
        relation: The relation. memory_reflect lists them.
        target_name: The target node.
        source_model: The source's model, if its name alone is ambiguous.
        target_model: Likewise for the target.
        why: Why they are linked.
        metadata: Properties of the link, such as `linkValidFrom` or `linkValidUntil`. `since`, `valid_to` and
            the like mean the same.
        new_relation_description: What a relation that the schema lacks means.
        new_relation_verb_forms: How a question would say it, such as "mentors" and "is mentoring".
    """
    if not tx.schema.relation(relation) and (new_relation_description or new_relation_verb_forms):
        define_relation(tx, relation, new_relation_description or "", new_relation_verb_forms or [])
    start, end, properties = read_dates(metadata or {}, tx.now)
    refuse_system_keys(properties)
    properties |= {"why": why} if why else {}
    ends = _end(tx, session, source_name, source_model), _end(tx, session, target_name, target_model)
    linked = open_link(tx, ends[0], relation, ends[1], valid_from=start, valid_until=end)
    _annotate(tx, linked.link.id, properties)
    return report_link(tx, linked)


def _past_interval(intervals: dict[Link, Resource], moment: datetime | None) -> list[Link]:
    held = [link for link, content in intervals.items() if content.text("invalidationKind") != CORRECTION]
    chosen, listed = [], []
    for link in held or intervals:
        start, end = intervals[link].time("linkValidFrom"), intervals[link].time("linkValidUntil")
        listed.append(" to ".join(day(date) if date else "?" for date in (start, end)))
        if not moment or (start or moment) <= moment <= (end or moment):
            chosen.append(link)
    if len(chosen) != 1:
        raise InvalidInput(
            f"Say which interval, by giving `until` a date within it: {'; '.join(listed)}.", code="ambiguous"
        )
    return chosen


@operation(
    Kind.WRITE, home=_home_of_ends, example={"source_name": "Ada", "relation": "worksOn", "target_name": "Harbour"}
)
def memory_unlink(
    tx: Transaction,
    *,
    source_name: str,
    relation: str,
    target_name: str,
    source_model: str | None = None,
    target_model: str | None = None,
    mode: Literal["worldChange", "correction", "remove"] = "worldChange",
    until: str | None = None,
    reason: str | None = None,
) -> Result:
    """End a link. worldChange: it held until now, or `until`. correction: it never held. remove: drop it.

    Even a removed link stays in the commit history.

    Args:
        source_name: The source node.
        relation: The relation.
        target_name: The target node.
        source_model: The source's model, if its name alone is ambiguous.
        target_model: Likewise for the target.
        mode: Why it ends.
        until: For worldChange, when it stopped holding. Otherwise, a date within the interval that is meant.
        reason: What happened.
    """
    source, target = (
        resolve(tx, *end, forgotten=True).id for end in ((source_name, source_model), (target_name, target_model))
    )
    ended = end_of(parse_period(until, tx.now, "until"), tx.now) if until else tx.now
    found = _links_between(tx, source, target, relation, past=True)
    intervals = {link: tx.content(link.id) for link in found}
    links = [link for link in found if link.state == "outranked" or has_not_ended(intervals[link], tx.now)]
    if mode != WORLD_CHANGE and (until or not links):
        links = _past_interval(intervals, ended if until else None)
    elif not links:
        raise NotFound(
            f"{tx.in_words(found[0])} has ended already. To change its dates, memory_link it with linkValidFrom."
        )
    for link in links:
        if mode == "remove":
            tx.remove(link.id, {"why": reason or None})
        elif mode == WORLD_CHANGE and until and (began := stated_start(tx.content(link.id))) and began > ended:
            raise InvalidInput(
                f"until is before the link began, on {day(began)}. If it never held, use mode correction."
            )
        else:
            # A successor may start at the planned end of a single-valued link, so that end can only move closer.
            planned = intervals[link].time("linkValidUntil") if intervals[link].flag(Sys.SINGLE_VALUED) else None
            ended = min(ended, planned or ended)
            close_link(tx, link, mode, at=ended, reason=reason)
    verb = {WORLD_CHANGE: "Ended", CORRECTION: "Withdrew", "remove": "Removed"}[mode]
    when = f" as of {day(ended)}" if until and mode == WORLD_CHANGE else ""
    return Result(f"{verb} {tx.in_words(links[0])}{when}.", id=links[0].id, mode=mode)


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases={**_END_IDS, "type": "edgeType", "relation": "edgeType"},
    example={"from": "Poll the queue", "to": "Harbour"},
)
def graph_disconnect(
    tx: Transaction, *, from_: str, to: str, edgeType: str | None = None, why: str | None = None
) -> Result:
    """Close the open links from one node to another. They stay in the history.

    Args:
        from: The source node.
        to: The target node.
        edgeType: Only links of this relation.
        why: Why they no longer hold.
    """
    links = _links_between(tx, resolve(tx, from_, forgotten=True).id, resolve(tx, to, forgotten=True).id, edgeType)
    for link in links:
        close_link(tx, link, WORLD_CHANGE, reason=why)
    return Result(f"Ended {'; '.join(map(tx.in_words, links))}.", id=links[0].id, ids=[link.id for link in links])


@operation(
    Kind.WRITE,
    modes=EVERY_MODE,
    listed=False,
    aliases=_END_IDS,
    example={"from": "Poll the queue", "to": "Harbour", "explanation": "It sets the job latency"},
)
def edge_update(
    tx: Transaction,
    *,
    from_: str,
    to: str,
    type: str | None = None,
    explanation: str | None = None,
    why: str | None = None,
    edgeType: str | None = None,
) -> Result:
    """Change a link's relation or its explanation. A new relation makes a new link, which keeps the history.

    Args:
        from: The source node.
        to: The target node.
        type: The new relation.
        explanation: The new explanation.
        why: The new why.
        edgeType: The present relation, if several links join the pair.
    """
    changed = {key: value for key, value in (("explanation", explanation), ("why", why)) if value is not None}
    if not type and not changed:
        raise InvalidInput("Nothing to change. Give type, explanation or why.")
    links = _links_between(tx, resolve(tx, from_).id, resolve(tx, to).id, edgeType)
    if len(links) > 1:
        raise InvalidInput(
            f"Several links join them. Give edgeType: {' or '.join(link.relation for link in links)}.",
            code="ambiguous",
        )
    [link] = links
    if type and relation_name(tx, type) != link.relation:
        old = tx.content(link.id)
        close_link(tx, link, CORRECTION, reason=f"Changed to {relation_name(tx, type)}")
        link = open_link(
            tx,
            link.source,
            type,
            link.target,
            valid_from=old.time("linkValidFrom"),
            valid_until=old.time("linkValidUntil"),
        ).link
        successor = tx.content(link.id)
        successor.set("prov:wasRevisionOf", ref(old.id))
        tx.put(successor)
        changed = own_properties(old) | own_properties(successor) | changed
    _annotate(tx, link.id, changed)
    return Result(f"Updated {tx.in_words(link)} [link {tx.short(link.id)}].", id=link.id, edgeId=link.id)
