"""Writes graphs to the mirror in requests of bounded size.

Not every store applies a request atomically, so each is safe to cut off after any operation, and to repeat.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memgraph.errors import StoreError
from memgraph.features.transfer.mirror.endpoint import Endpoint
from memgraph.features.transfer.mirror.manifest import Entry, Manifest

_MOST_TRIPLES, _MOST_CHARACTERS = 2_000, 400_000
_MAYBE_TOO_LARGE = (400, 413, 500)


class _Step(NamedTuple):
    graph: str
    entry: Entry
    triple: str | None  # None removes the graph
    first: bool
    last: bool


class Sender:
    def __init__(self, endpoint: Endpoint, manifest: Manifest) -> None:
        self._endpoint, self._manifest = endpoint, manifest
        self._waiting: list[_Step] = []
        self._characters, self._most_triples = 0, _MOST_TRIPLES

    def replace(self, graph: str, entry: Entry, triples: Sequence[str]) -> None:
        for number, triple in enumerate(triples, 1):
            self._add(_Step(graph, entry, triple, number == 1, number == len(triples)))

    def remove(self, graph: str, entry: Entry) -> None:
        self._add(_Step(graph, entry, None, first=True, last=False))

    def _add(self, step: _Step) -> None:
        size = len(step.triple or "")
        if len(self._waiting) >= self._most_triples or self._characters + size > _MOST_CHARACTERS:
            self.flush()
        self._waiting.append(step)
        self._characters += size

    def flush(self) -> None:
        steps, self._waiting, self._characters = self._waiting, [], 0
        while steps:
            batch = steps[: self._most_triples]
            try:
                self._endpoint.update(" ;\n".join(self._operations(batch)))
            except StoreError as error:
                if error.details.get("status") not in _MAYBE_TOO_LARGE:
                    raise
                if len(batch) == 1:
                    error.message = f"The mirror refused the graph {batch[0].entry.name}. {error.message}"
                    raise
                # Stores have limits of their own, which the protocol gives no way to ask for.
                self._most_triples = len(batch) // 2
            else:
                steps = steps[len(batch) :]

    def _operations(self, steps: Sequence[_Step]) -> list[str]:
        begun = {step.graph: step.entry.name for step in steps if step.first}
        operations = self._manifest.opening(begun) if begun else []
        operations += [f"DROP SILENT GRAPH {name}" for name in begun.values()]
        contents: dict[str, list[str]] = {}
        for step in steps:
            if step.triple:
                contents.setdefault(step.entry.name, []).append(_as_sparql(step.triple))
        if contents:
            graphs = (f"GRAPH {name} {{ {' . '.join(triples)} }}" for name, triples in contents.items())
            operations.append(f"INSERT DATA {{ {' '.join(graphs)} }}")
        if whole := [step.entry for step in steps if step.last]:
            operations.append(self._manifest.closing(whole))
        if removed := [step.entry.name for step in steps if not step.triple]:
            operations.append(self._manifest.dropping(removed))
        return operations


def _as_sparql(triple: str) -> str:
    """SPARQL lets a store expand \\u escapes before it parses, even after a backslash that is itself text."""
    if "\\\\" not in triple:
        return triple
    return re.sub(r"\\\\([uU])?", lambda match: rf"\\\u{ord(match[1]):04X}" if match[1] else match[0], triple)
