"""Finding nodes by a property."""

import json
from collections.abc import Iterator
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.graph.properties import own_properties, property_key, property_name, show_value
from memgraph.graph.queries import nodes_with
from memgraph.graph.view import View
from memgraph.runtime.arguments import Positive
from memgraph.runtime.modes import FULL
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.similarity import node_at, record, text_of_lines
from memgraph.text.tokens import fold
from memgraph.text.wording import clip, count


@operation(Kind.READ, listed={FULL}, aliases={"key": "field"}, example={"field": "why", "value": "It is simple"})
def graph_search_metadata(view: View, *, field: str, value: str | None = None, limit: Positive = 50) -> Result:
    """Nodes that have a property, or a given value of it.

    A value matches whole, in any letter case; a list matches if one of its items does.

    Args:
        field: The property, or a dotted path into one, such as review.status or authors.0.
        value: The value wanted. Default: any.
        limit: How many at most.
    """
    if not (field := field.strip()).strip(". "):
        raise InvalidInput("field is empty. Name a property; node_get_metadata shows those of a node.")
    # A key may itself hold dots, so every split of the path is tried.
    splits = [
        (property_name(key), parts[size:])
        for parts in (spelling.split(".", 8) for spelling in dict.fromkeys([field, field.removeprefix("metadata.")]))
        for size in range(len(parts), 0, -1)
        if (key := ".".join(parts[:size])).strip()
    ]
    hits = []
    for node in nodes_with(view, *(name for name, _ in splits)):
        properties = own_properties(node)
        held = [found for name, path in splits for found in _follow(properties.get(property_key(name)), path)]
        if matching := [found for found in held if value is None or _matches(found, value)]:
            hits.append(record(view, node.id, value=matching[0]))
            if len(hits) > limit:
                break
    more = len(hits) > limit
    hits = sorted(hits[:limit], key=lambda hit: hit.status != "current")
    wanted = clip(field, 80) + ("" if value is None else f" = {clip(value, 80)}")
    header = (
        f"The newest {limit:,} with {wanted}; raise limit for more."
        if more
        else f"{count(len(hits), 'node')} with {wanted}."
    )
    lines = [f"{view.label(node_at(view, hit.id))}: {clip(show_value(hit.value))}" for hit in hits]
    return Result(text_of_lines(header, *lines), nodes=hits, more=more)


def _follow(value: Any, path: list[str]) -> Iterator[Any]:
    if value is None:
        return
    if not path:
        yield value
    elif isinstance(value, dict):
        yield from _follow(value.get(path[0]), path[1:])
    elif isinstance(value, list):
        for place, entry in enumerate(value):
            yield from _follow(entry, path[1:] if path[0] == str(place) else path)


def _matches(held: Any, wanted: str) -> bool:
    if fold(show_value(held)) == fold(wanted):
        return True
    if isinstance(held, list) and any(_matches(entry, wanted) for entry in held):
        return True
    try:
        parsed = json.loads(wanted)
    except (ValueError, RecursionError):
        return False
    return bool(parsed == held) and isinstance(parsed, bool) == isinstance(held, bool)
