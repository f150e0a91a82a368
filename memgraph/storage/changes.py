"""What a version changed, in the form that its commit file states."""

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from memgraph.storage.resource import Resource
from memgraph.storage.terms import Term, decode, encode, lexical, name_of, quote, term
from memgraph.storage.vocabulary import Sys

CONFLICT = Sys.CONFLICT
# Conflicts that are about a whole resource, not one of its properties.
EXISTENCE, RIVAL_LINK, FORGOTTEN, ENDED = "existence", "rival link", "invalidated", "linkInvalidatedAt"
KEPT, REMOVED, NEVER_MADE = map(quote, ("kept", "removed", "never made"))  # the sides of EXISTENCE
# Stands for the property of the triples that a graph holds about other subjects.
OTHERS = "other triples"

# A graph's values by property name.
Content = dict[str, frozenset[str]]
NOTHING: frozenset[str] = frozenset()

# These properties merge as one unit, and where both sides did the same, the earlier dates win.
CREATION = ("createdAt", "capturedBy", "prov:wasGeneratedBy")
FORGETTING = ("invalidatedAt", "invalidated", "invalidationReason")
CLOSURE = ("linkValidUntil", "linkInvalidatedAt", "invalidationKind", "linkClosingReason")
UNITS = (CREATION, ("linkValidFrom", "linkCreatedAt"), FORGETTING, CLOSURE)
Values = tuple[frozenset[str], ...]  # of each property of a unit


class Edit(NamedTuple):
    """The fingerprints of the values that a property lost and gained. With neither, it was confirmed as it is."""

    lost: frozenset[str] = NOTHING
    gained: frozenset[str] = NOTHING


# By property name. EXISTENCE is there if the version made the graph anew, or confirmed that it is to stay.
Change = dict[str, Edit]
MADE_ANEW = Edit(gained=frozenset({"all"}))


def fingerprint(value: str) -> str:
    return f"{zlib.crc32(value.encode()):08x}"


def fingerprints(values: Iterable[str]) -> frozenset[str]:
    return frozenset(map(fingerprint, values))


def in_date_order(values: Values) -> list[list[str]]:
    """A sort key."""
    return [sorted(str(decode(value)) for value in terms) for terms in values]


def content_of(resource: Resource) -> Content:
    content = {name_of(predicate): frozenset(values) for predicate, values in resource.properties.items()}
    if resource.others:
        content[OTHERS] = frozenset(resource.others)
    return content


def resource_of(graph: str, content: Content) -> Resource:
    resource = Resource(graph)
    predicates = {name if name.startswith("<") else term(name): name for name in content if name != OTHERS}
    for predicate in sorted(predicates):
        resource.set_terms(predicate, content[predicates[predicate]])
    resource.others = sorted(content.get(OTHERS, ()))
    return resource


def conflict(subject: str, kept: Iterable[str], lost: Iterable[str]) -> Term:
    return Term(encode({"property": subject, "kept": sorted(kept), "lost": sorted(lost)}))


def conflicts_in(values: Iterable[str]) -> list[dict[str, Any]]:
    found = map(decode, values)
    return [entry for entry in found if isinstance(entry, dict) and {"property", "kept", "lost"} <= entry.keys()]


def change_between(before: Content | None, after: Content | None) -> Change:
    """None is a graph that is not there. Settling a conflict counts as writing its property."""
    old, new = before or {}, after or {}
    change = {}
    for name in old.keys() | new.keys():
        was, now = old.get(name, NOTHING), new.get(name, NOTHING)
        if was != now:
            change[name] = Edit(fingerprints(was - now), fingerprints(now - was))
    for settled in conflicts_in(old.get(CONFLICT, NOTHING) - new.get(CONFLICT, NOTHING)):
        change.setdefault(str(settled["property"]), Edit())
    if before is None:
        change[EXISTENCE] = MADE_ANEW
    return change


def encode_change(change: Change) -> str:
    return encode({name: [sorted(edit.lost), sorted(edit.gained)] for name, edit in change.items()})


def decode_change(literal: str) -> Change | None:
    """None if it is malformed. The change is then worked out, as for format 1.0."""
    try:
        return {name: Edit(frozenset(lost), frozenset(gained)) for name, (lost, gained) in decode(literal).items()}
    except (AttributeError, TypeError, ValueError):
        return None


def origins_of(content: Content) -> set[str]:
    """Tells apart the resources that two branches each made under one id. One that merges them has both origins."""
    stamps = (content.get(name) for name in ("prov:wasGeneratedBy", "linkCreatedAt", "createdAt"))
    values = next(filter(None, stamps), NOTHING) | content.get(Sys.TWIN_ORIGIN, NOTHING)
    return {value[1:-1] if value[0] == "<" else lexical(value) for value in values} or {""}
