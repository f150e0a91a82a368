"""Titles made from a note's own words."""

import re
from itertools import accumulate

from memgraph.text.sentences import sentences
from memgraph.text.wording import clip

_WHOLE, _SHORTEST, _LONGEST, _GATE_LIMIT = 100, 20, 110, 200
_CLAUSE_END = re.compile(r"[;:]\s|；|\s[—–-]{1,2}\s|,?\s(?:because|since)\s|,\s(?:so|as|which|and|but|or)\s|\s\(")


def titles_for(text: str) -> list[str]:
    """The best first. The others tell apart notes that begin alike."""
    line = " ".join(text.split())
    if len(line) <= _WHOLE:
        return [line]
    opening = text.strip().lstrip("#*-> ")[: _LONGEST + 1]
    sentence_ends = accumulate(map(len, sentences(f"{opening}…")[:-1]))  # the last may go on past the opening
    stops = [end for end in sentence_ends if end > _SHORTEST]
    clause_ends = [found.start() for found in _CLAUSE_END.finditer(opening) if found.start() >= _SHORTEST]
    ends = sorted(stops + clause_ends)
    # The point is often in a later clause, so the best has as much of the first sentence as fits.
    best = [end for end in ends if not stops or end <= stops[0]][-1:]
    parts = [" ".join(opening[:end].split()).rstrip(".。") for end in dict.fromkeys([*best, *reversed(ends)])]
    whole_parts = [part for part in parts if part.count("`") % 2 == 0 and part.count("(") == part.count(")")]
    return [*whole_parts, _cut_at_a_word(line), clip(line, _GATE_LIMIT - 10)]


def _cut_at_a_word(line: str) -> str:
    words, _, _ = line[:_LONGEST].rpartition(" ")
    return f"{words.rstrip(',;:')}…" if len(words) >= _SHORTEST else clip(line, _LONGEST)
