"""The one meaning of a token, and fitting text into a number of them."""

import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any, NamedTuple

_TOKEN = re.compile(r"[A-Za-z]{1,4}|[^ A-Za-z]")
_LONGEST_TOKEN = 4


class Item(NamedTuple):
    data: dict[str, Any]
    brief: str
    full: str
    informative: bool = True  # whether `full` adds knowledge, and not only where it came from


class Section(NamedTuple):
    heading: str
    items: list[Item]
    total: int | None = None  # None if only the newest were looked for
    rest: str = ""  # where to find what was left out
    more: bool = False  # without a total: whether there are older ones
    per_turn: int = 1  # how many items it adds each time that the sections take turns
    leads: bool = False  # it is served before the others, and its heading is shown even if no item fits


def estimate_tokens(text: str) -> int:
    """On the high side for the usual tokenisers: each digit, mark and non-Latin letter counts as one."""
    return max(len(_TOKEN.findall(text)), -(-len(text) // _LONGEST_TOKEN))


def line_tokens(line: str) -> int:
    """With its line break."""
    return estimate_tokens(line) + 1


def cut_to_tokens(text: str, tokens: int) -> str:
    """The text, or as much of its beginning as fits with an ellipsis."""
    if estimate_tokens(text) <= tokens:
        return text
    kept = max(tokens - 1, 0)
    beginning = text[: kept * _LONGEST_TOKEN]
    first_too_many = next(islice(_TOKEN.finditer(beginning), kept, None), None)
    return (beginning[: first_too_many.start()] if first_too_many else beginning) + "…"


def fit(sections: dict[str, Section], budget: int) -> dict[str, list[str]]:
    """The lines of each section that fit: first as many items as possible in brief, then more about each."""
    filling = _Filling(sections, budget)
    leading = [key for key, section in sections.items() if section.leads]
    others = [key for key in sections if key not in leading]
    filling.take_turns(leading, keep_free=budget // 4)
    for key in others:
        filling.add_next(key)
    filling.take_turns(leading)
    filling.take_turns(others)
    filling.add_detail()
    return filling.lines


class _Filling:
    def __init__(self, sections: dict[str, Section], budget: int) -> None:
        self.sections = sections
        self.lines: dict[str, list[str]] = {key: [] for key in sections}
        self.room = budget - sum(_overhead(section) for section in sections.values() if section.leads and section.items)

    def add_next(self, key: str, keep_free: int = 0) -> bool:
        section = self.sections[key]
        shown = self.lines[key]
        if len(shown) == len(section.items):
            return False
        brief = section.items[len(shown)].brief
        cost = line_tokens(brief)
        if not shown and not section.leads:
            cost += _overhead(section)
        if cost > self.room - keep_free:
            return False
        shown.append(brief)
        self.room -= cost
        return True

    def take_turns(self, keys: list[str], keep_free: int = 0) -> None:
        turns = [key for key in keys for _ in range(self.sections[key].per_turn)]
        while turns:
            turns = [key for key in turns if self.add_next(key, keep_free)]

    def add_detail(self) -> None:
        """First to the leading sections, and last to what is not informative."""

        def priority(entry: tuple[str, int]) -> tuple[bool, bool]:
            section = self.sections[entry[0]]
            return not section.leads, not section.items[entry[1]].informative

        columns = [[(key, place) for place in range(len(lines))] for key, lines in self.lines.items()]
        in_turn = [entry for row in zip_longest(*columns) for entry in row if entry]
        for key, place in sorted(in_turn, key=priority):
            item = self.sections[key].items[place]
            cost = line_tokens(item.full) - estimate_tokens(item.brief)
            if cost <= self.room:
                self.lines[key][place] = item.full
                self.room -= cost


def _overhead(section: Section) -> int:
    return estimate_tokens(f"{section.heading}:\n{_left_out(section, 0)}\n")


def _left_out(section: Section, shown: int) -> str:
    if section.total is not None:
        return f"({section.total - shown} more left out: {section.rest})" if section.total > shown else ""
    return f"(more: {section.rest})" if section.rest and (section.more or len(section.items) > shown) else ""


def section_lines(sections: dict[str, Section], lines: dict[str, list[str]]) -> Iterator[str]:
    for key, section in sections.items():
        if lines[key] or (section.leads and section.items):
            yield f"{section.heading}:"
            yield from lines[key]
            if rest := _left_out(section, len(lines[key])):
                yield rest
