"""Cosine similarity between texts and the nodes of one view."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from memgraph.graph.view import View
from memgraph.search import queries
from memgraph.search.embeddings.model import Vector, unit
from memgraph.search.embeddings.vectors import Vectors
from memgraph.search.filters import EVERYTHING, Filter


class TokenCosines(NamedTuple):
    """Of a text to some others, without their stop words."""

    # Each of the others counts the same, however long it is.
    overall: float
    # For each token of the text, to the nearest of theirs.
    nearest: list[float]


class VectorIndex:
    """Cosines are calibrated: paraphrases score about 0.7 or more, and texts on one topic about 0.4.

    `complete` says that nearly every node has a vector, so that the nearest found are the nearest there are.
    `in_time` is for a write, which may wait only so long: it embeds texts by token, and says whether it got through.
    """

    def __init__(
        self, view: View, vectors: Vectors, complete: bool, in_time: Callable[[Sequence[str]], bool] | None = None
    ) -> None:
        self._in_time = in_time
        self._view, self._vectors, self._model = view, vectors, vectors.model
        self.complete = complete
        self.scale = self._model.calibration.scale
        self.is_multilingual = self._model.calibration.is_multilingual

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        """Unit vectors. Each costs a run of the model."""
        return [self._model.embed(text) for text in texts]

    def embed_query(self, *wordings: str) -> Vector:
        """Several wordings of one query are averaged."""
        return unit(np.sum([self._model.embed_query(wording) for wording in wordings], axis=0))

    def vectors(self, node_ids: Iterable[str]) -> dict[str, Vector]:
        """The unit vectors of those of the nodes that have one."""
        return self._vectors.get(node_ids)

    def cosines(self, query: Vector, node_ids: Iterable[str]) -> dict[str, float]:
        return {node: self.scale(float(vector @ query)) for node, vector in self.vectors(node_ids).items()}

    def cosine_to_all(self, query: Vector, node_ids: Iterable[str]) -> float | None:
        """To what the nodes say together. None if none has a vector."""
        vectors = list(self.vectors(node_ids).values())
        return self.scale(float(unit(np.sum(vectors, axis=0)) @ query)) if vectors else None

    def cosine_to_text(self, query: Vector, text: str) -> float:
        return self.scale(float(self._model.embed(text) @ query))

    def compare_tokens(self, text: str, others: Sequence[str]) -> TokenCosines:
        """Each text costs a run of the model. In a write that has no time left, this raises TimeoutError."""
        others = [other for other in others if other]
        if self._in_time and not self._in_time([text, *others]):
            raise TimeoutError("The write has waited long enough for the model.")
        ours, theirs = self._model.embed_tokens(text), [self._model.embed_tokens(other) for other in others]
        together = unit(np.sum([unit(tokens.sum(axis=0)) for tokens in theirs], axis=0))
        nearest = (ours @ np.vstack(theirs).T).max(axis=1, initial=-1.0)
        return TokenCosines(
            self.scale(float(unit(ours.sum(axis=0)) @ together)),
            [self._model.token_calibration.scale(cosine) for cosine in nearest.tolist()],
        )

    def neighbours(self, node_id: str, limit: int) -> list[str]:
        """Like `nearest`, for a node. Empty if it has no vector yet."""
        vector = self.vectors([node_id]).get(node_id)
        found = [] if vector is None else self.nearest(vector, limit + 1)
        return [other for other in found if other != node_id][:limit]

    def nearest(self, query: Vector, limit: int, only: Filter = EVERYTHING) -> list[str]:
        """Node ids, nearest first."""

        def best(found: dict[str, float]) -> list[str]:
            kept = queries.passing(self._view, found, only)
            return heapq.nlargest(limit, kept, key=lambda node: (found[node], node))

        # If enough of the nearest pass the filter, they are the nearest of all that pass, and none need be listed.
        found = best(self._vectors.nearest(query, limit * 20 if only.sql else limit + 10))
        if only.sql and len(found) < limit:
            return best(self._vectors.nearest(query, limit, queries.all_passing(self._view, only)))
        return found
