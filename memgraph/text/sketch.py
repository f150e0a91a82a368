"""Hash keys by which near copies of a text are found."""

import zlib
from bisect import bisect
from collections.abc import Iterable
from functools import lru_cache

from memgraph.text.tokens import content_words, is_unspaced, stem, words

_RING_POINTS = range(0, 2**32, 2**32 // 6 + 1)


@lru_cache(maxsize=4)  # a write asks for the index, and then for the gate
def sketch(model: str, name: str, text: str) -> frozenset[int]:
    """Keys that a node probably shares with any near copy of itself, so twins are found without a scan.

    The word hashes lie on a ring, and each text key sums the three that follow one of a few fixed points.
    """
    spelled = [word for word in words(name) if word not in ("a", "an", "the")]
    name_words = list(map(stem, spelled))
    numbers = " ".join(word for word in name_words if not word.isalpha())
    ends = (f"{' '.join(end)}#{numbers}" for end in (name_words[:2], name_words[-2:]))
    in_any_order = sorted(word[0] if is_unspaced(word) else word for word in name_words)
    keys = list(_hashes(["".join(spelled), " ".join(in_any_order) + "=", *ends]))
    hashes = set(_hashes(content_words(words(text))))
    if hashes:
        keys.append(sum(hashes))
    if ring := sorted(hashes.union(_hashes(name_words))):
        starts = [bisect(ring, point) for point in _RING_POINTS]
        ring *= 2
        keys += [sum(ring[start : start + min(3, len(ring) // 2)]) for start in starts]
    of_model = zlib.crc32(model.encode())
    return frozenset((key ^ of_model) & 0xFFFFFFFF for key in keys)


def _hashes(texts: Iterable[str]) -> Iterable[int]:
    return map(zlib.crc32, map(str.encode, texts))
