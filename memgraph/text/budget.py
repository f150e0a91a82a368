"""Fits sections of items into a number of tokens."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

_TOKEN = re.compile(r"[A-Za-z]{1,4}|[^ A-Za-z]")


class Item(NamedTuple):
    data: dict[str, Any]
    brief: str
    full: str
    telling: bool = True  # whether `full` adds knowledge, and not only where it came from


class Section(NamedTuple):
    heading: str
    items: list[Item]
    total: int | None = None  # None if only the newest were looked for
    rest: str = ""  # where to find what was left out
    more: bool = False  # without a total: whether there are older ones


def estimate_tokens(text: str) -> int:
    """On the high side for the usual tokenisers: each digit, mark and non-Latin letter counts as one."""
    return max(len(_TOKEN.findall(text)), -(-len(text) // 4))


def fit(sections: dict[str, Section], budget: int) -> dict[str, list[str]]:
    """Names come before detail: the frontier's, then the other sections' in turn, then more about each.

    Detail goes first to the frontier, and last to what is not `telling`.
    """
    lines: dict[str, list[str]] = {key: [] for key in sections}
    frontier = sections["frontier"]
    room = budget - (_overhead(frontier) if frontier.items else 0)

    def name_next(key: str, keep_free: int = 0) -> bool:
        nonlocal room
        section, shown = sections[key], lines[key]
        if len(shown) == len(section.items):
            return False
        brief = section.items[len(shown)].brief
        cost = estimate_tokens(brief) + 1 + (0 if shown or section is frontier else _overhead(section))
        if cost > room - keep_free:
            return False
        shown.append(brief)
        room -= cost
        return True

    others = [key for key in sections if key != "frontier"]
    while name_next("frontier", keep_free=budget // 4):
        pass
    for key in others:
        name_next(key)
    while name_next("frontier"):
        pass
    while [key for key in others if name_next(key)]:
        pass
    places = zip_longest(*([(key, place) for place in range(len(lines[key]))] for key in sections))
    in_turn = [entry for row in places for entry in row if entry]
    for key, place in sorted(in_turn, key=lambda at: (at[0] != "frontier", not sections[at[0]].items[at[1]].telling)):
        item = sections[key].items[place]
        if (cost := estimate_tokens(item.full) - estimate_tokens(item.brief) + 1) <= room:
            lines[key][place] = item.full
            room -= cost
    return lines


def _overhead(section: Section) -> int:
    return estimate_tokens(f"{section.heading}:\n{_left_out(section, 0)}\n")


def _left_out(section: Section, shown: int) -> str:
    if section.total is not None:
        return f"({section.total - shown} more left out: {section.rest})" if section.total > shown else ""
    return f"(more: {section.rest})" if section.rest and (section.more or len(section.items) > shown) else ""


def section_lines(sections: dict[str, Section], lines: dict[str, list[str]]) -> Iterator[str]:
    for key, section in sections.items():
        if lines[key] or (key == "frontier" and section.items):
            yield f"{section.heading}:"
            yield from lines[key]
            if rest := _left_out(section, len(lines[key])):
                yield rest
