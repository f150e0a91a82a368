"""Small pieces of the text that replies are made of."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from memgraph.text.dates import timestamp
from memgraph.text.tokens import fold_key

_UNITS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3_600), ("minute", 60))


def clip(text: str, length: int = 160) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def age(then: datetime, now: datetime) -> str:
    seconds = (now - then).total_seconds()
    return next((f"{count(int(seconds // size), unit)} ago" for unit, size in _UNITS if seconds >= size), "just now")


def day(moment: datetime) -> str:
    return timestamp(moment)[:10]


def minute(moment: datetime) -> str:
    return timestamp(moment)[:16] + "Z"


def spaced(name: str) -> str:
    """`worksOn` gives "works On"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def first_few(items: Sequence[str], most: int, separator: str = ", ") -> str:
    rest = f"{separator}and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(items[:most]) + rest


def nearest(given: str, candidates: Iterable[str], most: int = 3, at_least: int = 60) -> list[str]:
    """The candidates that look most like what was given, best first."""
    from rapidfuzz import fuzz, process  # only mistakes pay for this import

    found = process.extract(
        given[:200],
        list(candidates),
        scorer=fuzz.WRatio,
        processor=fold_key,
        limit=most,
        score_cutoff=at_least,
    )
    return [candidate for candidate, _, _ in found]


def did_you_mean(given: str, candidates: Iterable[str]) -> str:
    """Only what is a typo away, or holds the given text or is held in it. A far-fetched guess misleads."""
    from rapidfuzz import fuzz

    wanted = fold_key(given[:200])
    similarity = {
        candidate: ratio
        for candidate in candidates
        for key in [fold_key(candidate)]
        if (ratio := fuzz.ratio(wanted, key)) >= 72
        or (min(len(wanted), len(key)) > 2 and (wanted in key or key in wanted))
    }
    near = sorted(similarity, key=similarity.__getitem__, reverse=True)[:3]
    return f" Did you mean {' or '.join(near)}?" if near else ""
