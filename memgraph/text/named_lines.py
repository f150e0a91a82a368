"""Which lines of a file a note speaks of: those that hold the identifiers and values that it names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from memgraph.text.code_lines import Line
from memgraph.text.numbers import spelled_numbers
from memgraph.text.tokens import STOP_WORDS, content_words, identifier_parts

_MOST_LINES, _MOST_FOR_ONE_NAME = 12, 4
_QUOTED = r"`([^`\n]{1,200})`|\"([^\"\n]{1,80})\"|(?<!\w)'([^'\n]{1,80})'(?!\w)"
# snake_case, camelCase, CAPITALS, call(), dotted.name, hyphenated-key and --flag
_IDENTIFIER = r"--\w[\w-]*|\w+(?:[.-]\w+)+|\w+(?=\()|\b\w*(?:_|[a-z][A-Z]|[A-Z]{3}|[A-Za-z]\d)\w*"
_NUMBER = r"(?<![\w.])\d+(?:[.,_]\d+)*"
_DECLARING = frozenset("def class fn func function const let var static type struct enum interface define".split())

Name = tuple[str, ...]  # as tokens


def named_lines(note: str, lines: list[Line], symbol: str = "") -> list[Line]:
    """In the file's order. `symbol` counts as named."""
    words = {word for word in re.findall(r"[^\W\d]\w+", note.lower()) if word not in STOP_WORDS}
    stems = content_words(words)
    holding = _Holders(lines)
    identifiers = {name: holding.all_of(name) for name in _identifiers(note, symbol)}
    defined = [defined_name(line) for line in lines]
    definitions = Counter(defined)
    for number, name in enumerate(defined):
        if name.lower() in words and definitions[name] == 1:  # a plain word, unless it is a common variable
            identifiers.setdefault((name,), set()).add(number)
    values = [holding.all_of(value) for value in _numbers(note)]
    if 1 in spelled_numbers(note):  # "one" is more often no number, so it takes a definition in the note's words
        ones = holding.all_of(("1",))
        values.append({number for number in ones if stems & _stems([defined[number]])})

    def relevance(number: int) -> int:
        held = sum(number in holders for holders in (*identifiers.values(), *values))
        return 2 * held + 2 * ((defined[number],) in identifiers) + len(stems & _stems(lines[number].tokens))

    def best(numbers: set[int], most: int) -> list[int]:
        return sorted(numbers, key=lambda number: (-relevance(number), number))[:most]

    chosen = {number for holders in identifiers.values() for number in best(holders, _MOST_FOR_ONE_NAME)}
    for holders in values:
        if holders.isdisjoint(chosen):  # the same number may stand elsewhere by chance
            related = {number for number in holders if stems & _stems(lines[number].tokens)}
            is_rare = len(holders) <= (1 if chosen else _MOST_FOR_ONE_NAME)
            chosen.update(best(related, 1) or (holders if is_rare else ()))
    return [lines[number] for number in sorted(best(chosen, _MOST_LINES))]


def defined_name(line: Line) -> str:
    """The name that the line assigns to or declares, or ""."""
    tokens = line.tokens[:6]
    for position, token in enumerate(tokens):
        following = tokens[position + 1] if position + 1 < len(tokens) else ""
        if token in _DECLARING and following.isidentifier() and following not in _DECLARING:
            return following
        if following in ("=", ":") and token.isidentifier() and tokens[0] not in ("if", "elif", "for", "while", "else"):
            return token if len(tokens) > position + 2 else ""
    return ""


def as_tokens(text: str) -> Name:
    return tuple(re.findall(r"\w+|=>|[^\s\\'\"`,;()]", text))


def _identifiers(note: str, symbol: str) -> set[Name]:
    found = {symbol, *re.findall(_IDENTIFIER, note)}
    for quoted in re.finditer(_QUOTED, note):
        found.add(quoted[quoted.lastindex or 0])
        found.update(word for word in re.findall(r"\w{3,}", quoted[1] or "") if word not in STOP_WORDS)
    for dotted in [name for name in found if "." in name]:
        found.update(re.findall(_IDENTIFIER, dotted.replace(".", " ")))
    return {as_tokens(name) for name in found if re.search(r"[^\W\d]", name)}


def _numbers(note: str) -> set[Name]:
    spelled = [str(number) for number in spelled_numbers(note) if number != 1]
    return {as_tokens(re.sub("[,_]", "", number)) for number in [*re.findall(_NUMBER, note), *spelled]}


def _stems(tokens: Iterable[str]) -> set[str]:
    """MAX_BATCH and maxBatch both have the parts max and batch."""
    return content_words(part for token in tokens for part in identifier_parts(token) if part.isalpha())


class _Holders:
    def __init__(self, lines: list[Line]) -> None:
        self._lines = [tuple(map(_plain, line.tokens)) for line in lines]
        self._by_token: dict[str, set[int]] = defaultdict(set)
        for number, tokens in enumerate(self._lines):
            for token in tokens:
                self._by_token[token].add(number)

    def all_of(self, name: Name) -> set[int]:
        """The numbers of the lines that hold these tokens in a row."""
        wanted = f" {' '.join(name)} "
        return {number for number in self._by_token.get(name[0], ()) if wanted in f" {' '.join(self._lines[number])} "}


def _plain(token: str) -> str:
    """10_000 is 10000, and 30s is 30."""
    number = re.fullmatch(r"(\d[\d_]*)[A-Za-z]{0,3}", token) if token[0].isdigit() else None
    return number[1].replace("_", "") if number else token
