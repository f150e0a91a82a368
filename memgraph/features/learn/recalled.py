"""Keeps what memgraph told an agent from being learned again, when it is pasted back or repeated."""

import re

from memgraph.text.frames import RECALLED_TAG
from memgraph.text.sentences import sentences
from memgraph.text.tokens import content_words, words

_FRAME = re.compile(rf"(?s)(?:<|&lt;){RECALLED_TAG}\b.*?(?:(?:<|&lt;)/{RECALLED_TAG}(?:>|&gt;)|\Z)")
_SHARED_BY_A_REPEAT, _FEWEST_SHARED = 0.5, 3


def without_recalled(text: str) -> str:
    return _FRAME.sub("", text)


class Recalled:
    """The memories that one conversation has been given so far."""

    def __init__(self) -> None:
        self._lines: set[frozenset[str]] = set()

    def add_frames(self, text: str) -> None:
        for frame in _FRAME.findall(text):
            self.add(frame)

    def add(self, text: str) -> None:
        self._lines.update(frozenset(content_words(words(line))) for line in text.split("\n"))

    def without_repeats(self, text: str) -> str:
        if not self._lines:
            return text
        return "".join(sentence for sentence in sentences(text) if not self._is_repeat(sentence)).strip()

    def _is_repeat(self, sentence: str) -> bool:
        own = content_words(words(sentence))
        needed = max(min(_FEWEST_SHARED, len(own)), _SHARED_BY_A_REPEAT * len(own))
        return len(own) > 1 and any(len(own & line) >= needed for line in self._lines)
