"""Whether two texts with much the same words say opposite things."""

import re

from memgraph.text.language import NEGATIONS, OPPOSITES, UNSPACED_NEGATIONS
from memgraph.text.tokens import content_words, is_unspaced, stem

# Words at which a sentence turns, by what they say of its two sides.
_INSTEAD = "than instead over not statt anstatt plutôt lugar vez invece plaats zamiast вместо 而不 而非 より 보다 대신"
_PIVOTS = (tuple(_INSTEAD.split()), ("before",), ("after",), ("to",))
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "dis", "de", "non", "a", "не")
_OPPOSITE_PREFIXES = (("in", "ex"), ("im", "ex"), ("in", "de"), ("en", "de"), ("en", "dis"), ("up", "down"))
_SHORTEST_ROOT = 4
_NEGATING = frozenset(map(stem, NEGATIONS | {"don", "doesn", "isn", "aren", "must", "mustn", "shouldn", "won"}))
_JOINING = frozenset({"and", "or", "und", "oder", "et", "ou", "y", "и", "или"})


def is_negated(words: list[str]) -> bool:
    if not NEGATIONS.isdisjoint(words):
        return True
    joined = " ".join(words)
    return not joined.isascii() and bool(re.search(UNSPACED_NEGATIONS, joined))


def subject_of(stems: set[str]) -> set[str]:
    """What a text has in common with its reverse. Pairs of characters change with word order, so each counts alone."""
    return {word[0] if is_unspaced(word) else word for word in stems - _NEGATING}


def have_opposite_words(first: list[str], second: list[str]) -> bool:
    """Whether they are the same but for a word or two, of which one is the other's opposite."""
    own, others = set(first) - set(second), set(second) - set(first)
    if max(len(own), len(others)) > 2:
        return False
    return any(_is_opposite(one, other) or _is_opposite(other, one) for one in own for other in others)


def _is_opposite(word: str, other: str) -> bool:
    if len(word) >= _SHORTEST_ROOT and any(other == prefix + word for prefix in _NEGATING_PREFIXES):
        return True
    for prefix, opposite in _OPPOSITE_PREFIXES:
        root = word.removeprefix(prefix)
        if root != word and len(root) >= _SHORTEST_ROOT and other == opposite + root:
            return True
    return any(stem(word) in map(stem, left) and stem(other) in map(stem, right) for left, right in OPPOSITES)


def have_sides_swapped(first: list[str], second: list[str]) -> bool:
    """As "tabs rather than spaces" and "spaces instead of tabs" have."""
    if _two_words_trade_places(first, second):
        return True
    for pivots in _PIVOTS:
        left, right = _sides(first, pivots)
        other_left, other_right = _sides(second, pivots)
        if left & other_right and right & other_left:
            return True
    return False


def _sides(words: list[str], pivots: tuple[str, ...]) -> tuple[set[str], set[str]]:
    """The words that stand only just before the first pivot, and only just after it."""
    place = next((place for place, word in enumerate(words) if word in pivots), None)
    if place is None:
        return set(), set()
    left, right = content_words(words[max(place - 5, 0) : place]), content_words(words[place + 1 : place + 4])
    return left - right, right - left


def _two_words_trade_places(first: list[str], second: list[str]) -> bool:
    if len(first) != len(second):
        return False
    places = [place for place, word in enumerate(first) if stem(word) != stem(second[place])]
    if len(places) != 2:
        return False
    one, other = places
    between = first[one + 1 : other]
    return (first[one], first[other]) == (second[other], second[one]) and bool(between) and _JOINING.isdisjoint(between)
