"""JSON values one after another, as logs and memory files hold them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

# Between values: space, commas, comments, code fences, and the marks left where files ended or were joined.
_GAP = re.compile(r"(?:[\s,\0\ufeff\x1a]++|(?://|#|```)[^\n]*+)*+")
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)


class Value(NamedTuple):
    line: int
    data: Any
    written: str


class Malformed(ValueError):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"the JSON that starts on line {line} is cut short or malformed ({reason})")


def values_in(text: str) -> Iterator[Value]:
    """Writers that raced leave two on a line, and editors spread one over many. Raises Malformed or RecursionError."""
    line, counted, position = 1, 0, 0
    while (gap := _GAP.match(text, position)) and (start := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            data, position = _DECODER.raw_decode(text, start)
        except ValueError as error:
            reason = error.msg.removesuffix(" starting at") if isinstance(error, json.JSONDecodeError) else str(error)
            raise Malformed(line, reason) from error
        yield Value(line, data, text[start:position])


def objects_in(lines: Iterable[str], damaged: list[int]) -> Iterator[dict[str, Any]]:
    """For a log, where one bad line must not hide the rest. The numbers of such lines are added to `damaged`."""
    for number, line in enumerate(lines, 1):
        try:
            found = [value.data for value in values_in(line)]
        except (Malformed, RecursionError):
            found = [None]
        objects = [data for data in found if isinstance(data, dict)]
        if len(objects) < len(found):
            damaged.append(number)
        yield from objects
