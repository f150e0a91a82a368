"""BM25 over names, aliases and text, with a cost that is bounded however common the words are.

FTS5 only lists the nodes that hold each word. Scoring them here costs less than its bm25(), keeps words
useful in a tiny project, where bm25() weighs them zero, and tells which word matched where.
"""

import heapq
import json
import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from memgraph.graph.resolve import spelling_fixes
from memgraph.graph.view import View
from memgraph.search import vocabulary
from memgraph.text.tokens import STOP_WORDS, fold, is_unspaced, words

_K1, _B = 1.2, 0.3
_NAME_WEIGHT = 3
_IN_NAME = _NAME_WEIGHT * (_K1 + 1) / (_NAME_WEIGHT + _K1)
_GUESS_WEIGHT = 0.7
_MOST_WORDS = 32
_LISTED_PER_WORD = 700
_COMMON_WORDS_FOLLOWED = 6
_READ_AT_LEAST = 32
_CHARACTERS_READ = 8_000
# Words that shape a question and say little about its topic.
_FILLER = frozenset(
    "again both during each either ever get gets getting got just kind kinds like likely many may might more most "
    "much often other really such sort still through too up very way whether whose yet".split()
)
_FILLER_WEIGHT = 0.3
# A small project cannot tell by counting which words are plain English.
_PRIOR_POWER = 0.4
# A word that this many nodes are about is one of the memory's subjects, such as a person or a product.
_SUBJECT_NODES, _SUBJECT_SHARE = 8, 0.04
_ENDING = re.compile(r"(?<=\w{3})(ations?|ings?|ie[sd]|e[sd]|ly|[sey])$")


class Filter(NamedTuple):
    """An SQL condition on the `nodes` table, applied before ranking."""

    sql: str = ""
    arguments: tuple[object, ...] = ()

    def also(self, sql: str, *arguments: object) -> "Filter":
        return Filter(f"{self.sql} AND {sql}", (*self.arguments, *arguments))


EVERYTHING = Filter()


class Term(NamedTuple):
    """A word of the query. Nodes are given by their row number in the catalog."""

    word: str
    # Words hold only letters, digits and marks, so none is FTS5 syntax.
    query: str
    stems: list[str]
    weight: float
    # The share of all nodes that hold it.
    frequency: float
    holders: set[int]
    # The holders that have it in their name, or open with it.
    prominent: set[int]
    # Whether `holders` may lack older nodes.
    cut_short: bool
    is_subject: bool


def query_words(text: str) -> list[str]:
    found = list(dict.fromkeys(words(text[:4_000])))
    pairs = {word[-1] for word in found if len(word) == 2 and is_unspaced(word)}
    found = [word for word in found if word not in pairs]
    return ([word for word in found if word not in STOP_WORDS] or found)[:_MOST_WORDS]


@lru_cache(256)
def stem(word: str) -> str:
    """A start that most forms of the word share. FTS5 decides what matches; this only finds it in a text."""
    return _ENDING.sub("", word)


def _importance(word: str) -> float:
    if word in _FILLER or (word in vocabulary.SMALL_WORDS and word not in STOP_WORDS):
        return _FILLER_WEIGHT
    if not (word.isascii() and word.isalpha()):
        return 1.0
    return float(vocabulary.particularity(vocabulary.stem(word)) ** _PRIOR_POWER)


def _any_of(forms: list[str]) -> str:
    return f'"{forms[0]}"' if len(forms) == 1 else "(" + " OR ".join(f'"{form}"' for form in forms) + ")"


class Matches:
    """Which nodes hold the words of a query, and how strongly."""

    def __init__(self, view: View, text: str, wanted: int, only: Filter = EVERYTHING) -> None:
        self._view, self._text, self._wanted, self._only = view, text, wanted, only
        self._listed = max(_LISTED_PER_WORD, wanted)
        self._size: int = view.catalog.scalar("SELECT max(number) FROM nodes") or 1
        self.words = query_words(text)
        self.terms = sorted(filter(None, map(self._look_up, self.words)), key=lambda term: term.frequency)
        self._add_older_holders()
        # What a node with every word would score.
        missing = {*self.words} - {term.word for term in self.terms}
        self.attainable = sum(term.weight for term in self.terms) + self._idf(1) * sum(
            map(_importance, sorted(missing))
        )
        # For each node read: its BM25 score for each term, and its length against the others'.
        self.strengths: dict[int, list[float]] = {}
        self.lengths: dict[int, float] = {}
        # The nodes read whose text opens with a subject of the query.
        self.opening: set[int] = set()
        self._usual_length = 0.0

    def best(self) -> dict[int, float]:
        """Scores of the best nodes, best first. Which words a node holds decides whether it is read."""
        rough: dict[int, float] = {}
        for term in self.terms:
            shared = {number: rough[number] + term.weight for number in term.holders.intersection(rough)}
            rough.update(dict.fromkeys(term.holders, term.weight))
            rough.update(shared)
            for number in term.prominent:
                rough[number] += term.weight * (_IN_NAME - 1)
        newest_first = sorted(rough, reverse=True)
        pool = sorted(newest_first, key=rough.__getitem__, reverse=True)[: max(_READ_AT_LEAST, 2 * self._wanted)]
        self.read(pool)
        scores = {number: sum(self.strengths[number]) for number in pool}
        return {
            number: scores[number] for number in sorted(scores, key=scores.__getitem__, reverse=True)[: self._wanted]
        }

    def read(self, numbers: Iterable[int]) -> None:
        """Fill in `strengths`, `lengths` and `opening` for those of the nodes that hold a word."""
        unread = {*numbers} - self.strengths.keys()
        holding = [*set().union(*(term.holders & unread for term in self.terms))]
        if not holding:
            return
        rows = self._view.catalog.rows(
            "SELECT id, ' ' || c0, ' ' || substr(c1, 1, ?) FROM search_content"
            " WHERE id IN (SELECT value FROM json_each(?))",
            _CHARACTERS_READ,
            json.dumps(holding),
        )
        self._usual_length = self._usual_length or sum(len(name) + len(body) for _, name, body in rows) / len(rows)
        for number, name, body in rows:
            self.lengths[number] = length = (len(name) + len(body)) / self._usual_length
            damping = _K1 * (1 - _B + _B * length)
            self.strengths[number] = strengths = [0.0] * len(self.terms)
            for place, term in enumerate(self.terms):
                if number in term.holders:
                    times = sum(map(body.count, term.stems))
                    if number in term.prominent:
                        opens = body.startswith(tuple(term.stems))
                        times += _NAME_WEIGHT * (not opens or any(start in name for start in term.stems))
                        if opens and term.is_subject:
                            self.opening.add(number)
                    times = times or 1
                    strengths[place] = term.weight * times * (_K1 + 1) / (times + damping)

    def named(self, most: int) -> list[int]:
        """The nodes whose name or alias is the whole query."""
        return self._view.catalog.column(
            "SELECT number FROM names JOIN nodes ON id = node WHERE folded = ? AND kind < 2 AND NOT forgotten"
            f" {self._only.sql} ORDER BY kind, number DESC LIMIT ?",
            fold(self._text[:4_000]),
            *self._only.arguments,
            most,
        )

    def _idf(self, holders: float) -> float:
        return math.log(1 + (max(self._size - holders, 0) + 0.5) / (holders + 0.5))

    def _look_up(self, word: str) -> Term | None:
        """The word as it is; failing that, as a synonym, or the start or a misspelling of a name's word."""
        forms, trust = [word, *vocabulary.irregular_forms(word)], 1.0
        query = f'"{word}"*' if len(word) == 1 and is_unspaced(word) else _any_of(forms)
        if not (found := self._list(query, EVERYTHING)):
            longer = "SELECT word FROM name_words WHERE word > ?1 AND word < ?1 || x'f7bfbfbf' LIMIT 5"
            forms = self._view.catalog.column(longer, word) if len(word) >= 3 else []
            forms += spelling_fixes(self._view, word) + vocabulary.synonyms(word)
            query, trust = _any_of(forms), _GUESS_WEIGHT
            if not forms or not (found := self._list(query, EVERYTHING)):
                return None
        holders: float = len(found)
        if holders == self._listed:  # older nodes are taken to hold it as often as these
            holders *= self._size / (self._size - found[-1] + 1)
        if self._only.sql:
            found = self._list(query, self._only)
        openings = query if len(forms) == 1 else " OR ^".join(f'"{form}"' for form in forms)
        if cut_short := len(found) == self._listed:  # an old node's name is worth a look at every holder
            prominent = {*self._list(f"name: {query}", self._only), *self._list(f"^{openings}", self._only, found[-1])}
        else:
            prominent = {*self._list(f"name: {query} OR ^{openings}", self._only)} if found else set()
        return Term(
            word,
            query,
            [f" {stem(form)}" for form in forms],
            trust * self._idf(holders) * _importance(word),
            holders / self._size,
            prominent.union(found),
            prominent,
            cut_short,
            len(prominent) >= min(max(_SUBJECT_NODES, _SUBJECT_SHARE * self._size), self._listed),
        )

    def _add_older_holders(self) -> None:
        """A common word lists only its newest holders. Add the older ones that hold other words too."""
        common = [term for term in self.terms if term.cut_short][:_COMMON_WORDS_FOLLOWED]
        if any_rare := " OR ".join(term.query for term in self.terms if not term.cut_short):
            for term in common:
                term.holders.update(self._list(f"{term.query} AND ({any_rare})", self._only))
        for together in (common[:size] for size in {2, 3, len(common)} if 2 <= size <= len(common)):
            found = self._list(" AND ".join(term.query for term in together), self._only)
            for term in together:
                term.holders.update(found)

    def _list(self, query: str, only: Filter, oldest: int = 0) -> list[int]:
        """Newest first."""
        join = "CROSS JOIN nodes ON number = search.rowid" if only.sql else ""
        found: list[int] = json.loads(
            self._view.catalog.scalar(
                f"SELECT json_group_array(found) FROM (SELECT search.rowid AS found FROM search {join}"
                f" WHERE search MATCH ? AND search.rowid >= ? {only.sql} ORDER BY search.rowid DESC LIMIT ?)",
                query,
                oldest,
                *only.arguments,
                self._listed,
            )
        )
        return found


def keyword_scores(view: View, text: str, wanted: int, only: Filter = EVERYTHING) -> dict[str, float]:
    """The best `wanted` nodes by id, best first, by their own words alone."""
    matches = Matches(view, text, wanted, only)
    scores = matches.best()
    top = max(scores.values(), default=1.0)
    scores |= {number: scores.get(number, 0.0) + top for number in matches.named(wanted)}
    return {
        view.catalog.scalar("SELECT id FROM nodes WHERE number = ?", number): scores[number]
        for number in heapq.nlargest(wanted, scores, key=scores.__getitem__)
    }
