"""Measures how alike two nodes are, from 0 to 1, and finds a node's nearest.

Only words can make a twin. Embeddings alone make two nodes similar at most, and so does a reversal.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

from memgraph.gates import queries, thresholds
from memgraph.gates.reversals import have_opposite_words, have_sides_swapped, is_negated, subject_of
from memgraph.graph.view import Node, View
from memgraph.storage.index.projection import main_text
from memgraph.storage.resource import Resource
from memgraph.text.language import EMPTY_WORDS
from memgraph.text.sketch import sketch
from memgraph.text.tokens import content_words, fold, jaccard, stem, words

# Gives the ids of other nodes that are near by their embeddings, each with its calibrated cosine.
Paraphrases = Callable[[View, Resource], Iterable[tuple[str, float]]]

# Models whose nodes state something. In the others the name says which thing is meant, and the text describes it.
STATEMENTS = frozenset({"Insight", "Decision", "Pattern", "Preference", "Constraint"})
# From the first cosine up, two texts are similar. From the second they are twins, if their words agree too.
SIMILAR_COSINE, TWIN_COSINE = 0.68, 0.85
# A preference is a few words on any subject, so its paraphrases lie further apart, and other preferences do too.
_SIMILAR_PREFERENCE = 0.6
_WORDS_AGREE = 0.7
_ARTICLES = ("a", "an", "the")
_WORTH_KNOWING = 0.4
# a != b, -5, !ready, .env, _private
_MEANINGFUL_PUNCTUATION = re.compile(r"!(?==)|(?<!\S)[-!._](?=\w)")
_PATH = re.compile(r"\w+(?:[/\\]\w+)+")


class Twin(NamedTuple):
    similarity: float
    node: Node
    # Whether it seems to say the opposite.
    is_reversal: bool = False


class Profile:
    def __init__(self, node: Resource) -> None:
        name = node.text("name")
        self.folded = fold(name)
        self.is_preference = node.type == "Preference"
        self.aliases = set(map(fold, node.texts("aliases")))
        self.name = words(name)
        if len(self.name) > 1 and self.name[0] in _ARTICLES:
            self.name = self.name[1:]
        self.name_stems = content_words(self.name)
        self.name_paths = set(_PATH.findall(self.folded))
        self.text = words(main_text(node)[:20_000])
        self.text_stems = content_words(self.text)
        # A rationale says why, and many decisions may share one.
        self.text_states_it = node.has("understanding") or (node.type in STATEMENTS and not node.has("rationale"))
        self.name_numbers = re.findall(r"\d+", name)
        symbols = [c for c in name if c in "#%&*@" or unicodedata.category(c)[0] == "S"]
        letters = [word for word in self.name if len(word) == 1 and word.isascii() and word.isalpha()]
        self.name_marks = symbols, _MEANINGFUL_PUNCTUATION.findall(name), [c for c in letters if c not in "ast"]
        numbers = {word for word in self.text if not word.isalpha() and any(map(str.isdigit, word))}
        self.text_marks = numbers, is_negated(self.text), node.text("trigger") == "question"


def at_most_similar() -> float:
    """The most that two nodes can be alike without being twins."""
    return round(thresholds.twin() - 0.05, 2)


def similarity(first: Profile, second: Profile, cosine: float = 0.0) -> float:
    if first.folded == second.folded or first.folded in second.aliases:
        return 1.0
    if _are_told_apart(first, second):
        return 0.0
    if is_reversal(first, second, cosine):
        return at_most_similar()
    if first.name and "".join(first.name) == "".join(second.name):
        return 0.95
    if is_negated(first.name) != is_negated(second.name) and cosine < SIMILAR_COSINE:
        return 0.0
    one, other = first.name_stems, second.name_stems
    contained = min(len(one), len(other)) >= 2 and (one <= other or other <= one)
    by_name = min(max(jaccard(one, other), 0.6 if contained else 0.0), at_most_similar())
    by_text = max(_by_text(first, second), _by_embedding(first, second, cosine))
    if first.text_marks != second.text_marks or _names_differ_in_substance(first, second):
        by_text = min(by_text, at_most_similar())
    if _is_one_word_replaced(first.text, second.text):
        by_text = min(by_text, at_most_similar())
    return round(max(by_name, by_text), 2)


def _are_told_apart(first: Profile, second: Profile) -> bool:
    """By a symbol, or by a number that the names differ in; not one that either of two unlike names happens to have."""
    if first.name_marks != second.name_marks:
        return True
    both_numbered = bool(first.name_numbers and second.name_numbers)
    alike = jaccard(first.name_stems, second.name_stems) > 0.3
    return first.name_numbers != second.name_numbers and (both_numbered or alike)


def _by_text(first: Profile, second: Profile) -> float:
    if min(len(first.text_stems), len(second.text_stems)) < 4:
        return 0.0
    overlap = jaccard(first.text_stems, second.text_stems)
    # Short of a copy, the names get a say.
    return overlap if overlap >= 0.9 else 0.75 * overlap + 0.25 * jaccard(first.name_stems, second.name_stems)


def _by_embedding(first: Profile, second: Profile, cosine: float) -> float:
    if cosine < SIMILAR_COSINE:
        return thresholds.similar() if first.is_preference and cosine >= _SIMILAR_PREFERENCE else 0.0
    slope = (thresholds.twin() - thresholds.similar()) / (TWIN_COSINE - SIMILAR_COSINE)
    found = min(thresholds.similar() + slope * (cosine - SIMILAR_COSINE), 0.95)
    agreement = max(jaccard(first.name_stems, second.name_stems), jaccard(first.text_stems, second.text_stems))
    return found if agreement >= _WORDS_AGREE else min(found, at_most_similar())


def _names_differ_in_substance(first: Profile, second: Profile) -> bool:
    """Whether they name two things, however alike the texts: two people, or "Pin lodash" and "Pin webpack"."""
    one, other = first.name_stems, second.name_stems
    if is_negated(first.name) != is_negated(second.name):
        return True
    texts_can_tell = first.text_states_it and second.text_states_it and first.text != second.text
    if _is_one_word_replaced(first.name, second.name) and not texts_can_tell:
        return True
    if first.name_paths and second.name_paths and first.name_paths != second.name_paths:
        return True
    if not (first.text_states_it and second.text_states_it):
        return one != other
    differing = set(first.name) ^ set(second.name)
    if one.isdisjoint(other):
        return False
    if differing and differing <= set(first.text) ^ set(second.text):  # before or after, on or off
        return True
    return bool(one - other and other - one)


def _is_one_word_replaced(first: list[str], second: list[str]) -> bool:
    """Even a stop word or an accent: "to Frankfurt" and "from Frankfurt", "any replica" and "all replicas"."""
    one, other = ([stem(w) if w.isascii() else w for w in text if w not in EMPTY_WORDS] for text in (first, second))
    return len(one) == len(other) and sum(map(str.__ne__, one, other)) == 1


def is_reversal(first: Profile, second: Profile, cosine: float = 0.0) -> bool:
    """Much the same words, but one is negated or has an opposite, or the two sides of a choice have changed places."""
    names = jaccard(subject_of(first.name_stems), subject_of(second.name_stems))
    texts = jaccard(subject_of(first.text_stems), subject_of(second.text_stems))
    if max(names, texts) < 0.5 and cosine < SIMILAR_COSINE:
        return False
    if have_sides_swapped(first.name, second.name) or have_sides_swapped(first.text[:60], second.text[:60]):
        return True
    if names >= 0.5 and have_opposite_words(first.name, second.name):
        return True
    if first.text_states_it and texts >= 0.5 and have_opposite_words(first.text, second.text):
        return True
    # A name may put as "not" what the other's text puts as "avoid", so each node counts as a whole.
    negated = is_negated(first.name + first.text), is_negated(second.name + second.text)
    if names >= 0.6 and is_negated(first.name) != is_negated(second.name):
        return True
    return texts >= 0.8 and first.text_states_it and negated[0] != negated[1]


def find_twins(view: View, node: Resource, paraphrases: Paraphrases | None = None) -> list[Twin]:
    """Current nodes of the same model that resemble this one, nearest first. The cost does not grow with the graph."""
    cosines = dict(paraphrases(view, node)) if paraphrases else {}
    candidates = {
        *queries.namesakes(view, node.text("name")),
        *queries.sharing_sketch_keys(view, sketch(node.type, node.text("name"), main_text(node))),
        *filter(None, map(view.node, cosines)),
    }
    others = [other for other in candidates if other.id != node.id and other.model == node.type and not other.forgotten]
    if not others:
        return []
    profile, twins = Profile(node), []
    for other in others:
        theirs, cosine = Profile(view.content(other.id)), cosines.get(other.id, 0.0)
        found = similarity(profile, theirs, cosine)
        if found >= _WORTH_KNOWING and view.is_current(other):
            twins.append(Twin(found, other, is_reversal(profile, theirs, cosine)))
    return sorted(twins, reverse=True)
