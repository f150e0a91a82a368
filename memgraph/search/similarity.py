"""How alike two nodes or texts are, from 0 to 1: by their vectors if they have them, and otherwise by their words."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

from memgraph.graph.view import View
from memgraph.search.candidates import best_matches
from memgraph.search.keyword import TextIndex
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.text.tokens import STOP_WORDS, stem, words

_READ_CHARS = 2_000
# A word that more nodes share than this suggests no pair by itself.
_TELLING = 40


def main_body(node: Resource) -> str:
    return main_text(node) or node.text("summary") or node.text("content")


def text_of(node: Resource) -> str:
    name, body = node.text("name"), main_body(node)[:_READ_CHARS]
    return f"{name}: {body}" if body and body != name else name


def telling_words(text: str) -> dict[str, str]:
    """Each stem, with a spelling of it that the text uses."""
    return {stem(word): word for word in words(text) if word not in STOP_WORDS and not word.isdigit()}


class Similarities:
    """Compares the given texts. A word weighs more the fewer of them hold it (cosine of TF-IDF with binary counts)."""

    def __init__(
        self,
        texts: Mapping[str, str],
        vectors: Mapping[str, Any] | None = None,
        scale: Callable[[float], float] = float,
    ) -> None:
        """`vectors` are NumPy arrays of length 1, used if over half of the texts have one. `scale` calibrates them."""
        self._scale = scale
        self.words = {key: telling_words(text) for key, text in texts.items()}
        self.frequency = Counter(word for found in self.words.values() for word in found)
        self.vectors = dict(vectors) if vectors and len(vectors) * 2 > len(texts) else {}
        self._weight = {word: math.log(1 + len(texts) / held) ** 2 for word, held in self.frequency.items()}
        self._length = {key: math.sqrt(sum(map(self._weight.__getitem__, found))) for key, found in self.words.items()}

    @property
    def method(self) -> str:
        return "embeddings" if self.vectors else "keywords"

    def between(self, one: str, other: str) -> float:
        if one in self.vectors and other in self.vectors:
            return min(max(self._scale(float(self.vectors[one] @ self.vectors[other])), 0.0), 1.0)
        return self.by_words(one, other)

    def by_words(self, one: str, other: str, ignoring: Collection[str] = ()) -> float:
        shared = (self.words[one].keys() & self.words[other].keys()).difference(ignoring)
        if not shared:
            return 0.0
        # fsum, because a set's order differs between processes and must not show in the last digit.
        return min(math.fsum(map(self._weight.__getitem__, shared)) / (self._length[one] * self._length[other]), 1.0)

    def usual_words(self, keys: list[str]) -> set[str]:
        """Those that over half of these texts hold."""
        held = Counter(word for key in keys for word in self.words[key])
        return {word for word, amount in held.items() if amount * 2 > len(keys)}

    def shared(self, one: str, other: str, held_by_at_most: float = math.inf) -> list[str]:
        """Words of both, rarest first."""
        both = [
            word for word in self.words[one] if word in self.words[other] and self.frequency[word] <= held_by_at_most
        ]
        return [self.words[one][word] for word in sorted(both, key=lambda word: (self.frequency[word], word))]

    @cached_property
    def holders(self) -> dict[str, list[str]]:
        holders: dict[str, list[str]] = {}
        for key in sorted(self.words):
            for word in self.words[key]:
                holders.setdefault(word, []).append(key)
        return holders

    def alike_pairs(self, floor: float) -> list[tuple[float, str, str]]:
        """Pairs at least this alike, most alike first. Not every pair of many near copies is among them."""
        pairs = self._near_vectors(floor) if self.vectors else self._sharing_words(floor)
        scored = ((round(self.between(*pair), 4), *pair) for pair in set(pairs))
        return sorted((entry for entry in scored if entry[0] >= floor), key=lambda entry: (-entry[0], *entry[1:]))

    def _sharing_words(self, floor: float) -> Iterator[tuple[str, str]]:
        overlap: Counter[tuple[str, str]] = Counter()
        for keys in self.holders.values():
            overlap.update(combinations(keys, 2) if len(keys) <= _TELLING else pairwise(keys))
        for (one, other), shared in overlap.items():
            if shared * 3 >= floor * min(len(self.words[one]), len(self.words[other])):
                yield one, other

    def _near_vectors(self, floor: float) -> Iterator[tuple[str, str]]:
        import numpy

        keys = sorted(self.vectors)
        matrix = numpy.stack([self.vectors[key] for key in keys])
        for row, cosines in enumerate(matrix @ matrix.T):
            for column in numpy.argsort(-cosines, kind="stable")[:_TELLING]:
                if column != row and self._scale(cosines[column]) >= floor:
                    yield keys[min(row, column)], keys[max(row, column)]


def texts_of(view: View, ids: Iterable[str]) -> dict[str, str]:
    return {node: text_of(view.content(node)) for node in ids}


def sharing_words(view: View, text: str, most: int) -> list[str]:
    """The ids of the nodes that are most like the text by BM25."""
    return [node.id for node in best_matches(view, text, most)]


def known_words(view: View, text: str, most: int) -> list[bool]:
    """For each of the text's first words, whether some node holds it."""
    index = TextIndex(view)
    return [bool(index.postings(term).holders) for term in list(telling_words(text))[:most]]
