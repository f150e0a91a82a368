"""Reading a source's files and times, however they were saved."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memgraph.errors import InvalidInput
from memgraph.limits import Limits
from memgraph.storage.files import TooLarge, read_limited
from memgraph.text.dates import in_utc, parse_period
from memgraph.text.decode import decode, encoding_of, is_guess, with_line_feeds
from memgraph.text.json_lines import Malformed, values_in
from memgraph.text.nesting import DEEPEST, json_depth

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def unreadable(path: Path, problem: str, remedy: str = "Import a whole copy, or mend it") -> InvalidInput:
    return InvalidInput(f"Cannot import {path}: {problem}. {remedy}. Nothing was imported.", code="import")


def malformed(path: Path, text: str, problem: str) -> InvalidInput:
    """Memory files are often kept in git, where two branches' changes to them conflict."""
    if marker := re.search(r"(?m)^<{7} ", text):
        line = text.count("\n", 0, marker.start()) + 1
        return unreadable(path, f"line {line} is a git conflict marker", "Finish the merge, or import each side's copy")
    return unreadable(path, problem)


def read_head(path: Path, size: int) -> bytes:
    with _explaining(path), open(path, "rb") as file:
        return file.read(size)


def read_bytes(path: Path, limits: Limits, setting: str = "max_import_bytes") -> bytes:
    with _explaining(path):
        return read_limited(path, getattr(limits, setting), setting)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except TooLarge as error:
        raise unreadable(path, str(error.strerror), "Split it, or raise the limit") from error
    except OSError as error:
        raise unreadable(path, error.strerror or str(error), "Check the path and its permissions") from error


def too_deep(path: Path) -> InvalidInput:
    return unreadable(path, f"it nests deeper than the limit of {DEEPEST}", "Flatten it")


def read_text(path: Path, remarks: list[str], limits: Limits, setting: str = "max_import_bytes") -> str:
    data = read_bytes(path, limits, setting)
    encoding = encoding_of(data)
    try:
        text = decode(data, encoding)
    except UnicodeDecodeError as error:
        if error.end >= len(error.object):
            raise unreadable(path, "it ends in the middle of a character, so it was cut short") from error
        line = data.count(b"\n", 0, error.start) + 1
        raise unreadable(path, f"line {line} is not {encoding} text", "Save it as UTF-8") from error
    if is_guess(encoding):
        remarks.append(f"{path.name} is not UTF-8 and was read as {encoding}. Check names that have accents.")
    return with_line_feeds(text)


def json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each value with its line."""
    try:
        for line, data, written in values_in(text):
            if len(written) > DEEPEST and json_depth(written) > DEEPEST:
                raise too_deep(path)
            yield line, data
    except RecursionError:
        raise too_deep(path) from None
    except Malformed as error:
        raise malformed(path, text, str(error)) from error


def as_text(value: Any) -> str:
    """Programs that never checked their input hold numbers and objects where text belongs."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def as_time(value: Any, written_at: datetime | None = None) -> datetime | None:
    """None if it names no moment for certain. Words such as "yesterday" count from `written_at`."""
    try:
        if isinstance(value, int | float) and value > 1e8:
            moment = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            moment = datetime.fromisoformat(str(value))
        moment = in_utc(moment)
    except (ValueError, OverflowError, OSError):
        text = str(value or "")
        if not written_at and not re.search(r"\d{4}", text):
            return None
        try:
            moment = parse_period(text, written_at or _EPOCH, "time").start
        except InvalidInput:
            return None
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000) if 1000 <= moment.year < 9000 else None
