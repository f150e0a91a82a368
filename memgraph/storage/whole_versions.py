"""The merge of format 1.0, whose versions do not say what they changed: three ways, against the latest common ones.

It serves histories with no version missing, so that such a store reads as it always did.
"""

from collections.abc import Callable, Container, Iterable

from memgraph.storage import lineage
from memgraph.storage.changes import (
    CLOSURE,
    CONFLICT,
    EXISTENCE,
    FORGOTTEN,
    KEPT,
    NOTHING,
    REMOVED,
    UNITS,
    Content,
    Values,
    conflict,
    in_date_order,
)
from memgraph.storage.lineage import Versions
from memgraph.storage.terms import encode


class ThreeWayMerge:
    """`sets` names the properties that the versions read so far declare as sets."""

    def __init__(self, versions: Versions, read: Callable[[str], Content | None], sets: Container[str]) -> None:
        self._versions, self._read, self._sets = versions, read, sets
        self._merged: dict[frozenset[str], Content | None] = {}

    def of(self, commits: Iterable[str]) -> Content | None:
        heads = frozenset(lineage.heads_of(lineage.only(self._versions, commits)))
        if heads not in self._merged:
            self._merged[heads] = {}  # ends the recursion if files name each other in a cycle
            self._merged[heads] = self._merge(lineage.ranked(lineage.only(self._versions, heads)))
        return self._merged[heads]

    def _merge(self, heads: list[str]) -> Content | None:
        if not heads:
            return {}
        content = self._read(heads[0])
        for position, head in enumerate(heads[1:], 1):
            common = lineage.ancestors(self._versions, heads[:position]) & lineage.ancestors(self._versions, [head])
            content = self._three_way(self.of(common), content, self._read(head))
        return content

    def _three_way(self, base: Content | None, lower: Content | None, higher: Content | None) -> Content | None:
        if lower in (base, higher):
            return higher
        if higher == base:
            return lower
        conflicts: set[str]
        if lower is None or higher is None:
            merged, conflicts = dict(lower or higher or {}), {conflict(EXISTENCE, [KEPT], [REMOVED])}
        else:
            merged, conflicts = self._properties(base or {}, lower, higher)
        merged[CONFLICT] = merged.get(CONFLICT, NOTHING) | conflicts
        return {name: values for name, values in merged.items() if values}

    def _properties(self, base: Content, lower: Content, higher: Content) -> tuple[Content, set[str]]:
        merged: Content = {}
        conflicts: set[str] = set()
        for unit in UNITS:
            was, low, high = (tuple(side.get(name, NOTHING) for name in unit) for side in (base, lower, higher))
            merged.update(zip(unit, _choose(unit, was, low, high, conflicts), strict=True))
        names = (base.keys() | lower.keys() | higher.keys()) - merged.keys()
        if FORGOTTEN not in base and (FORGOTTEN in lower) != (FORGOTTEN in higher):
            forgetting, working = (lower, higher) if FORGOTTEN in lower else (higher, lower)
            if any(working.get(name) not in (base.get(name), forgetting.get(name)) for name in names):
                conflicts.add(conflict(FORGOTTEN, [encode(True)], []))
        for name in names:
            old, lost, kept = (side.get(name, NOTHING) for side in (base, lower, higher))
            if name in self._sets or max(len(old), len(lost), len(kept)) > 1:
                merged[name] = (lost & kept) | ((lost | kept) - old)
            else:
                [merged[name]] = _choose((name,), (old,), (lost,), (kept,), conflicts)
        return merged, conflicts


def _choose(unit: tuple[str, ...], was: Values, low: Values, high: Values, conflicts: set[str]) -> Values:
    if high == was:
        return low
    if low in (was, high):
        return high
    if len(unit) > 1 and not any(was) and (unit != CLOSURE or low[2] == high[2]):  # both sides did the same
        return min(high, low, key=in_date_order)
    conflicts.update(
        conflict(name, kept, lost) for name, kept, lost in zip(unit, high, low, strict=True) if kept != lost
    )
    return high
