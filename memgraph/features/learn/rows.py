"""The rows of a transcript or an issue file, and the values in them."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

from memgraph.features.learn.item import Unreadable, tidy_text
from memgraph.limits import Limits
from memgraph.text.dates import in_utc
from memgraph.text.decode import unicode_encoding_of
from memgraph.text.json_lines import objects_in


def rows_of(file: Path, limits: Limits, damaged: list[int]) -> Iterator[dict[str, Any]]:
    """The numbers of the lines that hold no object are added to `damaged`. Overlong lines are passed over."""
    try:
        size = file.stat().st_size
        if size > limits.max_learned_log_bytes:
            raise Unreadable(f"its {size:,} bytes are over {limits.describe('max_learned_log_bytes')}")
        with file.open("rb") as start:
            encoding = unicode_encoding_of(start.read(4))
        with file.open(encoding=encoding, errors="replace") as text:
            yield from objects_in(_lines_of(text, limits.max_source_bytes), damaged)
    except OSError as error:
        raise Unreadable(f"it cannot be read ({error.strerror})") from error


def _lines_of(text: TextIO, longest: int) -> Iterator[str]:
    while line := text.readline(longest):
        yield line if len(line) < longest else ""
        while len(line) == longest and not line.endswith("\n"):
            line = text.readline(longest)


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
