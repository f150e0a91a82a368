"""Whether a memory is clearly what a prompt is about. Unlike search, it usually answers with nothing."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memgraph.graph.view import Node, View
from memgraph.search.vocabulary import PARTICULAR, SMALL_WORDS, idea, particularity, synonyms
from memgraph.storage.index.projection import searchable_texts
from memgraph.storage.resource import Resource
from memgraph.text.tokens import words

ENOUGH = 1.0
_RIVAL_SHARE = 0.8
_MOST_TERMS, _PASSAGE_TERMS, _BODY_WORDS = 48, 24, 150
_POSTINGS, _SHORTLIST, _FREQUENT_TERMS = 200, 12, 6
_PROPER_NAME, _IN_BODY, _TOGETHER = 0.8, 0.65, 0.4
# What a shared word is worth wherever it stands, and the evidence that makes a score of 1.
_ANYWHERE, _CLEAR = 0.35, 1.15
# The more nodes, the likelier that one shares a word or two by chance.
_FEW_NODES, _CROWD_POWER, _MOST_CROWDED = 40, 0.12, 1.3

# How people talk to an assistant, whatever about.
_CHATTER = SMALL_WORDS | frozenset(
    "above across against along among below between during per within without actually again ahead "
    "already always another anyone anything anyway aren around away back because better both "
    "bit cannot continue cool couldn d decide decided didn doesn doing don done down each either else enough even ever "
    "every everything explain fine get getting give go going gone good got great guess happen hello help here hey hi "
    "idea instead isn just keep kind know let lets like little ll look looking looks lot m made make makes making many "
    "may maybe mean might mind more most much must need needed needs never nice no not nothing now off oh ok okay once "
    "one only other out over own please pretty quick quite rather re really remember remind right said same say see "
    "seem seems shall shouldn show since someone something sorry sounds still stuff such sure t take tell thank thanks "
    "thing things think thinking through too tried try trying under until up use used uses using ve very via want "
    "wanted wasn way well went whether won wonder wouldn yeah yes yet".split()
)
_IDENTIFIER = re.compile(r"\b(?:[A-Z]?[a-z]{1,20}[A-Z]|[A-Za-z]{2,20}\d|\d{4})\w*")
_PROPER = re.compile(rf"(?<=[\w,] )[A-Z]\w{{2,}}|{_IDENTIFIER.pattern}")


class Match(NamedTuple):
    score: float
    node: Node
    terms: list[str]  # the prompt's words that it shares


class _Passage(NamedTuple):
    stems: set[str]
    pairs: set[frozenset[str]]


def terms_of(text: str) -> list[str]:
    return [word for word in words(text) if word not in _CHATTER and len(word) > 1]


def _pairs(stems: list[str]) -> set[frozenset[str]]:
    return {frozenset(pair) for pair in itertools.pairwise(stems) if pair[0] != pair[1]}


def _proper_names(text: str) -> list[str]:
    """Stems of what is spelled like a product, a place or an identifier, and so is seldom shared by chance."""
    return [idea(term) for name in _PROPER.findall(text) for term in terms_of(name)]


def _proper_names_of_title(title: str) -> list[str]:
    parts = [part for part in title.split() if terms_of(part)]
    if all(part[0].isupper() for part in parts):  # a full name, or a heading that capitalises every word
        return [*map(idea, terms_of(title))] if len(parts) <= 2 else []
    return _proper_names(title)


def _openings(term: str) -> set[str]:
    return {word[:3] for word in (term, idea(term), *synonyms(term))}


class Prompt:
    """Its passages are judged apart, so that a long prompt neither drowns a match nor gathers one by chance."""

    def __init__(self, text: str) -> None:
        # The request is at one end of whatever was pasted.
        text = text if len(text) <= 4_000 else f"{text[:2_000]}\n{text[-2_000:]}"
        sentences = [terms for part in re.split(r"(?<=[.?!])\s+|[\n。？！]", text) if (terms := terms_of(part))]
        terms = list(itertools.chain(*sentences))
        runs = [terms] if len(terms) <= _PASSAGE_TERMS else []
        runs += [one[at : at + _PASSAGE_TERMS] for one in sentences for at in range(0, len(one), _PASSAGE_TERMS)]
        stemmed = ([*map(idea, run)] for run in dict.fromkeys(map(tuple, runs)))
        self.passages = [_Passage({*stems}, _pairs(stems)) for stems in stemmed]
        from_both_ends = itertools.chain(*zip(terms, reversed(terms), strict=True))
        self.spelling = dict(itertools.islice({idea(term): term for term in from_both_ends}.items(), _MOST_TERMS))
        self.weights = {key: particularity(key) for key in map(idea, terms)}
        self._openings = {opening for term in terms for opening in _openings(term)}
        self._has_capitals, self._capitalised = not text.islower(), {*_proper_names(text)}
        # With more words, more are shared by chance.
        self._length_cost = max(1.0, len(self.weights) / _PASSAGE_TERMS) ** 0.15

    def score(self, names: Sequence[str], body: str) -> tuple[float, list[str]]:
        """About 1 where it becomes clear that the text bears on the prompt; and the shared words."""
        titles = [stems for name in names if (stems := [*map(idea, terms_of(name))])]
        body = body[: _BODY_WORDS * 12]
        # Stemming is the main cost, and only a word that begins like one of the prompt's can match.
        text = [idea(word) if word[:3] in self._openings else word for word in terms_of(body)[:_BODY_WORDS]]
        if self.weights.keys().isdisjoint(itertools.chain(text, *titles)):
            return 0.0, []
        in_body = _IN_BODY * min(1.0, 40 / max(len(text), 1)) ** 0.3
        strength = dict.fromkeys(text, in_body) | dict.fromkeys(itertools.chain(*titles), 1.0)
        proper = {*_proper_names(body), *itertools.chain(*map(_proper_names_of_title, names))}
        for key in proper & strength.keys() & self.weights.keys():
            identifiers = map(idea, terms_of(" ".join(_IDENTIFIER.findall(" ".join([*names, body])))))
            # "lambda" in a sentence that has capitals is not Lambda.
            plain = self._has_capitals and key not in self._capitalised and key not in identifiers
            strength[key] += _PROPER_NAME * (0.3 if plain or particularity(key) < PARTICULAR else 1.0)
        pairs = {
            frozenset(pair) for run in (text, *titles) for pair in itertools.pairwise(run) if pair[0] in self.weights
        }
        scored = (self._passage_score(passage, titles, strength, pairs) for passage in self.passages)
        score, shared = max(scored, default=(0.0, []))
        return score / self._length_cost, [self.spelling.get(key, key) for key in shared]

    def _passage_score(
        self, passage: _Passage, titles: list[list[str]], strength: Mapping[str, float], pairs: set[frozenset[str]]
    ) -> tuple[float, list[str]]:
        weights, asked = self.weights, passage.stems
        if not (shared := sorted(asked & strength.keys())):
            return 0.0, []
        evidence = sum(weights[key] * strength[key] for key in shared)
        evidence += _TOGETHER * sum(max(weights[key] for key in pair) for pair in passage.pairs & pairs)
        # Two particular words are seldom both shared by chance.
        evidence += _TOGETHER * (sum(weights[key] >= 0.7 for key in shared) > 1)
        named = max((sum(weights[key] for key in {*title}) for title in titles if asked >= {*title}), default=0.0)
        in_common = sum(weights[key] for key in shared)
        covered = in_common / sum(weights[key] for key in asked)
        if named >= 0.75:  # it is called by its whole name, or an alias
            evidence += 0.7
        elif len(shared) == 1 and covered >= 0.7:  # asked about in a word
            evidence *= 1.5
        return (evidence * (0.45 + 0.55 * covered**0.5) + _ANYWHERE * in_common) / _CLEAR, shared


def ranked_matches(view: View, prompt: Prompt) -> list[Match]:
    """Best first, clear or not. The cost is bounded however large the store."""
    total = view.catalog.scalar("SELECT max(number) FROM nodes") or 0
    sample = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
    votes: Counter[int] = Counter()
    frequent = []
    # Words hold only letters, digits and marks, so none is FTS5 syntax.
    for key, word in prompt.spelling.items():
        if not (found := view.catalog.column(sample, _any([word, *synonyms(word)]), _POSTINGS)):
            continue
        # The newest rows that have the word tell its share of all.
        share = len(found) / (total - found[-1] + 1 if len(found) == _POSTINGS else total + 30)
        prompt.weights[key] = particularity(key) * _rarity(share, share * total)
        if len(found) == _POSTINGS:
            frequent.append(word)
        else:
            votes.update(dict.fromkeys(found, round(prompt.weights[key] * 100)))
    if rare := [word for word in prompt.spelling.values() if word not in frequent]:
        votes.update(dict.fromkeys(view.catalog.column(sample, f"name: ({_any(rare)})", _POSTINGS), 50))
    numbers = [number for number, _ in votes.most_common(_SHORTLIST)]
    frequent = sorted(frequent, key=lambda word: -prompt.weights[idea(word)])[:_FREQUENT_TERMS]
    if frequent and rare:
        numbers += view.catalog.column(sample, f"name: (({_any(rare)}) AND ({_any(frequent)}))", _SHORTLIST // 2)
    for pair in itertools.islice(itertools.combinations(frequent, 2), 3):
        numbers += view.catalog.column(sample, 'name: ("{}" AND "{}")'.format(*pair), 4)
    matches, crowding = [], min(max(total / _FEW_NODES, 1.0) ** _CROWD_POWER, _MOST_CROWDED)
    for number in dict.fromkeys(numbers):
        for node in view.nodes("WHERE number = ? AND NOT forgotten", number):
            content = view.content(node.id)
            labels = _labels(content)
            body = "\n".join(text for text in searchable_texts(content) if text not in labels)
            score, shared = prompt.score([node.name, *content.texts("aliases")], body)
            matches.append(Match(round(score / crowding, 2), node, shared))
    return sorted(matches, key=lambda match: (match.score, match.node.created), reverse=True)


def _labels(node: Resource) -> tuple[str, str]:
    """Searchable, but no part of what the node says."""
    return node.text("sourceContext"), node.text("trigger")


def _any(terms: list[str]) -> str:
    return " OR ".join(f'"{term}"' for term in terms)


def _rarity(share: float, nodes: float) -> float:
    """1 for a word of a few nodes; less for one of a large share of them, or of very many."""
    by_share = 1 - 0.25 * math.log(max(share, 0.06) / 0.06)
    by_number = 1 - 0.1 * math.log(max(nodes, 10) / 10)
    return max(0.2, min(by_share, by_number))


def clear_winners(scores: list[float], most: int) -> int:
    """How many of these, best first, stand out. Among a crowd of barely adequate equals, none does."""
    if not scores or scores[0] < ENOUGH:
        return 0
    rivals = [score for score in scores if score >= max(ENOUGH, scores[0] * _RIVAL_SHARE)]
    return 0 if len(rivals) > 3 * most and scores[0] < 1.5 * ENOUGH else min(len(rivals), most)
