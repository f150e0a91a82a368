"""Where sentences end."""

import re
from itertools import pairwise

# A stop inside a word, as in a number or a file's name, ends nothing. Chinese and Japanese put no space after theirs.
_END = re.compile(r"[.!?](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.(?= [a-z(]))(?!\S)|[。！？]")


def sentence_ends(text: str) -> list[int]:
    """The position after each mark that ends one."""
    return [mark.end() for mark in _END.finditer(text)]


def sentences(text: str) -> list[str]:
    """A line break ends one too. Each has the space before it, so together they are the text."""
    cuts = sorted({0, *sentence_ends(text), *(line.start() for line in re.finditer("\n", text)), len(text)})
    return [text[start:end] for start, end in pairwise(cuts)]
