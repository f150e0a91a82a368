"""When a link holds. The catalog stores this interval, and every reader compares it with a moment."""

from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from memgraph.storage.resource import Resource

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_END_OF_DAY = time(23, 59, 59, 999_000)


class Interval(NamedTuple):
    """In milliseconds since 1970, from `starts` up to but not including `ends`. None is no bound."""

    starts: int | None
    ends: int | None

    def covers(self, moment: datetime) -> bool:
        at = milliseconds(moment)
        return (self.starts is None or self.starts <= at) and (self.ends is None or at < self.ends)


OVER = Interval(None, 0)


def milliseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def stated_start(link: Resource) -> datetime | None:
    """None if the start is only the moment the link was recorded."""
    return link.time("linkValidFrom") if link.terms("linkValidFrom") != link.terms("linkCreatedAt") else None


def valid_interval(link: Resource) -> Interval | None:
    """When it held in the world, by what is known today. None if it never did."""
    start, until = link.time("linkValidFrom"), link.time("linkValidUntil")
    if link.has("linkInvalidatedAt") and not until:
        return None
    return Interval(milliseconds(start) if start else None, _end(until) if until else None)


def present_interval(link: Resource) -> Interval:
    """The valid interval, for asking about the present.

    A bound that had passed when it was written counts as passed, so a teammate's fast clock neither hides a
    new link nor keeps a closed one.
    """
    if not link.has("linkInvalidatedAt") and not link.has("linkValidUntil"):
        ends = None
    else:
        until, closed = link.time("linkValidUntil"), link.time("linkInvalidatedAt")
        if not until or (closed and until <= closed):
            return OVER
        ends = _end(until)
    start = stated_start(link)
    if not start or start <= (link.time("linkCreatedAt") or _EPOCH):
        return Interval(None, ends)
    return Interval(milliseconds(start), ends)


def is_end_of_day(moment: datetime) -> bool:
    return moment.astimezone(UTC).time() == _END_OF_DAY


def _end(until: datetime) -> int:
    # A date without a time is stored as its last millisecond, and covers the whole day.
    return milliseconds(until) + (1 if is_end_of_day(until) else 0)
