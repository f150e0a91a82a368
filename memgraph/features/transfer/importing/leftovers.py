"""What a source holds beyond its usual form stays on the node or link, and the report says so."""

from collections.abc import Collection, Mapping
from typing import Any

from memgraph.features.transfer.importing.files import as_text
from memgraph.features.transfer.importing.plan import Plan
from memgraph.graph.properties import property_name, set_properties
from memgraph.storage.resource import Resource


def add_properties(resource: Resource, properties: Mapping[str, Any], prefix: str) -> None:
    """A key that is empty, or that the resource uses already, gets the prefix."""
    for key, value in properties.items():
        taken = not key.strip() or resource.has(property_name(key))
        set_properties(resource, {f"{prefix}.{key}" if taken else key: value})


def keep_other_fields(plan: Plan, resource: Resource, entry: Mapping[str, Any], usual: Collection[str]) -> None:
    """Forks and other versions of a server add fields of their own."""
    others = {key: value for key, value in entry.items() if key not in usual and value not in (None, "", [], {})}
    add_properties(resource, others, "source")
    reported = plan.adjusted.get(what := "A field that memgraph does not know became a property", ())
    for key in others:
        if key not in reported:
            plan.adjust(what, key)


def keep_unread_time(plan: Plan, resource: Resource, written: Any) -> None:
    """For a creation time that names no certain day."""
    if text := as_text(written).strip():
        resource.set("createdAsWritten", text)
        plan.adjust("A creation time that names no certain day is kept as text", text)
