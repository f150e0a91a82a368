"""What a note's own words give: a title, and the files that it mentions."""

import posixpath
import re

from memgraph.graph.anchors.checkout import Checkout
from memgraph.storage.anchors import Anchor
from memgraph.text.wording import clip

_WHOLE, _SHORTEST, _LONGEST, _GATE_LIMIT = 100, 20, 110, 200
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)\.(?=\s)|(?<=[?!])\s|[。；\n]")
_CLAUSE_END = re.compile(r"[;:]\s|\s[—–-]{1,2}\s|,?\s(?:because|since)\s|,\s(?:so|as|which|and|but|or)\s|\s\(")
_PATH = re.compile(r"(?<![\w:/\\.@-])[\w.@-]*\w(?:[/\\][\w.@\[\]-]+)*[/\\]?(?:#[\w.]+)?")
_MOST_MENTIONS, _CHARACTERS_READ = 4, 4_000


def titles_for(text: str) -> list[str]:
    """The best first. The others tell apart notes that begin alike."""
    line = " ".join(text.split())
    if len(line) <= _WHOLE:
        return [line]
    opening = text.strip().lstrip("#*-> ")[: _LONGEST + 1]
    ends = [found.start() for pattern in (_SENTENCE_END, _CLAUSE_END) for found in pattern.finditer(opening)]
    ends = sorted(end for end in ends if end >= _SHORTEST)
    stops = [found.start() for found in _SENTENCE_END.finditer(opening) if found.start() >= _SHORTEST]
    # The point is often in a later clause, so the best has as much of the first sentence as fits.
    best = [end for end in ends if not stops or end <= stops[0]][-1:]
    parts = [" ".join(opening[:end].split()) for end in dict.fromkeys([*best, *reversed(ends)])]
    whole_parts = [part for part in parts if part.count("`") % 2 == 0 and part.count("(") == part.count(")")]
    return [*whole_parts, _cut_at_a_word(line), clip(line, _GATE_LIMIT - 10)]


def _cut_at_a_word(line: str) -> str:
    words, _, _ = line[:_LONGEST].rpartition(" ")
    return f"{words.rstrip(',;:')}…" if len(words) >= _SHORTEST else clip(line, _LONGEST)


def mentioned_files(checkout: Checkout, text: str) -> list[str]:
    """The paths in the text that exist, and the file names that only one file has."""
    found = []
    for mention in dict.fromkeys(_PATH.findall(text[:_CHARACTERS_READ])):
        path = Anchor.parse(mention.rstrip(".")).path
        if "/" in mention.replace("\\", "/") or re.search(r"\.[A-Za-z]\w*$", path):
            found += _files_meant(checkout, path)
    return list(dict.fromkeys(found))[:_MOST_MENTIONS]


def _files_meant(checkout: Checkout, mention: str) -> list[str]:
    path = checkout.relative(mention)
    if path and path != "." and checkout.exists(path):
        return [] if checkout.is_ignored(path) else [path]
    if not posixpath.splitext(mention)[1]:
        return []
    ending_so = [file for file in checkout.files if file.endswith(f"/{mention}")]
    return ending_so if len(ending_so) == 1 and checkout.exists(ending_so[0]) else []
