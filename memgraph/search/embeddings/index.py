"""Cosine similarity between texts and the nodes of one view."""

import heapq
import json
from collections.abc import Iterable, Sequence

import numpy as np

from memgraph.graph.view import View
from memgraph.search.embeddings.model import Vector, unit
from memgraph.search.embeddings.vectors import Vectors
from memgraph.search.keyword import EVERYTHING, Filter


class Meaning:
    """Paraphrases score about 0.7 or more, and texts on one topic about 0.4.

    `complete` says that nearly every node has a vector, so that the nearest found are the nearest there are.
    """

    def __init__(self, view: View, vectors: Vectors, complete: bool) -> None:
        self._view, self._vectors, self._embed = view, vectors, vectors.model.embed
        self.complete = complete

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        """Unit vectors. Each costs a run of the model."""
        return [self._embed(text) for text in texts]

    def vectors(self, node_ids: Iterable[str]) -> dict[str, Vector]:
        """The unit vectors of those of the nodes that have one."""
        return {node: vector for node in node_ids if (vector := self._vectors.get(node)) is not None}

    def cosines(self, text: str, others: Sequence[str]) -> list[float]:
        """Any texts, stored or not. Each costs a run of the model."""
        return [float(self._embed(text) @ self._embed(other)) for other in others]

    def between(self, first: str, second: str) -> float | None:
        """Two nodes, by id. None if either has no vector yet."""
        one, other = self._vectors.get(first), self._vectors.get(second)
        return None if one is None or other is None else float(one @ other)

    def nearest(self, text: str | list[str], limit: int, only: Filter = EVERYTHING) -> dict[str, float]:
        """Node ids and cosines, nearest first. Several wordings of one text are averaged."""
        wordings = [text] if isinstance(text, str) else text
        return self._nearest(unit(np.sum([self._embed(wording) for wording in wordings], axis=0)), limit, only)

    def neighbours(self, node_id: str, limit: int) -> dict[str, float]:
        """Like `nearest`, for a node. Empty if it has no vector yet."""
        vector = self._vectors.get(node_id)
        found = {} if vector is None else self._nearest(vector, limit + 1, EVERYTHING)
        return dict([entry for entry in found.items() if entry[0] != node_id][:limit])

    def _nearest(self, query: Vector, limit: int, only: Filter) -> dict[str, float]:
        catalog = self._view.catalog
        passing = f"SELECT id FROM nodes WHERE NOT forgotten {only.sql}"

        def best(found: dict[str, float]) -> dict[str, float]:
            among = f"{passing} AND id IN (SELECT value FROM json_each(?))"
            kept = catalog.column(among, *only.arguments, json.dumps(list(found)))
            return {node: found[node] for node in heapq.nlargest(limit, kept, key=lambda node: (found[node], node))}

        # If enough of the nearest pass the filter, they are the nearest of all that pass, and none need be listed.
        found = best(self._vectors.nearest(query, limit * 20 if only.sql else limit + 10))
        if only.sql and len(found) < limit:
            return best(self._vectors.nearest(query, limit, catalog.column(passing, *only.arguments)))
        return found
