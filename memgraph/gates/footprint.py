"""Which triples the shapes read, so that a write is judged on the part of the graph that it can affect."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

Triple = tuple[str, str, str]  # terms as in N-Triples
# In place of a step's predicate: staying at the node, and any predicate.
STAY, ANY = "", "*"


class Step(NamedTuple):
    """From a node at the place `start` in a shape, validation follows the predicate to nodes at the place `end`."""

    start: str
    predicate: str
    inverse: bool
    end: str


class Source(Protocol):
    def triples_from(self, subject: str, predicate: str) -> Iterable[Triple]: ...

    def triples_to(self, predicate: str, value: str) -> Iterable[Triple]: ...


class Footprint:
    """`shapes` have targets, and each is the place where its steps begin. `unbounded` ones may read any triple."""

    def __init__(self, shapes: list[str], unbounded: list[str], steps: Iterable[Step]) -> None:
        self.shapes = [shape for shape in shapes if shape not in unbounded]
        self.unbounded = unbounded
        self._leaving: dict[str, list[Step]] = defaultdict(list)
        self._arriving: dict[str, list[Step]] = defaultdict(list)
        self._reading: dict[str, list[Step]] = defaultdict(list)
        for step in steps:
            self._leaving[step.start].append(step)
            self._arriving[step.end].append(step)
            self._reading[step.predicate].append(step)

    def reads(self, predicate: str) -> bool:
        return bool(self.unbounded) or predicate in self._reading or ANY in self._reading

    def affected(self, changed: Iterable[Triple], source: Source) -> dict[str, set[str]]:
        """For each bounded shape, the nodes from which its steps lead to a triple that came or went."""
        readers = {
            (step.start, value if step.inverse else subject)
            for subject, predicate, value in changed
            for step in (*self._reading.get(predicate, ()), *self._reading.get(ANY, ()))
        }
        pending = list(readers)
        while pending:
            place, node = pending.pop()
            for step in self._arriving.get(place, ()):
                earlier = {(step.start, far) for far, _ in _follow(source, node, step.predicate, not step.inverse)}
                pending += earlier - readers
                readers |= earlier
        found: dict[str, set[str]] = {shape: set() for shape in self.shapes}
        for place, node in readers:
            if place in found:
                found[place].add(node)
        return found

    def needed(self, candidates: dict[str, set[str]], source: Source) -> set[Triple]:
        """All that the shapes read when they judge these nodes."""
        triples: set[Triple] = set()
        seen = {(shape, node) for shape, nodes in candidates.items() for node in nodes}
        pending = list(seen)
        while pending:
            place, node = pending.pop()
            for step in self._leaving.get(place, ()):
                for far, triple in _follow(source, node, step.predicate, step.inverse):
                    if triple:
                        triples.add(triple)
                    if (step.end, far) not in seen:
                        seen.add((step.end, far))
                        pending.append((step.end, far))
        return triples


def _follow(source: Source, node: str, predicate: str, inverse: bool) -> Iterator[tuple[str, Triple | None]]:
    """Each node one step away, with the triple that leads there."""
    if predicate == STAY:
        yield node, None
    elif inverse:
        yield from ((triple[0], triple) for triple in source.triples_to(predicate, node))
    else:
        yield from ((triple[2], triple) for triple in source.triples_from(node, predicate))
