"""Folds the versions of one graph into its current content. Reads committed facts only."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from memgraph.storage.resource import Resource
from memgraph.storage.terms import Term, decode, encode, name_of, ref, term
from memgraph.storage.vocabulary import Sys

Content = dict[tuple[str, str], frozenset[str]]
_NONE: frozenset[str] = frozenset()

CONFLICT = Sys.CONFLICT
# Conflicts that are about a whole resource, not one of its properties.
EXISTENCE, RIVAL_LINK, FORGOTTEN = "existence", "rival link", "invalidated"

# These properties merge as one unit, and where both sides did the same, the earlier dates win.
_CREATION = ("createdAt", "capturedBy", "prov:wasGeneratedBy")
_LINK_CREATION = ("linkValidFrom", "linkCreatedAt")
_FORGETTING = ("invalidatedAt", "invalidated", "invalidationReason")
CLOSURE = ("linkValidUntil", "linkInvalidatedAt", "invalidationKind", "linkClosingReason")


class Lineage(NamedTuple):
    counter: int
    replaces: tuple[str, ...]


class Loaded(NamedTuple):
    triples: list[str] | None
    set_valued: Iterable[str]


def heads_of(lineage: Mapping[str, Lineage]) -> list[str]:
    replaced = {earlier for version in lineage.values() for earlier in version.replaces}
    # Only a forged cycle leaves no head.
    return sorted(lineage.keys() - replaced) or sorted(lineage)[-1:]


def fold(graph: str, lineage: Mapping[str, Lineage], load: Callable[[str], Loaded]) -> Resource | None:
    """The content of `graph`, given its versions by commit id. None if it is removed."""
    content = _Merger(graph, lineage, load).merge(heads_of(lineage))
    if content is None:
        return None
    triples = sorted(f"{subject} {key} {value}" for (subject, key), values in content.items() for value in values)
    resource = Resource.from_triples(graph, triples)
    if resource.has("linkInvalidatedAt"):
        resource.others = []  # a closed link never keeps its direct triple
    return resource


def conflict(subject: str, kept: Iterable[str], lost: Iterable[str]) -> Term:
    return Term(encode({"property": subject, "kept": sorted(kept), "lost": sorted(lost)}))


def conflicts_of(resource: Resource) -> list[dict[str, Any]]:
    """Each has the property's name and the kept and lost values as RDF terms."""
    found = resource.values(CONFLICT)
    return [entry for entry in found if isinstance(entry, dict) and {"property", "kept", "lost"} <= entry.keys()]


class _Merger:
    def __init__(self, graph: str, lineage: Mapping[str, Lineage], load: Callable[[str], Loaded]) -> None:
        self.subject, self.lineage, self.load = ref(graph), lineage, load
        self.set_valued = {str(term(CONFLICT))}
        self.merged: dict[frozenset[str], Content | None] = {}

    def merge(self, versions: Iterable[str]) -> Content | None:
        key = frozenset(versions)
        if key not in self.merged:
            self.merged[key] = {}  # ends the recursion if files name each other in a cycle
            self.merged[key] = self._merge(sorted(key, key=lambda commit: (self.lineage[commit].counter, commit)))
        return self.merged[key]

    def _merge(self, ranked: list[str]) -> Content | None:
        if not ranked:
            return {}
        content = self._content(ranked[0])
        for position, commit in enumerate(ranked[1:], 1):
            common = self._ancestors(ranked[:position]) & self._ancestors([commit])
            base = self.merge(heads_of({earlier: self.lineage[earlier] for earlier in common}))
            content = self._three_way(base, content, self._content(commit))
        return content

    def _ancestors(self, commits: list[str]) -> set[str]:
        found, pending = set(), list(commits)
        while pending:
            commit = pending.pop()
            if commit in self.lineage and commit not in found:
                found.add(commit)
                pending += self.lineage[commit].replaces
        return found

    def _content(self, commit: str) -> Content | None:
        triples, set_valued = self.load(commit)
        self.set_valued.update(set_valued)
        if triples is None:
            return None
        content: Content = {}
        for triple in triples:
            subject, predicate, value = triple.split(" ", 2)
            content[subject, predicate] = content.get((subject, predicate), _NONE) | {value}
        return content

    def _three_way(self, base: Content | None, lower: Content | None, higher: Content | None) -> Content | None:
        if lower in (base, higher):
            return higher
        if higher == base:
            return lower
        if lower is None or higher is None:
            # Removed on one side and changed on the other: the change is kept, so no write is lost.
            return self._with_conflicts(dict(lower or higher or {}), {conflict(EXISTENCE, ['"kept"'], ['"removed"'])})
        merged: Content = {}
        base, conflicts = base or {}, set()
        keys = base.keys() | lower.keys() | higher.keys()
        for names in (_CREATION, _LINK_CREATION, _FORGETTING, CLOSURE):
            unit = [(str(self.subject), str(term(name))) for name in names]
            keys -= {*unit}
            was, low, high = ([side.get(key, _NONE) for key in unit] for side in (base, lower, higher))
            if low in (was, high) or high == was:
                chosen = low if high == was else high
            elif not any(was) and (names is not CLOSURE or low[2] == high[2]):
                chosen = min(
                    high, low, key=lambda side: [sorted(map(str, map(decode, values))) for values in side]
                )  # both sides did the same
            else:
                chosen = high
                conflicts |= {
                    conflict(n, kept, lost) for n, kept, lost in zip(names, high, low, strict=True) if kept != lost
                }
            merged.update(zip(unit, chosen, strict=True))
        forgotten = (str(self.subject), str(term("invalidated")))
        if forgotten not in base and (forgotten in lower) != (forgotten in higher):
            working = higher if forgotten in lower else lower
            if any(
                working.get(key) not in (base.get(key), (lower if working is higher else higher).get(key))
                for key in keys
            ):
                conflicts.add(conflict(FORGOTTEN, [encode(True)], []))
        for key in keys:
            old, lost, kept = (side.get(key, _NONE) for side in (base, lower, higher))
            if key[1] in self.set_valued or key[0] != self.subject or max(len(old), len(lost), len(kept)) > 1:
                merged[key] = (lost & kept) | ((lost | kept) - old)
            else:
                merged[key] = lost if kept == old else kept
                if len({old, lost, kept}) == 3:
                    conflicts.add(conflict(name_of(key[1]), kept, lost))
        return self._with_conflicts({key: values for key, values in merged.items() if values}, conflicts)

    def _with_conflicts(self, content: Content, conflicts: set[Term]) -> Content:
        if conflicts:
            key = (self.subject, term(CONFLICT))
            content[key] = content.get(key, _NONE) | conflicts
        return content
