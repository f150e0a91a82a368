"""Hash keys by which near copies of a text are found."""

import zlib
from bisect import bisect
from functools import lru_cache
from itertools import filterfalse

from memgraph.text.memo import memoised
from memgraph.text.tokens import STOP_WORDS, is_unspaced, stem, words

_RING_POINTS = tuple(range(0, 2**32, 2**32 // 6 + 1))


@lru_cache(maxsize=4)  # a write asks for the index, and then for the gate
def sketch(model: str, name: str, text: str) -> frozenset[int]:
    """Keys that a node probably shares with any near copy of itself, so twins are found without a scan.

    The word hashes lie on a ring, and each text key sums the three that follow one of a few fixed points.
    """
    spelled = [word for word in words(name) if word not in ("a", "an", "the")]
    name_words = list(map(stem, spelled))
    numbers = " ".join(filterfalse(str.isalpha, name_words))
    in_any_order = sorted([word[0] if is_unspaced(word) else word for word in name_words])
    keys = [
        _hash("".join(spelled)),
        _hash(" ".join(in_any_order) + "="),
        _hash(f"{' '.join(name_words[:2])}#{numbers}"),
        _hash(f"{' '.join(name_words[-2:])}#{numbers}"),
    ]
    hashes = set(map(_hash_of_stem, filterfalse(STOP_WORDS.__contains__, words(text))))
    if hashes:
        keys.append(sum(hashes))
    hashes.update(map(_hash, name_words))
    if ring := sorted(hashes):
        twice_round, width = ring * 2, min(3, len(ring))
        for point in _RING_POINTS:
            start = bisect(ring, point)
            keys.append(sum(twice_round[start : start + width]))
    of_model = _hash(model)
    return frozenset([(key ^ of_model) & 0xFFFFFFFF for key in keys])


def _hash(text: str) -> int:
    return zlib.crc32(text.encode())


@memoised
def _hash_of_stem(word: str) -> int:
    return _hash(stem(word))
