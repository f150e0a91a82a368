"""Any text file as logical lines, in a form that a formatter does not change.

Quotes, commas, semicolons, round brackets and comments are left out of the tokens. They only tell where a line may
begin and end, so a line is still found after a formatter has joined it to its neighbours or spread it over several.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from memgraph.text.digest import digest

_HASH_COMMENTS = ".py .pyi .rb .sh .bash .zsh .yml .yaml .toml .tf .pl .r .ex .exs .cfg .conf".split()
_SLASH_COMMENTS = """
    .js .jsx .mjs .cjs .ts .tsx .mts .cts .go .rs .java .kt .kts .scala .swift .c .h .cc .cpp .hpp .cs .php .dart
    .proto .jsonc
""".split()
_PROSE = ".md .mdx .mdc .rst .adoc".split()

_STRING = r"""(?P<string>"(?:[^"\\\n]|\\.){0,2000}+"|(?<![&<])'(?:[^'\\\n]|\\.){0,2000}+')"""
_PIECES = r"(?P<blank>\n[ \t]*(?=\n))|(?P<newline>\n)|\\\n|(?P<word>\w+)|(?P<mark>=>|[^\s\\'\"`])"
_IN_STRING = re.compile(r"\w+|=>|[^\s\\'\"`]")
_CLOSES = {")": "(", "]": "[", "}": "{"}
# A line break after the first or before the second continues the line.
_CONTINUED, _CONTINUING = frozenset(["=>", *"=+&|.:<?"]), frozenset(["=>", *".+&|?:>{"])
_NEVER = 1 << 30
_LONGEST_LINE = 150  # tokens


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
        # After these, a brace opens a value that is one line. In JSON that would make one of all dependencies.
        self._before_value = () if suffix in (".json", ".jsonc") else ("=", ":")
        self._tokens = _Tokeniser(text, suffix).run()
        self._texts = [token.text for token in self._tokens]

    @cached_property
    def lines(self) -> list[Line]:
        return list(self._split())

    def still_has(self, wanted: str, length: int, times: int, *, whole: bool) -> bool:
        return self._digests[wanted] >= times or self.occurrences(wanted, length, whole=whole) >= times

    @cached_property
    def _digests(self) -> Counter[str]:
        return Counter(line.digest for line in self.lines)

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
            opens_block = token.text == "{" and (number == start or self._texts[number - 1] not in self._before_value)
            if token.breaks_at <= depth or (opens_block and not first_break):
                return number + 1, token.text not in "{:"
            first_break = first_break or number + 1
        return first_break or stop, False

    def _text_of(self, start: int, end: int) -> str:
        """With the quotes and brackets at its edges."""
        first, last = self._tokens[start].start, self._tokens[end - 1].end
        before = re.search(r"[(\"'`]*\Z", self._text[max(first - 8, 0) : first])
        after = re.match(r"(?:[\s,]*\)|[ ,]*\(|[\"'`])*", self._text[last : last + 200])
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
    if suffix in _PROSE:  # formatters change bullets and rules
        return rf"(?m:^[ \t]*[-+>] )|\*|--+(?!\w)|{_PIECES}"
    return rf"{_STRING}|{_PIECES}"


class _Tokeniser:
    def __init__(self, text: str, suffix: str) -> None:
        self._text = text
        self._suffix = suffix
        self._tokens = [_Token("", 0, 0, 0)]  # stands before the first, and is dropped
        self._brackets: list[str] = []

    def run(self) -> list[_Token]:
        previous = ""
        after_break = False
        for match in re.finditer(_pattern(self._suffix), self._text):
            kind = match.lastgroup
            if kind == "blank" and self._suffix not in (*_HASH_COMMENTS, *_SLASH_COMMENTS):
                self._brackets = [one for one in self._brackets if one == "{"]  # plain text need not close them
            if kind in ("newline", "blank"):
                after_break = True
            elif kind:
                if after_break and not self._continues(previous, match[0]):
                    self._may_end()
                    self._tokens[-1].breaks_at = min(self._tokens[-1].breaks_at, len(self._brackets))
                self._take(match)
                previous = match[0]
                after_break = False
        self._tokens[-1].may_end_at = self._tokens[-1].breaks_at = 0
        return self._tokens[1:]

    def _continues(self, before: str, after: str) -> bool:
        """Whether a line break between these two is in the middle of something."""
        if self._brackets and self._brackets[-1] != "{":
            return before not in (",", "(", "[") and after not in (")", "]")
        return self._suffix in _SLASH_COMMENTS and (before in _CONTINUED or after in _CONTINUING)

    def _take(self, match: re.Match[str]) -> None:
        piece = match[0]
        if match.lastgroup == "string":
            for inner in _IN_STRING.finditer(self._text, match.start(), match.end()):
                self._add(inner)
        elif match.lastgroup != "mark" or self._suffix in _PROSE:
            self._add(match)
        else:
            if piece in ",;)]}":
                self._may_end()
            if piece in _CLOSES:
                self._close(_CLOSES[piece])
            if piece not in ",;()":
                self._add(match)
            if piece in "([{":
                self._brackets.append(piece)
            if piece in "([{:":
                self._may_end()

    def _close(self, opening: str) -> None:
        """Those opened since are dropped with it: one in a regular expression, say, is never closed."""
        if opening in self._brackets[-3:]:
            while self._brackets.pop() != opening:
                continue

    def _add(self, match: re.Match[str]) -> None:
        self._tokens.append(_Token(match[0], match.start(), match.end(), len(self._brackets)))

    def _may_end(self) -> None:
        self._tokens[-1].may_end_at = min(self._tokens[-1].may_end_at, len(self._brackets))
