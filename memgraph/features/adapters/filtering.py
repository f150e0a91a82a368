"""LangGraph's filters on an item's value."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


def passes(value: Mapping[str, Any], conditions: Mapping[str, Any]) -> bool:
    return all(_matches(value.get(field), condition) for field, condition in conditions.items())


def _matches(value: Any, condition: Any) -> bool:
    if isinstance(condition, dict):
        if any(str(key).startswith("$") for key in condition):
            return all(_compare(value, name, operand) for name, operand in condition.items())
        return isinstance(value, dict) and passes(value, condition)
    if isinstance(condition, list | tuple):
        is_alike = isinstance(value, list | tuple) and len(value) == len(condition)
        return is_alike and all(map(_matches, value, condition))
    return bool(value == condition)


def _compare(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise ValueError(f"Unsupported operator: {name}. Use $eq, $ne, {', '.join(_ORDERINGS)}.")
    try:
        return _ORDERINGS[name](float(value), float(operand))
    except (TypeError, ValueError, OverflowError):
        pass
    try:
        return _ORDERINGS[name](value, operand)  # dates, or their text
    except TypeError:
        return False  # as for an item that lacks the field
