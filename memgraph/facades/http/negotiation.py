"""Chooses a media type by the Accept header."""

from collections.abc import Iterable


def preferred(accept: str, offered: Iterable[str]) -> str | None:
    """The most specific range gives a type its quality. Ties go by the order named, then the order offered."""
    ranges: dict[str, tuple[float, int]] = {}
    for position, entry in enumerate((accept.strip() or "*/*").lower().split(",")):
        media_range, *parameters = (part.strip() for part in entry.split(";"))
        ranges.setdefault("*/*" if media_range == "*" else media_range, (_quality(parameters), -position))

    def rank(media_type: str) -> tuple[float, int, int]:
        for vagueness, media_range in enumerate((media_type, media_type.partition("/")[0] + "/*", "*/*")):
            if media_range in ranges:
                return ranges[media_range][0], -vagueness, ranges[media_range][1]
        return 0, 0, 0

    best = max(offered, key=rank)
    return best if rank(best)[0] > 0 else None


def _quality(parameters: list[str]) -> float:
    try:
        return next((float(parameter[2:]) for parameter in parameters if parameter.startswith("q=")), 1)
    except ValueError:
        return 1
