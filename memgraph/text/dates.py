"""Dates as people write them. One without a time zone is UTC."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from memgraph.errors import InvalidInput

_TICK = timedelta(milliseconds=1)
_SECONDS = {
    "second": 1,
    "minute": 60,
    "hour": 3_600,
    "day": 86_400,
    "week": 604_800,
    "month": 2_592_000,
    "year": 31_536_000,
}
_SHORT_UNITS = {
    "sec": "second", "min": "minute", "h": "hour", "hr": "hour", "d": "day", "w": "week", "wk": "week",
    "mo": "month", "y": "year", "yr": "year",
}  # fmt: skip


class Period(NamedTuple):
    """First and last moment of what was named: a year, a month, a day or an instant."""

    start: datetime
    end: datetime


def in_utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def timestamp(moment: datetime) -> str:
    """Fixed width, so that text order is time order."""
    return moment.astimezone(UTC).isoformat("T", "milliseconds")[:-6] + "Z"


def parse_period(text: str, now: datetime, argument: str) -> Period:
    try:
        return _relative(text.strip().lower(), now) or _absolute(text.strip())
    except (ValueError, OverflowError) as error:
        reason = error.args[1] if len(error.args) == 2 and error.args[0] == "ambiguous" else "is not a date"
        raise InvalidInput(
            f"{argument}: {text[:80]!r} {reason}. Write it as 2026-03-01, 2026-03-01T14:30Z or '3 days ago'.",
            code="date",
        ) from None


def _relative(text: str, now: datetime) -> Period | None:
    if text == "now":
        return Period(now, now)
    if (days := {"yesterday": -1, "today": 0, "tomorrow": 1}.get(text)) is not None:
        start = now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days)
        return Period(start, start + timedelta(1) - _TICK)
    if match := re.fullmatch(r"(in )?(\d+ ?|an? |last |next )([a-z]+?)s?( ago)?", text):
        unit, ahead = _SHORT_UNITS.get(match[3], match[3]), bool(match[1]) or match[2] == "next "
        if unit in _SECONDS and not (ahead and (match[4] or match[2] == "last ")):
            span = timedelta(seconds=_SECONDS[unit] * (int(match[2]) if match[2][0].isdigit() else 1))
            moment = now + span if ahead else now - span
            return Period(moment, moment)
    return None


def _absolute(text: str) -> Period:
    from dateutil import parser

    text = re.sub(r"^(\d{4})\s*[年년]\s*(\d+)\s*[月월]\s*(\d+)\s*[日일]", r"\1-\2-\3", text)
    if not re.search(r"\d{4}", text) or len(text) > 80:
        raise ValueError("ambiguous", "names no four-digit year") if re.search(r"\d", text) else ValueError()
    if re.search(r"\b(UTC|GMT)\s*[+-]\s*\d", text):  # people and POSIX read this sign oppositely
        text = re.sub(r"\b(UTC|GMT)\s*(?=[+-])", "", text)
    # Whatever the text leaves out comes from the default, so two defaults give both ends of the period.
    first, last = datetime(2000, 1, 1), datetime(2000, 12, 31, 23, 59, 59, 999_000)
    start = parser.parse(text, default=first, tzinfos=_zone)
    end = parser.parse(text, default=last, tzinfos=_zone)
    if not text[:4].isdigit() and parser.parse(text, default=first, tzinfos=_zone, dayfirst=True) != start:
        raise ValueError("ambiguous", "could be day/month or month/day")
    if start.year != end.year:
        raise ValueError("ambiguous", "names no year")
    return Period(in_utc(start), in_utc(end))


def _zone(name: str | None, offset: int | None) -> tzinfo | int | None:
    """Left to itself, dateutil only warns of a zone that it does not know, and drops it."""
    from dateutil import tz

    if offset is not None or not name:
        return offset
    if name in time.tzname:
        return tz.tzlocal()
    raise ValueError("ambiguous", "names a time zone that is ambiguous; give its offset, such as -08:00")
