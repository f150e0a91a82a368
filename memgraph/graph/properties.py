"""The properties that callers may set on nodes and links, kept apart from those memgraph owns."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.graph.transaction import settle
from memgraph.storage.resource import Resource
from memgraph.storage.terms import decode, name_of
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import fold_key

GATES = ("Parsimonious", "Unique", "Realizable", "Expansive")

SYSTEM_PROPERTIES = frozenset(
    {
        "name",
        "label",
        "trigger",
        "createdAt",
        "capturedBy",
        "invalidated",
        "invalidatedAt",
        "invalidationReason",
        "invalidationKind",
        "linkSource",
        "linkTarget",
        "linkRelation",
        "linkCreatedAt",
        "linkValidFrom",
        "linkValidUntil",
        "linkInvalidatedAt",
        "linkClosingReason",
        *(f"pure{gate}{suffix}" for gate in GATES for suffix in ("", "Reason")),
    }
)
_LISTS = ("aliases", "tags")
_KNOWN_SPELLINGS = {
    fold_key(name): name
    for name in ("understanding", "why", "rationale", "description", "anchorPath", "anchorCommit", *_LISTS)
} | {"alias": "aliases"}
_TEXT_ONLY = frozenset(_KNOWN_SPELLINGS.values()) - {*_LISTS}


def property_name(key: str) -> str:
    """A key that cannot be a mem: term (a system name, or one with spaces) lives under meta: instead."""
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", key) and key not in SYSTEM_PROPERTIES:
        return _KNOWN_SPELLINGS.get(fold_key(key), key)
    if not key.strip():
        raise InvalidInput("A property has an empty key. Give it a name.")
    from urllib.parse import quote

    return "meta:" + quote(key, safe="")


def property_key(name: str) -> str:
    if not name.startswith("meta:"):
        return name
    from urllib.parse import unquote

    return unquote(name[5:])


def refuse_system_keys(properties: Mapping[str, Any]) -> None:
    if taken := sorted(SYSTEM_PROPERTIES & properties.keys()):
        raise InvalidInput(
            f"memgraph sets {', '.join(taken)} itself. Use another key, or the operation for it "
            "(graph_rename, node_set_trigger, memory_forget, memory_unlink).",
            code="reserved_property",
        )


def set_properties(resource: Resource, properties: Mapping[str, Any]) -> None:
    """None removes a property. Aliases and tags add to those there; an empty list clears them."""
    for key, value in properties.items():
        name = property_name(key)
        if name == "content" and resource.has(Sys.OFFSET) and value != resource.value(name):
            raise InvalidInput("A passage of a source stays exactly as it was read. Use another key than content.")
        if name in _LISTS and value:
            given = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else [value]
            added = (show_value(entry).strip() for entry in given if entry is not None)
            resource.set_all(name, filter(None, [*resource.texts(name), *added]))
        elif name in _TEXT_ONLY and isinstance(value, list):
            resource.set(name, "\n".join(map(str, value)))
        else:
            resource.set(name, None if name in _LISTS else value)
        settle(resource, name)


def own_properties(resource: Resource) -> dict[str, Any]:
    """Everything that callers set, by key."""
    found = {}
    for predicate, terms in resource.properties.items():
        if key := _own_key(predicate):
            found[key] = [decode(value) for value in terms] if key in _LISTS or len(terms) > 1 else decode(terms[0])
    return found


@lru_cache(maxsize=4096)
def _own_key(predicate: str) -> str | None:
    name = name_of(predicate)
    is_own = name.startswith("meta:") or (":" not in name and name not in SYSTEM_PROPERTIES)
    return property_key(name) if is_own else None


def show_value(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        return ", ".join(value)
    import json

    return json.dumps(value, ensure_ascii=False, default=str)
