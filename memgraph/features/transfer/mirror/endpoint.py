"""What a mirror needs of a SPARQL store. The client that speaks to one is in facades/mirror."""

from collections.abc import Sequence
from typing import Protocol


class Endpoint(Protocol):
    def update(self, sparql: str) -> None: ...

    def select(self, variables: str, pattern: str) -> Sequence[Sequence[str]]:
        """Each row's terms, in N-Triples syntax."""
