"""BM25 over names, aliases and text, at a cost that is bounded however common the words are.

FTS5 only lists the nodes that hold each term. Scoring them here costs less than its bm25(), keeps words useful
in a tiny project, where bm25() weighs them zero, and tells which word matched.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from memgraph.graph.resolve import spelling_fixes
from memgraph.graph.view import View
from memgraph.search.filters import EVERYTHING, Filter
from memgraph.search.queries import count_passing, highest_number
from memgraph.text.language import OTHER_SPELLING
from memgraph.text.terms import NOT_ENGLISH, Word, analyse, query_words, terms_of, written_in_english
from memgraph.text.tokens import is_unspaced, stem, tokens

_K1, _B, _NAME_WEIGHT = 1.6, 0.75, 3
# How slowly the repeats of a word in the query stop counting. A long query repeats what it is about.
_K3 = 8
_GUESS_WEIGHT = 0.7
_LONGEST_COMPOUND = 20
_HEX = re.compile(r"[0-9a-f]{6,}")
_BRITISH_AND_AMERICAN = (("is", "iz"), ("ys", "yz"), ("our", "or"), ("tre", "ter"), ("ence", "ense"))
_USUAL_LENGTH = 40.0
_FEW_NODES = 10
_MOST_WORDS, _MOST_CHARACTERS = 48, 4_000
_LISTED_PER_TERM = 700
# Of a long query, only the rarest terms choose the candidates. All of them count in the score.
_TERMS_FOLLOWED, _COMMON_TERMS_FOLLOWED = 20, 6
_READ_AT_LEAST = 64
_CHARACTERS_READ = 16_000
# A name that opens this many nodes is one of the project's subjects, such as a person or a product.
_SUBJECT_NODES, _SUBJECT_SHARE, _SUBJECT_SAMPLE = 8, 0.04, 2_000


class Postings(NamedTuple):
    # How many nodes hold the term: an estimate, if they are many.
    frequency: float
    idf: float
    # Row numbers of the newest nodes that hold the term. If `cut_short`, older ones do too.
    holders: set[int]
    cut_short: bool


class Document(NamedTuple):
    """Terms, as `index_terms` gives them."""

    name: str
    body: str

    @property
    def length(self) -> int:
        return _NAME_WEIGHT * (self.name.count(" ") + 1) + self.body.count(" ") + 1


class KeywordMatch(NamedTuple):
    bm25: float
    # The words of the query that the document has, each with how much of it: less than 1 for some of its pieces.
    words: dict[Word, float]


NO_MATCH = KeywordMatch(0.0, {})


def _expression(term: str) -> str:
    """Terms hold only letters, digits and marks, so none is FTS5 syntax. One that ends in * is a prefix."""
    return f'"{term[:-1]}"*' if term.endswith("*") else f'"{term}"'


class TextIndex:
    """The full-text index of one view. It remembers what it looked up, so several queries may share it."""

    def __init__(self, view: View, only: Filter = EVERYTHING, listed: int = 0) -> None:
        self.view, self.only = view, only
        self.size = highest_number(view.catalog) or 1
        self._listed = max(_LISTED_PER_TERM, listed)
        self._counted = EVERYTHING
        if only.apart and (passing := count_passing(view, only, self._listed)) < self._listed:
            self.size, self._counted = passing or 1, only
        self._postings: dict[str, Postings] = {}
        self._documents: dict[int, Document] = {}

    @cached_property
    def has_other_languages(self) -> bool:
        return self.view.catalog.scalar("SELECT 1 FROM search WHERE search MATCH ?", f'"{NOT_ENGLISH}"') is not None

    def idf(self, holders: float) -> float:
        """A term that no node holds weighs as much as the rarest that one does."""
        holders = min(max(holders, 1), self.size)
        return math.log(1 + (self.size - holders + 0.5) / (holders + 0.5))

    def postings(self, term: str) -> Postings:
        if term not in self._postings:
            found = self.holders(_expression(term), self._counted)
            count: float = len(found)
            if count == self._listed:  # older nodes are taken to hold it as often as these
                count *= self.size / (self.size - found[-1] + 1)
            if term.startswith(NOT_ENGLISH) and term != NOT_ENGLISH and term[1:].isascii():
                # English nodes have these n-grams too, but are not indexed by them.
                count *= max(self.size / (self.postings(NOT_ENGLISH).frequency + _FEW_NODES), 1.0)
            if found and self.only != self._counted:
                found = self.holders(_expression(term), self.only)
            self._postings[term] = Postings(count, self.idf(count), set(found), len(found) == self._listed)
        return self._postings[term]

    def holders(self, expression: str, only: Filter) -> list[int]:
        """Newest first."""
        join = "CROSS JOIN nodes ON number = search.rowid" if only.sql else ""
        found: list[int] = json.loads(
            self.view.catalog.scalar(
                f"SELECT json_group_array(found) FROM (SELECT search.rowid AS found FROM search {join}"
                f" WHERE search MATCH ? {only.sql} ORDER BY search.rowid DESC LIMIT ?)",
                expression,
                *only.arguments,
                self._listed,
            )
        )
        return found

    def is_subject(self, term: str) -> bool:
        sampled = min(self.size, _SUBJECT_SAMPLE)
        if self.postings(term).frequency < max(_SUBJECT_NODES, _SUBJECT_SHARE * self.size):
            return False
        sql = "SELECT count(*) FROM search WHERE search MATCH ? AND rowid > ?"
        opened = self.view.catalog.scalar(sql, f"body: ^{_expression(term)}", self.size - sampled)
        return bool(opened >= max(_SUBJECT_NODES, _SUBJECT_SHARE * sampled))

    def documents(self, numbers: Iterable[int]) -> dict[int, Document]:
        numbers = list(numbers)
        rows = self.view.catalog.rows(
            "SELECT id, c0, substr(c1, 1, ?) FROM search_content WHERE id IN (SELECT value FROM json_each(?))",
            _CHARACTERS_READ,
            json.dumps([number for number in numbers if number not in self._documents]),
        )
        self._documents.update({number: Document(name, body) for number, name, body in rows})
        return {number: self._documents[number] for number in numbers if number in self._documents}

    @cached_property
    def usual_length(self) -> float:
        """Of nodes spread evenly over the project."""
        sample = self.documents(range(1, self.size + 1, self.size // 40 + 1)).values()
        return sum(document.length for document in sample) / len(sample) if sample else _USUAL_LENGTH

    def guesses(self, word: Word) -> list[str]:
        """Terms that a word which no node holds may be the short form, the start or a misspelling of."""
        if word.spelling in OTHER_SPELLING:
            return [stem(OTHER_SPELLING[word.spelling])]
        if len(word.spelling) < 3:
            return []
        if any(map(str.isdigit, word.term)):
            return [f"{word.term}*"] if len(word.term) > 4 else []
        if _HEX.fullmatch(word.spelling):
            return [f"{word.spelling}*"]
        longer = "SELECT word FROM name_words WHERE word > ?1 AND word < ?1 || x'f7bfbfbf' LIMIT 5"
        found = self.view.catalog.column(longer, word.spelling) + spelling_fixes(self.view, word.spelling)
        return sorted(set(map(stem, found + _across_the_atlantic(word.spelling))))

    def halves(self, word: Word) -> tuple[str, ...]:
        """The two words, side by side in some node, that make up this one: "web hook", `GraphQL`, "O'Brien"."""
        spelling = word.spelling
        if not spelling.isalpha() or len(spelling) > _LONGEST_COMPOUND:
            return ()
        for cut in range(1, len(spelling) - 1):
            pair = stem(spelling[:cut]), stem(spelling[cut:])
            if self.view.catalog.scalar("SELECT 1 FROM search WHERE search MATCH ?", _expression(" ".join(pair))):
                return pair
        return ()


class Query:
    """The words of a text, weighed by one index. With `guess`, an unknown word stands for those that are like it."""

    def __init__(self, index: TextIndex, text: str, *, guess: bool = False) -> None:
        text = text[:_MOST_CHARACTERS]
        self.index, self.text = index, text
        self._matches: dict[Document, KeywordMatch] = {}
        self.in_english = written_in_english(text)
        with_grams = not self.in_english and index.has_other_languages
        found = query_words(text, with_grams) or [analyse(token) for token in dict.fromkeys(tokens(text))]
        most = _MOST_WORDS * (3 if any(is_unspaced(word.term) for word in found) else 1)
        self.words = [_open_ended(word) for word in found[:most]]
        # Each way in which a word can match: terms, and what each of them counts for. Its best way counts.
        self._ways = {word: self._ways_to_match(word, guess) for word in self.words}
        if guess:
            self._add_compounds()
        self._repeats = _repeats(text, self.words)
        self._terms = {term for ways in self._ways.values() for terms, _ in ways for term in terms}
        self._prefixes = [term for term in self._terms if term.endswith("*")]
        self._idf = {term: index.postings(term).idf for term in self._terms}
        self._words_by_term: dict[str, list[Word]] = {term: [] for term in self._terms}
        for word, ways in self._ways.items():
            for term in {term for terms, _ in ways for term in terms}:
                self._words_by_term[term].append(word)
        # What a document of the usual length scores if it has each word once.
        self.attainable = sum(
            self._repeats[word] * max(share * sum(map(self._idf.__getitem__, terms)) for terms, share in ways)
            for word, ways in self._ways.items()
        )

    def _ways_to_match(self, word: Word, guess: bool) -> list[tuple[tuple[str, ...], float]]:
        ways = [(terms, len(terms) ** -0.5) for terms in ((word.term,), word.parts, word.grams) if terms]
        if guess and not any(self.index.postings(term).holders for term in (word.term, *word.grams)):
            guessed = [term for term in self.index.guesses(word) if self.index.postings(term).holders]
            ways += [((term,), _GUESS_WEIGHT) for term in guessed]
            if halves := self.index.halves(word):
                ways.append((halves, _GUESS_WEIGHT / len(halves)))
        return ways

    def _add_compounds(self) -> None:
        """Two words also match as one: "health check" finds `healthcheck`."""
        for pair in pairwise(self.words):
            compound = stem(pair[0].spelling + pair[1].spelling)
            if compound.isascii() and self.index.postings(compound).holders:
                for word in pair:
                    self._ways[word].append(((compound,), _GUESS_WEIGHT))

    def match(self, document: Document) -> KeywordMatch:
        if document not in self._matches:
            self._matches[document] = self._match(document)
        return self._matches[document]

    def _match(self, document: Document) -> KeywordMatch:
        counts = Counter(filter(self._terms.__contains__, document.body.split()))
        for term in filter(self._terms.__contains__, document.name.split()):
            counts[term] += _NAME_WEIGHT
        for prefix in self._prefixes:
            start = f" {prefix[:-1]}"
            counts[prefix] = _NAME_WEIGHT * f" {document.name}".count(start) + f" {document.body}".count(start)
        damping = _K1 * (1 - _B + _B * document.length / self.index.usual_length)
        scores = {term: self._idf[term] * n * (_K1 + 1) / (n + damping) for term, n in counts.items() if n}
        bm25, words = 0.0, {}
        for word in dict.fromkeys(word for term in scores for word in self._words_by_term[term]):
            best = held = 0.0
            for terms, share in self._ways[word]:
                present = [scores[term] for term in terms if term in scores]
                part = len(present) / len(terms)
                # A word that may be English has endings in common with many a foreign one.
                is_doubtful = terms is word.grams and self.in_english is None
                best = max(best, share * sum(present) * (part if is_doubtful else 1.0))
                held = max(held, part)
            bm25 += best * self._repeats[word]
            words[word] = held
        return KeywordMatch(bm25, words)

    def candidates(self, wanted: int) -> list[int]:
        """Row numbers of more nodes than are wanted, chosen by which terms they hold. `match` scores them."""
        weights: dict[str, float] = {}
        for word, ways in self._ways.items():
            for terms, share in ways:
                weights.update({term: share * self._repeats[word] * self._idf[term] for term in terms})
        held = [term for term in weights if self.index.postings(term).holders]
        most = _TERMS_FOLLOWED * (4 if self.index.has_other_languages else 1)  # a word has several n-grams
        holders = self._holders(sorted(held, key=weights.__getitem__, reverse=True)[:most])
        rough: dict[int, float] = {}
        for term, numbers in holders.items():
            _add(rough, numbers, weights[term])
            if not term.startswith(NOT_ENGLISH):
                _add(rough, set(self.index.holders(f"name: {_expression(term)}", self.index.only)), weights[term])
        newest_first = sorted(rough, reverse=True)
        return sorted(newest_first, key=rough.__getitem__, reverse=True)[: max(_READ_AT_LEAST, 2 * wanted)]

    def _holders(self, rarest_first: list[str]) -> dict[str, set[int]]:
        """A common term lists only its newest holders. This adds the older ones that hold other terms too."""
        index = self.index
        holders = {term: set(index.postings(term).holders) for term in rarest_first}
        common = [term for term in rarest_first if index.postings(term).cut_short][:_COMMON_TERMS_FOLLOWED]
        rare = [term for term in rarest_first if not index.postings(term).cut_short]
        if any_rare := " OR ".join(map(_expression, rare)):
            for term in common:
                holders[term].update(index.holders(f"{_expression(term)} AND ({any_rare})", index.only))
        for size in {2, 3, len(common)}:
            if 2 <= size <= len(common):
                found = index.holders(" AND ".join(map(_expression, common[:size])), index.only)
                for term in common[:size]:
                    holders[term].update(found)
        return holders


def _repeats(text: str, words: list[Word]) -> dict[Word, float]:
    """What each word counts for, by how often the text has it."""
    counts = Counter(terms_of(text).split())
    said = {word: max(counts[word.term], 1) for word in words}
    return {word: times * (_K3 + 1) / (times + _K3) for word, times in said.items()}


def _across_the_atlantic(word: str) -> list[str]:
    """The ways in which the other of British and American English might spell it."""
    swaps = [swap for pair in _BRITISH_AND_AMERICAN for swap in (pair, pair[::-1])]
    return [new.join(word.rsplit(old, 1)) for old, new in swaps if old in word[3:]]


def _open_ended(word: Word) -> Word:
    """A lone character of a script without spaces is indexed as the start of a pair."""
    is_short = is_unspaced(word.term) and len(word.term) <= (2 if word.term < "\u3000" else 1)
    return word._replace(term=f"{word.term}*") if is_short else word


def _add(scores: dict[int, float], numbers: set[int], amount: float) -> None:
    raised = {number: scores[number] + amount for number in numbers.intersection(scores)}
    scores.update(dict.fromkeys(numbers, amount))
    scores.update(raised)
