"""An item's value as JSON that gives the same Python value back. Reading it never imports or runs anything.

A type that JSON lacks is an object with one key, such as {"$date": "2026-03-01"}.
"""

import base64
import json
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from memgraph.errors import InvalidInput

_READERS: dict[str, Callable[[Any], object]] = {
    "$bytes": base64.b64decode,
    "$date": date.fromisoformat,
    "$datetime": datetime.fromisoformat,
    "$decimal": Decimal,
    "$dict": dict,
    "$frozenset": frozenset,
    "$set": set,
    "$tuple": tuple,
    "$uuid": UUID,
}


def dumps(value: Mapping[str, Any]) -> str:
    try:
        text = json.dumps(_tagged(value), ensure_ascii=False)
    except RecursionError:
        raise InvalidInput("The value contains itself, or is nested too deeply. Flatten it.") from None
    return text.encode("utf-8", "backslashreplace").decode()  # half a character becomes a JSON escape


def loads(text: str) -> dict[str, Any]:
    return dict(json.loads(text, object_hook=_untagged))


def texts_in(value: object) -> Iterator[str]:
    """What a search by words can find: the texts and numbers, at any depth."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)
    elif isinstance(value, Mapping | list | tuple | set | frozenset):
        for entry in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(entry)


def _tagged(value: object) -> object:
    match value:
        case None | str() | int() | float():
            return value
        case list():
            return [_tagged(entry) for entry in value]
        case Mapping() if all(isinstance(key, str) for key in value) and not _looks_tagged(value):
            return {key: _tagged(entry) for key, entry in value.items()}
        case Mapping():
            return {"$dict": [[_tagged(key), _tagged(entry)] for key, entry in value.items()]}
        case tuple():
            return {"$tuple": [_tagged(entry) for entry in value]}
        case set() | frozenset():
            return {"$set" if isinstance(value, set) else "$frozenset": sorted(map(_tagged, value), key=repr)}
        case bytes():
            return {"$bytes": base64.b64encode(value).decode()}
        case date():
            return {"$datetime" if isinstance(value, datetime) else "$date": value.isoformat()}
        case Decimal():
            return {"$decimal": str(value)}
        case UUID():
            return {"$uuid": str(value)}
    raise InvalidInput(
        f"The type {type(value).__name__} cannot be stored. Turn it into plain data first, "
        'as a model\'s model_dump(mode="json") does.'
    )


def _looks_tagged(data: Mapping[str, Any]) -> bool:
    return len(data) == 1 and next(iter(data)) in _READERS


def _untagged(data: dict[str, Any]) -> object:
    if not _looks_tagged(data):
        return data
    [(tag, content)] = data.items()
    return _READERS[tag](content)
