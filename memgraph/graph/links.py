"""Opening and closing links, on two clocks: when a link held, and when it was believed."""

from datetime import datetime
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.graph.resolve import explain_miss, find_node
from memgraph.graph.schema import identifier
from memgraph.graph.transaction import Transaction, settle
from memgraph.graph.view import Link
from memgraph.storage import merge
from memgraph.storage.ids import random_id
from memgraph.storage.index.projection import LINK
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term

WORLD_CHANGE, CORRECTION = "worldChange", "correction"


class Linked(NamedTuple):
    link: Link
    created: bool
    ended: list[Link]  # earlier links of a single-valued relation


def link_end(tx: Transaction, reference: str, model: str | None = None) -> str:
    """The node's id. A reference to no node gets a stand-in, and the Realizable gate refuses the link."""
    if node := find_node(tx, reference, model):
        return node.id
    stand_in = random_id()
    tx.missing[stand_in] = explain_miss(tx, reference, model)
    return stand_in


def relation_name(tx: Transaction, given: str) -> str:
    """The schema's spelling. An unknown relation is passed on for the Realizable gate to refuse."""
    known = tx.schema.relation(given)
    return known.name if known else identifier(given, "relation")


def open_link(
    tx: Transaction,
    source: str,
    relation: str,
    target: str,
    *,
    why: str | None = None,
    valid_from: datetime | None = None,
    valid_until: datetime | None = None,
) -> Linked:
    """Stage a link between two ids. If it is open already, only a newly given start or a first why is kept."""
    if valid_from and valid_until and valid_until < valid_from:
        raise InvalidInput("linkValidUntil is before linkValidFrom. Swap or mend them.")
    relation = relation_name(tx, relation)
    definition = tx.schema.relation(relation)
    existing = tx.links(source=source, relation=relation, target=target)
    if existing and valid_until and (began := stated_start(tx.content(existing[0].id))) and valid_until <= began:
        existing = []  # an earlier spell of the same link
    if not existing and valid_from:  # a spell of history that is recorded already
        earlier = tx.links(source=source, relation=relation, target=target, state="closed")
        for spell in earlier:
            recorded = tx.content(spell.id)
            if recorded.time("linkValidFrom") == valid_from and recorded.text("invalidationKind") == WORLD_CHANGE:
                return Linked(spell, False, [])
    link = tx.content(existing[0].id) if existing else _new_link(tx, source, relation, target)
    if why is not None and not link.has("why"):
        link.set("why", why)
    if valid_from:
        link.set("linkValidFrom", valid_from)
    ended = []
    if definition and definition.source.flag("singleValued"):
        link.set("sys:singleValued", True)
        if not valid_until or valid_until > tx.now:  # a finished spell of history displaces nothing
            ended = _make_room(tx, link, valid_from or tx.now)
    if valid_until:
        _close(link, WORLD_CHANGE, tx.now, valid_until)
    tx.put(link)
    staged = tx.link(link.id)
    assert staged is not None
    return Linked(staged, not existing, ended)


def _new_link(tx: Transaction, source: str, relation: str, target: str) -> Resource:
    link = Resource(tx.unused_id(source, relation, target), LINK)
    link.set("linkSource", ref(source))
    link.set("linkRelation", relation)
    link.set("linkTarget", ref(target))
    link.set("linkCreatedAt", tx.now)
    link.set("linkValidFrom", tx.now)
    link.others = [f"{ref(source)} {term(relation)} {ref(target)}"]
    if tx.project.reserved and any((end := tx.get(node)) and end.flag("sys:reserved") for node in (source, target)):
        link.set("sys:reserved", True)
    return link


def stated_start(link: Resource) -> datetime | None:
    """None if the start is only the moment the link was recorded."""
    start = link.time("linkValidFrom")
    return start if start != link.time("linkCreatedAt") else None


def _make_room(tx: Transaction, link: Resource, start: datetime) -> list[Link]:
    """Fit a single-valued link into its source's timeline, so that no two overlap."""
    ended, later_starts = [], []
    for other in tx.links(source=link.text("linkSource"), relation=link.text("linkRelation"), state=None):
        rival = tx.get(other.id)
        if other.id == link.id or not rival or rival.text("invalidationKind") == CORRECTION:
            continue
        began, until = stated_start(rival), rival.time("linkValidUntil")
        if other.state == "outranked":
            close_link(tx, other, CORRECTION)
        elif began and began > start:
            later_starts.append(began)
        elif other.state == "open" or (until and until > start):
            close_link(tx, other, WORLD_CHANGE, at=start)
            ended.append(other)
    if later_starts:
        _close(link, WORLD_CHANGE, tx.now, min(later_starts))
    return ended


def close_link(
    tx: Transaction, link: Link, kind: str, *, at: datetime | None = None, reason: str | None = None
) -> None:
    """worldChange: it held until `at`. correction: it never held."""
    resource = tx.content(link.id)
    _close(resource, kind, tx.now, at or tx.now)
    resource.set("linkClosingReason", reason or resource.value("linkClosingReason"))
    settle(resource, merge.RIVAL_LINK)
    tx.put(resource)


def _close(link: Resource, kind: str, now: datetime, until: datetime) -> None:
    link.others = []
    link.set("linkInvalidatedAt", now)
    link.set("invalidationKind", kind)
    link.set("linkValidUntil", until if kind == WORLD_CHANGE else None)
    start = link.time("linkValidFrom")
    if kind == WORLD_CHANGE and start and start > until and not stated_start(link):
        link.set("linkValidFrom", None)  # it ended before it was recorded, so its start is unknown
