"""How likely two notes are to be about one fact, and whether they then disagree."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from memgraph.gates.twins import Profile
from memgraph.search.similarity import Similarities, text_of
from memgraph.storage.resource import Resource

if TYPE_CHECKING:
    from memgraph.search.embeddings.index import VectorIndex


class Likeness:
    def __init__(self, notes: Mapping[str, Resource], index: "VectorIndex | None") -> None:
        self._notes = notes
        texts = {key: text_of(note) for key, note in notes.items()}
        self._alike = Similarities(texts, index.vectors(texts), index.scale) if index else Similarities(texts)
        self.method = self._alike.method

    def likely_pairs(self, floor: float) -> list[tuple[float, str, str]]:
        return self._alike.alike_pairs(max(floor, 0.7 if self._alike.vectors else 0.45))

    def disagreement(self, one: str, other: str) -> str:
        first, second = (Profile(self._notes[key]).text_marks for key in (one, other))
        return "" if first == second else "a number or a negation differs"
