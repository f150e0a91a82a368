"""Reads a link's start and end from its metadata, however the caller spelt the keys."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from memgraph.errors import InvalidInput
from memgraph.text.dates import Period, parse_period
from memgraph.text.tokens import fold_key

_START, _END = "linkValidFrom", "linkValidUntil"
_ABOUT_VALIDITY = "(?:link)?(?:valid|validity|effective)"
_WHEN = "(?:at|on|date|time)"
# These can only mean the link's dates, so a value that is no date is refused.
_CERTAIN = {
    _START: re.compile(f"{_ABOUT_VALIDITY}(?:from|since|start|after|{_WHEN})"),
    _END: re.compile(
        f"{_ABOUT_VALIDITY}(?:until|till|to|through|thru|end|before)|(?:invalid|expires|expired){_WHEN}"
        "|(?:expiry|expiration)date"
    ),
}
# These mean its dates if they hold one: `from` may as well say where it was heard.
_LIKELY = {
    _START: re.compile(f"(?:date)?(?:from|since|start|starts|started|begin|begins|began){_WHEN}?"),
    _END: re.compile(f"(?:date)?(?:to|until|till|through|end|ends|ended|expires|expiry|expiration){_WHEN}?"),
}
_LOOKS_LIKE_A_DATE = re.compile(r"\d[-/.]\d+[-/.]\d{4}|\d{4}[-/.]\d+[-/.]\d")
_PLAUSIBLE_YEARS = range(1900, 2200)  # `end: 1450` is more likely a line than a year


class LinkDates(NamedTuple):
    start: datetime | None
    end: datetime | None
    other_properties: dict[str, Any]


def read_dates(metadata: dict[str, Any], now: datetime) -> LinkDates:
    periods: dict[str, tuple[str, Period]] = {}
    others = {}
    for key, value in metadata.items():
        bound, period = _as_bound(key, value, now)
        if not bound:
            others[key] = value
        elif period:
            earlier_key, earlier = periods.setdefault(bound, (key, period))
            if earlier != period:
                raise InvalidInput(f"{earlier_key} and {key} both mean {bound}, and they differ. Give one of them.")
    start = periods[_START][1].start if _START in periods else None
    end = _stated_end(periods[_END][1], now) if _END in periods else None
    return LinkDates(start, end, others)


def _stated_end(period: Period, now: datetime) -> datetime:
    """A link that is stated to hold until today holds all day."""
    return period.end if period.start.date() == period.end.date() else end_of(period, now)


def end_of(period: Period, now: datetime) -> datetime:
    """The period's last moment, or now if it is still running: "until June" includes June."""
    return now if period.start <= now <= period.end else period.end


def _as_bound(key: str, value: Any, now: datetime) -> tuple[str | None, Period | None]:
    for bound in (_START, _END):
        if _CERTAIN[bound].fullmatch(fold_key(key)):
            return bound, parse_period(str(value), now, key) if value else None
        if _LIKELY[bound].fullmatch(fold_key(key)):
            try:
                period = parse_period(str(value), now, key)
            except InvalidInput:
                if _LOOKS_LIKE_A_DATE.search(str(value)):
                    raise
                break
            if period.start.year in _PLAUSIBLE_YEARS or not str(value).isdecimal():
                return bound, period
    return None, None
