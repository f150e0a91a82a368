"""How deeply a text nests, found in one pass and before a parser pays for it."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

# For data that is imported or stored. No real file comes near it, and no parser is in danger below it.
DEEPEST = 200

# A string that is never closed runs to the end, so that no quote starts a second scan.
_JSON_NOISE = r'"(?:[^"\\]++|\\.?)*+"?|[^"\[\]{}]++'
# TOML and Turtle write strings and comments alike, except that Turtle has escapes between single quotes too.
_DOUBLE_QUOTED = r'"""(?:[^"\\]++|\\.?|"(?!""))*+(?:"{3,5})?|"(?:[^"\\\n]++|\\.?)*+"?'
_TOML_TEXT = rf"{_DOUBLE_QUOTED}|'''(?:[^']++|'(?!''))*+'{{0,5}}|'[^'\n]*+'?|#[^\n]*+"
_TURTLE_TEXT = _DOUBLE_QUOTED + "|" + _DOUBLE_QUOTED.replace('"', "'") + r"|<[^<>\s]*+>|#[^\n]*+|\\."


def json_depth(text: str) -> int:
    return _bracket_depth(re.sub(_JSON_NOISE, "", text, flags=re.DOTALL))


def toml_depth(text: str) -> int:
    """Arrays and inline tables nest, and so does each part of a dotted key."""
    bare = re.sub(_TOML_TEXT, "", text, flags=re.DOTALL)
    dots = max(piece.count(".") for piece in re.split(r"[=,\n]", bare))
    return max(dots, _bracket_depth(re.sub(r"[^\[\]{}]+", "", bare)))


def triple_term_depth(text: str) -> int:
    """Of RDF 1.2's `<<( ... )>>`, which at some thousands overflows the parser's stack and ends the process."""
    if "<<(" not in text:
        return 0
    marks = re.findall(rf"(<<|>>)|{_TURTLE_TEXT}", text, re.DOTALL)
    return _bracket_depth("".join("[" if mark == "<<" else "]" for mark in marks if mark))


def yaml_depths(text: str, loader: Any) -> Iterator[tuple[int, int]]:
    """After each of the parser's events, the depth and the number of aliases so far. Raises yaml.YAMLError."""
    import yaml  # slow to import, and most callers read no YAML

    depth = aliases = 0
    for event in yaml.parse(text, loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        yield depth, aliases


def _bracket_depth(brackets: str) -> int:
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0)
