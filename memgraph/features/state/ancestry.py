"""Which records a high-water mark covers. Only ancestry counts, never time."""

import heapq
from collections.abc import Collection, Iterable, Mapping, Sequence

Parents = Mapping[str, Sequence[str]]


def covered_by(mark: Iterable[str], parents: Parents) -> set[str]:
    """The marked records and all their ancestors."""
    found = set()
    waiting = list(mark)
    while waiting:
        record = waiting.pop()
        if record in parents and record not in found:
            found.add(record)
            waiting += parents[record]
    return found


def tips_of(records: Collection[str], parents: Parents) -> list[str]:
    return sorted({*records} - {parent for record in records for parent in parents[record]})


def beyond(mark: Iterable[str], parents: Parents) -> list[str]:
    """The records that the mark does not cover, each after its parents and otherwise in the order given."""
    covered = covered_by(mark, parents)
    position = {record: number for number, record in enumerate(parents) if record not in covered}
    unmet = {record: {parent for parent in parents[record] if parent in position} for record in position}
    children: dict[str, list[str]] = {}
    for record, earlier in unmet.items():
        for parent in earlier:
            children.setdefault(parent, []).append(record)
    ready = [(position[record], record) for record in position if not unmet[record]]
    ordered = []
    while ready:
        record = heapq.heappop(ready)[1]
        ordered.append(record)
        for child in children.get(record, ()):
            unmet[child].remove(record)
            if not unmet[child]:
                heapq.heappush(ready, (position[child], child))
    return ordered + [record for record in position if unmet[record]]  # only an import can hold a cycle
