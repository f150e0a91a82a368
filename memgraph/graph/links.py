"""Opening and closing links, on two clocks: when a link held, and when it was believed."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from memgraph.errors import InvalidInput
from memgraph.graph.resolve import find_node
from memgraph.graph.schema import identifier
from memgraph.graph.transaction import Transaction, settle
from memgraph.graph.validity import NOT_ENDED, has_not_ended
from memgraph.graph.view import Link
from memgraph.storage import merge
from memgraph.storage.ids import random_id
from memgraph.storage.index.projection import LINK
from memgraph.storage.intervals import stated_start
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term
from memgraph.storage.vocabulary import Sys
from memgraph.text.dates import timestamp

WORLD_CHANGE, CORRECTION = "worldChange", "correction"
_YEAR = timedelta(days=366)
_FIRST_YEARS_END = datetime.min.replace(tzinfo=UTC) + _YEAR


class Linked(NamedTuple):
    link: Link
    created: bool
    ended: list[Link]  # earlier links of a single-valued relation
    content: Resource


def link_end(tx: Transaction, reference: str, model: str | None = None) -> str:
    """The node's id. A reference to no node gets a stand-in, and the Realizable gate refuses the link."""
    if node := find_node(tx, reference, model):
        return node.id
    stand_in = random_id()
    tx.missing[stand_in] = reference, model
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
    """Stage a link between two ids. An interval that is recorded already gets the newly given dates, or a first why."""
    if valid_from and valid_until and valid_until < valid_from:
        raise InvalidInput("linkValidUntil is before linkValidFrom. Swap or mend them.")
    relation = relation_name(tx, relation)
    definition = tx.schema.relation(relation)
    single_valued = bool(definition and definition.source.flag("singleValued"))
    rivals = _timeline(tx, source, relation) if single_valued else []
    # "Until 2022" and "since 2022" meet, so of a past interval with no start, the last year may be cut short.
    since = valid_from or (
        max(valid_until, _FIRST_YEARS_END) - _YEAR if valid_until and valid_until <= tx.now else tx.now
    )
    next_start, own_end = _next_start(rivals, target, since), valid_until
    dated = bool(valid_from or valid_until)
    valid_until = min(filter(None, (valid_until, next_start)), default=None)
    recorded = _same_interval(tx, source, relation, target, valid_from, valid_until)
    if recorded and not dated:  # saying it again does not take away an end that lies ahead
        valid_until = recorded.time("linkValidUntil") or valid_until
    link = recorded.copy() if recorded else _new_link(tx, source, relation, target, valid_until and valid_from)
    if why is not None and not link.has("why"):
        link.set("why", why)
    if valid_from:
        link.set("linkValidFrom", valid_from)
    link.set(Sys.SINGLE_VALUED, single_valued or None)
    if not valid_until:
        reopen(link)
    elif valid_until != link.time("linkValidUntil"):
        _close(link, WORLD_CHANGE, tx.now, valid_until)
    if dated:
        is_cut_short = own_end and next_start and tx.now < next_start <= own_end
        link.set(Sys.OWN_END, own_end if is_cut_short else None)
    _mark_if_scheduled(link, tx.now)
    ended = _make_room(tx, link, rivals, valid_from or tx.now, valid_until)
    tx.put(link)
    staged = tx.link(link.id)
    assert staged is not None
    return Linked(staged, not recorded, ended, link)


def _timeline(tx: Transaction, source: str, relation: str, target: str | None = None) -> list[tuple[Link, Resource]]:
    """The links that held at some time, or are in dispute."""
    found = ((link, tx.get(link.id)) for link in tx.links(source=source, relation=relation, target=target, state=None))
    return [(link, content) for link, content in found if content and content.text("invalidationKind") != CORRECTION]


def _next_start(rivals: list[tuple[Link, Resource]], target: str, since: datetime) -> datetime | None:
    """When the first link to another target begins, of those that begin at all."""
    starts = []
    for link, rival in rivals:
        began, until = stated_start(rival), rival.time("linkValidUntil")
        if began and began > since and link.target != target and not (until and until < began):
            starts.append(began)
    return min(starts, default=None)


def extend_predecessor(tx: Transaction, successor: Resource, start: datetime) -> Link | None:
    """If nothing begins at `start` any more, the link that was ended for it holds on. Returns that link."""
    rivals = _timeline(tx, successor.text("linkSource"), successor.text("linkRelation"))
    for link, content in rivals:
        if link.id == successor.id or link.state not in NOT_ENDED or content.time("linkValidUntil") != start:
            continue
        closed, planned = content.time("linkInvalidatedAt"), successor.time("linkCreatedAt")
        if not closed or (planned and closed < planned and not content.has(Sys.OWN_END)):
            continue  # it had this end before its successor was planned
        others = [rival for rival in rivals if rival[0] != link]
        next_start = _next_start(others, "", stated_start(content) or tx.now)
        until = min(filter(None, (content.time(Sys.OWN_END), next_start)), default=None)
        if not until:
            reopen(content)
        elif until > start:
            _close(content, WORLD_CHANGE, tx.now, until)
        else:
            continue
        tx.put(content)
        return link
    return None


def _same_interval(
    tx: Transaction, source: str, relation: str, target: str, start: datetime | None, end: datetime | None
) -> Resource | None:
    intervals = [interval for link, interval in _timeline(tx, source, relation, target) if link.state != "outranked"]
    for interval in intervals:
        if start and interval.time("linkValidFrom") == start:
            return interval
    for interval in intervals:
        began = interval.time("linkValidFrom") if start else stated_start(interval)
        if has_not_ended(interval, tx.now) and not (end and began and end <= began):
            return interval
    return None


def _bare_link(link_id: str, source: str, relation: str, target: str, created: datetime | None) -> Resource:
    """Without its direct triple."""
    link = Resource(link_id, LINK)
    link.set("linkSource", ref(source))
    link.set("linkRelation", relation)
    link.set("linkTarget", ref(target))
    link.set("linkCreatedAt", created)
    link.set("linkValidFrom", created)
    return link


def make_link(link_id: str, source: str, relation: str, target: str, created: datetime | None = None) -> Resource:
    """A link that holds, for writers that choose its id and stage it themselves."""
    link = _bare_link(link_id, source, relation, target, created)
    link.others = [f"{ref(source)} {term(relation)} {ref(target)}"]
    return link


def _new_link(tx: Transaction, source: str, relation: str, target: str, past_start: datetime | None) -> Resource:
    # A finished interval has an id of its own, so that it does not merge with another branch's open link.
    link_id = tx.unused_id(source, relation, target, *([timestamp(past_start)] if past_start else []))
    link = _bare_link(link_id, source, relation, target, tx.now)
    if tx.project.reserved and any((end := tx.get(node)) and end.flag(Sys.RESERVED) for node in (source, target)):
        link.set(Sys.RESERVED, True)
    return link


def overlap(first: Resource, second: Resource) -> bool:
    """Whether two links are known to have held at one time."""
    if any(link.has("linkInvalidatedAt") and not link.has("linkValidUntil") for link in (first, second)):
        return False
    starts, ends = ([link.time(name) for link in (first, second)] for name in ("linkValidFrom", "linkValidUntil"))
    return all(start and (not end or start < end) for start in starts for end in ends)


def reopen(link: Resource) -> None:
    for part in merge.CLOSURE:
        link.set(part, None)
    link.others = [direct_triple(link)]


def direct_triple(link: Resource) -> str:
    return f"{link.terms('linkSource')[0]} {term(link.text('linkRelation'))} {link.terms('linkTarget')[0]}"


def _make_room(
    tx: Transaction, link: Resource, rivals: list[tuple[Link, Resource]], start: datetime, end: datetime | None
) -> list[Link]:
    """End what held at `start`, so that no two single-valued links overlap."""
    ended, finished = [], bool(end and end <= tx.now)
    for other, rival in rivals:
        began, until = stated_start(rival), rival.time("linkValidUntil")
        if other.id == link.id or (began and began > start):
            continue
        if other.state == "outranked":
            if not finished:
                close_link(tx, other, CORRECTION)
        # A finished interval of history does not displace a link whose start nobody stated.
        elif until > start if until else began or not finished:
            own_end = _own_end(rival, rivals) if start > tx.now else None
            close_link(tx, other, WORLD_CHANGE, at=start, own_end=own_end)
            ended.append(other)
    return ended


def _own_end(link: Resource, rivals: list[tuple[Link, Resource]]) -> datetime | None:
    """The end that it would have without its successors."""
    until = link.time("linkValidUntil")
    is_a_successors_start = any(stated_start(rival) == until for _, rival in rivals)
    return link.time(Sys.OWN_END) if is_a_successors_start else until


def close_link(
    tx: Transaction,
    link: Link,
    kind: str,
    *,
    at: datetime | None = None,
    reason: str | None = None,
    own_end: datetime | None = None,
) -> None:
    """worldChange: it held until `at`. correction: it never held."""
    resource = tx.content(link.id)
    _close(resource, kind, tx.now, at or tx.now)
    resource.set(Sys.OWN_END, own_end)
    resource.set("linkClosingReason", reason or resource.value("linkClosingReason"))
    settle(resource, merge.RIVAL_LINK)
    tx.put(resource)
    if kind == WORLD_CHANGE and link.state in NOT_ENDED:
        # Otherwise a link that lost a merge to it would take its place.
        for loser in tx.links(source=link.source, relation=link.relation, state="outranked"):
            close_link(tx, loser, CORRECTION, reason="Lost a merge conflict")


def _close(link: Resource, kind: str, now: datetime, until: datetime) -> None:
    link.others = []
    link.set("linkInvalidatedAt", now)
    link.set("invalidationKind", kind)
    link.set("linkValidUntil", until if kind == WORLD_CHANGE else None)
    start = link.time("linkValidFrom")
    if kind == WORLD_CHANGE and start and start > until and not stated_start(link):
        link.set("linkValidFrom", None)  # it ended before it was recorded, so its start is unknown
    _mark_if_scheduled(link, now)


def _mark_if_scheduled(link: Resource, now: datetime) -> None:
    """So that a query finds the few links whose direct triple depends on the day it is asked."""
    if any(date and date > now for date in (stated_start(link), link.time("linkValidUntil"))):
        link.set(Sys.SCHEDULED, True)
