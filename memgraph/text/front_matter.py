"""The block of keys with which a Markdown file may begin."""

import re
from typing import NamedTuple

# A file that was pasted with an indent has it before both fences.
_BLOCK = re.compile(
    r"(?:[^\S\n]*+\n)*+(?P<indent>[ \t]*+)(?P<fence>---|\+\+\+)[ \t]*\n"
    r"(?P<front>.*?)^(?P=indent)?(?:(?P=fence)|\.\.\.)[ \t]*(?:\n|\Z)",
    re.DOTALL | re.MULTILINE,
)
_FIELD = re.compile(r"^[ \t]*([\w-]+)[ \t]*[:=][ \t]*(.*(?:\n *- .*)*)", re.MULTILINE)


class Parts(NamedTuple):
    front: str | None  # without its fences; None if there is no whole block
    body: str


def split_front_matter(text: str) -> Parts:
    """`text` has \\n line ends."""
    block = _BLOCK.match(text)
    return Parts(block["front"], text[block.end() :]) if block else Parts(None, text)


def fields_by_line(front: str) -> dict[str, list[str]]:
    """By lower-case key. What people write is often no valid YAML (`globs: *.rs`, a colon in a title)."""
    fields: dict[str, list[str]] = {}
    for name, value in _FIELD.findall(front):
        if not fields.get(name.lower()):
            values = [entry.strip(" \t\"'") for entry in re.split(r"\n *- ", value)]
            fields[name.lower()] = [entry for entry in values if entry.strip("[]") and entry[0] != "#"]
    return fields
