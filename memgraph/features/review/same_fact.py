"""How likely two notes are to be about one fact, and whether they then disagree.

The measurements are the matcher's. `python -m benchmarks.review --fit` fits the few weights over them.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from memgraph.gates.reversals import have_sides_swapped, is_negated
from memgraph.search.decision import Features, Model, rarity
from memgraph.search.similarity import Similarities, main_body
from memgraph.storage.resource import Resource
from memgraph.text.terms import written_in_english
from memgraph.text.tokens import content_words, words

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

WEIGHTS = Path(__file__).with_name("weights.json")
_READ_CHARS = 600
# Less alike than this, two notes are not even measured.
_FLOOR = {"keywords": 0.15, "embeddings": 0.45}
_PARTNERS_PER_NOTE = 4
_WORDS_IN_A_SENTENCE = 8
_LONGEST_SUBSTITUTE = 3
_SHORTEST_SERIES = 4


@cache
def _model(method: str) -> Model:
    return Model(**json.loads(WEIGHTS.read_bytes())[method])


def statement(note: Resource) -> str:
    """Its name, and its text where that says more."""
    name, text = note.text("name"), main_body(note)
    if not text or text == note.text("why"):
        return name
    return text if begins_with_name(text, name) else f"{name}: {text}"


def begins_with_name(text: str, name: str) -> bool:
    """As when the name was made from the text, on one line and perhaps cut short."""
    return " ".join(text.split()).startswith(name.rstrip("…"))


def compare(notes: Mapping[str, Resource], index: "VectorIndex | None") -> Similarities:
    """With the vectors of those notes that the model can read."""
    texts = {key: statement(note)[:_READ_CHARS] for key, note in notes.items()}
    if not index:
        return Similarities(texts)
    readable = [key for key, text in texts.items() if index.is_multilingual or written_in_english(text) is not False]
    return Similarities(texts, index.vectors(readable), index.scale)


def likely_pairs(notes: Mapping[str, Resource], alike: Similarities) -> Iterator[tuple[float, str, str]]:
    """Each with its probability. A note without a vector is compared by its words."""
    found = list(_likely(alike))
    if alike.vectors and len(alike.vectors) < len(notes):
        by_words = _likely(compare(notes, None))
        found += [pair for pair in by_words if pair[1] not in alike.vectors or pair[2] not in alike.vectors]
    numbered = _numbered_series(notes, alike)
    for probability, one, other in found:
        if _are_two_runs(notes[one], notes[other]):
            continue
        if one not in numbered or other not in numbered or numbered[one] == numbered[other]:
            yield probability, one, other


def _are_two_runs(one: Resource, other: Resource) -> bool:
    """Experiments whose names differ in a number were run under other conditions, so both results stand."""
    if not one.text("trigger") == other.text("trigger") == "experiment":
        return False
    return _numbers(words(one.text("name"))) != _numbers(words(other.text("name")))


def _numbered_series(notes: Mapping[str, Resource], alike: Similarities) -> dict[str, frozenset[str]]:
    """Many notes that differ only in their numbers are about as many things: shard 1, shard 2 and so on."""
    by_wording: dict[frozenset[str], dict[str, frozenset[str]]] = defaultdict(dict)
    for key, note in notes.items():
        wording = frozenset(word for word in alike.words[key] if word.isalpha())
        by_wording[wording][key] = _numbers(words(statement(note)[:_READ_CHARS]))
    series = [members for members in by_wording.values() if len(set(members.values())) >= _SHORTEST_SERIES]
    return {key: numbers for members in series for key, numbers in members.items()}


def _numbers(all_words: list[str]) -> frozenset[str]:
    return frozenset(word for word in all_words if any(map(str.isdigit, word)))


def _likely(alike: Similarities) -> Iterator[tuple[float, str, str]]:
    model = _model(alike.method)
    for (one, other), features in measured_pairs(alike).items():
        probability = model.probability(features)
        if probability >= model.threshold:
            yield probability, one, other


def measured_pairs(alike: Similarities) -> dict[tuple[str, str], Features]:
    """Each note with its few nearest."""
    floor = _FLOOR[alike.method]
    partners: dict[str, dict[str, float]] = defaultdict(dict)
    pairs = []
    for score, one, other in alike.alike_pairs(floor):
        if min(len(partners[one]), len(partners[other])) < _PARTNERS_PER_NOTE:
            partners[one][other] = score
            partners[other][one] = score
            pairs.append((score, one, other))

    def next_best(note: str, apart_from: str) -> float:
        """The best score of another partner that is no copy of either note."""
        own_words = (alike.words[note].keys(), alike.words[apart_from].keys())
        return next((score for key, score in partners[note].items() if alike.words[key].keys() not in own_words), floor)

    measured = {}
    for score, one, other in pairs:
        first, second = list(alike.words[one]), list(alike.words[other])
        # Long notes share more words by chance, so they count as one sentence would.
        sentences = max(min(len(first), len(second)) / _WORDS_IN_A_SENTENCE, 1.0)
        measured[one, other] = {
            "similarity": score,
            "lead": score - (next_best(one, other) + next_best(other, one)) / 2,
            "evidence": math.log1p(math.fsum(map(rarity, set(first) & set(second))) / sentences),
            "other_subject": float(_have_other_subjects(first, second)),
        }
    return measured


def _have_other_subjects(first: list[str], second: list[str]) -> bool:
    """The first words differ and the second agree, as in "staging database..." and "production database..."."""
    if min(len(first), len(second)) < 2:
        return False
    return first[0] not in second and second[0] not in first and first[1] == second[1]


def disagreement(one: Resource, other: Resource) -> str:
    """What suggests that two notes about one fact contradict each other, or "" if nothing does."""
    first, second = (words(statement(note)[:_READ_CHARS]) for note in (one, other))
    if _numbers(first) - _numbers(second) and _numbers(second) - _numbers(first):
        return "their numbers differ"
    if is_negated(first) != is_negated(second):
        return "one is negated"
    if have_sides_swapped(first, second):
        return "they put it the other way round"
    own, others = _differing_middles(first, second)
    is_short = max(len(own), len(others)) <= min(_LONGEST_SUBSTITUTE, len(first) - len(own))
    if (
        own
        and others
        and is_short
        and (content_words(own) != content_words(others) or {*own, *others} == {"before", "after"})
    ):
        return f"one has “{' '.join(own)}” where the other has “{' '.join(others)}”"
    return ""


def _differing_middles(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """What is left without the words that both begin and end with."""
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    while first and second and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    return first, second
