"""Writes a changed JSON value so that whatever did not change keeps its spelling, layout and comments."""

import json
import re
from typing import Any, NamedTuple

_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_LINE_COMMENT = re.compile(r"[ \t]*//[^\n]*")
_LAST_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")


class _Member(NamedTuple):
    space: str  # before it, with any comments
    key: str  # as written, with its colon; empty in a list
    source: str
    after: str = ""  # up to its comma
    comment: str = ""  # at the end of its line


class _Style(NamedTuple):
    indent: str
    escaped: bool

    def dump(self, value: Any, space: str) -> str:
        """On one line, unless the `space` before the value starts a line."""
        text = json.dumps(value, indent=self.indent if "\n" in space else None, ensure_ascii=self.escaped)
        return text.replace("\n", _indentation(space))


def without_comments(text: str) -> str:
    """Comments and trailing commas become spaces, so that every place in the text stays where it is."""

    def blank(found: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0]

    return _LAST_COMMA.sub(blank, _COMMENT.sub(blank, text))


def rewritten(text: str, value: Any) -> str:
    """Without its comments, `text` is valid JSON or blank."""
    indent = re.search(r'\n([ \t]+)"', text)
    style = _Style(indent[1] if indent else "  ", text.isascii() and "\\u" in text)
    plain = without_comments(text)
    if not plain.strip():
        comments = f"{text.rstrip()}\n" if text.strip() else ""
        return comments + style.dump(value, "\n") + "\n"
    start, end = len(plain) - len(plain.lstrip()), len(plain.rstrip())
    return text[:start] + _rewritten(text[start:end], value, "\n", style) + text[end:]


def _rewritten(source: str, value: Any, space: str, style: _Style) -> str:
    plain = without_comments(source)
    old = json.loads(plain)
    if old == value:
        return source
    is_alike = isinstance(old, dict | list) and type(old) is type(value)
    if not is_alike or (not (old and value) and not any(_COMMENT.findall(source))):
        return style.dump(value, space)
    members = _members(source, plain) if old else []
    closing = source[len(plain[:-1].rstrip()) :]
    gap = _indentation(space) + style.indent
    if members:
        gap = _indentation(members[-1].space) if "\n" in members[-1].space else " "
    comma = "," if closing.startswith(",") else ""
    members, closing = _with_comments(members, closing.removeprefix(comma))
    if isinstance(old, dict):
        kept = dict(zip(old, members, strict=True))
        result = [
            member._replace(source=_rewritten(member.source, value[key], member.space, style))
            for key, member in kept.items()
            if key in value
        ]
        result += [
            _Member(gap, f"{style.dump(key, '')}: ", style.dump(value[key], gap)) for key in value if key not in old
        ]
    else:
        result = _items(old, members, value, gap, style)
    if not result:
        return source[0] + closing
    if members and not result[0].space.strip():
        result[0] = result[0]._replace(space=members[0].space)
    text, comment = source[0], ""
    for place, member in enumerate(result, 1):
        space = "\n" if comment and "\n" not in member.space else member.space
        comment = member.comment
        text += space + member.key + member.source + member.after + ("," if place < len(result) else comma) + comment
    return text + ("\n" if comment and "\n" not in closing else "") + closing


def _with_comments(members: list[_Member], closing: str) -> tuple[list[_Member], str]:
    """A comment after a member on its line belongs to it, whichever member comes next."""
    spaces = [*(member.space for member in members), closing]
    for place in range(len(members)):
        comment = found[0] if (found := _LINE_COMMENT.match(spaces[place + 1])) else ""
        spaces[place + 1] = spaces[place + 1].removeprefix(comment)
        members[place] = members[place]._replace(space=spaces[place], comment=comment)
    return members, spaces[-1]


def _items(old: list[Any], members: list[_Member], value: list[Any], gap: str, style: _Style) -> list[_Member]:
    unused = list(zip(old, members, strict=True))
    result = []
    for item in value:
        place = next((place for place, (earlier, _) in enumerate(unused) if earlier == item), None)
        result.append(_Member(gap, "", style.dump(item, gap)) if place is None else unused.pop(place)[1])
    return result


def _indentation(space: str) -> str:
    """A line end, and what the last line of `space` is indented by."""
    line = space.rpartition("\n")[2]
    return "\n" + line[: len(line) - len(line.lstrip())]


def _members(source: str, plain: str) -> list[_Member]:
    """Of an object or a list that is not empty. `plain` is the source without comments."""
    decoder, members, place = json.JSONDecoder(), [], 0

    def past(pattern: re.Pattern[str], start: int) -> int:
        return found.end() if (found := pattern.match(plain, start)) else start

    while place < len(source) - 1:
        key = past(_SPACE, place + 1)
        start = past(_COLON, decoder.raw_decode(plain, key)[1]) if source[0] == "{" else key
        end = decoder.raw_decode(plain, start)[1]
        comma = past(_SPACE, end)
        after = source[end:comma] if plain[comma] == "," else ""
        members.append(_Member(source[place + 1 : key], source[key:start], source[start:end], after))
        place = comma
    return members
