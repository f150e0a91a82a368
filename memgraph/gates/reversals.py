"""Whether two texts with much the same words say opposite things."""

import re

from memgraph.text.language import NEGATIONS, UNSPACED_NEGATIONS
from memgraph.text.tokens import content_words, stem

# Words at which a sentence turns, by what they say of its two sides.
_PIVOTS = (("than", "instead", "over", "not", "statt", "anstatt", "plutôt", "вместо"), ("before",), ("after",), ("to",))
_JOINING = frozenset({"and", "or", "und", "oder", "et", "ou", "y", "и", "или"})


def is_negated(words: list[str]) -> bool:
    if not NEGATIONS.isdisjoint(words):
        return True
    joined = " ".join(words)
    return not joined.isascii() and bool(re.search(UNSPACED_NEGATIONS, joined))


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
