"""Any text file as logical lines, in a form that a formatter does not change.

Quotes, commas, semicolons, round brackets and comments are left out of the tokens. They only tell where a line may
begin and end, so a line is still found after a formatter has joined it to its neighbours or spread it over several.
"""

import hashlib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

_HASH_COMMENTS = ".py .pyi .rb .sh .bash .zsh .yml .yaml .toml .tf .pl .r .ex .exs .cfg .conf".split()
_SLASH_COMMENTS = """
    .js .jsx .mjs .cjs .ts .tsx .mts .cts .go .rs .java .kt .kts .scala .swift .c .h .cc .cpp .hpp .cs .php .dart
    .proto .jsonc
""".split()
_PROSE = ".md .mdx .mdc .rst .adoc".split()

_STRING = r"""(?P<string>"(?:[^"\\\n]|\\.){0,2000}+"|(?<![&<])'(?:[^'\\\n]|\\.){0,2000}+')"""
_PIECES = r"(?P<blank>\n[ \t]*(?=\n))|(?P<newline>\n)|\\\n|(?P<word>\w+)|(?P<mark>[^\s\\'\"`])"
_IN_STRING = re.compile(r"\w+|[^\s\\'\"`]")
_CLOSES = {")": "(", "]": "[", "}": "{"}
# A line break after the first or before the second continues the line.
_CONTINUED, _CONTINUING = frozenset("=+&|."), frozenset(".+&|?")
_NEVER = 1 << 30
_LONGEST_LINE = 150  # tokens


def digest(text: str, length: int = 12) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]


@dataclass(slots=True)
class _Token:
    text: str
    start: int
    end: int
    depth: int  # of the brackets around it
    # The lowest depth at which something after it, such as a comma, could end a line.
    may_end_at: int = _NEVER
    # The same for real line breaks.
    breaks_at: int = _NEVER


class Line(NamedTuple):
    tokens: tuple[str, ...]
    text: str
    whole: bool  # False if it only begins something, such as a block

    @property
    def digest(self) -> str:
        return digest(" ".join(self.tokens), 8)


class CodeLines:
    def __init__(self, text: str, suffix: str) -> None:
        self._text = text
        self._is_prose = suffix in _PROSE
        self._tokens = _tokenise(text, suffix)
        self._texts = [token.text for token in self._tokens]

    @cached_property
    def lines(self) -> list[Line]:
        return list(self._split())

    def occurrences(self, wanted: str, length: int, *, whole: bool) -> int:
        """How often `length` tokens with this digest stand as a line, or as one item of a line."""
        found = 0
        for start in self._starts:
            end = start + length
            if end > len(self._tokens):
                break
            if whole and self._tokens[end - 1].may_end_at > self._tokens[start].depth:
                continue
            found += digest(" ".join(self._texts[start:end]), 8) == wanted
        return found

    @cached_property
    def _starts(self) -> list[int]:
        if self._is_prose:  # a paragraph may be wrapped anywhere
            return list(range(len(self._tokens)))
        return [0, *(number for number, token in enumerate(self._tokens, 1) if token.may_end_at < _NEVER)]

    def _split(self) -> Iterator[Line]:
        start = 0
        while start < len(self._tokens):
            end, whole = self._end_of_line(start)
            yield Line(tuple(self._texts[start:end]), self._text_of(start, end), whole and not self._is_prose)
            start = end

    def _end_of_line(self, start: int) -> tuple[int, bool]:
        depth = self._tokens[start].depth
        first_break = None
        stop = min(start + _LONGEST_LINE, len(self._tokens))
        for number in range(start, stop):
            token = self._tokens[number]
            if token.breaks_at == _NEVER:
                continue
            opens_block = token.text == "{" and (number == start or self._texts[number - 1] not in "=:")
            if token.breaks_at <= depth or (opens_block and not first_break):
                return number + 1, token.text not in "{:"
            first_break = first_break or number + 1
        return first_break or stop, False

    def _text_of(self, start: int, end: int) -> str:
        """With the quotes and brackets at its edges."""
        first, last = self._tokens[start].start, self._tokens[end - 1].end
        before = re.search(r"[(\"'`]*$", self._text[max(first - 8, 0) : first])
        after = re.match(r"(?:[\s,]*[()]|[\"'`])*", self._text[last : last + 200])
        assert before and after
        return " ".join(self._text[first - len(before[0]) : last + len(after[0])].split())


@lru_cache(maxsize=32)
def code_lines(text: str, path: str) -> CodeLines:
    return CodeLines(text, posixpath.splitext(path)[1].lower())


def _pattern(suffix: str) -> str:
    if suffix in _HASH_COMMENTS:
        return rf"(?<!\S)#.*|{_STRING}|{_PIECES}"
    if suffix in _SLASH_COMMENTS:
        return rf"(?<!:)//.*|(?<![\w*/])/\*[\s\S]{{0,20000}}?\*/|{_STRING}|{_PIECES}"
    return _PIECES if suffix in _PROSE else rf"{_STRING}|{_PIECES}"


def _tokenise(text: str, suffix: str) -> list[_Token]:
    tokens = [_Token("", 0, 0, 0)]  # stands before the first, and is dropped
    brackets: list[str] = []
    break_ahead = False
    for match in re.finditer(_pattern(suffix), text):
        kind, piece, last = match.lastgroup, match[0], tokens[-1]
        if kind is None:
            continue
        if kind in ("newline", "blank"):
            while kind == "blank" and brackets and brackets[-1] == "(":  # prose need not close its brackets
                brackets.pop()
            break_ahead = True
            continue
        if break_ahead:
            _note_break(last, brackets, piece, is_prose=suffix in _PROSE)
            break_ahead = False
        if kind == "string":
            for inner in _IN_STRING.finditer(text, match.start(), match.end()):
                tokens.append(_Token(inner[0], inner.start(), inner.end(), len(brackets)))
            continue
        if suffix in _PROSE:
            tokens.append(_Token(piece, match.start(), match.end(), 0))
            continue
        if piece in ",;)]}":
            last.may_end_at = min(last.may_end_at, len(brackets))
        if piece in _CLOSES and brackets and brackets[-1] == _CLOSES[piece]:
            brackets.pop()
        if piece not in ",;()":
            tokens.append(_Token(piece, match.start(), match.end(), len(brackets)))
        if piece in "([{":
            brackets.append(piece)
            tokens[-1].may_end_at = min(tokens[-1].may_end_at, len(brackets))
    tokens[-1].may_end_at = tokens[-1].breaks_at = 0
    return tokens[1:]


def _note_break(last: _Token, brackets: list[str], following: str, *, is_prose: bool) -> None:
    depth = len(brackets)
    if not is_prose:
        in_expression = bool(brackets) and brackets[-1] != "{"
        continues = in_expression or (last.text in _CONTINUED and last.may_end_at > depth) or following in _CONTINUING
        if continues and last.may_end_at > depth:
            return
    last.may_end_at = min(last.may_end_at, depth)
    last.breaks_at = min(last.breaks_at, depth)
