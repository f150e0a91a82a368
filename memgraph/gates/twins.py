"""Measures how alike two nodes are, from 0 to 1, and finds a node's nearest."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from memgraph.graph.view import Node, View
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.text.sketch import sketch
from memgraph.text.tokens import content_words, fold, words

# Gives other nodes of like meaning, each with a similarity on this module's scale.
Paraphrases = Callable[[View, Resource], Iterable[tuple[str, float]]]

_NEGATIONS = frozenset(
    {
        "no",
        "not",
        "nicht",
        "kein",
        "keine",
        "pas",
        "não",
        "не",
        "never",
        "without",
        "non",
        "cannot",
        "t",
        "dont",
        "avoid",
        "stop",
        "disable",
    }
)
_ARTICLES = ("a", "an", "the")
_PER_KEY, _COMPARED = 6, 6
_AT_MOST_SIMILAR = 0.75
_WORTH_KNOWING = 0.4


class Twin(NamedTuple):
    similarity: float
    node: Node


class Profile:
    def __init__(self, node: Resource) -> None:
        name = node.text("name")
        self.folded, self.aliases = fold(name), set(map(fold, node.texts("aliases")))
        all_words = words(name)
        self.name = all_words[all_words[0] in _ARTICLES :] if len(all_words) > 1 else all_words
        self.text_words = words(main_text(node)[:20_000])
        self.text = content_words(self.text_words)
        symbols = [c for c in name if c in "#%&*@" or unicodedata.category(c)[0] == "S"]
        symbols += re.findall(r"!(?==)|(?<!\S)[-!](?=\w)", name)  # a != b, -5, !ready
        letters = [
            word for word in self.name if len(word) == 1 and word.isascii() and word.isalpha() and word not in "as"
        ]
        self.name_numbers = re.findall(r"\d+", name)
        self.name_marks = _marks(self.name)[1], symbols, letters
        self.text_marks = _marks(self.text_words), node.text("trigger") == "question"


def _marks(all_words: list[str]) -> tuple[set[str], bool]:
    """The numbers, and whether it is negated: small words that change the meaning."""
    return {
        word for word in all_words if not word.isalpha() and any(map(str.isdigit, word))
    }, not _NEGATIONS.isdisjoint(all_words)


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 0.0


def similarity(first: Profile, second: Profile, meaning: float = 0.0) -> float:
    if first.folded == second.folded or first.folded in second.aliases:
        return 1.0
    one, other = content_words(first.name), content_words(second.name)
    # A number tells names apart if it is what they differ in, not if one of two unlike names happens to have one.
    numbered = first.name_numbers != second.name_numbers and bool(
        (first.name_numbers and second.name_numbers) or _overlap(one, other) > 0.3
    )
    if numbered or first.name_marks != second.name_marks:
        return 0.0
    if first.name and "".join(first.name) == "".join(second.name):
        return 0.95
    contained = min(len(one), len(other)) >= 2 and (one <= other or other <= one)
    by_name = min(max(_overlap(one, other), 0.6 * contained), _AT_MOST_SIMILAR)
    by_text = _overlap(first.text, second.text) if min(len(first.text), len(second.text)) >= 4 else 0.0
    if by_text < 0.9:  # short of a copy, the names get a say
        by_text = 0.75 * by_text + 0.25 * _overlap(one, other)
    by_text = max(by_text, meaning)
    if first.text_marks != second.text_marks or _difference_is_the_point(first, second):
        by_text = min(by_text, _AT_MOST_SIMILAR)
    return round(max(by_name, by_text), 2)


def _difference_is_the_point(first: Profile, second: Profile) -> bool:
    """Like names whose one difference is also the texts': before or after, on or off, A over B or B over A."""
    names, texts = set(first.name) ^ set(second.name), set(first.text_words) ^ set(second.text_words)
    if first.text_words == second.text_words or len(names) > 2 or set(first.name).isdisjoint(second.name):
        return False
    return names <= texts if names else first.name != second.name


def find_twins(view: View, node: Resource, paraphrases: Paraphrases | None = None) -> list[Twin]:
    """Active nodes of the same model that resemble this one, nearest first. The cost does not grow with the graph."""
    shared: Counter[int] = Counter()
    for key in sketch(node.type, node.text("name"), main_text(node)):
        shared.update(
            view.catalog.column("SELECT node FROM sketches WHERE key = ? ORDER BY node DESC LIMIT ?", key, _PER_KEY)
        )
    candidates = view.nodes(
        "WHERE id IN (SELECT node FROM names WHERE folded = ? AND kind < 2 LIMIT 50)", fold(node.text("name"))
    )
    for number, _ in shared.most_common(_COMPARED + 1):
        candidates += view.nodes("WHERE number = ?", number)
    meanings = dict(paraphrases(view, node)) if paraphrases else {}
    candidates += filter(None, map(view.node, meanings))
    others = {other for other in candidates if other.id != node.id and other.model == node.type and not other.forgotten}
    if not others:
        return []
    profile = Profile(node)
    twins = [
        Twin(similarity(profile, Profile(view.content(other.id)), meanings.get(other.id, 0.0)), other)
        for other in others
    ]
    return sorted(
        (twin for twin in twins if twin.similarity >= _WORTH_KNOWING and view.is_current(twin.node)),
        reverse=True,
    )
