"""Files with one JSON object on each line."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from memgraph.features.learn.item import Unreadable, tidy_text
from memgraph.limits import Limits
from memgraph.text.dates import in_utc
from memgraph.text.decode import unicode_encoding_of


def rows_of(file: Path, limits: Limits, damaged: list[int]) -> Iterator[dict[str, Any]]:
    """The numbers of the lines that hold no object are added to `damaged`. Overlong lines are passed over."""
    try:
        size = file.stat().st_size
        if size > limits.max_learned_log_bytes:
            raise Unreadable(f"its {size:,} bytes are over {limits.describe('max_learned_log_bytes')}")
        with file.open("rb") as start:
            encoding = unicode_encoding_of(start.read(4))
        with file.open(encoding=encoding, errors="replace") as lines:
            number = 0
            while line := lines.readline(limits.max_source_bytes):
                number += 1
                if len(line) == limits.max_source_bytes:
                    while line and not line.endswith("\n"):
                        line = lines.readline(limits.max_source_bytes)
                elif line := line.strip(" \t\n\0\x1a\ufeff\xa0"):
                    row = _parse(line)
                    if isinstance(row, dict):
                        yield row
                    else:
                        damaged.append(number)
    except OSError as error:
        raise Unreadable(f"it cannot be read ({error.strerror})") from error


def _parse(line: str) -> Any:
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return None


def text_at(row: Any, *names: str) -> str:
    """The text under these nested keys. Empty if the row has another shape."""
    value = value_at(row, *names)
    return tidy_text(value.encode("utf-8", "replace").decode()) if isinstance(value, str) else ""


def value_at(row: Any, *names: str) -> Any:
    for name in names:
        row = row.get(name) if isinstance(row, dict) else None
    return row


def time_at(row: Any, name: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text_at(row, name).strip())
        return in_utc(moment.replace(microsecond=0))
    except (ValueError, OverflowError):
        return None
