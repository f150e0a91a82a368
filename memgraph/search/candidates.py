"""The one way to find and measure the nodes that a text may be about. Callers differ in what they decide from it."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from memgraph.graph.view import Node, View
from memgraph.search import queries
from memgraph.search.filters import EVERYTHING, Filter
from memgraph.search.keyword import NO_MATCH, Document, KeywordMatch, Query, TextIndex
from memgraph.text.terms import NOT_ENGLISH

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex

_NEAREST = 60
_NEEDING_VECTORS = 3
# Models read other languages less well.
_KEYWORD_WEIGHT, _KEYWORD_WEIGHT_OUTSIDE_ENGLISH = 0.25, 0.6
# BM25 counts in full if some node holds the larger share of the query's words, and hardly at all at the smaller.
_CHANCE_SHARE, _TRUSTED_SHARE, _LEAST_TRUST = 0.3, 0.6, 0.1
_LONG_QUERY = 6


class Candidate(NamedTuple):
    # Cosine plus a part of BM25; without a model, BM25 over what the query can attain. Comparable between projects.
    score: float
    keywords: KeywordMatch
    cosine: float | None
    document: Document


class Measurer:
    """Measures any document against one query, on the scale that the best keyword matches set.

    `vectors` is None if cosines take no part. `without` names rules of `ranking.RULES` to leave out.
    """

    def __init__(
        self,
        query: Query,
        matches: Collection[tuple[Document, KeywordMatch]],
        vectors: "VectorIndex | None",
        without: Collection[str] = (),
    ) -> None:
        self.query, self.index = query, query.index
        best_document, best = max(matches, key=lambda entry: entry[1].bm25, default=(Document("", ""), NO_MATCH))
        self._best_bm25 = best.bm25
        self._trust = 1.0 if "trust" in without else self._trust_in_words(match for _, match in matches)
        names = [word.term for word in query.words if _is_a_name(word.spelling, query.text)]
        self.subjects = [] if "subjects" in without else list(filter(self.index.is_subject, names))
        self.vectors = vectors if vectors and query.words and self._is_readable(vectors, best_document) else None
        if self.vectors:
            self.embedding = self.vectors.embed_query(*self._wordings())

    @staticmethod
    def among(index: TextIndex, text: str, documents: Iterable[Document], vectors: "VectorIndex | None") -> "Measurer":
        query = Query(index, text)
        return Measurer(query, [(one, query.match(one)) for one in documents], vectors, ("subjects",))

    def cosine_to_all(self, node_ids: Iterable[str]) -> float | None:
        return self.vectors.cosine_to_all(self.embedding, node_ids) if self.vectors else None

    def measure(self, numbers: Iterable[int]) -> dict[int, Candidate]:
        """Nodes, by row number."""
        documents = self.index.documents(numbers)
        ids = queries.ids_of(self.index.view, documents) if self.vectors else {}
        cosines = self.vectors.cosines(self.embedding, ids.values()) if self.vectors else {}
        return {n: self.measure_document(one, cosines.get(ids.get(n, ""))) for n, one in documents.items()}

    def measure_document(self, document: Document, cosine: float | None) -> Candidate:
        match = self.query.match(document)
        coverage = match.bm25 / self.query.attainable if match.bm25 else 0.0
        if not self.vectors:
            return Candidate(coverage, match, None, document)
        if cosine is None:  # its vector is yet to be made, and texts that share words are about this near
            cosine = min(0.2 + 0.4 * coverage, 0.7) if coverage else 0.0
        relative = min(match.bm25 / self._best_bm25, 1.5) if self._best_bm25 else 0.0
        weight = _KEYWORD_WEIGHT_OUTSIDE_ENGLISH if self.query.in_english is False else _KEYWORD_WEIGHT
        return Candidate(cosine + weight * self._trust * relative, match, cosine, document)

    def _trust_in_words(self, matches: Iterable[KeywordMatch]) -> float:
        """One word in four is often shared by chance."""
        held = max((sum(match.words.values()) for match in matches), default=0.0)
        share = held / min(len(self.query.words) or 1, _LONG_QUERY)
        return min(max((share - _CHANCE_SHARE) / (_TRUSTED_SHARE - _CHANCE_SHARE), _LEAST_TRUST), 1.0)

    def _is_readable(self, vectors: "VectorIndex", best_match: Document) -> bool:
        """To a model of English, any two texts in one other language are alike."""
        if vectors.is_multilingual or self.query.in_english:
            return True
        return self.query.in_english is None and not best_match.body.endswith(NOT_ENGLISH)

    def _wordings(self) -> list[str]:
        """A subject's name would make all that is about the subject near, so it counts half."""
        others = " ".join(word.spelling for word in self.query.words if word.term not in self.subjects)
        return [self.query.text, others] if self.subjects and others else [self.query.text]


class Candidates(Measurer):
    """`found` holds the best nodes by BM25 and the nearest by cosine, by row number, best first."""

    def __init__(
        self,
        index: TextIndex,
        text: str,
        wanted: int,
        vectors: "VectorIndex | None" = None,
        without: Collection[str] = (),
    ) -> None:
        query = Query(index, text, guess="guesses" not in without)
        documents = index.documents(query.candidates(wanted))
        super().__init__(query, [(one, query.match(one)) for one in documents.values()], vectors, without)
        if self.vectors and not self._have_vectors(documents):
            self.vectors = None
        numbers = set(documents)
        if self.vectors:
            nearest = self.vectors.nearest(self.embedding, max(_NEAREST, wanted), index.only)
            numbers.update(queries.numbers_of(index.view, nearest).values())
        found = self.measure(numbers)
        self.found = {n: found[n] for n in sorted(found, key=lambda n: (found[n].score, n), reverse=True)}

    def _have_vectors(self, documents: dict[int, Document]) -> bool:
        """Whether the best matches by keyword do. Beside nodes that have one, they would lose unfairly."""
        assert self.vectors
        best = sorted(documents, key=lambda number: -self.query.match(documents[number]).bm25)[:_NEEDING_VECTORS]
        ids = queries.ids_of(self.index.view, best).values()
        return len(self.vectors.vectors(ids)) == len(ids)


def _is_a_name(spelling: str, text: str) -> bool:
    return spelling.islower() and spelling.capitalize() in text


def best_matches(
    view: View, text: str, most: int, only: Filter = EVERYTHING, vectors: "VectorIndex | None" = None
) -> list[Node]:
    """The nodes most like a text by what they say themselves, with no regard to links or succession."""
    numbers = list(Candidates(TextIndex(view, only, most), text, most, vectors, ("guesses", "subjects")).found)[:most]
    nodes = queries.nodes_numbered(view, numbers)
    return [nodes[number] for number in numbers]
