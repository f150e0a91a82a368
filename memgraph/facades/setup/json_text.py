"""Writes a changed JSON value so that whatever did not change keeps its spelling and layout."""

import json
import re
from typing import Any, NamedTuple

_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")


class _Member(NamedTuple):
    space: str  # before it
    key: str  # as written, with its colon; empty in a list
    source: str


class _Style(NamedTuple):
    indent: str
    escaped: bool

    def dump(self, value: Any, space: str) -> str:
        """On one line, unless the `space` before the value starts a line."""
        text = json.dumps(value, indent=self.indent if "\n" in space else None, ensure_ascii=self.escaped)
        return text.replace("\n", "\n" + space.rpartition("\n")[2])


def rewritten(text: str, value: Any) -> str:
    """`text` is valid JSON, or blank."""
    indent = re.search(r'\n([ \t]+)"', text)
    style = _Style(indent[1] if indent else "  ", text.isascii() and "\\u" in text)
    if not (source := text.strip()):
        return style.dump(value, "\n") + "\n"
    before, _, after = text.partition(source)
    return before + _rewritten(source, value, "\n", style) + after


def _rewritten(source: str, value: Any, space: str, style: _Style) -> str:
    old = json.loads(source)
    if old == value:
        return source
    if not (old and value and isinstance(old, dict | list) and type(old) is type(value)):
        return style.dump(value, space)
    members = _members(source)
    gap = members[-1].space or " "
    if isinstance(old, dict):
        result = [
            member._replace(source=_rewritten(member.source, value[key], member.space, style))
            for key, member in zip(old, members, strict=True)
            if key in value
        ]
        result += [
            _Member(gap, f"{style.dump(key, '')}: ", style.dump(value[key], gap)) for key in value if key not in old
        ]
    else:
        sources = [members[old.index(item)].source if item in old else style.dump(item, gap) for item in value]
        result = [_Member(gap, "", item) for item in sources]
    result[0] = result[0]._replace(space=members[0].space)
    closing = source[len(source[:-1].rstrip()) :]
    return source[0] + ",".join(map("".join, result)) + closing


def _members(source: str) -> list[_Member]:
    """Of an object or a list that is not empty."""
    decoder, members, place = json.JSONDecoder(), [], 0

    def past(pattern: re.Pattern[str], start: int) -> int:
        return found.end() if (found := pattern.match(source, start)) else start

    while place < len(source) - 1:
        key = past(_SPACE, place + 1)
        start = past(_COLON, decoder.raw_decode(source, key)[1]) if source[0] == "{" else key
        end = decoder.raw_decode(source, start)[1]
        members.append(_Member(source[place + 1 : key], source[key:start], source[start:end]))
        place = past(_SPACE, end)
    return members
